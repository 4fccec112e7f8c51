//! A shell line as far as its effects depend on it.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::action::Str;
use crate::finding::Span;

/// Why a line cannot be read, as the end of a sentence.
pub(super) type Unreadable = &'static str;

#[derive(Debug)]
pub(super) struct Statement {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
    pub negated: bool,
    pub background: bool,
    /// Whether nothing stands before it on its line.
    pub starts_line: bool,
}

#[derive(Debug)]
pub(super) enum Kind {
    Simple {
        assignments: Vec<Word>,
        words: Vec<Word>,
    },
    /// Each later statement runs if the ones before succeeded (`true`) or failed.
    Chain(Box<Statement>, Vec<(bool, Statement)>),
    Pipeline(Vec<Statement>),
    Group(Vec<Statement>),
    Subshell(Vec<Statement>),
    If {
        branches: Vec<(Vec<Statement>, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    /// `while`, `until` and `for ((...))`.
    Loop {
        condition: Vec<Statement>,
        body: Vec<Statement>,
    },
    /// `for`, and with `chosen` a `select`.
    For {
        name: Str,
        words: Option<Vec<Word>>,
        body: Vec<Statement>,
        chosen: bool,
    },
    Case {
        words: Vec<Word>,
        bodies: Vec<Vec<Statement>>,
    },
    /// `[[ ... ]]` and `(( ... ))`: words that are expanded and go to no program.
    Test(Vec<Word>),
    Function {
        name: Str,
        body: Rc<Statement>,
    },
}

#[derive(Debug)]
pub(super) struct Redirect {
    pub kind: RedirectKind,
    pub descriptor: Option<i32>,
    /// The variable of `{name}>file`.
    pub variable: Option<Str>,
    pub word: Word,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RedirectKind {
    Read,
    Write,
    ReadWrite,
    DuplicateInput,
    DuplicateOutput,
    /// A here-document or here-string.
    Text,
}

#[derive(Debug, Default)]
pub(super) struct Word {
    pub parts: SmallVec<[Part; 1]>,
    pub span: Span,
    /// What it assigns to, if it is `name=value`; then `parts` is the value.
    pub assigns: Option<Box<Assignee>>,
}

#[derive(Debug)]
pub(super) struct Assignee {
    pub name: Str,
    pub appends: bool,
    pub index: Option<Word>,
    /// The elements of `name=(a b)`.
    pub elements: Option<Vec<Word>>,
}

#[derive(Debug)]
pub(super) enum Part {
    Text {
        text: Str,
        quoted: bool,
    },
    Variable {
        name: Str,
        quoted: bool,
        /// Whether it is `${name}` and not `$name`.
        braced: bool,
        operation: Option<Box<Operation>>,
    },
    Command {
        body: Vec<Statement>,
        quoted: bool,
    },
    Process {
        body: Vec<Statement>,
        reads: bool,
    },
    Arithmetic(Box<Word>),
    /// Bytes that are not text.
    Opaque,
}

/// What `${name...}` does beyond giving the value.
#[derive(Debug)]
pub(super) struct Operation {
    pub index: Option<Word>,
    /// `:-`, `##`, `/` and so on; `length` for `${#name}`, and `keys` for `${!name[@]}`.
    pub operator: &'static str,
    pub operand: Word,
}

impl Redirect {
    /// The descriptor that it sets. The shell picks one from 10 on for a variable.
    pub fn descriptor(&self) -> i32 {
        let is_output = matches!(self.kind, RedirectKind::Write | RedirectKind::DuplicateOutput);
        if self.variable.is_some() { 10 } else { self.descriptor.unwrap_or(is_output.into()) }
    }
}

impl Word {
    /// Its text, if it is one piece of plain text.
    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Text { text, .. }] => Some(text),
            _ => None,
        }
    }
}

/// The length of the variable's name that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
