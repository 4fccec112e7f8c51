//! Patterns, checked and ready to match.

mod command;
mod host;
mod path;

use std::ops::Range;

use smallvec::SmallVec;

pub use command::{RunPattern, Scene};
pub(crate) use command::{label, words};
pub use host::HostPattern;
pub use path::{Anchor, PathPattern, Segment};

use super::{Effects, Location, RuleId};
use crate::action::{Catalog, Str};

/// A pattern's place in [`Policy::patterns`](super::Policy::patterns).
pub type PatternId = usize;
/// A list's place in [`Policy::lists`](super::Policy::lists).
pub type ListId = usize;

/// One pattern. A string with braces in it gives several.
#[derive(Debug)]
pub struct Pattern {
    /// What it matches.
    pub kind: PatternKind,
    /// The list that it is in.
    pub list: ListId,
    /// Whether it starts with `!`.
    pub is_exception: bool,
    /// Its string.
    pub at: Location,
}

/// What a pattern matches.
#[derive(Debug)]
pub enum PatternKind {
    /// Paths.
    Path(PathPattern),
    /// Hosts.
    Host(HostPattern),
    /// `server/tool`, with `*`.
    Mcp(Str),
    /// A tool's name, with `*`.
    Tool(Str),
    /// Commands.
    Run(RunPattern),
}

/// The sort of pattern that a subject takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// Paths.
    Path,
    /// Hosts.
    Host,
    /// MCP tools.
    Mcp,
    /// Tools.
    Tool,
    /// Commands.
    Run,
}

/// The strings of one subject or one `let`, read as one sort of pattern.
#[derive(Debug)]
pub struct List {
    /// The sort of its patterns.
    pub sort: Sort,
    /// Its patterns.
    pub patterns: Range<PatternId>,
    /// Whether any of them does not start with `!`.
    pub has_members: bool,
    /// Whether any does.
    pub has_exceptions: bool,
    /// The rules whose subject it is in.
    pub rules: SmallVec<[RuleId; 1]>,
    /// The effects that it is used with.
    pub effects: Effects,
    /// Whether a match can make a verdict stricter.
    pub can_tighten: bool,
}

/// Why a string is no pattern.
#[derive(Debug)]
pub struct BadPattern {
    /// The end of a sentence that starts with the pattern.
    pub why: String,
    /// What to do about it.
    pub help: String,
}

fn bad<T>(why: impl Into<String>, help: impl Into<String>) -> Result<T, BadPattern> {
    Err(BadPattern { why: why.into(), help: help.into() })
}

impl PatternKind {
    /// Reads a string, without any leading `!`.
    pub fn parse(sort: Sort, text: &str, catalog: &Catalog) -> Result<SmallVec<[Self; 1]>, BadPattern> {
        let is_name = |name: &str| {
            !name.is_empty()
                && !name.contains(|c: char| c.is_whitespace() || c.is_control() || "(),".contains(c))
        };
        let kind = match sort {
            Sort::Path => return Ok(PathPattern::parse(text)?.into_iter().map(Self::Path).collect()),
            Sort::Host => Self::Host(HostPattern::parse(text)?),
            Sort::Run => Self::Run(RunPattern::parse(text, catalog)?),
            Sort::Tool if is_name(text) => Self::Tool(catalog.own_tool_name(text).into()),
            Sort::Tool => {
                return bad(
                    "is not a tool's name",
                    "name one tool in each string, such as \"write_file\"; for a command, use `run`",
                );
            }
            Sort::Mcp if text.starts_with("mcp__") => {
                return bad(
                    "is a client's spelling of an MCP tool",
                    format!("write \"{}\"", text[5..].replacen("__", "/", 1)),
                );
            }
            Sort::Mcp if text.split('/').all(|name| !name.trim().is_empty()) => {
                Self::Mcp(if text.contains('/') { text.into() } else { Str::from(text) + "/*" })
            }
            Sort::Mcp => {
                return bad(
                    "is not `server` or `server/tool`",
                    "write \"tracker\" for all of a server's tools, or \"tracker/search_*\" for some",
                );
            }
        };
        Ok([kind].into())
    }
}
