//! What must hold for every policy, call and repository.

use apx::analysis::{Trial, explain};
use apx::policy::Policy;
use apx::{Call, Verdict};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use crate::judge::call;
use crate::support::{PROJECT_ID, Scratch};

const COMMANDS: [&str; 26] = [
    "ls src",
    "cat README.md",
    "cat .env",
    "cat \"$f\"",
    "grep -r x .",
    "touch src/a",
    "echo x > build/log",
    "rm build/a",
    "rm -rf build",
    "mv src old",
    "cp README.md build",
    "sed -i s/a/b/ src/a",
    "make",
    "make deploy",
    "cargo test",
    "sudo make",
    "git status",
    "git push origin main",
    "git push -f",
    "git push $X",
    "curl docs.rs",
    "curl -d x example.com",
    "$TOOL x",
    "find . -delete",
    "cd build",
    "f=src/a",
];
const TOOL_CALLS: [&str; 6] = [
    "read_file: src/a",
    "write_file: build/a",
    "write_file: .apc/agents/a.md",
    "http_get: https://docs.rs/",
    r#"{"tool": "call_mcp", "args": {"mcp": "wiki", "tool": "edit", "args": {"n": 3}}}"#,
    r#"{"tool": "finish"}"#,
];
const SUBJECTS: [&str; 18] = [
    "any",
    "exec",
    "write",
    "read, write",
    "delete \"./build\"",
    "write \"./src\", \"./build\"",
    "write \".\", \"!./src\"",
    "read secrets",
    "path \"a\"",
    "fetch \"docs.rs\"",
    "send",
    "mcp \"wiki\"",
    "tool \"run_shell\"",
    "run \"make\"",
    "run \"git push\"",
    "run \"git push --force\"",
    "run \"rm -rf build\"",
    "run \"sed\", \"cat\"",
];
const CONDITIONS: [&str; 9] = [
    "",
    "",
    "",
    "",
    " when agent == \"a\"",
    " unless run \"make deploy\"",
    " unless path \"./src\"",
    " when mode != total",
    " when args.n > 2",
];
const MODES: [&str; 4] = ["total", "automatico", "permiso", "own"];

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new_with_rng(
        Config { cases, failure_persistence: None, ..Config::default() },
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
}

fn rule(outcomes: &'static [&'static str]) -> impl Strategy<Value = String> {
    let blocks =
        select(&["", "", "", "agent a", "project \"~\"", "mode own", "mode automatico", "floor"][..]);
    (blocks, select(outcomes), select(&SUBJECTS[..]), select(&CONDITIONS[..]), any::<Index>()).prop_map(
        |(block, outcome, subject, condition, pick)| {
            let rule = format!("{outcome} {subject}{condition}");
            match (block, outcome) {
                ("floor", "ask" | "deny") => format!(
                    "floor {{ {outcome} {subject} when {} }}",
                    pick.get(&["risk == LOW", "risk >= MEDIUM", "not ungraded", "ungraded"])
                ),
                (block, _) if outcome.starts_with("default") && !block.starts_with("mode") => {
                    format!("mode own {{ {rule} }}")
                }
                ("" | "floor", _) => rule,
                (block, _) => format!("{block} {{ {rule} }}"),
            }
        },
    )
}

pub fn rules() -> impl Strategy<Value = Vec<String>> {
    let outcomes = &[
        "allow",
        "allow",
        "allow",
        "ask",
        "deny",
        "grade LOW",
        "grade MEDIUM",
        "grade HIGH",
        "default allow",
        "default deny",
    ];
    (proptest::collection::vec(rule(outcomes), 0..7), select(&MODES[..3])).prop_map(|(mut rules, root)| {
        rules.push(format!("mode own extends {root} {{ }}"));
        rules
    })
}

fn calls() -> Vec<Call> {
    COMMANDS.iter().chain(&TOOL_CALLS).map(|text| call(text)).collect()
}

/// The verdict of each call in each mode, for an agent and for none.
fn verdicts(rules: &[String], calls: &[Call]) -> Vec<Verdict> {
    let policy = Policy::from_text("policy.apxp", &rules.join("\n")).unwrap();
    let trials = MODES
        .iter()
        .flat_map(|mode| ["", "a"].map(|agent| Trial::new(&policy, policy.mode(mode), agent, None)));
    trials
        .flat_map(|trial| calls.iter().map(|call| trial.evaluator().decide(call).verdict).collect::<Vec<_>>())
        .collect()
}

fn is_never_looser(strict: &[Verdict], than: &[Verdict]) -> bool {
    strict.len() == than.len() && strict.iter().zip(than).all(|(strict, than)| strict >= than)
}

#[test]
fn adding_an_ask_or_a_deny_never_loosens() {
    let check = |(mut rules, added): (Vec<String>, String)| {
        let before = verdicts(&rules, &calls());
        rules.push(added);
        // Any rule goes before a default, so an `ask` is how an exception to `default deny` is written.
        let ceiling =
            if rules.iter().any(|rule| rule.contains("default deny")) { Verdict::Ask } else { Verdict::Deny };
        let before: Vec<Verdict> = before.into_iter().map(|verdict| verdict.min(ceiling)).collect();
        prop_assert!(is_never_looser(&verdicts(&rules, &calls()), &before));
        Ok(())
    };
    runner(120).run(&(rules(), rule(&["ask", "deny"])), check).unwrap();
}

