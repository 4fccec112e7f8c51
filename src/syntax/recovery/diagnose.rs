//! Says why a statement does not parse.

use super::characters::foreign_comment;
use super::site::Site;
use super::wanted::{Wanted, example};
use super::{keywords, missing, operators, punctuation, quotes};
use crate::limits;
use crate::syntax::faults::{Fault, Faults, shown};
use crate::syntax::keyword::{STARTERS, takes_patterns};
use crate::syntax::token::{Kind, Token};

/// Each knows one kind of slip. The first to see its own words the fault.
const SLIPS: [fn(&Site<'_>) -> Option<Fault>; 14] = [
    punctuation::too_deep,
    keywords::first_word,
    missing::missing_grade,
    missing::missing_tool,
    punctuation::unclosed_bracket,
    keywords::clause_order,
    missing::incomplete,
    operators::worded_operator,
    keywords::misspelt_keyword,
    punctuation::misplaced_bracket,
    punctuation::second_subject,
    punctuation::missing_comma,
    quotes::quoted_name,
    quotes::unquoted,
];

pub(super) fn report(site: &Site<'_>, faults: &mut Faults) {
    // Such a string has been reported, and nothing can be told from what follows it.
    if site.tokens.iter().any(|token| matches!(token.kind, Kind::UnclosedText | Kind::ForeignText)) {
        return;
    }
    let foreign = |token: &Token<'_>| operators::foreign_operator(token, site.text);
    if site.in_condition() && foreign(&site.back(0)).is_some() {
        site.rest()
            .iter()
            .filter_map(foreign)
            .take(limits::SYNTAX_FAULTS)
            .for_each(|fault| faults.push(fault));
    } else {
        faults.push(SLIPS.iter().find_map(|slip| slip(site)).unwrap_or_else(|| unexpected(site)));
    }
}

fn unexpected(site: &Site<'_>) -> Fault {
    let (previous, found) = (site.back(1), site.back(0));
    if found.text.starts_with("/*") {
        return foreign_comment(found);
    }
    let help = match (site.wanted, found.text) {
        (Wanted::End, _) if found.is_any(STARTERS) && !site.in_condition() => {
            "put each statement on a line of its own".into()
        }
        (Wanted::End, _) if site.on_new_line && takes_patterns(previous.text) => missing::move_up(&found),
        (Wanted::End, ",") if site.keyword == "let" => r#"put a list in brackets: `["a", "b"]`"#.into(),
        (Wanted::End, _) if previous.text == "any" => {
            "`any` takes no patterns: name an effect, or `run`, `tool` or `path`".into()
        }
        (Wanted::End | Wanted::GroupEnd, _) if site.in_condition() => {
            "join conditions with `and` or `or`".into()
        }
        (Wanted::End, _) if previous.kind == Kind::Text && takes_patterns(site.back(2).text) => {
            "put commas between patterns, or go on with `when`, `unless` or `because`".into()
        }
        _ => example(site.keyword),
    };
    let noun = site.wanted.noun(site.keyword, previous.text);
    let message = format!("expected {noun} after {}, found {}", shown(previous.text), shown(found.text));
    let span = if found.text.is_empty() { previous.span() } else { found.span() };
    Fault::new("unexpected-text", span, message, help)
}
