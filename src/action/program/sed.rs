//! Reads a sed script for the commands that reach outside it: `r`, `w` and `e`.

use super::steps::Deed;
use crate::action::Effect;

/// What a script does besides filtering.
pub(super) fn deeds(script: &str) -> Vec<Deed> {
    let mut reader = Script { rest: script, deeds: Vec::new() };
    if reader.commands().is_none() {
        reader.deeds.push(Deed::Runs("its script could not be read"));
    }
    reader.deeds
}

struct Script<'s> {
    rest: &'s str,
    deeds: Vec<Deed>,
}

impl<'s> Script<'s> {
    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next()?;
        self.rest = letters.as_str();
        Some(letter)
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'s str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn commands(&mut self) -> Option<()> {
        while let Some(letter) = self.next() {
            match letter {
                // Addresses and separators. One in the wrong place only makes sed refuse the script.
                '0'..='9' | '$' | ',' | '~' | '+' | '!' | ';' | '{' | '}' | 'I' | 'M' => {}
                letter if letter.is_whitespace() => {}
                '/' => self.delimited('/', true)?,
                '\\' => self.next().and_then(|delimiter| self.delimited(delimiter, true))?,
                '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'l' | 'n' | 'N' | 'p' | 'P' | 'q' | 'Q'
                | 'x' | 'z' => {}
                '#' => drop(self.until(|c| c == '\n')),
                ':' | 'b' | 't' | 'T' | 'v' => {
                    self.until(|c| c != ' ' && c != '\t');
                    self.until(|c| c.is_whitespace() || c == ';' || c == '}' && letter != ':');
                }
                'a' | 'i' | 'c' => {
                    while self.until(|c| c == '\n').bytes().rev().take_while(|byte| *byte == b'\\').count()
                        % 2
                        == 1
                    {
                        self.next();
                    }
                }
                'r' | 'R' => self.file(Effect::Read),
                'w' | 'W' => self.file(Effect::Write),
                'e' => {
                    self.until(|c| c == '\n');
                    self.deeds.push(Deed::Runs("its script runs a command"));
                }
                's' | 'y' => self.substitution(letter == 's')?,
                _ => return None,
            }
        }
        Some(())
    }

    fn substitution(&mut self, has_regex: bool) -> Option<()> {
        let delimiter = self.next().filter(|delimiter| !matches!(delimiter, '\n' | '\\'))?;
        self.delimited(delimiter, has_regex)?;
        self.delimited(delimiter, false)?;
        if self.until(|c| !c.is_ascii_digit() && !"gpiImMe \t".contains(c)).contains('e') {
            self.deeds.push(Deed::Runs("its script runs a command"));
        }
        Some(())
    }

    fn file(&mut self, effect: Effect) {
        let name = self.until(|c| c == '\n').trim_start();
        self.deeds.push(Deed::On(effect, Some(name.to_owned())));
    }

    /// Moves past `delimiter`. In a regular expression it does not count inside brackets.
    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Option<()> {
        loop {
            match self.next()? {
                letter if letter == delimiter => return Some(()),
                '\\' => drop(self.next()?),
                '[' if is_regex => self.rest = after_brackets(self.rest)?,
                _ => {}
            }
        }
    }
}

/// What follows a POSIX bracket expression, given what follows its `[`.
pub(super) fn after_brackets(text: &str) -> Option<&str> {
    let text = text.strip_prefix('^').unwrap_or(text);
    let mut rest = text.strip_prefix(']').unwrap_or(text);
    loop {
        rest = &rest[rest.find(['[', ']'])?..];
        rest = match rest.as_bytes() {
            [b']', ..] => return Some(&rest[1..]),
            [_, kind @ (b':' | b'.' | b'='), ..] => {
                rest[2..].split_once(&format!("{}]", char::from(*kind)))?.1
            }
            _ => &rest[1..],
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_do_nothing() {
        for script in [
            "s/[/]e/w/g;$!N",
            r"\,w,Id",
            ":a;N;$!ba;s/\\n/ /g",
            "1i\\\nwe write\n2d",
            "y/ew/we/",
            "/a/{s///;p}",
            "s|[[:alpha:]|]|e|",
        ] {
            assert_eq!(deeds(script), [], "{script}");
        }
    }

    #[test]
    fn every_way_out_is_found() {
        assert_eq!(deeds("s/a/b/gw out"), [Deed::On(Effect::Write, Some("out".into()))]);
        assert_eq!(deeds(":a w out"), [Deed::On(Effect::Write, Some("out".into()))]);
        for script in ["1e id", "s/a/b/ ge", "1a x\ne", "b;e", "s/a/b"] {
            assert!(matches!(deeds(script)[..], [Deed::Runs(_)]), "{script}");
        }
    }
}
