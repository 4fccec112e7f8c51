//! The hook as a whole process, and the memory of a long `eval`.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Command, Stdio};

use apx::Call;
use serde_json::json;

use crate::Outcome;
use crate::inputs::{LINES, Machine, mixed_rules};
use crate::timing::{heading, medians, shown};

/// Runs a command to its end on `input`, and gives its stdout and stderr. It must exit with `code`.
pub fn run(mut command: Command, input: &str, code: i32) -> Outcome<[String; 2]> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A program that reads nothing may be gone already.
    child.stdin.take().ok_or("no stdin")?.write_all(input.as_bytes()).ok();
    let output = child.wait_with_output()?;
    let streams = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.code() == Some(code) {
        Ok(streams)
    } else {
        Err(format!("{command:?} ended with {}: {}", output.status, streams[1]).into())
    }
}

/// The peak memory of one run. That of a process which has ended is had from GNU time, where that is installed.
pub fn peak_memory(machine: &Machine, apx: &str, arguments: &[&str], input: &str) -> String {
    let timed = run(machine.command("time", &[&["-f", "%M", apx], arguments].concat()), input, 0);
    let kibibytes = timed.ok().and_then(|[_, peak]| peak.trim().parse::<f64>().ok());
    kibibytes.map_or("not measured".into(), |peak| format!("{:.1} MB", peak * 1024.0 / 1e6))
}

pub fn hook(apx: &str, empty: &str) -> Outcome {
    let (bare, ruled) =
        (Machine::new(None)?, Machine::new(Some(&format!("use \"starter:rust\"\n{}", mixed_rules(100))))?);
    let payload = |machine: &Machine, at: usize| {
        json!({"hook_event_name": "PreToolUse", "cwd": machine.project, "tool_name": "Bash", "tool_input": {"command": LINES[at % LINES.len()]}}).to_string()
    };
    let answer = |machine: &Machine, at: &mut usize| {
        *at += 1;
        let [answer, _] = run(machine.command(apx, &["hook", "claude-code"]), &payload(machine, *at), 0)?;
        if answer.contains("permissionDecision") { Ok(()) } else { Err("the hook gave no answer".into()) }
    };
    let (mut one, mut other) = (0, 0);
    let [nothing, no_policy, with_rules] = medians(
        1200,
        1,
        [
            &mut || run(bare.command(empty, &[]), &payload(&bare, 0), 0).map(drop),
            &mut || answer(&bare, &mut one),
            &mut || answer(&ruled, &mut other),
        ],
    )?;
    let peak = |machine: &Machine| peak_memory(machine, apx, &["hook", "claude-code"], &payload(machine, 6));
    heading(&["A hook as a whole process", "Time", "Ratio", "Target", "Peak memory"]);
    println!("| An empty Rust program | {} | | | |", shown(nothing));
    println!(
        "| No policy | {} | {:.2}x | 2x, 10 MB | {} |",
        shown(no_policy),
        no_policy / nothing,
        peak(&bare)
    );
    println!(
        "| 100 rules and a starter | {} | {:.2}x | 2.5x | {} |",
        shown(with_rules),
        with_rules / nothing,
        peak(&ruled)
    );
    Ok(())
}

pub fn memory(apx: &str, lines: &[String]) -> Outcome {
    const CALLS: usize = 1_000_000;
    let machine = Machine::new(Some(&mixed_rules(100)))?;
    let mut child =
        machine.command(apx, &["policy", "eval"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    // A walk of this machine's own folders would only make the run long.
    let lines: Vec<String> =
        lines.iter().filter(|line| !line.contains(" /") && !line.contains("..")).cloned().collect();
    let writer = std::thread::spawn(move || -> std::io::Result<_> {
        let mut input = BufWriter::new(input);
        for (at, line) in lines.iter().cycle().take(CALLS).enumerate() {
            writeln!(
                input,
                "{}",
                serde_json::to_string(
                    &Call::shell(format!("{line}\nls file{at}")).by(format!("agent{}", at / 1000))
                )?
            )?;
        }
        input.flush().map(|()| input)
    });
    let (start, status) = (std::time::Instant::now(), format!("/proc/{}/status", child.id()));
    heading(&["`apx policy eval`: calls", "Memory", "Time for each"]);
    for (count, answer) in (1..=CALLS).zip(BufReader::new(output).lines()) {
        answer?;
        if [CALLS / 100, CALLS / 10, CALLS].contains(&count) {
            let status = fs::read_to_string(&status).unwrap_or_default();
            let resident =
                status.lines().find_map(|line| line.strip_prefix("VmRSS:")).map_or("not measured", str::trim);
            println!("| {count} | {resident} | {} |", shown(start.elapsed().as_secs_f64() / count as f64));
        }
    }
    drop(writer.join().map_err(|_| "the writer failed")??);
    Ok(child.wait().map(drop)?)
}
