//! A pattern of paths, which covers all that lies beneath its match.

use smallvec::SmallVec;

use super::{BadPattern, bad};
use crate::action::{Place, Str, path, wildcard};

/// Patterns that the braces of one string may give.
const MOST_CHOICES: usize = 256;

/// The folder that a pattern starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// `/`, as for a leading `**/`.
    Root,
    /// `~`.
    Home,
    /// `$APX_HOME`.
    ApxHome,
    /// The project.
    Project,
}

/// A step of a pattern after its fixed start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Any number of names.
    AnyDepth,
    /// One name that matches a glob.
    Name(Str),
}

/// An anchor, plain names, and then globs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathPattern {
    /// Where it starts.
    pub anchor: Anchor,
    /// The plain names after that, joined by `/`.
    pub fixed: Str,
    /// The rest.
    pub rest: SmallVec<[Segment; 2]>,
}

impl Anchor {
    /// The folder that it stands for.
    pub fn folder(self, place: &Place) -> &str {
        match self {
            Self::Root => "/",
            Self::Home => &place.home,
            Self::ApxHome => &place.apx_home,
            Self::Project => &place.project,
        }
    }
}

impl PathPattern {
    /// Reads a string. Braces give one pattern for each choice.
    pub fn parse(text: &str) -> Result<SmallVec<[Self; 1]>, BadPattern> {
        let text = text.trim_end_matches([' ']);
        if braces(text).is_none() {
            return Ok([Self::parse_one(text)?].into());
        }
        let (mut texts, mut patterns) = (vec![Str::from(text)], SmallVec::new());
        while let Some(text) = texts.pop() {
            match braces(&text) {
                Some((before, choices, after)) => {
                    texts.extend(choices.rsplit([',']).map(|choice| Str::from(before) + choice + after))
                }
                None => patterns.push(Self::parse_one(&text)?),
            }
            if texts.len() + patterns.len() > MOST_CHOICES {
                return bad(
                    format!("has more than {MOST_CHOICES} choices in its braces"),
                    "split it into several strings",
                );
            }
        }
        Ok(patterns)
    }

    /// The pattern of exactly this absolute path.
    pub fn literal(path: &str) -> Self {
        Self { anchor: Anchor::Root, fixed: path.trim_matches('/').into(), rest: SmallVec::new() }
    }

    fn parse_one(text: &str) -> Result<Self, BadPattern> {
        let (first, after) = text.split_once(['/']).unwrap_or((text, ""));
        let (anchor, body) = match first {
            _ if text.is_empty() => return bad("is not a path", "write \".\" for the whole project"),
            _ if text.bytes().any(|byte| byte.is_ascii_control()) => {
                return bad(
                    "holds a control character",
                    "a backslash in \"...\" starts an escape; paths are written with `/`",
                );
            }
            "" => (Anchor::Root, after),
            "~" | "$HOME" | "${HOME}" => (Anchor::Home, after),
            "$APX_HOME" | "${APX_HOME}" => (Anchor::ApxHome, after),
            "**" if !after.is_empty() => (Anchor::Root, text),
            _ if first.starts_with(['~', '$']) => {
                return bad(
                    format!("starts with `{first}`, which apx does not expand"),
                    "only `~`, `$HOME` and `$APX_HOME` are; for a file with that name, start with `./`",
                );
            }
            _ => (Anchor::Project, text),
        };
        let mut pattern = Self { anchor, fixed: Str::default(), rest: SmallVec::new() };
        // As in `.gitignore`, a lone name matches at any depth.
        if anchor == Anchor::Project && after.is_empty() && first != "." {
            pattern.rest.push(Segment::AnyDepth);
        }
        for name in path::names(body).filter(|name| *name != ".") {
            match name {
                ".." => return bad("climbs with `..`", "a path outside the project starts with `~/` or `/`"),
                "**" if pattern.rest.last() == Some(&Segment::AnyDepth) => {}
                "**" => pattern.rest.push(Segment::AnyDepth),
                name if !wildcard::is_glob(name) && pattern.rest.is_empty() => {
                    pattern.fixed.extend([if pattern.fixed.is_empty() { "" } else { "/" }, name])
                }
                name if name.bytes().any(|byte| byte == b'[') && wildcard::sample(name).is_none() => {
                    return bad(
                        format!("has a broken glob in `{name}`"),
                        "close the `[`, or write `\\[` inside '...' for the character itself",
                    );
                }
                name => pattern.rest.push(Segment::Name(name.into())),
            }
        }
        if pattern.rest.last() == Some(&Segment::AnyDepth) {
            pattern.rest.pop();
        }
        Ok(pattern)
    }

