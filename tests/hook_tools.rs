//! What the clients' tools count as, and whose project and agent a call belongs to.

use serde_json::{Value, json};

use crate::hook_answers::{hook, payload, said};
use crate::support::Scratch;

fn with_policy(policy: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", policy);
    scratch
}

/// The verdict behind an answer, whichever client it is for.
#[track_caller]
fn verdict(scratch: &Scratch, words: &str, call: &Value) -> String {
    match said(hook(scratch, words, call)).as_str() {
        "nothing" => "allow".into(),
        "paused" => "ask".into(),
        word => word.into(),
    }
}

/// Each line has a verdict, a client, a tool and its input.
#[track_caller]
fn expect(scratch: &Scratch, lines: &str) {
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let [wanted, client, tool, input] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let call = payload(scratch, client, tool, serde_json::from_str(input).unwrap());
        assert_eq!(verdict(scratch, client, &call), wanted, "{line}");
    }
}

#[test]
fn one_rule_holds_for_every_tool_that_reaches_its_target() {
    let scratch = with_policy(
        "deny read \"private\"\ndeny write \"vendor\"\ndeny delete \"vendor\"\ndeny fetch \"evil.example\"\n",
    );
    scratch.write("private/plan.txt", "x").write("src/a.rs", "x").write("vendor/lib.rs", "x");
    expect(
        &scratch,
        r#"
        deny claude-code Read {"file_path": "private/plan.txt"}
        deny claude-code LSP {"filePath": "private/plan.txt"}
        deny claude-code Grep {"pattern": "x", "path": "private"}
        deny claude-code Monitor {"command": "tail -f private/plan.txt"}
        deny claude-code Artifact {"file_paths": ["src/a.rs", "private/plan.txt"]}
        deny codex view_image {"path": "private/plan.txt"}
        deny gemini read_file {"file_path": "private/plan.txt"}
        deny gemini read_many_files {"include": ["src/a.rs", "private/*"]}
        deny gemini grep_search {"pattern": "x", "dir_path": "private"}
        deny gemini run_shell_command {"command": "cat plan.txt", "dir_path": "private"}
        allow gemini read_many_files {"include": ["**/*.rs"]}
        deny claude-code Write {"file_path": "vendor/a", "content": ""}
        deny claude-code Edit {"file_path": "vendor/lib.rs"}
        deny claude-code NotebookEdit {"notebook_path": "vendor/a.ipynb"}
        deny codex apply_patch {"command": "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: vendor/lib.rs\n*** End Patch"}
        deny codex apply_patch {"command": "*** Begin Patch\n*** Update File: src/a.rs\n*** Move to: vendor/a.rs\n*** End Patch"}
        deny gemini write_file {"file_path": "vendor/a"}
        deny gemini replace {"file_path": "vendor/lib.rs"}
        deny claude-code WebFetch {"url": "https://evil.example/a", "prompt": "p"}
        deny gemini web_fetch {"prompt": "compare https://good.example and https://evil.example/a"}
        deny gemini web_fetch {"url": "https://evil.example/a"}
    "#,
    );
}

#[test]
fn paths_are_judged_as_the_client_would_mend_them() {
    let scratch = with_policy("allow write \"./**\"\ndeny write \"vendor\"\ndeny read \"private\"\n");
    scratch.write("vendor/deep/lib.rs", "x").write("src/a.rs", "x");
    expect(
        &scratch,
        r#"
        deny claude-code Grep {"pattern": "x", "path": " private "}
        deny gemini read_file {"file_path": "~/../private/plan.txt"}
        deny gemini read_file {"file_path": "@private/plan.txt"}
        deny gemini read_file {"file_path": "%70rivate%2Fplan.txt"}
        deny gemini read_file {"file_path": "pri\u0000vate/plan.txt"}
        deny gemini replace {"file_path": "deep/lib.rs", "old_string": "x"}
        allow gemini replace {"file_path": "a.rs", "old_string": "x"}
        allow gemini write_file {"file_path": "100% done.txt"}
    "#,
    );
}

#[test]
fn a_search_passes_over_ignored_secrets_unless_it_asks_for_them() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "").write(".gitignore", ".env\n").write(".env", "A=1").write("a.rs", "");
    expect(
        &scratch,
        r#"
        allow claude-code Grep {"pattern": "A"}
        allow claude-code Grep {"pattern": "A", "glob": "*.{rs,md}"}
        ask claude-code Grep {"pattern": "A", "glob": "*.rs,.env"}
        ask claude-code Grep {"pattern": "A", "glob": "*.rs .env"}
        allow gemini grep_search {"pattern": "A"}
        ask gemini grep_search {"pattern": "A", "no_ignore": true}
        ask gemini read_many_files {"include": ["**/.ENV"]}
    "#,
    );
}

#[test]
fn an_odd_argument_is_never_looser() {
    let scratch = with_policy("allow write \"build\"\ndeny read \"private\"\n");
    expect(
        &scratch,
        r#"
        ask claude-code Bash {}
        ask claude-code Bash {"command": ["ls"]}
        ask claude-code Bash {"command": "touch a", "cwd": "build"}
        ask claude-code Read {"file_path": 7}
        ask claude-code Read {"path": "a.txt"}
        ask claude-code Write {"file_path": "a", "path": "build/a"}
        ask claude-code Write null
        ask codex apply_patch {"command": null}
        ask gemini run_shell_command {"command": "touch a", "dir_path": 7}
        ask gemini read_many_files {"include": [7]}
        ask gemini read_many_files {}
    "#,
    );
}

