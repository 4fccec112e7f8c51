//! A value that remembers where it was written.

use std::sync::Arc;

use crate::finding::{Finding, Source, Span};

/// A value from a config or a card, with its place.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// The file that holds it.
    pub source: Arc<Source>,
    /// Its place in that file.
    pub span: Span,
}

impl<T> Located<T> {
    /// `value`, as found at `span`.
    pub fn new(value: T, source: &Arc<Source>, span: impl Into<Span>) -> Self {
        Self { value, source: source.clone(), span: span.into() }
    }

    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.source.line(self.span.start)
    }

    /// An error that underlines it.
    pub fn error(&self, code: &'static str, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding::error(code, &self.source, self.span, message, help)
    }

    /// A warning that underlines it.
    pub fn warning(
        &self,
        code: &'static str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Finding {
        Finding::warning(code, &self.source, self.span, message, help)
    }
}
