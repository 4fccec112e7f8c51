//! Proves that a rule can never match, or that stricter rules always outrank it. `check` warns of both.
//!
//! It asks about plain actions only: a rule that matches nothing but unknown targets and links is a mistake all the same.

use std::collections::BTreeSet;

use super::atoms::Shape;
use super::circuit::{Answer, Bit, Level};
use super::rules::{Facts, Rules};
use super::slice::Slice;
use super::targets;
use super::world::World;
use crate::action::EmptyDisk;
use crate::policy::pattern::Scene;
use crate::policy::{
    Condition, Outcome, PatternId, PatternKind, Policy, Rule, RuleId, Scope, Subject, Verdict,
};

/// Stricter rules that are held against one pattern.
const MOST_RIVALS: usize = 16;
/// Steps after which the solver starts afresh, so that a question costs the same in a policy of any size.
const FRESH_AFTER: u64 = 60_000;

/// Why a rule does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Futility {
    /// No action is among its subject.
    Subject,
    /// Its condition holds for none that is.
    Condition,
    /// Its condition holds only where it is not in force.
    Block,
    /// Its `unless` names the commands of its subject, which leaves only what options and wrappers add to them.
    SameCommands,
}

/// Answers questions about the rules of one policy.
pub struct Prover<'p> {
    policy: &'p Policy,
    /// Of the user's rules, those with no pattern that could outrank another.
    plain_rules: Vec<RuleId>,
    bench: Option<Bench<'p>>,
}

struct Bench<'p> {
    world: World<'p>,
    rules: Rules<'p>,
    facts: Facts,
    strict: Bit,
}

impl<'p> Bench<'p> {
    fn new(policy: &'p Policy) -> Self {
        let (mut world, rules) = (World::new(&policy.catalog), Rules::new(policy, Slice::default()));
        let mut any = !world.circuit.yes;
        let selected: Vec<Bit> = policy.modes.iter().map(|_| world.circuit.alternative(&mut any)).collect();
        world.circuit.require([any]);
        let (facts, strict) = rules.under(&mut world, &selected);
        let facts = Facts { risk: Level::input(&mut world.circuit), ungraded: world.ungraded, ..facts };
        Self { world, rules, facts, strict }
    }

    /// That a rule is in force and surely matches.
    fn applies(&mut self, rule: &'p Rule, tightens: bool) -> Bit {
        let matches = self.rules.matches(&mut self.world, rule, &self.facts, tightens).sure;
        let in_force = self.rules.is_in_force(&mut self.world, rule, &self.facts, self.strict);
        self.world.circuit.all([matches, in_force])
    }

    fn is_impossible(&mut self, bits: &[Bit]) -> bool {
        let is_plain = self.world.is_plain();
        self.world.solve(&[bits, &[is_plain]].concat()) == Answer::Impossible
    }
}

/// Whether a rule's subject tightens, for each way that it has.
fn directions(rule: &Rule) -> &'static [bool] {
    match rule.outcome {
        Outcome::Verdict(Verdict::Allow) => &[false],
        Outcome::Verdict(_) => &[true],
        Outcome::Grade(_) => &[true, false],
    }
}

fn is_stricter(rival: &Rule, rule: &Rule) -> bool {
    let outranks = match (rival.outcome, rule.outcome) {
        (Outcome::Verdict(rival), Outcome::Verdict(own)) => rival > own,
        (Outcome::Grade(rival), Outcome::Grade(own)) => rival > own,
        _ => false,
    };
    outranks && !rival.default && !rule.default
}

impl<'p> Prover<'p> {
    /// For a policy that loaded without errors.
    pub fn new(policy: &'p Policy) -> Self {
        let can_outrank = |rule: &Rule| {
            rule.subject.parts.is_empty()
                && rule.outcome != Outcome::Verdict(Verdict::Allow)
                && !policy.is_built_in(rule.at)
        };
        let mut plain_rules: Vec<RuleId> =
            (0..policy.rules.len()).filter(|id| can_outrank(&policy.rules[*id])).collect();
        plain_rules.sort_by_key(|id| (policy.rules[*id].condition.is_some(), policy.rules[*id].scope));
        Self { policy, plain_rules, bench: None }
    }

