//! Leaves the bodies out of here-documents and patches, and keeps what decides a verdict.
//!
//! The shell parser is not used, since the log also takes lines that it rejects, and those inside quotes.

use std::borrow::Cow;

use super::{is_name_byte, rest, run_end};

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ssh"];
/// The lines of a patch that name files.
const PATCH_HEADERS: [&str; 9] = [
    "*** Begin Patch",
    "*** End Patch",
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
    "diff --git ",
    "rename from ",
    "rename to ",
];

pub fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with(PATCH_HEADERS[0])
}

/// The lines of a patch that say which files it touches.
pub fn patch_outline(patch: &str) -> String {
    let lines: Vec<&str> = patch.split_inclusive('\n').collect();
    let starts = |at: Option<usize>, start| {
        at.and_then(|at| lines.get(at)).is_some_and(|line| line.starts_with(start))
    };
    let names_file = |at: usize, line: &str| {
        PATCH_HEADERS.iter().any(|header| line.trim_start().starts_with(header))
            || (line.starts_with("--- ") && starts(Some(at + 1), "+++ "))
            || (line.starts_with("+++ ") && starts(at.checked_sub(1), "--- "))
    };
    lines.iter().enumerate().filter(|(at, line)| names_file(*at, line)).map(|(_, line)| *line).collect()
}

/// A shell line whose here-documents hold only what would run: a script for a shell, or substitutions.
pub fn without_here_documents(line: &str) -> Cow<'_, str> {
    if !line.contains("<<") || !line.contains('\n') {
        return Cow::Borrowed(line);
    }
    let mut scan = Scan { line, ..Scan::default() };
    while let Some(byte) = line.as_bytes().get(scan.at) {
        scan.step(*byte);
    }
    Cow::Owned(scan.kept + rest(line, scan.copied))
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Quotes(char),
    Parentheses,
    Arithmetic,
}

/// A here-document whose body starts on the next line.
struct Opened<'a> {
    delimiter: &'a str,
    expands: bool,
    strips_tabs: bool,
    /// The quote around the operator, as in `sh -c 'cat <<EOF`.
    quote: Option<char>,
    /// The pipeline that it is in has a shell.
    is_script: bool,
}

#[derive(Default)]
struct Scan<'a> {
    line: &'a str,
    at: usize,
    inside: Vec<Inside>,
    opened: Vec<Opened<'a>>,
    /// Where the current pipeline starts, and how many of `opened` came before it.
    pipeline: (usize, usize),
    /// Up to here, a quoted `<<` is known to be only text.
    text_until: usize,
    kept: String,
    copied: usize,
}

