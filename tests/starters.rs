//! The starters, alone and together.

use apx::action::Call;
use apx::analysis::Trial;
use apx::policy::{Policy, STARTERS, Verdict};

use crate::support::Scratch;

#[test]
fn each_passes_its_own_tests_and_trips_no_lint_in_a_users_file() {
    for (name, text) in STARTERS {
        let scratch = Scratch::new();
        scratch.write("copy.apxp", text);
        scratch.run("policy check --deny-warnings copy.apxp").ok();
        scratch.run("policy fmt --check copy.apxp").ok();
        let tested = scratch.run("policy test --json copy.apxp").ok().json();
        assert!(tested["passed"].as_u64() >= Some(2), "{name}: {tested}");
    }
}

#[test]
fn all_load_together_and_define_no_name() {
    let uses: String = STARTERS.iter().map(|(name, _)| format!("use \"starter:{name}\"\n")).collect();
    let policy = Policy::from_text("all", &(uses + "let checks = \"./check\"\nallow run checks")).unwrap();
    let trial = Trial::new(&policy, None, "", None);
    let verdict = |line: &str| trial.evaluator().decide(&Call::shell(line)).verdict;
    assert_eq!(verdict("cargo test && go test ./... && pytest && npm test && ./check"), Verdict::Allow);
    assert_eq!(verdict("./other"), Verdict::Deny);
    for (name, text) in STARTERS {
        assert!(!text.lines().any(|line| line.starts_with("let ")), "{name}");
    }
}

#[test]
fn a_home_in_the_temporary_folder_and_a_risk_gate_that_is_off_open_nothing() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "use \"starter:base\"").write("src/a.c", "");
    scratch.configure(serde_json::json!({"security_risk": {"enabled": false}}));
    let verdict =
        |line: &str| scratch.apx(&["policy", "explain", "--json", line]).run().json()["verdict"].clone();
    assert_eq!(verdict("rm src/a.c && touch src/b.c"), "allow");
    for line in
        ["touch ~/notes", "rm -rf src", "find src -delete", "git reset --hard", "git checkout -- src/a.c"]
    {
        assert_eq!(verdict(line), "ask", "{line}");
    }
}
