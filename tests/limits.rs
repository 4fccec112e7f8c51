//! Real sizes work, and what is past a limit gets a clear refusal. Every run has 512 MB of address space.

use std::process::Command;

use apx::Call;
use apx::limits::{CALL_BYTES, FILE_BYTES, SHELL_BYTES};
use serde_json::Value;

use crate::support::Scratch;

fn decided(scratch: &Scratch, call: &Call) -> (String, String) {
    let mut run = scratch.apx(&[]).stdin(serde_json::to_vec(call).unwrap());
    run.command = Command::new("bash");
    run.command
        .args(["-c", "ulimit -v 524288; exec \"$0\" policy eval", env!("CARGO_BIN_EXE_apx")])
        .env_clear()
        .env("HOME", &scratch.home.user)
        .current_dir(&scratch.project);
    let decision: Value = run.run().json();
    (decision["verdict"].as_str().unwrap().to_owned(), decision["reason"].as_str().unwrap().to_owned())
}

#[track_caller]
fn assert_stopped(scratch: &Scratch, line: String, verdict: &str, words: &str) {
    let (got, reason) = decided(scratch, &Call::shell(&line));
    assert!(got == verdict && reason.contains(words), "{got}: {reason}");
}

#[test]
fn large_but_real_input_works() {
    let scratch = Scratch::new();
    let rules: String = (0..10_000).map(|at| format!("allow run \"task{at} --fast\"\n")).collect();
    scratch.policy(&(rules + "allow write \".\""));
    let document = "a line of $HOME and (more) \"text\"\n".repeat(32_000);
    for call in [
        Call::shell(format!("cat > big.txt <<EOF\n{document}EOF")),
        Call::new("write_file").arg("path", "big.txt").arg("content", "x".repeat(10 << 20)),
        Call::shell("task9999 --fast"),
        Call::shell("touch file{1..2000}"),
        Call::shell("ls a; ".repeat(2000)),
    ] {
        assert_eq!(decided(&scratch, &call).0, "allow");
    }
}

#[test]
fn a_call_past_a_limit_is_stopped() {
    let scratch = Scratch::new();
    assert_stopped(&scratch, "x".repeat(CALL_BYTES), "deny", "longer than 32 MiB");
    assert_stopped(&scratch, format!("echo {}", "x".repeat(SHELL_BYTES)), "deny", "longer than");
    assert_stopped(&scratch, "echo {1..99999999999}".into(), "deny", "braces");
    assert_stopped(&scratch, format!("echo {}", "{a,b}".repeat(40)), "deny", "braces");
    assert_stopped(
        &scratch,
        format!("{}ls{}", "for i in {1..99}; do ".repeat(5), "; done".repeat(5)),
        "deny",
        "words to follow",
    );
    assert_stopped(&scratch, format!("{}ls", "env ".repeat(5000)), "deny", "nested");
    assert_stopped(&scratch, format!("{}ls", "eval ".repeat(5000)), "deny", "nested");
    for (open, close) in [("$(", ")"), ("( ", " )"), ("${a:-", "}"), ("\"$(echo ", ")\""), ("$((", "))")] {
        let (verdict, reason) = decided(
            &scratch,
            &Call::shell(format!("echo; {}ls{}", open.repeat(20_000), close.repeat(20_000))),
        );
        assert!(verdict == "deny" && reason.contains("nested"), "{open}: {verdict}: {reason}");
    }
    assert_eq!(
        decided(&scratch, &Call::shell(format!("a=xx; {}echo $a", "a=$a$a$a$a; ".repeat(200)))).0,
        "allow"
    );
}

#[test]
fn a_file_past_a_limit_denies() {
    let scratch = Scratch::new();
    scratch.policy(&"#".repeat(FILE_BYTES + 1));
    assert_stopped(&scratch, "ls".into(), "deny", "larger than the limit");
    scratch.policy(&format!("ask any when {}exec{}", "(".repeat(100_000), ")".repeat(100_000)));
    assert_stopped(&scratch, "ls".into(), "deny", "32");
    let doubling: String = (0..30).map(|at| format!("let a{at} = [a{0}, a{0}]\n", at + 1)).collect();
    scratch.policy(&format!("{doubling}let a30 = \"x\"\ndeny run a0\ndeny any when agent in a0"));
    assert_stopped(&scratch, "ls".into(), "deny", "members");
}

#[test]
fn a_pipe_or_a_loop_of_links_never_hangs_a_decision() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "").link("a", "b").link("b", "a").link("deep/up", ".");
    for pipe in ["pipe", ".gitignore"] {
        assert!(Command::new("mkfifo").arg(scratch.path(pipe)).status().unwrap().success());
    }
    scratch.expect("allow cat pipe /dev/zero a/x *\nallow rg x\nallow grep -R x .");
    scratch.link("~/.apx/policy.apxp", "pipe").expect("broken ls");
}
