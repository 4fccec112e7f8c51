//! Slips in keywords: misspelt, borrowed or out of order.

use super::site::Site;
use super::wanted::{Wanted, example};
use crate::syntax::faults::{Fault, shown};
use crate::syntax::keyword::{
    CLAUSES, KEYWORDS, OUTCOMES, SELECTORS, SETTINGS, STARTERS, meant, takes_patterns,
};
use crate::syntax::token::Kind;

pub(super) fn first_word(site: &Site<'_>) -> Option<Fault> {
    let (first, rest) = site.tokens.split_first().filter(|_| site.at == 0)?;
    if first.text == "strict" {
        let next = rest.first().unwrap_or(first);
        let fault =
            Fault::new("unexpected-text", next.span(), "expected `mode` after `strict`", example("strict"));
        return Some(fault.suggesting(meant(next.text, &["mode"])));
    }
    let keyword = meant(first.text, STARTERS);
    let help = if first.is_any(&CLAUSES) {
        "a clause goes after a rule, on the same line or the next"
    } else if rest.first().is_some_and(|next| next.text == "=") {
        "put `let` before it to name a string or a list"
    } else if takes_patterns(first.text) || first.text == "any" {
        "put `allow`, `ask` or `deny` before it"
    } else if keyword.is_some() {
        ""
    } else {
        "start a rule with `allow`, `ask`, `deny` or `grade`, or a comment with `#`"
    };
    let message = format!("a statement cannot start with {}", shown(first.text));
    let fault = Fault::new("unknown-statement", first.span(), message, help);
    Some(fault.suggesting(keyword.filter(|_| help.is_empty())))
}

pub(super) fn misspelt_keyword(site: &Site<'_>) -> Option<Fault> {
    let keywords: &[&str] = match site.wanted {
        Wanted::Outcome => &OUTCOMES,
        Wanted::Brace if matches!(site.keyword, "mode" | "strict") => &["extends"],
        Wanted::End if site.keyword == "expect" => &SETTINGS,
        Wanted::End | Wanted::GroupEnd if site.in_condition() => {
            &["unless", "because", "and", "or", "in", "when"]
        }
        Wanted::End if site.keyword == "default" || OUTCOMES.contains(&site.keyword) => &CLAUSES,
        _ => return None,
    };
    // After an effect, the grammar has taken the misspelt word for the name of a `let`.
    let (before, previous) = (site.back(2), site.back(1));
    let after_effect = before.kind == Kind::Word && !before.is_any(&SELECTORS);
    let taken = Some(previous).filter(|word| after_effect && !word.is_any(&KEYWORDS) && word.text.len() > 1);
    let mut words = taken
        .into_iter()
        .chain([site.back(0)])
        .filter(|word| word.kind == Kind::Word && !word.is_any(keywords));
    let (word, keyword) = words.find_map(|word| Some((word, meant(word.text, keywords)?)))?;
    let message = format!("{} is not a keyword here", shown(word.text));
    Some(Fault::new("unknown-keyword", word.span(), message, "").suggesting(Some(keyword)))
}

pub(super) fn clause_order(site: &Site<'_>) -> Option<Fault> {
    let clauses: &[&str] = if site.keyword == "expect" { &SETTINGS } else { &CLAUSES };
    let found = Some(site.back(0)).filter(|found| site.wanted == Wanted::End && found.is_any(clauses))?;
    let earlier = || site.tokens[..site.at].iter().filter(|token| token.is_any(clauses));
    let (message, help) = if earlier().any(|token| token.text == found.text) {
        let help = match found.text {
            "when" => "join the conditions with `and`",
            "unless" => "join the conditions with `or`",
            _ => "keep one of them",
        };
        (format!("a second `{}` in one statement", found.text), help.to_owned())
    } else {
        let message = format!("`{}` must come before `{}`", found.text, earlier().next_back()?.text);
        (message, format!("the order is `{}`", clauses.join("`, `")))
    };
    Some(Fault::new("clause-order", found.span(), message, help))
}
