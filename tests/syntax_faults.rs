//! What each syntax fault says, and what is left of the file around it.

use std::fmt::Write;

use apx::finding::{Finding, Source};
use apx::limits::{LINE_FAULTS, NESTING, SYNTAX_FAULTS};
use apx::syntax::ast::{Header, Item};
use apx::syntax::parse;
use apx::text::printable;

fn findings(text: &str) -> Vec<Finding> {
    parse(&Source::new("policy.apxp", text)).1
}

fn codes(text: &str) -> Vec<&'static str> {
    findings(text).iter().map(|finding| finding.code).collect()
}

/// Each policy above its findings. Where every finding has a replacement, they must mend the policy.
fn report(policies: &[&str]) -> String {
    let mut report = String::new();
    for policy in policies {
        let found = findings(policy);
        assert!(!found.is_empty(), "no fault in {policy}");
        for line in policy.split('\n') {
            writeln!(report, "| {}", printable(line)).unwrap();
        }
        for finding in &found {
            let (line, column, text) = (finding.line(), finding.column(), printable(finding.span.of(policy)));
            writeln!(
                report,
                "{} at {line}:{column} [{text}]\n  {finding}\n  help: {}",
                finding.code, finding.help
            )
            .unwrap();
        }
        let mended = found.iter().rev().try_fold((*policy).to_owned(), |mut text, finding| {
            text.replace_range(finding.span.start..finding.span.end, finding.replacement.as_ref()?);
            Some(text)
        });
        if let Some(mended) = mended {
            assert!(findings(&mended).is_empty(), "{policy} is not mended by {mended}");
            writeln!(report, "mended: {}", printable(&mended)).unwrap();
        }
        report.push('\n');
    }
    report
}

#[test]
fn keywords() {
    insta::assert_snapshot!(report(&[
        "alow run \"make\"",
        "Deny any",
        "forbid write",
        "banana run \"make\"",
        "run \"make\"",
        "checks = [\"make\"]",
        "when agent == \"x\"",
        "default alow any",
        "strict mdoe plan extends total { }",
        "mode plan extend total { deny write }",
        "agnet reviewer {\n  autonomy permiso\n}",
        "deny run \"rm\" becuase \"no\"",
        "deny write unles path \"./tmp\"",
        "deny write if agent == \"x\"",
        "deny any when exec adn agent == \"x\"",
        "deny any when risk == HIGH AND ungraded",
        "test \"t\" {\n  expcet allow call_mcp {\"mcp\": \"a\"}\n  expect ask run_shell \"ls\" grade LOW\n}",
        "{\"permissions\": {\n  \"allow\": [\"Bash(ls)\"]\n}}",
    ]));
}

#[test]
fn strings() {
    insta::assert_snapshot!(report(&[
        "allow run \"touch\nallow run 'make",
        "agent a { allow run \"make }",
        "let a = [\n  \"one,\n  \"two\",\n]",
        r#"deny read "C:\Users\me", "D:\work""#,
        r#"deny read "C:\temp\""#,
        r#"project "C:\code" { allow read }"#,
        r#"deny run "grep \"a\.b\"""#,
        r#"deny run "\ud83d", "\u12""#,
        "allow run “git status”, ‘ls’, \"make”",
        "allow run `make`",
        "agent a { autonomy \"permiso\" }",
    ]));
}

#[test]
fn missing_quotes() {
    insta::assert_snapshot!(report(&[
        "allow run git push --force when exec",
        "allow run test",
        "allow run make && make install",
        "allow write ./src, \"./tests\"",
        "deny read, write src/*.rs",
        "deny write /*",
        "allow fetch docs.rs",
        "allow fetch https://docs.rs/pest",
        "use starter:rust",
        "let a = git status",
        "let a = [./src, \"b\"]",
        "deny exec because it runs code, unseen",
        "deny any when project == ~/code and exec",
        "project ~/code/shop { allow read }",
        "agent my.bot { deny any }",
        "test force pushes {\n  expect deny run_shell git push -f in total\n}",
    ]));
}

#[test]
fn characters() {
    insta::assert_snapshot!(report(&[
        "allow\u{a0}run \"make\"",
        "\u{200b}deny any\n\u{feff}deny exec\u{3000}",
        "# a comment\rallow any",
        "deny \u{1b}[2Jany",
        "allow read; allow list;",
        "// mine\nlet a = [\n  \"x\", // why\n]",
        "/* two\n   lines */\ndeny run \"rm\" /* why */",
    ]));
}

#[test]
fn operators() {
    insta::assert_snapshot!(report(&[
        "ask any when agent = \"x\"",
        "ask any when tool = \"x\"",
        "ask any when exec&&!send || risk => HIGH",
        "ask any when tool not in allowed_tools",
        "ask any when agent is \"x\"",
        "ask any when args.path contains \"x\"",
        "ask any when \"x\"",
        "ask any when exec agent == \"x\"",
        "ask any when risk == HIGH ungraded",
        "ask any when args.size > 1e999",
    ]));
}

#[test]
fn commas_and_clauses() {
    insta::assert_snapshot!(report(&[
        "allow run \"a\" \"b\"",
        "allow run \"a\"\n  \"b\"",
        "allow read write \"a\"",
        "let a = [\n  \"x\"\n  \"y\"\n]",
        "allow run \"a\",\nallow run \"b\"",
        "allow run \"a\" checks",
        "allow run \"a\", write \"b\"",
        "allow run, read \"a\"",
        "let a = \"x\", \"y\"",
        "allow read allow list",
        "allow run \"a\" deny exec",
        "ask any unless read when exec",
        "ask any because \"why\"\n  unless read",
        "ask any when read when exec",
        "test \"t\" { expect ask run_shell \"ls\" as bot in total }",
    ]));
}

