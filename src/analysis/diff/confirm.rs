//! Asks the real evaluator whether a call shows a difference. Nothing is reported that it has not seen.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{NEW, OLD, counterpart};
use super::report::{Config, Difference, Line};
use super::sketch::Sketch;
use super::targets::{self, UsualDisk};
use crate::action::{Call, Disk, EmptyDisk, Reading, Surroundings, Target, read_call};
use crate::eval::{Evaluator, Judgement, ModeOrigin, ModeSources, Ruling, Settings, Site, Standing};
use crate::policy::{BUILT_IN_MODES, DEFAULT_MODE, Policy, RuleId, Verdict};

/// Modes in which an example is tried again, to say where else it holds.
const MOST_MODES: usize = 16;
/// Projects that are kept ready.
const MOST_SITES: usize = 16;

/// The mode and settings that a call is judged under.
#[derive(Clone, PartialEq)]
struct Setup<'p> {
    mode: &'p str,
    by_flag: bool,
    settings: Settings,
}

/// Judges calls under both policies, on an empty disk.
pub struct Judge<'p> {
    /// The old policy and the new.
    pub policies: [&'p Policy; 2],
    sites: FxHashMap<Option<String>, [Site; 2]>,
    /// The calls that have failed to bear out the current claim, with their circumstances.
    pub tried: FxHashSet<String>,
    /// Work done and not yet charged, in the units of [`PROOF_STEPS`](crate::limits::PROOF_STEPS).
    pub work: u64,
}

/// What an example has to show.
#[derive(Clone, Copy)]
pub struct Claim {
    /// The policy that is the stricter one.
    pub strict: usize,
    /// A rule that has to take part, with its policy.
    pub rule: Option<(usize, RuleId)>,
    /// Whether any call will do. If not, only plain ones are tried, which the deciding rules surely match.
    pub is_thorough: bool,
}

impl<'p> Judge<'p> {
    /// For an old policy and a new one.
    pub fn new(policies: [&'p Policy; 2]) -> Self {
        Self { policies, sites: FxHashMap::default(), tried: FxHashSet::default(), work: 0 }
    }

    /// The first call like the sketch that bears out the claim.
    pub fn example(&mut self, sketch: &Sketch<'p>, claim: Claim) -> Option<Difference> {
        sketch.projects(claim.is_thorough).into_iter().find_map(|project| {
            let calls = sketch.calls(
                &targets::place(project.as_deref()),
                &self.policies[NEW].catalog,
                claim.is_thorough,
            );
            self.first_of(calls, project, sketch, claim)
        })
    }

    /// The first of `calls` that bears out the claim in the sketch's mode or a built-in one, with default settings if it can.
    pub fn first_of(
        &mut self,
        calls: Vec<Call>,
        project: Option<String>,
        sketch: &Sketch<'p>,
        claim: Claim,
    ) -> Option<Difference> {
        let (policies, place) = (self.policies, targets::place(project.as_deref()));
        let size = policies.iter().map(|policy| policy.patterns.len() as u64).sum::<u64>();
        if !self.sites.contains_key(&project) {
            if self.sites.len() >= MOST_SITES {
                self.sites.retain(|project, _| project.is_none());
            }
            self.sites.insert(project.clone(), policies.map(|policy| Site::imagined(policy, place.clone())));
            self.work += 4 * size;
        }
        let sites = self.sites.get(&project)?;
        let cwd = project.as_deref().map(|project| targets::place(None).shorten(project));
        let mut modes = vec![DEFAULT_MODE];
        for mode in [sketch.mode].into_iter().chain(BUILT_IN_MODES) {
            modes.extend((!modes.contains(&mode)).then_some(mode));
        }
        let around = Surroundings { catalog: &policies[NEW].catalog, place: &place, disk: &EmptyDisk };
        let mut settings = vec![(Settings::default(), false)];
        // The floor hides many differences, in ways that a sketch's guess at the grade does not foresee.
        for other in [
            (sketch.settings.clone(), sketch.listed),
            (Settings { risk_gate: false, ..Settings::default() }, false),
        ] {
            settings.extend((!settings.contains(&other)).then_some(other));
        }
        let flags = [true].into_iter().chain((!sketch.by_flag).then_some(false));
        for (by_flag, (settings, is_listed)) in
            flags.flat_map(|by_flag| settings.iter().map(move |it| (by_flag, it)))
        {
            for call in &calls {
                if !self.tried.insert(format!("{:?}", (call, &cwd, &modes, by_flag, settings, is_listed))) {
                    continue;
                }
                let reading = read_call(call, around);
                let allowed_tools = is_listed.then(|| reading.tool.clone()).into_iter().collect();
                let settings = Settings { allowed_tools, ..settings.clone() };
                let trial = Trial { policies, sites, call, reading: &reading };
                let is_slow = sketch.is_unreadable
                    || reading.actions.iter().any(|action| {
                        action.target == Target::Unknown
                            || action.path().is_some_and(|path| path.tree.is_some())
                    });
                self.work += 400 + if is_slow { size / 2 } else { size / 16 };
                let setups = modes.iter().map(|mode| Setup { mode, by_flag, settings: settings.clone() });
                if let Some(found) = setups.filter_map(|setup| trial.difference(&setup, claim)).next() {
                    return Some(Difference { call: Call { cwd, ..call.clone() }, ..found });
                }
            }
        }
        None
    }
}

/// One call in one project.
struct Trial<'a> {
    policies: [&'a Policy; 2],
    sites: &'a [Site; 2],
    call: &'a Call,
    reading: &'a Reading,
}

impl Trial<'_> {
    fn judged(&self, setup: &Setup<'_>, disk: &dyn Disk) -> Option<[Judgement; 2]> {
        let [old, new] = [OLD, NEW].map(|side| {
            let (policy, site) = (self.policies[side], &self.sites[side]);
            let mode = counterpart(setup.mode, policy, self.policies[NEW])?;
            let (flag, settings) = (setup.by_flag.then_some(mode), setup.settings.clone());
            let sources =
                ModeSources { config: Some((mode, ModeOrigin::Default)), settings, flag, card: None };
            let standing =
                Standing::new(policy, site, self.call.agent.as_deref().unwrap_or_default(), sources);
            Some(Evaluator { policy, site, standing: &standing, disk }.judge(self.call, self.reading))
        });
        Some([old?, new?])
    }

