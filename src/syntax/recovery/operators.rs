//! Operators that other languages have and this one does not.

use super::site::Site;
use crate::syntax::faults::{Fault, shown};
use crate::syntax::token::Token;

pub(super) fn foreign_operator(token: &Token<'_>, text: &str) -> Option<Fault> {
    let ours = match token.text {
        "=" | "===" => "==",
        "!==" | "<>" => "!=",
        "=>" => ">=",
        "=<" => "<=",
        "&&" | "&" => "and",
        "||" | "|" => "or",
        "!" => "not",
        _ => return None,
    };
    let message = format!("{} is not an operator of a condition", shown(token.text));
    // A word needs room where a symbol did not.
    let room = |has_room| if has_room || !ours.starts_with(char::is_alphabetic) { "" } else { " " };
    let before = text.get(..token.start).is_some_and(|before| before.ends_with([' ', '(', '&', '|', '!']));
    let after = text.get(token.span().end..).is_some_and(|after| after.starts_with(char::is_whitespace));
    let replacement = format!("{}{ours}{}", room(before), room(after));
    Some(
        Fault::new("unknown-operator", token.span(), message, format!("write `{ours}`"))
            .replaced_by(replacement),
    )
}

/// `x not in y`, or `x is y`, which the grammar reads as an effect and the name of a `let`.
pub(super) fn worded_operator(site: &Site<'_>) -> Option<Fault> {
    let (span, help) = match (site.rest(), site.back(1)) {
        _ if !site.in_condition() => return None,
        ([not, within, ..], value) if not.text == "not" && within.text == "in" => (
            not.through(within),
            format!("put `not` first: {}", shown(&format!("not {} in ...", value.text))),
        ),
        (&[word, ..], _) | (_, word) if word.is_any(&["is", "equals", "contains", "matches", "like"]) => (
            word.span(),
            "compare with `==`, `!=` or `in`, or match a pattern with a subject such as `run \"git *\"`"
                .into(),
        ),
        _ => return None,
    };
    let message = format!("{} is not an operator of a condition", shown(span.of(site.text)));
    Some(Fault::new("unknown-operator", span, message, help))
}
