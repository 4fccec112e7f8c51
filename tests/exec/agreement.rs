//! `eval`, `explain`, the hooks, the proxy and the loop give one call one verdict.

use apx::Call;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::script::{Api, exec, shell};
use crate::invariants::{rules, runner};
use crate::support::Scratch;

/// The loop really runs these, in the scratch project.
const LINES: [&str; 5] = ["ls", "cat .env", "touch src/a", "echo x > build/log", "rm -rf build"];

fn lines_of(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The verdicts that `work` adds to the log.
fn logged(scratch: &Scratch, work: impl FnOnce()) -> Vec<Value> {
    let verdicts = || {
        lines_of(&scratch.run("log --all --json").stdout).into_iter().map(|record| record["verdict"].clone())
    };
    let before = verdicts().count();
    work();
    verdicts().skip(before).collect()
}

#[test]
fn every_caller_agrees() {
    let check = |(rules, mode): (Vec<String>, &str)| {
        let scratch = Scratch::new();
        scratch.policy(&rules.join("\n"));
        let apx = |arguments: &[&str], input: String| {
            scratch.apx(&[arguments, &["--mode", mode]].concat()).stdin(input).run().stdout
        };
        let remote =
            Call::new("call_mcp").arg("mcp", "wiki").arg("tool", "edit").arg("args", json!({"n": 3}));
        let calls: Vec<String> = LINES
            .map(Call::shell)
            .into_iter()
            .chain([remote])
            .map(|call| serde_json::to_string(&call).unwrap())
            .collect();
        let verdicts = |text: &str| {
            lines_of(text).iter().map(|decision| decision["verdict"].clone()).collect::<Vec<_>>()
        };
        let wanted = verdicts(&apx(&["policy", "eval"], calls.join("\n")));
        prop_assert_eq!(wanted.len(), calls.len());

        let explained: String = calls
            .iter()
            .map(|call| apx(&["policy", "explain", "--json", "--call", call], String::new()))
            .collect();
        prop_assert_eq!(&verdicts(&explained), &wanted);

        for (client, event, tool) in [
            ("claude-code", "PreToolUse", "Bash"),
            ("codex", "PreToolUse", "Bash"),
            ("gemini", "BeforeTool", "run_shell_command"),
        ] {
            let inputs = LINES
                .map(|line| (tool, json!({"command": line})))
                .into_iter()
                .chain((client != "gemini").then(|| ("mcp__wiki__edit", json!({"n": 3}))));
            let hook = |(tool, input)| {
                _ = apx(&["hook", client], json!({"hook_event_name": event, "cwd": scratch.project, "tool_name": tool, "tool_input": input}).to_string())
            };
            let hooked = logged(&scratch, || inputs.for_each(hook));
            prop_assert!(hooked.len() >= LINES.len() && wanted.starts_with(&hooked), "{client}: {hooked:?}");
        }

        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "edit", "arguments": {"n": 3}}});
        let proxy = scratch
            .apx(&["mcp", "proxy", "--mode", mode, "--name", "wiki", "--", "cat"])
            .stdin(format!("{request}\n"));
        prop_assert_eq!(&logged(&scratch, || drop(proxy.run())), &wanted[LINES.len()..]);

        let _model = Api::OpenAi.making(&scratch, &LINES.map(shell));
        prop_assert_eq!(
            &logged(&scratch, || drop(exec(&scratch, &["--mode", mode]).run().exits(0))),
            &wanted[..LINES.len()]
        );
        Ok(())
    };
    runner(5).run(&(rules(), select(&["total", "automatico", "own"][..])), check).unwrap();
}
