//! Reads a whole file.

use std::sync::Arc;

use pest::Parser;

use super::ast::File;
use super::build::Builder;
use super::faults::{Fault, Faults};
use super::grammar::{Grammar, Rule as Part};
use super::recovery::recover;
use super::tree::Tree;
use crate::finding::{Finding, Source, Span};

/// The statements that can be read, and an error for each that cannot, both in the order of the file.
pub fn parse(source: &Arc<Source>) -> (File, Vec<Finding>) {
    let text = source.text.as_str();
    if let Some(file) = faultless(text) {
        return (file, Vec::new());
    }
    let mut faults = Faults::default();
    let file = recover(text, &mut faults);
    // The grammar alone says what is a policy. Recovery only says why this is not one.
    if faults.count() == 0 {
        faults.push(Fault::unreadable(Span { start: 0, end: text.len() }, text));
    }
    (file, faults.into_findings(source))
}

fn faultless(text: &str) -> Option<File> {
    let (mut faults, mut tree) = (Faults::default(), Tree::new(text, 0));
    for pair in Grammar::parse(Part::file, text).ok()? {
        if !matches!(pair.as_rule(), Part::comment | Part::EOI) {
            let mut builder = Builder { text, offset: 0, faults: &mut faults };
            let span = builder.span(&pair);
            tree.add(builder.statement(pair)?, span, &mut faults);
        }
    }
    let file = tree.finish(&mut faults);
    (faults.count() == 0).then_some(file)
}
