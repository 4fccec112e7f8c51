//! What the word or string under the cursor means.

use gen_lsp_types::{Contents, Hover, MarkupContent, MarkupKind};

use super::completion::look_up;
use super::markdown::{block, code};
use super::workspace::View;
use super::{definition, patterns};
use crate::finding::{Source, Span};
use crate::policy::Location;
use crate::syntax::{self, draft};

pub(super) fn at(view: View<'_>, offset: usize) -> Option<Hover> {
    let span = draft::word_at(&view.document.text, offset)?;
    let value = patterns::described(view, Location { file: view.file()?, span })
        .or_else(|| starter(view, span))
        .or_else(|| word(view, span))?;
    let contents = Contents::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(view.document.lines().range(span)) })
}

fn starter(view: View<'_>, span: Span) -> Option<String> {
    let name = definition::used(view, span)?;
    view.texts().find(|(file, _)| *file == name).map(|(_, text)| block(text))
}

fn word(view: View<'_>, span: Span) -> Option<String> {
    let found = look_up(view, span)?;
    let Some((file, text, definition)) = found.origin else {
        return Some(format!("{}: {}", code(&found.word), found.detail));
    };
    let Span { start, mut end } = definition.span;
    if definition.keyword != "let" {
        let (tree, _) = syntax::parse(&Source::new("", text));
        end = tree.items.iter().map(|item| item.span()).find(|it| it.start == start).map_or(end, |it| it.end);
    }
    let place = view.workspace.home.abbreviate(file);
    Some(format!("{}\n\nFrom {}.", block(Span { start, end }.of(text)), code(&place)))
}
