//! What a call turns out to do.

use std::sync::{Arc, OnceLock};

use super::{Call, Command, Disk, Effect, Grade, Host, OptionName, Place, Str, Tree, path};
use crate::finding::Span;

/// A call's actions, of which there is at least one.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The tool's own name, if the call used another for it.
    pub tool: Str,
    /// The actions, in the order of the line.
    pub actions: Vec<Action>,
    /// The commands that actions refer to.
    pub commands: Vec<Command>,
    /// The argument that holds the shell line which the spans lie in.
    pub line_argument: Option<Str>,
    /// The argument that `args.x` looks into, for an MCP call.
    pub inner_arguments: Option<Str>,
    /// Whether a model is asked to grade calls of this tool.
    pub gradable: bool,
    /// The limit that the call is past, for which it is refused.
    pub past_limit: Option<String>,
}

impl Reading {
    /// Whether `call` lacks a grade that its model was asked for.
    pub fn is_ungraded(&self, call: &Call) -> bool {
        call.graded && self.gradable && call.model_grade().is_none()
    }

    /// The shell line of `call` that the spans lie in.
    pub fn line<'c>(&self, call: &'c Call) -> Option<&'c str> {
        call.args.get(self.line_argument.as_deref()?)?.as_str()
    }
}

/// One effect on one target.
#[derive(Clone, Debug)]
pub struct Action {
    /// What it does.
    pub effect: Effect,
    /// What it does that to.
    pub target: Target,
    /// The catalog's grade.
    pub grade: Grade,
    /// Its place in the shell line.
    pub span: Option<Span>,
    /// Its command in [`Reading::commands`]. A redirection has none.
    pub command: Option<usize>,
    /// What adds it to its command's plain doings.
    pub added: Added,
    /// Whether it is the write that takes the source of a move away.
    pub moved: bool,
    /// Whether it stands for a line that could not be read, and so might be anything.
    pub unparsed: bool,
    /// Why it is there, where the command does not make that plain.
    pub remark: Option<Str>,
}

/// What an action is aimed at.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Nothing that a pattern could name.
    Absent,
    /// Something that cannot be told from the call.
    Unknown,
    /// A file or folder.
    Path(PathTarget),
    /// A machine.
    Host(Host),
    /// `server/tool`.
    Mcp(Str),
}

/// Why an action is more than what its command plainly does.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Added {
    /// It is not.
    #[default]
    No,
    /// These options or variables add it. A pattern that names one covers it.
    By(Vec<OptionName>),
    /// Its script adds it. A pattern that spells the script out covers it.
    ByScript,
    /// Something unknown might add it, so no pattern covers it.
    Unknown,
}

/// A path, and with `tree` what lies beneath it.
#[derive(Clone, Debug)]
pub struct PathTarget {
    /// Absolute, with `..` worked out by spelling.
    pub written: String,
    /// The walk that the program makes from here.
    pub tree: Option<Arc<Tree>>,
    /// The path with its `..` still in it, since after a link that leads elsewhere.
    climbing: Option<String>,
    real: OnceLock<String>,
}

impl PathTarget {
    /// `text` as seen from the folder `base`.
    pub fn new(base: &str, text: &str) -> Self {
        let climbs = text.contains("..") && path::names(text).any(|name| name == "..");
        let climbing = climbs.then(|| {
            if text.starts_with('/') {
                text.to_owned()
            } else {
                format!("{base}/{}", text.trim_start_matches("./"))
            }
        });
        Self { written: path::join(base, text), tree: None, climbing, real: OnceLock::new() }
    }

    /// A path whose links have been followed already.
    pub fn resolved(written: String, real: String) -> Self {
        Self { written, tree: None, climbing: None, real: real.into() }
    }

    /// The path with its `..` still in it, if it has any.
    pub(super) fn climbing(&self) -> Option<&str> {
        self.climbing.as_deref()
    }

    /// Its real path, if that has been asked for.
    pub fn known_real(&self) -> Option<&str> {
        self.real.get().map(String::as_str)
    }

    /// Where it leads once links are followed. The disk is asked the first time only.
    pub fn real(&self, place: &Place, disk: &dyn Disk) -> &str {
        self.real
            .get_or_init(|| path::real(self.climbing.as_ref().unwrap_or(&self.written), &place.project, disk))
    }
}

impl PartialEq for PathTarget {
    fn eq(&self, other: &Self) -> bool {
        (&self.written, &self.climbing, &self.tree) == (&other.written, &other.climbing, &other.tree)
    }
}

impl Action {
    /// An action of the usual grade that belongs to no command.
    pub fn new(effect: Effect, target: Target) -> Self {
        let local = matches!(&target, Target::Host(host) if effect == Effect::Send && host.is_loopback());
        let grade = if local { Grade::Medium } else { effect.usual_grade() };
        Self {
            effect,
            target,
            grade,
            span: None,
            command: None,
            added: Added::No,
            moved: false,
            unparsed: false,
            remark: None,
        }
    }

    /// Its path, if it has one.
    pub fn path(&self) -> Option<&PathTarget> {
        match &self.target {
            Target::Path(path) => Some(path),
            _ => None,
        }
    }
}

impl Target {
    /// Its full name, if it is known.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Absent | Self::Unknown => None,
            Self::Path(path) => Some(&path.written),
            Self::Host(host) => Some(&host.name),
            Self::Mcp(tool) => Some(tool),
        }
    }
}
