//! The `run` patterns that may be suggested for a command.
//!
//! A pattern with no operands allows any, and every pattern allows the options that it does not name. So each offer
//! must be safe with those too, and not only for the command that was seen.

use std::ops::RangeInclusive;

use super::offers::Offer;
use crate::action::catalog::Entry;
use crate::action::{
    Action, Added, Command, CommandWord, Effect, Reading, Target, WordKind, path, shell_quoted,
};
use crate::analysis::narrow::{adds_an_action, outermost_acting, rebuilt};
use crate::eval::Evaluator;
use crate::text::{is_unprintable, quoted};

/// Words by which a subcommand, an option or an MCP tool says that it takes the code to run.
const CODE_WORDS: &str =
    "bash cmd code command eval evaluate exec execute prompt query repl script sh shell sql terminal";
/// Subcommands whose operands name what is fetched or started.
const LAUNCH_WORDS: &str = "add call create dlx get init install link run update upgrade x";
/// Characters of the longest pattern.
const LONGEST: usize = 100;

/// Whether a name such as `executeCode` or `run_python` says that it runs what it is given.
pub(super) fn names_code(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once('A').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let mut words = spaced.split_whitespace().peekable();
    words.peek() == Some(&"run") || words.any(|word| CODE_WORDS.split(' ').any(|code| code == word))
}

/// The command with its operands, and then, where that is safe, its subcommand with any.
pub(super) fn command_offers(action: &Action, reading: &Reading, evaluator: &Evaluator<'_>) -> Vec<Offer> {
    let Some(wrapping) = Wrapping::of(action, reading, evaluator) else { return Vec::new() };
    let can_widen = action.target == Target::Absent
        && !wrapping.actions().any(|other| {
            matches!(other.effect, Effect::System | Effect::Delete | Effect::Send)
                || other.effect == action.effect && other.target != Target::Absent
        });
    wrapping.exact().into_iter().chain(can_widen.then(|| wrapping.stem()).flatten()).collect()
}

/// A command with the runners around it, such as `uv run` and `pytest`.
struct Wrapping<'a> {
    reading: &'a Reading,
    evaluator: &'a Evaluator<'a>,
    /// From the outermost to the innermost, in the reading's commands.
    chain: RangeInclusive<usize>,
    inner: &'a Command,
    /// The innermost command's subcommands, or the script that it interprets.
    names: &'a [CommandWord],
    /// Its words after those.
    operands: &'a [CommandWord],
    is_script: bool,
    runs_code: bool,
}

impl<'a> Wrapping<'a> {
    /// `None` if the command is, or could be made to be, arbitrary code.
    fn of(action: &Action, reading: &'a Reading, evaluator: &'a Evaluator<'a>) -> Option<Self> {
        let (commands, site) = (&reading.commands, evaluator.site);
        let outer = outermost_acting(reading, action.command?);
        let last = Command::wrapped_by(commands, outer).last().unwrap_or(outer);
        let inner = commands.get(last)?;
        let is_one_line = (outer + 1..=last).all(|at| commands[at].wrapper == Some(at - 1));
        let is_projects =
            |path: &str| site.trusts_project && path::beneath(path, &site.place.project).is_some();
        let is_known =
            commands[outer..=last].iter().all(|it| it.program_path.as_deref().is_none_or(is_projects));
        let entry = inner.entry.as_deref().and_then(|name| evaluator.policy.catalog.entry(name));
        let given = inner.words.iter().take_while(|word| word.kind != WordKind::Implied).count();
        let named = inner.words.iter().take_while(|word| word.kind == WordKind::Name).count();
        let is_script = entry.is_some_and(Entry::runs_its_operands);
        let (names, operands) = inner.words.get(..given)?.split_at_checked(named + usize::from(is_script))?;
        // `-` is the standard input.
        let script =
            names.last().filter(|word| word.text.as_deref() != Some("-")).and_then(|word| word.path.as_ref());
        let chain = outer..=last;
        let runs_code = actions_in(reading, &chain).any(|action| action.effect == Effect::Exec);
        // Code that an option brings in is the caller's own, unless the option only starts the next command.
        let brings_code = action.effect == Effect::Exec
            && match &action.added {
                Added::No => false,
                Added::By(names) => {
                    action.command == Some(last) || names.iter().any(|name| name.name.ends_with('='))
                }
                Added::ByScript | Added::Unknown => true,
            };
        let is_open = brings_code
            || is_script
                && !script.is_some_and(|script| is_projects(script.real(&site.place, evaluator.disk)))
            || runs_code && named == 0 && entry.is_some_and(takes_code_freely);
        (is_one_line && is_known && !is_open).then_some(Self {
            reading,
            evaluator,
            chain,
            inner,
            names,
            operands,
            is_script,
            runs_code,
        })
    }

