//! The state of reading one call: the actions so far, and what earlier commands did to later ones.

use super::value::{Argument, Value};
use super::{Action, Catalog, Disk, Effect, Grade, PathTarget, Place, Reading, Target, path};
use crate::finding::Span;
use crate::limits;

/// Copies, links and downloads of one line that are remembered.
const MOST_REMEMBERED: usize = 256;

/// What a call is read against.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// What tools and programs do.
    pub catalog: &'a Catalog,
    /// Where the project and the home folders are.
    pub place: &'a Place,
    /// The disk.
    pub disk: &'a dyn Disk,
}

pub(super) struct Reader<'a> {
    pub around: Surroundings<'a>,
    pub reading: Reading,
    /// Whether this is a `run` pattern, whose words stand as they are.
    pub is_pattern: bool,
    /// The call's own shell line, which spans lie in.
    pub line: &'a str,
    /// How often something from the network has been seen. If it grows while a command is read, its output is tainted.
    pub fetches: usize,
    /// How often a command might not have printed what it says. If it grows in a substitution, that has no known text.
    pub output_doubts: usize,
    /// Wrappers, shells and compound commands that the current command lies in.
    pub depth: usize,
    /// Loops over a glob that the current command lies in.
    pub glob_loops: usize,
    /// Whether standard output or error may have been pointed at a file that was opened for reading.
    pub streams_moved: bool,
    /// Each destination of a copy, move or link, with its source if that is known.
    pub copies: Vec<(String, Option<String>)>,
    pub downloads: Vec<String>,
    /// Folder entries that globs may still look at.
    pub entries_left: usize,
    steps: usize,
}

impl<'a> Reader<'a> {
    pub fn new(around: Surroundings<'a>) -> Self {
        let (copies, downloads, reading, entries_left) =
            (Vec::new(), Vec::new(), Reading::default(), limits::WALK_ENTRIES);
        Self {
            around,
            reading,
            is_pattern: false,
            line: "",
            fetches: 0,
            output_doubts: 0,
            depth: 0,
            glob_loops: 0,
            streams_moved: false,
            copies,
            downloads,
            entries_left,
            steps: 0,
        }
    }

    /// Counts work. Once this is `false` the call is refused, and there is no need to go on.
    pub fn step(&mut self, steps: usize) -> bool {
        self.steps += steps;
        if self.steps > limits::SHELL_STEPS {
            self.refuse(|| format!("the command takes more than {} words to follow", limits::SHELL_STEPS));
        }
        self.reading.past_limit.is_none()
    }

    pub fn refuse(&mut self, why: impl FnOnce() -> String) {
        self.reading.past_limit.get_or_insert_with(why);
    }

    /// Goes one level further in, unless that is too deep. The caller takes one off `depth` again.
    pub fn enter(&mut self) -> bool {
        let fits = self.depth < limits::NESTING;
        if fits {
            self.depth += 1;
        } else {
            self.refuse(|| format!("the command is nested more than {} deep", limits::NESTING));
        }
        fits
    }

    /// Records that some part of the line could be anything.
    pub fn unparsed(&mut self, span: Span, why: &str) {
        let action = Action::new(Effect::Exec, Target::Absent);
        self.push(Action {
            grade: Grade::High,
            span: Some(span),
            unparsed: true,
            remark: Some(why.into()),
            ..action
        });
    }

    /// Records an action, and the same action on the source of whatever its path was copied from.
    pub fn push(&mut self, action: Action) {
        let seen_on_network = action.effect == Effect::Fetch || action.effect == Effect::Send;
        self.fetches += usize::from(
            seen_on_network
                || action.effect == Effect::Read
                    && action.path().is_some_and(|path| self.is_downloaded(&path.written)),
        );
        let first = self.reading.actions.len();
        self.reading.actions.push(action);
        // The newest copy comes first, so that a chain of copies is followed and a cycle ends.
        for index in (0..self.copies.len()).rev() {
            for at in first..self.reading.actions.len() {
                let Some(target) =
                    self.reading.actions[at].path().and_then(|path| through_copy(path, &self.copies[index]))
                else {
                    continue;
                };
                if !self.reading.actions[first..].iter().any(|seen| seen.target == target) && self.step(1) {
                    let remark = Some("an earlier command copies or links it to this path".into());
                    self.reading.actions.push(Action { target, remark, ..self.reading.actions[at].clone() });
                }
            }
        }
    }

    pub fn remember_copy(&mut self, destination: String, source: Option<String>) {
        if self.copies.len() >= MOST_REMEMBERED {
            self.copies = vec![("/".into(), None)];
        }
        let copy = (destination, source);
        if !self.copies.contains(&copy) {
            self.copies.push(copy);
        }
    }

