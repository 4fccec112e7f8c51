//! How single rules relate to an action. Only explanations and lints ask, so a decision never pays for it.

use super::conditions::Facts;
use super::gates::Candidates;
use super::hits::{Caught, Matched};
use super::{Evaluator, Held};
use crate::action::{Action, Call, Grade, Reading, Truth};
use crate::policy::{Outcome, RuleId, Verdict};

/// How one rule relates to one action.
#[derive(Clone, Copy, Debug)]
pub struct RuleTrace {
    /// The rule.
    pub rule: RuleId,
    /// Whether it is in force for this agent, project and mode.
    pub is_in_force: bool,
    /// Whether its subject would match if it tightened.
    pub widely: Truth,
    /// Whether its subject matches in the direction that the rule has.
    pub subject: Truth,
    /// Whether all of it matches.
    pub matches: Truth,
}

impl Evaluator<'_> {
    /// Traces those of `rules` whose subject comes near `action`, which is one of the reading's.
    pub fn trace(
        &self,
        call: &Call,
        reading: &Reading,
        action: &Action,
        held: &Held,
        rules: impl Iterator<Item = RuleId>,
    ) -> Vec<RuleTrace> {
        self.trace_picked(call, reading, action, held, |_| rules)
    }

    /// The same for the rules that `picks` gives, having seen those in force that could match.
    pub fn trace_picked<Rules: IntoIterator<Item = RuleId>>(
        &self,
        call: &Call,
        reading: &Reading,
        action: &Action,
        held: &Held,
        picks: impl FnOnce(&mut dyn Iterator<Item = RuleId>) -> Rules,
    ) -> Vec<RuleTrace> {
        let mut matched = Matched::of(action, reading);
        self.add_hits(&mut matched, call, reading, &mut Caught::default());
        if let Some(path) = action.path() {
            self.path_hits(action.effect, path, &mut matched.hits);
        }
        let facts = Facts {
            call,
            reading,
            matched: &matched,
            mode: held.mode,
            settings: &held.settings,
            risk: Grade::Low,
            ungraded: reading.is_ungraded(call),
        };
        let (steady, mut candidates) = (self.steady(held, &facts), Candidates::new());
        self.add_candidates(steady, &facts, &mut candidates);
        let rules = picks(&mut steady.rules.iter().chain(&candidates).copied());
        let facts = Facts {
            risk: self.grade(&candidates, &facts).0.max(call.model_grade().unwrap_or(Grade::Low)),
            ..facts
        };
        candidates.retain(|id| self.policy.rules[*id].default);
        let by_default = self.grade(&candidates, &facts).0;
        let traces = rules.into_iter().filter_map(|id| {
            let rule = &self.policy.rules[id];
            let widely =
                Some(self.is_among(&matched, &rule.subject, true)).filter(|truth| *truth != Truth::No)?;
            let tightens = match rule.outcome {
                Outcome::Verdict(verdict) => verdict != Verdict::Allow,
                Outcome::Grade(grade) => grade > if rule.default { action.grade } else { by_default },
            };
            let (subject, matches) =
                (self.is_among(&matched, &rule.subject, tightens), self.matches(rule, &facts, tightens));
            Some(RuleTrace {
                rule: id,
                is_in_force: self.is_in_force(rule, held.mode),
                widely,
                subject,
                matches,
            })
        });
        traces.collect()
    }
}
