//! The syntax faults of one file.

use std::sync::Arc;

use crate::finding::{Finding, Source, Span};
use crate::limits;
use crate::text::{printable, shortened};

/// A fault that does not know its file yet.
pub(super) struct Fault {
    code: &'static str,
    span: Span,
    message: String,
    help: String,
    replacement: Option<String>,
    suggestion: Option<&'static str>,
}

impl Fault {
    pub(super) fn new(
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self { code, span, message: message.into(), help: help.into(), replacement: None, suggestion: None }
    }

    /// Adds text that mends the fault in place of its span.
    pub(super) fn replaced_by(self, text: impl Into<String>) -> Self {
        Self { replacement: Some(text.into()), ..self }
    }

    /// Offers `word`, if any, in place of the span.
    pub(super) fn suggesting(self, suggestion: Option<&'static str>) -> Self {
        Self { suggestion, ..self }
    }

    /// For text that the grammar refuses when no better reason is known.
    pub(super) fn unreadable(span: Span, text: &str) -> Self {
        let message = format!("cannot read {}", shown(span.of(text)));
        Self::new("unexpected-text", span, message, "write one statement on each line")
    }
}

/// The author's text for a message: short, harmless and in backticks.
pub(super) fn shown(text: &str) -> String {
    format!("`{}`", printable(&shortened(text, 60)))
}

/// Gathers faults, up to [`limits::SYNTAX_FAULTS`].
#[derive(Default)]
pub(super) struct Faults(Vec<Fault>);

impl Faults {
    pub(super) fn push(&mut self, fault: Fault) {
        if !self.is_full() {
            self.0.push(fault);
        }
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether reading on would only find faults that are not reported.
    pub(super) fn is_full(&self) -> bool {
        self.0.len() > limits::SYNTAX_FAULTS
    }

    /// The findings in the order of the file.
    pub(super) fn into_findings(mut self, source: &Arc<Source>) -> Vec<Finding> {
        self.0.sort_by_key(|fault| fault.span);
        if self.is_full()
            && let Some(last) = self.0.last_mut()
        {
            let message =
                format!("more than {} syntax faults, so the rest are not listed", limits::SYNTAX_FAULTS);
            *last = Fault::new("too-many-faults", last.span, message, "check that this file is a policy");
        }
        let (mut line, mut on_line) = (0, 0);
        self.0.retain(|fault| {
            let here = source.line(fault.span.start);
            on_line = if here == line { on_line + 1 } else { 1 };
            line = here;
            on_line <= limits::LINE_FAULTS || fault.code == "too-many-faults"
        });
        let finding = |Fault { code, span, message, help, replacement, suggestion }| {
            // Recovery reads a copy in which one odd space is several plain ones, and may point at one of those.
            let span = source.text.floor_char_boundary(span.start)..source.text.ceil_char_boundary(span.end);
            Finding { replacement, ..Finding::error(code, source, span, message, help) }
                .suggesting(suggestion)
        };
        self.0.into_iter().map(finding).collect()
    }
}
