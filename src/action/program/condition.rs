//! Decides which of an entry's forms apply to a command.

use smallvec::SmallVec;

use super::Launch;
use super::arguments::{Arguments, Given};
use crate::action::catalog::{Behaviour, Choice, Condition, Takes};
use crate::action::reader::Reader;
use crate::action::value::{Argument, Value};
use crate::action::{OptionName, Truth, path, wildcard};

/// Whether a value matches a pattern with `*`, in any letter case.
fn matches(pattern: &str, value: &Value) -> Truth {
    let text = value.prefix().to_ascii_lowercase();
    match value {
        Value::Text(_) => wildcard::star(pattern, &text).into(),
        // Paths that were found are neither options nor remote.
        Value::Files(_) => (pattern == "*").into(),
        Value::Unknown(_) if pattern.ends_with('*') && wildcard::star(pattern, &text) => Truth::Yes,
        Value::Unknown(unknown) if unknown.plain && pattern.contains([':', '+', '=', '@']) => Truth::No,
        Value::Unknown(_) => Truth::maybe_if(could_match(pattern, &text)),
    }
}

/// Whether some text that starts with `start` matches a pattern with `*`.
pub(super) fn could_match(pattern: &str, start: &str) -> bool {
    match pattern.split_once('*') {
        Some((fixed, _)) => fixed.starts_with(start) || start.starts_with(fixed),
        None => pattern.starts_with(start),
    }
}

impl<'c, 'w> Arguments<'c, 'w> {
    /// The last time that an option was given and not taken back by its `--no-` form.
    fn last(&self, spelling: &str) -> Option<&Given<'c, 'w>> {
        // A subcommand and its parent may both list the option.
        let all = || {
            [self.entry]
                .into_iter()
                .chain(self.above.iter().rev().copied())
                .filter_map(|entry| entry.option(spelling))
        };
        let listed = all().next();
        let at = self.options.iter().rposition(|given| match given.known.zip(listed) {
            Some((known, listed)) => {
                std::ptr::eq(known, listed)
                    || given.entry.global && all().any(|listed| std::ptr::eq(known, listed))
            }
            None => {
                given.written == spelling
                    || spelling.ends_with('*') && wildcard::star(spelling, &given.written)
            }
        })?;
        let name = listed.and_then(|listed| listed.name.strip_prefix("--"));
        let undoes = |later: &Given<'_, '_>| {
            later
                .written
                .strip_prefix("--no-")
                .zip(name)
                .is_some_and(|(undone, name)| name.starts_with(undone))
        };
        (!self.options[at + 1..].iter().any(undoes)).then(|| &self.options[at])
    }

    /// Whether the options so far leave a condition possible.
    pub fn options_allow(&self, condition: &Condition) -> bool {
        self.holds(condition, None) != Truth::No
    }

    /// With no `is_path`, the operands are not all known yet.
    fn holds(&self, condition: &Condition, is_path: Option<&dyn Fn(&Argument) -> Truth>) -> Truth {
        let count = self.operands.len();
        let is_many = self.operands.iter().any(|operand| operand.value.is_many());
        let choice = |choice: &Choice| match (choice, is_path) {
            (Choice::Option { spelling, value }, _) => match (self.last(spelling), value) {
                (Some(given), Some(wanted)) => {
                    matches(wanted, given.value.as_ref().map_or(&"".into(), |value| &value.value))
                }
                // `--dry-run=false` switches an option off in some programs and not in others.
                (Some(Given { known: Some(known), value: Some(value), .. }), None)
                    if known.takes == Takes::Nothing
                        && !known.name.ends_with('*')
                        && value.text() != Some("true") =>
                {
                    Truth::Maybe
                }
                (given, _) => given.is_some().into(),
            },
            (Choice::Piped, _) => self.is_piped.into(),
            (_, None) => Truth::Maybe,
            (Choice::Count { count: wanted, or_more: true }, _) if count >= *wanted => Truth::Yes,
            (Choice::Count { count: wanted, .. }, _) if is_many => Truth::maybe_if(count <= *wanted),
            (Choice::Count { count: wanted, .. }, _) => (count == *wanted).into(),
            (Choice::Operand { place, value }, Some(is_path)) => {
                let test = |operand: &Argument| {
                    if value == "<path>" { is_path(operand) } else { matches(value, &operand.value) }
                };
                match place {
                    None => Truth::any(self.operands.iter().map(test)),
                    Some(place) => {
                        let at = if *place > 0 {
                            Some(place.unsigned_abs() - 1)
                        } else {
                            count.checked_sub(place.unsigned_abs())
                        };
                        at.and_then(|at| self.operands.get(at)).map_or(Truth::No, test)
                    }
                }
            }
        };
        Truth::all(condition.0.iter().map(|term| {
            let any = Truth::any(term.choices.iter().map(choice));
            if term.negated { !any } else { any }
        }))
    }

    fn judged(&self, condition: &Condition, reader: &Reader<'_>, launch: &Launch) -> Truth {
        let is_path = |operand: &Argument| match &operand.value {
            Value::Text(text) => {
                let extension = path::file_name(text).rsplit_once('.').map(|(_, extension)| extension);
                let is_spelt_so = operand.globbed
                    || text.ends_with(['/', '.'])
                    || text.starts_with(['/', '.'])
                    || text.contains('*')
                    || extension.is_some_and(|extension| {
                        extension.starts_with(char::is_alphabetic)
                            && extension != "x"
                            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
                    });
                let is_there =
                    || {
                        launch.world.folder.as_ref().is_some_and(|folder| {
                            reader.around.disk.kind(&path::join(folder, text)).is_some()
                        })
                    };
                (is_spelt_so || is_there()).into()
            }
            Value::Files(_) => Truth::Yes,
            Value::Unknown(unknown) => Truth::maybe_if(!unknown.plain),
        };
        self.holds(condition, Some(&is_path))
    }

    /// Adds the options that other words stand for, as `+main` does for `--force`.
    pub fn add_implied(&mut self, reader: &Reader<'_>, launch: &Launch) {
        let entry = self.entry;
        for (condition, written) in &entry.implies {
            match self.judged(condition, reader, launch) {
                Truth::Yes if self.last(written).is_none() => {
                    let span = self
                        .operands
                        .last()
                        .map(|operand| operand.span)
                        .or(self.options.last().map(|option| option.span))
                        .unwrap_or_default();
                    let (known, entry) =
                        self.exact(written).map_or((None, entry), |(known, entry)| (Some(known), entry));
                    self.options.push(Given {
                        known,
                        entry,
                        written: written.into(),
                        value: None,
                        span,
                        command: &[],
                        is_before_subcommand: false,
                    });
                }
                Truth::Maybe => {
                    self.open = self.open.or(self
                        .operands
                        .iter()
                        .find(|operand| operand.text().is_none())
                        .map(|operand| (operand.span, entry)))
                }
                _ => {}
            }
        }
    }

    /// The behaviours that may apply, each with the options that chose it.
    pub fn forms(
        &self,
        reader: &Reader<'_>,
        launch: &Launch,
    ) -> SmallVec<[(&'c Behaviour, Vec<OptionName>); 1]> {
        let mut forms = SmallVec::new();
        for (condition, form) in &self.entry.forms {
            let truth = self.judged(condition, reader, launch);
            if truth != Truth::No {
                forms.push((
                    form,
                    condition.options().filter_map(|spelling| self.last(spelling)).map(Given::name).collect(),
                ));
            }
            if truth == Truth::Yes {
                return forms;
            }
        }
        forms.push((&self.entry.plain, Vec::new()));
        forms
    }
}
