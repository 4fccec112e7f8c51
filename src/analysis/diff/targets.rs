//! Projects, paths and names that match all the patterns of a sketch.

use super::atoms::Shape;
use super::sketch::Sketch;
use crate::action::{Disk, FileKind, Place, TargetKind, path, wildcard};
use crate::policy::pattern::{Anchor, PathPattern};

/// The home folder of examples. No pattern is likely to name it, so an example holds in any other.
const HOME: &str = "/.examples/.user";
/// Their project, unless a block calls for another.
const PROJECT: &str = "/.examples/.user/.project";
/// Patterns of one sketch that are each tried as the start of a path.
const MOST_STARTS: usize = 4;

/// The folders that examples are judged in. With no `project`, an example has no `cwd`.
pub fn place(project: Option<&str>) -> Place {
    Place { project: project.unwrap_or(PROJECT).into(), home: HOME.into(), apx_home: format!("{HOME}/.apx") }
}

/// A disk with only the files that mark a project and a home of apx.
pub struct UsualDisk([String; 3]);

impl UsualDisk {
    /// The one for these folders.
    pub fn new(place: &Place) -> Self {
        let files = [
            (&place.project, ".apc/project.json"),
            (&place.project, ".git/config"),
            (&place.apx_home, "config.json"),
        ];
        Self(files.map(|(folder, file)| path::join(folder, file)))
    }
}

impl Disk for UsualDisk {
    fn kind(&self, path: &str) -> Option<FileKind> {
        let rest = self.0.iter().find_map(|file| path::beneath(file, path))?;
        Some(if rest.is_empty() { FileKind::File } else { FileKind::Folder })
    }

    fn link(&self, _: &str) -> Option<String> {
        None
    }

    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, FileKind) -> bool) {
        let mut names = self.0.iter().filter_map(|file| path::names(path::beneath(file, folder)?).next());
        names.all(|name| self.kind(&path::join(folder, name)).is_some_and(|kind| visit(name, kind)));
    }

    fn text(&self, _: &str) -> Option<String> {
        None
    }

    fn folds_case(&self) -> bool {
        false
    }
}

/// A pattern's fixed start.
pub fn start(pattern: &PathPattern, place: &Place) -> String {
    path::join(pattern.anchor.folder(place), &pattern.fixed)
}

/// Paths that lie in as many of `patterns` as they can. One that may lie anywhere is put into `folder`.
fn merged(patterns: &[&PathPattern], folder: &str, place: &Place) -> Vec<String> {
    let is_placed = |pattern: &&&PathPattern| {
        !pattern.fixed.is_empty() || !pattern.is_at_any_depth() && pattern.anchor != Anchor::Root
    };
    let starts = patterns
        .iter()
        .filter(is_placed)
        .filter_map(|pattern| pattern.example(&start(pattern, place), None, false));
    let mut paths: Vec<String> = starts.take(MOST_STARTS).collect();
    if paths.is_empty() {
        paths.push(folder.into());
    }
    for (path, pattern) in
        (0..paths.len()).flat_map(|path| patterns.iter().map(move |pattern| (path, pattern)))
    {
        if !pattern.covers(place, &paths[path], false)
            && let Some(deeper) = pattern.example(&start(pattern, place), Some(&paths[path]), false)
        {
            paths[path] = deeper;
        }
    }
    paths.sort_by_key(|path| patterns.iter().filter(|pattern| !pattern.covers(place, path, false)).count());
    paths.dedup();
    paths
}

/// Texts that might match all of some patterns in which only `*` is special.
pub fn names<'a>(patterns: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let mut names: Vec<String> =
        patterns.clone().take(MOST_STARTS).map(|pattern| pattern.replace('*', "x")).collect();
    for one in patterns.clone().take(MOST_STARTS).filter(|pattern| pattern.contains('*')) {
        names.push(one.replace('*', "y.z"));
        for other in patterns.clone().take(MOST_STARTS).filter(|other| *other != one) {
            names.extend(
                other
                    .split(['*', '/'])
                    .filter(|piece| !piece.is_empty())
                    .map(|piece| one.replace('*', piece)),
            );
        }
    }
    names.sort_by_key(|name| patterns.clone().filter(|pattern| !wildcard::star(pattern, name)).count());
    names.truncate(MOST_STARTS);
    names
}

