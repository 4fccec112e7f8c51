//! Findings, and other places in a source, as a person reads them.

use std::fmt;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::output::{self, RED, YELLOW};
use crate::finding::{Finding, Source, Span};
use crate::text::{printable, shortened};

/// Characters shown on each side of the underlined part, and of that part.
const CONTEXT: usize = 80;
/// Characters of a message, which may quote input of any length.
const MESSAGE: usize = 1000;

/// Prints findings on stderr.
pub fn report(findings: &[Finding]) {
    output::diagnostic(&self::findings(findings));
}

/// Findings with a blank line between them, styled for the streams of [`output`].
pub fn findings(findings: &[Finding]) -> String {
    findings.iter().map(finding).collect::<Vec<_>>().join("\n")
}

/// One finding: its code and message, its place, the underlined source and the fix.
pub fn finding(finding: &Finding) -> String {
    let (style, severity) = if finding.is_error() { (RED, "error") } else { (YELLOW, "warning") };
    let label = format!("{severity}[{}]", finding.code);
    let mut text = output::labelled(style, &label, &shortened(&finding.message, MESSAGE), "");
    if !finding.source.text.is_empty() {
        text += &snippet(&finding.source, finding.span, None);
    } else if !finding.message.contains(&finding.source.name) {
        text += &format!("  in {}\n", printable(&finding.source.name));
    }
    text + &output::help_line(&shortened(&finding.help, MESSAGE))
}

/// The line on which `span` starts, under its `file:line:column`, with the span underlined and labelled.
pub fn snippet(source: &Source, span: Span, label: Option<&str>) -> String {
    let mut text = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_wrap_lines(false);
    handler.render_report(&mut text, &Excerpt::new(source, span, label)).ok();
    // miette opens with a line for the message, which the caller has printed in its own way.
    text.lines().skip_while(|line| !line.contains('╭')).flat_map(|line| [line, "\n"]).collect()
}

/// One harmless line of a source. Given the whole file, miette would scan it again for every finding.
#[derive(Debug)]
struct Excerpt {
    name: String,
    line: usize,
    column: usize,
    text: String,
    underlined: LabeledSpan,
}

impl Excerpt {
    fn new(source: &Source, span: Span, label: Option<&str>) -> Self {
        let whole = source.text.as_str();
        // The end of the file is shown after its last words, not on an empty line below them.
        let last = whole.trim_end_matches(['\r', '\n']).len();
        let start = whole.floor_char_boundary(span.start.min(last));
        let line = source.line(start);
        let line_start = source.line_starts().get(line - 1).copied().unwrap_or_default();
        let next = source.line_starts().get(line).copied().unwrap_or(whole.len());
        let line_end =
            line_start + Span::from(line_start..next).of(whole).trim_end_matches(['\r', '\n']).len();
        let end = whole.ceil_char_boundary(span.end.min(line_end).max(start));

        let before = Span::from(line_start..start).of(whole);
        let mut text = match before.char_indices().nth_back(CONTEXT) {
            Some((cut, _)) => format!("…{}", shown(Span::from(cut..before.len()).of(before))),
            None => shown(before),
        };
        let from = text.len();
        text += &shown(&shortened(Span::from(start..end).of(whole), CONTEXT));
        let after = shown(&shortened(Span::from(end..line_end).of(whole), CONTEXT));
        // An empty span marks the character after it, or a space at the end of the line.
        let length = match text.len() - from {
            0 => after.chars().next().map_or(1, char::len_utf8),
            length => length,
        };
        text += &after;
        if text.len() == from {
            text.push(' ');
        }
        let underlined = LabeledSpan::new(label.map(|label| printable(label).into_owned()), from, length);
        Self {
            name: printable(&source.name).into_owned(),
            line,
            column: source.column(start),
            text,
            underlined,
        }
    }
}

fn shown(text: &str) -> String {
    printable(&text.replace('\t', "    ")).into_owned()
}

impl fmt::Display for Excerpt {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Excerpt {}

impl Diagnostic for Excerpt {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.underlined.clone())))
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, bytes) = (self.name.clone(), self.text.as_bytes());
        let whole = (0, bytes.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(name, bytes, whole, self.line - 1, self.column - 1, 1)))
    }
}
