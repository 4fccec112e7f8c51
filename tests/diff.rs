//! `apx policy diff`, as a reviewer meets it. Every example that it gives is put to `apx policy eval`.

use serde_json::{Value, json};

use crate::support::Scratch;

/// The comparison, once each of its examples has given its verdicts again.
fn compared(old: &str, new: &str) -> Value {
    let scratch = Scratch::new();
    scratch.write("old.apxp", old).write("new.apxp", new);
    let diff = scratch.run("policy diff old.apxp new.apxp --json").ok().json();
    let entries: Vec<&Value> =
        ["wider", "narrower"].iter().flat_map(|list| diff[list].as_array().unwrap()).collect();
    for alike in
        entries.chunk_by(|one, other| (&one["mode"], &one["config"]) == (&other["mode"], &other["config"]))
    {
        scratch.configure(alike[0].get("config").cloned().unwrap_or(json!({})));
        let calls: String = alike.iter().map(|entry| format!("{}\n", entry["call"])).collect();
        for side in ["old", "new"] {
            let mode = alike[0]["mode"].as_str().map(|mode| format!("--mode {mode}")).unwrap_or_default();
            let line = format!("policy eval --policy {side}.apxp {mode}");
            let answers =
                scratch.apx(&line.split_whitespace().collect::<Vec<_>>()).stdin(&calls).run().stdout;
            let verdicts: Vec<Value> =
                answers.lines().map(|line| line.parse::<Value>().unwrap()["verdict"].take()).collect();
            let stated: Vec<Value> = alike.iter().map(|entry| entry[side].clone()).collect();
            assert_eq!(verdicts, stated, "{side} verdicts of\n{calls}{old}\n=>\n{new}");
        }
    }
    diff
}

fn counts(diff: &Value) -> [usize; 3] {
    ["wider", "narrower", "undecided"].map(|list| diff[list].as_array().unwrap().len())
}

#[test]
fn another_spelling_is_no_change() {
    for (old, new) in [
        ("allow run \"make\"\ndeny read \"~/a\"", "deny read \"~/a\" because \"mine\"\nallow run \"make\""),
        ("let a = [\"make\", \"just\"]\nallow run a", "let b = [\"just\"]\nallow run b, \"make\""),
        (
            "deny read, write \"./a\", \"./b\"",
            "deny read \"./{a,b}\"\ndeny write \"./a\"\ndeny write \"./b\"",
        ),
        ("deny path \"./a\"", "deny list, read, write \"./a\""),
        ("deny write \"./a\"", "deny write \"./a\"\nask delete \"./a/b/*.rs\""),
        ("deny read \"**/*.pem\"", "deny read \"**/*.pem\", \"~/keys/a*.pem\""),
        (
            "deny run \"git push\"",
            "deny run \"git push\", \"git push -f origin\"\nallow run \"git push origin\"",
        ),
        ("deny run \"git push -f\"", "deny run \"git push --force\""),
        ("deny run \"rm\"", "deny run \"rm\", \"sudo rm -rf\", \"xargs rm\""),
        (
            "allow run \"cargo test\"",
            "allow run \"cargo test\", \"cargo test --release\", \"cargo test api\"",
        ),
        ("allow fetch \"*.example.com\"", "allow fetch \"*.example.com\", \"API.example.com:443\""),
        ("allow mcp \"db\"", "allow mcp \"db/*\", \"db/get_*\""),
        ("deny mcp when args.n > 5", "deny mcp when args.n > 7 or 5 < args.n"),
        ("deny write unless agent == \"a\" or agent == \"b\"", "deny write when not agent in [\"b\", \"a\"]"),
        ("agent a { deny fetch }", "deny fetch when agent == \"a\""),
        ("mode total { deny fetch }", "deny fetch when mode == total"),
        ("", "allow list\nallow tool \"list_tasks\""),
        (
            "use \"starter:rust\"",
            "use \"starter:base\"\nuse \"starter:rust\"\nallow write \"./src\" unless path \"**/.git\", secrets",
        ),
    ] {
        assert_eq!(counts(&compared(old, new)), [0; 3], "{old}\n=>\n{new}");
    }
}

#[test]
fn a_loosening_is_one_entry_and_its_reverse_only_tightens() {
    for (old, new) in [
        ("", "allow run \"cargo test\""),
        ("", "allow run \"cat\""),
        ("", "allow read \"./src\""),
        ("", "allow run \"git push\""),
        ("", "allow write \"~/notes\""),
        ("", "allow fetch \"localhost:8080\""),
        ("", "allow tool \"Bash\""),
        ("", "grade MEDIUM delete \"./target\""),
        ("", "agent a { allow write \"./docs\" }"),
        ("", "project \"~/code/*\" { allow mcp \"db\" }"),
        ("deny read \"*.log\"", ""),
        ("deny send \"*.example.com\"", "ask send \"*.example.com\""),
        ("deny run \"git push\"", "deny run \"git push\" unless run \"git push origin topic\""),
        ("deny run \"rm\" when write\ndeny run \"sudo rm\" when system", "deny run \"rm\" when write"),
        ("", "allow run \"cat notes\""),
        ("deny write \".\"", "deny write \".\", \"!./docs\""),
        ("allow run \"cargo test\"", "allow run \"cargo\""),
        ("allow run \"find\"", "allow run \"find\", \"find -delete\""),
        ("allow mcp \"db\" when args.n < 5", "allow mcp \"db\" when args.n <= 5"),
        ("deny mcp when \"a\" in args.tags", ""),
        ("deny exec when client == \"codex\"", ""),
        ("deny write \"b\", \"./a/b\"", "deny write \"b\""),
        ("floor { deny any when risk == HIGH and agent == \"a\" }", ""),
        ("floor { deny read when ungraded }", ""),
        ("mode m extends automatico {}", "mode m extends total {}"),
        ("allow exec\nstrict mode m extends automatico {}", "allow exec\nmode m extends automatico {}"),
        (
            "mode total { default deny exec }",
            "mode total { default deny exec }\nask run \"make\" when exec and mode == total",
        ),
        ("agent a { autonomy automatico }", "agent a { autonomy total }"),
        ("project \"~/shop\" { autonomy automatico }", "project \"~/shop\" { autonomy total }"),
    ] {
        assert_eq!(counts(&compared(old, new)), [1, 0, 0], "{old}\n=>\n{new}");
        assert_eq!(counts(&compared(new, old)), [0, 1, 0], "{new}\n=>\n{old}");
    }
}

