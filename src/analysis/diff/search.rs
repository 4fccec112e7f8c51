//! Finds an example for each change that moves a verdict in one direction, until it is proved that none is left.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Shape;
use super::changes::{Change, Kind};
use super::circuit::{Answer, Bit};
use super::confirm::{Claim, Judge};
use super::folders;
use super::model::{Model, NEW, OLD};
use super::report::{Changed, Difference, Direction, Line, Undecided};
use super::sketch::Sketch;
use super::slice::Slice;
use super::wishes::{self, Wishes};
use crate::limits::PROOF_STEPS;
use crate::policy::Policy;

/// Answers of the solver that are tried for one change: with plain calls, and then with all.
const MOST_ANSWERS: [usize; 2] = [4, 12];
/// With more changes than this, one's example is first tried on the next ones, which spares the solver.
const MANY_CHANGES: usize = 48;
/// Changes in a row that an example may fail to fit before that stops.
const MOST_MISSES: usize = 24;

/// Changes in one slice.
const SLICE: usize = 128;

const NO_EXAMPLE: &str = "it could not be ruled out, and no call was found that shows it";
const ONLY_BY_LINK: &str = "it shows only where a path goes through a symbolic link";
const ONLY_BY_CARD: &str = "it shows only for an agent whose card sets its autonomy";
const TOO_LARGE: &str = "the comparison reached its bound on work";

/// A comparison of two policies.
pub struct Search<'p> {
    model: Model<'p>,
    judge: Judge<'p>,
    changes: Vec<Change>,
    is_whole: bool,
    is_plain: Bit,
    wishes: Wishes,
}

