//! Follows `docs/walkthrough.md` in a shell.

use std::path::Path;
use std::process::Command;

use apx::action::wildcard;

use crate::docs::fences;
use crate::support::Scratch;

#[test]
fn each_command_prints_what_the_page_shows() {
    let scratch = Scratch::bare();
    let binaries = Path::new(env!("CARGO_BIN_EXE_apx")).parent().unwrap();
    let sessions = format!("\n{}", fences(include_str!("../docs/walkthrough.md"), "console").concat());
    assert!(sessions.matches("\n$ ").count() > 10);
    for step in sessions.split("\n$ ").skip(1) {
        let end = step.find("\nEND").map(|at| at + "\nEND".len()).or(step.find('\n'));
        let (command, shown) = step.split_at(end.unwrap_or(step.len()));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(&scratch.project).env_clear().env("HOME", &scratch.home.user);
        let output = shell.env("PATH", format!("{}:/usr/bin:/bin", binaries.display())).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(wildcard::star(&shown.trim().replace('…', "*"), printed.trim()), "$ {command}\n{printed}");
        assert_eq!(output.status.success(), !printed.contains("failed"), "$ {command}");
    }
}
