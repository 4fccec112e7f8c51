//! The walk that a recursive program makes: what it keeps, and what it passes over.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;

use super::{Disk, FileKind, Str, Truth, path, wildcard};

/// How a program walks a folder. The default takes in everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    /// The entries that it acts on.
    pub(super) keep: Option<Test>,
    /// The folders that it does not enter.
    pub(super) prune: Option<Test>,
    /// The entries that it takes even if they are hidden or ignored.
    pub(super) force: Option<Test>,
    pub(super) skip_hidden: bool,
    pub(super) skip_ignored: bool,
    pub(super) follow: bool,
    pub(super) depth: Option<usize>,
    /// The entries go to another program, which opens what a link leads to.
    pub(super) handed: bool,
    /// That program recurses in its turn, so a folder that is kept is kept whole.
    pub(super) deep: bool,
    /// The root as it was typed, which tests of a path start with.
    pub(super) shown: Str,
    /// For a copy, the folder whose entries will appear beneath the root.
    pub(super) copied_from: Option<String>,
}

/// A question about an entry.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    Fixed(Truth),
    Name { glob: Str, fold: bool },
    Path { glob: Str, fold: bool },
    Kind(FileKind),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// An entry that a walk acts on.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// Its path beneath the root as written.
    pub written: &'a str,
    /// Its real path.
    pub real: &'a str,
    /// Whether it is a folder.
    pub is_folder: bool,
}

impl Test {
    pub(super) fn name(glob: &str) -> Self {
        Self::Name { glob: glob.into(), fold: false }
    }

    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    fn holds(&self, shown: &str, kind: FileKind) -> Truth {
        match self {
            Self::Fixed(truth) => *truth,
            Self::Name { glob, fold } => wildcard::glob(glob, path::file_name(shown), *fold).into(),
            Self::Path { glob, fold } => wildcard::glob(glob, shown, *fold).into(),
            Self::Kind(wanted) => (*wanted == kind).into(),
            Self::Not(test) => !test.holds(shown, kind),
            Self::All(tests) => Truth::all(tests.iter().map(|test| test.holds(shown, kind))),
            Self::Any(tests) => Truth::any(tests.iter().map(|test| test.holds(shown, kind))),
        }
    }

    fn sought<'a>(&'a self, names: &mut Vec<&'a str>) {
        match self {
            Self::Name { glob, .. } => names.push(glob),
            Self::All(tests) | Self::Any(tests) => tests.iter().for_each(|test| test.sought(names)),
            _ => {}
        }
    }
}

impl Tree {
    /// Whether it takes in all that lies beneath its root, whatever that is.
    pub fn is_whole(&self) -> bool {
        self.keep.is_none()
            && self.prune.is_none()
            && self.depth.is_none()
            && !self.skip_hidden
            && !self.skip_ignored
            && self.copied_from.is_none()
    }

    /// The same walk, but passing over what git ignores.
    pub fn without_ignored(&self) -> Self {
        Self { skip_ignored: true, force: None, ..self.clone() }
    }

    /// Whether it can leave its root through a link.
    pub fn follows_links(&self) -> bool {
        self.follow
    }

