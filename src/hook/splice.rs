//! Adds a member to a JSON object or list and takes it out again, so that every other byte stays.
//!
//! A tree editor lays a one-line file out anew, and could not give it back as it was.

use jsonc_parser::Scanner;
use jsonc_parser::common::Range;
use jsonc_parser::tokens::Token;

use crate::machine::edit::line_end;

/// `text` with `member` as the last in `container`, whose last member until now is `last`.
pub(super) fn append(text: &str, container: Range, last: Option<Range>, member: &str) -> String {
    let closer = container.end - 1;
    let end = text[..closer].trim_end().len();
    let newline = line_end(text);
    let member = match text[end..closer].rsplit_once('\n') {
        Some((_, outer)) => {
            let sibling = last.and_then(|last| Some(text[..last.start].rsplit_once('\n')?.1));
            let indent = sibling
                .filter(|indent| indent.trim().is_empty())
                .map_or_else(|| format!("{outer}  "), str::to_owned);
            member.lines().map(|line| format!("{newline}{indent}{line}")).collect()
        }
        None => on_one_line(member),
    };
    match last {
        Some(last) => [&text[..last.end], ",", &text[last.end..end], &member, &text[end..]].concat(),
        None => [&text[..end], &member, &text[end..]].concat(),
    }
}

/// `text` with `value` in the place of the one at `old`, laid out as that was.
pub(super) fn replace(text: &str, old: Range, value: &str) -> String {
    let value = match text[old.start..old.end].rsplit_once('\n') {
        Some((_, last_line)) => {
            let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
            value.replace('\n', &[line_end(text), indent].concat())
        }
        None => on_one_line(value),
    };
    [&text[..old.start], &value, &text[old.end..]].concat()
}

/// `text` without the member at `index` of a container's `members`.
pub(super) fn remove(text: &str, members: &[Range], index: usize) -> String {
    let member = members[index];
    let before = text[..member.start].trim_end().len();
    // A line comment just before it must keep its line end.
    let ends_line = text[member.end..].trim_start_matches([',', ' ', '\t']).starts_with(['\r', '\n']);
    let start = if ends_line || !text[before..member.start].contains('\n') { before } else { member.start };
    let left_of_comma = if index + 1 < members.len() { Some(index) } else { index.checked_sub(1) };
    let comma = left_of_comma.and_then(|left| comma_after(text, members[left].end));
    let is_kept = |at: &usize| !(start..member.end).contains(at) && Some(*at) != comma;
    text.char_indices().filter(|(at, _)| is_kept(at)).map(|(_, c)| c).collect()
}

/// Whether a container holds blanks and nothing else, as one that was made for a member does once that is gone.
/// One that was `{}` or `[]` before is that again, and so is told apart.
pub(super) fn is_hollow(text: &str, container: Range) -> bool {
    let inside = &text[container.start + 1..container.end - 1];
    !inside.is_empty() && inside.trim().is_empty()
}

fn on_one_line(json: &str) -> String {
    json.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn comma_after(text: &str, from: usize) -> Option<usize> {
    let mut scanner = Scanner::new(&text[from..], &Default::default());
    while scanner.scan().ok()?? != Token::Comma {}
    Some(from + scanner.token_start())
}
