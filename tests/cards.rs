//! Reading and editing agent cards.

use apx::finding::Source;
use apx::machine::card::edit::Changes;
use apx::machine::card::{Autonomy, Card, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const STORED: &str = include_str!("fixtures/stored/card.md");

fn parse(text: &str) -> Result<Card, &'static str> {
    Card::parse(&Source::new("card.md", text)).map_err(|fault| fault.code)
}

fn front(lines: &str) -> Card {
    parse(&format!("---\n{lines}\n---\n")).unwrap()
}

fn tools(card: &Card) -> Option<Vec<&str>> {
    Some(card.tools.as_ref()?.value.iter().map(|name| name.span.of(&card.source.text)).collect())
}

fn set(text: &str, key: &'static str, value: &str) -> Result<String, &'static str> {
    let changes = Changes { fields: vec![(key, value.to_owned())], prompt: None };
    changes.apply(&Source::new("card.md", text)).map_err(|fault| fault.code)
}

#[test]
fn a_stored_card_is_read_with_any_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let card = parse(&STORED.replace('\n', end)).unwrap();
        assert_eq!(card.autonomy.mode(), Some(Autonomy::Permiso));
        assert_eq!(tools(&card), Some(vec!["read_file", "git_diff"]));
        assert_eq!(card.field("description"), Some("Reads changes: finds faults.\n\nautonomy: total"));
        assert_eq!(card.prompt(), format!("Check the change.{end}---{end}Say what is wrong."));
        assert!(card.findings().is_empty());
    }
}

#[test]
fn spelling_does_not_lose_an_autonomy() {
    for lines in [
        "AUTONOMY: \"Automatico\"  # careful",
        "Autonomy:\t'Automático' ",
        "autonomy : automa\u{301}tico",
        "autonomy:\u{a0}“automatico”",
        "\"autonomy\":automatico",
        "autonomy:\n  automatico",
        "autonomy: >-\n  automatico",
        "name: a\n  autonomy: automatico",
        "autonomy: automatico\n  as agreed",
        "autonomy: automatico\nAutonomy: Automático",
    ] {
        assert_eq!(front(lines).autonomy.mode(), Some(Autonomy::Automatico), "{lines}");
    }
    let card = parse("\n  ---  \n  autonomy: permiso\n  ---").unwrap();
    assert_eq!(card.autonomy.mode(), Some(Autonomy::Permiso));
    for lines in
        ["autonomy:", "autonomy: Inherit", "autonomy: ''", "# autonomy: total", "meta:\n  autonomy: total"]
    {
        assert!(matches!(front(lines).autonomy, Request::Inherit), "{lines}");
    }
}

#[test]
fn another_word_is_never_mapped_to_a_mode() {
    for word in ["permissive", "auto", "totl", "automatic", "permiso total"] {
        let card = front(&format!("autonomy: {word}"));
        let Request::Unrecognised(fault) = &card.autonomy else { panic!("{word} was recognised") };
        assert_eq!(fault.span.of(&card.source.text), word);
    }
}

#[test]
fn tools_are_read_in_each_form() {
    for lines in [
        "tools: a, b",
        "TOOLS: \"a,b\" # two",
        "tools: [\"a\", 'b',]",
        "tools: [\n  a,\n  b\n]\nrole: r",
        "tools:\n- a\n# c\n\n- b # d",
        "tools:\n\t- a\n\t- b",
        "tools: a,\n  b",
    ] {
        assert_eq!(tools(&front(lines)), Some(vec!["a", "b"]), "{lines}");
    }
    assert_eq!(tools(&front("tools: []")), Some(vec![]));
    assert_eq!(tools(&front("tools:")), None);
}

#[test]
fn a_doubt_about_a_limit_stops_the_agent() {
    for (text, code) in [
        ("---\nautonomy: permiso\n", "unclosed-front-matter"),
        ("---\nautonomy: permiso\nAutonomy: total\n---\n", "duplicate-key"),
        ("---\ntools: a\ntools:\n---\n", "duplicate-key"),
        ("---\nautonomy = permiso\n---\n", "bad-card-line"),
        ("---\nname: a\n  autonomy = permiso\n---\n", "bad-card-line"),
        ("---\ntools: a,\nb\nautonomy permiso\n---\n", "bad-card-line"),
        ("# Title\n---\nautonomy: permiso\n---\n", "missing-front-matter"),
        ("tools: read_file\n---\n", "missing-front-matter"),
        ("tools:\n- read_file\n---\n", "missing-front-matter"),
    ] {
        assert_eq!(parse(text).err(), Some(code), "{text}");
    }
    assert!(parse("Tools: use them with care.\n").is_ok());
    assert!(parse("Your kit.\n\nTools:\n- a hammer, for nails\n").is_ok());
    assert_eq!(front("autonmy: permiso").findings()[0].replacement.as_deref(), Some("autonomy"));
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    for end in ["\n", "\r\n"] {
        let card = STORED.replace('\n', end);
        assert_eq!(set(&card, "autonomy", "total"), Ok(card.replace("autonomy: permiso", "autonomy: total")));
        assert_eq!(set(&card, "autonomy", ""), Ok(card.replace(&format!("autonomy: permiso{end}"), "")));
        assert_eq!(set(&card, "role", "R"), Ok(card.replace("coral", &format!("coral{end}role: R"))));
    }
    let twice = "---\nAUTONOMY: a # why\nname: n\nautonomy: b\n---\n";
    assert_eq!(set(twice, "autonomy", "total").unwrap(), "---\n# why\nautonomy: total\nname: n\n---\n");
    assert_eq!(set(twice, "role", "R"), Err("duplicate-key"));
    assert_eq!(set("Be kind.\n", "role", "R").unwrap(), "---\nrole: R\n---\n\nBe kind.\n");
    assert_eq!(set(STORED, "role", "a\u{2028}autonomy: total"), Err("bad-card-value"));
}

fn fragments() -> impl Strategy<Value = String> {
    let fragments = [
        "\n",
        "\r\n",
        " ",
        "\t",
        "---",
        "autonomy: total",
        "tools:",
        "- ",
        "\"",
        "'",
        "#",
        "|",
        ">",
        "é",
        "[",
        ":",
        "a",
    ];
    prop::collection::vec(prop::sample::select(fragments.to_vec()), 0..12).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

    #[test]
    fn a_value_comes_back_and_forges_nothing(value in fragments()) {
        let card = parse(&set(STORED, "name", &value).unwrap()).unwrap();
        let lines = value.trim().lines().map(|line| if line.trim().is_empty() { "" } else { line });
        prop_assert_eq!(card.field("name").unwrap_or_default(), lines.collect::<Vec<_>>().join("\n"));
        prop_assert_eq!(card.autonomy.mode(), Some(Autonomy::Permiso));
        prop_assert_eq!(tools(&card), Some(vec!["read_file", "git_diff"]));
    }

    #[test]
    fn an_edit_of_any_card_keeps_its_limits(before in fragments(), after in fragments(), value in fragments()) {
        let text = format!("---\n{before}\nrole: r\n{after}\n---\n");
        if let (Ok(old), Ok(new)) = (parse(&text), set(&text, "role", &value)) {
            let new = parse(&new).unwrap();
            prop_assert_eq!((old.autonomy.mode(), tools(&old)), (new.autonomy.mode(), tools(&new)));
        }
    }
}
