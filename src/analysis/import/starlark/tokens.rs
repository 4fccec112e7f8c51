//! Starlark's text as logical lines of tokens.

use super::refusal;
use crate::analysis::import::Unreadable;
use crate::finding::Span;

#[derive(PartialEq)]
pub(super) enum Kind {
    Name(String),
    Text(String),
    /// Any other character.
    Mark(char),
}

pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// A statement's tokens, which go on over line ends inside brackets.
pub(super) struct Line {
    pub indent: usize,
    pub tokens: Vec<Token>,
}

pub(super) fn lines(text: &str) -> Result<Vec<Line>, Unreadable> {
    let (mut lines, mut tokens) = (Vec::new(), Vec::new());
    let (mut at, mut line_start, mut indent, mut brackets) = (0, 0, 0, 0_usize);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let run = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        let (kind, length) = match first {
            '#' => (None, run(|c| c != '\n')),
            '\n' if brackets == 0 => {
                lines.extend(
                    (!tokens.is_empty()).then(|| Line { indent, tokens: std::mem::take(&mut tokens) }),
                );
                line_start = at + 1;
                (None, 1)
            }
            '\\' if rest.starts_with("\\\n") || rest.starts_with("\\\r\n") => (None, run(|c| c != '\n') + 1),
            ' ' | '\t' | '\r' | '\n' => (None, 1),
            _ if rest.strip_prefix('r').unwrap_or(rest).starts_with(['"', '\'']) => {
                let (string, length) = string(rest).map_err(|why| refusal((at..at + 1).into(), why))?;
                (Some(Kind::Text(string)), length)
            }
            _ if first.is_alphanumeric() || first == '_' => {
                let length = run(|c| c.is_alphanumeric() || c == '_');
                (Some(Kind::Name(rest[..length].into())), length)
            }
            mark => {
                brackets = (brackets + usize::from("([{".contains(mark)))
                    .saturating_sub(")]}".contains(mark).into());
                (Some(Kind::Mark(mark)), mark.len_utf8())
            }
        };
        if tokens.is_empty() {
            indent = at.saturating_sub(line_start);
        }
        tokens.extend(kind.map(|kind| Token { kind, span: (at..at + length).into() }));
        at += length;
    }
    lines.extend((!tokens.is_empty()).then_some(Line { indent, tokens }));
    Ok(lines)
}

/// The string that `text` starts with, and the bytes that it takes up.
fn string(text: &str) -> Result<(String, usize), &'static str> {
    const UNCLOSED: &str = "this string is not closed";
    let (is_raw, text_after) = text.strip_prefix('r').map_or((false, text), |rest| (true, rest));
    let quote = ["\"\"\"", "'''", "\"", "'"]
        .into_iter()
        .find(|quote| text_after.starts_with(quote))
        .ok_or(UNCLOSED)?;
    let (mut string, mut rest) = (String::new(), text_after[quote.len()..].chars());
    while !rest.as_str().starts_with(quote) {
        match rest.next().ok_or(UNCLOSED)? {
            '\n' if quote.len() == 1 => return Err(UNCLOSED),
            '\\' => match rest.next().ok_or(UNCLOSED)? {
                escaped if is_raw => string.extend(['\\', escaped]),
                escaped @ ('\\' | '"' | '\'') => string.push(escaped),
                'n' => string.push('\n'),
                'r' => string.push('\r'),
                't' => string.push('\t'),
                '\n' => {}
                'a' | 'b' | 'f' | 'v' | 'x' | 'u' | 'U' | '0'..='7' | '\r' => {
                    return Err("this string has an escape that apx does not read");
                }
                other => string.extend(['\\', other]),
            },
            c => string.push(c),
        }
    }
    Ok((string, text.len() - rest.as_str().len() + quote.len()))
}
