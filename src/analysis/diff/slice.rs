//! A few changed rules on top of the built-in ones.
//!
//! A question to the solver takes time in step with the policies, and each change needs several. So with many changes,
//! examples are first sought in slices. That proves nothing, and need not: the evaluator judges them by the whole policies.

use rustc_hash::FxHashSet;

use super::changes::{Change, Kind};
use super::model::{NEW, OLD};
use crate::policy::{PatternId, Policy, RuleId};

/// Patterns of a list that is kept whole.
const SHORT_LIST: usize = 16;

/// What is reasoned about of one policy. The default lists no rules, and keeps all patterns.
#[derive(Default)]
pub struct Slice {
    /// The rules, in order.
    pub rules: Vec<RuleId>,
    /// The members that are kept of the user's long lists. `None` for all.
    members: Option<FxHashSet<PatternId>>,
}

impl Slice {
    /// All of a policy.
    pub fn whole(policy: &Policy) -> Self {
        Self { rules: (0..policy.rules.len()).collect(), members: None }
    }

    /// For each policy, what some changes need of it.
    pub fn around<'c>(
        policies: [&Policy; 2],
        changes: impl Iterator<Item = &'c Change> + Clone,
    ) -> [Self; 2] {
        [OLD, NEW].map(|side| {
            let policy = policies[side];
            let mut rules: Vec<RuleId> = policy.built_in_rules().collect();
            let mut members = FxHashSet::default();
            for change in changes.clone().filter(|change| change.side == side) {
                if let Kind::Rule(rule, patterns) = &change.kind {
                    rules.push(*rule);
                    members.extend(patterns.iter().take(SHORT_LIST));
                }
            }
            rules.sort_unstable();
            rules.dedup();
            Self { rules, members: Some(members) }
        })
    }

    /// Whether a pattern of one of its rules counts.
    pub fn has(&self, policy: &Policy, id: PatternId) -> bool {
        let pattern = &policy.patterns[id];
        self.members.as_ref().is_none_or(|members| members.contains(&id))
            || policy.lists[pattern.list].patterns.len() <= SHORT_LIST
            || policy.is_built_in(pattern.at)
    }
}