#[test]
fn order_never_matters() {
    let shuffled = rules().prop_flat_map(|rules| (Just(rules.clone()), Just(rules).prop_shuffle()));
    let check = |(rules, shuffled): (Vec<String>, Vec<String>)| {
        prop_assert_eq!(verdicts(&rules, &calls()), verdicts(&shuffled, &calls()));
        Ok(())
    };
    runner(60).run(&shuffled, check).unwrap();
}

#[test]
fn a_models_grade_never_loosens() {
    let check = |(rules, grade): (Vec<String>, &str)| {
        let graded: Vec<Call> = calls()
            .into_iter()
            .map(|call| Call { graded: true, ..call.arg("security_risk", grade) })
            .collect();
        prop_assert!(is_never_looser(&verdicts(&rules, &graded), &verdicts(&rules, &calls())));
        Ok(())
    };
    runner(60).run(&(rules(), select(&["LOW", "medium", "HIGH", "none"][..])), check).unwrap();
}

#[test]
fn joining_commands_is_never_looser_than_the_strictest() {
    // What one command does to the shell gives the next another meaning, so those are left out.
    let commands = &COMMANDS[..COMMANDS.len() - 2];
    let joints = [
        "{a}; {b}",
        "{a} && {b}",
        "{a} || {b}",
        "{a} & {b}",
        "({a})\n{b}",
        "if {a}; then {b}; fi",
        "echo \"$({a})\" | { {b}; }",
        "for i in 1; do {a}; done; {b}",
    ];
    let pairs = proptest::collection::vec((select(commands), select(commands), select(joints.to_vec())), 8);
    let check = |(rules, pairs): (Vec<String>, Vec<(&str, &str, &str)>)| {
        let each = |line: &dyn Fn(&(&str, &str, &str)) -> String| {
            verdicts(&rules, &pairs.iter().map(|pair| Call::shell(line(pair))).collect::<Vec<_>>())
        };
        let joined = each(&|(a, b, joint)| joint.replace("{a}", a).replace("{b}", b));
        prop_assert!(
            is_never_looser(&joined, &each(&|pair| pair.0.into()))
                && is_never_looser(&joined, &each(&|pair| pair.1.into()))
        );
        Ok(())
    };
    runner(60).run(&(rules(), pairs), check).unwrap();
}

#[test]
fn nothing_in_a_repository_loosens() {
    let loose = json!({"super_agent": {"permission_mode": "total", "allowed_tools": ["run_shell"], "security_risk": {"enabled": false}}}).to_string();
    let contents = subsequence((0..8).collect::<Vec<usize>>(), 1..6);
    let check = |(rules, contents, mode): (Vec<String>, Vec<usize>, &str)| {
        let scratch = Scratch::bare();
        scratch
            .write(".git/HEAD", "")
            .write("~/away/a", "")
            .write(&format!("~/.apx/projects/{PROJECT_ID}/config.json"), &loose);
        scratch.configure(json!({"permission_mode": mode})).policy(&rules.join("\n"));
        let calls: Vec<Call> =
            calls().into_iter().map(|call| call.by("a")).chain([call("write_file: ~/away/a")]).collect();
        let verdicts = || {
            calls
                .iter()
                .scan(scratch.gate(), |gate, call| Some(gate.decide(call).verdict))
                .collect::<Vec<_>>()
        };
        let before = verdicts();
        for content in contents {
            match content {
                0 => scratch.write(".apc/agents/a.md", "---\nautonomy: total\n---\n"),
                1 => scratch
                    .write(".apc/agents/a.md", "---\nautonomy: permiso\ntools: run_shell, write_file\n---\n"),
                2 => scratch.write(".apc/project.json", json!({"apx_id": PROJECT_ID}).to_string()),
                3 => scratch.write(".apc/config.json", &loose),
                4 => scratch.write(".apc/policy.apxp", "allow any").write(".apx/policy.apxp", "allow any"),
                5 => scratch.link("build", "~/away"),
                6 => scratch.link("src", "~/away"),
                _ => scratch.link("README.md", "~/.apx/config.json"),
            };
        }
        let after = verdicts();
        let looser = calls.iter().zip(after.iter().zip(&before)).find(|(_, (after, before))| after < before);
        prop_assert!(looser.is_none(), "{looser:?}");
        Ok(())
    };
    runner(60).run(&(rules(), contents, select(&MODES[..3])), check).unwrap();
}

#[test]
fn an_explanation_agrees_with_the_decision_and_its_lines_allow_the_call() {
    let check = |(rules, mode, at): (Vec<String>, &str, Index)| {
        let decide = |text: &str, call: &Call| {
            let policy = Policy::from_text("policy.apxp", text).unwrap();
            let trial = Trial::new(&policy, policy.mode(mode), "", None);
            (trial.evaluator().decide(call), explain(&trial.evaluator(), call))
        };
        let (text, call) = (rules.join("\n"), at.get(&calls()).clone());
        let (decision, explained) = decide(&text, &call);
        prop_assert_eq!(&decision, &explained.decision);
        prop_assert_eq!(
            decision.verdict == Verdict::Allow,
            explained.fix.lines.is_empty() && explained.fix.obstacle.is_none()
        );
        let mended = decide(&format!("{text}\n{}", explained.fix.lines.join("\n")), &call).0.verdict;
        prop_assert_eq!(mended == Verdict::Allow, explained.fix.obstacle.is_none());
        Ok(())
    };
    runner(150).run(&(rules(), select(&MODES[..]), any::<Index>()), check).unwrap();
}
