//! `apx policy test`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::explanation;
use crate::analysis::{Remedy, TestRun, Tested, Unmet, run_tests};
use crate::cli::context::{home_if_any, policies_or_machines};
use crate::cli::failure::Outcome;
use crate::cli::output::{self, DIM, Format, GREEN, RED};
use crate::cli::render;
use crate::machine::policy_files::load_policies;
use crate::policy::{Location, Policy, Verdict};
use crate::text::{counted, printable, quoted};

#[derive(Debug, clap::Args)]
#[command(after_help = "Nothing is run. Exits with 1 if a test fails.\n\n\
    Examples:\n  apx policy test\n  apx policy test --coverage team.apxp")]
pub struct Arguments {
    /// Policies, or folders of them [default: this machine's policy]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Test this policy in place of the machine's
    #[arg(long, value_name = "FILE", conflicts_with = "paths")]
    policy: Option<PathBuf>,
    /// List the rules that no test reaches
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    format: Format,
}

type Run<'p> = (&'p Policy, TestRun);

impl Arguments {
    pub fn run(self) -> Outcome {
        let paths = policies_or_machines(self.paths.into_iter().chain(self.policy).collect())?;
        let policies = load_policies(&home_if_any(), &paths)?;
        let mut runs: Vec<Run<'_>> =
            policies.iter().map(|policy| (policy, run_tests(policy, self.coverage))).collect();
        keep_unreached_by_all(&mut runs);
        let tests =
            || runs.iter().flat_map(|(policy, run)| run.tests.iter().map(move |test| (*policy, test)));
        let failed = tests().filter(|(_, test)| !test.unmet.is_empty()).count();
        let unreached: Vec<(&Policy, Location)> = runs
            .iter()
            .flat_map(|(policy, run)| run.unreached.iter().map(move |rule| (*policy, policy.rules[*rule].at)))
            .collect();
        let as_json = json!({
            "passed": tests().count() - failed,
            "failed": failed,
            "tests": tests().map(|(policy, test)| test_json(policy, test)).collect::<Vec<_>>(),
            "unreached": self.coverage.then(|| unreached.iter().map(|(policy, at)| located(policy, *at)).collect::<Vec<_>>()),
        });
        self.format.print(&as_json, || {
            let mut text = String::new();
            for (policy, test) in tests() {
                text.extend(test.unmet.iter().map(|unmet| failure(policy, test, unmet)));
            }
            if self.coverage {
                text += &coverage(&unreached);
            }
            for (policy, _) in runs.iter().filter(|(_, run)| run.tests.is_empty()) {
                let file = policy.files.iter().find(|file| file.real_path.is_some());
                _ = writeln!(text, "{} has no tests", printable(file.map_or("", |file| &file.source.name)));
            }
            let expectations = counted(tests().map(|(_, test)| test.expectations).sum(), "expectation");
            text + &match (tests().count(), failed) {
                (0, _) => output::help_line(
                    r#"write one like this: test "looking runs" { expect allow run_shell "ls" }"#,
                ),
                (all, 0) => {
                    format!("{GREEN}ok{GREEN:#}: {} passed, with {expectations}\n", counted(all, "test"))
                }
                (all, _) => format!("{RED}failed{RED:#}: {failed} of {}\n", counted(all, "test")),
            }
        })?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Where several policies use one file, its rule is listed once, and only if the tests of none of them reach it.
fn keep_unreached_by_all(runs: &mut [Run<'_>]) {
    let place = |policy: &Policy, at: Location| (policy.files[at.file].real_path.clone(), at.span);
    let mut settled = std::collections::HashSet::new();
    for (policy, run) in runs.iter() {
        let reached = (0..policy.rules.len()).filter(|rule| run.unreached.binary_search(rule).is_err());
        settled.extend(reached.map(|rule| place(policy, policy.rules[rule].at)));
    }
    for (policy, run) in runs {
        run.unreached.retain(|rule| settled.insert(place(policy, policy.rules[*rule].at)));
    }
}

fn located(policy: &Policy, at: Location) -> Value {
    let source = policy.source(at);
    json!({"file": source.name, "line": source.line(at.span.start), "text": policy.text(at)})
}

fn test_json(policy: &Policy, test: &Tested) -> Value {
    let source = policy.source(test.at);
    let failures = test.unmet.iter().map(|Unmet { at, expected, call, explanation, .. }| {
        json!({"line": source.line(at.span.start), "expected": expected, "call": call, "got": explanation})
    });
    json!({
        "title": test.title,
        "file": source.name,
        "line": source.line(test.at.span.start),
        "expectations": test.expectations,
        "failures": failures.collect::<Vec<_>>(),
    })
}

fn failure(policy: &Policy, test: &Tested, unmet: &Unmet) -> String {
    let (source, mut explained) = (policy.source(unmet.at), unmet.explanation.clone());
    // Whoever expects a call to stop has no use for advice on letting it run.
    if unmet.expected != Verdict::Allow {
        (explained.fix, explained.near_misses) = (Remedy::default(), Vec::new());
    }
    let label = format!("expected {}, got {}", unmet.expected, explained.decision.verdict);
    let agent = unmet.call.agent.as_deref().unwrap_or_default();
    format!(
        "{}{}{}\n\n",
        output::labelled(RED, "failed", &format!("test {}", quoted(&test.title)), ""),
        render::snippet(source, unmet.at.span, Some(&label)),
        explanation::text(&explained, &unmet.place, agent, &source.name).trim_end()
    )
}

fn coverage(unreached: &[(&Policy, Location)]) -> String {
    if unreached.is_empty() {
        return "Every rule is reached by a test.\n".into();
    }
    let mut text = format!("No test reaches {}:\n", counted(unreached.len(), "rule"));
    for (policy, at) in unreached {
        let (source, written) = (policy.source(*at), policy.text(*at).lines().next().unwrap_or_default());
        let (file, line) = (printable(&source.name), source.line(at.span.start));
        _ = writeln!(text, "  {DIM}{file}:{line} │{DIM:#} {}", printable(&written.replace('\t', " ")));
    }
    text + "\n"
}