#[test]
fn large_policies_are_settled_line_by_line() {
    let each = |line: &str| (0..300).map(|n| line.replace('#', &n.to_string()) + "\n").collect::<String>();
    let old = each("deny read, write \"~/d#\" unless agent == \"a#\"");
    let split = each("deny read \"~/d#\" unless agent == \"a#\"\ndeny write \"~/d#\" when agent != \"a#\"");
    assert_eq!(counts(&compared(&old, &split)), [0; 3]);
    assert_eq!(
        counts(&compared(&old, &split.replace("deny write \"~/d177\"", "ask write \"~/d177\""))),
        [1, 0, 0]
    );
    let list = |word: &str| format!("allow run {}\"make\"", each(&format!("\"task# {word}\",")));
    assert_eq!(counts(&compared(&list("a"), &list("b"))), [300, 300, 0]);
}

#[test]
fn examples_are_plain_and_name_their_settings() {
    let entry = &compared("", "allow run \"cargo test\"")["wider"][0];
    assert_eq!(entry["call"], json!({"tool": "run_shell", "args": {"command": "cargo test"}}));
    assert_eq!((&entry["mode"], entry.get("config")), (&json!("automatico"), None));
    let entry = &compared("", "allow read \"./src\"")["wider"][0];
    assert_eq!(entry["config"]["security_risk"]["enabled"], false);
}

#[test]
fn a_new_mode_is_compared_with_the_one_that_it_extends() {
    let plan = "mode plan extends automatico { deny write }";
    let diff = compared("", plan);
    assert_eq!((counts(&diff), &diff["new_modes"]), ([0; 3], &json!(["plan"])));
    assert_eq!(counts(&compared(plan, "")), [0, 1, 0]);
    assert_eq!(counts(&compared("", "mode ci extends automatico { allow exec }")), [1, 0, 0]);
}

#[test]
fn every_example_of_a_starter_holds() {
    for (name, _) in apx::policy::STARTERS {
        let [wider, _, undecided] = counts(&compared("", &format!("use \"starter:{name}\"")));
        assert!(wider > 20 && undecided == 0, "{name}: {wider} wider, {undecided} undecided");
    }
}

#[test]
fn the_report_reads_line_by_line() {
    let scratch = Scratch::new();
    let old = "allow write \"./src\"\ndeny run \"git push\"\nallow run \"make\"\n";
    let new = "allow write \"./src\" unless path \"./vendor\"\nallow run \"make\", \"cargo test\", \"cargo fmt\"\ndeny read \"~/finance\"\nagent ci { autonomy total }\n";
    scratch.write("old.apxp", old).write("new.apxp", new);
    let report = scratch.run("policy diff old.apxp new.apxp").ok().stdout;
    insta::assert_snapshot!(format!("{old}---\n{new}---\n{report}"));
}

#[test]
fn deny_wider_fails_on_a_loosening_and_on_what_is_undecided() {
    let scratch = Scratch::bare();
    scratch
        .write("a.apxp", "allow write \"./src\"")
        .write("b.apxp", "allow write \"./src\" unless path \"./vendor\"");
    scratch.run("policy diff /dev/null a.apxp").ok();
    scratch.run("policy diff /dev/null a.apxp --deny-wider").exits(1);
    assert!(scratch.run("policy diff a.apxp /dev/null --deny-wider").ok().stdout.contains("only tightens"));
    assert!(scratch.run("policy diff b.apxp a.apxp --deny-wider").exits(1).stdout.contains("symbolic link"));
    assert!(!scratch.home.apx.exists());
}

#[test]
fn a_policy_from_standard_input_uses_files_beside_the_other() {
    let scratch = Scratch::bare();
    scratch.write("ci/team.apxp", "deny send").write("ci/policy.apxp", "use \"team.apxp\"");
    let piped = |text: &str| {
        scratch.apx(&["policy", "diff", "-", "ci/policy.apxp", "--deny-wider"]).stdin(text).run()
    };
    assert!(piped("\u{feff}deny send\r\n").ok().stdout.starts_with("no change"));
    piped("use \"team.apxp\"").exits(0).complains(&["team.apxp", "not compared"]);
    scratch.run("policy diff - -").exits(2);
}

#[test]
fn a_fault_in_either_file_is_a_failure() {
    let scratch = Scratch::bare();
    scratch.write("bad.apxp", "alow any");
    for line in ["bad.apxp /dev/null", "/dev/null bad.apxp --json"] {
        assert_eq!(scratch.run(&format!("policy diff {line}")).exits(1).complains(&["alow"]).stdout, "");
    }
    scratch.run("policy diff missing.apxp /dev/null").exits(1).complains(&["missing.apxp"]);
}
