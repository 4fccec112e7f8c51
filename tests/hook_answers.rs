//! What `apx hook CLIENT` answers, and how it fails.

use std::fs::File;
use std::process::{Command, Stdio};

use apx::machine::approvals::Approvals;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::{Done, Run, Scratch};

/// Each client with its shell tool.
pub const CLIENTS: [(&str, &str); 3] =
    [("claude-code", "Bash"), ("codex", "Bash"), ("gemini", "run_shell_command")];
const POLICY: &str = "allow run \"touch allowed\", \"make\"\ndeny run \"git push\" because \"releases are manual\"\nask run \"git log\"\n";

/// What a client sends for a call in the project.
pub fn payload(scratch: &Scratch, client: &str, tool: &str, input: Value) -> Value {
    let event = if client == "gemini" { "BeforeTool" } else { "PreToolUse" };
    json!({"session_id": "s", "cwd": scratch.project, "hook_event_name": event, "tool_name": tool, "tool_input": input})
}

/// The hook, given its client and flags. `CI` keeps the terminal of whoever runs the tests out of it.
pub fn hook(scratch: &Scratch, words: &str, payload: &Value) -> Run {
    let words: Vec<&str> = ["hook"].into_iter().chain(words.split(' ')).collect();
    scratch.apx(&words).env("CI", "true").stdin(payload.to_string())
}

/// `allow`, `ask`, `deny`, `paused` for a refusal that can be approved, or `nothing`.
#[track_caller]
pub fn said(run: Run) -> String {
    let done = run.run().ok();
    if done.stdout.is_empty() {
        return "nothing".into();
    }
    let answer = done.json();
    let specific = &answer["hookSpecificOutput"];
    let words = [&answer["decision"], &specific["permissionDecision"], &specific["decision"]["behavior"]];
    let word = words.into_iter().find_map(Value::as_str).unwrap();
    if word == "deny" && done.stdout.contains("`apx approve ") { "paused".into() } else { word.into() }
}

fn ruled() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", POLICY);
    scratch
}

fn shell(scratch: &Scratch, client: &str, line: &str) -> Value {
    let tool = CLIENTS.iter().find(|(name, _)| *name == client).unwrap().1;
    payload(scratch, client, tool, json!({"command": line}))
}

#[track_caller]
fn assert_blocks(done: Done, cause: &str) {
    assert_eq!(done.exits(2).complains(&[cause]).stdout, "");
}

#[test]
fn each_client_gets_its_own_format() {
    let scratch = ruled();
    let answer = |client, line| hook(&scratch, client, &shell(&scratch, client, line)).run().ok().json();
    let refusal = answer("gemini", "git push")["reason"].as_str().unwrap().to_owned();
    assert!(refusal.contains("releases are manual") && !refusal.contains("approve"), "{refusal}");
    assert_eq!(answer("gemini", "git push"), json!({"decision": "deny", "reason": refusal}));
    let specific = |word, reason: &str| json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": word, "permissionDecisionReason": reason}});
    assert_eq!(answer("codex", "git push"), specific("deny", &refusal));
    assert_eq!(answer("claude-code", "git push"), specific("deny", &refusal));
    assert_eq!(answer("claude-code", "touch a"), specific("ask", "apx: writes a: it changes files"));
}

#[test]
fn only_a_client_that_can_ask_is_told_to() {
    let scratch = ruled();
    for (client, allowed, asked) in
        [("claude-code", "allow", "ask"), ("codex", "nothing", "paused"), ("gemini", "allow", "paused")]
    {
        let run = |line| hook(&scratch, client, &shell(&scratch, client, line));
        assert_eq!([said(run("touch allowed")), said(run("touch other"))], [allowed, asked], "{client}");
        assert_eq!(said(run("touch other").env("APX_UNATTENDED", "1")), "paused", "{client}");
    }
}

