//! The two gates that every action passes: the mode, and the floor.

use smallvec::SmallVec;

use super::conditions::Facts;
use super::hits::{Caught, Matched};
use super::steady::Steady;
use super::{Evaluator, Hold};
use crate::action::{Call, Effect, Grade, Reading, Target, Truth};
use crate::limits;
use crate::policy::{ModeId, Outcome, Rule, RuleId, Scope, Verdict};

/// What one gate says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruled {
    /// Its verdict.
    pub verdict: Verdict,
    /// The rule that decided. With none, the mode asks and the floor allows.
    pub rule: Option<RuleId>,
    /// Whether that rule only maybe matches.
    pub is_doubt: bool,
    /// The mode that it was judged under, in [`Standing::modes`](super::Standing::modes).
    pub held: usize,
    /// The path that it is about, in [`Ruling::beneath`], if that is not the action's own.
    pub about: Option<usize>,
}

/// What the gates make of one action.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// The mode's say.
    pub mode: Ruled,
    /// The floor's.
    pub floor: Ruled,
    /// The action's grade, without the model's.
    pub grade: Grade,
    /// The rule that set it, if it is not the catalog's.
    pub grade_rule: Option<RuleId>,
    /// Paths beneath the action's own that made something stricter. An unknown one stands for a walk past its bound.
    pub beneath: Vec<Target>,
}

impl Ruling {
    /// The gate that decides: the floor only where it is stricter.
    pub fn deciding(&self) -> &Ruled {
        if self.floor.verdict > self.mode.verdict { &self.floor } else { &self.mode }
    }

    /// The action's verdict.
    pub fn verdict(&self) -> Verdict {
        self.deciding().verdict
    }
}

/// What the gates make of a call.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// A ruling for each action.
    pub rulings: SmallVec<[Ruling; 1]>,
    /// The action that decides.
    pub deciding: usize,
    /// The model's own grade.
    pub model_grade: Option<Grade>,
    /// Whether the agent's card forbids the tool.
    pub is_off_card: bool,
    /// The call's verdict.
    pub verdict: Verdict,
}

impl Ruled {
    /// Whether it outranks `other`: by verdict, then a `deny` rule, a sure match, and a rule that comes first.
    fn outranks(&self, other: &Self, rules: &[Rule]) -> bool {
        let rank = |ruled: &Self| {
            (ruled.verdict, ruled.is_from_a_denial(rules), !ruled.is_doubt, ruled.rule.map(std::cmp::Reverse))
        };
        rank(self) > rank(other)
    }

    fn is_from_a_denial(&self, rules: &[Rule]) -> bool {
        self.rule.is_some_and(|rule| rules[rule].outcome == Outcome::Verdict(Verdict::Deny))
    }
}

pub(super) type Candidates = SmallVec<[RuleId; 8]>;

/// The strictest verdict of some rules, and whether any of them surely matches.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Strictest {
    ruled: Option<Ruled>,
    is_sure: bool,
}

pub(super) fn is_in_floor(rule: &Rule) -> bool {
    rule.scope == Scope::Floor
}

pub(super) fn is_ordinary(rule: &Rule) -> bool {
    !rule.default && !is_in_floor(rule)
}

pub(super) fn is_default_of(rule: &Rule, mode: ModeId) -> bool {
    rule.default && rule.scope == Scope::Mode(mode)
}

