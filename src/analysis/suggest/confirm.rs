//! Tries chosen rules on the checker and on the real evaluator.

use std::sync::Arc;

use super::Suggestion;
use super::evidence::{CandidateId, Evidence, Stopped};
use super::layout;
use crate::action::Call;
use crate::analysis::{Situation, lints};
use crate::eval::{Evaluator, Judgement, Ruling, Site, Standing};
use crate::policy::{Policy, RuleId, Verdict};

/// The candidates that must go. There is at least one.
type Failed = Vec<CandidateId>;

/// Today's policy with the chosen rules added.
pub(super) struct Draft<'a> {
    situations: &'a [Situation<'a>],
    evidence: &'a Evidence<'a>,
    chosen: &'a [CandidateId],
    rules: Vec<Suggestion>,
    /// The policy, with each situation as it sees it. With no rules there is nothing to try.
    tried: Option<(Policy, Vec<(Site, Standing)>)>,
}

impl<'a> Draft<'a> {
    /// Fails with the rules that `check` would object to.
    pub fn new(
        today: &Policy,
        situations: &'a [Situation<'a>],
        evidence: &'a Evidence<'a>,
        chosen: &'a [CandidateId],
    ) -> Result<Self, Failed> {
        let rules: Vec<Suggestion> =
            chosen.iter().map(|id| layout::placed(&evidence.candidates[*id], situations)).collect();
        let mut draft = Self { situations, evidence, chosen, rules, tried: None };
        if chosen.is_empty() {
            return Ok(draft);
        }
        let lines: Vec<String> = draft.rules.iter().map(layout::line).collect();
        let Some(policy) = today.with(&lines.join("\n")) else {
            let faulty = chosen.iter().zip(&lines).filter(|(_, line)| today.with(line).is_none());
            let faulty: Failed = faulty.map(|(id, _)| *id).collect();
            return Err(if faulty.is_empty() { chosen.to_vec() } else { faulty });
        };
        let is_added = |source| policy.files.last().is_some_and(|added| Arc::ptr_eq(&added.source, source));
        let warnings = lints(&policy, true);
        let warned = warnings.iter().filter(|warning| is_added(&warning.source));
        unless_any(warned.filter_map(|warning| chosen.get(warning.line() - 1).copied()).collect())?;
        let seen = situations.iter().map(|Situation { site, standing, disk, .. }| {
            (
                site.for_policy(&policy, &**disk).remembering_walks(),
                Standing { block: policy.agent(&standing.agent), ..standing.clone() },
            )
        });
        let seen = seen.collect();
        draft.tried = Some((policy, seen));
        Ok(draft)
    }

    /// Fails with the rules that cover something that a person refused.
    pub fn heeding_refusals(self) -> Result<Self, Failed> {
        let refused = self.evidence.stopped.iter().filter(|call| call.is_refused);
        let covering = refused.filter_map(|call| Some(self.covering_barred(call, &self.judge(call)?)));
        unless_any(covering.flatten().collect())?;
        Ok(self)
    }

    /// The rules with their counts, and the prompts that they save together. Fails with those that let a risky action
    /// through, or else with those that save fewer than `least`.
    pub fn counted(mut self, least: usize) -> Result<(Vec<Suggestion>, usize), Failed> {
        let (mut saved, mut failed) = (0, Vec::new());
        for call in self.evidence.stopped.iter().filter(|call| !call.is_refused) {
            let Some(judgement) = self.judge(call) else { continue };
            failed.extend(self.covering_barred(call, &judgement));
            if judgement.verdict == Verdict::Allow {
                let mut used: Vec<usize> =
                    judgement.rulings.iter().filter_map(|ruling| self.allowing(ruling)).collect();
                used.sort_unstable();
                used.dedup();
                used.into_iter().for_each(|at| self.rules[at].prompts += call.prompts);
                saved += call.prompts;
            }
        }
        unless_any(failed)?;
        let idle = self.chosen.iter().zip(&self.rules).filter(|(_, rule)| rule.prompts < least);
        unless_any(idle.map(|(id, _)| *id).collect())?;
        Ok((self.rules, saved))
    }

    fn judge(&self, stopped: &Stopped<'_>) -> Option<Judgement> {
        let (policy, seen) = self.tried.as_ref()?;
        let ((site, standing), disk) = (&seen[stopped.situation], &*self.situations[stopped.situation].disk);
        let (evaluator, call) =
            (Evaluator { policy, site, standing, disk }, serde_json::from_str::<Call>(stopped.json).ok()?);
        Some(evaluator.judge(&call, &evaluator.read(&call)))
    }

    /// The place among the chosen of the rule by which the mode allows an action.
    fn allowing(&self, ruling: &Ruling) -> Option<usize> {
        let (policy, _) = self.tried.as_ref()?;
        let rule: RuleId = ruling.mode.rule.filter(|_| ruling.mode.verdict == Verdict::Allow)?;
        let at = Some(policy.rules[rule].at).filter(|at| at.file + 1 == policy.files.len())?;
        Some(policy.source(at).line(at.span.start) - 1)
    }

    fn covering_barred(&self, call: &Stopped<'_>, judgement: &Judgement) -> Failed {
        let barred = call.barred.iter().filter_map(|at| judgement.rulings.get(*at));
        // A refused `git push` is no reason against a rule that the floor overrules anyway.
        let lets_through = barred.filter(|ruling| ruling.verdict() == Verdict::Allow);
        lets_through.filter_map(|ruling| self.chosen.get(self.allowing(ruling)?).copied()).collect()
    }
}

fn unless_any(failed: Failed) -> Result<(), Failed> {
    if failed.is_empty() { Ok(()) } else { Err(failed) }
}
