//! The place in a statement at which the grammar stopped.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::wanted::Wanted;
use crate::finding::Span;
use crate::syntax::grammar::Rule as Part;
use crate::syntax::keyword::CLAUSES;
use crate::syntax::outline::Brackets;
use crate::syntax::token::{Kind, Token};

/// A broken statement, and where it stops making sense.
pub(super) struct Site<'a> {
    /// The whole file.
    pub(super) text: &'a str,
    /// The statement, without comments and line ends.
    pub(super) tokens: Vec<Token<'a>>,
    /// The first token that does not fit, or their number if the statement ends too soon.
    pub(super) at: usize,
    /// Whether a line ended before that token.
    pub(super) on_new_line: bool,
    pub(super) wanted: Wanted,
    /// The first word of the clause that the fault is in, else of the statement.
    pub(super) keyword: &'a str,
}

impl<'a> Site<'a> {
    pub(super) fn new(text: &'a str, statement: &[Token<'a>], error: &Error<Part>) -> Self {
        let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
        let tokens: Vec<Token<'a>> = statement.iter().filter(|token| !token.is_layout()).copied().collect();
        let position = position + tokens.first().map_or(0, |first| first.start);
        let at = tokens.partition_point(|token| token.span().end <= position);
        let wanted = match &error.variant {
            ErrorVariant::ParsingError { positives, .. } => Wanted::among(positives),
            ErrorVariant::CustomError { .. } => Wanted::End,
        };
        let clause = tokens[..at].iter().rfind(|token| token.is_any(&CLAUSES));
        let keyword = clause.or(tokens.first()).map_or("", |token| token.text);
        let mut site = Self { text, tokens, at, on_new_line: false, wanted, keyword };
        site.on_new_line = site.on_two_lines(&site.back(1), &site.back(0));
        site
    }

    /// The token `steps` before the one that does not fit. Outside the statement it is an empty line end.
    pub(super) fn back(&self, steps: usize) -> Token<'a> {
        let token = self.at.checked_sub(steps).and_then(|at| self.tokens.get(at));
        token.copied().unwrap_or(Token { kind: Kind::Newline, start: 0, text: "" })
    }

    /// The token that does not fit, and those after it.
    pub(super) fn rest(&self) -> &[Token<'a>] {
        &self.tokens[self.at..]
    }

    pub(super) fn in_condition(&self) -> bool {
        matches!(self.keyword, "when" | "unless")
    }

    /// The brackets as they stand at the end of the statement.
    pub(super) fn brackets(&self) -> Brackets<'a> {
        let mut brackets = Brackets::default();
        self.tokens.iter().for_each(|token| brackets.follow(token));
        brackets
    }

    /// Whether a line ends between two tokens that follow each other.
    pub(super) fn on_two_lines(&self, first: &Token<'_>, second: &Token<'_>) -> bool {
        Span { start: first.span().end, end: second.start }.of(self.text).contains('\n')
    }
}
