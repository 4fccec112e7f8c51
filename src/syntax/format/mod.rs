//! Writes a policy in the one tidy style. Only spaces, line breaks and a list's last comma ever change.

mod layout;
mod piece;

use std::sync::Arc;

use super::ast::File;
use super::parse::parse;
use super::token::{Kind, tokens};
use crate::finding::{Finding, Source};

/// The tidy text, or the syntax faults that stand in the way. It keeps comments, the spelling of strings, a
/// byte-order mark and the kind of line end that the first line has.
pub fn format(source: &Arc<Source>) -> Result<String, Vec<Finding>> {
    let (file, findings) = parse(source);
    if !findings.is_empty() {
        return Err(findings);
    }
    let text = source.text.as_str();
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_end =
        if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let tidy = Source::new("", mark.to_owned() + &layout::lay_out(piece::pieces(text), line_end));
    if says_the_same(&file, text, &tidy) {
        return Ok(tidy.text.clone());
    }
    let message = "formatting would change what this file says, so it is left as it is";
    Err(vec![Finding::error(
        "cannot-format",
        source,
        0..0,
        message,
        "this is a fault in apx: please report it",
    )])
}

fn says_the_same(file: &File, text: &str, tidy: &Arc<Source>) -> bool {
    let (again, findings) = parse(tidy);
    let comments =
        |text| tokens(text).filter(|token| token.kind == Kind::Comment).map(|token| token.text.trim_end());
    findings.is_empty()
        && matches!((serde_json::to_vec(file), serde_json::to_vec(&again)), (Ok(before), Ok(after)) if before == after)
        && comments(text).eq(comments(&tidy.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_meaning_or_a_lost_comment_is_noticed() {
        let text = "deny run \"a\" # why";
        let (file, _) = parse(&Source::new("", text));
        let same = |tidy| says_the_same(&file, text, &Source::new("", tidy));
        assert!(same("\n deny  run \"a\"  # why \n"));
        assert!(!same("deny run \"b\" # why") && !same("deny run \"a\"") && !same("deny run \"a\" # why\n}"));
    }
}
