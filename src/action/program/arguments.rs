//! Sorts a command's words into subcommands, options and operands, by its program's grammar.

use smallvec::SmallVec;

use crate::action::catalog::{Entry, EntryOption, Role, Style, Takes};
use crate::action::value::{Argument, Value};
use crate::action::{Catalog, CommandOption, OptionName, Str};
use crate::finding::Span;

/// An option that was given.
#[derive(Clone)]
pub(super) struct Given<'c, 'w> {
    pub known: Option<&'c EntryOption>,
    /// The entry that lists it, else the one that was being read.
    pub entry: &'c Entry,
    pub written: Str,
    pub value: Option<Argument>,
    pub span: Span,
    /// The command that it starts.
    pub command: &'w [Argument],
    pub is_before_subcommand: bool,
}

static NO_ENTRY: std::sync::LazyLock<Entry> = std::sync::LazyLock::new(Entry::default);

impl Given<'_, '_> {
    /// A word that is an option of some other program.
    pub fn unlisted(word: &Argument) -> Self {
        let text = word.value.prefix();
        let (written, value) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(word.with(value))));
        Self {
            known: None,
            entry: &NO_ENTRY,
            written: written.into(),
            value,
            span: word.span,
            command: &[],
            is_before_subcommand: false,
        }
    }

    pub fn name(&self) -> OptionName {
        match self.known.filter(|known| !known.name.ends_with('*') && known.name != "-NUM") {
            Some(known) => OptionName { name: known.name.as_str().into(), depth: Some(self.entry.depth()) },
            None => OptionName { name: self.written.clone(), depth: None },
        }
    }

    pub fn described(&self) -> CommandOption {
        CommandOption {
            name: self.name(),
            written: self.written.clone(),
            value: self.value.as_ref().map(|value| value.text().map(Str::from)),
        }
    }
}

