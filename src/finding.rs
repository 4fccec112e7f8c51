//! A fault or a doubt about a file, with the place that it concerns.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// A range of bytes in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// The bytes of `text` in this span, or nothing if it does not fit.
    pub fn of(self, text: &str) -> &str {
        text.get(self.start..self.end).unwrap_or_default()
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// A file's decoded text, without a byte-order mark.
#[derive(Debug)]
pub struct Source {
    /// Its path, or a name such as `built-in total.apxp`.
    pub name: String,
    /// Its contents.
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// A source that findings and rules can share.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// The byte at which each line starts.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        })
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    /// The column of a byte, in characters from 1.
    pub fn column(&self, offset: usize) -> usize {
        let start = self.line_starts()[self.line(offset) - 1];
        Span { start, end: offset }.of(&self.text).chars().count() + 1
    }
}

/// Whether a finding stops the file from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Probably not what was meant.
    Warning,
    /// Wrong.
    Error,
}

/// One thing that `apx policy check` reports.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Error or warning.
    pub severity: Severity,
    /// A stable name such as `unknown-mode`, listed in `docs/diagnostics.md`.
    pub code: &'static str,
    /// The fault in one lower-case line, with the offending word in backticks.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// Text that mends the fault when put in place of the span.
    pub replacement: Option<String>,
    /// A statement that mends the fault when added after the one that holds the span.
    pub addition: Option<String>,
    /// The file.
    pub source: Arc<Source>,
    /// The place in it.
    pub span: Span,
}

impl Finding {
    /// An error at `span`.
    pub fn error(
        code: &'static str,
        source: &Arc<Source>,
        span: impl Into<Span>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        let (message, help, source, span) = (message.into(), help.into(), source.clone(), span.into());
        Self {
            severity: Severity::Error,
            code,
            message,
            help,
            replacement: None,
            addition: None,
            source,
            span,
        }
    }

    /// A warning at `span`.
    pub fn warning(
        code: &'static str,
        source: &Arc<Source>,
        span: impl Into<Span>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, source, span, message, help) }
    }

    /// Offers `word`, if any, in place of the span. A near miss is only ever suggested, never applied.
    pub fn suggesting(mut self, word: Option<&str>) -> Self {
        if let Some(word) = word {
            self.help = format!("did you mean `{word}`? {}", self.help).trim_end().to_owned();
            self.replacement = Some(word.to_owned());
        }
        self
    }

    /// Whether the file cannot be used.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.source.line(self.span.start)
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.source.column(self.span.start)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::printable(&self.message))
    }
}

impl std::error::Error for Finding {}
