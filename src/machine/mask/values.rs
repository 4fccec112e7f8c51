//! Credentials that can be told by what stands before them: `TOKEN=`, `--password`, `Authorization:`.
//!
//! Only a value's literal text is taken. Quotes, operators and substitutions stay, so the line still does
//! what it did.

use std::ops::Range;

use super::{names, rest, run_end, words};

/// Options that take a credential only after a certain word, which is a program or its subcommand.
const OPTIONS: [(&str, &[&str]); 11] = [
    ("curl", &["-b"]),
    ("login", &["-p"]),
    ("sshpass", &["-p"]),
    ("mysql", &["-p"]),
    ("mysqldump", &["-p"]),
    ("mysqladmin", &["-p"]),
    ("mariadb", &["-p"]),
    ("mongosh", &["-p"]),
    ("sqlcmd", &["-P"]),
    ("redis-cli", &["-a"]),
    ("secret", &["-b", "--body"]),
];
const SCHEMES: [&str; 5] = ["bearer", "basic", "token", "bot", "apikey"];

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut scan = Scan { text, found, quote: None, at: 0, options: &[], done: 0 };
    let mut previous = "";
    for (start, word) in words(text) {
        scan.advance(start + word.len());
        // What an alias is set to is a command, whatever its name.
        if start >= scan.done && previous != "alias" {
            scan.after(previous, start, word);
        }
        previous = word;
    }
    piped_passwords(text, found);
}

/// `echo PASSWORD | docker login --password-stdin`, and the like.
fn piped_passwords(text: &str, found: &mut Vec<Range<usize>>) {
    let mut start = 0;
    for pipeline in text.split_inclusive([';', '\n']) {
        let reads_secret = |reader: &str| {
            ["--password-stdin", "--with-token", "sudo -S"].iter().any(|sign| reader.contains(sign))
        };
        if let Some((writer, _)) = pipeline.rsplit_once('|').filter(|(_, reader)| reads_secret(reader))
            && let Some(echo) = writer.rfind("echo ")
        {
            let from = start + echo + if rest(writer, echo).starts_with("echo -n ") { 8 } else { 5 };
            Scan { text, found, quote: None, at: from, options: &[], done: 0 }.value(from, false);
        }
        start += pipeline.len();
    }
}

struct Scan<'a> {
    text: &'a str,
    found: &'a mut Vec<Range<usize>>,
    /// The quote that is open at `at`.
    quote: Option<u8>,
    at: usize,
    /// The entry of [`OPTIONS`] for the command that `at` is in.
    options: &'static [&'static str],
    /// The end of the last value.
    done: usize,
}