    /// The names that it asks for, without their stars. Like a glob that matches nothing, they stand for themselves.
    pub fn sought_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.keep.iter().for_each(|keep| keep.sought(&mut names));
        let names = names.into_iter().map(|name| name.replace('*', ""));
        names.filter(|name| !name.contains('/') && !matches!(name.as_str(), "" | "." | "..")).collect()
    }

    /// Visits the entries beneath a root, in the folders that `enters` wants by their written path. Each entry that is
    /// looked at takes one from `budget`; `false` if that ran out.
    pub fn walk(
        &self,
        (written, real): (&str, &str),
        disk: &dyn Disk,
        budget: &mut usize,
        enters: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Found<'_>),
    ) -> bool {
        let start = self
            .copied_from
            .as_deref()
            .map_or_else(|| real.to_owned(), |source| path::real(source, "/", disk));
        if disk.kind(&start) != Some(FileKind::Folder) {
            return true;
        }
        let mut walk =
            Walk { tree: self, disk, ignores: Vec::new(), in_checkout: false, entered: FxHashSet::default() };
        let ignore = walk.ignores_above(&start);
        let whole = self.deep
            && self.keep.as_ref().is_some_and(|keep| keep.holds(&self.shown, FileKind::Folder) != Truth::No);
        let mut folders = vec![Folder { relative: String::new(), real: start, depth: 1, ignore, whole }];
        let mut paths = [written, real, &self.shown].map(|root| (root, String::new()));
        while let Some(mut folder) = folders.pop() {
            folder.ignore = walk.ignores_in(&folder.real, folder.ignore);
            let mut on_disk = String::new();
            disk.list(&folder.real, &mut |name, mut kind| {
                let Some(left) = budget.checked_sub(1) else { return false };
                *budget = left;
                for (root, path) in &mut paths {
                    rebuild(path, root, &[&folder.relative, name]);
                }
                let [(_, written), (_, copy), (_, shown)] = &paths;
                rebuild(&mut on_disk, &folder.real, &[name]);
                if !folder.whole && walk.passes_over(&folder, &on_disk, shown, kind) {
                    return true;
                }
                let is_link = kind == FileKind::Link;
                if is_link && self.follow {
                    on_disk = path::real(&on_disk, &folder.real, disk);
                    kind = disk.kind(&on_disk).unwrap_or(kind);
                }
                let kept = folder.whole
                    || self.keep.as_ref().is_none_or(|keep| keep.holds(shown, kind) != Truth::No);
                let whole = kept && self.deep;
                if kept {
                    if kind == FileKind::Link && self.handed {
                        on_disk = path::real(&on_disk, &folder.real, disk);
                    }
                    let real = if self.copied_from.is_some() { copy } else { &on_disk };
                    visit(Found { written, real, is_folder: kind == FileKind::Folder });
                }
                if kind == FileKind::Folder
                    && (whole || self.depth.is_none_or(|deepest| folder.depth < deepest))
                    && (whole
                        || self.prune.as_ref().is_none_or(|prune| prune.holds(shown, kind) != Truth::Yes))
                    && enters(written)
                    && (!is_link || walk.entered.insert(on_disk.clone()))
                {
                    let relative = if folder.relative.is_empty() {
                        name.to_owned()
                    } else {
                        format!("{}/{name}", folder.relative)
                    };
                    folders.push(Folder {
                        relative,
                        real: on_disk.clone(),
                        depth: folder.depth + 1,
                        ignore: folder.ignore,
                        whole,
                    });
                }
                true
            });
            if *budget == 0 {
                return false;
            }
        }
        true
    }
}

fn rebuild(path: &mut String, root: &str, names: &[&str]) {
    path.clear();
    path.push_str(root);
    names.iter().filter(|name| !name.is_empty()).for_each(|name| path::push(path, name));
}

struct Folder {
    relative: String,
    real: String,
    depth: usize,
    /// The nearest ignore file, in [`Walk::ignores`].
    ignore: Option<usize>,
    /// Whether no filter applies beneath it.
    whole: bool,
}

struct Walk<'a> {
    tree: &'a Tree,
    disk: &'a dyn Disk,
    /// Each folder's ignore rules, with those of the folder above.
    ignores: Vec<(Gitignore, Option<usize>)>,
    in_checkout: bool,
    /// Folders reached through a link, which may form a loop.
    entered: FxHashSet<String>,
}

impl Walk<'_> {
    fn ignores_above(&mut self, root: &str) -> Option<usize> {
        let top = path::checkout(root, self.disk).filter(|_| self.tree.skip_ignored)?;
        self.in_checkout = true;
        let above: Vec<&str> =
            path::ancestors(root).skip(1).take_while(|folder| folder.len() >= top.len()).collect();
        above.into_iter().rev().fold(None, |nearest, folder| self.ignores_in(folder, nearest))
    }

    fn ignores_in(&mut self, folder: &str, above: Option<usize>) -> Option<usize> {
        if !self.tree.skip_ignored {
            return None;
        }
        let mut builder = GitignoreBuilder::new(folder);
        for (file, is_gits) in
            [(".gitignore", true), (".ignore", false), (".rgignore", false), (".fdignore", false)]
        {
            let text = self.disk.text(&path::join(folder, file)).filter(|_| self.in_checkout || !is_gits);
            // Not every program reads the other files, so they count only where they bring something back in.
            for line in
                text.iter().flat_map(|text| text.lines()).filter(|line| is_gits || line.starts_with('!'))
            {
                // The programs skip a line that is no valid glob, too.
                builder.add_line(None, line).ok();
            }
        }
        let Some(rules) = builder.build().ok().filter(|rules| !rules.is_empty()) else { return above };
        self.ignores.push((rules, above));
        Some(self.ignores.len() - 1)
    }

    fn passes_over(&self, folder: &Folder, on_disk: &str, shown: &str, kind: FileKind) -> bool {
        if self.tree.force.as_ref().is_some_and(|force| force.holds(shown, kind) != Truth::No) {
            return false;
        }
        let mut nearest = folder.ignore;
        while let Some((rules, above)) = nearest.and_then(|index| self.ignores.get(index)) {
            match rules.matched(on_disk, kind == FileKind::Folder) {
                ignore::Match::None => nearest = *above,
                found => return found.is_ignore(),
            }
        }
        self.tree.skip_hidden && path::file_name(shown).starts_with('.')
    }
}