impl Scan<'_> {
    fn step(&mut self, byte: u8) {
        let ahead = rest(self.line, self.at);
        let (innermost, quote) = (self.inside.last().copied(), self.quote());
        self.at += 1;
        match (quote, byte) {
            (Some(quote), _) if char::from(byte) == quote => {
                self.inside.pop();
                // Those that were opened inside the quotes never reached a line end there.
                while self.opened.pop_if(|opened| opened.quote.is_some()).is_some() {}
            }
            (None | Some('"'), b'\\') => self.at += 1,
            (None, b'"' | b'\'') => self.inside.push(Inside::Quotes(byte.into())),
            (None, b'#') if self.starts_word() => self.at = run_end(self.line, self.at, |byte| byte != b'\n'),
            (Some('"'), b'$') if ahead.starts_with("$(") => {
                self.at += 1;
                self.open_bracket(ahead.starts_with("$(("));
            }
            (None, b'(') => {
                self.open_bracket(ahead.starts_with("((") || innermost == Some(Inside::Arithmetic))
            }
            (None, b')') => drop(self.inside.pop()),
            (_, b'<') if ahead.starts_with("<<<") => self.at += 2,
            (_, b'<') if ahead.starts_with("<<") && innermost != Some(Inside::Arithmetic) => {
                self.open_document()
            }
            (None, b';' | b'&' | b'|')
                if byte == b';' || ahead.starts_with("&&") || ahead.starts_with("||") =>
            {
                self.end_pipeline();
            }
            (_, b'\n') => {
                self.end_pipeline();
                // A line end inside quotes does not end the line of a command outside them.
                if self.opened.last().is_some_and(|opened| opened.quote == quote) {
                    std::mem::take(&mut self.opened).iter().for_each(|opened| self.body(opened));
                }
                self.pipeline = (self.at, self.opened.len());
            }
            _ => {}
        }
    }

    fn quote(&self) -> Option<char> {
        match self.inside.last() {
            Some(Inside::Quotes(quote)) => Some(*quote),
            _ => None,
        }
    }

    fn starts_word(&self) -> bool {
        let before = self.at.checked_sub(2).and_then(|at| self.line.as_bytes().get(at));
        before.is_none_or(|byte| byte.is_ascii_whitespace() || b";&|(".contains(byte))
    }

    fn open_bracket(&mut self, arithmetic: bool) {
        self.inside.push(if arithmetic { Inside::Arithmetic } else { Inside::Parentheses });
    }

    fn open_document(&mut self) {
        let (line, quote) = (self.line, self.quote());
        let strips_tabs = rest(line, self.at + 1).starts_with('-');
        let word = run_end(line, self.at + 1 + usize::from(strips_tabs), |byte| matches!(byte, b' ' | b'\t'));
        let own_quote = line.as_bytes().get(word).filter(|byte| b"'\"".contains(byte));
        let start = word + usize::from(own_quote.is_some() || rest(line, word).starts_with('\\'));
        let end = match own_quote {
            Some(own) => run_end(line, start, |byte| byte != *own && byte != b'\n'),
            None => run_end(line, start, |byte| is_name_byte(byte) || b".!+@%:".contains(&byte)),
        };
        // A delimiter of several pieces, `E"O"F`, is not understood, and then nothing may be left out.
        let after = end + usize::from(own_quote.is_some());
        let is_whole = line
            .as_bytes()
            .get(after)
            .is_some_and(|byte| byte.is_ascii_whitespace() || b";&|<>)".contains(byte));
        self.at += 1;
        if end > start && is_whole && (quote.is_none() || self.at > self.text_until) {
            let delimiter = line.get(start..end).unwrap_or_default();
            self.opened.push(Opened {
                delimiter,
                expands: start == word,
                strips_tabs,
                quote,
                is_script: false,
            });
            self.at = after;
        }
    }

    fn end_pipeline(&mut self) {
        let (start, earlier) = std::mem::replace(&mut self.pipeline, (self.at, self.opened.len()));
        let Some(opened) = self.opened.get_mut(earlier..).filter(|opened| !opened.is_empty()) else { return };
        let runs_shell = |command: &str| {
            let mut words =
                command.split_whitespace().skip_while(|word| matches!(*word, "sudo" | "env" | "exec"));
            words.next().and_then(|word| word.rsplit('/').next()).is_some_and(|name| SHELLS.contains(&name))
        };
        let is_script = self.line.get(start..self.at).unwrap_or_default().split('|').any(runs_shell);
        opened.iter_mut().for_each(|opened| opened.is_script = is_script && opened.quote.is_none());
    }

    fn body(&mut self, opened: &Opened<'_>) {
        let start = self.at;
        // The scan goes on through a script, for the here-documents that it has itself.
        if opened.is_script || (opened.quote.is_some() && start < self.text_until) {
            return;
        }
        let (mut end, mut closed) = (start, opened.quote.is_none());
        for line in rest(self.line, start).split_inclusive('\n') {
            let text = line.trim_end_matches(['\r', '\n']);
            let text = if opened.strips_tabs { text.trim_start_matches('\t') } else { text };
            let closes = |after: &str| {
                after.is_empty()
                    || opened.quote.is_some_and(|quote| after.starts_with(quote))
                    || (after.starts_with(')') && self.inside.last() == Some(&Inside::Parentheses))
            };
            if text.strip_prefix(opened.delimiter).is_some_and(closes) {
                closed = true;
                break;
            }
            if opened.quote.is_some_and(|quote| line.contains(quote)) {
                break;
            }
            end += line.len();
        }
        if !closed {
            self.text_until = end;
            return;
        }
        let body = self.line.get(start..end).unwrap_or_default();
        self.kept += self.line.get(self.copied..start).unwrap_or_default();
        if is_patch(body) {
            self.kept += &patch_outline(body);
        }
        if opened.expands || opened.quote == Some('"') {
            self.kept.extend(substitutions(body).flat_map(|code| [code, "\n"]));
        }
        self.copied = end;
        self.at =
            (end + rest(self.line, end).find(opened.delimiter).unwrap_or_default() + opened.delimiter.len())
                .min(self.line.len());
        self.at += usize::from(rest(self.line, self.at).starts_with('\n'));
    }
}

/// Each `$(...)` and `` `...` `` of a body.
fn substitutions(body: &str) -> impl Iterator<Item = &str> {
    let mut bytes = body.bytes().enumerate().peekable();
    std::iter::from_fn(move || {
        loop {
            let (start, byte) = bytes.next()?;
            let mut depth = 0;
            let last = match byte {
                b'\\' => {
                    bytes.next();
                    continue;
                }
                b'`' => bytes.find(|(_, byte)| *byte == b'`'),
                b'$' if bytes.peek().is_some_and(|(_, next)| *next == b'(') => bytes.find(|(_, byte)| {
                    depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
                    depth == 0
                }),
                _ => continue,
            };
            return body.get(start..=last?.0);
        }
    })
}
