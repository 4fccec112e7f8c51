//! Takes credentials and file contents out of a call, and leaves enough to judge it again.

mod contents;
mod names;
mod shapes;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

pub use self::names::is_secret;
use crate::limits;

/// What stands for a credential. It is a plain word, so that a shell reads the line as before.
pub const MASK: &str = "REDACTED";

/// `text` with each credential in it replaced by [`MASK`].
pub fn credentials(text: &str) -> Cow<'_, str> {
    let mut found: Vec<Range<usize>> = Vec::new();
    shapes::find(text, &mut found);
    values::find(text, &mut found);
    found.retain(|range| !range.is_empty());
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for range in found {
        if range.start >= done {
            masked.extend([text.get(done..range.start).unwrap_or_default(), MASK]);
        }
        done = done.max(range.end);
    }
    Cow::Owned(masked + text.get(done..).unwrap_or_default())
}

/// A shell line without its credentials or the data in its here-documents.
pub fn command(line: &str) -> String {
    credentials(&contents::without_here_documents(line)).into_owned()
}

/// A call's arguments without credentials or file contents.
pub fn arguments(arguments: &Map<String, Value>) -> Map<String, Value> {
    object(arguments, 0)
}

fn object(fields: &Map<String, Value>, depth: usize) -> Map<String, Value> {
    // Headers and variables also come as `{"name": "Authorization", "value": "..."}`.
    let names_secret =
        ["name", "key"].iter().filter_map(|key| fields.get(*key)?.as_str()).any(names::is_secret);
    let masked = |key: &str, value: &Value| match value {
        Value::Null | Value::Bool(_) => value.clone(),
        _ if names::is_secret(key) || (names_secret && key == "value") => MASK.into(),
        Value::String(text) if key == "patch" || (key != "command" && contents::is_patch(text)) => {
            credentials(&contents::patch_outline(text)).into()
        }
        Value::String(text) if names::is_contents(key) => format!("[{} bytes left out]", text.len()).into(),
        _ if names::is_contents(key) => "[left out]".into(),
        _ => any(value, depth + 1),
    };
    fields.iter().map(|(key, value)| (credentials(key).into_owned(), masked(key, value))).collect()
}

fn any(value: &Value, depth: usize) -> Value {
    match value {
        // A reader of JSON has a depth limit, and a record must stay readable.
        _ if depth > limits::NESTING => "[left out]".into(),
        // Tools name their shell lines in many ways, and other text has no here-document to lose.
        Value::String(text) => command(text).into(),
        Value::Object(fields) => object(fields, depth).into(),
        Value::Array(items) => {
            let before =
                std::iter::once(&Value::Null).chain(items).map(|item| item.as_str().unwrap_or_default());
            let masked = |(before, item): (&str, &Value)| {
                let is_label =
                    (before.starts_with("--") || items.len() == 2) && !before.contains(['=', ' ', '/']);
                if is_label && names::is_secret(before) { MASK.into() } else { any(item, depth + 1) }
            };
            before.zip(items).map(masked).collect()
        }
        _ => value.clone(),
    }
}

/// Where the run of bytes that starts at `from` and passes `test` ends.
fn run_end(text: &str, from: usize, test: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes().get(from..).unwrap_or_default().iter().take_while(|byte| test(**byte)).count()
}

/// The text from a byte on, or nothing if that is not in it.
fn rest(text: &str, from: usize) -> &str {
    text.get(from..).unwrap_or_default()
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Each run of letters, digits, `_` and `-`, with its start.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = run_end(text, end, |byte| !is_name_byte(byte));
        end = run_end(text, start, is_name_byte);
        Some((start, text.get(start..end).filter(|word| !word.is_empty())?))
    })
}
