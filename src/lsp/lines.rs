//! Between bytes and the protocol's positions, whose columns count UTF-16 units.

use gen_lsp_types::{Position, Range};

use crate::finding::Span;

/// A text with the start of each line. Unlike in a policy, a lone CR ends a line here.
pub(super) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends_line =
            |at: usize, byte: u8| byte == b'\n' || byte == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let ends = text.bytes().enumerate().filter(|(at, byte)| ends_line(*at, *byte));
        Self { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// The byte at a position. One past the end of its line, or of the text, means that end.
    pub(super) fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let (rest, mut units) = (&self.text[start..], 0);
        let column = rest.find(|c: char| {
            units += c.len_utf16();
            units > position.character as usize || matches!(c, '\n' | '\r')
        });
        start + column.unwrap_or(rest.len())
    }

    pub(super) fn span(&self, range: Range) -> Span {
        let start = self.offset(range.start);
        Span { start, end: self.offset(range.end).max(start) }
    }

    pub(super) fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = Span { start: self.starts[line], end: offset }.of(self.text);
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Position { line: number(line), character: number(units) }
    }
}
