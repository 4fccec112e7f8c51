//! Reading and editing an agent's card.
#![no_main]

use apx::finding::Source;
use apx::machine::card::edit::Changes;
use apx::machine::card::{Autonomy, Card};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("a.md", text);
    if let Ok(card) = Card::parse(&source) {
        card.findings().iter().for_each(|finding| _ = finding.column());
        let changes = Changes { fields: vec![("autonomy", "permiso".into())], prompt: None };
        if let Ok(edited) = changes.apply(&source) {
            assert_eq!(Card::parse(&Source::new("a.md", edited)).ok().and_then(|card| card.autonomy.mode()), Some(Autonomy::Permiso));
        }
    }
});
