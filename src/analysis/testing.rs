//! Runs a policy's `test` blocks, and finds the rules that they never reach.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Explanation, Trial, explain};
use crate::action::{Call, Catalog, Place, RISK_ARGUMENT, Reading, Truth};
use crate::eval::{Evaluator, Hold, Judgement};
use crate::policy::pattern::PathPattern;
use crate::policy::{Location, Outcome, Policy, RuleId, Verdict};
use crate::syntax::ast::{Argument, Expectation};

/// What one `test` block showed.
#[derive(Debug)]
pub struct Tested {
    /// Its title.
    pub title: String,
    /// The block.
    pub at: Location,
    /// How many `expect` lines it has.
    pub expectations: usize,
    /// Those that do not hold.
    pub unmet: Vec<Unmet>,
}

/// An expectation whose call gets another verdict.
#[derive(Debug)]
pub struct Unmet {
    /// The statement.
    pub at: Location,
    /// The verdict that it names.
    pub expected: Verdict,
    /// Its call.
    pub call: Call,
    /// The folders that the call was judged in.
    pub place: Place,
    /// What happens instead, and why.
    pub explanation: Explanation,
}

/// The result of all the tests of a policy.
#[derive(Debug)]
pub struct TestRun {
    /// The blocks, in the order of their files.
    pub tests: Vec<Tested>,
    /// The user's own rules that no expectation reaches, if that was asked.
    pub unreached: Vec<RuleId>,
}

/// Runs the tests in the user's own files of a policy that has no error.
///
/// A starter's tests are left out: they describe the starter alone, and the user is free to overrule it.
pub fn run_tests(policy: &Policy, with_coverage: bool) -> TestRun {
    let mut unreached: BTreeSet<RuleId> =
        (0..policy.rules.len()).filter(|id| with_coverage && policy.is_users(policy.rules[*id].at)).collect();
    let (mut tests, mut trials) = (Vec::new(), FxHashMap::default());
    for (file, test) in &policy.tests {
        let at = Location { file: *file, span: test.span };
        if !policy.is_users(at) {
            continue;
        }
        let mut unmet = Vec::new();
        for expectation in &test.expectations {
            let mode = expectation.mode.as_ref().and_then(|mode| policy.mode(&mode.text));
            let agent = expectation.agent.as_ref().map_or("", |agent| &agent.text);
            let project = expectation.project.as_ref().map(|project| project.value.as_str());
            let trial = trials.entry((mode, agent, project)).or_insert_with(|| {
                let folders = project.and_then(|project| PathPattern::parse(project).ok());
                Trial::new(policy, mode, agent, folders.as_ref().and_then(|folders| folders.first()))
            });
            let (evaluator, call) = (trial.evaluator(), call_of(expectation, &policy.catalog));
            let reading = evaluator.read(&call);
            let judgement = evaluator.judge(&call, &reading);
            strike_reached(&mut unreached, &evaluator, &call, &reading, &judgement);
            let expected = Verdict::named(&expectation.verdict.text);
            unmet.extend(expected.filter(|expected| *expected != judgement.verdict).map(|expected| Unmet {
                at: Location { span: expectation.span, ..at },
                expected,
                place: evaluator.site.place.clone(),
                explanation: explain(&evaluator, &call),
                call,
            }));
        }
        tests.push(Tested {
            title: test.title.value.clone(),
            at,
            expectations: test.expectations.len(),
            unmet,
        });
    }
    TestRun { tests, unreached: unreached.into_iter().collect() }
}

fn call_of(expectation: &Expectation, catalog: &Catalog) -> Call {
    let mut call = Call::new(expectation.tool.text.as_str());
    call.agent = expectation.agent.as_ref().map(|agent| agent.text.to_string());
    match (&expectation.argument, catalog.tool(&call.tool)) {
        (Argument::Json { value, .. }, _) => call.args = value.as_object().cloned().unwrap_or_default(),
        (Argument::Text(text), Some(tool)) => {
            let values = match (&tool.mcp, tool.main_argument()) {
                (Some([server, remote, _]), _) => {
                    [server.as_str(), remote].into_iter().zip(text.value.splitn(2, '/')).collect()
                }
                (None, main) => Vec::from_iter(main.map(|main| (main, text.value.as_str()))),
            };
            call = values.into_iter().fold(call, |call, (name, value)| call.arg(name, value));
        }
        (Argument::Text(_), None) => {}
    }
    match &expectation.graded {
        Some(grade) => Call { graded: true, ..call.arg(RISK_ARGUMENT, grade.text.as_str()) },
        None => call,
    }
}

/// Takes out the rules that have a say about this call, whether or not they win.
fn strike_reached(
    unreached: &mut BTreeSet<RuleId>,
    evaluator: &Evaluator<'_>,
    call: &Call,
    reading: &Reading,
    judgement: &Judgement,
) {
    for (action, ruling) in reading.actions.iter().zip(&judgement.rulings) {
        // A rule about what lies beneath a folder decides without matching the action's own path.
        let mut reached: Vec<RuleId> =
            [ruling.mode.rule, ruling.floor.rule, ruling.grade_rule].into_iter().flatten().collect();
        for held in &evaluator.standing.modes {
            let traces = evaluator.trace_picked(call, reading, action, held, |near| {
                near.filter(|id| unreached.contains(id)).collect::<Vec<_>>()
            });
            let has_a_say = traces.into_iter().filter(|trace| {
                let outcome = evaluator.policy.rules[trace.rule].outcome;
                trace.is_in_force
                    && (held.hold == Hold::Fully || outcome == Outcome::Verdict(Verdict::Deny))
                    && (trace.matches == Truth::Yes || outcome.stops() && trace.matches == Truth::Maybe)
            });
            reached.extend(has_a_say.map(|trace| trace.rule));
        }
        reached.iter().for_each(|rule| _ = unreached.remove(rule));
    }
}
