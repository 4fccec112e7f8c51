//! What an editor needs to know about text that is still being typed. It goes by tokens, so no fault stops it.

use super::outline::{closes_block, opens_block, statements};
use super::token::{Kind, Token, tokens};
use crate::finding::Span;

/// What leads up to a place in a text.
#[derive(Debug)]
pub struct Cursor<'a> {
    /// The first word of the block that it lies in, `strict` aside. Empty outside any block.
    pub block: &'a str,
    /// The tokens of the statement before its own.
    pub previous: Vec<&'a str>,
    /// The tokens of its statement that are complete.
    pub before: Vec<&'a str>,
    /// The part of a word, or of a string with its opening quote, that lies before the place.
    pub typed: &'a str,
}

/// A `let`, or the header of a block that has a name.
#[derive(Clone, Debug)]
pub struct Definition {
    /// `let`, `mode` or `agent`.
    pub keyword: &'static str,
    /// The name, as it is written.
    pub name: Span,
    /// The statement.
    pub span: Span,
}

impl<'a> Cursor<'a> {
    /// `None` in a comment.
    pub fn at(text: &'a str, offset: usize) -> Option<Self> {
        let text = text.get(..offset)?;
        let mut tokens: Vec<Token<'_>> = tokens(text).collect();
        let line = tokens.iter().rposition(|token| token.kind == Kind::Newline).map_or(0, |at| at + 1);
        let open = tokens.iter().skip(line).position(|token| {
            matches!(token.kind, Kind::UnclosedText | Kind::Comment)
                || token.kind == Kind::Word && token.span().end == offset
        });
        let cut = open.and_then(|open| tokens.drain(line + open..).next());
        if cut.is_some_and(|cut| cut.kind == Kind::Comment) {
            return None;
        }
        let (kind, start) = cut.map_or((Kind::Word, offset), |cut| (cut.kind, cut.start));
        // A half-typed word may yet become any other, so it must not pass for the keyword that it spells now.
        tokens.push(Token { kind, start, text: "" });
        let statements = statements(&tokens);
        let mut earlier = statements.iter().rev().map(|range| &tokens[range.clone()]);
        let words = |statement: Option<&[Token<'a>]>| -> Vec<&'a str> {
            let tokens = statement.into_iter().flatten().filter(|token| !token.is_layout());
            tokens.map(|token| token.text).filter(|text| !text.is_empty()).collect()
        };
        let (before, previous) = (words(earlier.next()), words(earlier.clone().next()));
        let header = earlier.find(|it| opens_block(it) || closes_block(it)).filter(|it| opens_block(it));
        let block = words(header).into_iter().find(|word| *word != "strict").unwrap_or_default();
        Some(Self { block, previous, before, typed: text.get(start..)? })
    }
}

/// The word or string that `offset` lies in or ends.
pub fn word_at(text: &str, offset: usize) -> Option<Span> {
    let words = tokens(text).take_while(|token| token.start <= offset);
    let words = words.filter(|token| matches!(token.kind, Kind::Word | Kind::Text));
    words.last().map(|token| token.span()).filter(|span| span.end >= offset)
}

/// The statement that `offset` lies in.
pub fn statement_at(text: &str, offset: usize) -> Option<Span> {
    let tokens: Vec<Token<'_>> = tokens(text).collect();
    statements(&tokens).into_iter().filter_map(|range| extent(&tokens[range])).find(|span| offset < span.end)
}

/// The names that a text defines, in order.
pub fn definitions(text: &str) -> Vec<Definition> {
    let tokens: Vec<Token<'_>> = tokens(text).collect();
    let defined = statements(&tokens).into_iter().filter_map(|range| {
        let statement = &tokens[range];
        let mut words = statement.iter().skip_while(|token| token.text == "strict");
        let (first, name) = (words.next()?, words.next()?);
        let keyword = ["let", "mode", "agent"].into_iter().find(|keyword| *keyword == first.text)?;
        let definition = Definition { keyword, name: name.span(), span: extent(statement)? };
        matches!(name.kind, Kind::Word | Kind::Text).then_some(definition)
    });
    defined.collect()
}

fn extent(statement: &[Token<'_>]) -> Option<Span> {
    Some(statement.first()?.through(statement.last()?))
}
