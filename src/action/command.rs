//! One simple command as its program understands it. `run` patterns are read into the same shape.

use super::{PathTarget, Str};
use crate::finding::Span;

/// A program with its subcommands, options and operands.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Its place in the shell line.
    pub span: Span,
    /// The wrapper that runs it, in [`Reading::commands`](super::Reading::commands).
    pub wrapper: Option<usize>,
    /// The program's name in the catalog, else its file name. `None` if it cannot be told.
    pub program: Option<Str>,
    /// The program's path, if it is given by one outside the system folders.
    pub program_path: Option<String>,
    /// The name of the deepest catalog entry that it reached.
    pub entry: Option<Str>,
    /// Subcommands and operands, in order.
    pub words: Vec<CommandWord>,
    /// Options, and the variables set for it.
    pub options: Vec<CommandOption>,
    /// Whether an unknown word might hold any options.
    pub open: bool,
    /// Whether it is an `exec` that starts the command after it, as `npx` does.
    pub runner: bool,
}

impl Command {
    /// How many of its words are subcommands that have an entry.
    pub fn depth(&self) -> usize {
        self.entry.as_ref().map_or(0, |entry| entry.bytes().filter(|byte| *byte == b' ').count())
    }

    /// The command at `at`, the one that wraps it, and so on outward.
    pub fn chain(commands: &[Self], at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |inner| commands.get(*inner)?.wrapper)
    }

    /// All the commands inside the one at `at`. They stand right after it.
    pub fn wrapped_by(commands: &[Self], at: usize) -> impl Iterator<Item = usize> {
        (at + 1..commands.len()).take_while(move |inner| commands[*inner].wrapper >= Some(at))
    }
}

/// What a word is to its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    /// A subcommand, or a name that counts as one.
    Name,
    /// An operand.
    Operand,
    /// An operand that the program assumes when none is given.
    Implied,
    /// A word of a program or subcommand that the catalog does not know.
    Raw,
}

/// A subcommand or an operand.
#[derive(Clone, Debug)]
pub struct CommandWord {
    /// What it is to its program.
    pub kind: WordKind,
    /// Its text, if that is known.
    pub text: Option<Str>,
    /// Whether, being unknown, it might be several words.
    pub many: bool,
    /// The path that it names, if it is one.
    pub path: Option<PathTarget>,
}

/// An option in a spelling that is the same for all its forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionName {
    /// Its first long spelling, or `NAME=` for a variable.
    pub name: Str,
    /// How many subcommands deep its entry is; `None` if no entry lists it.
    pub depth: Option<u8>,
}

/// An option as it was given.
#[derive(Clone, Debug)]
pub struct CommandOption {
    /// Which option it is.
    pub name: OptionName,
    /// How it was spelt.
    pub written: Str,
    /// Its value, if it has one: `Some(None)` where that is unknown.
    pub value: Option<Option<Str>>,
}

impl CommandOption {
    /// Whether it is a variable that is set for the command.
    pub fn is_variable(&self) -> bool {
        self.written.ends_with('=')
    }

    /// Whether this option of a pattern is `other`. One that the pattern's entry does not list goes by its spelling.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name
            || self.name.depth.is_none() && (self.written == other.written || self.written == other.name.name)
    }
}
