//! Turns another client's permission rules into a policy, and says where the two differ.
//!
//! Each client's file is read into a [`draft::Draft`] of rules. `meaning` asks the evaluator what each would do here, and
//! `layout` writes those that are left.

mod claude;
mod codex;
mod command;
mod draft;
mod gemini;
mod globs;
mod layout;
mod meaning;
mod starlark;

use std::sync::Arc;

use serde::Serialize;

use crate::finding::{Finding, Source, Span};
use crate::limits;

/// The format of a file of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// `permissions` in a `settings.json`.
    ClaudeCode,
    /// A `.rules` file, in Starlark.
    Codex,
    /// A TOML file of `[[rule]]` tables.
    Gemini,
}

/// What is known about a file beside its text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Its format. With none, that is told from the text.
    pub format: Option<Format>,
    /// Whether it lies in `~/.claude`, where a path's leading `/` is that folder and not the project.
    pub is_user_settings: bool,
}

/// A file's rules as a policy.
#[derive(Clone, Debug, Serialize)]
pub struct Imported {
    /// The format that was read.
    pub format: Format,
    /// Formatted text with no errors. It defines no names, so it can be added to any policy.
    pub policy: String,
    /// How it differs from the client's rules, the gravest first.
    pub notes: Vec<Note>,
}

/// One difference, with all the rules that it holds for.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    /// What sort of difference it is.
    pub kind: NoteKind,
    /// The rules, as the client's file has them.
    pub rules: Vec<String>,
    /// What became of them.
    pub message: String,
}

/// The sorts of difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    /// A deny or an ask stops less than it did. The policy says so in a comment too.
    Weakened,
    /// An allow or a setting has no equivalent.
    LeftOut,
    /// A rule is there, but does not mean quite the same.
    Changed,
    /// An allow is left out, since `automatico` runs that anyway.
    Needless,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    /// Its client's name on the command line.
    pub fn name(self) -> &'static str {
        ["claude-code", "codex", "gemini"][self as usize]
    }

    fn of(text: &str) -> Option<Self> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        if lines.clone().next()?.starts_with('{') {
            return Some(Self::ClaudeCode);
        }
        lines.find_map(|line| {
            let line = line.replace([' ', '\t'], "");
            let calls = |name: &&str| line.split_once('(').is_some_and(|(start, _)| start.ends_with(name));
            (line.starts_with("[[rule]]").then_some(Self::Gemini))
                .or_else(|| codex::FUNCTIONS.iter().any(calls).then_some(Self::Codex))
        })
    }
}

impl std::fmt::Display for Note {
    /// One printable line.
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = format!("`{}`: {}", self.rules.join("`, `"), self.message);
        to.write_str(&crate::text::printable(&line))
    }
}

/// Reads a client's rules. A file that cannot be read whole is refused, since the rest might hold a deny.
pub fn import(source: &Arc<Source>, options: Options) -> Result<Imported, Finding> {
    let text = &source.text;
    let Some(format) = options.format.or_else(|| Format::of(text)) else {
        let help = "name its format with `--from claude-code`, `codex` or `gemini`";
        let message = format!("`{}` holds no rules in a format that apx knows", source.name);
        return Err(Finding::error("cannot-import", source, Span::default(), message, help));
    };
    let draft = match format {
        Format::ClaudeCode => claude::read(text, options.is_user_settings),
        Format::Codex => codex::read(text),
        Format::Gemini => gemini::read(text),
    };
    let written = draft.and_then(|draft| layout::write(draft, format));
    written.map_err(|Unreadable { span, message, help }| {
        Finding::error("cannot-import", source, span, message, help)
    })
}

/// Why a file is refused.
struct Unreadable {
    span: Span,
    message: String,
    help: &'static str,
}

impl Unreadable {
    fn too_many() -> Self {
        let message = format!("the file comes to more than {} rules", limits::IMPORTED_RULES);
        Self { span: Span::default(), message, help: "split it, and import each part" }
    }
}
