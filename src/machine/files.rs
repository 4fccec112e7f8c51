//! The one reader of users' files. It remembers what it looked at, so that a later edit is noticed.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Source};

/// Reads files, and records every path that it looked at, present or absent.
#[derive(Debug, Default)]
pub struct Reader {
    seen: FxHashMap<PathBuf, Seen>,
    /// Something was so new when read that another edit could leave the same times on it.
    unsettled: bool,
    /// Unsaved texts by their real paths.
    drafts: FxHashMap<PathBuf, String>,
}

impl Reader {
    /// A reader for which each text stands in for the file at its real path.
    pub fn with_drafts(drafts: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        Self { drafts: drafts.into_iter().collect(), ..Self::default() }
    }

    /// The text of the file at `path`, or `None` if nothing is there. `limit` is in bytes.
    ///
    /// A dangling link on the way, anything but a regular file, and a file that is too large, unreadable or
    /// not text are findings: none of them may pass for a file that says nothing.
    pub fn read(&mut self, path: &Path, limit: usize) -> Result<Option<Arc<Source>>, Finding> {
        if !self.drafts.is_empty()
            && let Some(draft) = self.drafts.get(&real_path(path))
        {
            let source = (draft.len() <= limit).then(|| Source::new(path.to_string_lossy(), draft));
            return source.map(Some).ok_or_else(|| too_large(path, limit));
        }
        self.bytes(path, limit)?.map(|bytes| decode(path, &bytes)).transpose()
    }

    /// The paths in a folder, sorted. There are none if it is absent.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Finding> {
        if self.find(folder, Watch::Contents)?.is_none() {
            return Ok(Vec::new());
        }
        let mut paths: Vec<PathBuf> = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|error| unreadable(folder, &error))?;
        paths.sort();
        Ok(paths)
    }

    /// Whether anything that was looked at may be different now. It costs one system call a path.
    ///
    /// File times move in ticks. If a file was read within a tick of its last change, they cannot show a
    /// further one, so the answer is yes, and the caller loads again with a new reader.
    pub fn changed(&self) -> bool {
        self.unsettled || self.seen.iter().any(|(path, seen)| !seen.still_holds(path))
    }

    /// What is at `path`, watching only that it stays there.
    pub(super) fn probe(&mut self, path: &Path) -> State {
        self.look(path, Watch::Presence)
    }

    pub(super) fn bytes(&mut self, path: &Path, limit: usize) -> Result<Option<Vec<u8>>, Finding> {
        let Some(stamp) = self.find(path, Watch::Contents)? else { return Ok(None) };
        if stamp.kind != Kind::File {
            let what = if stamp.kind == Kind::Folder { "a folder" } else { "a pipe, socket or device" };
            let message = format!("`{}` is {what}, not a file", path.display());
            return Err(about(path, "not-a-file", message, "put a regular file there, or remove it"));
        }
        let most = limit as u64;
        let mut bytes = Vec::new();
        if stamp.size <= most {
            bytes.reserve(stamp.size as usize + 1);
            open(path)
                .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
                .map_err(|error| unreadable(path, &error))?;
        }
        if stamp.size > most || bytes.len() > limit {
            return Err(too_large(path, limit));
        }
        Ok(Some(bytes))
    }

    fn find(&mut self, path: &Path, watch: Watch) -> Result<Option<Stamp>, Finding> {
        for (depth, step) in path.ancestors().enumerate() {
            match self.look(step, if depth == 0 { watch } else { Watch::Presence }) {
                State::Absent => {}
                State::Present(stamp) => return Ok((depth == 0).then_some(stamp)),
                State::Failed(kind) => return Err(unreadable(path, &kind.into())),
                State::Dangling => {
                    let message = format!("`{}` is a link to something that does not exist", step.display());
                    return Err(about(path, "dangling-link", message, "mend the link, or remove it"));
                }
            }
        }
        Ok(None)
    }

    fn look(&mut self, path: &Path, watch: Watch) -> State {
        if let Some(seen) = self.seen.get(path).filter(|seen| seen.watch >= watch) {
            return seen.state;
        }
        let state = State::of(path);
        if let (State::Present(stamp), Watch::Contents) = (state, watch) {
            self.unsettled |= stamp.is_within_a_tick();
        }
        self.seen.insert(path.to_owned(), Seen { state, watch });
        state
    }
}

