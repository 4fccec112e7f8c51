//! The warnings about rules that can never match, or never win.

use apx::analysis::lints;
use apx::policy::Policy;

fn codes(text: &str) -> Vec<&'static str> {
    let found = lints(&Policy::from_text("policy.apxp", text).unwrap(), true);
    found.iter().map(|finding| finding.code).filter(|code| !code.starts_with("allows-")).collect()
}

#[test]
fn a_rule_that_cannot_match_is_reported() {
    for text in [
        r#"deny any when agent == "a" and agent == "b""#,
        r#"deny mcp when args.n > 5 and args.n <= 5"#,
        r#"ask fetch when tool == "http_get" and tool == "http_post""#,
        r#"deny write when tool == "read_file""#,
        r#"deny read when write"#,
        r#"allow write "./src" unless path ".""#,
        r#"deny read "./a" unless read "./a""#,
        r#"deny read "./a" when path "./b""#,
        r#"deny read "./a/b", "!./a""#,
        r#"allow fetch "a.example.com" unless fetch "*.example.com""#,
        r#"allow run "git push origin" unless run "git push""#,
        r#"deny run "git push" unless run "git push""#,
        r#"ask exec unless any"#,
        "let nothing = []\ndeny run nothing",
        "deny any when agent in []",
        "floor { deny any when risk > HIGH }",
        "floor { deny any when risk_gate and not risk_gate }",
        "mode total { deny write when mode == permiso }",
        r#"agent a { deny write when agent == "b" }"#,
        r#"allow run "make" when mode == permiso"#,
        r#"grade HIGH read "./a" unless path ".""#,
    ] {
        assert_eq!(codes(text), ["never-matches"], "{text}");
    }
}

#[test]
fn a_rule_that_cannot_win_is_reported() {
    for (text, code) in [
        ("ask write \"./src\"\ndeny write \".\"", "never-wins"),
        ("ask run \"git push -f\"\ndeny run \"git push\"", "never-wins"),
        ("ask fetch \"a.example.com\"\ndeny fetch", "never-wins"),
        ("ask mcp \"db/drop\"\nfloor { deny mcp \"db\" }", "never-wins"),
        ("allow fetch\nask fetch", "never-wins"),
        ("grade LOW read \"./a/b\"\ngrade HIGH read \"./a\"", "never-wins"),
        ("agent a { ask read \"*.log\" }\ndeny read \"*.log\" when agent == \"a\"", "never-wins"),
        ("allow mcp \"db/get\" when args.n == 1\ndeny mcp \"db\" when args.n < 5", "allow-overridden"),
        ("allow run \"cargo test\"\ndeny run \"cargo\"", "allow-overridden"),
    ] {
        assert_eq!(codes(text), [code], "{text}");
    }
}

#[test]
fn a_rule_that_can_decide_is_left_alone() {
    for text in [
        r#"deny write "./a" unless write "./a""#,
        r#"deny run "git push --force" unless run "git push""#,
        r#"deny run "git" unless run "git status""#,
        r#"deny read "./a" when path "*.pem""#,
        r#"deny mcp when args.n > 5 and args.n < 6"#,
        "floor { deny any when risk < confirm_at }",
        "ask write \".\"\ndeny write \"./src\"",
        "ask write \"./src\"\ndeny delete \".\"",
        "ask write \"./{a,b}\"\ndeny write \"./a\"",
        "ask write \"./src\"\nagent a { deny write }",
        "ask run \"git push\"\ndeny run \"git push\" when agent == \"a\"",
    ] {
        assert_eq!(codes(text), [""; 0], "{text}");
    }
}
