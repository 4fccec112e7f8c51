//! What can stand at a place in a statement, told from the words before it.

use crate::action::Effect;
use crate::policy::{Field, Verdict};
use crate::syntax::ast::Operator;
use crate::syntax::draft::Cursor;
use crate::syntax::{CLAUSES, CONNECTIVES, OUTCOMES, SELECTORS, SETTINGS};

/// A kind of word, or of string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expected {
    Keyword(&'static str),
    Effect,
    Grade,
    Field,
    Mode,
    Let,
    Agent,
    /// A tool's name as a bare word.
    Tool,
    /// The same in a string.
    ToolText,
    /// A string that names a starter.
    Starter,
    /// A string that holds a command.
    Command,
    /// A string in a `let`, which may hold one.
    Member,
}

pub(super) fn at(cursor: &Cursor<'_>) -> Vec<Expected> {
    use Expected::{Agent, Command, Grade, Keyword, Let, Member, Mode, Starter, Tool};
    let words = cursor.before.as_slice();
    match words.strip_prefix(&["strict"]).or(words.strip_prefix(&["default"])).unwrap_or(words) {
        [] if words == ["strict"] => vec![Keyword("mode")],
        [] if words == ["default"] => keywords(&OUTCOMES),
        [] => [keywords(starters(cursor.block)), continuations(&cursor.previous)].concat(),
        ["use"] => vec![Starter],
        ["let", _, "=", .., "[" | ","] => vec![Member, Let],
        ["let", _, "="] => vec![Member],
        ["mode"] | ["mode", _, "extends"] | ["autonomy"] | ["expect", _, _, _, .., "in"] => vec![Mode],
        ["mode", _] => vec![Keyword("extends")],
        ["agent"] | ["expect", _, _, _, .., "as"] => vec![Agent],
        ["grade"] | ["expect", _, _, _, .., "graded"] => vec![Grade],
        ["expect"] => keywords(&Verdict::ALL.map(Verdict::name)),
        ["expect", _] => vec![Tool],
        ["expect", _, _] => vec![Command],
        ["expect", .., "at"] => Vec::new(),
        ["expect", ..] if count(words, "{") > count(words, "}") => Vec::new(),
        ["expect", ..] => keywords(following(&SETTINGS, words)),
        ["grade", _, rest @ ..] | ["allow" | "ask" | "deny", rest @ ..] => rule(rest),
        _ => Vec::new(),
    }
}

fn starters(block: &str) -> &'static [&'static str] {
    match block {
        "" => &[
            "allow", "ask", "deny", "grade", "default", "use", "let", "mode", "strict", "floor", "agent",
            "project", "test",
        ],
        "test" => &["expect"],
        "floor" => &["ask", "deny"],
        "agent" | "project" => &["allow", "ask", "deny", "grade", "autonomy"],
        _ => &["allow", "ask", "deny", "grade", "default"],
    }
}

/// The words with which a line can carry on the rule above it.
fn continuations(previous: &[&str]) -> Vec<Expected> {
    let is_rule = previous.first().is_some_and(|first| OUTCOMES.contains(first) || *first == "default");
    if is_rule { after_a_term(previous) } else { Vec::new() }
}

/// `words` are those after the rule's outcome.
fn rule(words: &[&str]) -> Vec<Expected> {
    let starts_term =
        |word: &&str| CLAUSES.contains(word) || CONNECTIVES.contains(word) || ["not", "("].contains(word);
    let start = words.iter().rposition(starts_term).map_or(0, |at| at + 1);
    let subjects = || [vec![Expected::Effect, Expected::Keyword("any")], keywords(&SELECTORS)].concat();
    let is_effect = |word: &str| Effect::named(word).is_some();
    match &words[start..] {
        _ if words.contains(&"because") => Vec::new(),
        [] if start == 0 => subjects(),
        [] => [subjects(), vec![Expected::Field, Expected::Let, Expected::Keyword("not")]].concat(),
        [left, operator, rest @ ..] if is_operator(operator) => match rest {
            [] => [values(left), vec![Expected::Field, Expected::Let]].concat(),
            [.., "[" | ","] => [values(left), vec![Expected::Let]].concat(),
            _ => after_a_term(words),
        },
        ["run"] | ["run", .., ","] => vec![Expected::Command, Expected::Let],
        ["tool"] if start > 0 => vec![Expected::ToolText, Expected::Let, Expected::Keyword("in")],
        ["tool"] | ["tool", .., ","] => vec![Expected::ToolText, Expected::Let],
        [.., effect, ","] if is_effect(effect) => vec![Expected::Effect],
        ["path"] | [.., ","] => vec![Expected::Let],
        [.., last] if Effect::named(last).and_then(Effect::target_kind).is_some() => {
            [vec![Expected::Let], after_a_term(words)].concat()
        }
        [only]
            if *only != "any" && !is_effect(only) && !matches!(Field::named(only), Some(Field::Flag(_))) =>
        {
            [vec![Expected::Keyword("in")], after_a_term(words)].concat()
        }
        _ => after_a_term(words),
    }
}

/// The constants that `left` can be compared with.
fn values(left: &str) -> Vec<Expected> {
    match Field::named(left) {
        Some(Field::Mode) => vec![Expected::Mode],
        Some(Field::Risk | Field::ConfirmAt) => vec![Expected::Grade],
        Some(Field::Tool) => vec![Expected::ToolText],
        Some(Field::Flag(_)) | None => keywords(&["true", "false"]),
        Some(_) => Vec::new(),
    }
}

fn after_a_term(words: &[&str]) -> Vec<Expected> {
    let clauses = following(&CLAUSES, words);
    let is_in_condition = !clauses.is_empty() && clauses.len() < CLAUSES.len();
    let is_in_brackets = count(words, "(") > count(words, ")");
    keywords(
        &[if is_in_condition { &CONNECTIVES[..] } else { &[] }, if is_in_brackets { &[] } else { clauses }]
            .concat(),
    )
}

/// The clauses that come later in their order than any among `words`.
fn following(clauses: &'static [&'static str], words: &[&str]) -> &'static [&'static str] {
    &clauses[clauses.iter().rposition(|clause| words.contains(clause)).map_or(0, |at| at + 1)..]
}

fn is_operator(word: &str) -> bool {
    Operator::ALL.iter().any(|operator| operator.symbol() == word)
}

fn count(words: &[&str], wanted: &str) -> usize {
    words.iter().filter(|word| **word == wanted).count()
}

fn keywords(words: &[&'static str]) -> Vec<Expected> {
    words.iter().copied().map(Expected::Keyword).collect()
}