#[test]
fn an_approval_lets_the_same_call_through_once_however_it_is_described() {
    let scratch = Scratch::new();
    let call = |description| {
        let input = json!({"command": "touch a", "description": description});
        said(hook(&scratch, "gemini", &payload(&scratch, "gemini", "run_shell_command", input)))
    };
    assert_eq!(call("first try"), "paused");
    let (approvals, now) = (Approvals::of(&scratch.home), Timestamp::now());
    approvals.approve(&approvals.all_pending(now).unwrap()[0], now).unwrap();
    assert_eq!([call("second try"), call("third try")], ["allow", "paused"]);
}

#[test]
fn a_mode_can_be_pinned_in_either_spelling() {
    let scratch = Scratch::new();
    let call = shell(&scratch, "claude-code", "ls");
    assert_eq!(said(hook(&scratch, "claude-code --mode permiso", &call)), "ask");
    assert_eq!(said(hook(&scratch, "claude-code --mode=permiso", &call)), "ask");
}

#[test]
fn defer_answers_only_for_a_rule_or_the_floor() {
    let scratch = ruled();
    for (line, answer) in [
        ("ls", "nothing"),
        ("touch other", "nothing"),
        ("touch allowed && touch other", "nothing"),
        ("ls && touch allowed", "allow"),
        ("git push", "deny"),
        ("touch other && git log", "ask"),
        // The mode's default asks too, and so it is the one that the decision names.
        ("rm -rf build", "ask"),
    ] {
        assert_eq!(
            said(hook(&scratch, "claude-code --defer", &shell(&scratch, "claude-code", line))),
            answer,
            "{line}"
        );
    }
}

#[test]
fn a_sandbox_is_not_lifted_for_unseen_code() {
    let scratch = ruled();
    for (line, codex, claude) in [
        ("touch allowed", "allow", "allow"),
        ("make", "nothing", "nothing"),
        ("touch other", "nothing", "ask"),
        ("git push", "deny", "deny"),
    ] {
        let mut request = shell(&scratch, "codex", line);
        request["hook_event_name"] = "PermissionRequest".into();
        assert_eq!(said(hook(&scratch, "codex", &request)), codex, "{line}");
        let input = json!({"command": line, "dangerouslyDisableSandbox": true});
        assert_eq!(
            said(hook(&scratch, "claude-code", &payload(&scratch, "claude-code", "Bash", input))),
            claude,
            "{line}"
        );
    }
    let mut request = payload(&scratch, "codex", "request_permissions", json!({}));
    request["hook_event_name"] = "PermissionRequest".into();
    assert_eq!(said(hook(&scratch, "codex", &request)), "nothing");
}

#[test]
fn plan_mode_is_not_overruled() {
    let scratch = ruled();
    for (line, answer) in [("ls", "allow"), ("touch allowed", "nothing")] {
        let mut call = shell(&scratch, "claude-code", line);
        call["permission_mode"] = "plan".into();
        assert_eq!(said(hook(&scratch, "claude-code", &call)), answer);
    }
}

#[test]
fn unreadable_input_and_wrong_usage_block() {
    let scratch = Scratch::new();
    let deep = format!(r#"{{"tool_name": "x", "tool_input": {}}}"#, "[".repeat(100_000));
    for (client, tool) in CLIENTS {
        let call = shell(&scratch, client, "ls");
        let mistyped = json!({"tool_name": tool, "tool_input": "ls"}).to_string();
        let other_event = json!({"hook_event_name": "Stop", "tool_name": tool, "tool_input": {}}).to_string();
        for input in [
            "",
            "{",
            "{}",
            r#"[null, "Bash", {}]"#,
            r#"{"tool_name": "", "tool_input": {}}"#,
            &deep,
            &mistyped,
            &other_event,
        ] {
            assert_blocks(hook(&scratch, client, &call).stdin(input).run(), "apx blocked this call");
        }
        assert_blocks(hook(&scratch, &format!("{client} --mode totl"), &call).run(), "unknown mode `totl`");
        assert_blocks(hook(&scratch, &format!("{client} --mode"), &call).run(), "--mode");
        assert_blocks(hook(&scratch, &format!("{client} --differ"), &call).run(), "--differ");
        assert_blocks(hook(&scratch, &format!("{client} --policy gone.apxp"), &call).run(), "gone.apxp");
        assert_blocks(hook(&scratch, client, &call).env("HOME", "relative").run(), "`HOME`");
    }
    assert_blocks(scratch.run("hook cursor"), "cursor");
}

#[test]
fn a_broken_policy_blocks_even_under_defer() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "\nalow any\n");
    for (client, _) in CLIENTS {
        for words in [client, &format!("{client} --defer")] {
            assert_blocks(hook(&scratch, words, &shell(&scratch, client, "ls")).run(), "policy.apxp:2");
        }
    }
}

