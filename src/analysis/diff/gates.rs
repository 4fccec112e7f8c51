//! The two gates under one mode, as formulas. It follows `eval::gates`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::atoms::Shape;
use super::circuit::{Bit, Kleene, Level};
use super::rules::{Facts, Rules};
use super::world::World;
use crate::action::Grade;
use crate::policy::{Block, Outcome, Rule, Scope, Verdict};

/// What one gate says.
#[derive(Clone, Copy)]
pub struct Say {
    /// Its verdict.
    pub verdict: Level,
    /// That the rule behind it is a `deny` which maybe matches.
    pub doubts_a_denial: Bit,
}

/// An action judged under one mode.
pub struct Judged {
    /// The mode's say.
    pub mode: Say,
    /// The floor's.
    pub floor: Say,
    /// The action's grade.
    pub grade: Level,
    /// What conditions read without the model's grade, and with it.
    pub facts: [Facts; 2],
    /// That the mode is strict.
    pub strict: Bit,
}

impl<'p> Rules<'p> {
    /// What conditions read under the mode whose bit holds in `selected`, before any grade; and that it is strict.
    pub fn under(&self, world: &mut World<'p>, selected: &[Bit]) -> (Facts, Bit) {
        let modes = || self.policy.modes.iter().zip(selected);
        let mut extending = vec![Vec::new(); selected.len()];
        for (mode, bit) in modes() {
            mode.chain.iter().for_each(|above| extending[*above].push(*bit));
        }
        let strict = world.circuit.any(modes().filter(|(mode, _)| mode.strict).map(|(_, bit)| *bit));
        let modes = extending.into_iter().map(|bits| world.circuit.any(bits)).collect();
        (Facts { modes, risk: world.grade, ungraded: !world.circuit.yes }, strict)
    }

