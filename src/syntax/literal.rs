//! The values of string, number and JSON literals.

use serde_json::{Number, Value};

use super::faults::{Fault, shown};
use crate::finding::Span;

/// The contents of the string literal at `span`.
pub(super) fn string(span: Span, text: &str) -> Result<String, Fault> {
    let literal = span.of(text);
    let contents = Span { start: span.start + 1, end: span.end - 1 }.of(text);
    if literal.starts_with('\'') || !contents.contains('\\') {
        return Ok(contents.to_owned());
    }
    let (mut value, mut rest) = (String::with_capacity(contents.len()), contents);
    while let Some(at) = rest.find('\\') {
        let (plain, escaped) = rest.split_at(at);
        let (escape, after) = escaped.split_at(escape_length(escaped));
        let decoded: String =
            serde_json::from_str(&format!("\"{escape}\"")).map_err(|_| bad_escape(span, contents, escape))?;
        value.extend([plain, &decoded]);
        rest = after;
    }
    Ok(value + rest)
}

/// The bytes of the escape that `text` starts with. The two halves of a surrogate pair are one escape.
fn escape_length(text: &str) -> usize {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    match (unit(0), unit(6)) {
        (Some(0xd800..=0xdbff), Some(_)) => 12,
        (Some(_), _) => 6,
        _ => text.chars().take(2).map(char::len_utf8).sum(),
    }
}

fn bad_escape(span: Span, contents: &str, escape: &str) -> Fault {
    let fault = |help| Fault::new("bad-escape", span, format!("{} is not an escape", shown(escape)), help);
    if escape.len() > 2 && escape.starts_with("\\u") {
        return fault("write the character itself, or both halves of its surrogate pair".to_owned());
    }
    // Single quotes would change what the other escapes mean, or end at an apostrophe.
    if contents.contains('\'')
        || contents.contains("\\\"")
        || contents.trim_start_matches('\\').contains("\\\\")
    {
        return fault("write `\\\\` for a backslash".to_owned());
    }
    let verbatim = format!("'{contents}'");
    fault(format!("single quotes keep backslashes as they are: {}", shown(&verbatim))).replaced_by(verbatim)
}

/// The number at `span`.
pub(super) fn number(span: Span, text: &str) -> Result<Number, Fault> {
    span.of(text).parse().map_err(|_| {
        let message = format!("the number {} is too large", shown(span.of(text)));
        Fault::new("bad-number", span, message, "write a smaller number, or put it in quotes if it is text")
    })
}

/// The JSON object at `span`.
pub(super) fn json(span: Span, text: &str) -> Result<Value, Fault> {
    let object = span.of(text);
    serde_json::from_str(object).map_err(|error| {
        let line: usize =
            object.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let start = object.floor_char_boundary((line + error.column()).saturating_sub(1));
        let place =
            Span { start: span.start + start, end: span.start + object.ceil_char_boundary(start + 1) };
        // serde_json counts lines from the start of the object, so its own position would mislead.
        let reason = error.to_string();
        let reason = reason.split(" at line ").next().unwrap_or_default();
        let message = format!("the arguments are not JSON at {}: {reason}", shown(place.of(text)));
        Fault::new("bad-json", place, message, r#"write an object such as `{"path": "a.txt", "limit": 5}`"#)
    })
}
