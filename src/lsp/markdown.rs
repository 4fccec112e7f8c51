//! Keeps a policy's text from being read as Markdown.

use crate::text::{printable, shortened};

/// Lines of a file that are quoted.
const MOST_LINES: usize = 40;
/// Characters of one of them.
const MOST_CHARACTERS: usize = 200;

/// A word or a phrase as inline code.
pub(super) fn code(text: &str) -> String {
    let text = line(text);
    let (fence, padding) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Policy text as a block.
pub(super) fn block(text: &str) -> String {
    let mut lines: Vec<String> = text.lines().take(MOST_LINES).map(line).collect();
    lines.extend(text.lines().nth(MOST_LINES).map(|_| "…".into()));
    let text = lines.join("\n");
    format!("{0}apxp\n{text}\n{0}", fence(&text, 3))
}

fn line(text: &str) -> String {
    printable(&shortened(text, MOST_CHARACTERS).replace('\t', "  ")).into_owned()
}

fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}
