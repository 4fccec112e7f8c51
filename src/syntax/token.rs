//! Cuts any text into tokens, for recovery and the formatter. Unlike the grammar it refuses nothing, and it
//! keeps comments and line ends.

use crate::finding::Span;
use crate::text::is_unprintable;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, a number, or anything else that runs up to a space or a mark, such as `./src`.
    Word,
    /// A string literal.
    Text,
    /// A run of the characters that operators are made of.
    Symbol,
    /// `,`, `:` or `;`.
    Mark,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    Newline,
    Comment,
    /// A string that its line ends in.
    UnclosedText,
    /// Text between curly quotes or backticks.
    ForeignText,
    /// `//` or `/* */`.
    ForeignComment,
    /// Characters that look like a space or like nothing.
    Invisible,
}

/// A piece of the text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) text: &'a str,
}

impl Token<'_> {
    pub(super) fn span(&self) -> Span {
        Span { start: self.start, end: self.start + self.text.len() }
    }

    /// From its start to the end of `last`.
    pub(super) fn through(&self, last: &Self) -> Span {
        Span { start: self.start, end: last.span().end }
    }

    /// Whether it is a comment or a line end.
    pub(super) fn is_layout(&self) -> bool {
        matches!(self.kind, Kind::Newline | Kind::Comment)
    }

    pub(super) fn is_any(&self, words: &[&str]) -> bool {
        words.contains(&self.text)
    }
}

/// What word processors and chat programs put in place of quotes.
pub(super) const FOREIGN_QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '«', '»', '`'];
const SYMBOLS: [char; 6] = ['=', '!', '<', '>', '&', '|'];

/// The tokens of `text`, without spaces, tabs and a leading byte-order mark.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut previous = "\n";
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t']);
        let start = text.len() - rest.len();
        let (kind, length) = next(rest, previous)?;
        (previous, rest) = rest.split_at(length);
        Some(Token { kind, start, text: previous })
    })
}

fn next(rest: &str, previous: &str) -> Option<(Kind, usize)> {
    let until = |stop: fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    Some(match rest.chars().next()? {
        '\n' => (Kind::Newline, 1),
        '\r' if rest.starts_with("\r\n") => (Kind::Newline, 2),
        '\r' => (Kind::Invisible, 1),
        '#' => (Kind::Comment, until(ends_line)),
        // After a colon it is a URL that lacks its quotes, and in mid-line `/*` is such a path.
        '/' if rest.starts_with("//") && previous != ":" => (Kind::ForeignComment, until(ends_line)),
        '/' if rest.starts_with("/*") && previous.ends_with('\n') => {
            (Kind::ForeignComment, rest.find("*/").map_or(rest.len(), |end| end + 2))
        }
        ',' | ':' | ';' => (Kind::Mark, 1),
        '(' | '[' | '{' => (Kind::Open, 1),
        ')' | ']' | '}' => (Kind::Close, 1),
        quote @ ('"' | '\'') => string(rest, quote),
        quote if FOREIGN_QUOTES.contains(&quote) => (Kind::ForeignText, foreign_string(rest, quote)),
        // A `!` starts an operator of its own, as in `&&!`.
        c if SYMBOLS.contains(&c) => {
            (Kind::Symbol, 1 + rest.chars().skip(1).take_while(|c| *c != '!' && SYMBOLS.contains(c)).count())
        }
        c if is_invisible(c) => (Kind::Invisible, until(|c| !is_invisible(c))),
        _ => (Kind::Word, until(ends_word)),
    })
}

fn ends_line(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

fn is_invisible(c: char) -> bool {
    !matches!(c, ' ' | '\t' | '\n' | '\r')
        && (c.is_whitespace() || is_unprintable(c) || matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}'))
}

fn ends_word(c: char) -> bool {
    !c.is_ascii_alphanumeric()
        && (" \t\n\r#,:;()[]{}\"'".contains(c)
            || SYMBOLS.contains(&c)
            || FOREIGN_QUOTES.contains(&c)
            || is_invisible(c))
}

fn string(rest: &str, quote: char) -> (Kind, usize) {
    let (mut escaped, mut line) = (false, rest);
    for (at, c) in rest.char_indices().skip(1) {
        if ends_line(c) {
            line = rest.split_at(at).0;
            break;
        }
        if c == quote && !escaped {
            return (Kind::Text, at + 1);
        }
        escaped = quote == '"' && c == '\\' && !escaped;
    }
    (Kind::UnclosedText, unclosed_length(line))
}

fn foreign_string(rest: &str, quote: char) -> usize {
    // An apostrophe does not end text in double quotes.
    let closers: &[char] =
        if "‘’`".contains(quote) { &['‘', '’', '`', '\''] } else { &['“', '”', '«', '»', '"'] };
    match rest.char_indices().skip(1).find(|(_, c)| ends_line(*c) || closers.contains(c)) {
        Some((at, c)) if ends_line(c) => unclosed_length(rest.split_at(at).0),
        Some((at, c)) => at + c.len_utf8(),
        None => unclosed_length(rest),
    }
}

/// A brace or a comma that ends the line was most likely meant to follow the string.
fn unclosed_length(line: &str) -> usize {
    let line = line.trim_end();
    let paired = |open: char, close: char| line.contains(open) && line.ends_with(close);
    if paired('{', '}') || paired('[', ']') || paired('(', ')') {
        return line.len();
    }
    line.trim_end_matches([' ', '\t', ',', '{', '}', ']', ')']).len()
}
