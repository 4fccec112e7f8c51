//! Every diagnostic of the checker and the lints, as its user reads it.

use serde_json::json;

use crate::support::Scratch;

/// Each policy above what `apx policy check` prints for it.
fn report(policies: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("~/.apx/loop.apxp", "use \"policy.apxp\"");
    (0..20)
        .for_each(|at| _ = scratch.write(&format!("~/.apx/{at}.apxp"), format!("use \"{}.apxp\"", at + 1)));
    let reports = policies.iter().map(|policy| {
        let done = scratch.policy(policy).run("policy check --deny-warnings").exits(1);
        format!("$ {}\n{}", policy.replace('\n', "\n$ "), done.stderr)
    });
    reports.collect()
}

#[test]
fn names() {
    insta::assert_snapshot!(report(&[
        "agent reviewer { autonomy permissive }",
        "agent a { autonomy total }\nagent a { autonomy permiso }",
        "mode plan extends automatic { }",
        "mode plan { deny write }",
        "mode total extends permiso { }",
        "mode a extends b { }\nmode b extends a { }",
        "let checks = [\"make\"]\nallow run check",
        "let secrets = [\"x\"]",
        "let read = \"x\"",
        "let a = [b]\nlet b = [a]\ndeny run a",
        "deny wirte \"x\"",
        "grade SEVERE run \"make\"",
        "test \"t\" { expect alow run_shell \"ls\" in plan }",
    ]));
}

#[test]
fn types() {
    insta::assert_snapshot!(report(&[
        "ask any when agnet == \"x\"",
        "ask any when agent == reviewer",
        "ask any when mode == \"total\"",
        "ask any when agent < \"m\"",
        "ask any when tool in \"grep\"",
        "ask any when agent",
        "allow any when risk == LOW",
        "allow any when args.security_risk == \"LOW\"",
        "floor { allow run \"make\" }",
        "default deny write",
        "allow exec \"make\"",
        "deny read, fetch \"x\"",
        "deny run secrets",
    ]));
}

#[test]
fn patterns() {
    insta::assert_snapshot!(report(&[
        "allow run \"make && make install\"",
        "allow run \"make > log\"",
        "allow run \"cat $FILE\"",
        "deny read \"../other\"",
        "deny read \"$SECRETS/x\"",
        "deny read \"C:\\temp\"",
        "deny read \"[abc\"",
        "deny read \"!x\"",
        "allow fetch \"https://docs.rs/pest\"",
        "deny mcp \"mcp__github__create_issue\"",
        "project \"shop\" { }",
    ]));
}

#[test]
fn files() {
    insta::assert_snapshot!(report(&[
        "use \"team.apxp\"\nallow run theirs",
        "use \"loop.apxp\"",
        "use \"0.apxp\"",
        "use \"starter:rsut\""
    ]));
}

#[test]
fn warnings() {
    insta::assert_snapshot!(report(&[
        "deny tool \"write_fiel\"",
        "deny any when tool == \"run_shel\"",
        "deny run \"git push --froce\"",
        "deny run \"git psuh\"",
        "allow run \"git push\"",
        "deny run \"cargo\"\nallow run \"cargo test\"",
        "allow write \"./.git/hooks\"",
        "allow run \"python3\", \"bash -c *\"",
        "allow write \"/\"",
        "let checks = [\"make\"]",
    ]));
}

#[test]
fn settings_cards_and_entries() {
    let scratch = Scratch::new();
    scratch.configure(
        json!({"permission_mode": "permisso", "allowed_tools": ["read_flie"], "securty_risk": {}}),
    );
    scratch
        .write(".apc/agents/a.md", "---\nautonomy: permissive\ntools: grepp\n---\n")
        .write(".apc/policy.apxp", "allow any");
    let before = scratch.run("policy check").exits(1).stderr;
    scratch.write(
        "mine.toml",
        "[a]\ndoes = \"reed\"\n[b]\ndoes = \"list\"\nexamples.\"b x\" = \"write x\"\n[\"c d\"]\n",
    );
    insta::assert_snapshot!(before + &scratch.run("policy check mine.toml gone.apxp").exits(1).stderr);
}

#[test]
fn every_fault_is_reported_at_once_and_warnings_fail_only_when_denied() {
    let scratch = Scratch::new();
    let found = scratch
        .policy("alow run \"make\"\nagent a { autonomy auto }\nallow run checks")
        .run("policy check --format json")
        .exits(1)
        .json();
    let places: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["code"], it["line"], it["column"], it["severity"]]))
        .collect();
    assert_eq!(
        json!(places),
        json!([
            ["unknown-statement", 1, 1, "error"],
            ["unknown-autonomy", 2, 20, "error"],
            ["unknown-name", 3, 11, "error"]
        ])
    );
    scratch.policy("let unused = \"x\"").run("policy check").exits(0);
}

#[test]
fn a_folder_is_checked_with_no_home_and_a_used_file_as_part_of_its_user() {
    let scratch = Scratch::bare();
    scratch
        .write("rules/main.apxp", "use \"part.apxp\"\nlet builds = \"make\"")
        .write("rules/part.apxp", "allow run builds")
        .write("README.md", "tools: a");
    let mut run = scratch.apx(&["policy", "check", "--deny-warnings", "."]);
    run.command.env_remove("HOME");
    assert_eq!(run.run().ok().stdout, "ok: no faults in 2 files\n");
}
