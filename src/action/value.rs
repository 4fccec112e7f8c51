//! What is known of a word, or of what flows through a pipe.

use std::rc::Rc;

use super::{PathTarget, Str};
use crate::finding::Span;

/// A word after expansion.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Exactly this.
    Text(Str),
    /// Paths that another command found.
    Files(Rc<Files>),
    /// Something that cannot be told.
    Unknown(Unknown),
}

/// Any of the paths at or beneath some roots.
#[derive(Clone, Debug, PartialEq)]
pub struct Files {
    /// The roots, each with its walk.
    pub roots: Vec<PathTarget>,
    /// The folder that they are printed relative to; `None` if they mean the same everywhere.
    pub relative_to: Option<Rc<str>>,
    /// Whether the word stands for several at once.
    pub many: bool,
}

/// The little that is known of an unknown word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unknown {
    /// It starts with this.
    pub prefix: Str,
    /// It may be split into several words.
    pub many: bool,
    /// It is made of numbers, hashes or names, which can be neither options nor code.
    pub plain: bool,
    /// It came from the network.
    pub fetched: bool,
    /// It holds a variable that is named like a credential.
    pub secret: bool,
}

impl Value {
    /// A word that could be anything.
    pub fn unknown() -> Self {
        Self::Unknown(Unknown::default())
    }

    /// An unknown number or name.
    pub fn plain() -> Self {
        Self::Unknown(Unknown { plain: true, ..Unknown::default() })
    }

    /// Its text, if that is known.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// As much of its start as is known.
    pub fn prefix(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Files(_) => "",
            Self::Unknown(unknown) => &unknown.prefix,
        }
    }

    /// The value without the first `bytes` of its known start.
    pub fn after(&self, bytes: usize) -> Self {
        let rest = Str::from(self.prefix().get(bytes..).unwrap_or_default());
        match self {
            Self::Text(_) => Self::Text(rest),
            Self::Files(_) => self.clone(),
            Self::Unknown(unknown) => Self::Unknown(Unknown { prefix: rest, ..unknown.clone() }),
        }
    }

    /// What is left of it once it has been changed in a way that is not followed.
    pub fn blurred(&self) -> Unknown {
        match self {
            Self::Text(text) => Unknown {
                plain: !text.starts_with('-')
                    && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._/~^-".contains(&b)),
                ..Unknown::default()
            },
            Self::Files(files) => Unknown { many: files.many, ..Unknown::default() },
            Self::Unknown(unknown) => Unknown { prefix: Str::default(), ..unknown.clone() },
        }
    }

    /// Whether it is digits, or the number that a program such as `nproc` prints.
    pub fn is_number(&self) -> bool {
        self.text().map_or(
            matches!(self, Self::Unknown(Unknown { plain: true, prefix, .. }) if prefix.is_empty()),
            |text| text.parse::<u64>().is_ok(),
        )
    }

    /// Whether it may stand for several words.
    pub fn is_many(&self) -> bool {
        match self {
            Self::Text(_) => false,
            Self::Files(files) => files.many,
            Self::Unknown(unknown) => unknown.many && !unknown.plain,
        }
    }

    /// Whether it is surely one word. Unlike [`Self::is_many`], this counts a number or name that may be missing.
    pub fn is_one(&self) -> bool {
        !self.is_many() && !matches!(self, Self::Unknown(Unknown { many: true, .. }))
    }

    /// What a program printed, taken as one of its lines or as all of its words.
    pub fn taken(&self, many: bool) -> Self {
        match self {
            Self::Files(files) => Self::Files(Rc::new(Files { many, ..Files::clone(files) })),
            other => Self::Unknown(Unknown { many, ..other.blurred() }),
        }
    }

    /// Whether it may be split into words, some of which are options.
    pub fn may_spill_options(&self) -> bool {
        matches!(self, Self::Unknown(Unknown { many: true, plain: false, .. }))
    }

    /// Whether it may be an option that cannot be named.
    pub fn may_be_option(&self) -> bool {
        self.may_spill_options()
            || matches!(self, Self::Unknown(Unknown { prefix, plain, .. }) if prefix.starts_with('-') || prefix.is_empty() && !plain)
    }

    /// Whether it came from the network.
    pub fn is_fetched(&self) -> bool {
        matches!(self, Self::Unknown(Unknown { fetched: true, .. }))
    }

    /// Whether it holds a credential from the environment.
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Unknown(Unknown { secret: true, .. }))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// One argument of a command.
#[derive(Clone, Debug)]
pub struct Argument {
    /// What it holds.
    pub value: Value,
    /// The word that it came from.
    pub span: Span,
    /// Whether it came from a glob, and was not named on its own.
    pub globbed: bool,
}

impl Argument {
    /// An argument that is no glob.
    pub fn new(value: impl Into<Value>, span: Span) -> Self {
        Self { value: value.into(), span, globbed: false }
    }

    /// Its text, if that is known.
    pub fn text(&self) -> Option<&str> {
        self.value.text()
    }

    /// Words joined by spaces, as `eval` joins them.
    pub fn joined(words: &[Self]) -> Option<Self> {
        let span = Span { start: words.first()?.span.start, end: words.last()?.span.end };
        let value = match words.iter().map(Self::text).collect::<Option<Vec<_>>>() {
            Some(texts) => texts.join(" ").as_str().into(),
            None => Value::Unknown(
                words.iter().fold(Unknown::default(), |all, word| all.joined(&word.value.blurred())),
            ),
        };
        Some(Self { value, span, globbed: false })
    }

    /// The same argument with another value.
    pub fn with(&self, value: impl Into<Value>) -> Self {
        Self { value: value.into(), span: self.span, globbed: self.globbed }
    }
}

/// What two commands print, one after the other.
pub fn concatenated(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Text(first), second) if first.is_empty() => second,
        (first, Value::Text(second)) if second.is_empty() => first,
        (Value::Text(first), Value::Text(second)) if first.len() < MOST_FOLLOWED_BYTES => {
            Value::Text(first + &second)
        }
        (first, second) => either(first, second),
    }
}

/// Text that is followed from command to command; more is unknown.
pub const MOST_FOLLOWED_BYTES: usize = 1 << 16;

/// A value that stands for both.
pub fn either(first: Value, second: Value) -> Value {
    match (first, second) {
        (first, second) if first == second => first,
        (Value::Files(first), Value::Files(second))
            if first.roots.len() + second.roots.len() <= 64 && first.relative_to == second.relative_to =>
        {
            let roots = first
                .roots
                .iter()
                .chain(second.roots.iter().filter(|root| !first.roots.contains(root)))
                .cloned()
                .collect();
            Value::Files(Rc::new(Files {
                roots,
                relative_to: first.relative_to.clone(),
                many: first.many || second.many,
            }))
        }
        (files @ Value::Files(_), Value::Text(nothing)) | (Value::Text(nothing), files @ Value::Files(_))
            if nothing.is_empty() =>
        {
            files
        }
        (first, second) => Value::Unknown(first.blurred().joined(&second.blurred())),
    }
}

impl Unknown {
    /// What is known of a word that also holds `other`.
    pub fn joined(self, other: &Self) -> Self {
        Self {
            prefix: self.prefix,
            many: self.many && !self.plain || other.many && !other.plain,
            plain: self.plain && other.plain,
            fetched: self.fetched || other.fetched,
            secret: self.secret || other.secret,
        }
    }
}
