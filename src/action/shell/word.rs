//! Reads the inside of one word: quotes, escapes, variables and substitutions.

use std::ops::Range;

use super::extent::{self, Within};
use super::parse::parse;
use super::tree::{Assignee, Operation, Part, Unreadable, Word, name_length};
use crate::finding::Span;

const UNCLOSED: Unreadable = "a quote or substitution in it has no clear end";
pub(super) const NOT_SH: Unreadable = "`sh` may read it otherwise than bash does";
const OPERATORS: [&str; 18] =
    [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "/", "^", ",", ":", "@", ""];

/// Shell text, and where it lies in the call's line.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub source: &'a str,
    pub origin: Origin,
    /// How many substitutions and compound commands it lies in.
    pub depth: usize,
    /// Whether it is for `sh`, which may know nothing of what bash adds and take that for other commands.
    pub for_sh: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// It stands in the line as it is, from this byte.
    At(usize),
    /// It was worked out from this part of the line.
    Within(Span),
}

/// Which characters are special.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// An ordinary word.
    Word,
    /// A pattern or an operand, which may hold spaces and operators.
    Loose,
    DoubleQuoted,
    /// A here-document or arithmetic, where quotes are plain text.
    Document,
    Literal,
}

impl<'a> Text<'a> {
    pub fn whole(source: &'a str) -> Self {
        Self { source, origin: Origin::At(0), depth: 0, for_sh: false }
    }

    /// The part of the line that `span` of this text comes from.
    pub fn place(self, span: Span) -> Span {
        match self.origin {
            Origin::At(base) => Span { start: base + span.start, end: base + span.end },
            Origin::Within(span) => span,
        }
    }

    pub fn slice(self, range: Range<usize>) -> Option<Self> {
        let origin = match self.origin {
            Origin::At(base) => Origin::At(base + range.start),
            within => within,
        };
        Some(Self { source: self.source.get(range)?, origin, ..self })
    }

    fn from(self, start: usize) -> Self {
        self.slice(start..self.source.len()).unwrap_or(Self { source: "", ..self })
    }

    fn span(self) -> Span {
        self.place((0..self.source.len()).into())
    }

    /// The inside of the construct that this text starts inside of.
    fn inside(self, within: Within) -> Result<Self, Unreadable> {
        let inside = extent::end(self.source, within).and_then(|end| self.slice(0..end)).ok_or(UNCLOSED)?;
        if within == Within::Brackets && inside.is_more_to_sh() {
            return Err(NOT_SH);
        }
        Ok(Self { depth: self.depth + usize::from(within == Within::Commands), ..inside })
    }

    /// Whether it is for `sh` and holds operators, which are plain text only inside a construct of bash.
    pub fn is_more_to_sh(self) -> bool {
        self.for_sh && self.source.contains([';', '&', '|', '>', '\n'])
    }

    pub fn word(self, quoting: Quoting) -> Result<Word, Unreadable> {
        let mut word = Word { span: self.span(), ..Word::default() };
        self.read_into(&mut word, quoting)?;
        Ok(word)
    }

    /// Reads `name=value`, `name[index]+=value` or `name=(a b)`, if that is what the text is.
    pub fn assignment(self) -> Result<Option<Word>, Unreadable> {
        let name = &self.source[..name_length(self.source)];
        let (index, rest) = self.from(name.len()).index()?;
        let Some(operator) =
            ["=", "+="].into_iter().find(|operator| !name.is_empty() && rest.source.starts_with(operator))
        else {
            return Ok(None);
        };
        let value = rest.from(operator.len());
        let elements = value.source.starts_with('(').then(|| value.elements()).transpose()?;
        let parts = if elements.is_some() { Default::default() } else { value.word(Quoting::Word)?.parts };
        let assigns = Assignee { name: name.into(), appends: operator == "+=", index, elements };
        Ok(Some(Word { parts, span: self.span(), assigns: Some(Box::new(assigns)) }))
    }

    /// The words of `(a b)`.
    fn elements(self) -> Result<Vec<Word>, Unreadable> {
        let inside = self.from(1).inside(Within::Commands)?;
        let mut elements = Vec::new();
        for statement in parse(inside)
            .ok()
            .filter(|_| inside.source.len() + 2 == self.source.len())
            .ok_or("an array in it could not be read")?
        {
            match statement.kind {
                super::tree::Kind::Simple { assignments, words }
                    if assignments.is_empty() && statement.redirects.is_empty() =>
                {
                    elements.extend(words)
                }
                _ => return Err("an array in it could not be read"),
            }
        }
        Ok(elements)
    }