/// What has been found in one direction.
struct Found {
    strict: usize,
    /// That the `strict` policy gives the stricter verdict.
    differs: Bit,
    /// By change.
    examples: BTreeMap<usize, Difference>,
    open: Vec<(Option<Changed>, &'static str)>,
    /// The changes of each slice that has not been searched.
    slices: Vec<Vec<usize>>,
}

impl<'p> Search<'p> {
    /// For an old policy and a new one.
    pub fn new(policies: [&'p Policy; 2], slices: [Slice; 2]) -> Self {
        let mut model = Model::new(policies, slices);
        let changes = model.changes();
        let is_plain = model.world.is_plain();
        let wishes = Wishes::new(&mut model, is_plain);
        Self {
            is_whole: !model.world.is_spent(),
            model,
            judge: Judge::new(policies),
            changes,
            is_plain,
            wishes,
        }
    }

    fn nothing_found(&mut self, strict: usize) -> Found {
        let Model { world, sides, choice } = &mut self.model;
        let stricter = sides[strict].verdict.exceeds(sides[1 - strict].verdict, &mut world.circuit);
        // A new mode has no earlier verdicts to tighten.
        let new_modes = choice
            .modes
            .iter()
            .filter(|(name, _)| strict == NEW && self.judge.policies[OLD].mode(name).is_none());
        let differs = world.circuit.all(new_modes.map(|(_, bit)| !*bit).chain([stricter]));
        Found { strict, differs, examples: BTreeMap::new(), open: Vec::new(), slices: Vec::new() }
    }

    /// The examples, and what is left open.
    pub fn run(&mut self, direction: Direction) -> (Vec<Difference>, Vec<Undecided>) {
        let mut found = self.nothing_found(if direction == Direction::Wider { OLD } else { NEW });
        let Found { strict, differs, .. } = found;
        found.slices = self.slices();
        // Where listing the changes has reached the bound, some are missing, and the bound stays reached.
        if self.is_whole {
            self.model.world.most_work = self.model.world.work() + PROOF_STEPS;
        }
        if self.sweep(&mut found, false) == Answer::TooHard || self.sweep(&mut found, true) == Answer::TooHard
        {
            found.open.push((None, TOO_LARGE));
        }
        let (mut examples, mut open): (Vec<_>, _) = (found.examples.into_values().collect(), found.open);
        // Only this question is the proof: it asks about every action, whichever line is behind it.
        if examples.is_empty() && open.is_empty() {
            match self.model.world.solve(&[differs]) {
                Answer::TooHard => open.push((None, TOO_LARGE)),
                Answer::Possible => {
                    match self.example(&[differs], &[], Claim { strict, rule: None, is_thorough: true }) {
                        Some((example, _)) => examples.push(example),
                        None => open.push((None, self.why_open(&[differs]))),
                    }
                }
                Answer::Impossible => {
                    (examples, open) = folders::differences(&mut self.model, &mut self.judge, strict);
                }
            }
        }
        let mut seen = FxHashSet::default();
        examples
            .retain(|example| seen.insert(format!("{:?}", (&example.call, &example.mode, &example.config))));
        examples.sort_by(|one, other| one.change.cmp(&other.change));
        let mut shown: FxHashSet<_> =
            examples.iter().filter_map(|example| example.change.clone()).map(Some).collect();
        open.retain(|(change, _)| shown.insert(change.clone()));
        open.sort();
        (examples, open.into_iter().map(|(change, reason)| Undecided { direction, change, reason }).collect())
    }

    /// Settles each change that has a part in a difference: on plain actions, or with `is_last` on all.
    fn sweep(&mut self, found: &mut Found, is_last: bool) -> Answer {
        let (strict, circuit) = (found.strict, &mut self.model.world.circuit);
        let (any, sweeping) =
            (circuit.any(self.changes.iter().map(|change| change.has_a_part[strict])), circuit.input());
        let limit = if is_last { circuit.yes } else { self.is_plain };
        for id in found.examples.keys().copied() {
            circuit.require([!sweeping, !self.changes[id].has_a_part[strict]]);
        }
        for id in (0..self.changes.len()).filter(|id| !found.examples.contains_key(id)) {
            for atom in self.atoms_of(id) {
                if !self.model.world.is_spent() {
                    self.model.world.learn_covers(atom);
                }
            }
        }
        loop {
            let answer = self.model.world.solve(&[found.differs, any, sweeping, limit]);
            let has_a_part =
                |id: &usize| self.model.world.circuit.holds(self.changes[*id].has_a_part[strict]);
            // What the stricter policy no longer says explains a loosening better than a rule that merely asks.
            let first = || {
                (0..self.changes.len()).filter(has_a_part).min_by_key(|id| self.changes[*id].side != strict)
            };
            let Some(id) = (answer == Answer::Possible).then(first).flatten() else { return answer };
            let (bits, atoms) =
                ([found.differs, self.changes[id].has_a_part[strict], sweeping, limit], self.atoms_of(id));
            let done = if let Some(at) = found.slices.iter().position(|slice| slice.contains(&id)) {
                let slice = found.slices.swap_remove(at);
                self.search_slice(found, &slice)
            } else if let Some((example, sketch)) =
                self.example(&bits, &atoms, self.claim(id, strict, is_last))
            {
                self.record(found, id, example);
                [vec![id], self.reuse(found, id, &sketch, is_last)].concat()
            } else {
                found.open.extend(is_last.then(|| (Some(self.line_of(id)), self.why_open(&bits))));
                vec![id]
            };
            for id in done {
                self.model.world.circuit.require([!sweeping, !self.changes[id].has_a_part[strict]]);
            }
        }
    }

    /// The changed rules in groups, if the policies are large. Two wordings of one pattern stay together.
    fn slices(&mut self) -> Vec<Vec<usize>> {
        if self.judge.policies.iter().all(|policy| policy.rules.len().max(policy.patterns.len() / 4) <= SLICE)
        {
            return Vec::new();
        }
        let mut ids: Vec<usize> =
            (0..self.changes.len()).filter(|id| self.changes[*id].key().is_some()).collect();
        ids.sort_by_cached_key(|id| self.atoms_of(*id).first().copied());
        ids.chunks(SLICE).map(Vec::from).collect()
    }

    /// Seeks plain examples of some changes in a slice of their own, and gives those that it settles.
    fn search_slice(&mut self, found: &mut Found, ids: &[usize]) -> Vec<usize> {
        let wanted = ids.iter().filter(|id| !found.examples.contains_key(id));
        let wanted: FxHashMap<_, usize> = wanted.map(|id| (self.changes[*id].key(), *id)).collect();
        let policies = self.judge.policies;
        let mut part = Self::new(policies, Slice::around(policies, ids.iter().map(|id| &self.changes[*id])));
        part.changes.retain(|change| wanted.contains_key(&change.key()));
        let mut in_part = part.nothing_found(found.strict);
        std::mem::swap(&mut self.judge, &mut part.judge);
        part.sweep(&mut in_part, false);
        std::mem::swap(&mut self.judge, &mut part.judge);
        self.model.world.other_work += part.model.world.work();
        let settled: Vec<usize> =
            in_part.examples.keys().map(|at| wanted[&part.changes[*at].key()]).collect();
        found.examples.extend(settled.iter().copied().zip(in_part.examples.into_values()));
        settled
    }

    /// A confirmed example of an action for which `bits` hold, with its sketch. `atoms` are the changed patterns.
    fn example(&mut self, bits: &[Bit], atoms: &[usize], claim: Claim) -> Option<(Difference, Sketch<'p>)> {
        let trying = self.model.world.circuit.input();
        let (bits, wishes) = (
            [bits, &[trying]].concat(),
            self.wishes.in_order(wishes::likely_effect(&mut self.model.world, atoms)),
        );
        let mut example = None;
        self.judge.tried.clear();
        for _ in 0..MOST_ANSWERS[usize::from(claim.is_thorough)] {
            if example.is_some() || self.model.world.solve_wishing(&bits, &wishes) != Answer::Possible {
                break;
            }
            let sketch = self.model.sketch(atoms);
            example = self.judge.example(&sketch, claim).map(|example| (example, sketch));
            let world = &mut self.model.world;
            world.other_work += std::mem::take(&mut self.judge.work);
            if self.wishes.needed.iter().any(|wish| !world.circuit.holds(*wish)) {
                break;
            }
            // The next answer must differ in its action, or give up another wish.
            let patterns = world.matching().into_iter().map(|id| world.atoms[id].tightening.possible);
            let traits =
                world.effects.into_iter().chain(world.grade.0.into_iter().flat_map(|bit| [bit, !bit]));
            let kept = self.wishes.usual.iter().copied();
            let held: Vec<Bit> =
                patterns.chain(traits).chain(kept).filter(|bit| world.circuit.holds(*bit)).collect();
            world.circuit.require(held.into_iter().chain([trying]).map(|bit| !bit));
        }
        self.model.world.circuit.require([!trying]);
        example
    }

    /// Tries the sketch of one change's example on the changes after it, and gives those that it settles.
    fn reuse(&mut self, found: &mut Found, id: usize, sketch: &Sketch<'p>, is_thorough: bool) -> Vec<usize> {
        let (mut settled, mut misses) = (Vec::new(), 0);
        let own: Vec<String> =
            self.atoms_of(id).iter().map(|atom| self.model.world.atoms[*atom].shape.key()).collect();
        let context: Vec<Shape<'p>> =
            sketch.shapes.iter().filter(|shape| !own.contains(&shape.key())).cloned().collect();
        let kind = |search: &Self, id: usize| {
            let Change { side, kind: Kind::Rule(rule, patterns), .. } = &search.changes[id] else {
                return None;
            };
            let policy = search.judge.policies[*side];
            let (rule, sort) =
                (&policy.rules[*rule], policy.lists[policy.patterns[*patterns.first()?].list].sort);
            Some((*side, rule.outcome, rule.scope, rule.subject.effects, sort))
        };
        let Some(wanted) = kind(self, id).filter(|_| self.changes.len() > MANY_CHANGES) else {
            return settled;
        };
        for other in (id + 1..self.changes.len()).chain(0..id) {
            if found.examples.contains_key(&other) || kind(self, other) != Some(wanted) {
                continue;
            } else if misses == MOST_MISSES || self.model.world.is_spent() {
                break;
            }
            let first = self
                .atoms_of(other)
                .into_iter()
                .take(1)
                .map(|atom| self.model.world.atoms[atom].shape.clone());
            let sketch = Sketch { shapes: first.chain(context.iter().cloned()).collect(), ..sketch.clone() };
            self.judge.tried.clear();
            let example = self.judge.example(&sketch, self.claim(other, found.strict, is_thorough));
            self.model.world.other_work += std::mem::take(&mut self.judge.work);
            misses = if example.is_some() { 0 } else { misses + 1 };
            if let Some(example) = example {
                self.record(found, other, example);
                settled.push(other);
            }
        }
        settled
    }

    fn record(&self, found: &mut Found, id: usize, example: Difference) {
        found.examples.insert(id, Difference { change: Some(self.line_of(id)), ..example });
    }

    fn why_open(&mut self, bits: &[Bit]) -> &'static str {
        let Model { world, choice, .. } = &mut self.model;
        let mut reasons = [(world.linked, ONLY_BY_LINK), (choice.has_card, ONLY_BY_CARD)].into_iter();
        let reason = reasons.find(|(bit, _)| world.solve(&[bits, &[!*bit]].concat()) == Answer::Impossible);
        reason.map_or(if world.is_spent() { TOO_LARGE } else { NO_EXAMPLE }, |(_, reason)| reason)
    }

    fn atoms_of(&mut self, id: usize) -> Vec<usize> {
        let Change { side, kind: Kind::Rule(_, patterns), .. } = &self.changes[id] else { return Vec::new() };
        patterns
            .iter()
            .map(|pattern| self.model.sides[*side].rules.atom(&mut self.model.world, *pattern))
            .collect()
    }

    fn claim(&self, id: usize, strict: usize, is_thorough: bool) -> Claim {
        let Change { side, kind, .. } = &self.changes[id];
        Claim {
            strict,
            is_thorough,
            rule: if let Kind::Rule(rule, _) = kind { Some((*side, *rule)) } else { None },
        }
    }

    fn line_of(&self, id: usize) -> Changed {
        let Change { side, kind, .. } = &self.changes[id];
        let policy = self.judge.policies[*side];
        let line = match kind {
            Kind::Rule(rule, _) => Line::at(policy, policy.rules[*rule].at),
            Kind::Autonomy(at) => {
                Line { text: format!("autonomy {}", policy.text(*at)), ..Line::at(policy, *at) }
            }
            Kind::Mode(mode) => Line::of_mode(policy, *mode),
        };
        Changed { added: *side == NEW, line }
    }
}