pub(super) struct Arguments<'c, 'w> {
    /// The deepest entry reached.
    pub entry: &'c Entry,
    /// The entries above it, outermost first.
    pub above: SmallVec<[&'c Entry; 2]>,
    pub options: Vec<Given<'c, 'w>>,
    pub operands: Vec<Argument>,
    /// How many operands come before the program stops looking for its own options.
    pub own_operands: usize,
    /// Where the words after the last subcommand start.
    pub after_subcommands: usize,
    /// An unknown word that may hold options, with the entry that would read them.
    pub open: Option<(Span, &'c Entry)>,
    /// Whether its input is a pipe.
    pub is_piped: bool,
    rest: &'w [Argument],
}

impl<'c, 'w> Arguments<'c, 'w> {
    pub fn parse(entry: &'c Entry, words: &'w [Argument], catalog: &'c Catalog, is_piped: bool) -> Self {
        // A program may stand for a subcommand, as `uvx` does for `uv tool run`.
        let above = catalog.above(&entry.name).collect();
        let (options, operands) = (Vec::new(), Vec::new());
        let start = Self {
            entry,
            above,
            options,
            operands,
            own_operands: usize::MAX,
            after_subcommands: 0,
            open: None,
            is_piped,
            rest: words,
        };
        start.read(words, catalog)
    }

    fn read(self, words: &'w [Argument], catalog: &'c Catalog) -> Self {
        let mut parsed = self;
        while let Some(word) = parsed.rest.split_off_first() {
            let is_first = parsed.rest.len() + 1 == words.len() - parsed.after_subcommands;
            let text = word.value.prefix();
            if word.value.may_spill_options() {
                parsed.open.get_or_insert((word.span, parsed.entry));
            }
            if word.text() == Some("--") {
                parsed.give(None, "--", None, word.span);
                if !parsed.entry.has_subcommands
                    || !parsed.operands.is_empty()
                    || parsed.entry.plain.operands.is_some()
                {
                    parsed.operands.extend_from_slice(std::mem::take(&mut parsed.rest));
                }
            } else if is_first
                && parsed.entry.style == Style::Tar
                && word.text().is_some_and(|text| {
                    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
                })
            {
                parsed.old_bundle(word);
            } else if text.len() > 1 && text.starts_with('-')
                || matches!(word.text(), Some("-")) | text.starts_with('+') && parsed.find(text).is_some()
            {
                parsed.option(word);
            } else if let Some(entry) = word
                .text()
                .filter(|_| parsed.operands.is_empty())
                .and_then(|text| catalog.subcommand(parsed.entry, text))
            {
                parsed.options.iter_mut().for_each(|option| option.is_before_subcommand = true);
                parsed.above.push(std::mem::replace(&mut parsed.entry, entry));
                parsed.after_subcommands = words.len() - parsed.rest.len();
            } else if !parsed.is_value_of_unlisted(word, catalog) {
                if let Some(entry) = parsed
                    .entry
                    .otherwise
                    .as_ref()
                    .filter(|_| parsed.operands.is_empty() && word.text().is_some())
                    .and_then(|name| catalog.subcommand(parsed.entry, name))
                {
                    parsed.above.push(std::mem::replace(&mut parsed.entry, entry));
                    parsed.after_subcommands = words.len() - parsed.rest.len() - 1;
                }
                if word.value.may_be_option() {
                    parsed.open.get_or_insert((word.span, parsed.entry));
                }
                parsed.operand(word);
            }
        }
        parsed
    }

    /// `yarn` is `yarn install`: with no subcommand, the words are read again as those of the one that is meant.
    /// A pattern that ends there, such as `git stash`, stands for all of its subcommands instead.
    pub fn or_bare(self, words: &'w [Argument], catalog: &'c Catalog, is_pattern: bool) -> Self {
        let own = words.get(self.after_subcommands..).unwrap_or_default();
        let has_none = self.operands.is_empty() || self.options.iter().any(|option| option.written == "--");
        let is_meant = has_none
            && !(is_pattern && own.is_empty())
            && self.open.is_none()
            && !own.iter().any(|word| matches!(word.text(), Some("--help" | "--version" | "-h" | "-v")));
        let Some(bare) = self
            .entry
            .bare
            .as_ref()
            .filter(|_| is_meant)
            .and_then(|name| catalog.subcommand(self.entry, name))
        else {
            return self;
        };
        let above = self.above.iter().copied().chain([self.entry]).collect();
        let options = self.options.into_iter().filter(|option| option.is_before_subcommand).collect();
        Self {
            after_subcommands: self.after_subcommands,
            ..Self {
                entry: bare,
                above,
                options,
                operands: Vec::new(),
                own_operands: usize::MAX,
                after_subcommands: 0,
                rest: own,
                ..self
            }
            .read(own, catalog)
        }
    }

    /// Before a subcommand, a word after an unlisted option is most likely its value.
    fn is_value_of_unlisted(&mut self, word: &Argument, catalog: &Catalog) -> bool {
        let entry = self.entry;
        let is_subcommand_next = || {
            self.rest
                .iter()
                .any(|next| next.text().is_some_and(|text| catalog.subcommand(entry, text).is_some()))
        };
        let takes = self.operands.is_empty()
            && self.options.last().is_some_and(|last| last.known.is_none() && last.value.is_none())
            && is_subcommand_next();
        if let Some(last) = self.options.last_mut().filter(|_| takes) {
            last.value = Some(word.clone());
        }
        takes
    }

    fn operand(&mut self, word: &Argument) {
        let at = self.operands.len();
        let hands_over = self.entry.plain.hands_over_at(at)
            || self.entry.forms.iter().any(|(when, form)| form.hands_over_at(at) && self.options_allow(when));
        self.operands.push(word.clone());
        if hands_over || self.entry.options_first {
            self.stop();
        }
    }

    /// Takes the rest of the words for operands.
    fn stop(&mut self) {
        self.own_operands = self.operands.len();
        self.operands.extend_from_slice(std::mem::take(&mut self.rest));
    }

    /// The entries whose options are accepted where `entry` is being read.
    pub fn reachable(&self, entry: &'c Entry) -> impl Iterator<Item = &'c Entry> {
        [entry].into_iter().chain(self.above.iter().rev().copied().filter(|above| above.global))
    }

    pub fn exact(&self, spelling: &str) -> Option<(&'c EntryOption, &'c Entry)> {
        self.reachable(self.entry).find_map(|entry| Some((entry.option(spelling)?, entry)))
    }

    fn find(&self, spelling: &str) -> Option<(&'c EntryOption, &'c Entry)> {
        let is_number = spelling.len() > 1
            && spelling.as_bytes()[1..].iter().all(u8::is_ascii_digit)
            && spelling.starts_with('-');
        self.exact(spelling).or_else(|| is_number.then(|| self.exact("-NUM")).flatten()).or_else(|| {
            self.reachable(self.entry).find_map(|entry| Some((entry.option_by_prefix(spelling)?.0, entry)))
        })
    }

    /// What an abbreviation stands for. If it is ambiguous the program refuses it, unless the list here is short of one.
    fn abbreviated(&self, spelling: &str) -> Option<(&'c EntryOption, &'c Entry)> {
        let all: Vec<_> = self
            .entry
            .options_starting(spelling)
            .filter(|_| self.entry.abbreviated && spelling.len() > 2)
            .collect();
        let acting = all.iter().find(|option| !option.phrase.0.is_empty());
        let only = all.first().filter(|first| all.iter().all(|option| option.name == first.name));
        acting.or(only).map(|option| (*option, self.entry))
    }

    fn option(&mut self, word: &Argument) {
        let text = word.value.prefix();
        let is_whole = word.text().is_some();
        let (name, attached) = text
            .split_once(['='])
            .map_or((text, None), |(name, _)| (name, Some(word.with(word.value.after(name.len() + 1)))));
        let is_long = text.starts_with("--") || text.starts_with('+');
        let is_single = self.entry.style == Style::SingleDash;
        if !is_whole && attached.is_none() && (is_long || is_single) {
            self.open.get_or_insert((word.span, self.entry));
            return;
        }
        let other_dashes = || {
            name.strip_prefix('-')
                .filter(|rest| rest.starts_with('-'))
                .map_or_else(|| format!("-{name}"), str::to_owned)
        };
        let found = match self.exact(name) {
            Some(found) if is_long || is_single || name.len() > 2 || attached.is_none() && is_whole => {
                Some(found)
            }
            _ if is_long || is_single => is_single
                .then(|| self.exact(&other_dashes()))
                .flatten()
                .or_else(|| self.abbreviated(name))
                .or_else(|| self.find(name)),
            _ if is_whole
                && self
                    .exact(text.get(..2).unwrap_or_default())
                    .is_none_or(|(option, _)| option.takes == Takes::Nothing) =>
            {
                self.find(text).filter(|(option, _)| option.name.len() > 3 || option.name == "-*")
            }
            _ => None,
        };
        if found.is_some() || is_long || is_single {
            // A spelling with `*` stands for the rest of the word, which is its value.
            let prefixed = found.and_then(|(option, entry)| {
                entry
                    .option_by_prefix(text)
                    .filter(|(by_prefix, _)| std::ptr::eq(*by_prefix, option) && !option.phrase.0.is_empty())
            });
            let attached = prefixed.map(|(_, length)| word.with(word.value.after(length))).or(attached);
            self.give(found, name, attached, word.span);
        } else {
            self.bundle(word);
        }
    }

    fn bundle(&mut self, word: &Argument) {
        let text = word.value.prefix();
        for (at, letter) in text.char_indices().skip(1) {
            let spelling = Str::from_iter(['-', letter]);
            let found = self.find(&spelling);
            let rest = word.value.after(at + letter.len_utf8());
            if found.is_some_and(|(option, _)| {
                option.takes != Takes::Nothing || option.name.len() == 3 && option.name.ends_with('*')
            }) {
                return self.give(
                    found,
                    &spelling,
                    (rest.text() != Some("")).then(|| word.with(rest)),
                    word.span,
                );
            }
            self.give(found, &spelling, None, word.span);
        }
        if word.text().is_none() && !matches!(&word.value, Value::Unknown(unknown) if unknown.plain) {
            self.open.get_or_insert((word.span, self.entry));
        }
    }

    /// `tar czf a.tgz`: each letter that takes a value takes the next word.
    fn old_bundle(&mut self, word: &Argument) {
        for letter in word.value.prefix().chars() {
            let spelling = Str::from_iter(['-', letter]);
            self.give(self.find(&spelling), &spelling, None, word.span);
        }
    }

    fn give(
        &mut self,
        found: Option<(&'c EntryOption, &'c Entry)>,
        written: &str,
        mut value: Option<Argument>,
        mut span: Span,
    ) {
        let (known, entry) = found.map_or((None, self.entry), |(known, entry)| (Some(known), entry));
        let wanted = match known.map(|known| known.takes) {
            Some(Takes::One) => 1,
            Some(Takes::Two) => 2,
            Some(Takes::Number) => self.rest.first().is_some_and(|next| next.value.is_number()).into(),
            _ => 0,
        };
        let command = if known.is_some_and(|known| known.phrase.has(Role::Command)) {
            std::mem::take(&mut self.rest)
        } else {
            &[]
        };
        for _ in usize::from(value.is_some())..wanted {
            let Some(next) = self.rest.split_off_first() else { break };
            if next.value.may_spill_options() {
                self.open.get_or_insert((next.span, self.entry));
                self.operands.push(next.clone());
            }
            (span.end, value) = (next.span.end.max(span.end), Some(next.clone()));
        }
        // Programs make all sorts of things of a value on an option that takes none.
        if known.is_some_and(|known| known.takes == Takes::Nothing && !known.name.ends_with('*'))
            && value.as_ref().is_some_and(|value| !matches!(value.text(), Some("true" | "false")))
        {
            self.options.push(Given {
                entry,
                ..Given::unlisted(&Argument::new(format!("{written}…").as_str(), span))
            });
        }
        self.options.push(Given {
            known,
            entry,
            written: written.into(),
            value,
            span,
            command,
            is_before_subcommand: false,
        });
        if known.is_some_and(|known| known.phrase.has(Role::Last)) {
            self.stop();
        }
    }
}