    /// A leading `[index]`, and the rest.
    fn index(self) -> Result<(Option<Word>, Self), Unreadable> {
        if !self.source.starts_with('[') {
            return Ok((None, self));
        }
        let inside = self.from(1).inside(Within::Brackets)?;
        Ok((Some(inside.word(Quoting::Document)?), self.from(inside.source.len() + 2)))
    }

    fn read_into(mut self, word: &mut Word, quoting: Quoting) -> Result<(), Unreadable> {
        let quoted = !matches!(quoting, Quoting::Word | Quoting::Loose);
        let is_special = |byte: u8| match byte {
            _ if quoting == Quoting::Literal => false,
            b'\\' | b'$' | b'`' => true,
            b'"' => quoting != Quoting::Document,
            b'\'' | b'<' | b'>' => !quoted,
            _ => quoting == Quoting::Word && extent::ends_word(char::from(byte)),
        };
        while !self.source.is_empty() {
            let plain = self.source.bytes().position(is_special).unwrap_or(self.source.len());
            let length = if plain > 0 {
                push_text(word, &self.source[..plain], quoted);
                plain
            } else {
                self.special(word, quoting, quoted)?
            };
            self = self.from(length);
        }
        Ok(())
    }

    /// Reads the construct that the text starts with, and gives its length.
    fn special(self, word: &mut Word, quoting: Quoting, quoted: bool) -> Result<usize, Unreadable> {
        let (rest, mut letters) = (self.from(1), self.source.chars());
        Ok(match (letters.next(), letters.next()) {
            (Some('\\'), Some('\n')) => 2,
            (Some('\\'), Some(letter))
                if !quoted
                    || "$`\\".contains(letter)
                    || letter == '"' && quoting == Quoting::DoubleQuoted =>
            {
                push_text(word, &rest.source[..letter.len_utf8()], true);
                1 + letter.len_utf8()
            }
            (Some('\''), _) => {
                let (text, _) = rest.source.split_once('\'').ok_or(UNCLOSED)?;
                push_text(word, text, true);
                text.len() + 2
            }
            (Some('"'), _) => {
                let inside = rest.inside(Within::DoubleQuotes)?;
                if inside.source.is_empty() {
                    push_text(word, "", true);
                }
                inside.read_into(word, Quoting::DoubleQuoted)?;
                inside.source.len() + 2
            }
            (Some('`'), _) => {
                let length = extent::unescaped(rest.source, b'`').ok_or(UNCLOSED)?;
                let inside = Self { depth: self.depth + 1, ..rest.slice(0..length).ok_or(UNCLOSED)? };
                let source = without_backtick_escapes(inside.source, quoting == Quoting::DoubleQuoted);
                let origin =
                    if source.len() == length { inside.origin } else { Origin::Within(inside.span()) };
                word.parts
                    .push(Part::Command { body: parse(Text { source: &source, origin, ..inside })?, quoted });
                length + 2
            }
            (Some(arrow @ ('<' | '>')), Some('(')) => {
                let inside = self.from(2).inside(Within::Commands)?;
                word.parts.push(Part::Process { body: parse(inside)?, reads: arrow == '>' });
                inside.source.len() + 3
            }
            (Some('$'), _) => 1 + rest.after_dollar(word, quoted)?,
            (Some('('), _) => return Err("it has an extended glob, or a qualifier that only zsh knows"),
            (Some(letter), _) if quoting == Quoting::Word && letter != '\\' => {
                return Err("part of it could not be accounted for");
            }
            _ => {
                push_text(word, &self.source[..1], true);
                1
            }
        })
    }