#[test]
fn missing_parts() {
    insta::assert_snapshot!(report(&[
        "allow",
        "allow \"git push\"",
        "allow run",
        "allow run\n  \"a\",\n  \"b\"",
        "allow write\n  \"./src\"",
        "allow any \"x\"",
        "grade run \"make\"",
        "ask any when\nask exec when read and\nask send unless agent ==",
        "deny any because",
        "use",
        "let a \"x\"",
        "let a =",
        "mode { }",
        "mode plan extends { }",
        "agent a { autonomy: permiso }",
        "test \"t\" {\n  expect deny \"rm -rf x\"\n  expect deny\n  expect\n}",
    ]));
}

#[test]
fn brackets() {
    insta::assert_snapshot!(report(&[
        "let a = [\n  \"x\",\nallow run a",
        "ask any when (read or (exec and send)\n  because \"why\"",
        "ask any when read)",
        "allow run [\"a\", \"b\"]",
        "let a = [[\"x\"]]",
        "test \"t\" {\n  expect ask call_mcp {\"a\": [1,\n  expect ask run_shell \"ls\"\n}",
        "test \"t\" {\n  expect ask call_mcp {\n    \"é\": 1,\n  }\n  expect ask read_file {path: \"a\"}\n}",
        &format!("ask any when {}read{}", "(".repeat(NESTING + 1), ")".repeat(NESTING + 1)),
    ]));
}

#[test]
fn blocks() {
    insta::assert_snapshot!(report(&[
        "agent a {\n  deny any",
        "agent a {\n  deny any\n\nagent b {\n  deny exec\n}",
        "project \"~/x\" {\n  agent a { deny any }\n  allow read\n}",
        "mode plan extends total\n  deny write\n}",
        "allow read\n}",
        "floor {\n  let a = \"x\"\n  autonomy total\n}",
        "autonomy permiso\nexpect allow run_shell \"ls\"",
        "test \"t\" { deny run \"rm\" }",
    ]));
}

#[test]
fn the_statements_around_a_fault_stay() {
    let text = "alow run \"make\"\nallow read;\nagent a {\n  dney any\n  autonomy x\n  deny exec\n}\n\
                flor { ask any when risk == HIGH }\ntest t {\n  expect allow a \"b\"\n}\ndeny send";
    let (file, findings) = parse(&Source::new("policy.apxp", text));
    assert_eq!(findings.iter().map(Finding::line).collect::<Vec<_>>(), [1, 2, 4, 8, 9]);
    let [Item::Rule(first), Item::Block(agent), Item::Block(floor), Item::Test(test), Item::Rule(last)] =
        &file.items[..]
    else {
        panic!("{file:#?}")
    };
    assert_eq!((first.span.of(text), last.span.of(text)), ("allow read", "deny send"));
    assert_eq!((agent.autonomies[0].span.of(text), agent.rules[0].span.of(text)), ("x", "deny exec"));
    assert_eq!((&floor.header, floor.rules.len(), test.expectations.len()), (&Header::Broken, 1, 1));
}

#[test]
fn a_broken_definition_keeps_its_name() {
    for text in [
        "let mine = [\"a\" \"b\"]",
        "let mine = \"C:\\x\"",
        "lte mine = \"a\"",
        "var mine = \"a\"",
        "mine = \"a\"",
        "mode mine extend total { }",
        "mode \"mine\" extends total { }",
        "strict mode mine extends { }",
        "strict mine extends total { }",
    ] {
        let (file, findings) = parse(&Source::new("policy.apxp", text));
        assert!(matches!(&file.items[0], Item::Placeholder(name) if name.text == "mine"), "{text}");
        assert_eq!(findings.len(), 1, "{text}");
    }
}

#[test]
fn nesting_stops_at_the_limit() {
    let policies = |depth: usize| {
        [
            format!("ask any when {}read{}", "(".repeat(depth), ")".repeat(depth)),
            format!("ask any when {}read", "not ".repeat(depth)),
            format!("test 't' {{ expect ask t {}1{} }}", "{\"a\":".repeat(depth), "}".repeat(depth)),
        ]
    };
    assert!(policies(NESTING).iter().all(|policy| codes(policy).is_empty()));
    for policy in policies(NESTING + 1).iter().chain(&policies(50_000)) {
        assert_eq!(codes(policy), ["too-deep"]);
    }
    assert!(codes(&format!("ask any when read{}", " or not (exec and send)".repeat(2_000))).is_empty());
}

#[test]
fn a_flood_of_faults_is_cut_off() {
    assert_eq!(codes(&"alow x\n".repeat(SYNTAX_FAULTS)), ["unknown-statement"; SYNTAX_FAULTS]);
    let flood = findings(&"}\n".repeat(2 * SYNTAX_FAULTS));
    assert_eq!(flood.len(), SYNTAX_FAULTS + 1);
    assert_eq!(flood[SYNTAX_FAULTS].message, "more than 10000 syntax faults, so the rest are not listed");
    assert_eq!(codes(&";".repeat(100)), ["semicolon"; LINE_FAULTS]);
}
