//! Whether a rule matches, as a formula. It follows `eval::hits` and `eval::conditions`.

use rustc_hash::FxHashMap;

use super::atoms::Shape;
use super::circuit::{Bit, Kleene, Level};
use super::slice::Slice;
use super::values::{AGENT, ARGUMENTS, CLIENT, by_order};
use super::world::World;
use crate::action::{Effect, Str};
use crate::policy::pattern::PathPattern;
use crate::policy::{
    Condition, Field, Flag, ListId, Outcome, Part, PatternId, Policy, Rule, RuleId, Sort, Subject, Term,
};
use crate::syntax::ast::Operator;

/// What conditions read that differs from one judging of an action to the next.
#[derive(Clone)]
pub struct Facts {
    /// For each of the policy's modes, that the mode being judged under is it or extends it.
    pub modes: Vec<Bit>,
    /// The field `risk`.
    pub risk: Level,
    /// The field `ungraded`.
    pub ungraded: Bit,
}

/// The way in which a subject is matched.
#[derive(Clone, Copy)]
pub struct Way {
    /// Whether it tightens.
    pub tightens: bool,
    /// Whether its rule gives a verdict, and not a grade.
    pub is_verdict: bool,
}

impl Way {
    /// The way of a rule's own subject.
    pub fn of(rule: &Rule, tightens: bool) -> Self {
        Self { tightens, is_verdict: matches!(rule.outcome, Outcome::Verdict(_)) }
    }
}

/// Turns one policy's rules into formulas.
pub struct Rules<'p> {
    /// The policy.
    pub policy: &'p Policy,
    /// For each list that has been asked about, that it catches a command which the action's own wraps.
    pub wrapped: FxHashMap<ListId, Kleene>,
    slice: Slice,
    atoms: FxHashMap<PatternId, usize>,
    /// By list, whether it is its exceptions that are asked about, and whether they tighten.
    lists: FxHashMap<(ListId, bool, bool), Kleene>,
}

impl<'p> Rules<'p> {
    /// For this much of a policy.
    pub fn new(policy: &'p Policy, slice: Slice) -> Self {
        Self {
            policy,
            wrapped: FxHashMap::default(),
            slice,
            atoms: FxHashMap::default(),
            lists: FxHashMap::default(),
        }
    }

    /// The rules that `picks`.
    pub fn picked(&self, picks: impl Fn(&Rule) -> bool) -> Vec<(RuleId, &'p Rule)> {
        self.slice
            .rules
            .iter()
            .map(|id| (*id, &self.policy.rules[*id]))
            .filter(|(_, rule)| picks(rule))
            .collect()
    }

    /// A list's members, or its exceptions.
    pub fn patterns(&self, list: ListId, exceptions: bool) -> Vec<PatternId> {
        let policy = self.policy;
        let counts =
            |id: &PatternId| policy.patterns[*id].is_exception == exceptions && self.slice.has(policy, *id);
        policy.lists[list].patterns.clone().filter(counts).collect()
    }

    /// The place of a pattern among the world's atoms.
    pub fn atom(&mut self, world: &mut World<'p>, pattern: PatternId) -> usize {
        let policy = self.policy;
        *self.atoms.entry(pattern).or_insert_with(|| world.atom(Shape::of(&policy.patterns[pattern], policy)))
    }

    /// That a rule matches.
    pub fn matches(
        &mut self,
        world: &mut World<'p>,
        rule: &'p Rule,
        facts: &Facts,
        tightens: bool,
    ) -> Kleene {
        let way = Way::of(rule, tightens);
        let both = [self.subject(world, &rule.subject, way), self.condition(world, rule, facts, way)];
        world.circuit.least(&both)
    }

    /// That a rule's `when` and `unless` let it match.
    pub fn condition(&mut self, world: &mut World<'p>, rule: &'p Rule, facts: &Facts, way: Way) -> Kleene {
        let always = world.circuit.yes.into();
        rule.condition.as_ref().map_or(always, |condition| self.holds(world, condition, facts, way))
    }

