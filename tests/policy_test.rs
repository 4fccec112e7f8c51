//! `apx policy test`.

use serde_json::json;

use crate::support::Scratch;

const POLICY: &str = r#"allow run "make"
deny run "git push --force"
deny delete "./data/keep"
allow mcp "tracker/list"
mode plan extends automatico { deny write }
agent reviewer { autonomy permiso }
project "~/shop" { allow write "./src" }
"#;

fn with_tests(expectations: &str) -> Scratch {
    let scratch = Scratch::bare();
    scratch.write("p.apxp", format!("{POLICY}test \"it holds\" {{\n{expectations}\n}}\n"));
    scratch
}

#[test]
fn every_clause_of_an_expectation_counts() {
    let scratch = with_tests(
        r#"expect allow run_shell "make"
        expect ask run_shell "make" graded HIGH
        expect ask run_shell "make" as reviewer
        expect ask write_file "src/a"
        expect deny write_file "src/a" in plan
        expect allow write_file "src/a" at "~/shop"
        expect allow call_mcp "tracker/list"
        expect ask call_mcp "tracker/close"
        expect deny run_shell {"command": "git -C api push -f"}"#,
    );
    assert_eq!(scratch.run("policy test p.apxp").ok().stdout, "ok: 1 test passed, with 9 expectations\n");
}

#[test]
fn a_failure_underlines_the_expectation_and_explains() {
    let scratch =
        with_tests("  expect allow run_shell \"cargo build\"\n  expect deny run_shell \"git push\"");
    let shown = scratch.run("policy test p.apxp").exits(1).stdout;
    for part in
        ["[p.apxp:9:3]", "╰── expected allow, got ask", "default ask exec", "allow run \"cargo build\""]
    {
        assert!(shown.contains(part), "no `{part}` in:\n{shown}");
    }
    assert!(!shown.contains("allow run \"git push") && shown.ends_with("failed: 1 of 1 test\n"), "{shown}");
    let result = scratch.run("policy test --json p.apxp").exits(1).json();
    let failure = &result["tests"][0]["failures"][0];
    assert_eq!((&result["failed"], &failure["line"]), (&json!(1), &json!(9)));
    assert_eq!((&failure["expected"], &failure["got"]["verdict"]), (&json!("allow"), &json!("ask")));
}

#[test]
fn the_machines_settings_and_files_have_no_say() {
    let scratch = with_tests("expect ask run_shell \"touch a\"\nexpect allow read_file \"link\"");
    scratch.configure(json!({"permission_mode": "total"})).write(".env", "").link("link", ".env");
    scratch.write("~/.apx/policy.apxp", "deny any").run("policy test p.apxp").ok();
    let mut homeless = scratch.apx(&["policy", "test", "."]);
    homeless.command.env("HOME", "nowhere");
    homeless.run().ok();
}

#[test]
fn coverage_lists_the_rules_that_nothing_reaches() {
    let scratch = with_tests(
        "expect deny run_shell \"make && rm -r data\"\nexpect ask write_file \"src/a\"\nexpect ask run_shell \"git push $X\"",
    );
    let result = scratch.run("policy test --coverage --json p.apxp").ok().json();
    let lines: Vec<_> = result["unreached"].as_array().unwrap().iter().map(|rule| &rule["line"]).collect();
    assert_eq!(lines, [4, 5, 7]);
    assert!(scratch.run("policy test --coverage p.apxp").ok().stdout.contains("p.apxp:4 │ allow mcp"));
}

#[test]
fn a_used_file_is_tested_as_part_of_the_policy_that_uses_it() {
    let scratch = Scratch::bare();
    scratch.write("team/shared.apxp", "deny run tasks\ntest \"t\" { expect deny run_shell \"make\" }");
    scratch.write("team/mine.apxp", "use \"shared.apxp\"\nlet tasks = \"make\"");
    assert_eq!(scratch.run("policy test team --json").ok().json()["passed"], 1);
}

#[test]
fn nothing_to_test_is_said_and_an_error_fails() {
    let scratch = Scratch::bare();
    scratch.run("policy test").exits(1).complains(&["no policy at `~/.apx/policy.apxp`", "apx policy init"]);
    scratch.run("policy test .").exits(1).complains(&["there is no policy in `.`"]);
    scratch.run("policy test gone.apxp").exits(1).complains(&["there is no file", "gone.apxp"]);
    scratch.write("~/.apx/policy.apxp", POLICY);
    assert!(scratch.run("policy test").ok().stdout.contains("policy.apxp has no tests"));
    with_tests("expect allow run_shell \"ls\" in plann")
        .run("policy test p.apxp")
        .exits(1)
        .complains(&["plann"]);
}
