//! Splits a card into its `key: value` entries and its prompt.
//!
//! This is not YAML, because the Node APX's cards are not: `description: Reads diffs: reports problems` is
//! one of its own. It accepts more spellings than the Node APX does, since a limit that is skipped is a
//! limit lost.

use std::sync::Arc;

use super::autonomy::folded;
use crate::finding::{Finding, Source, Span};

const FENCE: &str = "---";
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// A part of the card's text that knows where it is.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub start: usize,
}

/// One line, without its line end.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub piece: Piece<'a>,
    /// Where the next line starts.
    pub next: usize,
}

/// A key with its value, which may go on over further lines.
#[derive(Debug)]
pub struct Entry<'a> {
    /// The key in lower case.
    pub name: String,
    pub key: Piece<'a>,
    pub value: Piece<'a>,
    pub first: Line<'a>,
    pub more: Vec<Line<'a>>,
}

/// The lines between the fences.
#[derive(Debug)]
pub struct FrontMatter<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Lines that belong to no entry.
    pub strays: Vec<Line<'a>>,
    pub closing: Line<'a>,
}

impl<'a> FrontMatter<'a> {
    /// The front matter, or `None` if the card does not start with a fence.
    pub fn of(source: &'a Arc<Source>) -> Result<Option<Self>, Finding> {
        let mut lines = lines(&source.text).filter(|line| !line.piece.trim().text.is_empty());
        let Some(opening) = lines.next().filter(Line::is_fence) else { return Ok(None) };
        let (mut entries, mut strays) = (Vec::<Entry<'_>>::new(), Vec::new());
        for line in lines {
            if line.is_fence() && line.indent().len() <= opening.indent().len() {
                return Ok(Some(Self { entries, strays, closing: line }));
            }
            match (entries.last_mut(), Entry::starting(line)) {
                (Some(last), entry) if last.goes_on_with(line, entry.is_some()) => last.more.push(line),
                (_, Some(entry)) => entries.push(entry),
                (_, None) if line.piece.without_comment().text.is_empty() => {}
                (_, None) => strays.push(line),
            }
        }
        let (message, help) = ("the front matter is never closed", "add a line `---` after the last key");
        Err(Finding::error("unclosed-front-matter", source, opening.piece.trim().span(), message, help))
    }
}

impl<'a> Entry<'a> {
    /// The entry that starts on this line, if one does.
    pub fn starting(line: Line<'a>) -> Option<Self> {
        let (key, value) = line.piece.split_once(':')?;
        let key = key.unquoted();
        let name = folded(key.text);
        let is_key = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        is_key.then(|| Self { name, key, value: value.trim(), first: line, more: Vec::new() })
    }

    /// All of its lines, with the last line end.
    pub fn extent(&self) -> Span {
        Span { start: self.first.piece.start, end: self.more.last().unwrap_or(&self.first).next }
    }

    /// Its value as one word, without quotes or a comment.
    pub fn word(&self) -> Piece<'a> {
        self.parts().find(|part| !part.text.is_empty()).unwrap_or(self.value.part(0, 0)).unquoted()
    }

