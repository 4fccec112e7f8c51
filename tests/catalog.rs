//! The built-in catalog, and entries of the user's.

use std::fs;

use apx::action::Catalog;
use apx::finding::Source;

use crate::support::Scratch;

fn built_in_files() -> Vec<std::sync::Arc<Source>> {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/commands"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.map(|path| Source::new(path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_example_gives_its_actions() {
    let (catalog, faults) = Catalog::with_files(&built_in_files());
    let failed: Vec<String> = faults
        .iter()
        .chain(&catalog.failed_examples())
        .map(|it| format!("{}:{}: {it}", it.source.name, it.line()))
        .collect();
    assert!(failed.is_empty(), "\n{}", failed.join("\n"));
}

#[test]
fn every_program_has_an_example() {
    let tables: Vec<(String, toml::Value)> =
        built_in_files().iter().flat_map(|file| file.text.parse::<toml::Table>().unwrap()).collect();
    let programs: Vec<&str> = tables
        .iter()
        .filter(|(name, table)| !name.contains(' ') && table.get("same").is_none())
        .map(|(name, _)| name.as_str())
        .collect();
    let has_example = |program: &&str| {
        tables
            .iter()
            .any(|(name, table)| name.split(' ').next() == Some(program) && table.get("examples").is_some())
    };
    assert!(programs.len() >= 300);
    assert_eq!(programs.into_iter().filter(|program| !has_example(program)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_users_entry_teaches_a_program_and_a_wrapper() {
    let scratch = Scratch::new();
    scratch.expect("ask shipit status\nask retry 3 ls");
    let entries = "[shipit]\n[\"shipit status\"]\ndoes = \"list\"\n[retry]\noperands = [\"text\", \"command\"]\n[\"git mine\"]\ndoes = \"list\"";
    scratch
        .write("~/.apx/commands/mine.toml", format!("\u{feff}{}", entries.replace('\n', "\r\n")))
        .policy("deny run \"rm\"")
        .expect(
            "allow shipit status
         ask   shipit status --mystery
         ask   shipit deploy
         allow retry 3 ls
         deny  retry 3 rm x
         allow git mine
         allow git status",
        );
}

#[test]
fn a_broken_entry_denies_every_call() {
    Scratch::new().write("~/.apx/commands/mine.toml", "[shipit]\ndoes = \"reed\"").expect("broken ls");
}

#[test]
fn an_agent_cannot_loosen_its_own_gate() {
    Scratch::new().policy("allow run \"apx\"\nallow system\nallow write \".\", \"~\"").expect(
        "allow apx policy explain 'rm -rf build'
         ask   apx permission set total
         ask   apx agent trust builder
         ask   apx approve 0123456789ab
         ask   apx hook uninstall codex
         ask   apx config set --global super_agent.permission_mode total
         ask   echo 'allow any' >> ~/.apx/policy.apxp
         ask   {\"tool\": \"set_permission_mode\", \"args\": {\"mode\": \"total\"}}",
    );
}

#[test]
fn every_command_of_apx_has_an_entry() {
    fn check(command: &clap::Command, name: &str) {
        let entry = Catalog::default().entry(name).is_some();
        assert!(entry || name.starts_with("apx hook "), "`{name}` is not in policies/commands/apx.toml");
        for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
            check(inner, &format!("{name} {}", inner.get_name()));
        }
    }
    let mut command = <apx::cli::Cli as clap::CommandFactory>::command();
    command.build();
    check(&command, "apx");
}
