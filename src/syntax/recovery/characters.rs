//! Faults that one token shows by itself: wrong quotes, odd spaces, and habits from other languages.

use crate::finding::Span;
use crate::syntax::faults::{Fault, Faults, shown};
use crate::syntax::token::{FOREIGN_QUOTES, Kind, Token, tokens};
use crate::text::quoted;

/// Reports them, and returns the text with blanks in place of those that leave their statement readable.
/// Every byte keeps its offset.
pub(super) fn mended(text: &str, faults: &mut Faults) -> String {
    let mut mended = String::with_capacity(text.len());
    let mut tokens = tokens(text).peekable();
    while let Some(token) = tokens.next().filter(|_| !faults.is_full()) {
        let next = tokens.peek();
        let ends_line = next.is_none_or(|next| next.is_layout() || next.text == "}");
        let (fault, blank) = match (token.kind, token.text) {
            (Kind::Mark, ";") => (semicolon(token, ends_line), Some('\n')),
            (Kind::Invisible, "\r") => (carriage_return(token), Some('\n')),
            (Kind::Invisible, _) => (invisible(token), Some(' ')),
            (Kind::ForeignComment, _) => (foreign_comment(token), Some(' ')),
            (Kind::ForeignText, _) => (foreign_text(token), None),
            (Kind::UnclosedText, _) if token.text.ends_with(['”', '’']) => (foreign_text(token), None),
            (Kind::UnclosedText, _) => (unclosed_text(token), None),
            _ => continue,
        };
        faults.push(fault);
        if let Some(blank) = blank {
            mended.push_str(Span { start: mended.len(), end: token.start }.of(text));
            mended.extend(std::iter::repeat_n(blank, token.text.len()));
        }
    }
    let rest = Span { start: mended.len(), end: text.len() }.of(text);
    mended + rest
}

fn semicolon(token: Token<'_>, ends_line: bool) -> Fault {
    let (help, replacement) = if ends_line {
        ("remove it: a statement ends with its line", "")
    } else {
        ("put each statement on a line of its own", "\n")
    };
    Fault::new("semicolon", token.span(), "`;` does not end a statement", help).replaced_by(replacement)
}

fn carriage_return(token: Token<'_>) -> Fault {
    let message = "a carriage return `\\r` without a line feed";
    Fault::new("invisible-character", token.span(), message, "save the file with LF or CRLF line ends")
        .replaced_by("\n")
}

fn invisible(token: Token<'_>) -> Fault {
    let first = token.text.chars().next().unwrap_or_default();
    let name = match first {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => "a non-breaking space",
        '\u{200b}' => "a zero-width space",
        '\u{feff}' => "a byte-order mark",
        c if c.is_control() => "a control character",
        c if c.is_whitespace() => "an unusual space",
        _ => "an invisible character",
    };
    let (help, replacement) = match first {
        '\0' => ("save the file as UTF-8", ""),
        c if c.is_whitespace() => ("type an ordinary space in its place", " "),
        _ => ("remove it", ""),
    };
    let message = format!("{name} (`U+{:04X}`) outside a string", u32::from(first));
    Fault::new("invisible-character", token.span(), message, help).replaced_by(replacement)
}

/// For a token that starts with `//` or `/*`.
pub(super) fn foreign_comment(token: Token<'_>) -> Fault {
    let span = Span { start: token.start, end: token.start + 2 };
    let fault = |marker, help| {
        Fault::new("foreign-comment", span, format!("`{marker}` does not start a comment"), help)
    };
    if token.text.starts_with("//") {
        fault("//", "start a comment with `#`").replaced_by("#")
    } else {
        fault("/*", "start each line of a comment with `#`")
    }
}

fn foreign_text(token: Token<'_>) -> Fault {
    let is_quote = |c| FOREIGN_QUOTES.contains(&c) || c == '"' || c == '\'';
    let contents = token.text.strip_prefix(is_quote).unwrap_or(token.text);
    let straight = quoted(contents.strip_suffix(is_quote).unwrap_or(contents));
    let message = if token.text.starts_with('`') {
        format!("backticks around {} do not make a string", shown(token.text.trim_matches('`')))
    } else {
        format!("curly quotes in {} do not make a string", shown(token.text))
    };
    Fault::new("wrong-quotes", token.span(), message, format!("use straight quotes: {}", shown(&straight)))
        .replaced_by(straight)
}

fn unclosed_text(token: Token<'_>) -> Fault {
    let message = format!("the string {} is never closed", shown(token.text));
    let fault = |help| Fault::new("unclosed-string", token.span(), message, help);
    let folder = token.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(folder) = folder.filter(|folder| !folder.contains(['"', '\''])) {
        let verbatim = format!("'{folder}'");
        let help = format!(
            "`\\\"` is a quote inside the string; single quotes keep backslashes: {}",
            shown(&verbatim)
        );
        return fault(help).replaced_by(verbatim);
    }
    let quote = if token.text.starts_with('"') { '"' } else { '\'' };
    fault(format!("end it with `{quote}` on the same line"))
}
