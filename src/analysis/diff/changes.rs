//! What one policy says and the other does not, each with the actions whose verdict it has a part in.
//!
//! This only says which line to show. A proof never rests on it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Bit, Kleene, Level};
use super::model::{Model, NEW, OLD, autonomies};
use super::rules::{Facts, Way};
use crate::policy::{Location, Outcome, PatternId, Policy, Rule, RuleId, Scope, Verdict};

/// A difference in the text of two policies.
pub struct Change {
    /// The policy in which it stands.
    pub side: usize,
    /// What it is.
    pub kind: Kind,
    /// That it has a part in the other policy being the stricter one: the old policy first.
    pub has_a_part: [Bit; 2],
}

impl Change {
    /// For a rule, what it is known by in a slice as well.
    pub fn key(&self) -> Option<(usize, RuleId, Option<PatternId>)> {
        let Kind::Rule(rule, patterns) = &self.kind else { return None };
        Some((self.side, *rule, patterns.first().copied()))
    }
}

/// What can differ.
pub enum Kind {
    /// A rule, or some of its patterns.
    Rule(RuleId, Vec<PatternId>),
    /// An `autonomy` line.
    Autonomy(Location),
    /// The head of a mode.
    Mode(usize),
}

/// One pattern of a rule, or a rule that has none.
struct Clause<'p> {
    rule: RuleId,
    /// The part that it is in, and itself.
    pattern: Option<(usize, PatternId)>,
    /// Its block, its outcome and its atom.
    head: (u8, &'p str, u8, Option<usize>),
    /// All else that it needs in order to match.
    guard: [Kleene; 2],
}

/// The ways in which a rule's subject can be matched.
fn ways(rule: &Rule) -> [Way; 2] {
    match rule.outcome {
        Outcome::Verdict(verdict) => [Way::of(rule, verdict != Verdict::Allow); 2],
        Outcome::Grade(_) => [Way::of(rule, true), Way::of(rule, false)],
    }
}

impl<'p> Model<'p> {
    /// The changes: rules without patterns, the other rules, and then what chooses and shapes modes.
    pub fn changes(&mut self) -> Vec<Change> {
        let circuit = &mut self.world.circuit;
        let mut modes = FxHashMap::default();
        let (risk, ungraded) = (Level::input(circuit), circuit.input());
        let facts = [OLD, NEW].map(|side| {
            let names = self.sides[side].rules.policy.mode_names();
            Facts {
                modes: names.map(|name| *modes.entry(name).or_insert_with(|| circuit.input())).collect(),
                risk,
                ungraded,
            }
        });
        let clauses = [OLD, NEW].map(|side| self.clauses(side, &facts[side]));
        let mut changes = Vec::new();
        for side in [OLD, NEW] {
            let policy = self.sides[side].rules.policy;
            let shared: FxHashSet<_> =
                clauses[1 - side].iter().map(|clause| (clause.head, clause.guard)).collect();
            let mut heads = FxHashMap::<_, Vec<Bit>>::default();
            for clause in &clauses[1 - side] {
                heads
                    .entry(clause.head)
                    .or_default()
                    .push(self.world.circuit.all(clause.guard.map(|guard| guard.sure)));
            }
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            for clause in clauses[side].iter().filter(|clause| !shared.contains(&(clause.head, clause.guard)))
            {
                // Patterns that only have a new condition, or that come from a built-in list, are one change.
                let string = clause.pattern.map(|(_, pattern)| policy.patterns[pattern].at);
                let string =
                    string.filter(|at| !heads.contains_key(&clause.head) && !policy.is_built_in(*at));
                groups.entry((clause.rule, string)).or_default().push(clause);
            }
            for ((rule, _), clauses) in groups {
                let patterns: Vec<_> = clauses.iter().filter_map(|clause| clause.pattern).collect();
                let (has_a_part, circuit) =
                    (self.part_of(side, &policy.rules[rule], &patterns), &mut self.world.circuit);
                // Where its other wording matches as well, something else makes the difference.
                let wordings =
                    clauses.iter().map(|clause| heads.get(&clause.head).into_iter().flatten().copied());
                let wordings: Vec<Bit> = wordings.map(|guards| circuit.any(guards)).collect();
                let is_said_too = circuit.all(wordings);
                let has_a_part = has_a_part.map(|bit| circuit.all([bit, !is_said_too]));
                let patterns = patterns.into_iter().map(|(_, pattern)| pattern).collect();
                changes.push(Change { side, kind: Kind::Rule(rule, patterns), has_a_part });
            }
        }
        changes.sort_by_key(|change| !matches!(&change.kind, Kind::Rule(_, patterns) if patterns.is_empty()));
        let by_rules = [OLD, NEW]
            .map(|strict| self.world.circuit.any(changes.iter().map(|change| change.has_a_part[strict])));
        for (side, kind, applies) in self.changed_modes() {
            let has_a_part = by_rules.map(|by_rules| self.world.circuit.all([applies, !by_rules]));
            changes.push(Change { side, kind, has_a_part });
        }
        changes
    }

