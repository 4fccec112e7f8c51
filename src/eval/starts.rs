//! Finds the path patterns that could match beneath a folder, however many others there are.

use super::site::Links;
use crate::action::{Place, path};
use crate::policy::{PatternId, PatternKind, Policy};

/// The patterns that can tighten, by their fixed start in lower case: the anchored ones, and those at any depth.
#[derive(Debug)]
pub(super) struct Starts([Vec<(String, PatternId)>; 2]);

impl Starts {
    /// Of the patterns for looking, or of those for changing.
    pub fn new(policy: &Policy, place: &Place, links: &Links, looks: bool) -> Self {
        let mut starts = [Vec::new(), Vec::new()];
        for (id, pattern) in policy.patterns.iter().enumerate() {
            let (PatternKind::Path(path), list) = (&pattern.kind, &policy.lists[pattern.list]) else {
                continue;
            };
            if list.can_tighten && list.effects.iter().any(|effect| effect.only_looks() == looks) {
                let written = path::join(path.anchor.folder(place), &path.fixed);
                let both = [&written].into_iter().chain(links.starts.get(&id).map(|(real, _)| real));
                starts[usize::from(path.is_at_any_depth())]
                    .extend(both.map(|start| (start.to_lowercase(), id)));
            }
        }
        starts.iter_mut().for_each(|starts| starts.sort_unstable());
        Self(starts)
    }

    /// Those that start at, above or beneath a folder, which is in lower case.
    pub fn around<'s>(&'s self, folder: &'s str, at_any_depth: bool) -> impl Iterator<Item = PatternId> + 's {
        let starts = &self.0[usize::from(at_any_depth)];
        let from = move |text: &str| &starts[starts.partition_point(|(start, _)| start.as_str() < text)..];
        let above = path::ancestors(folder)
            .skip(1)
            .flat_map(move |above| from(above).iter().take_while(move |(start, _)| start == above));
        above
            .chain(from(folder).iter().take_while(move |(start, _)| start.starts_with(folder)))
            .map(|(_, id)| *id)
    }
}
