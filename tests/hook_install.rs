//! `apx hook install`, `uninstall` and `status`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::Scratch;

const CLAUDE: &str = "~/.claude/settings.json";
const FILES: [(&str, &str); 3] =
    [("claude-code", CLAUDE), ("codex", "~/.codex/hooks.json"), ("gemini", "~/.gemini/settings.json")];

fn settings(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(file)).unwrap()
}

/// Asserts that `status` fails and says this.
#[track_caller]
fn assert_fails(scratch: &Scratch, client: &str, words: &str) {
    let stdout = scratch.run(&format!("hook status {client}")).exits(1).stdout;
    assert!(stdout.lines().any(|line| line.starts_with("failed") && line.contains(words)), "{stdout}");
}

#[test]
fn install_can_be_repeated_and_uninstall_gives_every_byte_back() {
    let other = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "other hook codex"}]}"#;
    let texts = [
        "{}".to_owned(),
        r#"{"z":1,"a":[1,2]}"#.into(),
        r#"{ "hooks": {} }"#.into(),
        r#"{"hooks": {"PreToolUse": [], "BeforeTool": []}}"#.into(),
        "\u{feff}{\r\n\t\"é\": 1\r\n}\r\n".into(),
        "// mine\n{\n    \"a\": 1 // why, then\n    /* more */\n}\n".into(),
        "{\n  // nothing yet\n}\n".into(),
        format!(
            "{{\n  \"hooks\": {{\n    \"PreToolUse\": [\n      {other}\n    ],\n    \"BeforeTool\": [{other}]\n  }},\n  \"b\": 2\n}}"
        ),
    ];
    for (client, file) in FILES {
        for text in &texts {
            let scratch = Scratch::new();
            scratch.write(file, text);
            let changes = |verb| {
                scratch.run(&format!("hook {verb} {client} --json")).exits(0).json()["changed"] == true
            };
            assert!(changes("install") && !changes("install"), "{text}");
            scratch.run(&format!("hook install {client} --defer")).exits(0);
            let installed = scratch.read(file);
            assert_eq!(
                installed.matches(&format!("apx hook {client}")).count(),
                if client == "codex" { 2 } else { 1 }
            );
            assert_eq!(installed.contains('\r'), text.contains('\r'));
            assert!(changes("uninstall") && !changes("uninstall"), "{installed}");
            assert_eq!(&scratch.read(file), text);
        }
    }
}

#[test]
fn a_file_that_was_made_for_the_hook_goes_with_it() {
    let scratch = Scratch::new();
    for (client, file) in FILES {
        scratch.run(&format!("hook install {client}")).exits(0);
        let (event, timeout) = if client == "gemini" { ("BeforeTool", 30_000) } else { ("PreToolUse", 30) };
        assert_eq!(settings(&scratch, file)["hooks"][event][0]["hooks"][0]["timeout"], timeout);
        scratch.run(&format!("hook uninstall {client}")).ok();
        assert!(!scratch.path(file).exists());
    }
    assert!(!scratch.home.policy().exists());
}

