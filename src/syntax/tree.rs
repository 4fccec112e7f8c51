//! Puts statements into their blocks, and reports those that stand in the wrong place.

use super::ast::{Block, File, Header, Item, Name, Test, Text};
use super::build::Statement;
use super::faults::{Fault, Faults, shown};
use crate::finding::Span;
use crate::text::shortened;

/// A file in the making.
pub(super) struct Tree<'a> {
    text: &'a str,
    items: Vec<Item>,
    /// The blocks that wait for a `}`, innermost last.
    open: Vec<Open>,
    /// How many more `{` than `}` the file has. It tells a forgotten `}` from a block inside a block.
    unclosed: usize,
}

struct Open {
    /// The block's place among the items.
    index: usize,
    header: Span,
}

impl<'a> Tree<'a> {
    pub(super) fn new(text: &'a str, unclosed: usize) -> Self {
        Self { text, items: Vec::new(), open: Vec::new(), unclosed }
    }

    pub(super) fn add(&mut self, statement: Statement, span: Span, faults: &mut Faults) {
        let text = self.text;
        let first_word = || {
            let length = span.of(text).find(|c: char| !c.is_alphanumeric());
            Span { end: length.map_or(span.end, |length| span.start + length), ..span }
        };
        let mut misplaced = |place: &str, help: &str| {
            let message = format!("{} cannot stand {place}", shown(first_word().of(text)));
            faults.push(Fault::new("misplaced-statement", first_word(), message, help));
        };
        let block = self.open.last().and_then(|open| self.items.get_mut(open.index));
        match (statement, block) {
            (Statement::Rule(rule), None) => self.items.push(Item::Rule(rule)),
            (Statement::Rule(rule), Some(Item::Block(block))) => block.rules.push(rule),
            (Statement::Rule(_), _) => {
                misplaced(
                    "in a `test` without `expect`",
                    "start the line with `expect`, or move the rule out of the test",
                );
            }
            (Statement::Autonomy(name), Some(Item::Block(block)))
                if !matches!(block.header, Header::Mode { .. } | Header::Floor) =>
            {
                block.autonomies.push(name);
            }
            (Statement::Autonomy(_), _) => misplaced(
                "outside an `agent` or `project` block",
                "move it into one, or set the mode of the whole machine with `apx permission set`",
            ),
            (Statement::Expectation(expectation), Some(Item::Test(test))) => {
                test.expectations.push(*expectation)
            }
            (Statement::Expectation(_), Some(Item::Block(Block { header: Header::Broken, .. }))) => {}
            (Statement::Expectation(_), _) => {
                misplaced("outside a `test` block", "put it inside `test \"what it shows\" { ... }`");
            }
            (Statement::Close, _) => self.close(span, faults),
            (Statement::Use(file), _) => self.add_outermost(Item::Use(file), first_word(), faults),
            (Statement::Let(binding), _) => self.add_outermost(Item::Let(binding), first_word(), faults),
            (Statement::Block(header), _) => {
                let block = Block { header, autonomies: Vec::new(), rules: Vec::new(), span };
                self.add_outermost(Item::Block(block), first_word(), faults);
            }
            (Statement::Test(title), _) => {
                let test = Test { title, expectations: Vec::new(), span };
                self.add_outermost(Item::Test(test), first_word(), faults);
            }
        }
    }

    /// Keeps the name of a broken `let` or `mode`.
    pub(super) fn add_placeholder(&mut self, name: Span) {
        self.items.push(Item::Placeholder(Name { text: name.of(self.text).to_owned(), span: name }));
    }

    /// Opens a block whose header has a fault, so that its statements and its `}` have a place.
    pub(super) fn open_broken(&mut self, is_test: bool, span: Span, faults: &mut Faults) {
        self.end_unclosed(faults);
        self.open.push(Open { index: self.items.len(), header: span });
        self.items.push(if is_test {
            Item::Test(Test { title: Text { value: String::new(), span }, expectations: Vec::new(), span })
        } else {
            Item::Block(Block { header: Header::Broken, autonomies: Vec::new(), rules: Vec::new(), span })
        });
    }

    pub(super) fn finish(self, faults: &mut Faults) -> File {
        for open in &self.open {
            self.report_unclosed(open, faults);
        }
        File { items: self.items }
    }

    /// Adds what belongs outside any block.
    fn add_outermost(&mut self, item: Item, keyword: Span, faults: &mut Faults) {
        self.end_unclosed(faults);
        let is_block = matches!(item, Item::Block(_) | Item::Test(_));
        if let Some(outer) = self.open.last() {
            let outer = self.title(outer.header);
            faults.push(if is_block {
                let message = format!("the block {} is inside the block {outer}", self.title(item.span()));
                let help = "blocks do not nest: move it out, and narrow its rules with `when` if need be";
                Fault::new("nested-block", keyword, message, help)
            } else {
                let message =
                    format!("{} cannot stand inside the block {outer}", shown(keyword.of(self.text)));
                Fault::new("misplaced-statement", keyword, message, "move it out of the block")
            });
        }
        if is_block {
            self.open.push(Open { index: self.items.len(), header: item.span() });
        }
        self.items.push(item);
    }

    /// Ends the open block here if the file is short of a `}`.
    fn end_unclosed(&mut self, faults: &mut Faults) {
        if self.unclosed > 0
            && let Some(open) = self.open.pop()
        {
            self.unclosed -= 1;
            self.report_unclosed(&open, faults);
        }
    }

    fn report_unclosed(&self, open: &Open, faults: &mut Faults) {
        // A header without its `{` has been reported for that.
        if open.header.of(self.text).ends_with('{') {
            let message = format!("the block {} is never closed", self.title(open.header));
            faults.push(Fault::new("unclosed-block", open.header, message, "add `}` after its last line"));
        }
    }

    fn close(&mut self, brace: Span, faults: &mut Faults) {
        match self.open.pop().and_then(|open| self.items.get_mut(open.index)) {
            Some(Item::Block(Block { span, .. }) | Item::Test(Test { span, .. })) => span.end = brace.end,
            _ => faults
                .push(Fault::new("stray-bracket", brace, "`}` closes nothing", "remove it").replaced_by("")),
        }
    }

    fn title(&self, header: Span) -> String {
        shown(shortened(header.of(self.text), 100).trim_end_matches('{').trim_end())
    }
}
