//! Reads a jq filter for what reaches outside it: the environment and other files.

use super::steps::Deed;
use crate::action::Effect;

/// What a filter does besides filtering.
pub(super) fn deeds(filter: &str) -> Vec<Deed> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    // Strings are passed over, unless an interpolation or a comment makes it hard to tell where they end.
    let skips_strings = !filter.contains("\\(") && !filter.contains('#');
    let (mut deeds, mut rest, mut before) = (Vec::new(), filter, ' ');
    while let Some(first) = rest.chars().next() {
        let mut length = rest.find(|c| !is_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (word, after) = rest.split_at(length);
        match word {
            "\"" if skips_strings => {
                length += crate::action::shell::unescaped(after, b'"').map_or(0, |end| end + 1)
            }
            "env" | "ENV"
                if before != '.'
                    && (before == '$') == (word == "ENV")
                    && !after.starts_with(':') | (word == "ENV") =>
            {
                let name = after
                    .strip_prefix('.')
                    .map(|name| &name[..name.find(|c| !is_name(c)).unwrap_or(name.len())]);
                deeds.push(Deed::Shows(name.filter(|name| !name.is_empty()).map(str::to_owned)));
            }
            "import" | "include" if before != '.' && after.trim_start().starts_with('"') => {
                deeds.push(Deed::On(Effect::Read, None))
            }
            _ => {}
        }
        if !first.is_whitespace() || before != '$' {
            before = first;
        }
        rest = &rest[length..];
    }
    deeds
}
