//! The highlighters know the words that the language has.

use std::collections::BTreeSet;

use apx::policy::Field;
use apx::syntax::KEYWORDS;
use apx::{Effect, Grade};
use serde_json::Value;

fn vocabulary() -> BTreeSet<&'static str> {
    let names = Effect::ALL.map(Effect::name).into_iter().chain(Grade::ALL.map(Grade::name));
    names.chain(KEYWORDS).chain(Field::ALL.map(|(name, _)| name)).collect()
}

#[test]
fn the_keywords_are_the_grammars() {
    let rules = include_str!("../grammar/policy.pest").lines().filter(|line| !line.starts_with("//"));
    let is_word = |text: &&str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    // To the grammar the two booleans are names.
    let words = rules.flat_map(|line| line.split('"')).filter(is_word).chain(["true", "false"]);
    assert_eq!(words.collect::<BTreeSet<_>>(), KEYWORDS.into());
}

#[test]
fn vim_highlights_every_word() {
    let lines = include_str!("../editors/vim/syntax/apxp.vim").lines();
    let words =
        lines.filter_map(|line| line.strip_prefix("syntax keyword ")).flat_map(|it| it.split(' ').skip(1));
    assert_eq!(words.collect::<BTreeSet<_>>(), vocabulary());
}

#[test]
fn textmate_highlights_every_word() {
    let grammar: Value =
        serde_json::from_str(include_str!("../editors/vscode/apxp.tmLanguage.json")).unwrap();
    let lists = grammar["patterns"].as_array().unwrap().iter().filter_map(|pattern| {
        pattern["match"].as_str()?.strip_prefix(r"(?<![\w.-])(")?.strip_suffix(r")(?![\w.-])")
    });
    assert_eq!(lists.flat_map(|list| list.split('|')).collect::<BTreeSet<_>>(), vocabulary());
}