impl Sketch<'_> {
    fn paths(&self) -> Vec<&PathPattern> {
        self.shapes
            .iter()
            .filter_map(|shape| if let Shape::Path(path) = shape { Some(*path) } else { None })
            .collect()
    }

    /// The projects to try. With `is_thorough`, also those that lie elsewhere than in the home folder.
    pub fn projects(&self, is_thorough: bool) -> Vec<Option<String>> {
        let usual = place(None);
        let blocks = self.shapes.iter().filter_map(|shape| match shape {
            Shape::Block(folder) => Some(*folder),
            Shape::Folder(folder) => Some(folder),
            _ => None,
        });
        let blocks: Vec<&PathPattern> = blocks.collect();
        if !blocks.is_empty() {
            let folders = merged(&blocks, HOME, &usual).into_iter();
            let both = folders.flat_map(|folder| [path::join(&folder, "project"), folder].into_iter().rev());
            return both
                .filter(|folder| self.untrusted || path::beneath(HOME, folder).is_none())
                .map(Some)
                .collect();
        } else if self.untrusted {
            return vec![Some(HOME.into()), Some("/".into())];
        }
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.paths().into_iter().partition(|path| path.anchor == Anchor::Project);
        let mut projects = vec![None];
        // The operands of a command start from the project too.
        let has_command = self.shapes.iter().any(|shape| matches!(shape, Shape::Run(_)));
        if is_thorough && (!inside.is_empty() || has_command && !outside.is_empty()) {
            let above = merged(&outside, "/srv", &usual).into_iter().take(1);
            projects.extend(above.map(|above| Some(path::join(&above, "project"))));
        }
        projects
    }

    /// Targets for its effect, as a call would write them.
    pub fn targets(&self, place: &Place) -> Vec<String> {
        match self.effect.target_kind() {
            Some(TargetKind::Host) => {
                let hosts = self
                    .shapes
                    .iter()
                    .filter_map(|shape| if let Shape::Host(host) = shape { Some(*host) } else { None });
                let port = hosts.clone().find_map(|host| host.port);
                let mut names = names(hosts.map(|host| host.name.as_str()));
                if names.iter().all(|name| !name.contains('.') && name.len() < 4) {
                    names.splice(..0, ["example.com".into(), "localhost".into()]);
                }
                let urls =
                    names.into_iter().map(|name| if name.contains(':') { format!("[{name}]") } else { name });
                urls.flat_map(|name| {
                    let own = port
                        .map_or_else(|| format!("https://{name}/"), |port| format!("https://{name}:{port}/"));
                    [own, format!("https://{name}:8443/")]
                })
                .collect()
            }
            Some(TargetKind::Mcp) => {
                let mut names = names(
                    self.shapes
                        .iter()
                        .filter_map(|shape| if let Shape::Mcp(name) = shape { Some(*name) } else { None }),
                );
                names.extend(names.is_empty().then(|| "server/tool".into()));
                names
            }
            Some(TargetKind::Path) | None => {
                let (patterns, mut paths) = (self.paths(), Vec::new());
                let folders = [&place.project, &place.home, "/srv"];
                for path in folders.into_iter().flat_map(|folder| merged(&patterns, folder, place)) {
                    let is_a_file = path::file_name(&path).contains('.') && !folders.contains(&path.as_str());
                    let mut both = [path::join(&path, "file"), path];
                    both.rotate_left(usize::from(is_a_file));
                    for path in both.map(|path| written(&path, place)) {
                        paths.extend(
                            (!paths.contains(&path) && !path.starts_with("/.examples")).then_some(path),
                        );
                    }
                }
                paths
            }
        }
    }
}

/// A path from the project or from `~`, in a spelling that no tool takes for anything else.
pub fn written(path: &str, place: &Place) -> String {
    let short = place.shorten(path);
    let is_inside =
        path::beneath(path, &place.project).is_some() && place.project != place.home && place.project != "/";
    if is_inside && short.starts_with(['-', '~', '$']) { format!("./{short}") } else { short }
}