    /// That the action is among a subject.
    pub fn subject(&mut self, world: &mut World<'p>, subject: &Subject, way: Way) -> Kleene {
        let mut parts = Vec::new();
        for part in &subject.parts {
            let both =
                [self.list(world, part.list, false, way.tightens), self.uncut(world, subject, part, way)];
            parts.push(world.circuit.least(&both));
        }
        let named = if parts.is_empty() { world.circuit.yes.into() } else { world.circuit.greatest(&parts) };
        let effect = self.effect(world, subject, way);
        world.circuit.least(&[effect, named])
    }

    /// That the action is of a kind that a subject is about.
    pub fn effect(&self, world: &mut World<'p>, subject: &Subject, way: Way) -> Kleene {
        let has = |effect| subject.effects.contains(effect);
        let effect = world.effect_is(|effect| {
            has(effect) || way.tightens && effect == Effect::Delete && has(Effect::Write)
        });
        let sure = if way.tightens && has(Effect::Delete) {
            world.circuit.any([effect, world.moved])
        } else {
            effect
        };
        let truth = world.circuit.or_maybe(sure.into(), world.unparsed);
        let is_of_paths =
            subject.parts.first().is_some_and(|part| self.policy.lists[part.list].sort == Sort::Path);
        if way.tightens && way.is_verdict && is_of_paths {
            return Kleene { sure: world.circuit.all([sure, !world.in_passing]), ..truth };
        }
        truth
    }

    /// That no `!` pattern takes the action out of a part.
    pub fn uncut(&mut self, world: &mut World<'p>, subject: &Subject, part: &Part, way: Way) -> Kleene {
        let lists: Vec<ListId> = if way.tightens {
            part.cut_by.to_vec()
        } else {
            subject.parts.iter().map(|part| part.list).collect()
        };
        let cuts: Vec<Kleene> =
            lists.into_iter().map(|list| self.list(world, list, true, !way.tightens)).collect();
        !world.circuit.greatest(&cuts)
    }

    fn list(&mut self, world: &mut World<'p>, list: ListId, exceptions: bool, tightens: bool) -> Kleene {
        if let Some(known) = self.lists.get(&(list, exceptions, tightens)) {
            return *known;
        }
        let truth = self.any_of(world, &self.patterns(list, exceptions), tightens);
        self.lists.insert((list, exceptions, tightens), truth);
        truth
    }

    /// That one of some patterns, which are of one sort, matches.
    pub fn any_of(&mut self, world: &mut World<'p>, patterns: &[PatternId], tightens: bool) -> Kleene {
        let mut truths = Vec::new();
        for pattern in patterns {
            let id = self.atom(world, *pattern);
            truths.push(if tightens { world.atoms[id].tightening } else { world.atoms[id].loosening });
        }
        let truth = world.circuit.greatest(&truths);
        let unknown =
            match patterns.first().map(|first| self.policy.lists[self.policy.patterns[*first].list].sort) {
                None | Some(Sort::Tool) => return truth,
                Some(Sort::Run) => world.unknown_program,
                Some(Sort::Path | Sort::Host | Sort::Mcp) => world.unknown_target,
            };
        Kleene { possible: world.circuit.any([truth.possible, unknown, world.unparsed]), ..truth }
    }

    fn holds(&mut self, world: &mut World<'p>, condition: &'p Condition, facts: &Facts, way: Way) -> Kleene {
        match condition {
            Condition::All(parts) | Condition::Any(parts) => {
                let parts: Vec<Kleene> =
                    parts.iter().map(|part| self.holds(world, part, facts, way)).collect();
                if matches!(condition, Condition::All(_)) {
                    world.circuit.least(&parts)
                } else {
                    world.circuit.greatest(&parts)
                }
            }
            Condition::Not(inner) => !self.holds(world, inner, facts, Way { tightens: !way.tightens, ..way }),
            Condition::Subject(subject) => self.subject(world, subject, way),
            Condition::Compare(left, operator, right) => self.compare(world, left, *operator, right, facts),
        }
    }

