//! Finds where quotes, substitutions and here-documents end, by the shell's rules. Offsets are in bytes.

use crate::limits;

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
}

/// The offset in `text` of what closes the construct that it is the inside of.
pub(super) fn end(text: &str, within: Within) -> Option<usize> {
    Scan { text, at: 0 }.closer(within, 0)
}

struct Scan<'a> {
    text: &'a str,
    at: usize,
}

impl Scan<'_> {
    fn closer(&mut self, within: Within, depth: usize) -> Option<usize> {
        if depth > 2 * limits::NESTING {
            return None;
        }
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let quoted = matches!(within, Within::DoubleQuotes | Within::Braces { quoted: true });
        let (mut markers, mut open_cases) = (Vec::new(), 0_usize);
        loop {
            let here = self.at;
            let (byte, next) = (*bytes.get(here)?, bytes.get(here + 1).copied());
            let starts_word = here == start || ends_word(char::from(bytes[here - 1]));
            self.at += 1;
            let inner = match (byte, within) {
                (b'"', Within::DoubleQuotes)
                | (b'}', Within::Braces { .. })
                | (b']', Within::Brackets)
                | (b')', Within::Arithmetic) => return Some(here),
                (b')', Within::Commands) if open_cases == 0 => return Some(here),
                (b'\\', _) => {
                    self.at += 1;
                    None
                }
                (b'`', _) => self.past(unescaped(&self.text[self.at..], b'`'))?,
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
                    _ => None,
                },
                (b'[', Within::Brackets) | (b'(', Within::Arithmetic) => Some(within),
                (b'(', Within::Commands) if here > 0 && bytes[here - 1] == b'(' || here == 0 => {
                    Some(Within::Arithmetic)
                }
                (b'(', Within::Commands) => Some(within),
                (b'#', Within::Commands) if starts_word => {
                    self.at += self.text[self.at..].find('\n')?;
                    None
                }
                (b'<', Within::Commands) if next == Some(b'<') => {
                    self.marker(&mut markers)?;
                    None
                }
                (b'\n', Within::Commands) => {
                    for marker in markers.drain(..) {
                        self.at += marker.body(&self.text[self.at..])?.1;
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