    fn bench(&mut self) -> &mut Bench<'p> {
        self.bench.take_if(|bench| bench.world.work() > FRESH_AFTER);
        self.bench.get_or_insert_with(|| Bench::new(self.policy))
    }

    /// Why a rule can never match, if it cannot.
    pub fn never_matches(&mut self, rule: &'p Rule) -> Option<Futility> {
        let policy = self.policy;
        let is_whole = |list: &crate::policy::List| list.has_members && !list.has_exceptions;
        if rule.condition.is_none()
            && rule.subject.parts.iter().all(|part| is_whole(&policy.lists[part.list]))
        {
            return None;
        }
        let bench = self.bench();
        let applies: Vec<Bit> =
            directions(rule).iter().map(|tightens| bench.applies(rule, *tightens)).collect();
        let applies = bench.world.circuit.any(applies);
        if !bench.is_impossible(&[applies]) {
            let mut bits = vec![applies];
            for pattern in repeated_commands(policy, rule) {
                let id = bench.rules.atom(&mut bench.world, pattern);
                let atom = &bench.world.atoms[id];
                bits.push(bench.world.circuit.any([!atom.tightening.sure, atom.loosening.sure]));
            }
            return (bits.len() > 1 && bench.is_impossible(&bits)).then_some(Futility::SameCommands);
        }
        let tightens = directions(rule)[0];
        let subject =
            bench.rules.subject(&mut bench.world, &rule.subject, super::rules::Way::of(rule, tightens)).sure;
        let matches = bench.rules.matches(&mut bench.world, rule, &bench.facts, tightens).sure;
        let causes = [(subject, Futility::Subject), (matches, Futility::Condition)];
        Some(
            causes
                .into_iter()
                .find(|(bit, _)| bench.is_impossible(&[*bit]))
                .map_or(Futility::Block, |(_, cause)| cause),
        )
    }

    /// A stricter rule that applies wherever `rule` does by `patterns`, or with none wherever it does at all.
    pub fn outranked(&mut self, rule: &'p Rule, patterns: &[PatternId]) -> Option<RuleId> {
        let (policy, pattern) = (self.policy, patterns.first().copied());
        let could_meet = |id: &RuleId| {
            let rival = &policy.rules[*id];
            let is_elsewhere = matches!(
                (rival.scope, rule.scope),
                (Scope::Agent(_) | Scope::Project(_), Scope::Top | Scope::Floor)
            );
            is_stricter(rival, rule)
                && !is_elsewhere
                && !policy.is_built_in(rival.at)
                && (rival.condition.is_none()
                    || rule.condition.is_some()
                    || pattern.is_some() && !rival.subject.parts.is_empty())
        };
        let covering = pattern.into_iter().flat_map(|pattern| covering_rules(policy, pattern));
        let rivals: Vec<RuleId> = covering
            .chain(self.plain_rules.iter().copied().take(MOST_RIVALS))
            .filter(could_meet)
            .take(MOST_RIVALS)
            .collect();
        rivals.into_iter().find(|rival| {
            let (bench, rival) = (self.bench(), &policy.rules[*rival]);
            let mut can_apply = false;
            let never_wins = directions(rule).iter().all(|tightens| {
                let by_pattern =
                    pattern.map(|_| bench.rules.any_of(&mut bench.world, patterns, *tightens).sure);
                let own = [bench.applies(rule, *tightens), by_pattern.unwrap_or(bench.world.circuit.yes)];
                let other = bench.applies(rival, *tightens || matches!(rival.outcome, Outcome::Verdict(_)));
                let loses = bench.is_impossible(&[own[0], own[1], !other]);
                can_apply |= loses && !bench.is_impossible(&own);
                loses
            });
            never_wins && can_apply
        })
    }
}

/// The `run` patterns of a rule's subject that its condition names as well.
fn repeated_commands(policy: &Policy, rule: &Rule) -> Vec<PatternId> {
    let commands = |subject: &Subject| -> Vec<(PatternId, &str)> {
        let ids = subject.parts.iter().flat_map(|part| policy.lists[part.list].patterns.clone());
        ids.filter_map(|id| {
            if let PatternKind::Run(run) = &policy.patterns[id].kind {
                Some((id, run.text.as_str()))
            } else {
                None
            }
        })
        .collect()
    };
    let mut named = BTreeSet::new();
    if let Some(condition) = &rule.condition {
        condition.each(false, &mut |part, is_negated| {
            if let (Condition::Subject(subject), true) = (part, is_negated) {
                named.extend(commands(subject).into_iter().map(|(_, text)| text));
            }
        });
    }
    commands(&rule.subject).into_iter().filter(|(_, text)| named.contains(text)).map(|(id, _)| id).collect()
}

/// The rules with a pattern that covers this one.
fn covering_rules(policy: &Policy, pattern: PatternId) -> impl Iterator<Item = RuleId> {
    let (narrow, mut near) = (Shape::of(&policy.patterns[pattern], policy), BTreeSet::new());
    let mut found = |id: PatternId| {
        if policy.lists[policy.patterns[id].list].can_tighten && near.len() < 16 * MOST_RIVALS {
            near.insert(id);
        }
    };
    match &narrow {
        Shape::Path(path) => {
            let example = path.example(&targets::start(path, &targets::place(None)), None, false);
            policy.index.for_path(&example.unwrap_or_default(), &mut found);
        }
        Shape::Host(host) => policy.index.for_host(&host.name, &mut found),
        Shape::Mcp(name) => policy.index.for_mcp(name, &mut found),
        Shape::Tool(name) => policy.index.for_tool(name, &mut found),
        Shape::Run(run) if !run.commands(&policy.catalog).is_empty() => {
            let (catalog, place) = (&policy.catalog, &targets::place(None));
            let scene = Scene {
                commands: run.commands(catalog),
                place,
                trusts_project: true,
                disk: &EmptyDisk,
                catalog,
            };
            policy.index.for_command(policy, scene, 0, &mut found);
        }
        _ => {}
    }
    near.into_iter()
        .map(|id| &policy.patterns[id])
        .filter(move |wide| {
            !wide.is_exception && Shape::of(wide, policy).covered_layers(&narrow, &policy.catalog) > 0
        })
        .flat_map(|wide| policy.lists[wide.list].rules.iter().copied())
}
