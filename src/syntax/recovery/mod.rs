//! Reads a file that has a fault, one statement at a time, so that no fault hides another.

mod characters;
mod diagnose;
mod keywords;
mod missing;
mod operators;
mod punctuation;
mod quotes;
mod site;
mod wanted;

use pest::Parser;

use super::ast::File;
use super::build::Builder;
use super::faults::Faults;
use super::grammar::{Grammar, Rule as Part};
use super::keyword::{HEADERS, STARTERS, meant};
use super::outline::{closes_block, opens_block, statements};
use super::token::{Kind, Token, tokens};
use super::tree::Tree;
use crate::finding::Span;
use site::Site;

/// The statements of `text` that can be read. The grammar sees each of them once and alone, which keeps the
/// time linear however many fail.
pub(super) fn recover(text: &str, faults: &mut Faults) -> File {
    let text = &characters::mended(text, faults);
    let tokens: Vec<Token<'_>> = tokens(text).collect();
    let ranges = statements(&tokens);
    let statements = || ranges.iter().map(|range| &tokens[range.clone()]);
    let opened = statements().filter(|statement| opens_block(statement)).count();
    let closed = statements().filter(|statement| closes_block(statement)).count();
    let mut spare_closes = closed.saturating_sub(opened);
    let mut tree = Tree::new(text, opened.saturating_sub(closed));
    for statement in statements() {
        let (Some(first), Some(last), false) = (statement.first(), statement.last(), faults.is_full()) else {
            break;
        };
        let span = first.through(last);
        let read = match Grammar::parse(Part::statement, span.of(text)) {
            Ok(mut pairs) => {
                pairs.next().and_then(|pair| Builder { text, offset: span.start, faults }.statement(pair))
            }
            Err(error) => {
                diagnose::report(&Site::new(text, statement, &error), faults);
                None
            }
        };
        if let Some(read) = read {
            tree.add(read, span, faults);
            continue;
        }
        let keyword = if first.is_any(STARTERS) { Some(first.text) } else { meant(first.text, STARTERS) };
        if let Some(name) = defined_name(statement, keyword) {
            tree.add_placeholder(name);
        }
        let lacks_brace = !opens_block(statement) && first.is_any(&HEADERS) && spare_closes > 0;
        if opens_block(statement) || lacks_brace {
            spare_closes -= usize::from(lacks_brace);
            tree.open_broken(keyword == Some("test"), span, faults);
        }
    }
    tree.finish(faults)
}

/// The name that a broken statement was meant to define.
fn defined_name(statement: &[Token<'_>], keyword: Option<&str>) -> Option<Span> {
    let name = match (keyword, statement) {
        (Some("strict"), [_, mode, name, ..])
            if mode.text == "mode" || meant(mode.text, &["mode"]).is_some() =>
        {
            name
        }
        (Some("let" | "mode" | "strict"), [_, name, ..]) => name,
        (None, [name, equals, ..] | [_, name, equals, ..]) if equals.text == "=" => name,
        _ => return None,
    };
    let Span { start, end } = name.span();
    match name.kind {
        Kind::Word => Some(name.span()),
        Kind::Text => Some(Span { start: start + 1, end: end - 1 }),
        _ => None,
    }
}
