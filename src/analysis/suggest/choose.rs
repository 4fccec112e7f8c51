//! Chooses greedily among the candidates, by the prompts that each would save.

use std::collections::{BTreeMap, BTreeSet};

use super::Wanted;
use super::evidence::{CandidateId, Evidence, Ladder};

/// Sets of candidates, each with the prompts that it takes all of them to save.
type Gains = BTreeMap<BTreeSet<CandidateId>, usize>;

/// The candidates to try, the best first.
pub(super) fn choose(evidence: &Evidence<'_>, wanted: Wanted) -> Vec<CandidateId> {
    let (mut gains, mut chosen) = (gains(evidence, wanted), Vec::new());
    while let Some(best) = best(&gains, wanted.rules - chosen.len(), wanted.prompts).cloned() {
        let rest = std::mem::take(&mut gains).into_iter().map(|(set, prompts)| (&set - &best, prompts));
        rest.filter(|(set, _)| !set.is_empty())
            .for_each(|(set, prompts)| *gains.entry(set).or_default() += prompts);
        chosen.extend(best);
    }
    narrowed(evidence, &chosen)
}

fn gains(evidence: &Evidence<'_>, wanted: Wanted) -> Gains {
    let sets = || {
        evidence.hopeful().map(|call| {
            (
                call.needs.iter().filter_map(|ladder| evidence.widest(ladder)).collect::<BTreeSet<_>>(),
                call.prompts,
            )
        })
    };
    let (mut support, mut gains) = (vec![0; evidence.candidates.len()], Gains::new());
    sets().for_each(|(set, prompts)| set.into_iter().for_each(|id| support[id] += prompts));
    let has_a_chance = |set: &BTreeSet<CandidateId>| {
        set.len() <= wanted.rules && set.iter().all(|id| support[*id] >= wanted.prompts)
    };
    sets()
        .filter(|(set, _)| has_a_chance(set))
        .for_each(|(set, prompts)| *gains.entry(set).or_default() += prompts);
    gains
}

/// The set that saves the most for each rule in it. A line such as `git add . && git commit` needs its rules together.
fn best(gains: &Gains, room: usize, least: usize) -> Option<&BTreeSet<CandidateId>> {
    let alone = |id: &CandidateId| gains.get(&BTreeSet::from([*id])).copied().unwrap_or_default();
    let fitting = gains.iter().filter(|(set, _)| set.len() <= room);
    let saved =
        fitting.map(|(set, own)| (set, own + if set.len() > 1 { set.iter().map(alone).sum() } else { 0 }));
    let enough = saved.filter(|(_, saved)| *saved >= least);
    enough
        .min_by(|(one, saves), (other, others)| (others * one.len()).cmp(&(saves * other.len())))
        .map(|(set, _)| set)
}

/// Puts the deepest folder, or the one file, that holds all of its paths in the place of each folder.
fn narrowed(evidence: &Evidence<'_>, chosen: &[CandidateId]) -> Vec<CandidateId> {
    let mut shared: BTreeMap<CandidateId, Ladder> = BTreeMap::new();
    let is_chosen = |ladder: &Ladder| evidence.widest(ladder).is_some_and(|id| chosen.contains(&id));
    for ladder in
        evidence.hopeful().filter(|call| call.needs.iter().all(is_chosen)).flat_map(|call| &call.needs)
    {
        let Some(id) = evidence.widest(ladder) else { continue };
        shared.entry(id).or_insert_with(|| ladder.clone()).retain(|rung| ladder.contains(rung));
    }
    let narrowest = |id: &CandidateId| {
        // A subcommand stays one: its arguments will differ tomorrow, even if they did not so far.
        let rungs = shared.get(id).filter(|_| evidence.candidates[*id].offer.effects.is_empty());
        rungs.into_iter().flatten().copied().find(|rung| !evidence.candidates[*rung].is_banned).unwrap_or(*id)
    };
    chosen.iter().map(narrowest).collect()
}