#[test]
fn bookkeeping_runs_and_what_cannot_be_seen_asks() {
    expect(
        &Scratch::new(),
        r#"
        allow claude-code TodoWrite {"todos": []}
        allow claude-code ExitPlanMode {}
        allow codex update_plan {"plan": []}
        allow codex multi_agent_v1wait_agent {}
        allow gemini complete_task {"result": "done"}
        allow claude-code Agent {"prompt": "look"}
        allow codex spawn_agent {"message": "look"}
        allow gemini invoke_agent {"agent_name": "codebase_investigator"}
        ask claude-code Agent {"prompt": "look", "isolation": "remote"}
        ask gemini invoke_agent {"agent_name": "elsewhere"}
        ask claude-code BrandNew {}
        ask gemini finish {}
        ask codex free_form "any text"
    "#,
    );
    expect(&with_policy("allow exec\n"), r#"ask claude-code PowerShell {"command": "ls"}"#);
}

#[test]
fn a_tool_has_its_own_name_and_the_shared_one() {
    let scratch = with_policy(
        "deny tool \"WebSearch\", \"run_subagent\"\ndeny tool \"glob\" when client == \"gemini\"\n",
    );
    scratch.run("policy check --deny-warnings").exits(0);
    scratch.configure(json!({"permission_mode": "permiso", "allowed_tools": ["read_file", "Glob"]}));
    expect(
        &scratch,
        r#"
        deny claude-code WebSearch {"query": "q"}
        ask gemini google_web_search {"query": "q"}
        deny claude-code Agent {}
        deny codex spawn_agent {}
        allow claude-code Read {"file_path": "a"}
        allow gemini read_many_files {"include": ["a"]}
        allow claude-code Glob {"pattern": "*"}
        deny gemini glob {"pattern": "*"}
        ask claude-code Grep {"pattern": "a"}
    "#,
    );
}

#[test]
fn an_mcp_tool_is_its_server_and_name() {
    let scratch = with_policy(
        "allow mcp \"docs/*\", \"my_db/*\"\ndeny mcp \"my-db/drop-table\", \"docs__admin/*\", \"a.b/*\"\n",
    );
    expect(
        &scratch,
        r#"
        allow claude-code mcp__docs__search {}
        allow codex mcp__docs__get__page {}
        allow codex mcp__my_db__query {}
        ask codex mcp__other__search {}
        ask gemini mcp_docs_search {}
        deny codex mcp__my_db__drop_table {}
        deny codex mcp__docs__admin__wipe {}
    "#,
    );
    let mut call = payload(&scratch, "claude-code", "mcp__a_b__search", json!({}));
    call["mcp_server"] = json!({"name": "a.b"});
    assert_eq!(verdict(&scratch, "claude-code", &call), "deny");
    // A server's tool can have the name of one of the client's own.
    let mut call = payload(&scratch, "gemini", "write_todos", json!({}));
    call["mcp_context"] = json!({"server_name": "my-db", "tool_name": "drop-table"});
    assert_eq!(verdict(&scratch, "gemini", &call), "deny");
}

#[test]
fn a_subagent_is_held_to_its_card_and_to_a_pinned_caller() {
    let scratch = Scratch::new();
    scratch.write(".apc/agents/reviewer.md", "---\ntools: read_file\n---\n");
    let by = |words, agent: &str, tool| {
        let mut call = payload(&scratch, "claude-code", tool, json!({"command": "ls", "file_path": "a"}));
        call["agent_type"] = agent.into();
        verdict(&scratch, words, &call)
    };
    let as_reviewer = ["Read", "TodoWrite", "Bash", "Agent"].map(|tool| by("claude-code", "reviewer", tool));
    assert_eq!(as_reviewer, ["allow", "allow", "deny", "deny"]);
    assert_eq!(by("claude-code", "plugin:Explore", "Bash"), "allow");
    assert_eq!(by("claude-code --agent reviewer", "Explore", "Bash"), "deny");
}

#[test]
fn the_project_is_where_the_client_was_started() {
    let scratch = with_policy("allow write \"./**\"\n");
    scratch.write("~/other/.git/HEAD", "");
    let elsewhere = |client, tool| {
        let mut call = payload(&scratch, client, tool, json!({"command": "touch a"}));
        (call["cwd"], call["turn_id"]) = (json!(scratch.path("~/other")), "t".into());
        hook(&scratch, client, &call)
    };
    assert_eq!(said(elsewhere("claude-code", "Bash").env("CLAUDE_PROJECT_DIR", &scratch.project)), "ask");
    assert_eq!(
        said(elsewhere("gemini", "run_shell_command").env("GEMINI_PROJECT_DIR", &scratch.project)),
        "paused"
    );
    assert_eq!(
        said(elsewhere("gemini", "run_shell_command").env("CLAUDE_PROJECT_DIR", &scratch.project)),
        "allow"
    );
    assert_eq!(said(elsewhere("codex", "Bash").env("CLAUDE_PROJECT_DIR", scratch.path("~/other"))), "paused");
}
