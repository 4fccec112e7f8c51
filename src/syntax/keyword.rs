//! The words that the grammar gives a meaning.

use crate::action::Effect;
use crate::text::nearest;

/// Every keyword. No `let` or mode may be named like one. Effects, grades and fields are not among them.
pub const KEYWORDS: [&str; 32] = [
    "allow", "ask", "deny", "grade", "default", "use", "let", "mode", "strict", "floor", "agent", "project",
    "test", "autonomy", "expect", "extends", "any", "run", "tool", "path", "when", "unless", "because",
    "not", "and", "or", "in", "as", "at", "graded", "true", "false",
];

/// The first words of statements.
pub(super) const STARTERS: &[&str] = KEYWORDS.split_at(15).0;
/// What a rule decides.
pub const OUTCOMES: [&str; 4] = ["allow", "ask", "deny", "grade"];
/// The first words of blocks.
pub(super) const HEADERS: [&str; 6] = ["mode", "strict", "floor", "agent", "project", "test"];
/// The subjects that need patterns.
pub const SELECTORS: [&str; 3] = ["run", "tool", "path"];
/// The clauses of a rule, in their order.
pub const CLAUSES: [&str; 3] = ["when", "unless", "because"];
/// The clauses of an expectation, in their order.
pub const SETTINGS: [&str; 4] = ["in", "as", "at", "graded"];
/// What joins conditions.
pub const CONNECTIVES: [&str; 2] = ["and", "or"];

/// What other languages say, and the keyword for it.
const BORROWED: [(&str, &str); 12] = [
    ("permit", "allow"),
    ("confirm", "ask"),
    ("prompt", "ask"),
    ("block", "deny"),
    ("forbid", "deny"),
    ("import", "use"),
    ("include", "use"),
    ("const", "let"),
    ("assert", "expect"),
    ("if", "when"),
    ("where", "when"),
    ("except", "unless"),
];

/// The one of `keywords` that `word` was probably meant to be.
pub(super) fn meant(word: &str, keywords: &[&'static str]) -> Option<&'static str> {
    nearest(word, keywords.iter().copied()).or_else(|| {
        let borrowed = BORROWED.into_iter().find(|(other, _)| other.eq_ignore_ascii_case(word));
        borrowed.map(|(_, keyword)| keyword).filter(|keyword| keywords.contains(keyword))
    })
}

/// Whether patterns can follow this word.
pub(super) fn takes_patterns(word: &str) -> bool {
    SELECTORS.contains(&word) || Effect::named(word).is_some()
}
