//! What programs and tools do, as data: the built-in entries with the user's laid over them.

mod built_in;
mod client;
mod compile;
mod entry;
mod examples;
mod phrase;
mod reach;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use built_in::VARIABLES;
use built_in::{PROGRAMS, TOOLS};
pub(super) use entry::{Behaviour, EntryOption, Prints, Style, Takes};
pub use entry::{ClientTool, Entry, Tool};
pub use examples::summary;
pub(super) use phrase::{Act, Choice, Condition, Modifier, Phrase, Role, Step};

use super::Str;
use crate::finding::{Finding, Source, Span};

/// All the entries in force. The default is the built-in ones alone.
#[derive(Debug, Default)]
pub struct Catalog {
    entries: BTreeMap<String, Entry>,
    aliases: BTreeMap<String, String>,
    examples: Vec<(Arc<Source>, Span, String, String)>,
    files: Vec<Arc<Source>>,
}

impl Catalog {
    /// The built-in entries with those of `files` laid over them, and the faults in those files.
    pub fn with_files(files: &[Arc<Source>]) -> (Self, Vec<Finding>) {
        let texts: Vec<&str> = files.iter().map(|file| file.text.as_str()).collect();
        let compiled = compile::compile(&texts, &|name| PROGRAMS.get(name).cloned());
        let faults = compiled.faults.into_iter().map(|((file, span), message)| {
            Finding::error(
                "bad-entry",
                &files[file],
                span,
                message,
                "docs/catalog.md says how to write an entry",
            )
        });
        let examples = compiled
            .examples
            .into_iter()
            .map(|((file, span), line, actions)| (files[file].clone(), span.into(), line, actions));
        (
            Self {
                entries: compiled.entries,
                aliases: compiled.aliases,
                examples: examples.collect(),
                files: files.to_vec(),
            },
            faults.collect(),
        )
    }

    /// The user's files that it has.
    pub fn files(&self) -> &[Arc<Source>] {
        &self.files
    }

    /// The entry for a program, or for a program and its subcommands.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        if self.entries.is_empty() {
            return PROGRAMS.get(name);
        }
        let name = self.own_name(name);
        self.entries.get(name).or_else(|| PROGRAMS.get(name))
    }

    /// The name of the entry that `name` is an alias of, else `name`.
    pub fn own_name<'a>(&'a self, name: &'a str) -> &'a str {
        match self.aliases.get(name) {
            Some(own) => own,
            None if self.entries.contains_key(name) => name,
            None => PROGRAMS.own_name(name).unwrap_or(name),
        }
    }

    /// Whether a command that starts with `name` is sure to be read by the entry of that name. No entry is decoded for it.
    pub fn is_final_name(&self, name: &str) -> bool {
        self.files.is_empty()
            && PROGRAMS.own_name(name) == Some(name)
            && PROGRAMS.names_from(&(Str::from(name) + " ")).next().is_none()
    }

    /// The entry for a subcommand.
    pub fn subcommand(&self, parent: &Entry, word: &str) -> Option<&Entry> {
        let possible = (parent.has_subcommands || !self.entries.is_empty()) && !word.contains(' ');
        possible.then(|| self.entry(&(Str::from(&parent.name) + " " + word))).flatten()
    }

    /// The entries on the way to the one of this name, outermost first.
    pub fn above<'c>(&'c self, name: &'c str) -> impl Iterator<Item = &'c Entry> {
        name.match_indices(' ').filter_map(|(space, _)| self.entry(&name[..space]))
    }

    /// The subcommands of an entry, or for `None` the programs.
    pub fn subcommands(&self, parent: Option<&Entry>) -> Vec<&str> {
        let prefix = parent.map_or_else(String::new, |parent| format!("{} ", parent.name));
        let own = self.entries.keys().chain(self.aliases.keys()).map(String::as_str);
        let all = own.chain(PROGRAMS.names_from(&prefix).map(|name| -> &str { name }));
        let mut words: Vec<&str> =
            all.filter_map(|name| name.strip_prefix(&prefix)).filter(|word| !word.contains(' ')).collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    /// A tool, by its name or an alias.
    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        TOOLS.get(name)
    }

    /// Whether a rule that names this tool could ever match.
    pub fn knows_tool(&self, name: &str) -> bool {
        TOOLS.own_name(name).is_some() || client::tool_names().any(|known| known == name)
    }

    /// The name of the tool that `name` is an alias of, else `name`.
    pub fn own_tool_name<'a>(&self, name: &'a str) -> &'a str {
        TOOLS.own_name(name).unwrap_or(name)
    }

    /// Every name that a tool has, here or in a client.
    pub fn tool_names(&self) -> impl Iterator<Item = &'static str> {
        TOOLS.names_from("").chain(client::tool_names())
    }
}
