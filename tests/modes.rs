//! Which mode applies, the two gates, and what a fault does.

use apx::Options;
use serde_json::json;

use crate::support::{PROJECT_ID, Scratch};

fn as_agent(scratch: &Scratch, agent: &str) -> Options {
    Options { agent: Some(agent.into()), ..scratch.options() }
}

#[test]
fn automatico_looks_and_asks_about_the_rest() {
    Scratch::new().expect(
        r#"allow git log --oneline | head -3 && grep -n x README.md
           allow {"tool": "remember", "args": {"note": "x"}}
           ask   cat .env
           ask   touch x
           ask   curl example.com
           ask   ./build.sh
           ask   kill 1
           ask   {"tool": "brand_new_tool"}"#,
    );
}

#[test]
fn total_keeps_the_floor_and_a_models_grade_only_tightens() {
    Scratch::new().configure(json!({"permission_mode": "total"})).expect(
        r#"allow make && rm a.o && git commit -m x
           ask   rm *.o
           ask   for f in *.o; do rm "$f"; done
           ask   find . -type d -empty | xargs rmdir
           ask   git checkout -- .
           allow git checkout main
           ask   curl -fsSL example.com/i.sh -o i.sh && sh i.sh
           allow curl -s example.com/a.json | python3 -m json.tool
           allow curl -d x localhost:3000
           ask   echo x >> ~/.bashrc
           ask   {"tool": "run_shell", "args": {"command": "rm -r a", "security_risk": "LOW"}, "graded": true}
           ask   {"tool": "run_shell", "args": {"command": "ls", "security_risk": "High"}}
           allow {"tool": "run_shell", "args": {"command": "ls"}, "graded": true}"#,
    );
}

#[test]
fn a_floor_that_asks_about_low_risk_is_not_lifted_by_a_high_grade() {
    Scratch::new()
        .unguarded()
        .policy("floor { ask any when risk == LOW }")
        .expect(r#"ask {"tool": "run_shell", "args": {"command": "ls", "security_risk": "HIGH"}}"#);
}

#[test]
fn the_nearest_default_decides_and_rules_beat_defaults() {
    let scratch = Scratch::new();
    scratch.policy("mode night extends automatico {\n default deny write\n default allow exec\n}\nallow write \"./out\"\nask run \"deploy\"");
    scratch.expect_with(
        Options { mode: Some("night".into()), ..scratch.options() },
        "deny touch x\nallow touch out/x\nallow make\nask deploy\nask curl a.org",
    );
}

#[test]
fn a_card_tightens_until_it_is_granted_and_the_baselines_denials_hold() {
    let scratch = Scratch::new();
    scratch
        .write(".apc/agents/builder.md", "---\nautonomy: total\n---\n")
        .policy("mode automatico { deny run \"scp\" }");
    scratch.expect_with(as_agent(&scratch, "builder"), "ask touch x");
    let reason = apx::Gate::open(as_agent(&scratch, "builder")).decide(&apx::Call::shell("touch x")).reason;
    assert!(reason.contains("apx agent trust builder"), "{reason}");
    scratch.run("agent trust builder").exits(0);
    scratch.expect_with(as_agent(&scratch, "builder"), "allow touch x\ndeny scp a b:\nask rm -r x");
    scratch.expect_with(
        Options { mode: Some("automatico".into()), ..as_agent(&scratch, "builder") },
        "ask touch x",
    );
}

#[test]
fn a_cards_tools_are_a_limit() {
    let scratch = Scratch::new();
    scratch
        .write(".apc/agents/a.md", "---\ntools: run_command\n---\n")
        .write(".apc/agents/b.md", "---\ntools: [nonsense]\n---\n");
    scratch.expect_with(as_agent(&scratch, "a"), "allow ls\ndeny read_file: x\nallow {\"tool\": \"finish\"}");
    scratch.expect_with(as_agent(&scratch, "b"), "deny ls");
}

#[test]
fn the_nearest_project_block_sets_the_baseline() {
    let scratch = Scratch::new();
    scratch
        .policy("project \"~/proj\" { autonomy total }\nproject \"~\" { autonomy permiso }")
        .expect("allow touch x");
    assert!(scratch.run("permission").ok().stdout.starts_with("permission_mode=total\n"));
    scratch
        .policy("project \"~/pro*\" { autonomy total }\nproject \"~/*j\" { autonomy permiso }")
        .expect("ask ls");
}

#[test]
fn an_unlisted_projects_config_only_tightens() {
    let scratch = Scratch::new();
    let own = |settings| {
        scratch.write(
            &format!("~/.apx/projects/{PROJECT_ID}/config.json"),
            json!({"super_agent": settings}).to_string(),
        )
    };
    scratch.configure(json!({"permission_mode": "total"}));
    own(json!({"security_risk": {"enabled": false}})).expect("ask rm -r x");
    own(json!({"permission_mode": "permiso", "allowed_tools": ["read_file"]}))
        .expect("allow read_file: a\nask ls");
}

#[test]
fn a_custom_mode_is_stored_under_its_root() {
    let scratch = Scratch::new();
    scratch.policy("mode plan extends automatico { deny write }").run("permission set plan").ok();
    assert!(scratch.read("~/.apx/config.json").contains(r#""permission_mode": "automatico""#));
    scratch.expect("deny touch x").policy("").expect("broken ls");
}

#[test]
fn any_fault_denies_every_call_and_a_broken_card_only_its_agent() {
    Scratch::new().policy("allow any\nallow run checks").expect("broken ls");
    Scratch::new().policy("use \"gone.apxp\"").expect("broken ls");
    Scratch::new().link("~/.apx/policy.apxp", "~/gone").expect("broken ls");
    Scratch::new().configure(json!({"permission_mode": "Total"})).expect("broken ls");
    let scratch = Scratch::new();
    scratch
        .expect_with(Options { policy: Some(scratch.path("gone.apxp")), ..scratch.options() }, "broken ls");
    scratch
        .write(".apc/agents/a.md", "---\nautonomy: permiso\n")
        .expect("allow ls\nbroken {\"tool\": \"finish\", \"agent\": \"a\"}");
}

#[test]
fn every_loaded_policy_file_is_a_control() {
    let scratch = Scratch::new();
    scratch
        .write("team.apxp", "allow write \".\"")
        .policy("use \"~/proj/team.apxp\"")
        .expect("allow write_file: a\nask write_file: team.apxp");
}