/// Opens a file for reading without waiting, should a pipe have taken its place.
pub(super) fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// An absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if real.is_symlink() {
            real = fs::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}

/// Bytes as text: UTF-8, or UTF-16 after a byte-order mark. `path` names the source.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<Source>, Finding> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark is valid UTF-8 with a NUL after each letter, and no key in it would be seen.
    let fault = if malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
    let source = Source::new(path.to_string_lossy(), text);
    let Some(at) = fault else { return Ok(source) };
    let (what, help) = if malformed {
        (format!("is not {} text", encoding.name()), "save it as UTF-8")
    } else {
        ("holds a NUL character".to_owned(), "remove it; if the file is UTF-16, save it as UTF-8")
    };
    Err(Finding::error("bad-encoding", &source, at..at, format!("`{}` {what}", path.display()), help))
}

/// An error about a file as a whole.
pub fn about(
    path: &Path,
    code: &'static str,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Finding {
    Finding::error(code, &Source::new(path.to_string_lossy(), ""), 0..0, message, help)
}

/// The finding for a file of more than `limit` bytes.
pub fn too_large(path: &Path, limit: usize) -> Finding {
    let message = format!("`{}` is larger than the limit of {} KiB", path.display(), limit >> 10);
    about(path, "file-too-large", message, "shorten it")
}

/// The finding for a file that someone else wrote between our reading it and our writing it.
pub fn changed_meanwhile(path: &Path, help: &str) -> Finding {
    about(path, "changed-meanwhile", format!("`{}` was changed meanwhile", path.display()), help)
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Finding {
    let message = format!("cannot read `{}`: {}", path.display(), cause(error));
    about(
        path,
        "unreadable-file",
        message,
        "check its permissions, and the folders and links on the way to it",
    )
}

/// Why a system call failed, in the voice of our messages.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Watch {
    /// The times of a folder such as `.git` move all day, and mean nothing to us.
    Presence,
    Contents,
}

#[derive(Debug)]
struct Seen {
    state: State,
    watch: Watch,
}

impl Seen {
    fn still_holds(&self, path: &Path) -> bool {
        match (self.state, State::of(path)) {
            (State::Present(then), State::Present(now)) if self.watch == Watch::Presence => {
                (then.identity, then.kind) == (now.identity, now.kind)
            }
            (then, now) => then == now,
        }
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Absent,
    Dangling,
    Failed(ErrorKind),
    Present(Stamp),
}

impl State {
    fn of(path: &Path) -> Self {
        let (found, missing) = match fs::symlink_metadata(path) {
            Ok(link) if link.is_symlink() => (fs::metadata(path), Self::Dangling),
            found => (found, Self::Absent),
        };
        match found {
            Ok(metadata) => Self::Present(Stamp::of(&metadata)),
            Err(error) if error.kind() == ErrorKind::NotFound => missing,
            Err(error) => Self::Failed(error.kind()),
        }
    }

    /// The kind of what is there, if anything is.
    pub(super) fn kind(self) -> Option<Kind> {
        match self {
            Self::Present(stamp) => Some(stamp.kind),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    File,
    Folder,
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stamp {
    kind: Kind,
    identity: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: Duration,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let kind = match metadata.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::Special,
        };
        Self {
            kind,
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32),
        }
    }

    fn is_within_a_tick(&self) -> bool {
        // A kernel's coarse clock ticks every 10 ms at worst; a file system without fractions, every 2 s.
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2100 } else { 25 });
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(true, |now| now.abs_diff(self.changed) < tick)
    }
}
