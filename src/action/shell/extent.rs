//! Finds where quotes, substitutions and here-documents end, by the shell's rules. Offsets are in bytes.

use std::ops::Range;

use crate::limits;

/// Quotes and brackets within one another. It also bounds the braces of a word, and the `time`s of a text.
const MOST_DEPTH: usize = 2 * limits::NESTING;

/// The word after `<<`.
pub(super) struct Marker {
    text: String,
    /// Whether the body is taken as it stands.
    pub quoted: bool,
    strips_tabs: bool,
}

impl Marker {
    /// Reads the marker that `text` starts with, and gives its length.
    pub fn read(text: &str, strips_tabs: bool) -> Option<(Self, usize)> {
        let mut marker = Self { text: String::new(), quoted: false, strips_tabs };
        let (mut quote, mut letters, mut length) = (None, text.char_indices(), text.len());
        while let Some((at, letter)) = letters.next() {
            match (quote, letter) {
                (_, '$' | '`') | (Some(_), '\\' | '\n') => return None,
                (Some(open), close) if open == close => quote = None,
                (None, '\'' | '"') => (quote, marker.quoted) = (Some(letter), true),
                (None, '\\') => {
                    marker.quoted = true;
                    marker.text.push(letters.next().filter(|(_, next)| *next != '\n')?.1);
                }
                (None, _) if ends_word(letter) => {
                    length = at;
                    break;
                }
                _ => marker.text.push(letter),
            }
        }
        (quote.is_none() && length > 0).then_some((marker, length))
    }

    /// The length of the body that `text` starts with, without and with its last line.
    pub fn body(&self, text: &str) -> Option<(usize, usize)> {
        let (mut start, mut end, mut joined) = (0, 0, String::new());
        for line in text.split_inclusive('\n') {
            end += line.len();
            let line = line.strip_suffix('\n').unwrap_or(line);
            if !self.quoted && line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
                joined.push_str(&line[..line.len() - 1]);
                continue;
            }
            joined.push_str(line);
            let line = if self.strips_tabs { joined.trim_start_matches('\t') } else { &joined };
            match line.strip_prefix(&self.text) {
                Some("") => return Some((start, end)),
                // Inside `$(...)`, some versions of bash end the body here and others do not.
                Some(rest) if rest.trim_start().starts_with(')') => return None,
                _ => {}
            }
            start = end;
            joined.clear();
        }
        None
    }
}

/// Whether an unquoted `letter` ends a word.
pub(super) fn ends_word(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

/// The offset of the unescaped `close` in `text`.
pub(in crate::action) fn unescaped(text: &str, close: u8) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while *bytes.get(at)? != close {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}

/// What the text after an opener is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    /// `$(`, `<(` or `>(`.
    Commands,
    /// `$((`, up to its first closing bracket.
    Arithmetic,
    DoubleQuotes,
    /// `${`.
    Braces {
        quoted: bool,
    },
    /// The index of an array.
    Brackets,
    /// Nothing: a whole line of commands.
    Line,
    /// Nothing: the whole body of a here-document.
    Document,
}

/// The offset in `text` of what closes the construct that it is the inside of.
pub(super) fn end(text: &str, within: Within) -> Option<usize> {
    Scan::new(text).closer(within, 0)
}

/// Whether a text must be kept from the parser crate. That recurses without a bound into brackets and after `time` and
/// `coproc`, and looks ahead from each brace and here-document.
pub(super) fn is_tangled(text: &str) -> bool {
    is_tangled_as(text, Within::Line, 0)
}

fn is_tangled_as(text: &str, within: Within, depth: usize) -> bool {
    let knots = |text: &str| {
        let brackets = text.bytes().filter(|byte| matches!(byte, b'(' | b'{' | b'[' | b'<' | b'\\')).count();
        brackets + text.matches("time").count() + text.matches("coproc").count()
    };
    if text.len() <= 2 * MOST_DEPTH || knots(text) <= MOST_DEPTH {
        return false;
    }
    let mut scan = Scan::new(text);
    // Where the scan loses its way, the rest must be too plain to matter.
    scan.closer(within, depth).is_none()
        && (scan.is_tangled || knots(text.get(scan.at.saturating_sub(1)..).unwrap_or(text)) > MOST_DEPTH)
}

struct Scan<'a> {
    text: &'a str,
    at: usize,
    /// Words that start with `time` or `coproc`, or that are broken over lines.
    prefixes: usize,
    is_tangled: bool,
}