impl Scan<'_> {
    fn advance(&mut self, to: usize) {
        while let Some(byte) = self.byte(self.at).filter(|_| self.at < to) {
            match (self.quote, byte) {
                (None | Some(b'"'), b'\\') => self.at += 1,
                (None, b'"' | b'\'') => self.quote = Some(byte),
                (None, b';' | b'|' | b'&' | b'\n') => self.options = &[],
                (Some(open), _) if open == byte => self.quote = None,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Takes the value that `word` announces, if it announces one.
    fn after(&mut self, previous: &str, start: usize, word: &str) {
        let end = start + word.len();
        let next = self.blanks(end);
        let before = start.checked_sub(1).and_then(|at| self.byte(at));
        let spaced = next > end && self.byte(next) != Some(b'-');
        if let Some((_, options)) = OPTIONS.iter().find(|(owner, _)| *owner == word) {
            self.options = options;
        }
        if let Some(option) = self.options.iter().find(|option| word.starts_with(**option)) {
            let joined = start + option.len() + usize::from(word == *option && self.byte(end) == Some(b'='));
            self.options = &[];
            return self.value(if spaced && word == *option { next } else { joined }, false);
        }
        if matches!(word, "--user" | "--proxy-user") || word.starts_with("-u") || word == "-U" {
            return self.user_and_password(if word.starts_with("--") { end } else { start + 2 });
        }
        if spaced
            && (word == "Bearer"
                || (previous.eq_ignore_ascii_case("identified") && word.eq_ignore_ascii_case("by")))
        {
            return self.value(next, false);
        }
        // Most words announce nothing, and are passed over before their name is looked at.
        let closed = run_end(self.text, end, |byte| b"\\\"'".contains(&byte));
        let sign = self.blanks(closed);
        let assigns = matches!(self.byte(sign), Some(b'=' | b':'));
        let takes_next = spaced && (word.starts_with('-') || previous == "set" || word == "PASSWORD");
        let in_query = matches!(before, Some(b'?' | b'&')) && word == "key";
        if !(assigns || takes_next) || before == Some(b'$') || !(in_query || names::is_secret(word)) {
            return;
        }
        let is_header =
            ["authorization", "cookie"].iter().any(|name| word.to_ascii_lowercase().ends_with(name));
        match (self.byte(sign), self.byte(sign + 1)) {
            (Some(b'='), Some(b'=')) | (Some(b':'), Some(b':')) => {}
            // `TOKEN= make` sets nothing; `token = x` does.
            (Some(b'='), _) => self.value(if sign > end { self.blanks(sign + 1) } else { sign + 1 }, false),
            // `npm run token:refresh` and `git push origin auth:main` are not headers.
            (Some(b':'), following)
                if following == Some(b' ') || closed > end || is_header || word.contains('-') =>
            {
                let whole = is_header && closed == end && !self.starts_with_scheme(self.blanks(sign + 1));
                self.value(self.blanks(sign + 1), whole);
            }
            (Some(b':'), _) => {}
            _ => self.value(next, false),
        }
    }

    /// The part after the colon of `user:password`. `docker run -u 1000:1000` names ids instead.
    fn user_and_password(&mut self, from: usize) {
        let user = run_end(self.text, from, |byte| b" =\"'".contains(&byte));
        let colon = run_end(self.text, user, |byte| byte.is_ascii_alphanumeric() || b"_-.@$".contains(&byte));
        let name = self.text.get(user..colon).unwrap_or_default();
        self.done = colon;
        let is_id = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
        if self.byte(colon) == Some(b':') && !is_id && !rest(self.text, colon).starts_with("://") {
            let alone = self.byte(colon + 1).is_none_or(|byte| b" \"'".contains(&byte));
            if alone && name.len() >= 16 && !name.starts_with('$') {
                self.found.push(user..colon);
            }
            self.value(colon + 1, false);
        }
    }

    /// Takes the value at `from`. A `whole` one, such as a list of cookies, goes on to the closing quote.
    fn value(&mut self, mut from: usize, whole: bool) {
        if self.starts_with_scheme(from) {
            from = self.blanks(run_end(self.text, from, |byte| byte.is_ascii_alphabetic()));
        }
        self.advance(from);
        // A word may be made of several pieces: `a'b c'd`.
        while let Some(byte) = self.byte(from) {
            let escaped = byte == b'\\' && self.quote == Some(b'"') && self.byte(from + 1) == Some(b'"');
            let (piece, next) = if escaped {
                let end = run_end(self.text, from + 2, |byte| byte != b'"');
                (from + 2..end - usize::from(end > from + 2 && self.byte(end - 1) == Some(b'\\')), end + 1)
            } else if self.quote == Some(byte) {
                (from..from, from + 1)
            } else if matches!(byte, b'"' | b'\'') {
                let end = self.quoted_end(from + 1, byte);
                (from + 1..end, end + usize::from(self.byte(end) == Some(byte)))
            } else {
                let end = self.plain_end(from, whole);
                (from..end, end)
            };
            let goes_on = self.take(piece, byte == b'\'');
            self.advance(next);
            if !goes_on || next == from || matches!(self.byte(next), Some(b',' | b'}' | b']')) {
                break;
            }
            from = next;
        }
    }

    /// Takes a piece of a value as far as it is literal, and says whether that was all of it.
    fn take(&mut self, piece: Range<usize>, single_quoted: bool) -> bool {
        let text = self.text.get(piece.clone()).unwrap_or_default();
        let is_variable = !single_quoted
            && text
                .strip_prefix('$')
                .is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || "_{(".contains(c)));
        let code = [text.find("$("), text.find('`')].into_iter().flatten().min().filter(|_| !single_quoted);
        self.done = code.map_or(piece.end, |length| piece.start + length);
        let is_path = ["./", "../", "~/"].iter().any(|start| text.starts_with(start));
        // A bracket opens an object or a list, whose own keys say what in it is secret.
        if is_variable || is_path || matches!(text, "$" | "{" | "[") {
            return text == "$" && self.byte(piece.end) == Some(b'\'');
        }
        self.found.push(piece.start..self.done);
        code.is_none()
    }

    fn quoted_end(&self, from: usize, closing: u8) -> usize {
        let mut end = from;
        while let Some(byte) = self.byte(end).filter(|byte| *byte != closing && Some(*byte) != self.quote) {
            end += if byte == b'\\' && closing == b'"' { 2 } else { 1 };
        }
        end.min(self.text.len())
    }

    fn plain_end(&self, from: usize, whole: bool) -> usize {
        let inside = self.quote.is_some();
        let mut end = from;
        while let Some(byte) = self.byte(end) {
            let following = self.byte(end + 1);
            let stops = match byte {
                b'"' | b'\'' | b'`' | b'\n' | b'\r' => true,
                b'$' if following == Some(b'(') => true,
                b'\\' => following == Some(b'\n') || (inside && following == Some(b'"')),
                _ if whole && inside => false,
                _ => byte.is_ascii_whitespace() || b";&|<>()".contains(&byte),
            };
            if stops {
                break;
            }
            end += if byte == b'\\' && !inside { 2 } else { 1 };
        }
        end.min(self.text.len())
    }

    fn starts_with_scheme(&self, from: usize) -> bool {
        let end = run_end(self.text, from, |byte| byte.is_ascii_alphabetic());
        let word = self.text.get(from..end).unwrap_or_default();
        let after_colon = self.text.get(..from).is_some_and(|before| before.trim_end().ends_with(':'));
        after_colon
            && self.byte(end) == Some(b' ')
            && SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word))
    }

    fn blanks(&self, from: usize) -> usize {
        run_end(self.text, from, |byte| matches!(byte, b' ' | b'\t'))
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }
}