#[test]
fn later_edits_and_links_outlast_the_hook() {
    let scratch = Scratch::new();
    scratch.write("~/dotfiles/claude.json", "{}").link(CLAUDE, "~/dotfiles/claude.json");
    scratch.run("hook install claude-code").ok();
    let (mut edited, other) = (settings(&scratch, CLAUDE), json!({"type": "command", "command": "other"}));
    edited["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(other.clone());
    scratch.write(CLAUDE, format!("{edited:#}"));
    scratch.run("hook uninstall claude-code").ok();
    assert!(scratch.path(CLAUDE).is_symlink());
    assert_eq!(
        settings(&scratch, CLAUDE),
        json!({"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [other]}]}})
    );
}

#[test]
fn new_flags_leave_the_hook_in_its_place() {
    let scratch = Scratch::new();
    let group = |command| json!({"hooks": [{"type": "command", "command": command}]});
    scratch.write(
        CLAUDE,
        format!("{:#}", json!({"hooks": {"PreToolUse": [group("apx hook claude-code"), group("other")]}})),
    );
    assert!(
        scratch
            .run("hook install claude-code --defer")
            .ok()
            .stdout
            .contains("in place of `apx hook claude-code`")
    );
    let groups = settings(&scratch, CLAUDE)["hooks"]["PreToolUse"].clone();
    assert!(groups[0]["hooks"][0]["command"].as_str().unwrap().contains(" --defer || "));
    assert_eq!(groups.as_array().unwrap()[1..], [group("other")]);
}

#[test]
fn a_fault_leaves_the_settings_alone() {
    let scratch = Scratch::new();
    for (text, fault) in
        [("{oops", "not valid JSON"), ("[]", "not an object"), (r#"{"hooks": []}"#, "`hooks` must be")]
    {
        scratch
            .write(CLAUDE, text)
            .run("hook install claude-code --starter base")
            .exits(1)
            .complains(&[fault]);
        assert_eq!(scratch.read(CLAUDE), text);
    }
    scratch.write(CLAUDE, "{}").run("hook install claude-code --mode totl").exits(2).complains(&["`totl`"]);
    scratch.run("hook install claude-code --starter rusty").exits(2).complains(&["rusty"]);
    assert!(scratch.read(CLAUDE) == "{}" && !scratch.home.policy().exists());
}

#[test]
fn the_installed_line_blocks_once_the_program_is_gone() {
    let scratch = Scratch::new();
    scratch.link("~/it's $here/apx", env!("CARGO_BIN_EXE_apx"));
    let installed = scratch
        .apx(&["hook", "install", "claude-code", "--json"])
        .env("PATH", scratch.path("~/it's $here"))
        .run()
        .ok();
    assert!(
        installed.json()["command"]
            .as_str()
            .unwrap()
            .starts_with(r"'/home/user/it'\''s $here/apx' hook claude-code || ")
    );
    scratch.run("hook status claude-code").ok();

    fs::remove_file(scratch.path("~/it's $here/apx")).unwrap();
    let line = settings(&scratch, CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].clone();
    let output = Command::new("/bin/sh").args(["-c", line.as_str().unwrap()]).env_clear().output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("apx hook status claude-code"));
    assert_fails(&scratch, "claude-code", "does not start apx");
}

#[test]
fn other_folders_for_settings_are_followed() {
    let scratch = Scratch::new();
    let run = scratch
        .apx(&["hook", "install", "codex"])
        .env("CODEX_HOME", scratch.path("~/cx"))
        .env("APX_HOME", scratch.path("~/ax"));
    run.run().exits(0);
    assert!(
        scratch.read("~/cx/hooks.json").contains(&format!("APX_HOME={} ", scratch.path("~/ax").display()))
    );
}

#[test]
fn a_first_policy_is_written_on_request_and_never_over_another() {
    let scratch = Scratch::new();
    scratch.write(CLAUDE, json!({"permissions": {"deny": ["Bash(git push:*)"]}}).to_string());
    scratch
        .write("~/.codex/rules/default.rules", "prefix_rule(pattern = [\"rm\"], decision = \"forbidden\")\n");
    scratch.run("hook install claude-code --import --starter rust").exits(0);
    scratch.run("policy check").exits(0);
    let verdict = |line| scratch.apx(&["policy", "explain", "--json", line]).run().json()["verdict"].clone();
    assert_eq!([verdict("git push"), verdict("cargo test")], ["deny", "allow"]);

    let policy = scratch.read("~/.apx/policy.apxp");
    scratch
        .run("hook install codex --import --starter go")
        .exits(0)
        .complains(&["left as it is", "apx policy import ~/.codex/rules/default.rules"]);
    assert_eq!(scratch.read("~/.apx/policy.apxp"), policy);
}

#[test]
fn status_names_what_gets_in_the_way() {
    let scratch = Scratch::new();
    for (client, _) in FILES {
        assert_fails(&scratch, client, "not installed");
        scratch.run(&format!("hook install {client}")).exits(0);
    }
    scratch.configure(json!({"security_risk": {"enabled": false}}));
    assert!(scratch.run("hook status gemini").ok().stdout.contains("warning: the risk gate is off"));
    for (client, file, text, words) in [
        (
            "claude-code",
            ".claude/settings.local.json",
            r#"{"disableAllHooks": true}"#,
            "`disableAllHooks` in ~/proj/.claude",
        ),
        ("claude-code", ".claude/settings.json", r#"{"env": {"APX_HOME": "."}}"#, "`env.APX_HOME`"),
        ("claude-code", CLAUDE, &format!("// mine\n{}", scratch.read(CLAUDE)), "does not load"),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "`hooksConfig.enabled`",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["apx"]}}"#,
            "`hooksConfig.disabled`",
        ),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "`features.hooks`"),
        ("gemini", "~/.apx/policy.apxp", "alow any", "policy.apxp:1"),
    ] {
        assert_fails(scratch.write(file, text), client, words);
    }
}

#[test]
fn status_knows_whether_codex_trusts_the_hook_as_it_is() {
    let scratch = Scratch::new();
    let handler =
        json!({"type": "command", "command": "apx hook codex", "timeout": 30, "onFailure": "block"});
    scratch.write(
        FILES[1].1,
        json!({"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [handler]}]}}).to_string(),
    );
    assert_fails(&scratch, "codex", "has not trusted");
    // The hash is the one that Codex 0.177.4 gives this hook.
    let key = format!("{}:pre_tool_use:0:0", scratch.path(FILES[1].1).display());
    scratch.write("~/.codex/config.toml", format!("[hooks.state.\"{key}\"]\ntrusted_hash = \"sha256:76dd28626e87647138f0d9ae5556eed298997353f19d2f77ef22a9fa94de53ff\"\n"));
    assert!(scratch.run("hook status codex").stdout.contains("ok: Codex trusts the hook"));
    scratch.run("hook install codex").exits(0).complains(&["has changed since", "/hooks"]);
}