    /// Its value as names: `a, b`, `[a, b]` or `- a` lines. `None` if it has no value at all.
    pub fn names(&self) -> Option<Vec<Piece<'a>>> {
        let around = |c: char| is_blank(c) || QUOTES.contains(&c) || matches!(c, '[' | ']');
        let mut names = Vec::new();
        for mut rest in self.parts() {
            if rest.text.starts_with('-') {
                rest = rest.part(1, rest.text.len());
            }
            while let Some((name, after)) = rest.split_once(',') {
                names.push(name.trim_by(around));
                rest = after;
            }
            names.push(rest.trim_by(around));
        }
        names.retain(|name| !name.text.is_empty());
        (!self.word().text.is_empty() || !names.is_empty()).then_some(names)
    }

    /// Its value as text, as the Node APX reads it: a `#` there is not a comment. `card` is the whole text.
    pub fn text(&self, card: &str) -> String {
        let body = Span { start: self.first.next, end: self.extent().end }.of(card);
        let lines = lines(body).map(|line| line.piece.text);
        if !is_block_header(self.value.text) {
            let parts: Vec<&str> = lines.map(str::trim).filter(|line| !line.is_empty()).collect();
            let text = format!("{} {}", self.value.text, parts.join(" "));
            let text = text.trim();
            let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
            return inside('"').or_else(|| inside('\'')).unwrap_or(text).to_owned();
        }
        let indent = self.more.first().map_or("", Line::indent);
        let lines: Vec<&str> = lines
            .map(|line| if line.trim().is_empty() { "" } else { line })
            .map(|line| line.strip_prefix(indent).unwrap_or(line.trim_start()))
            .collect();
        if self.value.text.starts_with('|') {
            return lines.join("\n");
        }
        let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
        paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n")
    }

    /// The value's part of each line, without comments.
    fn parts(&self) -> impl Iterator<Item = Piece<'a>> {
        let first = Some(self.value.without_comment()).filter(|value| !is_block_header(value.text));
        first.into_iter().chain(self.more.iter().map(|line| line.piece.without_comment()))
    }

    fn goes_on_with(&self, line: Line<'_>, has_key: bool) -> bool {
        let deeper = line.indent().len() > self.first.indent().len();
        let value = self.value.without_comment().text;
        if has_key {
            // Under a finished value, an indented key is a slip of the hand and still a key.
            return deeper && (value.is_empty() || is_block_header(value));
        }
        let text = line.piece.trim().text;
        // `autonomy = permiso` is a key gone wrong, where `tools are listed below` is more of a description.
        let assigns = text.split_once('=').is_some_and(|(key, _)| !key.trim().contains(' '));
        (deeper && (!assigns || value.is_empty() || is_block_header(value)))
            || (text.starts_with("- ") && value.is_empty())
            || (text.starts_with(']') && value.starts_with('['))
    }
}

impl<'a> Line<'a> {
    /// The white space that it starts with.
    pub fn indent(&self) -> &'a str {
        let text = self.piece.text;
        self.piece.part(0, text.len() - text.trim_start_matches([' ', '\t']).len()).text
    }

    fn is_fence(&self) -> bool {
        self.piece.trim().text.starts_with(FENCE)
    }
}

impl Piece<'_> {
    pub fn span(self) -> Span {
        Span { start: self.start, end: self.start + self.text.len() }
    }

    pub fn trim(self) -> Self {
        self.trim_by(is_blank)
    }

    fn part(self, start: usize, end: usize) -> Self {
        Self { text: Span { start, end }.of(self.text), start: self.start + start }
    }

    fn split_once(self, mark: char) -> Option<(Self, Self)> {
        let at = self.text.find(mark)?;
        Some((self.part(0, at), self.part(at + mark.len_utf8(), self.text.len())))
    }

    fn trim_by(self, around: impl Fn(char) -> bool + Copy) -> Self {
        let start = self.text.len() - self.text.trim_start_matches(around).len();
        self.part(start, start + self.text.trim_matches(around).len())
    }

    fn unquoted(self) -> Self {
        self.trim_by(|c| is_blank(c) || QUOTES.contains(&c))
    }

    fn without_comment(self) -> Self {
        self.split_once('#').map_or(self, |(before, _)| before).trim()
    }
}

/// Whether a value announces an indented block: `|`, `>-`, `|2`.
fn is_block_header(value: &str) -> bool {
    value
        .strip_prefix(['|', '>'])
        .is_some_and(|rest| rest.chars().all(|c| matches!(c, '+' | '-' | '0'..='9')))
}

/// The lines of a text, whichever line ends it has.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Piece { text: text.get(start..).filter(|rest| !rest.is_empty())?, start };
        let piece = rest.part(0, rest.text.find(['\r', '\n']).unwrap_or(rest.text.len()));
        let end = rest.part(piece.text.len(), rest.text.len()).text;
        start = piece.span().end + if end.starts_with("\r\n") { 2 } else { end.len().min(1) };
        Some(Line { piece, next: start })
    })
}

/// White space, with the invisible kinds that pasting leaves behind.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}