    /// Judges the action under the mode whose bit holds in `selected`.
    pub fn judge(&mut self, world: &mut World<'p>, selected: &[Bit]) -> Judged {
        let (policy, (facts, strict)) = (self.policy, self.under(world, selected));
        let grade = self.grade(world, &facts, strict);
        let facts = Facts { risk: grade, ..facts };
        let graded = Facts {
            risk: grade.max(world.model_grade, &mut world.circuit),
            ungraded: world.ungraded,
            ..facts.clone()
        };

        let (floors, mut defaults, mut others) = (&mut Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (_, rule) in self.picked(|rule| matches!(rule.outcome, Outcome::Verdict(_))) {
            match rule.scope {
                Scope::Floor => floors.push(rule),
                // Of the modes in one chain, the nearest has the longest chain of its own.
                Scope::Mode(id) if rule.default => {
                    defaults.entry((Reverse(policy.modes[id].chain.len()), id)).or_default().push(rule)
                }
                _ => others.push(rule),
            }
        }
        let nothing =
            Say { verdict: Level::constant(0, &world.circuit), doubts_a_denial: !world.circuit.yes };
        let (mut mode, mut is_settled) = (nothing, !world.circuit.yes);
        for rules in [others].into_iter().chain(defaults.into_values()) {
            let is_sure;
            (mode, is_sure) = self.tighten(world, mode, &rules, !is_settled, &facts, strict);
            is_settled = world.circuit.any([is_settled, is_sure]);
        }
        mode.verdict.0[0] = world.circuit.any([mode.verdict.0[0], !is_settled]);
        let floor = [&facts, &graded].into_iter().fold(nothing, |floor, facts| {
            self.tighten(world, floor, floors, world.circuit.yes, facts, strict).0
        });
        Judged { mode, floor, grade, facts: [facts, graded], strict }
    }

    /// Adds the strictest verdict of `rules` where they count, and gives whether any surely matches.
    fn tighten(
        &mut self,
        world: &mut World<'p>,
        say: Say,
        rules: &[&'p Rule],
        count: Bit,
        facts: &Facts,
        strict: Bit,
    ) -> (Say, Bit) {
        let [allow, ask, deny] = Verdict::ALL.map(|verdict| {
            let rules = rules.iter().copied().filter(|rule| rule.outcome == Outcome::Verdict(verdict));
            self.any_in_force(world, rules, facts, strict, verdict != Verdict::Allow)
        });
        let circuit = &mut world.circuit;
        let pauses = circuit.any([ask.possible, deny.possible]);
        let own = Level([circuit.all([count, pauses]), circuit.all([count, deny.sure])]);
        let doubts = circuit.all([count, deny.possible, !say.verdict.0[0]]);
        let say = Say {
            verdict: say.verdict.max(own, circuit),
            doubts_a_denial: circuit.any([say.doubts_a_denial, doubts]),
        };
        (say, circuit.any([allow.sure, ask.sure, deny.sure]))
    }

    fn grade(&mut self, world: &mut World<'p>, facts: &Facts, strict: Bit) -> Level {
        [true, false].into_iter().fold(world.grade, |otherwise, default| {
            let [low, medium, high] = Grade::ALL.map(|grade| {
                let rules =
                    self.picked(|rule| rule.outcome == Outcome::Grade(grade) && rule.default == default);
                let rules = rules.iter().map(|(_, rule)| *rule);
                let [raising, other] = [true, false]
                    .map(|tightens| self.any_in_force(world, rules.clone(), facts, strict, tightens).sure);
                let raises =
                    Level::constant(grade as usize, &world.circuit).exceeds(otherwise, &mut world.circuit);
                world.circuit.choose(raises, raising, other)
            });
            let (matches, graded) =
                (world.circuit.any([low, medium, high]), [world.circuit.any([medium, high]), high]);
            Level([0, 1].map(|at| world.circuit.choose(matches, graded[at], otherwise.0[at])))
        })
    }

    /// That one of some rules with one outcome is in force and matches.
    fn any_in_force(
        &mut self,
        world: &mut World<'p>,
        rules: impl Iterator<Item = &'p Rule>,
        facts: &Facts,
        strict: Bit,
        tightens: bool,
    ) -> Kleene {
        let (mut by_scope, mut truths) = (BTreeMap::<Scope, (&Rule, Vec<Kleene>)>::new(), Vec::new());
        for rule in rules {
            let both = [self.matches(world, rule, facts, tightens), self.matches_wrapped(world, rule)];
            by_scope.entry(rule.scope).or_insert((rule, Vec::new())).1.push(world.circuit.greatest(&both));
        }
        for (rule, matches) in by_scope.into_values() {
            let both =
                [self.is_in_force(world, rule, facts, strict).into(), world.circuit.one_of_many(&matches)];
            truths.push(world.circuit.least(&both));
        }
        world.circuit.one_of_many(&truths)
    }

    /// That a rule counts for the agent, the project and the mode.
    pub fn is_in_force(&self, world: &mut World<'p>, rule: &Rule, facts: &Facts, strict: Bit) -> Bit {
        let passes_strict =
            if rule.outcome == Outcome::Verdict(Verdict::Allow) { !strict } else { world.circuit.yes };
        match rule.scope {
            Scope::Floor => world.circuit.yes,
            Scope::Top => passes_strict,
            Scope::Mode(id) => facts.modes[id],
            Scope::Agent(id) => world.is_agent(&self.policy.agents[id].name),
            Scope::Project(id) => {
                let applies = world.is_in_project(&self.policy.projects[id]);
                world.circuit.all([applies, passes_strict])
            }
        }
    }
}

impl<'p> World<'p> {
    /// That a `project` block applies.
    pub fn is_in_project(&mut self, block: &'p Block) -> Bit {
        let atoms: Vec<usize> = block.folders.iter().map(|folder| self.atom(Shape::Block(folder))).collect();
        self.circuit.any(atoms.into_iter().map(|id| self.atoms[id].tightening.sure))
    }
}
