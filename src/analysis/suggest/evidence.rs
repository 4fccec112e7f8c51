//! Judges each past call once, and notes which rules it speaks for and against.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::offers::{Offer, can_be_allowed, is_risky, offers};
use crate::action::{Call, Grade};
use crate::analysis::remedy::agent_block;
use crate::analysis::{Situation, Tally};
use crate::eval::Hold;
use crate::policy::Verdict;

/// A place in [`Evidence::candidates`].
pub(super) type CandidateId = usize;
/// The candidates for one action, the narrowest first.
pub(super) type Ladder = SmallVec<[CandidateId; 2]>;

/// A rule that might be suggested.
pub(super) struct Candidate {
    pub offer: Offer,
    /// The block that it needs, since a strict mode ignores other `allow` rules.
    pub block: Option<Box<str>>,
    /// The first situation that speaks for it.
    pub situation: Option<usize>,
    /// Whether all that do are in one project, and by one agent.
    pub is_one_projects: bool,
    pub is_one_agents: bool,
    pub is_banned: bool,
}

/// A distinct call that a rule might let through.
pub(super) struct Stopped<'a> {
    pub situation: usize,
    pub json: &'a str,
    /// The prompts that letting it through would save.
    pub prompts: usize,
    /// A ladder for each action that stops it; none if it speaks for no rule.
    pub needs: Box<[Ladder]>,
    /// The places of the actions that no rule may let through.
    pub barred: Box<[usize]>,
    pub is_refused: bool,
}

/// What past calls say about rules.
#[derive(Default)]
pub(super) struct Evidence<'a> {
    pub candidates: Vec<Candidate>,
    pub stopped: Vec<Stopped<'a>>,
    pub calls: usize,
    pub prompts: usize,
}

/// The state of [`Evidence::gather`].
struct Gathering<'a, 's> {
    evidence: Evidence<'a>,
    situations: &'s [Situation<'a>],
    mask: &'s str,
    ids: FxHashMap<(Offer, Option<Box<str>>), CandidateId>,
}

impl<'a> Evidence<'a> {
    pub fn gather(situations: &[Situation<'a>], mask: &str) -> Self {
        let mut gathering =
            Gathering { evidence: Self::default(), situations, mask, ids: FxHashMap::default() };
        for (at, situation) in situations.iter().enumerate() {
            let block = strict_block(situation);
            situation
                .calls
                .iter()
                .for_each(|(json, call, tally)| gathering.add(at, &block, json, &call, tally));
        }
        let mut evidence = gathering.evidence;
        evidence.heed_refusals();
        evidence
    }

    /// The widest candidate for an action that is still in the running.
    pub fn widest(&self, ladder: &Ladder) -> Option<CandidateId> {
        ladder.iter().rev().copied().find(|id| !self.candidates[*id].is_banned)
    }

    /// The calls that speak for rules which are still in the running.
    pub fn hopeful(&self) -> impl Iterator<Item = &Stopped<'a>> {
        self.stopped.iter().filter(|call| {
            !call.needs.is_empty() && call.needs.iter().all(|ladder| self.widest(ladder).is_some())
        })
    }

    /// The prompts that no rule is offered for.
    pub fn withheld(&self) -> usize {
        self.prompts - self.hopeful().map(|call| call.prompts).sum::<usize>()
    }

    /// Nobody says which part of a line they refuse. It is taken to be the parts that nothing else speaks for, and if
    /// there are none, all of it. So refusing `make test && rm -rf ~` says nothing against `make test`.
    fn heed_refusals(&mut self) {
        let Self { candidates, stopped, .. } = self;
        for call in stopped.iter_mut().filter(|call| call.is_refused) {
            let is_unusual = |ladder: &Ladder| ladder.iter().all(|id| candidates[*id].situation.is_none());
            let has_unusual = call.needs.iter().any(is_unusual);
            let parts = std::mem::take(&mut call.barred).into_iter().zip(std::mem::take(&mut call.needs));
            let (barred, ladders): (Vec<_>, Vec<_>) =
                parts.filter(|(_, ladder)| !has_unusual || is_unusual(ladder)).unzip();
            ladders.into_iter().flatten().for_each(|id| candidates[id].is_banned = true);
            call.barred = barred.into();
        }
    }
}

