//! The protocol of `apx policy eval`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Scratch;

#[test]
fn a_decision_has_the_documented_shape() {
    let line = r#"{"id": 7, "tool": "run_shell", "args": {"command": "rm -rf build", "security_risk": "LOW"}, "graded": true}"#;
    let decision = Scratch::new().apx(&["policy", "eval"]).stdin(line).run().ok().json();
    let action = json!({"effect": "delete", "target": "/home/user/proj/build", "recursive": true, "risk": "HIGH", "verdict": "ask"});
    let wanted = json!({"id": 7, "verdict": "ask", "gate": "mode", "mode": "automatico", "risk": "HIGH", "reason": "deletes build: it changes files",
        "rule": {"file": "built-in automatico.apxp", "line": 5}, "actions": [action]});
    assert_eq!(decision, wanted);
}

#[test]
fn a_line_that_is_no_call_is_denied_and_the_stream_goes_on() {
    let lines: &[&[u8]] = &[
        b"\xef\xbb\xbf{\"tool\": \"finish\"}\r",
        b"",
        b"nonsense",
        b"{\"id\": \"x\"}",
        b"[\"finish\"]",
        b"\xff",
        b"{\"tool\": \"finish\", \"args\": 1}",
        b"{\"tool\": \"finish\", \"args\": null}",
    ];
    let done = Scratch::new().apx(&["policy", "eval"]).stdin(lines.join(&b'\n')).run().exits(1);
    let answers: Vec<Value> = done.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        answers.iter().map(|answer| answer["gate"].as_str().unwrap()).collect::<Vec<_>>(),
        ["mode", "error", "error", "error", "error", "error", "mode"]
    );
    assert_eq!((&answers[2]["id"], &answers[2]["verdict"]), (&json!("x"), &json!("deny")));
}

#[test]
fn each_answer_is_flushed_and_every_edit_is_seen_on_the_next_call() {
    let scratch = Scratch::new();
    scratch.write("~/other/.git/HEAD", "");
    let mut child = scratch
        .apx(&["policy", "eval"])
        .command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut verdict = |cwd: &str| {
        writeln!(
            input,
            "{}",
            json!({"tool": "run_shell", "args": {"command": "make"}, "agent": "a", "cwd": cwd})
        )
        .unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()["verdict"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(verdict("."), "ask");
    scratch.configure(json!({"permission_mode": "total"}));
    assert_eq!(verdict("."), "allow");
    scratch.write(".apc/agents/a.md", "---\nautonomy: permiso\n---\n");
    assert_eq!([verdict("."), verdict("src"), verdict("~/other")], ["ask", "ask", "allow"]);
    scratch.policy("use \"team.apxp\"").write("~/.apx/team.apxp", "deny run \"make\"");
    assert_eq!(verdict("~/other"), "deny");
    scratch.write("~/.apx/team.apxp", "deny run \"cake\"");
    assert_eq!(verdict("~/other"), "allow");
    drop(input);
    assert!(child.wait().unwrap().success());
    assert!(!scratch.path("~/.apx/log").exists());
}

#[test]
fn only_a_terminal_can_approve() {
    let scratch = Scratch::new();
    let (text, faults) = scratch.gate().pass(&apx::Call::shell("make")).unattended();
    let id = scratch.run("approve --json").ok().json()[0]["id"].as_str().unwrap().to_owned();
    assert!(faults.is_empty() && text.contains(&format!("apx approve {id}")), "{text}");
    assert!(scratch.run(&format!("policy explain --id {id}")).ok().stdout.contains("ask: runs make"));
    scratch.apx(&["approve", &id]).stdin("y\n").run().exits(1).complains(&["no terminal"]);
    assert!(!scratch.gate().pass(&apx::Call::shell("make")).may_run());
}
