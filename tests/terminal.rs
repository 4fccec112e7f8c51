//! What every command shares: help, colour, closed pipes and rendered findings.

use apx::cli::{Cli, render};
use apx::finding::{Finding, Source};
use clap::CommandFactory;

use crate::support::Scratch;

fn rendered(text: &str, start: usize, end: usize) -> String {
    let finding = Finding::error("code", &Source::new("file", text), start..end, "message", "fix");
    anstream::adapter::strip_str(&render::finding(&finding)).to_string()
}

#[test]
fn every_help_has_an_example() {
    let mut root = Cli::command();
    root.build();
    let mut commands = vec![root];
    while let Some(mut command) = commands.pop() {
        assert!(command.render_long_help().to_string().contains("Example"), "{:?}", command.get_bin_name());
        commands.extend(command.get_subcommands().filter(|command| command.get_name() != "help").cloned());
    }
}

#[test]
fn colour_is_one_decision() {
    let scratch = Scratch::new();
    scratch.write(".apc/agents/a.md", "---\nautonomy: x\n---\n");
    let plain = scratch.run("agent list");
    let forced = scratch.apx(&["agent", "list"]).env("CLICOLOR_FORCE", "1").run();
    assert!(!(plain.stdout + &plain.stderr).contains('\u{1b}'));
    assert!(forced.stdout.contains('\u{1b}') && forced.stderr.contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    for arguments in [&["permission"][..], &["permission", "--json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = scratch.apx(arguments).command.stdout(writer).output().unwrap();
        assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_finding_shows_its_source_harmlessly() {
    let long = format!("{}here{}", "é".repeat(5000), "y".repeat(5000));
    insta::assert_snapshot!(
        [
            rendered("one\r\n\t日本 \u{1b}[2J\u{202e} word\r\n", 21, 25),
            rendered("block {\n  rule\n}\n", 6, 16),
            rendered("ends early\n\n", 12, 12),
            rendered(&long, 10_000, 10_004),
            rendered("", 0, 0),
        ]
        .join("\n")
    );
}

#[test]
fn any_span_can_be_rendered() {
    let text = "é\r\n\n\u{301}x\t\r";
    for start in 0..text.len() + 2 {
        for end in 0..text.len() + 2 {
            assert!(rendered(text, start, end).contains("[file:"), "{start}..{end}");
        }
    }
}
