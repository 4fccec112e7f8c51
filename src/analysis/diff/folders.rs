//! The one way in which a policy changes what is judged, and not only how.
//!
//! A folder that is deleted or moved is taken to hold a match of each anchored pattern that tightens (`eval::beneath`). So
//! such a pattern can matter even where a wider one gives every named path the same verdict.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::atoms::Shape;
use super::calls::word;
use super::circuit::Answer;
use super::confirm::{Claim, Judge};
use super::model::{Model, NEW};
use super::report::{Changed, Difference, Line};
use super::targets::{self, start};
use crate::action::{Call, Effect, Place, path};
use crate::policy::pattern::PathPattern;
use crate::policy::{PatternId, PatternKind, Policy};

const UNSEEN: &str =
    "a folder that is deleted or moved is taken to hold this path under only one of the policies";

/// A pattern's path, if a deleted folder is taken to hold a match of it.
fn assumed(policy: &Policy, id: PatternId) -> Option<&PathPattern> {
    let list = &policy.lists[policy.patterns[id].list];
    let Shape::Path(path) = Shape::of(&policy.patterns[id], policy) else { return None };
    (list.can_tighten && list.effects.contains(Effect::Delete) && !path.is_at_any_depth()).then_some(path)
}

/// The patterns that match a deleted path: those that can tighten, and the others.
fn hits(policy: &Policy, path: &str, place: &Place) -> [BTreeSet<PatternId>; 2] {
    let mut hits = [BTreeSet::new(), BTreeSet::new()];
    policy.index.for_path(path, &mut |id| {
        let list = &policy.lists[policy.patterns[id].list];
        if matches!(&policy.patterns[id].kind, PatternKind::Path(pattern) if pattern.covers(place, path, false))
            && list.effects.contains(Effect::Delete)
        {
            hits[usize::from(!list.can_tighten)].insert(id);
        }
    });
    hits
}

/// A folder above `held` in which `policy` judges no path as strictly as it would judge `held`.
fn blind_folder<'a>(policy: &Policy, held: &'a str, place: &Place) -> Option<&'a str> {
    let [tightening, loosening] = hits(policy, held, place);
    path::ancestors(held).skip(1).find(|folder| {
        let examples = tightening
            .iter()
            .filter_map(|id| assumed(policy, *id))
            .filter_map(|it| it.example(&start(it, place), Some(folder), false));
        !examples.chain([(*folder).to_owned()]).any(|judged| {
            let hits = hits(policy, &judged, place);
            hits[0] == tightening && hits[1].is_subset(&loosening)
        })
    })
}

/// Where the `strict` policy is stricter about a folder, given that it is so about no named path: examples, and what is left open.
pub fn differences<'p>(
    model: &mut Model<'p>,
    judge: &mut Judge<'p>,
    strict: usize,
) -> (Vec<Difference>, Vec<(Option<Changed>, &'static str)>) {
    let (policy, other, place) = (judge.policies[strict], judge.policies[1 - strict], targets::place(None));
    let keys =
        (0..other.patterns.len()).filter_map(|id| assumed(other, id)).map(|path| Shape::Path(path).key());
    let (mut known, mut examples, mut open) = (keys.collect::<FxHashSet<_>>(), Vec::new(), Vec::new());
    for id in 0..policy.patterns.len() {
        let Some(pattern) = assumed(policy, id).filter(|path| known.insert(Shape::Path(path).key())) else {
            continue;
        };
        let Some(held) = pattern.example(&start(pattern, &place), None, false) else { continue };
        let Some(folder) = blind_folder(other, &held, &place) else { continue };
        let (at, world) = (policy.patterns[id].at, &mut model.world);
        let rule =
            policy.lists[policy.patterns[id].list].rules.first().map_or(at, |rule| policy.rules[*rule].at);
        let change = Some(Changed { added: strict == NEW, line: Line::at(policy, rule) });
        let atom = model.sides[strict].rules.atom(world, id);
        let (is_held, [asks, denies]) = (world.atoms[atom].layers[0], model.sides[strict].verdict.0);
        let wishes = [
            !model.choice.has_card,
            !world.linked,
            !world.untrusted,
            model.choice.by_flag,
            world.effects[Effect::Delete as usize],
        ];
        // The floor pauses every such deletion, so an `ask` shows only with the risk gate off.
        let settings = [[denies, world.risk_gate], [denies, !world.risk_gate], [asks, !world.risk_gate]];
        judge.tried.clear();
        let example = settings.into_iter().find_map(|[verdict, setting]| {
            let answer = model.world.solve_wishing(&[is_held, verdict, setting], &wishes);
            let sketch = (answer == Answer::Possible).then(|| model.sketch(&[atom]))?;
            let folder = word(&targets::written(folder, &place));
            let lines = [format!("rm -r {folder}"), format!("mv {folder} moved")];
            let calls = lines
                .into_iter()
                .filter(|line| !line.contains("/.examples"))
                .map(|line| sketch.dressed(Call::shell(line)));
            judge.first_of(calls.collect(), None, &sketch, Claim { strict, rule: None, is_thorough: true })
        });
        match example {
            Some(example) => examples.push(Difference { change, ..example }),
            None => open.push((change, UNSEEN)),
        }
    }
    (examples, open)
}
