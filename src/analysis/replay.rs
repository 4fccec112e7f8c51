//! Which past calls a draft policy would decide differently.

use serde::Serialize;
use serde_json::value::RawValue;

use super::Situation;
use crate::policy::Verdict;

/// A past call that a draft decides differently.
#[derive(Debug, Serialize)]
pub struct Change<'a> {
    /// The call.
    pub call: &'a RawValue,
    /// Its newest id in the log.
    pub id: Option<&'a str>,
    /// How often it got the old verdict.
    pub count: usize,
    /// What it got. For a call that apx never decided, what today's policy gives it.
    pub old: Verdict,
    /// What the draft gives it.
    pub new: Verdict,
    /// What today's policy gives it, unless that has a fault.
    pub today: Option<Verdict>,
    /// The draft's reason.
    pub reason: String,
}

/// The calls of one origin that `draft` decides differently. `today` is the same origin under the policy in force.
pub fn replay<'a>(draft: &Situation<'a>, today: Option<&Situation<'_>>) -> Vec<Change<'a>> {
    let (evaluator, mut changes) = (draft.evaluator(), Vec::new());
    for (json, call, tally) in draft.calls.iter() {
        // Both policies have the machine's catalog, so they read a call alike.
        let reading = evaluator.read(&call);
        let judgement = evaluator.judge(&call, &reading);
        let (new, mut counts) = (judgement.verdict, tally.decided);
        if counts[new as usize] == tally.count() {
            continue;
        }
        let today = today.map(|today| today.evaluator().judge(&call, &reading).verdict);
        counts[today.unwrap_or(new) as usize] += tally.undecided;
        let differing = Verdict::ALL.into_iter().zip(counts).filter(|(old, count)| *old != new && *count > 0);
        changes.extend(differing.filter_map(|(old, count)| {
            let (call, id) = (serde_json::from_str(json).ok()?, tally.id.as_deref());
            Some(Change {
                call,
                id,
                count,
                old,
                new,
                today,
                reason: evaluator.decision(&reading, &judgement).reason,
            })
        }));
    }
    changes
}
