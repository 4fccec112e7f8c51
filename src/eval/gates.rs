//! The two gates that every action passes: the mode, and the floor.

use smallvec::SmallVec;

use super::conditions::Facts;
use super::hits::{Caught, Matched};
use super::{Evaluator, Hold};
use crate::action::{Call, Grade, Reading, Target, Truth};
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
    pub rulings: SmallVec<[Ruling; 2]>,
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

type Candidates = SmallVec<[RuleId; 32]>;

impl Evaluator<'_> {
    /// Judges the actions of a call.
    pub fn judge(&self, call: &Call, reading: &Reading) -> Judgement {
        let (mut caught, mut budget) = (Caught::default(), limits::WALK_ENTRIES);
        let model_grade = call.model_grade();
        let mut rulings = SmallVec::<[Ruling; 2]>::new();
        for action in &reading.actions {
            let mut matched = self.matched(action, call, reading, &mut caught);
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
                reading.actions[*at].effect != crate::action::Effect::None,
                std::cmp::Reverse(*at),
            )
        };
        let deciding = (0..rulings.len()).max_by_key(rank).unwrap_or_default();
        let is_off_card = reading.gradable
            && self.standing.tools.as_ref().is_some_and(|(tools, _)| {
                !tools.iter().any(|tool| {
                    *tool == reading.tool
                        || [&call.client_tool, &call.step_of]
                            .iter()
                            .any(|other| other.as_deref() == Some(tool))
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
        let rules = &self.policy.rules;
        let nothing = Ruled { verdict: Verdict::Allow, rule: None, is_doubt: false, held: 0, about: None };
        let mut all = Ruling {
            mode: nothing,
            floor: nothing,
            grade: Grade::Low,
            grade_rule: None,
            beneath: Vec::new(),
        };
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
            let candidates = self.candidates(&facts);
            let (grade, grade_rule) = self.grade(&candidates, &facts);
            let mut floor = self
                .strictest(&candidates, &Facts { risk: grade, ..facts }, |rule| rule.scope == Scope::Floor)
                .0;
            let graded = Facts {
                risk: grade.max(model_grade.unwrap_or(grade)),
                ungraded: reading.is_ungraded(call),
                ..facts
            };
            // The floor is judged with the model's grade as well, so that the grade can only tighten.
            if graded.risk != grade || graded.ungraded {
                let with_grade = self.strictest(&candidates, &graded, |rule| rule.scope == Scope::Floor).0;
                floor = with_grade
                    .filter(|with_grade| floor.is_none_or(|floor| with_grade.verdict > floor.verdict))
                    .or(floor);
            }
            for (gate, ruled) in
                [(&mut all.mode, Some(self.mode_gate(&candidates, &facts))), (&mut all.floor, floor)]
            {
                let counts = |ruled: &Ruled| standing.hold == Hold::Fully || ruled.is_from_a_denial(rules);
                if let Some(ruled) =
                    ruled.filter(counts).filter(|ruled| held == 0 || ruled.verdict > gate.verdict)
                {
                    *gate = Ruled { held, ..ruled };
                }
            }
            if standing.hold == Hold::Fully && (held == 0 || grade > all.grade) {
                (all.grade, all.grade_rule) = (grade, grade_rule);
            }
        }
        all
    }

    /// The rules in force that could match.
    pub(super) fn candidates(&self, facts: &Facts<'_>) -> Candidates {
        let (policy, matched) = (self.policy, facts.matched);
        let mut candidates = Candidates::new();
        let modes = policy.modes[facts.mode].chain.iter().copied().map(Scope::Mode);
        let blocks = self
            .standing
            .block
            .map(Scope::Agent)
            .into_iter()
            .chain(self.site.projects.iter().map(|(id, _)| Scope::Project(*id)));
        [Scope::Top, Scope::Floor]
            .into_iter()
            .chain(modes)
            .chain(blocks)
            .for_each(|scope| candidates.extend_from_slice(policy.index.plain_rules(scope)));
        let names = [
            facts.reading.tool.as_str(),
            &self.standing.agent,
            facts.call.client.as_deref().unwrap_or_default(),
        ];
        names
            .into_iter()
            .chain(facts.call.client_tool.as_deref())
            .for_each(|name| candidates.extend_from_slice(policy.index.rules_needing(name)));
        if matched.any_target || matched.any_command {
            candidates.extend_from_slice(policy.index.patterned_rules());
        } else {
            matched
                .hits
                .iter()
                .filter(|hit| !hit.is_exception)
                .for_each(|hit| candidates.extend_from_slice(&policy.lists[hit.list].rules));
        }
        let could_match = |rule: &Rule| {
            matched.action.unparsed || rule.subject.effects.widened().contains(matched.action.effect)
        };
        candidates
            .retain(|id| could_match(&policy.rules[*id]) && self.is_in_force(&policy.rules[*id], facts.mode));
        candidates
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

    /// The strictest verdict of the rules that `counts` picks, and whether any of them surely matches.
    fn strictest(
        &self,
        candidates: &[RuleId],
        facts: &Facts<'_>,
        counts: impl Fn(&Rule) -> bool,
    ) -> (Option<Ruled>, bool) {
        let (rules, mut strictest, mut is_sure) = (&self.policy.rules, None::<Ruled>, false);
        for id in candidates {
            let rule = &rules[*id];
            let Outcome::Verdict(verdict) = rule.outcome else { continue };
            let verdict = match if counts(rule) {
                self.matches(rule, facts, verdict != Verdict::Allow)
            } else {
                Truth::No
            } {
                Truth::Yes => (verdict, false),
                Truth::Maybe if verdict != Verdict::Allow => (Verdict::Ask, true),
                _ => continue,
            };
            let ruled =
                Ruled { verdict: verdict.0, rule: Some(*id), is_doubt: verdict.1, held: 0, about: None };
            is_sure |= !ruled.is_doubt;
            strictest = Some(strictest.filter(|known| !ruled.outranks(known, rules)).unwrap_or(ruled));
        }
        (strictest, is_sure)
    }

    fn mode_gate(&self, candidates: &[RuleId], facts: &Facts<'_>) -> Ruled {
        let (mut strictest, mut is_sure) =
            self.strictest(candidates, facts, |rule| !rule.default && rule.scope != Scope::Floor);
        for mode in &self.policy.modes[facts.mode].chain {
            if is_sure {
                break;
            }
            let default;
            (default, is_sure) =
                self.strictest(candidates, facts, |rule| rule.default && rule.scope == Scope::Mode(*mode));
            // A rule of the user's that maybe matches says more than a default that asks as well.
            let is_plainer = |default: &Ruled| strictest.is_none_or(|known| default.verdict > known.verdict);
            strictest = default.filter(is_plainer).or(strictest);
        }
        strictest.unwrap_or(Ruled {
            verdict: Verdict::Ask,
            rule: None,
            is_doubt: false,
            held: 0,
            about: None,
        })
    }

    pub(super) fn grade(&self, candidates: &[RuleId], facts: &Facts<'_>) -> (Grade, Option<RuleId>) {
        [true, false].into_iter().fold((facts.matched.action.grade, None), |otherwise, default| {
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
