//! A valid file as a row of tokens, each with the comments and the line break that come before it.

use crate::syntax::keyword::{CLAUSES, CONNECTIVES};
use crate::syntax::outline::{closes_block, opens_block, statements};
use crate::syntax::token::{Kind, Token, tokens};

/// What a piece does to the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The first word of a statement, or the end of the file.
    Start,
    BlockOpen,
    BlockClose,
    /// `when`, `unless` or `because`.
    Clause,
    /// What follows a comma, `and`, `or` or an open bracket. A line may start with it.
    Item,
    /// A bracket within a statement that closes. One that opens is an item or plain.
    Close,
    /// The comma after a list's last value. It has no text unless the list takes several lines.
    LastComma,
    Plain,
}

/// What stands between two tokens.
#[derive(Default)]
pub(super) struct Gap<'a> {
    /// A comment on the line of the earlier token.
    pub(super) trailing: Option<&'a str>,
    /// Comments on lines of their own, each with whether a blank line comes before it.
    pub(super) comments: Vec<(bool, &'a str)>,
    /// Line ends after the last comment, or in all if there is none.
    pub(super) line_ends: usize,
}

impl Gap<'_> {
    pub(super) fn has_comment(&self) -> bool {
        self.trailing.is_some() || !self.comments.is_empty()
    }

    pub(super) fn breaks(&self) -> bool {
        self.line_ends > 0
    }
}

/// A token and its place in the layout.
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    pub(super) role: Role,
    /// Whether it is a bracket within a statement that opens.
    pub(super) opens: bool,
    /// Whether a space comes before it when no line break does.
    pub(super) spaced: bool,
    pub(super) gap: Gap<'a>,
}

/// The pieces of `text`, and an empty one to carry the last comments.
pub(super) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let tokens: Vec<Token<'_>> = tokens(text).collect();
    // A comment on the first line trails nothing.
    let mut row = Row { pieces: Vec::new(), gap: Gap { line_ends: 1, ..Gap::default() } };
    let mut done = 0;
    for range in statements(&tokens) {
        tokens[done..range.start].iter().for_each(|token| row.add_layout(token));
        done = range.end;
        row.add_statement(&tokens[range]);
    }
    tokens[done..].iter().for_each(|token| row.add_layout(token));
    row.add("", Role::Start, false);
    row.pieces
}

struct Row<'a> {
    pieces: Vec<Piece<'a>>,
    /// What has come since the last piece that took a gap.
    gap: Gap<'a>,
}

impl<'a> Row<'a> {
    fn add_layout(&mut self, token: &Token<'a>) {
        let gap = &mut self.gap;
        if token.kind == Kind::Newline {
            gap.line_ends += 1;
        } else if gap.line_ends == 0 {
            gap.trailing = Some(token.text.trim_end());
        } else {
            gap.comments.push((std::mem::take(&mut gap.line_ends) > 1, token.text.trim_end()));
        }
    }

    fn add_statement(&mut self, statement: &[Token<'a>]) {
        // An expectation has no clauses or lists: its names may be any word, and its brackets are JSON's.
        let is_expectation = statement[0].text == "expect";
        let mut previous = &statement[0];
        let mut in_condition = false;
        self.add(previous.text, if closes_block(statement) { Role::BlockClose } else { Role::Start }, false);
        // In these, a keyword may be a name.
        let is_rule = !opens_block(statement) && !is_expectation && !previous.is_any(&["let", "autonomy"]);
        for (at, token) in statement.iter().enumerate().skip(1) {
            if token.is_layout() {
                self.add_layout(token);
                continue;
            }
            let joins = |token: &Token<'_>| token.text == "," || (in_condition && token.is_any(&CONNECTIVES));
            let role = if at + 1 == statement.len() && opens_block(statement) {
                Role::BlockOpen
            } else if token.kind == Kind::Close {
                Role::Close
            } else if is_rule && token.is_any(&CLAUSES) && previous.text != "grade" {
                Role::Clause
            } else if joins(previous) || previous.kind == Kind::Open {
                Role::Item
            } else {
                Role::Plain
            };
            // These stay on the line of what they follow, and hand their gap on.
            if role == Role::BlockOpen || joins(token) || token.text == ":" {
                self.push(token.text, role, false, Gap::default());
            } else {
                if token.text == "]" && !is_expectation && previous.text != "[" {
                    self.pieces.pop_if(|piece| piece.text == ",");
                    self.push("", Role::LastComma, false, Gap::default());
                }
                self.add(token.text, role, token.kind == Kind::Open);
            }
            in_condition |= role == Role::Clause;
            previous = token;
        }
    }

    /// Adds a piece with the gap before it. The author's line break stays only where a line may start.
    fn add(&mut self, text: &'a str, role: Role, opens: bool) {
        let mut gap = std::mem::take(&mut self.gap);
        let is_empty_pair = self.pieces.last().is_some_and(|last| match role {
            Role::Close => last.opens,
            Role::BlockClose => last.role == Role::BlockOpen,
            _ => false,
        });
        if !gap.has_comment() && (role == Role::Plain || is_empty_pair) {
            gap.line_ends = 0;
        }
        self.push(text, role, opens, gap);
    }

    fn push(&mut self, text: &'a str, role: Role, opens: bool, gap: Gap<'a>) {
        let hugs = matches!(role, Role::Close | Role::LastComma) || matches!(text, "," | ":");
        let spaced = !hugs && !self.pieces.last().is_some_and(|last| last.opens);
        self.pieces.push(Piece { text, role, opens, spaced, gap });
    }
}
