//! Finds the links on the way to many paths. Most share their first folders, so the disk is asked once about each.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::action::{Disk, FileKind, path};

/// What lies on the way to a path.
#[derive(Clone)]
pub(super) enum Way {
    /// No link, and the path is there.
    Plain,
    /// No link, and it is not there.
    Missing,
    /// A link, which makes this the real path.
    Linked(String),
}

/// The ways that are known so far.
pub(super) struct Ways<'a> {
    known: FxHashMap<String, Way>,
    disk: &'a dyn Disk,
}

impl<'a> Ways<'a> {
    /// `project` is a real path.
    pub fn new(project: &str, disk: &'a dyn Disk) -> Self {
        Self { known: ["/", project].into_iter().map(|real| (real.to_owned(), Way::Plain)).collect(), disk }
    }

    pub fn of(&mut self, path: &str) -> Way {
        let mut unknown = SmallVec::<[&str; 8]>::new();
        let nearest = path::ancestors(path).find_map(|above| {
            self.known.get(above).cloned().or_else(|| {
                unknown.push(above);
                None
            })
        });
        let mut way = nearest.unwrap_or(Way::Plain);
        for below in unknown.into_iter().rev() {
            way = match way {
                Way::Missing => break,
                Way::Linked(folder) => {
                    Way::Linked(path::real(&path::join(&folder, path::file_name(below)), &folder, self.disk))
                }
                Way::Plain => match self.disk.kind(below) {
                    None => Way::Missing,
                    Some(FileKind::Link) => Way::Linked(path::real(below, path::parent(below), self.disk)),
                    Some(_) => Way::Plain,
                },
            };
            self.known.insert(below.to_owned(), way.clone());
        }
        way
    }
}