    fn actions(&self) -> impl Iterator<Item = &Action> {
        actions_in(self.reading, &self.chain)
    }

    /// Whether what follows `word` chooses code.
    fn launches(&self, word: &CommandWord) -> bool {
        let is_launch = |text: &str| names_code(text) || LAUNCH_WORDS.split(' ').any(|launch| launch == text);
        self.runs_code && word.text.as_deref().is_none_or(is_launch)
    }

    /// The pattern with only so many of the innermost command's words.
    fn pattern(&self, words: usize, keeps_options: bool) -> Option<String> {
        let mut commands = self.reading.commands.get(self.chain.clone())?.to_vec();
        for (at, command) in commands.iter_mut().enumerate() {
            command.wrapper = at.checked_sub(1);
            let is_needed = |option: &_| keeps_options || adds_an_action(option, self.reading);
            command.options.retain(is_needed);
        }
        commands.last_mut()?.words.truncate(words);
        let actions = self.actions().filter(|action| action.added != Added::No).cloned().collect();
        let (cut, site) = (Reading { commands, actions, ..Reading::default() }, self.evaluator.site);
        let narrow = rebuilt(&cut, 0, &site.place, site.trusts_project).filter(|narrow| !narrow.is_wide)?;
        narrow.pattern.filter(|pattern| pattern.len() <= LONGEST && !pattern.contains(is_unprintable))
    }

    fn exact(&self) -> Option<Offer> {
        let is_prose =
            |word: &CommandWord| word.text.as_ref().is_none_or(|text| text.contains(char::is_whitespace));
        if self.runs_code && self.operands.iter().any(is_prose) {
            return None;
        }
        // The options of an installer, or of a program that apx does not know, may say what it runs.
        let keeps_options = self.inner.entry.is_none()
            || !self.is_script && self.names.last().is_some_and(|name| self.launches(name))
            || self.actions().any(|action| action.effect == Effect::System);
        let pattern = self.pattern(self.names.len() + self.operands.len(), keeps_options)?;
        let is_closed = self.inner.words.iter().any(|word| word.kind == WordKind::Operand);
        // `**` is at least one more operand.
        let unless = (!is_closed).then(|| run(&format!("{pattern} **")).into());
        Some(Offer { unless, ..Offer::plain(&run(&pattern)) })
    }

    fn stem(&self) -> Option<Offer> {
        let first = self.operands.first();
        let pattern = match (self.names.last(), first) {
            (_, Some(first)) if self.is_script || first.kind == WordKind::Raw => {
                let is_name = |text: &str| {
                    text.starts_with(|c: char| c.is_ascii_lowercase())
                        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
                };
                first.text.as_deref().filter(|text| is_name(text) && !self.launches(first))?;
                let pattern = self.pattern(self.names.len() + 1, self.inner.entry.is_none())?;
                pattern + if self.is_script { " *" } else { "" }
            }
            (Some(name), _) if !self.is_script && !self.launches(name) => {
                self.pattern(self.names.len(), false)?
            }
            // With no subcommand, operands may be tasks such as `deploy`. Files of one folder are not.
            (None, Some(first)) if self.operands.len() == 1 && self.runs_code => {
                let text = first.text.as_deref()?;
                let (folder, _) =
                    text.split_once('/').filter(|(folder, _)| *folder == shell_quoted(folder))?;
                let is_projects =
                    folder.starts_with(char::is_alphanumeric) && !folder.contains([':', '=', '.']);
                format!("{} {folder}/*", self.pattern(0, false).filter(|_| is_projects)?)
            }
            _ => return None,
        };
        // Only what it was seen to do: with other operands the same subcommand may delete, or reach a file or a host.
        let seen =
            self.actions().filter(|action| action.target == Target::Absent && action.effect != Effect::None);
        let mut effects: Vec<Effect> = seen.map(|action| action.effect).collect();
        effects.sort();
        effects.dedup();
        let unless = effects.contains(&Effect::Fetch).then(|| "fetch \"*\"".into());
        Some(Offer { effects, unless, ..Offer::plain(&run(&pattern)) })
    }
}

fn actions_in<'a>(
    reading: &'a Reading,
    commands: &RangeInclusive<usize>,
) -> impl Iterator<Item = &'a Action> {
    reading.actions.iter().filter(|action| action.command.is_some_and(|at| commands.contains(&at)))
}

/// Whether it has an option such as `--command` that a pattern would allow without naming it.
fn takes_code_freely(entry: &Entry) -> bool {
    let takes_code =
        |spelling: &&str| CODE_WORDS.split(' ').any(|word| spelling.strip_prefix("--") == Some(word));
    entry.option_spellings().filter(takes_code).any(|spelling| !entry.option_adds(spelling, Effect::Exec))
}

fn run(pattern: &str) -> String {
    format!("run {}", quoted(pattern))
}
