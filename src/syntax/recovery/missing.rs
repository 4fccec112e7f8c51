//! Statements that lack a part.

use super::site::Site;
use super::wanted::{Wanted, example};
use crate::syntax::faults::{Fault, shown};
use crate::syntax::keyword::{CLAUSES, takes_patterns};
use crate::syntax::token::{Kind, Token};

pub(super) fn incomplete(site: &Site<'_>) -> Option<Fault> {
    let (previous, found) = (site.back(1), site.back(0));
    let whole = matches!(site.wanted, Wanted::End | Wanted::ListEnd | Wanted::GroupEnd);
    let line_ended = site.on_new_line && previous.kind == Kind::Word && !site.in_condition();
    if whole || !(found.text.is_empty() || found.is_any(&CLAUSES) || found.text == "{" || line_ended) {
        return None;
    }
    let message =
        format!("expected {} after {}", site.wanted.noun(site.keyword, previous.text), shown(previous.text));
    let fault = |help: &str| Fault::new("incomplete-statement", previous.span(), message, help);
    Some(if previous.text == "," {
        fault("remove the comma: only a list in brackets may end with one").replaced_by("")
    } else if line_ended && found.kind == Kind::Text {
        fault(&move_up(&found))
    } else {
        fault(&example(site.keyword))
    })
}

pub(super) fn missing_grade(site: &Site<'_>) -> Option<Fault> {
    let (grade, word) = (site.back(2), site.back(1));
    (grade.text == "grade" && (takes_patterns(word.text) || word.text == "any")).then(|| {
        let message = format!("expected `LOW`, `MEDIUM` or `HIGH` before {}", shown(word.text));
        Fault::new("incomplete-statement", grade.through(&word), message, example("grade"))
    })
}

/// The grammar has taken the command or path for the tool's name, which may be a string.
pub(super) fn missing_tool(site: &Site<'_>) -> Option<Fault> {
    let argument = site.back(1);
    (site.wanted == Wanted::Argument && argument.kind == Kind::Text && site.back(0).kind != Kind::Open).then(
        || {
            let message = format!("expected a tool before {}", shown(argument.text));
            Fault::new("incomplete-statement", argument.span(), message, example("expect"))
        },
    )
}

pub(super) fn move_up(token: &Token<'_>) -> String {
    format!("a statement ends with its line, so move {} up", shown(token.text))
}