    fn after_dollar(self, word: &mut Word, quoted: bool) -> Result<usize, Unreadable> {
        let (part, length) = match self.source.as_bytes().first() {
            Some(b'(') => {
                let sum = self
                    .source
                    .starts_with("((")
                    .then(|| self.from(2).inside(Within::Arithmetic).ok())
                    .flatten();
                if let Some(sum) = sum.filter(|sum| self.source[sum.source.len() + 2..].starts_with("))")) {
                    (Part::Arithmetic(Box::new(sum.word(Quoting::Document)?)), sum.source.len() + 4)
                } else {
                    let inside = self.from(1).inside(Within::Commands)?;
                    (Part::Command { body: parse(inside)?, quoted }, inside.source.len() + 2)
                }
            }
            Some(b'[') => {
                let sum = self.from(1).inside(Within::Brackets)?;
                (Part::Arithmetic(Box::new(sum.word(Quoting::Document)?)), sum.source.len() + 2)
            }
            Some(b'{') => {
                let inside = self.from(1).inside(Within::Braces { quoted })?;
                (inside.parameter(quoted)?, inside.source.len() + 2)
            }
            Some(b'\'') if !quoted => {
                let length = extent::unescaped(&self.source[1..], b'\'').ok_or(UNCLOSED)?;
                if self.for_sh && self.source[1..].find('\'') != Some(length) {
                    return Err(NOT_SH);
                }
                match self.source.get(1..=length).and_then(without_c_escapes) {
                    Some(text) => push_text(word, &text, true),
                    None => word.parts.push(Part::Opaque),
                }
                return Ok(length + 2);
            }
            Some(b'"') if !quoted => return Ok(0),
            Some(b'\\') if self.source.starts_with("\\\n") => return Err("it breaks a line right after `$`"),
            _ => match parameter_length(self.source, false) {
                0 => {
                    push_text(word, "$", quoted);
                    return Ok(0);
                }
                length
                    if self.source[length..].starts_with("\\\n")
                        && name_length(&self.source[length + 2..]) > 0 =>
                {
                    return Err("it breaks a line inside a name");
                }
                length => (
                    Part::Variable {
                        name: self.source[..length].into(),
                        quoted,
                        braced: false,
                        operation: None,
                    },
                    length,
                ),
            },
        };
        word.parts.push(part);
        Ok(length)
    }

    /// Reads the inside of `${...}`.
    fn parameter(self, quoted: bool) -> Result<Part, Unreadable> {
        let prefix = self
            .source
            .chars()
            .next()
            .filter(|first| matches!(first, '#' | '!') && parameter_length(&self.source[1..], true) > 0);
        let named = self.from(usize::from(prefix.is_some()));
        let name = &named.source[..parameter_length(named.source, true)];
        let (index, rest) = named.from(name.len()).index()?;
        let operator =
            OPERATORS.into_iter().find(|operator| rest.source.starts_with(operator)).unwrap_or_default();
        let lists_keys = rest.source.is_empty()
            && index.as_ref().is_some_and(|index| matches!(index.literal(), Some("@" | "*")));
        if name.is_empty() || operator.is_empty() && !rest.source.is_empty() {
            return Err("it has a `${...}` that bash does not know");
        } else if prefix == Some('!') && !lists_keys || rest.source.starts_with("@P") {
            return Err("it takes a variable's value for a name or for code");
        }
        let quoting = if operator == ":" {
            Quoting::Document
        } else if quoted && !operator.starts_with(['#', '%']) {
            Quoting::DoubleQuoted
        } else {
            Quoting::Loose
        };
        let operand = rest.from(operator.len()).word(quoting)?;
        let operator = prefix.map_or(operator, |prefix| if prefix == '#' { "length" } else { "keys" });
        let operation = (index.is_some() || !operator.is_empty())
            .then(|| Box::new(Operation { index, operator, operand }));
        Ok(Part::Variable { name: name.into(), quoted, braced: true, operation })
    }
}

fn parameter_length(text: &str, braced: bool) -> usize {
    match text.as_bytes().first() {
        Some(b'0'..=b'9') if braced => text.bytes().take_while(u8::is_ascii_digit).count(),
        Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => 1,
        _ => name_length(text),
    }
}

fn push_text(word: &mut Word, more: &str, is_quoted: bool) {
    match word.parts.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ => word.parts.push(Part::Text { text: more.into(), quoted: is_quoted }),
    }
}

fn without_backtick_escapes(text: &str, in_double_quotes: bool) -> String {
    let (mut plain, mut letters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let escaped = letters
            .next_if(|next| letter == '\\' && ("$`\\".contains(*next) || *next == '"' && in_double_quotes));
        plain.push(escaped.unwrap_or(letter));
    }
    plain
}

/// The value of `$'...'`, unless it holds a NUL or bytes that are not text.
fn without_c_escapes(mut text: &str) -> Option<String> {
    let mut plain = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        plain.push_str(before);
        let (skip, radix, most) = match escape.as_bytes().first()? {
            b'0'..=b'7' => (0, 8, 3),
            b'x' => (1, 16, 2),
            b'u' => (1, 16, 4),
            b'U' => (1, 16, 8),
            b'c' => return None,
            letter => {
                let known = b"abeEfnrtv\\'\"?".iter().position(|known| known == letter);
                plain.push(known.map_or('\\', |at| char::from(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at])));
                text = &escape[usize::from(known.is_some())..];
                continue;
            }
        };
        let digits = escape[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&escape[skip..skip + digits], radix).ok()?;
        plain.push(char::from_u32(code).filter(|_| code != 0 && (code < 128 || most > 3))?);
        text = &escape[skip + digits..];
    }
    Some(plain + text)
}