impl<'a> Gathering<'a, '_> {
    fn add(&mut self, situation: usize, block: &Option<Box<str>>, json: &'a str, call: &Call, tally: &Tally) {
        let evaluator = self.situations[situation].evaluator();
        let reading = evaluator.read(call);
        let judgement = evaluator.judge(call, &reading);
        let (is_refused, pauses) = (tally.is_refused, judgement.verdict == Verdict::Ask);
        self.evidence.calls += tally.count();
        self.evidence.prompts += if pauses { tally.count() } else { 0 };
        let stopped = || {
            let actions = reading.actions.iter().zip(&judgement.rulings).enumerate();
            actions.filter(|(_, (_, ruling))| ruling.verdict() != Verdict::Allow)
        };
        let can_run = pauses && stopped().all(|(_, (_, ruling))| can_be_allowed(ruling, &evaluator));
        if !can_run && !is_refused {
            return;
        }
        // What stood in the place of a mask is unknown, so nobody can say what a rule would have done with it.
        let is_masked = json.contains(self.mask);
        let (mut ladders, mut barred) = (Vec::new(), Vec::new());
        for (at, (action, ruling)) in stopped() {
            let is_risky = is_risky(action, ruling, call, &reading, &evaluator);
            barred.extend((is_risky || is_refused).then_some(at));
            ladders.push(if is_risky { Vec::new() } else { offers(action, call, &reading, &evaluator) });
        }
        let speaks_for = !(is_refused || is_masked || judgement.model_grade == Some(Grade::High))
            && ladders.iter().all(|ladder| !ladder.is_empty());
        let ladders = ladders.into_iter().filter(|_| speaks_for || is_refused);
        let mut intern = |offer| self.candidate(offer, block, speaks_for.then_some(situation));
        let needs = ladders.map(|ladder| ladder.into_iter().map(&mut intern).collect()).collect();
        let prompts = if is_masked { 0 } else { tally.count() };
        self.evidence.stopped.push(Stopped {
            situation,
            json,
            prompts,
            needs,
            barred: barred.into(),
            is_refused,
        });
    }

    /// The candidate for an offer, which `situation` speaks for.
    fn candidate(&mut self, offer: Offer, block: &Option<Box<str>>, situation: Option<usize>) -> CandidateId {
        let candidates = &mut self.evidence.candidates;
        let id = *self.ids.entry((offer, block.clone())).or_insert_with_key(|key| {
            let (offer, block) = key.clone();
            let (is_one_projects, is_one_agents) = (true, true);
            candidates.push(Candidate {
                offer,
                block,
                situation: None,
                is_one_projects,
                is_one_agents,
                is_banned: false,
            });
            candidates.len() - 1
        });
        if let Some(at) = situation {
            let candidate = &mut candidates[id];
            let (first, this) =
                (&self.situations[*candidate.situation.get_or_insert(at)], &self.situations[at]);
            candidate.is_one_projects &= first.checkout == this.checkout;
            candidate.is_one_agents &= first.standing.agent == this.standing.agent;
        }
        id
    }
}

fn strict_block(situation: &Situation<'_>) -> Option<Box<str>> {
    let (standing, modes) = (&situation.standing, &situation.policy.modes);
    let strict = standing.modes.iter().find(|held| held.hold == Hold::Fully && modes[held.mode].strict)?;
    Some(match standing.agent.as_str() {
        "" => format!("mode {}", modes[strict.mode].name).into(),
        agent => agent_block(agent).into(),
    })
}
