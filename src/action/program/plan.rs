//! The steps that apply to one command or tool, each with its value, before they are carried out.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Launch;
use super::arguments::Arguments;
use super::condition::could_match;
use crate::action::catalog::{Behaviour, Phrase, Role, Step};
use crate::action::value::{Argument, Unknown, Value};
use crate::action::{Added, CommandWord, Effect, PathTarget, Str, Tree, WordKind};
use crate::finding::Span;

pub(in crate::action) struct Job<'c> {
    pub step: &'c Step,
    pub value: Option<Argument>,
    pub added: Added,
    /// The operand that the value is, if it is one.
    pub operand: Option<usize>,
}

/// How `run` patterns see an operand.
pub(super) enum Compared {
    Name,
    Text(Option<Str>),
    Path(PathTarget),
}

impl Compared {
    pub fn apply(self, word: &mut CommandWord) {
        match self {
            Self::Name if word.kind == WordKind::Operand => word.kind = WordKind::Name,
            Self::Name => {}
            Self::Text(text) => word.text = text,
            Self::Path(path) => word.path = word.path.take().or(Some(path)),
        }
    }
}

pub(in crate::action) struct Plan<'c> {
    /// The command that the actions belong to.
    pub(super) owner: Option<usize>,
    pub(super) span: Span,
    pub(super) jobs: Vec<Job<'c>>,
    /// The command that it wraps.
    pub command: Vec<Argument>,
    /// The operand at which that command starts.
    pub(super) handed_over_at: Option<usize>,
    /// `$0` and the rest, for its shell line.
    pub(super) script_arguments: Vec<Argument>,
    pub(super) implied: Vec<Argument>,
    pub(super) is_unknown_subcommand: bool,
    /// Whether no option changes how `xargs` groups its input.
    pub(super) is_plain_xargs: bool,
    pub(super) folder: Option<Rc<str>>,
    pub(super) tree: Tree,
    pub(super) is_recursive: bool,
    /// Whether an option has switched the skipping of hidden or of ignored names off.
    pub(super) shows_hidden: bool,
    pub(super) shows_ignored: bool,
    pub(super) compared: Vec<(usize, Compared)>,
    /// The actions on the paths that its operands name, in [`Reading::actions`](crate::action::Reading::actions).
    pub(super) named: SmallVec<[usize; 4]>,
    pub(super) has_unknown_operand: bool,
    /// Whether its script only prints fields of its input.
    pub(super) prints_fields: bool,
}

impl<'c> Plan<'c> {
    pub fn new(owner: Option<usize>, span: Span, launch: &Launch) -> Self {
        Self {
            owner,
            span,
            jobs: Vec::new(),
            command: Vec::new(),
            handed_over_at: None,
            script_arguments: Vec::new(),
            implied: Vec::new(),
            is_unknown_subcommand: false,
            is_plain_xargs: false,
            folder: launch.world.folder.clone(),
            tree: Tree::default(),
            is_recursive: false,
            shows_hidden: false,
            shows_ignored: false,
            compared: Vec::new(),
            named: SmallVec::new(),
            has_unknown_operand: false,
            prints_fields: false,
        }
    }

    /// Adds the steps of the options that were given, as each of the forms that apply reads them.
    pub(super) fn add_options(
        &mut self,
        arguments: &Arguments<'c, '_>,
        forms: impl Iterator<Item = &'c Behaviour> + Clone,
    ) {
        for (option, known) in arguments.options.iter().filter_map(|option| Some((option, option.known?))) {
            let is_it = |spelling: &str| {
                option.entry.option(spelling).is_some_and(|listed| std::ptr::eq(listed, known))
            };
            let mut last = None;
            for form in forms.clone() {
                let phrase = form
                    .options
                    .iter()
                    .find(|(spelling, _)| is_it(spelling))
                    .map_or(&known.phrase, |(_, phrase)| phrase);
                if !phrase.0.is_empty() && last.replace(phrase).is_none_or(|last| !std::ptr::eq(last, phrase))
                {
                    let value = option.value.clone().unwrap_or_else(|| Argument::new("", option.span));
                    self.add(phrase, Some(&value), Added::By(vec![option.name()]), None);
                }
            }
            if known.phrase.has(Role::Command) {
                self.command = option.value.iter().chain(option.command).cloned().collect();
            }
        }
    }

    /// Adds the steps of the first alternative that matches `value`, or of all that might.
    pub fn add(
        &mut self,
        phrase: &'c Phrase,
        value: Option<&Argument>,
        added: Added,
        operand: Option<usize>,
    ) {
        for alternative in &phrase.0 {
            let (value, is_sure) = match (&alternative.guard, value) {
                (Some(guard), Some(argument)) => match guarded(guard, &argument.value) {
                    Some((captured, is_sure)) => (Some(argument.with(captured)), is_sure),
                    None => continue,
                },
                (Some(_), None) => continue,
                (None, value) => (value.cloned(), true),
            };
            self.jobs.extend(alternative.steps.iter().map(|step| Job {
                step,
                value: value.clone(),
                added: added.clone(),
                operand,
            }));
            if is_sure {
                break;
            }
        }
    }
}

/// Whether the program is an `exec` with no option's help.
pub(super) fn has_plain_exec(jobs: &[Job<'_>]) -> bool {
    jobs.iter()
        .any(|job| job.added == Added::No && matches!(job.step, Step::Act(act) if act.effect == Effect::Exec))
}

/// What a guard takes out of a value, and whether it surely matches.
fn guarded(guard: &str, value: &Value) -> Option<(Value, bool)> {
    match value {
        Value::Text(_) if guard == "<word>" => None,
        Value::Text(text) => Some((capture(guard, text)?.unwrap_or(text).into(), true)),
        Value::Files(_) => None,
        Value::Unknown(unknown) if guard == "<word>" => unknown.plain.then(|| (value.clone(), true)),
        Value::Unknown(unknown) if unknown.plain && guard.contains([':', '+', '=', '@']) => None,
        Value::Unknown(unknown) => {
            let is_sure = guard.ends_with('*') && capture(guard, &unknown.prefix).is_some();
            let captured = match capture(guard, &unknown.prefix) {
                Some(Some(captured)) if is_sure => captured.into(),
                _ if guard.contains("{}") => {
                    Value::Unknown(Unknown { prefix: Str::default(), ..unknown.clone() })
                }
                _ => value.clone(),
            };
            could_match(&guard.replace("{}", "*"), &unknown.prefix).then_some((captured, is_sure))
        }
    }
}

/// Matches `text` against a guard: `Some` with what `{}` stands for, if it has one.
fn capture<'t>(mut guard: &str, mut text: &'t str) -> Option<Option<&'t str>> {
    let next_gap =
        |guard: &str| guard.find('*').into_iter().chain(guard.find("{}")).min().unwrap_or(guard.len());
    let mut captured = None;
    (text, guard) = (text.strip_prefix(&guard[..next_gap(guard)])?, &guard[next_gap(guard)..]);
    while !guard.is_empty() {
        let captures = guard.starts_with('{');
        let after = &guard[1 + usize::from(captures)..];
        let (fixed, rest) = after.split_at(next_gap(after));
        let (taken, left) =
            if rest.is_empty() { (text.strip_suffix(fixed)?, "") } else { text.split_once(fixed)? };
        if captures {
            captured = Some(taken);
        }
        (guard, text) = (rest, left);
    }
    text.is_empty().then_some(captured)
}
