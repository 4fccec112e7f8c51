//! What an action does, and how risky that is.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Prints, waits or talks to the user.
    None,
    /// Shows names, sizes, counts or local state.
    List,
    /// Shows contents.
    Read,
    /// Keeps the runtime's own tasks and memory.
    Note,
    /// Creates or changes a file or a repository.
    Write,
    /// Removes data or discards work.
    Delete,
    /// Reads from the network.
    Fetch,
    /// Uploads, messages someone or changes something remote.
    Send,
    /// Runs code that apx cannot see.
    Exec,
    /// Changes the machine or the runtime.
    System,
    /// Calls an MCP tool.
    Mcp,
}

/// What an effect's target names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// A file or folder.
    Path,
    /// A machine on the network.
    Host,
    /// `server/tool`.
    Mcp,
}

impl Effect {
    /// Every effect.
    pub const ALL: [Self; 11] = [
        Self::None,
        Self::List,
        Self::Read,
        Self::Note,
        Self::Write,
        Self::Delete,
        Self::Fetch,
        Self::Send,
        Self::Exec,
        Self::System,
        Self::Mcp,
    ];

    /// Its word in a policy.
    pub fn name(self) -> &'static str {
        ["none", "list", "read", "note", "write", "delete", "fetch", "send", "exec", "system", "mcp"]
            [self as usize]
    }

    /// The effect with this word.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|effect| effect.name() == name)
    }

    /// What its target names, if it can have one.
    pub fn target_kind(self) -> Option<TargetKind> {
        match self {
            Self::List | Self::Read | Self::Write | Self::Delete => Some(TargetKind::Path),
            Self::Fetch | Self::Send => Some(TargetKind::Host),
            Self::Mcp => Some(TargetKind::Mcp),
            Self::None | Self::Note | Self::Exec | Self::System => None,
        }
    }

    /// Its grade where the catalog gives no other.
    pub fn usual_grade(self) -> Grade {
        match self {
            Self::None | Self::List | Self::Read | Self::Note => Grade::Low,
            Self::Delete | Self::Send => Grade::High,
            Self::Write | Self::Fetch | Self::Exec | Self::System | Self::Mcp => Grade::Medium,
        }
    }

    /// Whether it leaves the machine as it was and stays on it.
    pub fn only_looks(self) -> bool {
        matches!(self, Self::None | Self::List | Self::Read)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How much a person would want to see an action before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Grade {
    /// Harmless.
    Low,
    /// Ordinary work.
    Medium,
    /// Hard to undo, or a leak.
    High,
}

impl Grade {
    /// Every grade, lowest first.
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];

    /// Its word in a policy.
    pub fn name(self) -> &'static str {
        ["LOW", "MEDIUM", "HIGH"][self as usize]
    }

    /// The grade with this word, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|grade| grade.name().eq_ignore_ascii_case(name.trim()))
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
