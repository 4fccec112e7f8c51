//! A policy once it has been checked: typed rules, compiled patterns, and an index that finds the few that matter.

mod built_in;
mod check;
mod condition;
mod index;
mod load;
pub mod pattern;
mod rule;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use built_in::{BUILT_IN_MODES, BUILT_INS, DEFAULT_MODE, STARTERS};
pub use condition::{Condition, Field, Flag, Term};
pub use index::Index;
pub use load::{File, Files, NoFiles};
pub use pattern::{List, ListId, Pattern, PatternId, PatternKind, Sort};
pub use rule::{Effects, Outcome, Part, Rule, RuleId, Scope, Subject, Verdict};

use crate::action::{Catalog, Str};
use crate::finding::{Source, Span};
use crate::syntax::ast;

/// A place in one of a policy's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The file, in [`Policy::files`].
    pub file: usize,
    /// The place in it.
    pub span: Span,
}

/// A mode's place in [`Policy::modes`].
pub type ModeId = usize;

/// A mode, with all the blocks that name it taken together.
#[derive(Debug)]
pub struct Mode {
    /// Its name.
    pub name: Str,
    /// Itself, the mode that it extends, and so on up to a built-in one.
    pub chain: Vec<ModeId>,
    /// Whether it or a mode that it extends is `strict`.
    pub strict: bool,
    /// Its name in the last block that says `strict` or `extends`, else in its first.
    pub at: Location,
}

/// The `agent` blocks of one name, or the `project` blocks of one pattern.
#[derive(Debug)]
pub struct Block {
    /// The agent's name, or the pattern as written.
    pub name: Str,
    /// For a project, the folders that it is about.
    pub folders: Vec<pattern::PathPattern>,
    /// The mode that it sets, and where.
    pub autonomy: Option<(ModeId, Location)>,
}

/// The built-in rules with those of the user's files.
#[derive(Debug)]
pub struct Policy {
    /// What programs and tools do. `run` patterns are read with it.
    pub catalog: Arc<Catalog>,
    /// The built-in files, then the user's.
    pub files: Vec<File>,
    /// Every rule.
    pub rules: Vec<Rule>,
    /// The built-in modes, then the user's.
    pub modes: Vec<Mode>,
    /// The agents that have a block.
    pub agents: Vec<Block>,
    /// The projects that have a block.
    pub projects: Vec<Block>,
    /// Every pattern.
    pub patterns: Vec<Pattern>,
    /// Patterns as they were grouped in a rule or a `let`.
    pub lists: Vec<List>,
    /// The folders that `project` is compared with, as written.
    pub folders: Vec<String>,
    /// The `test` blocks, each with its file.
    pub tests: Vec<(usize, ast::Test)>,
    /// The names of the `let`s that nothing uses.
    pub unused: Vec<Location>,
    /// Finds the rules that could match an action.
    pub index: Index,
    mode_ids: FxHashMap<Str, ModeId>,
    agent_ids: FxHashMap<Str, usize>,
}

impl Policy {
    /// The mode with exactly this name.
    pub fn mode(&self, name: &str) -> Option<ModeId> {
        self.mode_ids.get(name).copied()
    }

    /// The names of all modes.
    pub fn mode_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.modes.iter().map(|mode| mode.name.as_str())
    }

    /// The built-in mode that a mode is, or builds on.
    pub fn root_of(&self, mode: ModeId) -> &str {
        &self.modes[self.modes[mode].chain.last().copied().unwrap_or(mode)].name
    }

    /// An agent's place in [`Policy::agents`].
    pub fn agent(&self, name: &str) -> Option<usize> {
        self.agent_ids.get(name).copied()
    }

    /// The rules of the files that every policy starts with.
    pub fn built_in_rules(&self) -> Range<RuleId> {
        0..self.rules.partition_point(|rule| self.is_built_in(rule.at))
    }

    /// The file that a location lies in.
    pub fn source(&self, at: Location) -> &Arc<Source> {
        &self.files[at.file].source
    }

    /// The text at a location.
    pub fn text(&self, at: Location) -> &str {
        at.span.of(&self.source(at).text)
    }

    /// Whether a location is in a file that the user wrote, and not in a built-in or a starter.
    pub fn is_users(&self, at: Location) -> bool {
        !self.is_built_in(at) && !self.source(at).name.starts_with("starter:")
    }

    /// Whether a location is in one of the files that every policy starts with.
    pub fn is_built_in(&self, at: Location) -> bool {
        at.file < BUILT_INS.len()
    }
}
