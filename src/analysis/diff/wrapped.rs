//! The one way in which another action of the call is taken into account.
//!
//! `deny run "rm"` does not match what `sudo` itself does in `sudo rm`, yet it denies that call. So where a pattern such
//! as `sudo rm` matches, the action is given the verdict that its wrapped command is sure to get. No call's verdict changes.

use super::atoms::Shape;
use super::circuit::Kleene;
use super::commands::catches_inside;
use super::rules::Rules;
use super::world::World;
use crate::policy::pattern::RunPattern;
use crate::policy::{ListId, Outcome, PatternKind, Rule, Verdict};

impl<'p> Rules<'p> {
    fn commands(&self, list: ListId) -> Vec<&'p RunPattern> {
        let kinds = self.patterns(list, false).into_iter().map(|id| &self.policy.patterns[id].kind);
        kinds.filter_map(|kind| if let PatternKind::Run(run) = kind { Some(run) } else { None }).collect()
    }

    /// The patterns of its `ask` and `deny` rules that name a wrapper with its command.
    pub fn wrapping(&self) -> Vec<&'p RunPattern> {
        let parts =
            self.picked(|rule| rule.outcome.stops()).into_iter().flat_map(|(_, rule)| &rule.subject.parts);
        let runs = parts.flat_map(|part| self.commands(part.list));
        runs.filter(|run| run.commands(&self.policy.catalog).len() > 1).collect()
    }

    /// That a rule matches a command which the action's own wraps, whatever that command does.
    pub fn matches_wrapped(&mut self, world: &mut World<'p>, rule: &Rule) -> Kleene {
        let counts =
            rule.outcome.stops() && !rule.default && rule.condition.is_none() && !world.wrapping.is_empty();
        let parts = rule.subject.parts.iter().filter(|_| counts);
        let truths: Vec<Kleene> = parts.map(|part| self.catches_wrapped(world, part.list)).collect();
        let truth = world.circuit.greatest(&truths);
        // A sure `ask` would also hide this action from a `default deny`.
        if rule.outcome == Outcome::Verdict(Verdict::Ask) {
            Kleene { sure: !world.circuit.yes, ..truth }
        } else {
            truth
        }
    }

    fn catches_wrapped(&mut self, world: &mut World<'p>, list: ListId) -> Kleene {
        if let Some(known) = self.wrapped.get(&list) {
            return *known;
        }
        let (own, mut wrapping) = (self.commands(list), world.wrapping.clone());
        world.other_work += (own.len() * wrapping.len() / 2) as u64;
        wrapping.retain(|narrow| {
            !world.is_spent() && own.iter().any(|wide| catches_inside(wide, narrow, world.catalog))
        });
        let atoms: Vec<usize> = wrapping.into_iter().map(|run| world.atom(Shape::Run(run))).collect();
        let truths: Vec<Kleene> = atoms.into_iter().map(|id| world.atoms[id].tightening).collect();
        *self.wrapped.entry(list).or_insert(world.circuit.greatest(&truths))
    }
}