    /// The verdicts, unless they hang on a walk finding nothing: whoever tries the example will do so in a real project.
    fn verdicts(&self, setup: &Setup<'_>) -> Option<[Verdict; 2]> {
        let on = |disk: &dyn Disk| self.judged(setup, disk).map(|judged| judged.map(|judged| judged.verdict));
        let walks =
            self.reading.actions.iter().any(|action| action.path().is_some_and(|path| path.tree.is_some()));
        on(&EmptyDisk)
            .filter(|verdicts| !walks || on(&UsualDisk::new(&self.sites[NEW].place)) == Some(*verdicts))
    }

    fn difference(&self, setup: &Setup<'_>, claim: Claim) -> Option<Difference> {
        let judged = self
            .judged(setup, &EmptyDisk)
            .filter(|judged| judged[claim.strict].verdict > judged[1 - claim.strict].verdict)?;
        let roots = self.policies.map(|policy| policy.mode(setup.mode).map(|mode| policy.root_of(mode)));
        let is_new_mode = roots[OLD].is_none();
        // A config names a custom mode together with its root, so it cannot name one whose root has changed.
        if is_new_mode && claim.strict == NEW || !setup.by_flag && roots[OLD] != roots[NEW] {
            return None;
        }
        let rulings = || judged[OLD].rulings.iter().zip(&judged[NEW].rulings).map(|(old, new)| [old, new]);
        let looser = judged[1 - claim.strict].verdict;
        let is_telling = |both: &[&Ruling; 2]| {
            let strict = both[claim.strict];
            let has_a_part = claim.rule.is_none_or(|(side, rule)| {
                both[side].mode.rule == Some(rule) && strict.mode.verdict > looser
                    || [both[side].floor.rule, both[side].grade_rule].contains(&Some(rule))
                        && strict.floor.verdict > looser
            });
            strict.verdict() > looser
                && has_a_part
                && (claim.is_thorough || both.iter().all(|ruling| !ruling.deciding().is_doubt))
        };
        let both = rulings().find(is_telling)?;
        let verdicts = self.verdicts(setup)?;
        let [old_rule, new_rule] = [OLD, NEW].map(|side| {
            let own = Some(both[side]).filter(|ruling| ruling.verdict() == verdicts[side]);
            let rule = own.or(judged[side].rulings.get(judged[side].deciding))?.deciding().rule?;
            Some(Line::at(self.policies[side], self.policies[side].rules[rule].at))
        });
        let is_alike = |mode: &&str| {
            let again = || self.verdicts(&Setup { mode, ..setup.clone() });
            *mode == setup.mode
                || !is_new_mode && self.policies[OLD].mode(mode).is_some() && again() == Some(verdicts)
        };
        let others = self.policies[NEW].mode_names().filter(|mode| *mode != setup.mode).take(MOST_MODES);
        let baseline = roots[NEW].filter(|_| !setup.by_flag).map(|root| (root, setup.mode));
        Some(Difference {
            call: self.call.clone(),
            mode: setup.by_flag.then(|| setup.mode.to_owned()),
            old: if is_new_mode { Verdict::Deny } else { verdicts[OLD] },
            new: verdicts[NEW],
            config: Config::new(baseline, &setup.settings),
            modes: [setup.mode]
                .into_iter()
                .chain(others)
                .filter(|mode| setup.by_flag && is_alike(mode))
                .map(str::to_owned)
                .collect(),
            is_new_mode,
            change: None,
            old_rule: old_rule.filter(|_| !is_new_mode),
            new_rule,
        })
    }
}