    /// Whether it covers `path`, when its fixed start is `folder` and then `fixed`.
    pub fn covers_from(&self, folder: &str, fixed: &str, path: &str, fold: bool) -> bool {
        let Some(rest) = beneath(path, folder, fold).and_then(|rest| beneath(rest, fixed, fold)) else {
            return false;
        };
        let (mut segments, mut names) = (self.rest.as_slice(), path::names(rest));
        let mut last_gap = None;
        loop {
            match segments.split_first() {
                None => return true,
                Some((Segment::AnyDepth, after)) => {
                    (segments, last_gap) = (after, Some((after, names.clone())))
                }
                Some((Segment::Name(glob), after)) => match names.next() {
                    None => return false,
                    Some(name) if wildcard::glob(glob, name, fold) => segments = after,
                    Some(_) => {
                        let Some((after_gap, from)) = &mut last_gap else { return false };
                        from.next();
                        (segments, names) = (*after_gap, from.clone());
                    }
                },
            }
        }
    }

    /// Whether it covers `path`, by spelling alone.
    pub fn covers(&self, place: &Place, path: &str, fold: bool) -> bool {
        self.covers_from(self.anchor.folder(place), &self.fixed, path, fold)
    }

    /// Whether only a walk can tell if a folder holds a match.
    pub fn is_at_any_depth(&self) -> bool {
        self.rest.contains(&Segment::AnyDepth)
    }

    /// A path that it covers, when its fixed start is `start`. With `folder`, one strictly beneath that if there can be any.
    pub fn example(&self, start: &str, folder: Option<&str>, fold: bool) -> Option<String> {
        let (mut example, mut segments) = (start.to_owned(), self.rest.as_slice());
        match folder.map(|folder| (folder, beneath(folder, start, fold))) {
            Some((folder, Some(rest))) => {
                for name in path::names(rest) {
                    match segments.split_first()? {
                        (Segment::AnyDepth, _) => break,
                        (Segment::Name(glob), after) => {
                            segments = wildcard::glob(glob, name, fold).then_some(after)?
                        }
                    }
                }
                example = Some(folder.to_owned()).filter(|_| !segments.is_empty())?;
            }
            Some((folder, None)) => drop(beneath(start, folder, fold)?),
            None => {}
        }
        for segment in segments {
            if let Segment::Name(glob) = segment {
                path::push(&mut example, &wildcard::sample(glob)?);
            }
        }
        Some(example)
    }
}

/// [`path::beneath`], on a file system that may ignore letter case. An empty folder holds everything.
fn beneath<'a>(path: &'a str, folder: &str, fold: bool) -> Option<&'a str> {
    if folder.is_empty() {
        return Some(path);
    }
    let folded =
        || path.get(..folder.len()).filter(|start| fold && start.to_lowercase() == folder.to_lowercase());
    path::beneath(path, folder).or_else(|| path::beneath(path, folded()?))
}

/// The text before, inside and after the first innermost `{a,b}`.
fn braces(text: &str) -> Option<(&str, &str, &str)> {
    let (mut open, mut escaped) = (None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (byte, open) {
            _ if escaped => {}
            (b'{', _) => open = Some(at),
            (b'}', Some(open)) if text[open..at].contains(',') => {
                return Some((&text[..open], &text[open + 1..at], &text[at + 1..]));
            }
            (b'}', _) => open = None,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    None
}
