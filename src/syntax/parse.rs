//! Reads a whole file.

use std::sync::Arc;

use pest::Parser;

use super::ast::File;
use super::build::Builder;
use super::faults::{Fault, Faults};
use super::grammar::{Grammar, Rule as Part};
use super::tree::Tree;
use crate::finding::{Finding, Source, Span};

/// The statements that can be read, and an error for each that cannot, both in the order of the file.
pub fn parse(source: &Arc<Source>) -> (File, Vec<Finding>) {
    let text = source.text.as_str();
    let (mut faults, mut tree) = (Faults::default(), Tree::new(text, 0));
    match Grammar::parse(Part::file, text) {
        Ok(pairs) => {
            for pair in pairs.filter(|pair| !matches!(pair.as_rule(), Part::comment | Part::EOI)) {
                let mut builder = Builder { text, offset: 0, faults: &mut faults };
                let span = builder.span(&pair);
                if let Some(statement) = builder.statement(pair) {
                    tree.add(statement, span, &mut faults);
                }
            }
        }
        Err(error) => {
            let (pest::error::InputLocation::Pos(start) | pest::error::InputLocation::Span((start, _))) =
                error.location;
            faults.push(Fault::unreadable(Span { start, end: text.len() }, text));
        }
    }
    (tree.finish(&mut faults), faults.into_findings(source))
}
