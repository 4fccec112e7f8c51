//! Judges what a recursive action reaches beneath its folder, as if each such path had been named.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::hits::{Hits, Matched};
use super::starts::Starts;
use super::walks::{Start, Walked};
use super::{Evaluator, Ruling};
use crate::action::{Effect, PathTarget, Target, path};
use crate::policy::{PatternId, PatternKind};

/// Folders that a walk heads for one by one; with more, it takes in everything.
const MOST_SOUGHT: usize = 64;

impl Evaluator<'_> {
    /// Tightens `ruling` by the paths beneath the action's own. The first `without_path` hits do not depend on the path.
    pub(super) fn look_beneath(
        &self,
        ruling: &mut Ruling,
        mut matched: Matched<'_>,
        without_path: usize,
        budget: &mut usize,
        rule: &dyn Fn(&Matched<'_>) -> Ruling,
    ) {
        let (action, policy, place) = (matched.action, self.policy, &self.site.place);
        let Some((root, tree)) = action
            .path()
            .and_then(|root| Some((root, root.tree.as_ref()?)))
            .filter(|_| policy.index.can_tighten(action.effect))
        else {
            return;
        };
        let (real, fold) = (root.real(place, self.disk), self.disk.folds_case());
        let links = self.site.links(policy, action.effect, self.disk);
        let takes_all = tree.is_whole() && (action.effect == Effect::Delete || action.moved);
        // The folders beneath the root where a pattern starts. With the root itself among them, all of it is walked.
        let (mut sought, mut assumed) = (Vec::new(), Vec::new());
        let mut walks_all = tree.follows_links();
        // Heeds one pattern, and gives whether all is walked.
        let mut heed = |id: PatternId| {
            let pattern = &policy.patterns[id];
            let (PatternKind::Path(path), list) = (&pattern.kind, &policy.lists[pattern.list]) else {
                return walks_all;
            };
            if !list.effects.contains(action.effect) || walks_all && (!takes_all || path.is_at_any_depth()) {
                return walks_all;
            }
            let start = path::join(path.anchor.folder(place), &path.fixed);
            let starts = [Some(start.as_str()), links.starts.get(&id).map(|(start, _)| start.as_str())];
            for (start, folder) in
                starts.into_iter().flatten().flat_map(|start| [(start, real), (start, &root.written)])
            {
                match (
                    path.example(start, Some(folder), fold),
                    path::beneath(start, folder).filter(|rest| !rest.is_empty()),
                ) {
                    (None, _) => {}
                    (Some(example), _) if takes_all && !path.is_at_any_depth() => assumed.push(example),
                    (Some(_), Some(rest)) if sought.len() < MOST_SOUGHT && !fold => {
                        sought.push(path::join(&root.written, rest))
                    }
                    (Some(_), _) => walks_all = true,
                }
            }
            walks_all
        };
        let starts =
            links.sorted.get_or_init(|| Starts::new(policy, place, links, action.effect.only_looks()));
        let folders = [real, &root.written].map(str::to_lowercase);
        let around =
            |at_any_depth| folders.iter().flat_map(move |folder| starts.around(folder, at_any_depth));
        if !around(true).any(&mut heed) || takes_all {
            around(false).collect::<BTreeSet<_>>().into_iter().for_each(|id| _ = heed(id));
        }
        // Paths that match the same patterns get the same ruling, so only the first of them is judged.
        let mut seen = FxHashSet::from_iter([Hits::from_slice(&matched.hits[without_path..])]);
        matched.in_passing = action.effect.only_looks();
        let mut consider = |written: &str, real: &str| {
            let mut hits = Hits::new();
            self.hits_at(action.effect, written, real, &mut hits);
            let is_new = !seen.contains(&hits);
            if is_new {
                matched.hits.truncate(without_path);
                matched.hits.extend_from_slice(&hits);
                seen.insert(hits);
                ruling.tighten(&rule(&matched), || {
                    Target::Path(PathTarget::resolved(written.to_owned(), real.to_owned()))
                });
            }
            is_new
        };
        assumed.iter().for_each(|example| _ = consider(example, example));
        let enters = |folder: &str| {
            walks_all
                || sought
                    .iter()
                    .any(|start| path::beneath(start, folder).or(path::beneath(folder, start)).is_some())
        };
        let memory = self.site.walks.as_ref().map(|walks| {
            let (written, real) = (root.written.clone(), real.to_owned());
            (walks, Start { effect: action.effect, moved: action.moved, written, real, budget: *budget })
        });
        let is_complete = match memory.as_ref().and_then(|(walks, start)| walks.recall(start, tree)) {
            Some(walked) => {
                walked.paths.iter().for_each(|(written, real)| _ = consider(written, real));
                *budget = walked.budget;
                walked.is_complete
            }
            None => {
                let mut paths = Vec::new();
                let is_complete = !walks_all && sought.is_empty()
                    || tree.walk((&root.written, real), self.disk, budget, &enters, &mut |found| {
                        // A folder shows nothing of its own to a read, and one that holds a match is found by that.
                        if (!found.is_folder || action.effect != Effect::Read)
                            && consider(found.written, found.real)
                        {
                            paths.push((found.written.to_owned(), found.real.to_owned()));
                        }
                    });
                if let Some((walks, start)) = memory {
                    walks.keep(start, Walked { tree: tree.clone(), paths, is_complete, budget: *budget });
                }
                is_complete
            }
        };
        if action.effect == Effect::Read {
            tree.sought_names()
                .iter()
                .for_each(|name| _ = consider(&path::join(&root.written, name), &path::join(real, name)));
        }
        if !is_complete {
            matched.hits.truncate(without_path);
            matched.any_target = true;
            ruling.tighten(&rule(&matched), || Target::Unknown);
        }
    }
}

impl Ruling {
    fn tighten(&mut self, inner: &Self, about: impl FnOnce() -> Target) {
        let (at, mut is_used) = (Some(self.beneath.len()), inner.grade > self.grade);
        if is_used {
            (self.grade, self.grade_rule) = (inner.grade, inner.grade_rule);
        }
        for (own, inner) in [(&mut self.mode, inner.mode), (&mut self.floor, inner.floor)] {
            if inner.verdict > own.verdict {
                (*own, is_used) = (super::Ruled { about: at, ..inner }, true);
            }
        }
        self.beneath.extend(is_used.then(about));
    }
}
