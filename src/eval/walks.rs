//! What walks found, for a caller that judges many calls on a disk that does not change.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::action::{Effect, Tree};

/// Entries from which a walk is worth keeping.
const LEAST_ENTRIES: usize = 32;
/// Ways to walk one folder that are kept.
const MOST_TREES: usize = 256;

/// All that decides what a walk finds under one policy, but for its [`Tree`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Start {
    pub effect: Effect,
    pub moved: bool,
    pub written: String,
    pub real: String,
    pub budget: usize,
}

/// The result of one walk.
#[derive(Clone, Debug)]
pub(super) struct Walked {
    pub tree: Arc<Tree>,
    /// The first path, as written and real, of each kind that the patterns tell apart.
    pub paths: Vec<(String, String)>,
    pub is_complete: bool,
    /// What it left of the budget.
    pub budget: usize,
}

#[derive(Debug, Default)]
pub(super) struct Walks(Mutex<FxHashMap<Start, Vec<Walked>>>);

impl Walks {
    pub fn recall(&self, start: &Start, tree: &Tree) -> Option<Walked> {
        self.0.lock().ok()?.get(start)?.iter().find(|walked| *walked.tree == *tree).cloned()
    }

    pub fn keep(&self, start: Start, walked: Walked) {
        if let Some(mut all) = self.0.lock().ok().filter(|_| start.budget >= walked.budget + LEAST_ENTRIES) {
            let kept = all.entry(start).or_default();
            kept.extend((kept.len() < MOST_TREES).then_some(walked));
        }
    }
}