impl<'a> Scan<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, at: 0, prefixes: 0, is_tangled: false }
    }

    fn closer(&mut self, whole: Within, depth: usize) -> Option<usize> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let within = match whole {
            Within::Line => Within::Commands,
            Within::Document => Within::DoubleQuotes,
            within => within,
        };
        let quoted = matches!(within, Within::DoubleQuotes | Within::Braces { quoted: true });
        let (mut markers, mut open_cases, mut braces) = (Vec::new(), 0_usize, 0);
        loop {
            if depth.max(self.prefixes).max(braces).max(markers.len()) > MOST_DEPTH {
                self.is_tangled = true;
                return None;
            }
            let here = self.at;
            let Some(&byte) = bytes.get(here) else { return (whole != within).then_some(here) };
            let next = bytes.get(here + 1).copied();
            let starts_word = here == start || ends_word(char::from(bytes[here - 1]));
            self.at += 1;
            if within == Within::Commands {
                braces = usize::from(byte == b'{')
                    + if starts_word && !bytes[..here].ends_with(b"\\ ") { 0 } else { braces };
                let is_prefix = |word: &[u8]| {
                    bytes[here..].starts_with(word)
                        && bytes.get(here + word.len()).is_some_and(|after| ends_word(char::from(*after)))
                };
                let is_broken = !starts_word && bytes[here..].starts_with(b"\\\n");
                self.prefixes +=
                    usize::from(is_broken || starts_word && (is_prefix(b"time") || is_prefix(b"coproc")));
            }
            let inner = match (byte, within) {
                (b'"', Within::DoubleQuotes) | (b')', Within::Commands) if whole != within => None,
                (b'"', Within::DoubleQuotes)
                | (b'}', Within::Braces { .. })
                | (b']', Within::Brackets)
                | (b')', Within::Arithmetic) => return Some(here),
                (b')', Within::Commands) if open_cases == 0 => return Some(here),
                (b'\\', _) => {
                    self.at += 1;
                    None
                }
                (b'`', _) => {
                    let length = unescaped(&self.text[self.at..], b'`')?;
                    self.apart(self.at..self.at + length, Within::Line, depth)?;
                    self.past(Some(length))?
                }
                (b'"', _) => Some(Within::DoubleQuotes),
                (b'\'', Within::DoubleQuotes) => None,
                (b'\'', _) => {
                    let length = self.text[self.at..].find('\'')?;
                    // Shells disagree on whether these quotes protect anything.
                    if quoted && self.text[self.at..self.at + length].contains(['}', '"', '$', '`', '\\']) {
                        return None;
                    }
                    self.past(Some(length))?
                }
                (b'$', _) => match next {
                    Some(b'$') => self.past(Some(0))?,
                    Some(b'\'') if !quoted => {
                        self.past(unescaped(&self.text[self.at + 1..], b'\'').map(|length| length + 1))?
                    }
                    Some(b'(') => self.past(Some(0))?.or(Some(Within::Commands)),
                    Some(b'{') => self.past(Some(0))?.or(Some(Within::Braces { quoted })),
                    Some(b'[') => self.past(Some(0))?.or(Some(Within::Brackets)),
                    _ => None,
                },
                (b'[', Within::Brackets) | (b'(', Within::Arithmetic) => Some(within),
                (b'(', Within::Commands)
                    if here > 0 && bytes[here - 1] == b'(' || here == 0 && whole == within =>
                {
                    Some(Within::Arithmetic)
                }
                (b'(', Within::Commands) => Some(within),
                (b'<' | b'>', Within::Braces { quoted: false }) if next == Some(b'(') => {
                    self.past(Some(0))?.or(Some(Within::Commands))
                }
                (b'#', Within::Commands) if starts_word => {
                    self.at += self.text[self.at..].find('\n').unwrap_or(bytes.len() - self.at);
                    None
                }
                (b'<', Within::Commands) if next == Some(b'<') => {
                    self.marker(&mut markers)?;
                    None
                }
                (b'\n', Within::Commands) => {
                    for marker in markers.drain(..) {
                        let (body, whole) = marker.body(&self.text[self.at..])?;
                        if !marker.quoted {
                            self.apart(self.at..self.at + body, Within::Document, depth)?;
                        }
                        self.at += whole;
                    }
                    None
                }
                (b'c' | b'e', Within::Commands) if starts_word => {
                    let before = self.text[start..here].trim_end_matches([' ', '\t']);
                    let is_first = before.is_empty()
                        || before.ends_with([';', '\n', '&', '|', '{'])
                        || ["do", "then", "else"].iter().any(|word| before.ends_with(word));
                    match self.text[here..].split(ends_word).next() {
                        Some("case") if is_first => open_cases += 1,
                        Some("esac") if is_first => open_cases = open_cases.saturating_sub(1),
                        _ => {}
                    }
                    None
                }
                _ => None,
            };
            if let Some(inner) = inner {
                self.closer(inner, depth + 1)?;
            }
        }
    }

    /// Scans a part whose end is known already, for how tangled it is.
    fn apart(&mut self, part: Range<usize>, within: Within, depth: usize) -> Option<()> {
        self.is_tangled |= is_tangled_as(self.text.get(part)?, within, depth + 1);
        (!self.is_tangled).then_some(())
    }

    /// Moves past `length` bytes and the one after them. Nothing is opened by that.
    fn past(&mut self, length: Option<usize>) -> Option<Option<Within>> {
        self.at += length? + 1;
        Some(None)
    }

    /// Reads what follows the first `<` of `<<`.
    fn marker(&mut self, markers: &mut Vec<Marker>) -> Option<()> {
        let rest = &self.text[self.at + 1..];
        if rest.starts_with('<') {
            self.at += 2;
            return Some(());
        }
        let word = rest.strip_prefix('-').unwrap_or(rest).trim_start_matches([' ', '\t']);
        let (marker, length) = Marker::read(word, rest.starts_with('-'))?;
        self.at = self.text.len() - word.len() + length;
        markers.push(marker);
        Some(())
    }
}
