//! Changes to a card that keep every other line, in a form that the Node APX reads the same way.

use std::path::Path;
use std::sync::Arc;

use super::front_matter::{self, FrontMatter};
use super::store::refuse_foreign_link;
use super::{Card, LIMITS};
use crate::finding::{Finding, Source, Span};
use crate::limits;
use crate::machine::edit::{Access, edit, line_end};
use crate::machine::files::about;
use crate::text::is_unprintable;

/// What to change in a card.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Lower-case keys with their new text. An empty text removes the key.
    pub fields: Vec<(&'static str, String)>,
    /// The new prompt.
    pub prompt: Option<String>,
}

impl Changes {
    /// Writes a new card, which must not exist yet.
    pub fn create(&self, path: &Path) -> Result<(), Finding> {
        let blank = Source::new(path.to_string_lossy(), "");
        let text = self.apply(&blank)?;
        let taken = || {
            let message = format!("`{}` exists already", path.display());
            about(path, "card-exists", message, "change it with `apx agent set`")
        };
        edit(path, limits::CARD_BYTES, Access::Shared, |old| old.map_or(Ok(text), |_| Err(taken()))).map(drop)
    }

    /// Changes the card at `path`, which starts as a copy of `template` if it is absent.
    pub fn update(&self, path: &Path, template: &Arc<Source>) -> Result<bool, Finding> {
        refuse_foreign_link(path)?;
        edit(path, limits::CARD_BYTES, Access::Shared, |old| self.apply(old.unwrap_or(template)))
    }

    /// The card's text with these changes. It is an error if that would not be a sound card.
    pub fn apply(&self, source: &Arc<Source>) -> Result<String, Finding> {
        let end = line_end(&source.text);
        let mut card = source.clone();
        if FrontMatter::of(source)?.is_none() {
            Card::parse(source)?;
            let gap = if source.text.is_empty() { "" } else { end };
            card = Source::new(&source.name, format!("---{end}---{end}{gap}{}", source.text));
        }
        for (key, value) in &self.fields {
            let value = with_line_ends(value.trim(), "\n");
            if let Some(c) = value.chars().find(|c| is_unprintable(*c) && !matches!(c, '\n' | '\t')) {
                return Err(refused(source, key, c));
            }
            card = Source::new(&source.name, with_field(&card, key, &value, end)?);
        }
        if let (Some(prompt), Some(front)) = (&self.prompt, FrontMatter::of(&card)?) {
            if prompt.contains('\0') {
                return Err(refused(source, "prompt", '\0'));
            }
            let head = Span { start: 0, end: front.closing.piece.span().end }.of(&card.text);
            let prompt = with_line_ends(prompt.trim(), end);
            let body = if prompt.is_empty() { prompt } else { format!("{end}{prompt}{end}") };
            card = Source::new(&source.name, format!("{head}{end}{body}"));
        }
        Card::parse(&card)?;
        Ok(card.text.clone())
    }
}

/// The card with one entry for `key` in place of all that it had, or with none if `value` is empty.
fn with_field(card: &Arc<Source>, key: &str, value: &str, end: &str) -> Result<String, Finding> {
    let Some(front) = FrontMatter::of(card)? else { return Ok(card.text.clone()) };
    let mut old = front.entries.iter().filter(|entry| entry.name == key).peekable();
    let place = old.peek().map_or(front.closing.piece.start, |entry| entry.extent().start);
    // A block swallows whatever is indented deeper after it, so it stands as deep as the entry that follows.
    let neighbours = || front.entries.iter().filter(|entry| entry.name != key);
    let next = neighbours().find(|entry| entry.key.start > place).filter(|_| value.contains('\n'));
    let indent = next.map_or(front.closing.indent(), |entry| entry.first.indent());
    let comment = old.peek().filter(|_| LIMITS.contains(&key)).and_then(|entry| {
        let at = entry.value.text.find('#')?;
        entry.value.text.get(at..)
    });

    let mut text = Span { start: 0, end: place }.of(&card.text).to_owned();
    // The Node APX would read a comment after the value as part of it.
    let lines = comment.map(str::to_owned).into_iter().chain(entry_lines(key, value));
    for line in lines.filter(|_| !value.is_empty()) {
        text.extend([if line.is_empty() { "" } else { indent }, &line, end]);
    }
    let mut rest = place;
    for extent in old.map(|entry| entry.extent()) {
        text += Span { start: rest, end: extent.start }.of(&card.text);
        rest = extent.end;
    }
    text += Span { start: rest, end: card.text.len() }.of(&card.text);

    let others = |front: &FrontMatter<'_>| front.entries.iter().filter(|entry| entry.name != key).count();
    if FrontMatter::of(&Source::new("", &text))?.as_ref().map(others) != Some(others(&front)) {
        let message = format!("changing `{key}` would change what the lines around it mean");
        return Err(Finding::error("bad-card-line", card, place..place, message, "indent every key alike"));
    }
    Ok(text)
}

fn entry_lines(key: &str, value: &str) -> Vec<String> {
    if value.contains('\n') {
        let lines = value
            .lines()
            .map(|line| if line.trim().is_empty() { String::new() } else { format!("  {line}") });
        return std::iter::once(format!("{key}: |")).chain(lines).collect();
    }
    // Readers take one pair of quotes off, and know no escapes.
    let misread = value.starts_with(['"', '\'', '#', '|', '>']);
    vec![if misread { format!("{key}: \"{value}\"") } else { format!("{key}: {value}") }]
}

fn with_line_ends(text: &str, end: &str) -> String {
    front_matter::lines(text).map(|line| line.piece.text).collect::<Vec<_>>().join(end)
}

fn refused(source: &Source, key: &str, c: char) -> Finding {
    let message = format!("the {key} holds the control character `{}`", c.escape_default());
    about(Path::new(&source.name), "bad-card-value", message, "remove it")
}
