//! Edits that the server offers: the mends that findings carry, and the formatter's.

use std::sync::Arc;

use gen_lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use super::diagnostics::diagnostic;
use super::document::Document;
use super::workspace::View;
use crate::finding::{Source, Span};
use crate::syntax::{self, draft};
use crate::text::{printable, shortened};

/// Findings that are mended for one request, however much is selected.
const MOST_FIXES: usize = 32;

/// The quick fixes on the lines of `range`.
pub(super) fn within(view: View<'_>, range: Range, only: Option<&[CodeActionKind]>) -> Vec<CodeAction> {
    let is_wanted = only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QuickFix));
    let Some(file) = view.file().filter(|_| is_wanted) else { return Vec::new() };
    let (source, lines) = (&view.policy().files[file].source, view.document.lines());
    let selected = lines.span(range);
    let fixes = view.checked.findings.iter().filter_map(|finding| {
        let Span { start, end } = finding.span;
        if !Arc::ptr_eq(&finding.source, source)
            || source.line(start) > source.line(selected.end)
            || source.line(end) < source.line(selected.start)
        {
            return None;
        }
        let shown = |text: &str| printable(&shortened(text.trim(), 60)).into_owned();
        let (title, (span, new_text)) = match (&finding.replacement, &finding.addition) {
            (Some(new), _) => {
                let title = match (shown(finding.span.of(&source.text)), shown(new)) {
                    (old, new) if new.is_empty() => format!("Remove `{old}`"),
                    (old, new) if old.is_empty() => format!("Insert `{new}`"),
                    (old, new) => format!("Change `{old}` to `{new}`"),
                };
                (title, (finding.span, new.clone()))
            }
            (_, Some(statement)) => {
                (format!("Add `{}`", shown(statement)), added(&source.text, start, statement)?)
            }
            _ => return None,
        };
        let edit = TextEdit { range: lines.range(span), new_text };
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![diagnostic(finding, lines.range(finding.span))]),
            // No fix is marked as preferred: editors apply those unseen, and a guess must not become a rule so.
            edit: Some(WorkspaceEdit {
                changes: Some([(view.document.uri.clone(), vec![edit])].into()),
                ..WorkspaceEdit::default()
            }),
            ..CodeAction::default()
        })
    });
    fixes.take(MOST_FIXES).collect()
}

/// The edit that puts `statement` on a line of its own after the one at `offset`, and so in the same block.
fn added(text: &str, offset: usize, statement: &str) -> Option<(Span, String)> {
    let Span { start, end } = draft::statement_at(text, offset)?;
    let line = text.get(..start)?.rsplit('\n').next()?;
    let indent = line.strip_suffix(line.trim_start_matches([' ', '\t']))?;
    let rest = text.get(end..)?.lines().next().unwrap_or_default();
    let at = if rest.trim_start().starts_with('}') { end } else { end + rest.len() };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(((at..at).into(), format!("{line_end}{indent}{statement}")))
}

/// The edit that formats a buffer. There is none while it has syntax faults, which the diagnostics show.
pub(super) fn tidied(document: &Document) -> Option<Vec<TextEdit>> {
    let (old, new) = (&document.text, syntax::format(&Source::new("", &document.text)).ok()?);
    // Lines that stay are left out of the edit, so that the cursor and marks on them stay too.
    let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(same).sum();
    let (old_rest, new_rest) = (old.get(start..)?, new.get(start..)?);
    let ends = old_rest.split_inclusive('\n').rev().zip(new_rest.split_inclusive('\n').rev());
    let tail: usize = ends.map_while(same).sum();
    let edit = TextEdit {
        range: document.lines().range((start..old.len() - tail).into()),
        new_text: new.get(start..new.len() - tail)?.into(),
    };
    Some(if *old == new { Vec::new() } else { vec![edit] })
}
