//! Small helpers for words that people typed and text that people will read.

use std::borrow::Cow;
use std::fmt::Write;

/// The candidate that `word` is a near miss of: one that differs in case alone, else the closest within a
/// third of its length. The first wins a tie.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    let reach = (word.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.len().abs_diff(word.len()) <= reach)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= reach)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Lists words for a message: `` `a`, `b` or `c` ``.
pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut words: Vec<String> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} or {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A number with its noun: `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a terminal or an editor would obey this character, or hide it, rather than show it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// `text` as one harmless line: line ends, escape codes and direction marks are spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'))
        || !text.contains(is_unprintable)
    {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// At most `most` characters of `text`, with `…` in place of the rest.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match (text.len() > most).then(|| text.char_indices().nth(most)).flatten() {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// `text` as a string literal of the policy language, on one line.
pub fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains(|c| c == '\'' || is_unprintable(c)) {
        return format!("'{text}'");
    }
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\t' | '\r' => literal.extend(c.escape_default()),
            c if is_unprintable(c) => drop(write!(literal, "\\u{:04x}", u32::from(c))),
            c => literal.push(c),
        }
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_misses_are_suggested() {
        assert_eq!(nearest("alow", ["ask", "allow"]), Some("allow"));
        assert_eq!(nearest("high", ["LOW", "HIGH"]), Some("HIGH"));
        assert_eq!(nearest("banana", ["ask", "allow"]), None);
    }

    #[test]
    fn text_cannot_forge_a_line() {
        assert_eq!(printable("a\n\u{1b}[2Jb\u{202e}"), r"a\n\u{1b}[2Jb\u{202e}");
        assert_eq!(quoted("a\"\nallow any"), r#""a\"\nallow any""#);
        assert_eq!(quoted(r#"say "hi""#), r#"'say "hi"'"#);
    }
}
