//! The policy files that ship inside the binary.

use crate::syntax::ast;

/// The modes that every machine has, and the only ones that a card may name.
pub const BUILT_IN_MODES: [&str; 3] = ["total", "automatico", "permiso"];

/// The mode that applies where nothing names one.
pub const DEFAULT_MODE: &str = "automatico";

/// The files that every policy starts with, by name.
pub const BUILT_INS: [(&str, &str); 4] = [
    ("total", include_str!("../../policies/total.apxp")),
    ("automatico", include_str!("../../policies/automatico.apxp")),
    ("permiso", include_str!("../../policies/permiso.apxp")),
    ("floor", include_str!("../../policies/floor.apxp")),
];

/// The files that `use "starter:NAME"` takes in, by name.
pub const STARTERS: [(&str, &str); 6] = [
    ("base", include_str!("../../policies/starters/base.apxp")),
    ("rust", include_str!("../../policies/starters/rust.apxp")),
    ("node", include_str!("../../policies/starters/node.apxp")),
    ("python", include_str!("../../policies/starters/python.apxp")),
    ("go", include_str!("../../policies/starters/go.apxp")),
    ("unattended", include_str!("../../policies/starters/unattended.apxp")),
];

/// The tree of a text that ships inside the binary, as the build script parsed it.
pub(super) fn stored_tree(text: &str) -> Option<ast::File> {
    static TREES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/trees.rs"));
    postcard::from_bytes(TREES.iter().find(|(known, _)| *known == text)?.1).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Source;
    use crate::syntax::parse;

    #[test]
    fn a_stored_tree_is_what_the_parser_gives_for_that_text_alone() {
        for (name, text) in BUILT_INS.into_iter().chain(STARTERS) {
            assert_eq!(stored_tree(text), Some(parse(&Source::new(name, text)).0), "{name}");
            assert_eq!(stored_tree(&text.replacen('a', "b", 1)), None, "{name}");
        }
    }
}
