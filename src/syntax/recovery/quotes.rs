//! Text without its quotes, and names with them.

use super::site::Site;
use super::wanted::Wanted;
use crate::syntax::faults::{Fault, shown};
use crate::syntax::keyword::{CLAUSES, CONNECTIVES, OUTCOMES, SETTINGS, takes_patterns};
use crate::syntax::token::{Kind, Token};
use crate::text::quoted;

pub(super) fn unquoted(site: &Site<'_>) -> Option<Fault> {
    let (before, previous, found) = (site.back(2), site.back(1), site.back(0));
    let comes_before_text = |token: &Token<'_>| token.is_any(&[",", "=", "["]) || takes_patterns(token.text);
    let start = match site.wanted {
        _ if site.on_new_line && previous.kind != Kind::Mark && previous.kind != Kind::Open => return None,
        _ if site.wanted == Wanted::End && found.is_any(&OUTCOMES) => return None,
        Wanted::End | Wanted::GroupEnd
            if site.in_condition() && (found.kind == Kind::Symbol || found.text == "in") =>
        {
            return None;
        }
        // The grammar has taken the first word for the name of a `let`.
        Wanted::End | Wanted::ListEnd | Wanted::GroupEnd
            if previous.kind == Kind::Word
                && !takes_patterns(previous.text)
                && comes_before_text(&before)
                && (matches!(found.kind, Kind::Word | Kind::Symbol) || found.text == ":") =>
        {
            site.at - 1
        }
        _ if found.kind != Kind::Word => return None,
        Wanted::Pattern | Wanted::Text | Wanted::Argument | Wanted::Value => site.at,
        Wanted::End | Wanted::ListEnd | Wanted::GroupEnd
            if comes_before_text(&previous) || previous.kind == Kind::Symbol =>
        {
            site.at
        }
        Wanted::Name | Wanted::Brace if previous.text == "agent" => site.at,
        _ => return None,
    };
    let ends_text = |token: &Token<'_>| match site.keyword {
        "because" => false,
        "expect" => token.is_any(&SETTINGS),
        "test" | "project" | "agent" => token.text == "{",
        _ => {
            let ends_term = token.is_any(&CONNECTIVES) || token.text == ")";
            token.is_any(&CLAUSES) || token.is_any(&[",", "]"]) || (site.in_condition() && ends_term)
        }
    };
    let words = &site.tokens[start..];
    let more =
        words.windows(2).take_while(|pair| !ends_text(&pair[1]) && !site.on_two_lines(&pair[0], &pair[1]));
    let span = words[0].through(&words[more.count()]);
    let literal = quoted(span.of(site.text));
    let message = format!("{} needs quotes", shown(span.of(site.text)));
    Some(
        Fault::new("missing-quotes", span, message, format!("write {}", shown(&literal)))
            .replaced_by(literal),
    )
}

pub(super) fn quoted_name(site: &Site<'_>) -> Option<Fault> {
    let found = site.back(0);
    let name = found.text.trim_matches(['"', '\'']);
    (matches!(site.wanted, Wanted::Name | Wanted::Level) && found.kind == Kind::Text && is_plain(name)).then(
        || {
            let message = format!("{} is a string, but a name belongs here", shown(found.text));
            Fault::new("quoted-name", found.span(), message, format!("write {} without quotes", shown(name)))
                .replaced_by(name)
        },
    )
}

fn is_plain(word: &str) -> bool {
    word.starts_with(|c| c != '-') && word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}
