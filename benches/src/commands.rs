//! Every other command, on a usual input and on one ten times larger.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use apx::Call;
use serde_json::{Value, json};

use crate::Outcome;
use crate::inputs::{LINES, Machine, mixed_rules};
use crate::processes::run;
use crate::timing::{heading, medians, shown};

/// Times one command of `apx` on an input of some size.
type Timed = fn(&str, usize) -> Outcome<f64>;

pub fn all(apx: &str) -> Outcome {
    let rows: [(&str, usize, Timed); 10] = [
        ("`check`, rules", 1000, |apx, size| on_policy(apx, size, &["policy", "check"])),
        ("`explain`, rules", 1000, |apx, size| on_policy(apx, size, &["policy", "explain", "rm -rf build"])),
        ("`fmt`, rules", 1000, |apx, size| on_policy(apx, size, &["policy", "fmt"])),
        ("`test --coverage`, rules and tests", 1000, test),
        ("`import`, rules", 200, import),
        ("`suggest`, logged calls", 10_000, |apx, size| on_log(apx, size, &["policy", "suggest"])),
        ("`replay`, logged calls", 10_000, |apx, size| {
            on_log(apx, size, &["policy", "replay", "draft.apxp"])
        }),
        ("A keystroke in `lsp`, rules", 1000, keystroke),
        ("A round trip through the proxy, bytes", 1000, round_trip),
        ("Judging `grep -r`, files", 20_000, walk),
    ];
    heading(&["Command, and what is counted", "Count", "Time", "At ten times that", "Growth"]);
    for (name, size, timed) in rows {
        let (usual, large) = (timed(apx, size)?, timed(apx, 10 * size)?);
        println!("| {name} | {size} | {} | {} | {:.1}x |", shown(usual), shown(large), large / usual);
    }
    Ok(())
}

fn timed(machine: &Machine, apx: &str, arguments: &[&str]) -> Outcome<f64> {
    Ok(medians(3, 1, [&mut || run(machine.command(apx, arguments), "", 0).map(drop)])?[0])
}

fn on_policy(apx: &str, rules: usize, arguments: &[&str]) -> Outcome<f64> {
    timed(&Machine::new(Some(&mixed_rules(rules)))?, apx, arguments)
}

fn test(apx: &str, rules: usize) -> Outcome<f64> {
    let tests: String = (0..rules)
        .step_by(10)
        .map(|n| format!("test \"t{n}\" {{ expect allow run_shell \"task{n} build\" }}\n"))
        .collect();
    timed(&Machine::new(Some(&(mixed_rules(rules) + &tests)))?, apx, &["policy", "test", "--coverage"])
}

fn import(apx: &str, rules: usize) -> Outcome<f64> {
    let machine = Machine::new(None)?;
    let each = |form: &str| (0..rules / 4).map(|n| form.replace('#', &n.to_string())).collect::<Vec<_>>();
    let permissions = json!({"allow": ([each("Bash(npm run s#:*)"), each("WebFetch(domain:h#.example.com)")].concat()), "deny": ([each("Bash(tool# drop:*)"), each("Read(./p#/**)")].concat())});
    fs::write(machine.project.join("settings.json"), json!({"permissions": permissions}).to_string())?;
    timed(&machine, apx, &["policy", "import", "settings.json"])
}

fn on_log(apx: &str, calls: usize, arguments: &[&str]) -> Outcome<f64> {
    let machine = Machine::new(None)?;
    let mut gate = machine.gate();
    for (at, line) in LINES.iter().cycle().take(calls).enumerate() {
        let call = if at % 3 == 0 {
            Call::new("write_file").arg("path", format!("src/m{}/f{at}.rs", at % 50))
        } else {
            Call::shell(format!("{line}; echo {at}"))
        };
        gate.watch(&call).record(None)?;
    }
    fs::write(machine.project.join("draft.apxp"), "use \"starter:rust\"\n")?;
    timed(&machine, apx, arguments)
}

fn walk(apx: &str, files: usize) -> Outcome<f64> {
    let machine = Machine::new(None)?;
    for at in 0..files {
        let folder = machine.project.join(format!("src/a{}/b{}", at / 2000, at / 40));
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("file{at}.rs")), ""))?;
    }
    let call = serde_json::to_string(&Call::shell("grep -r TODO src"))?;
    let mut judge = || {
        if run(machine.command(apx, &["policy", "eval"]), &call, 0)?[0].starts_with(r#"{"verdict":"allow""#) {
            Ok(())
        } else {
            Err("the walk did not end".into())
        }
    };
    Ok(medians(3, 1, [&mut judge])?[0])
}

/// Starts a server, times `exchange` with it, and ends it.
fn talking(
    mut command: Command,
    rounds: usize,
    mut exchange: impl FnMut(&mut dyn Write, &mut dyn BufRead) -> Outcome,
) -> Outcome<f64> {
    let mut child: Child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    let mut output = BufReader::new(output);
    let time = medians(rounds, 1, [&mut || exchange(&mut input, &mut output)]);
    child.kill().and_then(|()| child.wait())?;
    Ok(time?[0])
}

fn keystroke(apx: &str, rules: usize) -> Outcome<f64> {
    let (machine, text, mut version) = (Machine::new(None)?, mixed_rules(rules), 0);
    let uri = format!("file://{}/a.apxp", machine.project.display());
    talking(machine.command(apx, &["lsp"]), 9, |input, output| {
        let change = json!({"method": "textDocument/didChange", "params": {"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": format!("{text}allow run n{version}\n")}]}});
        let opening = [
            json!({"id": 0, "method": "initialize", "params": {"processId": null, "rootUri": null, "capabilities": {}}}),
            json!({"method": "initialized", "params": {}}),
            json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": uri, "languageId": "apxp", "version": 0, "text": format!("{text}allow run n0\n")}}}),
        ];
        for mut message in if version == 0 { opening.into() } else { vec![change] } {
            message["jsonrpc"] = "2.0".into();
            write!(input, "Content-Length: {}\r\n\r\n{message}", message.to_string().len())?;
        }
        while !framed(output)?.contains(&format!("`n{version}`")) {}
        version += 1;
        Ok(())
    })
}

fn framed(output: &mut dyn BufRead) -> Outcome<String> {
    let header: Vec<String> =
        (&mut *output).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = header
        .iter()
        .find_map(|line| line.strip_prefix("Content-Length: "))
        .ok_or("the server has ended")?
        .parse()?;
    Ok(std::io::read_to_string(output.take(length))?)
}

/// `cat` stands for the server: it sends each allowed call back.
fn round_trip(apx: &str, bytes: usize) -> Outcome<f64> {
    let (machine, mut id) = (Machine::new(Some("allow mcp \"echo\""))?, 0);
    talking(machine.command(apx, &["mcp", "proxy", "--name", "echo", "--", "cat"]), 501, |input, output| {
        id += 1;
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "say", "arguments": {"query": "x ".repeat(bytes / 2)}}});
        let mut answer = String::new();
        input.write_all(format!("{call}\n").as_bytes()).and_then(|()| output.read_line(&mut answer))?;
        if serde_json::from_str::<Value>(&answer)?["params"] == call["params"] {
            Ok(())
        } else {
            Err("the call did not get through".into())
        }
    })
}
