//! The words that fit a place. Hover and go-to-definition look a word up among them, so all three agree.

use gen_lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionItemTextEdit, CompletionList, TextEdit,
};
use rustc_hash::FxHashSet;

use super::expected::{self, Expected};
use super::workspace::View;
use super::{commands, glossary};
use crate::action::{Effect, Grade};
use crate::finding::Span;
use crate::policy::{Field, STARTERS};
use crate::syntax::draft::{self, Cursor, Definition};
use crate::text::{printable, quoted, shortened};

/// A word that could be typed.
pub(super) struct Candidate<'a> {
    pub(super) word: String,
    pub(super) kind: Kind,
    /// What it means, in a line.
    pub(super) detail: String,
    /// The name and text of the file that defines it, and the statement there.
    pub(super) origin: Option<(&'a str, &'a str, Definition)>,
}

impl Candidate<'_> {
    pub(super) fn new(word: impl Into<String>, kind: Kind, detail: impl Into<String>) -> Self {
        Self { word: word.into(), kind, detail: detail.into(), origin: None }
    }
}

pub(super) fn at(view: View<'_>, offset: usize) -> Option<CompletionList> {
    let cursor = Cursor::at(&view.document.text, offset)?;
    let (typed, candidates) = match cursor.typed.strip_prefix(['"', '\'']) {
        Some(contents) => in_string(view, &cursor, contents),
        None => (cursor.typed, bare(view, &cursor)),
    };
    let start = offset - typed.len();
    let range = view.document.lines().range(Span { start, end: offset });
    // A name that is being defined is no suggestion for itself.
    let is_typed = |it: &Candidate<'_>| {
        it.origin
            .as_ref()
            .is_some_and(|(_, text, at)| std::ptr::eq(*text, &*view.document.text) && at.name.start == start)
    };
    let items = candidates.into_iter().filter(|it| !is_typed(it)).map(|it| CompletionItem {
        text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit { range, new_text: it.word.clone() })),
        label: it.word,
        kind: Some(it.kind),
        detail: Some(it.detail).filter(|detail| !detail.is_empty()),
        ..CompletionItem::default()
    });
    Some(CompletionList { items: items.collect(), ..CompletionList::default() })
}

/// What the bare word at `span` is there.
pub(super) fn look_up(view: View<'_>, span: Span) -> Option<Candidate<'_>> {
    let (text, word) = (&view.document.text, span.of(&view.document.text));
    let cursor = Cursor::at(text, span.start)?;
    let candidates = if cursor.before == ["let"] { defined(view, "let") } else { bare(view, &cursor) };
    let word = if word.starts_with("args.") { "args." } else { word };
    // `tool` is a keyword before a pattern, and a field before an operator.
    let is_compared = text.get(span.end..)?.trim_start().starts_with(['=', '!']);
    let mut found = candidates.into_iter().filter(|candidate| candidate.word == word);
    if is_compared { found.next_back() } else { found.next() }
}

/// The end of `contents` that a candidate replaces, and the candidates.
fn in_string<'a>(
    view: View<'_>,
    cursor: &Cursor<'_>,
    contents: &'a str,
) -> (&'a str, Vec<Candidate<'static>>) {
    let catalog = &view.policy().catalog;
    let (before, word) = contents.rsplit_once(' ').unwrap_or(("", contents));
    let takes_a_line = match cursor.before.as_slice() {
        ["expect", _, tool] => catalog.tool(tool).is_some_and(|tool| tool.line_argument().is_some()),
        _ => true,
    };
    let found = expected::at(cursor).into_iter().find_map(|expected| match expected {
        Expected::Command if takes_a_line => Some((word, commands::after(before, word, catalog))),
        Expected::Member if !before.is_empty() => Some((word, commands::after(before, word, catalog))),
        Expected::ToolText => Some((contents, tools(view))),
        Expected::Starter => Some((contents, starters())),
        _ => None,
    });
    found.unwrap_or_default()
}

fn bare<'a>(view: View<'a>, cursor: &Cursor<'_>) -> Vec<Candidate<'a>> {
    let in_quotes = |candidates: Vec<Candidate<'a>>| {
        candidates.into_iter().map(|it| Candidate { word: quoted(&it.word), ..it }).collect()
    };
    let of_kind = |expected| match expected {
        Expected::Keyword(word) => vec![Candidate::new(word, Kind::Keyword, glossary::keyword(word))],
        Expected::Effect => {
            Effect::ALL.map(|it| Candidate::new(it.name(), Kind::EnumMember, glossary::effect(it))).into()
        }
        Expected::Grade => {
            Grade::ALL.map(|it| Candidate::new(it.name(), Kind::Constant, glossary::grade(it))).into()
        }
        Expected::Field => {
            let fields =
                Field::ALL.into_iter().filter(|(_, it)| cursor.block == "floor" || !it.is_for_floors());
            let fields =
                fields.map(|(name, it)| (name, glossary::field(it))).chain([("args.", glossary::ARGUMENTS)]);
            fields.map(|(name, detail)| Candidate::new(name, Kind::Field, detail)).collect()
        }
        Expected::Mode => defined(view, "mode"),
        Expected::Let => defined(view, "let"),
        Expected::Agent => defined(view, "agent"),
        Expected::Tool => tools(view),
        Expected::ToolText => in_quotes(tools(view)),
        Expected::Starter => in_quotes(starters()),
        Expected::Command | Expected::Member => Vec::new(),
    };
    expected::at(cursor).into_iter().flat_map(of_kind).collect()
}

/// The first definition of each name that `keyword` gives, in all of the policy's files.
fn defined<'a>(view: View<'a>, keyword: &str) -> Vec<Candidate<'a>> {
    let kind = if keyword == "let" { Kind::Variable } else { Kind::Class };
    let (mut seen, mut candidates) = (FxHashSet::default(), Vec::new());
    for (file, text) in view.texts() {
        for it in draft::definitions(text) {
            if it.keyword == keyword && seen.insert(it.name.of(text)) {
                let first_line =
                    it.span.of(text).lines().next().unwrap_or_default().trim_end_matches([' ', '{']);
                let candidate = Candidate::new(it.name.of(text), kind, printable(&shortened(first_line, 60)));
                candidates.push(Candidate { origin: Some((file, text, it)), ..candidate });
            }
        }
    }
    candidates
}

fn tools(view: View<'_>) -> Vec<Candidate<'static>> {
    let catalog = &view.policy().catalog;
    catalog
        .tool_names()
        .map(|name| Candidate::new(name, Kind::Function, commands::of_tool(name, catalog)))
        .collect()
}

fn starters() -> Vec<Candidate<'static>> {
    let starter = |(name, text): &(&str, &str)| {
        let title = text.lines().next().and_then(|line| line.strip_prefix('#')).unwrap_or_default();
        Candidate::new(format!("starter:{name}"), Kind::Module, title.trim())
    };
    STARTERS.iter().map(starter).collect()
}