    fn clauses(&mut self, side: usize, facts: &Facts) -> Vec<Clause<'p>> {
        let (world, rules) = (&mut self.world, &mut self.sides[side].rules);
        let (policy, mut clauses) = (rules.policy, Vec::new());
        for (id, rule) in rules.picked(|_| true) {
            let (block, name) = match rule.scope {
                Scope::Top => (0, ""),
                Scope::Floor => (1, ""),
                Scope::Mode(id) => (2, policy.modes[id].name.as_str()),
                Scope::Agent(id) => (3, policy.agents[id].name.as_str()),
                Scope::Project(id) => (4, policy.projects[id].name.as_str()),
            };
            let outcome = match rule.outcome {
                Outcome::Verdict(verdict) => verdict as u8,
                Outcome::Grade(grade) => 3 + grade as u8,
            } * 2
                + u8::from(rule.default);
            let guard = ways(rule).map(|way| {
                let both =
                    [rules.effect(world, &rule.subject, way), rules.condition(world, rule, facts, way)];
                world.circuit.least(&both)
            });
            if rule.subject.parts.is_empty() {
                clauses.push(Clause { rule: id, pattern: None, head: (block, name, outcome, None), guard });
            }
            for (at, part) in rule.subject.parts.iter().enumerate() {
                let uncut = ways(rule).map(|way| rules.uncut(world, &rule.subject, part, way));
                let guard = [0, 1].map(|way| world.circuit.least(&[guard[way], uncut[way]]));
                let members = rules.patterns(part.list, false).into_iter();
                // Past the bound, the search stops at once and says so.
                for pattern in members.take(if world.is_spent() { 0 } else { usize::MAX }) {
                    let head = (block, name, outcome, Some(rules.atom(world, pattern)));
                    clauses.push(Clause { rule: id, pattern: Some((at, pattern)), head, guard });
                    world.other_work += 150;
                }
            }
        }
        clauses
    }

    /// That a rule matches by one of `patterns` and gives its gate's say, while the other policy's gate says otherwise.
    fn part_of(&mut self, side: usize, rule: &'p Rule, patterns: &[(usize, PatternId)]) -> [Bit; 2] {
        let matches = self.matches_by(side, rule, patterns);
        let (sides, circuit) = (&self.sides, &mut self.world.circuit);
        let is_modes = matches!(rule.outcome, Outcome::Verdict(_)) && rule.scope != Scope::Floor;
        let says = [OLD, NEW].map(|side| if is_modes { sides[side].mode } else { sides[side].floor });
        let decides = match rule.outcome {
            Outcome::Verdict(Verdict::Allow) => [matches.sure, !says[side].0[0]],
            Outcome::Verdict(Verdict::Ask) => [matches.possible, says[side].is(1, circuit)],
            Outcome::Verdict(Verdict::Deny) => {
                [circuit.choose(says[side].0[1], matches.sure, matches.possible), says[side].0[0]]
            }
            Outcome::Grade(grade) => {
                let is_given = [0, 1].map(|held| {
                    let [own, other] = [side, 1 - side]
                        .map(|side| sides[side].held[held].0.grade.is(grade as usize, circuit));
                    [own, !other]
                });
                [matches.sure, circuit.any_pair(is_given)]
            }
        };
        [OLD, NEW].map(|strict| {
            let differs = says[strict].exceeds(sides[1 - strict].verdict, circuit);
            let is_telling = circuit.all([decides[1], differs]);
            let is_telling = circuit.pivot(is_telling);
            let is_hopeless = rule.outcome == Outcome::Verdict(Verdict::Allow) && side == strict;
            if is_hopeless { !circuit.yes } else { circuit.all([decides[0], is_telling]) }
        })
    }

    fn matches_by(&mut self, side: usize, rule: &'p Rule, patterns: &[(usize, PatternId)]) -> Kleene {
        let (world, side) = (&mut self.world, &mut self.sides[side]);
        let (rules, mut truths) = (&mut side.rules, Vec::new());
        for way in ways(rule) {
            let mut named = Vec::new();
            for patterns in patterns.chunk_by(|one, other| one.0 == other.0) {
                let (part, ids) = (
                    &rule.subject.parts[patterns[0].0],
                    patterns.iter().map(|(_, id)| *id).collect::<Vec<_>>(),
                );
                let both =
                    [rules.any_of(world, &ids, way.tightens), rules.uncut(world, &rule.subject, part, way)];
                named.push(world.circuit.least(&both));
            }
            let mut counts = Vec::new();
            for (judged, is_held) in &side.held {
                for facts in &judged.facts {
                    let in_force = rules.is_in_force(world, rule, facts, judged.strict);
                    let all = [(*is_held).into(), in_force.into(), rules.condition(world, rule, facts, way)];
                    counts.push(world.circuit.least(&all));
                }
            }
            let named =
                if patterns.is_empty() { world.circuit.yes.into() } else { world.circuit.greatest(&named) };
            let all = [named, world.circuit.greatest(&counts), rules.effect(world, &rule.subject, way)];
            truths.push(world.circuit.least(&all));
        }
        world.circuit.greatest(&truths)
    }

    /// The `autonomy` lines and the heads of modes that differ, each with where it applies.
    fn changed_modes(&mut self) -> Vec<(usize, Kind, Bit)> {
        let policies = [OLD, NEW].map(|side| self.sides[side].rules.policy);
        let mut changed = Vec::new();
        for are_agents in [true, false] {
            let blocks = policies.map(|policy| if are_agents { &policy.agents } else { &policy.projects });
            let set = [OLD, NEW].map(|side| autonomies(blocks[side], policies[side]));
            for side in [NEW, OLD] {
                for (name, (block, mode)) in &set[side] {
                    let other = set[1 - side].get(name).map(|(_, mode)| mode);
                    let applies = if are_agents {
                        Some(self.world.is_agent(name))
                    } else {
                        self.choice.nearest.get(name).copied()
                    };
                    let line = blocks[side][*block]
                        .autonomy
                        .filter(|_| other.is_none() || side == NEW && other != Some(mode));
                    changed.extend(
                        line.zip(applies).map(|((_, at), applies)| (side, Kind::Autonomy(at), applies)),
                    );
                }
            }
        }
        let head = |policy: &'p Policy, mode: usize| {
            let mode = &policy.modes[mode];
            let inherits = mode.chain.get(1).is_some_and(|above| policy.modes[*above].strict);
            (mode.strict && !inherits, mode.chain.get(1).map(|above| policy.modes[*above].name.as_str()))
        };
        for (id, mode) in policies[NEW].modes.iter().enumerate() {
            if policies[OLD].mode(&mode.name).map(|old| head(policies[OLD], old))
                != Some(head(policies[NEW], id))
            {
                let heirs = policies[NEW]
                    .modes
                    .iter()
                    .zip(&self.sides[NEW].applies)
                    .filter(|(heir, _)| heir.chain.contains(&id));
                changed.push((NEW, Kind::Mode(id), self.world.circuit.any(heirs.map(|(_, bit)| *bit))));
            }
        }
        changed
    }
}