    /// Takes what the actions from `first` on write for downloads.
    pub fn remember_downloads(&mut self, first: usize) {
        let written = self.reading.actions[first..].iter().filter(|action| action.effect == Effect::Write);
        let unknown = &self.around.place.project;
        self.downloads.extend(written.filter_map(|action| {
            if action.target == Target::Unknown {
                Some(unknown.clone())
            } else {
                action.path().map(|path| path.written.clone())
            }
        }));
        if self.downloads.len() > MOST_REMEMBERED {
            self.downloads = vec!["/".into()];
        }
    }

    pub fn is_downloaded(&self, path: &str) -> bool {
        self.downloads.iter().any(|download| path::beneath(path, download).is_some())
    }

    /// The action that stands for showing the environment.
    pub fn environment(&self) -> Action {
        let environ = "/proc/self/environ";
        Action::new(Effect::Read, Target::Path(PathTarget::resolved(environ.into(), environ.into())))
    }

    /// What a path names as seen from `folder`; `None` for `/dev/null` and the standard streams.
    pub fn path_target(&self, effect: Effect, text: &str, folder: Option<&str>) -> Option<Target> {
        // A name that is not text has lost its bytes on the way here. In a pattern, a NUL is part of its `~`.
        let base = folder
            .or(text.starts_with('/').then_some("/"))
            .filter(|_| self.is_pattern || !text.contains(['\0', char::REPLACEMENT_CHARACTER]));
        let Some(base) = base else { return Some(Target::Unknown) };
        let target = PathTarget::new(base, text);
        if !target.written.starts_with("/dev/")
            && !target.written.starts_with("/proc/")
            && !text.contains("..")
        {
            return Some(Target::Path(target));
        }
        let changes = !effect.only_looks();
        let raw = if text.starts_with('/') { text.to_owned() } else { format!("{base}/{text}") };
        let names: Vec<&str> = path::names(&raw).filter(|name| *name != ".").collect();
        // These lead wherever the shell's descriptors and folder do, which apx's own do not.
        let is_the_shells = |names: &[&str]| {
            matches!(
                names,
                ["dev", "fd" | "stdin" | "stdout" | "stderr", ..]
                    | ["proc", _, "cwd" | "root" | "fd" | "task" | "map_files", _, ..]
            )
        };
        match names.as_slice() {
            _ if effect == Effect::Delete && names.len() == 2 => Some(Target::Path(target)),
            ["dev", "null" | "zero" | "full" | "random" | "urandom"] => None,
            ["dev", "stdout" | "stderr"] | ["dev", "fd", "1" | "2"] if !self.streams_moved => None,
            ["dev", "stdin" | "tty"] | ["dev", "fd", _] if !changes => None,
            _ if is_the_shells(&names)
                || is_the_shells(&path::names(&target.written).collect::<Vec<_>>()) =>
            {
                Some(Target::Unknown)
            }
            _ => Some(Target::Path(target)),
        }
    }

    /// The targets that a value names as seen from `folder`.
    pub fn path_targets(
        &self,
        effect: Effect,
        value: &Value,
        folder: Option<&str>,
    ) -> smallvec::SmallVec<[Target; 1]> {
        match value {
            Value::Text(text) if text.is_empty() => Default::default(),
            Value::Text(text) => self.path_target(effect, text, folder).into_iter().collect(),
            Value::Files(files) if files.relative_to.as_deref().is_none_or(|from| Some(from) == folder) => {
                files.roots.iter().cloned().map(Target::Path).collect()
            }
            Value::Unknown(unknown) if unknown.prefix == PIPE => Default::default(),
            _ => [Target::Unknown].into(),
        }
    }

    /// A glob that matches nothing also stands for its name without the stars, so that `cat .env*` is judged alike everywhere.
    pub fn unstarred(argument: &Argument) -> Option<String> {
        let text = argument.text().filter(|text| argument.globbed && path::file_name(text).contains('*'))?;
        let bare = path::file_name(text).replace('*', "");
        let folder = &text[..text.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1)];
        (!path::file_name(text).starts_with('*') && !matches!(bare.as_str(), "." | ".."))
            .then(|| format!("{folder}{bare}"))
    }
}

/// The known start of the word that a process substitution becomes. No text can spell it.
pub(super) const PIPE: &str = "/dev/fd/\0";

/// What `path` is as the source of `copy`, if it is its destination, lies beneath it, or walks over it.
fn through_copy(path: &PathTarget, (destination, source): &(String, Option<String>)) -> Option<Target> {
    let walks_over = || path.tree.as_ref().and(path::beneath(destination, &path.written)).map(|_| "");
    let rest = path
        .climbing()
        .and_then(|raw| path::beneath(raw, destination))
        .or_else(|| path::beneath(&path.written, destination))
        .or_else(walks_over)?;
    let Some(source) = source else { return Some(Target::Unknown) };
    let mut through = PathTarget::new(source, rest);
    through.tree = path.tree.clone();
    Some(Target::Path(through))
}
