//! A policy in one project: which blocks apply there, and where its patterns really lead.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::starts::Starts;
use super::walks::Walks;
use super::ways::{Way, Ways};
use crate::action::{Disk, Effect, EmptyDisk, Place, path};
use crate::policy::pattern::{Anchor, PathPattern};
use crate::policy::{PatternId, PatternKind, Policy};

/// All that depends on both the policy and the project, but not on the call.
#[derive(Debug)]
pub struct Site {
    /// The folders that patterns start from.
    pub place: Place,
    /// Whether project patterns may loosen. They may not where the project is only the home folder or `/`.
    pub trusts_project: bool,
    /// The `project` blocks that apply, each with the length of its pattern's fixed start.
    pub projects: Vec<(usize, usize)>,
    /// The project that a git worktree shares its blocks with.
    main_checkout: Option<String>,
    /// Whether the project is each of [`Policy::folders`].
    pub(super) is_folder: Vec<bool>,
    /// For looking, and for changing.
    links: [OnceLock<Links>; 2],
    pub(super) walks: Option<Walks>,
}

/// The patterns whose fixed start is or lies behind a link.
#[derive(Debug, Default)]
pub(super) struct Links {
    /// Each one's real start, and whether it may loosen from there.
    pub starts: FxHashMap<PatternId, (String, bool)>,
    /// Those whose names the real start lacks, so that the index cannot find them by it.
    pub renamed: Vec<PatternId>,
    /// All the starts, once a folder is looked beneath.
    pub sorted: OnceLock<Starts>,
}

impl Site {
    /// `main_checkout` is the project that a git worktree shares its block with.
    pub fn new(policy: &Policy, place: Place, main_checkout: Option<&str>, disk: &dyn Disk) -> Self {
        Self::among(0..policy.projects.len(), policy, place, main_checkout, disk)
    }

    /// On a disk with no links, where the index can tell which blocks may apply.
    pub fn imagined(policy: &Policy, place: Place) -> Self {
        let mut blocks = BTreeSet::new();
        policy.index.for_project(&place.project, &mut |id| _ = blocks.insert(id));
        Self::among(blocks.into_iter(), policy, place, None, &EmptyDisk)
    }

    fn among(
        blocks: impl Iterator<Item = usize>,
        policy: &Policy,
        place: Place,
        main_checkout: Option<&str>,
        disk: &dyn Disk,
    ) -> Self {
        let roots = || [place.project.as_str()].into_iter().chain(main_checkout);
        let real = |pattern: &PathPattern| {
            path::real(&path::join(pattern.anchor.folder(&place), &pattern.fixed), "/", disk)
        };
        let covers = |pattern: &&PathPattern| {
            let start = real(pattern);
            roots()
                .any(|root| pattern.covers_from(&start, "", root, disk.folds_case()))
                .then_some(start.len())
        };
        let projects = blocks
            .filter_map(|id| {
                Some((id, policy.projects[id].folders.iter().filter_map(|pattern| covers(&pattern)).max()?))
            })
            .collect();
        let is_project = |folder: &String| {
            PathPattern::parse(folder).is_ok_and(|patterns| {
                patterns.iter().map(real).any(|folder| roots().any(|root| root == folder))
            })
        };
        let is_folder = policy.folders.iter().map(is_project).collect();
        let trusts_project = place.project != "/" && path::beneath(&place.home, &place.project).is_none();
        Self {
            place,
            trusts_project,
            projects,
            main_checkout: main_checkout.map(str::to_owned),
            is_folder,
            links: Default::default(),
            walks: None,
        }
    }

    /// The same project as another policy sees it.
    pub fn for_policy(&self, policy: &Policy, disk: &dyn Disk) -> Self {
        Self::new(policy, self.place.clone(), self.main_checkout.as_deref(), disk)
            .distrusting(!self.trusts_project)
    }

    /// Says that the project is no real one, so that its patterns only tighten.
    pub fn distrusting(self, distrusts: bool) -> Self {
        Self { trusts_project: self.trusts_project && !distrusts, ..self }
    }

    /// Walks each folder only once, for judging past calls. A gate must not, since files come and go.
    pub fn remembering_walks(self) -> Self {
        Self { walks: Some(Walks::default()), ..self }
    }

    /// Makes the next decision look again at where the patterns lead.
    pub fn forget_links(&mut self) {
        self.links = Default::default();
    }

    pub(super) fn links(&self, policy: &Policy, effect: Effect, disk: &dyn Disk) -> &Links {
        let looks = effect.only_looks();
        self.links[usize::from(looks)].get_or_init(|| {
            let mut links = Links::default();
            let mut ways = Ways::new(&self.place.project, disk);
            for (id, pattern) in policy.patterns.iter().enumerate() {
                let PatternKind::Path(path) = &pattern.kind else { continue };
                if !policy.lists[pattern.list].effects.iter().any(|effect| effect.only_looks() == looks)
                    || path.fixed.is_empty() && matches!(path.anchor, Anchor::Root | Anchor::Project)
                {
                    continue;
                }
                let start = path::join(path.anchor.folder(&self.place), &path.fixed);
                if let Way::Linked(real) = ways.of(&start)
                    && real != start
                {
                    // A link in the repository must not widen what a pattern allows.
                    let is_repositorys = |path: &str| {
                        self.trusts_project
                            && path::beneath(path, &self.place.project).is_some_and(|rest| !rest.is_empty())
                    };
                    let loosens = path.anchor != Anchor::Project
                        && !is_repositorys(&start)
                        && !path::ancestors(&start).skip(1).any(|above| {
                            path::beneath(&path::real(above, "/", disk), &self.place.project).is_some()
                                && self.trusts_project
                        });
                    links.renamed.extend((!real.ends_with(path.fixed.as_str())).then_some(id));
                    links.starts.insert(id, (real, loosens));
                }
            }
            links
        })
    }
}
