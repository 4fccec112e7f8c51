//! Slips in brackets and commas.

use super::site::Site;
use super::wanted::Wanted;
use crate::limits;
use crate::syntax::faults::{Fault, shown};
use crate::syntax::keyword::{CLAUSES, CONNECTIVES, SELECTORS, takes_patterns};
use crate::syntax::outline::closer;
use crate::syntax::token::{Kind, Token};

pub(super) fn too_deep(site: &Site<'_>) -> Option<Fault> {
    let token = match (site.wanted, site.back(0)) {
        (Wanted::Condition, found) if found.is_any(&["(", "not"]) => found,
        (Wanted::Argument, _) => site.brackets().too_deep?,
        _ => return None,
    };
    let message = format!("{} is nested more than {} deep", shown(token.text), limits::NESTING);
    let help =
        if site.in_condition() { "split the condition over several rules" } else { "flatten the arguments" };
    Some(Fault::new("too-deep", token.span(), message, help))
}

pub(super) fn unclosed_bracket(site: &Site<'_>) -> Option<Fault> {
    let found = site.back(0);
    let open = match site.wanted {
        Wanted::ListEnd | Wanted::GroupEnd => *site.brackets().innermost().filter(|_| {
            found.text.is_empty()
                || found.kind == Kind::Close
                || found.is_any(&CLAUSES)
                || found.is_any(&CONNECTIVES)
        })?,
        Wanted::Argument if found.text == "{" => site.brackets().innermost().copied().unwrap_or(found),
        _ => return None,
    };
    let message = format!("{} is never closed", shown(open.text));
    Some(Fault::new(
        "unclosed-bracket",
        open.span(),
        message,
        format!("add the `{}` that ends it", closer(open.text)),
    ))
}

pub(super) fn misplaced_bracket(site: &Site<'_>) -> Option<Fault> {
    let found = site.back(0);
    let (code, message, help) = match (found.text, site.wanted) {
        ("[", Wanted::ListEnd) => {
            ("unexpected-text", "`[` starts a list inside a list", "write one flat list")
        }
        ("[", _) if site.wanted == Wanted::Pattern || takes_patterns(site.back(1).text) => (
            "unexpected-text",
            "a rule's patterns take no `[`",
            r#"write them with commas alone: `"a", "b"`"#,
        ),
        (")" | "]", Wanted::End) => {
            let message = format!("`{}` closes nothing", found.text);
            return Some(Fault::new("stray-bracket", found.span(), message, "remove it").replaced_by(""));
        }
        _ => return None,
    };
    Some(Fault::new(code, found.span(), message, help))
}

/// `run "a", write "b"`, or `run, read "a"`.
pub(super) fn second_subject(site: &Site<'_>) -> Option<Fault> {
    let (word, found) = (site.back(1), site.back(0));
    let after_patterns = site.back(2).text == "," && found.kind == Kind::Text && takes_patterns(word.text);
    let among_effects = found.text == "," && (word.is_any(&SELECTORS) || word.text == "any");
    (site.wanted != Wanted::ListEnd && (after_patterns || among_effects)).then(|| {
        let message = format!("{} cannot share a subject with what stands beside it", shown(word.text));
        let help = if site.in_condition() { "join the two with `or`" } else { "give it a rule of its own" };
        Fault::new("unexpected-text", word.span(), message, help)
    })
}

pub(super) fn missing_comma(site: &Site<'_>) -> Option<Fault> {
    let (before, previous, found) = (site.back(2), site.back(1), site.back(0));
    let is_value = |token: &Token<'_>| matches!(token.kind, Kind::Text | Kind::Word);
    let in_patterns = before.text == "," || takes_patterns(before.text);
    let (first, second) = match site.wanted {
        Wanted::ListEnd if previous.kind == Kind::Word && found.kind == Kind::Word => return None,
        Wanted::ListEnd if is_value(&previous) && is_value(&found) => (previous, found),
        Wanted::End | Wanted::GroupEnd if !in_patterns || !is_value(&found) => return None,
        Wanted::End | Wanted::GroupEnd if takes_patterns(previous.text) && takes_patterns(before.text) => {
            Some((before, previous)).filter(|_| !before.is_any(&SELECTORS))?
        }
        Wanted::End | Wanted::GroupEnd if found.kind == Kind::Text => (previous, found),
        _ => return None,
    };
    let message = format!("no comma between {} and {}", shown(first.text), shown(second.text));
    let fault = Fault::new("missing-comma", first.span(), message, "add `,` after the first");
    Some(fault.replaced_by(format!("{},", first.text)))
}