    fn compare(
        &self,
        world: &mut World<'p>,
        left: &'p Term,
        operator: Operator,
        right: &'p Term,
        facts: &Facts,
    ) -> Kleene {
        let known = match (operator, left, right) {
            (Operator::NotEqual, ..) => Some(!self.compare(world, left, Operator::Equal, right, facts)),
            (Operator::In, _, Term::List(members)) => {
                let equal =
                    members.iter().map(|member| self.compare(world, left, Operator::Equal, member, facts));
                let equal: Vec<Kleene> = equal.collect();
                Some(world.circuit.greatest(&equal))
            }
            (Operator::In, Term::Field(Field::Tool), Term::Field(Field::AllowedTools)) => {
                Some(world.listed.into())
            }
            (Operator::In, ..) => variable_name(right).and_then(|name| {
                let (list, circuit) = world.variable(name);
                list.has(left, circuit)
            }),
            _ => self
                .ordered(world, left, operator, right, facts)
                .or_else(|| self.ordered(world, right, mirrored(operator), left, facts)),
        };
        known.unwrap_or_else(|| {
            // A mode or a folder is known by a number that means another in the other policy.
            let is_own = [left, right].iter().any(|term| matches!(term, Term::Mode(_) | Term::Folder(_)));
            let key = format!(
                "{left:?} {operator:?} {right:?} {:?}",
                is_own.then_some(std::ptr::from_ref(self.policy))
            );
            *world.opaque.entry(key).or_insert_with(|| {
                let Level([possible, sure]) = Level::input(&mut world.circuit);
                Kleene { sure, possible }
            })
        })
    }

    /// A comparison whose field or argument, if it has one, stands on the left.
    fn ordered(
        &self,
        world: &mut World<'p>,
        left: &'p Term,
        operator: Operator,
        right: &'p Term,
        facts: &Facts,
    ) -> Option<Kleene> {
        if let Some(name) = variable_name(left) {
            let (variable, circuit) = world.variable(name);
            return variable.compare(operator, right, circuit);
        } else if let (Some(left), Some(right)) = (level(world, left, facts), level(world, right, facts)) {
            let (above, below) =
                (left.exceeds(right, &mut world.circuit), right.exceeds(left, &mut world.circuit));
            return Some(by_order(operator, below, above, &mut world.circuit).into());
        }
        Some(match (left, right) {
            (Term::Field(Field::Tool), Term::Text(name)) if !name.contains('*') => world.is_tool(name),
            (Term::Field(Field::Mode), Term::Mode(mode)) => facts.modes[*mode].into(),
            (Term::Field(Field::Project), Term::Folder(folder)) => {
                let folder = PathPattern::parse(&self.policy.folders[*folder]).ok()?.pop()?;
                let id = world.atom(Shape::Folder(folder));
                world.atoms[id].tightening
            }
            (Term::Text(_), Term::Text(_)) | (Term::Mode(_), Term::Mode(_)) => {
                world.circuit.constant(left == right).into()
            }
            (Term::Number(left), Term::Number(right)) => {
                let [below, above] = [left < right, left > right].map(|holds| world.circuit.constant(holds));
                by_order(operator, below, above, &mut world.circuit).into()
            }
            _ => return None,
        })
    }
}

fn variable_name(term: &Term) -> Option<Vec<Str>> {
    match term {
        Term::Field(Field::Agent) => Some(vec![AGENT.into()]),
        Term::Field(Field::Client) => Some(vec![CLIENT.into()]),
        Term::Argument(path) => Some([&[ARGUMENTS.into()], path.as_slice()].concat()),
        _ => None,
    }
}

/// A grade, or a boolean as the lowest or the highest one.
fn level(world: &World<'_>, term: &Term, facts: &Facts) -> Option<Level> {
    Some(match term {
        Term::Grade(grade) => Level::constant(*grade as usize, &world.circuit),
        Term::Field(Field::Risk) => facts.risk,
        Term::Field(Field::ConfirmAt) => world.confirm_at,
        Term::Boolean(truth) => Level([world.circuit.constant(*truth); 2]),
        Term::Field(Field::Flag(Flag::RiskGate)) => Level([world.risk_gate; 2]),
        Term::Field(Field::Flag(Flag::ConfirmUnknown)) => Level([world.confirm_unknown; 2]),
        Term::Field(Field::Flag(Flag::Ungraded)) => Level([facts.ungraded; 2]),
        _ => return None,
    })
}

/// The operator that says the same with its sides swapped.
fn mirrored(operator: Operator) -> Operator {
    match operator {
        Operator::Less => Operator::Greater,
        Operator::LessOrEqual => Operator::GreaterOrEqual,
        Operator::Greater => Operator::Less,
        Operator::GreaterOrEqual => Operator::LessOrEqual,
        same => same,
    }
}
