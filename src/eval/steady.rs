//! The rules whose answer hangs on nothing of a call but an action's effect and risk, such as most of the built-in ones.
//!
//! They are evaluated once for each effect that an agent's calls have, by the same code as any other rule.

use std::sync::OnceLock;

use super::conditions::Facts;
use super::gates::{Strictest, is_default_of, is_in_floor, is_ordinary};
use super::{Evaluator, Held};
use crate::action::{Effect, Grade};
use crate::policy::{Condition, Field, ModeId, Outcome, Rule, RuleId, Scope, Term};

/// What the steady rules say about one kind of action under one mode.
#[derive(Debug)]
pub(super) struct Steady {
    pub ordinary: Strictest,
    /// For the mode, and each that it extends.
    pub defaults: Vec<(ModeId, Strictest)>,
    /// By risk, and by whether the call is ungraded.
    pub floor: [[Strictest; 2]; 3],
    /// The steady rules.
    pub rules: Vec<RuleId>,
    /// The rules with no pattern that are not steady.
    pub others: Vec<RuleId>,
}

/// Each [`Steady`] so far: one for each effect, for the source of a move and for a line that cannot be read.
/// A copy starts empty, since it may be changed or meet another policy.
#[derive(Debug, Default)]
pub(super) struct Worked([OnceLock<Box<Steady>>; Effect::ALL.len() + 2]);

impl Clone for Worked {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn is_steady(rule: &Rule) -> bool {
    let mut is_steady = matches!(rule.outcome, Outcome::Verdict(_));
    let is_of_the_call = |term: &Term| {
        let members =
            if let Term::List(members) = term { members.as_slice() } else { std::slice::from_ref(term) };
        members
            .iter()
            .any(|term| matches!(term, Term::Field(Field::Tool | Field::Client) | Term::Argument(_)))
    };
    if let Some(condition) = &rule.condition {
        condition.each(false, &mut |part, _| match part {
            Condition::Subject(subject) => is_steady &= subject.parts.is_empty(),
            Condition::Compare(left, _, right) => {
                is_steady &= !is_of_the_call(left) && !is_of_the_call(right)
            }
            Condition::All(_) | Condition::Any(_) | Condition::Not(_) => {}
        });
    }
    is_steady
}

impl Evaluator<'_> {
    pub(super) fn steady<'h>(&self, held: &'h Held, facts: &Facts<'_>) -> &'h Steady {
        let action = facts.matched.action;
        let kind = if action.unparsed || action.moved {
            Effect::ALL.len() + usize::from(action.unparsed)
        } else {
            action.effect as usize
        };
        held.worked.0[kind].get_or_init(|| {
            let (policy, chain) = (self.policy, &self.policy.modes[held.mode].chain);
            let blocks = self
                .standing
                .block
                .map(Scope::Agent)
                .into_iter()
                .chain(self.site.projects.iter().map(|(id, _)| Scope::Project(*id)));
            let scopes = [Scope::Top, Scope::Floor]
                .into_iter()
                .chain(chain.iter().copied().map(Scope::Mode))
                .chain(blocks);
            let plain = scopes
                .flat_map(|scope| policy.index.plain_rules(scope))
                .filter(|id| self.could_match(&policy.rules[**id], facts));
            let (steady, others): (Vec<RuleId>, _) = plain.partition(|id| is_steady(&policy.rules[**id]));
            let of = |facts: &Facts<'_>, counts: &dyn Fn(&Rule) -> bool| {
                self.strictest(Strictest::default(), &steady, facts, counts)
            };
            Box::new(Steady {
                ordinary: of(facts, &is_ordinary),
                defaults: chain
                    .iter()
                    .map(|mode| (*mode, of(facts, &|rule| is_default_of(rule, *mode))))
                    .collect(),
                floor: Grade::ALL.map(|risk| {
                    [false, true].map(|ungraded| of(&Facts { risk, ungraded, ..*facts }, &is_in_floor))
                }),
                rules: steady,
                others,
            })
        })
    }
}
