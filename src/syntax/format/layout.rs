//! Puts pieces on lines.
//!
//! A line breaks where the author broke it and where the next part would not fit. A second run finds the
//! breaks of the first as the author's, and every part that fitted still fits, so it changes nothing.

use super::piece::{Gap, Piece, Role};

/// The characters that a line is filled to.
const WIDTH: usize = 100;
const INDENT: usize = 2;

pub(super) fn lay_out(mut pieces: Vec<Piece<'_>>, line_end: &str) -> String {
    let mut page = Page { line_end, ..Page::default() };
    for at in 0..pieces.len() {
        let rest = &mut pieces[at..];
        if rest[0].role == Role::LastComma && page.brackets.last().is_some_and(|list| list.is_spread) {
            rest[0].text = ",";
        }
        page.place(rest);
    }
    page.text
}

#[derive(Default)]
struct Page<'a> {
    text: String,
    line_end: &'a str,
    /// The characters on the current line, and how many of them are its indent.
    column: usize,
    line_indent: usize,
    block: Option<Block>,
    brackets: Vec<Bracket>,
    /// Whether the last piece opened a block or a bracket, which no blank line follows.
    just_opened: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    OneLine,
    Spread,
}

struct Bracket {
    /// The indent of the line that it opened on.
    indent: usize,
    /// Whether its contents have lines of their own.
    is_spread: bool,
}

impl Page<'_> {
    /// Writes the first of `rest`.
    fn place(&mut self, rest: &[Piece<'_>]) {
        let piece = &rest[0];
        let statement = self.statement_indent();
        let inner = match (self.brackets.last(), piece.role) {
            (Some(bracket), _) => bracket.indent + INDENT,
            (None, Role::Start | Role::BlockClose) => statement,
            (None, Role::Clause) => statement + INDENT,
            (None, _) => statement + 2 * INDENT,
        };
        let closes = matches!(piece.role, Role::Close | Role::BlockClose);
        if piece.gap.breaks() || self.must_break(rest) {
            self.start_line(&piece.gap, inner, closes || piece.text.is_empty());
            self.indent(if closes { inner.saturating_sub(INDENT) } else { inner });
        } else if piece.spaced {
            self.write(" ");
        }
        if piece.opens {
            let is_spread = self.block != Some(Block::OneLine) && !self.fits_closed(rest);
            self.brackets.push(Bracket { indent: self.line_indent, is_spread });
        }
        self.write(piece.text);
        match piece.role {
            Role::Close => drop(self.brackets.pop()),
            Role::BlockClose => self.block = None,
            Role::BlockOpen => {
                let end = rest.iter().find(|piece| piece.gap.breaks() || piece.role == Role::BlockClose);
                self.block = Some(if end.is_some_and(|end| end.gap.breaks()) {
                    Block::Spread
                } else {
                    Block::OneLine
                });
            }
            _ => {}
        }
        self.just_opened = piece.opens || piece.role == Role::BlockOpen;
    }

    fn statement_indent(&self) -> usize {
        if self.block.is_some() { INDENT } else { 0 }
    }

    fn must_break(&self, rest: &[Piece<'_>]) -> bool {
        match (rest[0].role, self.brackets.last()) {
            _ if self.block == Some(Block::OneLine) => false,
            (Role::Start | Role::BlockClose, _) => true,
            (_, Some(Bracket { is_spread: false, .. })) => false,
            (Role::Close, _) => true,
            (Role::Item, _) if self.just_opened => true,
            // At the end of a wrapped list or condition, a clause would be easy to miss.
            (Role::Clause, _) if self.line_indent > self.statement_indent() + INDENT => true,
            (Role::Item | Role::Clause, _) => !self.fits(rest, usize::from(rest[0].spaced)),
            _ => false,
        }
    }

    /// Whether the bracket that `rest` starts with can close on this line.
    fn fits_closed(&self, rest: &[Piece<'_>]) -> bool {
        if rest.get(1).is_some_and(|next| next.role == Role::Close && !next.gap.breaks()) {
            return true;
        }
        let mut depth = 1;
        let mut inside = rest.iter().skip(1).take_while(|piece| {
            let was_inside = depth > 0;
            depth += isize::from(piece.opens) - isize::from(piece.role == Role::Close);
            was_inside
        });
        self.fits(rest, 0) && !inside.any(|piece| piece.gap.breaks())
    }

    /// Whether there is room, after `space`, for `rest` up to the next place where a line of its rank starts.
    fn fits(&self, rest: &[Piece<'_>], space: usize) -> bool {
        let is_clause = rest[0].role == Role::Clause;
        let (mut column, mut depth) = (self.column + space, 0);
        for (at, piece) in rest.iter().enumerate() {
            let ends = match piece.role {
                Role::Start | Role::Clause | Role::BlockClose => true,
                Role::Item => depth == 0 && !is_clause,
                Role::Close => depth == 0,
                _ => false,
            };
            if at > 0 && (ends || piece.gap.breaks()) {
                break;
            }
            let comma = piece.role == Role::LastComma && depth == 0;
            column += usize::from(at > 0 && piece.spaced)
                + usize::from(comma)
                + piece.text.chars().take(WIDTH + 1).count();
            if column > WIDTH {
                return false;
            }
            depth += isize::from(piece.opens) - isize::from(piece.role == Role::Close);
        }
        true
    }

    /// Ends the line and writes the gap's comments. One blank line stays, but not at the edge of a block or
    /// of the file.
    fn start_line(&mut self, gap: &Gap<'_>, indent: usize, is_edge: bool) {
        if let Some(comment) = gap.trailing {
            self.text.extend([" ", comment]);
        }
        let mut at_edge = self.just_opened;
        for (blank, comment) in &gap.comments {
            self.end_line(*blank && !at_edge);
            self.indent(indent);
            self.write(comment);
            at_edge = false;
        }
        self.end_line(gap.line_ends > 1 && !at_edge && !is_edge);
    }

    fn end_line(&mut self, blank: bool) {
        if !self.text.is_empty() {
            self.text.extend(std::iter::repeat_n(self.line_end, 1 + usize::from(blank)));
        }
    }

    fn indent(&mut self, indent: usize) {
        self.text.extend(std::iter::repeat_n(' ', indent));
        (self.column, self.line_indent) = (indent, indent);
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }
}
