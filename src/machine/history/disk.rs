//! The real disk, asked once about each path. Past calls name the same few folders again and again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::action::{Disk, FileKind, Str, path};
use crate::limits;
use crate::machine::disk::RealDisk;

type Listing = Rc<[(Str, FileKind)]>;

/// What the disk has answered.
#[derive(Debug, Default)]
pub(super) struct Memory {
    kinds: RefCell<FxHashMap<Box<str>, Option<FileKind>>>,
    listings: RefCell<FxHashMap<Box<str>, Listing>>,
    texts: RefCell<FxHashMap<Box<str>, Option<String>>>,
    /// Paths that are held, in all of these.
    paths: Cell<usize>,
}

pub(super) struct RememberedDisk<'a> {
    pub disk: RealDisk,
    pub memory: &'a Memory,
}

impl RememberedDisk<'_> {
    /// The answer about `path`. `ask` gives it with the number of paths that it holds.
    fn recall<T: Clone>(
        &self,
        answers: &RefCell<FxHashMap<Box<str>, T>>,
        path: &str,
        ask: impl FnOnce() -> (T, usize),
    ) -> T {
        if let Some(known) = answers.borrow().get(path) {
            return known.clone();
        }
        let ((answer, size), held) = (ask(), self.memory.paths.get());
        if held + size <= limits::WALK_ENTRIES {
            self.memory.paths.set(held + size);
            answers.borrow_mut().insert(path.into(), answer.clone());
        }
        answer
    }
}

impl Disk for RememberedDisk<'_> {
    fn kind(&self, path: &str) -> Option<FileKind> {
        let is_under_nothing = self.memory.kinds.borrow().get(path::parent(path)) == Some(&None);
        if is_under_nothing {
            None
        } else {
            self.recall(&self.memory.kinds, path, || (self.disk.kind(path), 1))
        }
    }

    fn link(&self, path: &str) -> Option<String> {
        self.kind(path).filter(|kind| *kind == FileKind::Link).and_then(|_| self.disk.link(path))
    }

    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, FileKind) -> bool) {
        let listing = self.recall(&self.memory.listings, folder, || {
            let mut entries = Vec::new();
            self.disk.list(folder, &mut |name, kind| {
                entries.push((name.into(), kind));
                // One more than any call looks at, so that it still finds the folder too large.
                entries.len() <= limits::WALK_ENTRIES
            });
            let size = entries.len() + 1;
            (entries.into(), size)
        });
        listing.iter().all(|(name, kind)| visit(name, *kind));
    }

    fn text(&self, path: &str) -> Option<String> {
        self.recall(&self.memory.texts, path, || (self.disk.text(path), 1))
    }

    fn folds_case(&self) -> bool {
        self.disk.folds_case()
    }
}
