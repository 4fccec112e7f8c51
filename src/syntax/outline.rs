//! Finds where statements start and end from tokens alone, so that it also works on a broken file.

use std::ops::Range;

use super::keyword::{CLAUSES, CONNECTIVES, STARTERS};
use super::token::{Kind, Token};
use crate::limits;

/// The tokens of each statement, without the comments and line ends around it. A header ends with its `{`,
/// and a block's `}` is a statement of its own.
pub(super) fn statements(tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let mut from = 0;
    while let Some(start) = significant(tokens, from) {
        from = start + length(&tokens[start..]);
        statements.push(start..from);
    }
    statements
}

/// Whether a statement is a header with its `{`.
pub(super) fn opens_block(statement: &[Token<'_>]) -> bool {
    statement.last().is_some_and(|last| last.text == "{") && statement[0].text != "expect"
}

/// Whether a statement is a block's `}`.
pub(super) fn closes_block(statement: &[Token<'_>]) -> bool {
    matches!(statement, [only] if only.text == "}")
}

fn significant(tokens: &[Token<'_>], from: usize) -> Option<usize> {
    (from..tokens.len()).find(|at| !tokens[*at].is_layout())
}

/// How many tokens the statement has that `tokens` start with.
fn length(tokens: &[Token<'_>]) -> usize {
    let mut brackets = Brackets::default();
    let mut at = 0;
    loop {
        let (token, next) = (&tokens[at], significant(tokens, at + 1));
        match token.text {
            "}" if at == 0 => return 1,
            "{" => {
                let before_key = next.is_some_and(|next| tokens[next].kind == Kind::Text);
                if !(tokens[0].text == "expect" || before_key || brackets.has("{")) {
                    return at + 1;
                }
            }
            _ => {}
        }
        brackets.follow(token);
        let Some(next) = next else { return at + 1 };
        let ends_block = tokens[next].text == "}" && !brackets.has("{");
        if ends_block || (next > at + 1 && !goes_on(token, &tokens[next..], &brackets)) {
            return at + 1;
        }
        at = next;
    }
}

/// Whether the line that `rest` starts with belongs to the statement before it. That includes lines that
/// the grammar will refuse but that can start nothing, so that a forgotten comma is one fault.
fn goes_on(last: &Token<'_>, rest: &[Token<'_>], brackets: &Brackets<'_>) -> bool {
    let first = &rest[0];
    // These three are also fields.
    let starts_statement = if first.is_any(&["mode", "agent", "project"]) {
        rest.iter().take_while(|token| token.kind != Kind::Newline).any(|token| token.text == "{")
    } else {
        first.is_any(STARTERS)
    };
    let joins = |token: &Token<'_>| token.is_any(&CLAUSES) || token.is_any(&CONNECTIVES);
    let waits = last.kind == Kind::Symbol || last.is_any(&[",", "not", "in"]) || joins(last);
    !starts_statement && (first.kind != Kind::Word || joins(first) || waits || brackets.innermost().is_some())
}

/// The brackets that are open at some place in a statement.
#[derive(Default)]
pub(super) struct Brackets<'a> {
    open: Vec<Token<'a>>,
    /// The first bracket past [`limits::NESTING`]. Those past it are only counted.
    pub(super) too_deep: Option<Token<'a>>,
    excess: usize,
}

impl<'a> Brackets<'a> {
    /// Moves past `token`. A closing bracket also closes those that were left open inside it.
    pub(super) fn follow(&mut self, token: &Token<'a>) {
        match token.kind {
            Kind::Open if self.open.len() == limits::NESTING => {
                self.too_deep.get_or_insert(*token);
                self.excess += 1;
            }
            Kind::Open => self.open.push(*token),
            Kind::Close if self.excess > 0 => self.excess -= 1,
            Kind::Close => {
                if let Some(at) = self.open.iter().rposition(|open| closer(open.text) == token.text) {
                    self.open.truncate(at);
                }
            }
            _ => {}
        }
    }

    pub(super) fn innermost(&self) -> Option<&Token<'a>> {
        self.open.last()
    }

    fn has(&self, bracket: &str) -> bool {
        self.open.iter().any(|open| open.text == bracket)
    }
}

/// The bracket that closes `open`.
pub(super) fn closer(open: &str) -> &'static str {
    match open {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}
