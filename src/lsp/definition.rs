//! Where a name is defined, and which file a `use` takes in.

use gen_lsp_types::{Location, Range};

use super::completion::look_up;
use super::lines::Lines;
use super::workspace::View;
use crate::finding::{Source, Span};
use crate::machine::rules::used_path;
use crate::syntax::{self, ast, draft};

/// `None` also for what is built in, which has no file. Hover shows its text.
pub(super) fn at(view: View<'_>, offset: usize) -> Option<Location> {
    let span = draft::word_at(&view.document.text, offset)?;
    if let Some(path) = used(view, span) {
        let path = used_path(&view.workspace.home, &path, &view.policy().files[view.file()?])?;
        let uri = view.workspace.uri(path.to_str()?)?;
        let is_there = path.is_file() || view.workspace.view(&uri).is_some();
        return is_there.then(|| Location { uri, range: Range::default() });
    }
    let (file, text, definition) = look_up(view, span)?.origin?;
    Some(Location { uri: view.workspace.uri(file)?, range: Lines::of(text).range(definition.name) })
}

/// The path that the string at `span` names, if it is that of a `use`.
pub(super) fn used(view: View<'_>, span: Span) -> Option<String> {
    let text = &view.document.text;
    let statement = Span { start: draft::statement_at(text, span.start)?.start, end: span.end };
    match syntax::parse(&Source::new("", statement.of(text))).0.items.pop()? {
        ast::Item::Use(it) => Some(it.path.value),
        _ => None,
    }
}