impl Evaluator<'_> {
    /// Judges the actions of a call.
    pub fn judge(&self, call: &Call, reading: &Reading) -> Judgement {
        let (mut caught, mut budget) = (Caught::default(), limits::WALK_ENTRIES);
        let model_grade = call.model_grade();
        let mut rulings = SmallVec::<[Ruling; 1]>::with_capacity(reading.actions.len());
        for action in &reading.actions {
            let mut matched = Matched::of(action, reading);
            self.add_hits(&mut matched, call, reading, &mut caught);
            let without_path = matched.hits.len();
            if let Some(path) = action.path() {
                self.path_hits(action.effect, path, &mut matched.hits);
            }
            let rule = |matched: &Matched<'_>| self.rule(call, reading, matched, model_grade);
            let mut ruling = rule(&matched);
            if action.path().is_some_and(|path| path.tree.is_some()) && ruling.verdict() != Verdict::Deny {
                self.look_beneath(&mut ruling, matched, without_path, &mut budget, &rule);
            }
            rulings.push(ruling);
        }
        let rank = |at: &usize| {
            (
                rulings[*at].verdict(),
                rulings[*at].mode.verdict,
                rulings[*at].grade,
                reading.actions[*at].effect != Effect::None,
                std::cmp::Reverse(*at),
            )
        };
        let deciding =
            if rulings.len() > 1 { (0..rulings.len()).max_by_key(rank).unwrap_or_default() } else { 0 };
        let is_off_card = reading.gradable
            && self.standing.tools.as_ref().is_some_and(|(tools, _)| {
                !tools.iter().any(|tool| {
                    *tool == reading.tool
                        || [call.client_alias(), call.step_of.as_deref()].contains(&Some(tool))
                })
            });
        let verdict = rulings
            .get(deciding)
            .filter(|_| !is_off_card && reading.past_limit.is_none())
            .map_or(Verdict::Deny, Ruling::verdict);
        Judgement { rulings, deciding, model_grade, is_off_card, verdict }
    }

    /// Both gates for one action on one path, under every mode that the agent is held to.
    fn rule(
        &self,
        call: &Call,
        reading: &Reading,
        matched: &Matched<'_>,
        model_grade: Option<Grade>,
    ) -> Ruling {
        let nothing = Ruled { verdict: Verdict::Allow, rule: None, is_doubt: false, held: 0, about: None };
        let mut all = Ruling {
            mode: nothing,
            floor: nothing,
            grade: Grade::Low,
            grade_rule: None,
            beneath: Vec::new(),
        };
        let ungraded = call.graded && reading.is_ungraded(call);
        for (held, standing) in self.standing.modes.iter().enumerate() {
            let facts = Facts {
                call,
                reading,
                matched,
                mode: standing.mode,
                settings: &standing.settings,
                risk: Grade::Low,
                ungraded: false,
            };
            let (steady, mut candidates) = (self.steady(standing, &facts), Candidates::new());
            self.add_candidates(steady, &facts, &mut candidates);
            let (grade, grade_rule) = self.grade(&candidates, &facts);
            let floor_at = |risk: Grade, ungraded: bool| {
                let start = steady.floor[risk as usize][usize::from(ungraded)];
                self.strictest(start, &candidates, &Facts { risk, ungraded, ..facts }, is_in_floor).ruled
            };
            let (mut floor, risk) = (floor_at(grade, false), grade.max(model_grade.unwrap_or(grade)));
            // The floor is judged with the model's grade as well, so that the grade can only tighten.
            if risk != grade || ungraded {
                floor = floor_at(risk, ungraded)
                    .filter(|graded| floor.is_none_or(|floor| graded.verdict > floor.verdict))
                    .or(floor);
            }
            let tighten = |gate: &mut Ruled, ruled: Ruled| {
                if (held == 0 || ruled.verdict > gate.verdict)
                    && (standing.hold == Hold::Fully || ruled.is_from_a_denial(&self.policy.rules))
                {
                    *gate = Ruled { held, ..ruled };
                }
            };
            tighten(&mut all.mode, self.mode_gate(steady, &candidates, &facts));
            if let Some(floor) = floor {
                tighten(&mut all.floor, floor);
            }
            if standing.hold == Hold::Fully && (held == 0 || grade > all.grade) {
                (all.grade, all.grade_rule) = (grade, grade_rule);
            }
        }
        all
    }

    /// Adds the rules in force that could match, but for the steady ones.
    pub(super) fn add_candidates(&self, steady: &Steady, facts: &Facts<'_>, candidates: &mut Candidates) {
        let (policy, matched) = (self.policy, facts.matched);
        let mut add = |rules: &[RuleId]| {
            for id in rules {
                if self.could_match(&policy.rules[*id], facts) {
                    candidates.push(*id);
                }
            }
        };
        add(&steady.others);
        if policy.index.has_needs() {
            let names = [
                facts.reading.tool.as_str(),
                &self.standing.agent,
                facts.call.client.as_deref().unwrap_or_default(),
            ];
            names
                .into_iter()
                .chain(facts.call.client_tool.as_deref())
                .for_each(|name| add(policy.index.rules_needing(name)));
        }
        if matched.any_target || matched.any_command {
            return add(policy.index.patterned_rules());
        }
        for hits in matched.hits.chunk_by(|one, other| one.list == other.list) {
            if let Some(hit) = hits.iter().find(|hit| !hit.is_exception) {
                add(&policy.lists[hit.list].rules);
            }
        }
    }

    pub(super) fn could_match(&self, rule: &Rule, facts: &Facts<'_>) -> bool {
        let action = facts.matched.action;
        (action.unparsed || rule.subject.effects.widened().contains(action.effect))
            && self.is_in_force(rule, facts.mode)
    }

    /// Whether a rule counts for this agent and project in `mode`.
    pub fn is_in_force(&self, rule: &Rule, mode: ModeId) -> bool {
        let mode = &self.policy.modes[mode];
        let passes_strict = !mode.strict || rule.outcome != Outcome::Verdict(Verdict::Allow);
        match rule.scope {
            Scope::Floor => true,
            Scope::Top => passes_strict,
            Scope::Mode(id) => mode.chain.contains(&id),
            Scope::Agent(id) => self.standing.block == Some(id),
            Scope::Project(id) => {
                passes_strict && self.site.projects.iter().any(|(project, _)| *project == id)
            }
        }
    }

    /// `start`, tightened by the rules that `counts` picks.
    #[inline]
    pub(super) fn strictest(
        &self,
        start: Strictest,
        candidates: &[RuleId],
        facts: &Facts<'_>,
        counts: impl Fn(&Rule) -> bool,
    ) -> Strictest {
        let (rules, mut strictest) = (&self.policy.rules, start);
        for id in candidates {
            let rule = &rules[*id];
            let (Outcome::Verdict(verdict), true) = (rule.outcome, counts(rule)) else { continue };
            let (verdict, is_doubt) = match self.matches(rule, facts, verdict != Verdict::Allow) {
                Truth::Yes => (verdict, false),
                Truth::Maybe if verdict != Verdict::Allow => (Verdict::Ask, true),
                _ => continue,
            };
            let ruled = Ruled { verdict, rule: Some(*id), is_doubt, held: 0, about: None };
            strictest.is_sure |= !is_doubt;
            if strictest.ruled.is_none_or(|known| ruled.outranks(&known, rules)) {
                strictest.ruled = Some(ruled);
            }
        }
        strictest
    }

    fn mode_gate(&self, steady: &Steady, candidates: &[RuleId], facts: &Facts<'_>) -> Ruled {
        let Strictest { mut ruled, mut is_sure } =
            self.strictest(steady.ordinary, candidates, facts, is_ordinary);
        for (mode, start) in &steady.defaults {
            if is_sure {
                break;
            }
            let default = self.strictest(*start, candidates, facts, |rule| is_default_of(rule, *mode));
            // A rule of the user's that maybe matches says more than a default that asks as well.
            let is_stricter = |default: &Ruled| ruled.is_none_or(|known| default.verdict > known.verdict);
            (ruled, is_sure) = (default.ruled.filter(is_stricter).or(ruled), default.is_sure);
        }
        ruled.unwrap_or(Ruled { verdict: Verdict::Ask, rule: None, is_doubt: false, held: 0, about: None })
    }

    pub(super) fn grade(&self, candidates: &[RuleId], facts: &Facts<'_>) -> (Grade, Option<RuleId>) {
        let catalogs = (facts.matched.action.grade, None);
        if !candidates.iter().any(|id| matches!(self.policy.rules[*id].outcome, Outcome::Grade(_))) {
            return catalogs;
        }
        [true, false].into_iter().fold(catalogs, |otherwise, default| {
            let graded = candidates.iter().filter_map(|id| match &self.policy.rules[*id] {
                rule @ Rule { outcome: Outcome::Grade(grade), .. }
                    if rule.default == default
                        && self.matches(rule, facts, *grade > otherwise.0) == Truth::Yes =>
                {
                    Some((*grade, Some(*id)))
                }
                _ => None,
            });
            graded.max_by_key(|(grade, id)| (*grade, std::cmp::Reverse(*id))).unwrap_or(otherwise)
        })
    }
}