#[test]
fn input_that_never_ends_blocks_at_the_deadline() {
    let scratch = Scratch::new();
    let mut child =
        scratch.apx(&["hook", "codex"]).command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("within 2 s"));
}

#[test]
fn a_refusal_that_cannot_be_printed_blocks() {
    let scratch = ruled();
    scratch.write("call.json", shell(&scratch, "codex", "git push").to_string());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for (line, stdout) in [("\"$0\" hook codex >&-", Stdio::inherit()), ("\"$0\" hook codex", writer.into())]
    {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line, env!("CARGO_BIN_EXE_apx")]).env_clear().env("HOME", &scratch.home.user);
        let output =
            shell.stdin(File::open(scratch.path("call.json")).unwrap()).stdout(stdout).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("releases are manual"), "{line}");
    }
}

#[test]
fn a_stack_that_is_too_small_blocks() {
    let scratch = Scratch::new();
    let line = format!("git push {}{}", "$(echo ".repeat(25), ")".repeat(25));
    scratch.write("call.json", shell(&scratch, "codex", &line).to_string());
    for kibibytes in ["64", "160"] {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "ulimit -s $1; exec \"$0\" hook codex", env!("CARGO_BIN_EXE_apx"), kibibytes]);
        shell
            .env_clear()
            .env("HOME", &scratch.home.user)
            .stdin(File::open(scratch.path("call.json")).unwrap());
        let output = shell.output().unwrap();
        let is_blocked = output.status.code() == Some(2) && !output.stderr.is_empty();
        // An optimised build may have room enough.
        assert!(is_blocked || String::from_utf8_lossy(&output.stdout).contains(r#""deny""#), "{output:?}");
    }
}

#[test]
fn decisions_are_logged_and_an_unwritable_log_changes_none() {
    let scratch = Scratch::new();
    let call = payload(
        &scratch,
        "claude-code",
        "NotebookEdit",
        json!({"notebook_path": "a.ipynb", "new_source": "private words"}),
    );
    assert_eq!(said(hook(&scratch, "claude-code", &call)), "ask");
    let log = scratch.read("~/.apx/log/decisions.jsonl");
    assert!(log.contains(r#""client_tool":"NotebookEdit""#) && !log.contains("private words"), "{log}");

    let scratch = Scratch::new();
    scratch.write("~/.apx/log", "a file");
    let done = hook(&scratch, "gemini", &shell(&scratch, "gemini", "ls"))
        .run()
        .exits(0)
        .complains(&["cannot write"]);
    assert_eq!(done.json()["decision"], "allow");
}

#[test]
fn what_allows_a_tool_of_apx_does_not_allow_its_namesake_in_a_client() {
    let scratch = Scratch::new();
    let call = payload(&scratch, "claude-code", "list_tasks", json!({}));
    for (policy, verdict) in [
        ("allow tool \"list_tasks\"", "paused"),
        ("allow tool \"list_*\"", "paused"),
        ("allow any when tool == \"list_tasks\"", "paused"),
        ("deny tool \"list_tasks\"", "deny"),
        ("allow tool \"claude-code:list_tasks\"", "allow"),
    ] {
        scratch.write("~/.apx/policy.apxp", policy);
        assert_eq!(
            said(hook(&scratch, "claude-code", &call).env("APX_UNATTENDED", "1")),
            verdict,
            "{policy}"
        );
    }
}
