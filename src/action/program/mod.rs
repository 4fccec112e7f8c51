//! Reads one command by its program's entry in the catalog.

mod arguments;
mod awk;
mod condition;
mod doubts;
mod find;
mod form;
mod jq;
mod output;
mod patch;
mod plan;
mod sed;
mod setting;
mod steps;
mod targets;
mod xargs;

use arguments::{Arguments, Given};
pub(super) use plan::Plan;

use super::catalog::{Entry, Prints, Role};
use super::reader::Reader;
use super::shell::World;
use super::value::{Argument, Value};
use super::{Action, Command, CommandWord, Effect, Grade, PathTarget, Str, Target, WordKind, path};
use crate::finding::Span;

/// Where a program given by its path is still the program that the catalog knows.
const SYSTEM_FOLDERS: [&str; 7] =
    ["/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin"];

/// What a program is started with, besides its arguments.
#[derive(Clone)]
pub(super) struct Launch {
    pub world: World,
    /// The variables set for this command alone.
    pub variables: Vec<(Str, Value)>,
    pub input: Value,
    /// Whether that input is a pipe.
    pub is_piped: bool,
    pub wrapper: Option<usize>,
    /// Whether the shell does it itself, so that no variable can change what runs.
    pub is_builtin: bool,
    /// Whether its wrapper is an `exec` itself.
    pub is_by_runner: bool,
}

impl Launch {
    pub fn first(folder: &str) -> Self {
        Self {
            world: World::new(folder),
            variables: Vec::new(),
            input: Value::unknown(),
            is_piped: false,
            wrapper: None,
            is_builtin: false,
            is_by_runner: false,
        }
    }
}

fn word(kind: WordKind, value: &Value) -> CommandWord {
    CommandWord { kind, text: value.text().map(Str::from), many: value.is_many(), path: None }
}

impl Reader<'_> {
    /// Records what a command does, and gives what it prints.
    pub(super) fn program(&mut self, arguments: &[Argument], launch: &Launch) -> Value {
        let (Some((first, rest)), Some(last)) = (arguments.split_first(), arguments.last()) else {
            return "".into();
        };
        let span = Span { start: first.span.start, end: last.span.end.max(first.span.end) };
        let Some(written) = first.text() else {
            self.unknown_program(&Argument { span, ..first.clone() }, launch.wrapper);
            return Value::unknown();
        };
        let mut name = Str::from(path::file_name(written));
        if name.bytes().any(|byte| byte.is_ascii_uppercase())
            && self.around.disk.folds_case()
            && self.around.catalog.entry(&name).is_none()
        {
            name = name.to_ascii_lowercase();
        }
        // A runner such as `npx` takes `tool@1.2` for `tool`.
        let versioned =
            launch.is_by_runner.then(|| name.rsplit_once('@')).flatten().filter(|(tool, version)| {
                !tool.is_empty()
                    && (*version == "latest"
                        || version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
            });
        if let Some((tool, _)) = versioned {
            name = tool.into();
        }
        let entry = self.around.catalog.entry(&name).filter(|_| !name.contains(' '));
        let program_path = (name.len() < written.len() && written.contains('/')).then(|| {
            match self.path_target(Effect::Exec, written, launch.world.folder.as_deref()) {
                Some(Target::Path(path)) => path,
                _ => PathTarget::new("/\0unknown", written.trim_start_matches('/')),
            }
        });
        let program_path = program_path
            .filter(|path| {
                path.climbing().is_some() || !SYSTEM_FOLDERS.contains(&path::parent(&path.written))
            })
            .map(|path| path.written);
        let (index, first_action) = (self.reading.commands.len(), self.reading.actions.len());
        let is_downloaded = program_path.as_ref().is_some_and(|path| self.is_downloaded(path));
        let is_own = program_path.is_some();
        let program = Some(entry.map_or(name, |entry| entry.name.as_str().into()));
        self.reading.commands.push(Command {
            span,
            wrapper: launch.wrapper,
            program,
            program_path,
            ..Command::default()
        });
        let own =
            |effect| Action { span: Some(span), command: Some(index), ..Action::new(effect, Target::Absent) };
        let output = match entry {
            Some(entry) => self.known_program(entry, rest, index, launch),
            None => {
                self.reading.commands[index].words =
                    rest.iter().map(|argument| word(WordKind::Raw, &argument.value)).collect();
                Value::unknown()
            }
        };
        if entry.is_none() || is_own {
            let remark = (!is_own).then(|| "apx has no entry for this program".into());
            self.push(Action {
                grade: if is_downloaded { Grade::High } else { Grade::Medium },
                remark,
                ..own(Effect::Exec)
            });
        }
        let wraps = self.reading.commands.len() > index + 1;
        let only_looks =
            !wraps && self.reading.actions[first_action..].iter().all(|action| action.effect.only_looks());
        if only_looks && output.text() != Some("") && rest.iter().any(|argument| argument.value.is_secret()) {
            self.push(Action { span: Some(span), command: Some(index), ..self.environment() });
        }
        if !launch.is_builtin {
            self.variables(launch, only_looks, &own(Effect::Exec));
        }
        if self.reading.actions.len() == first_action {
            self.push(own(Effect::None));
        }
        output
    }

    /// Records a command, or shell text, that hangs on an unknown value.
    pub(super) fn unknown_program(&mut self, word: &Argument, wrapper: Option<usize>) {
        let command = Some(self.reading.commands.len());
        self.reading.commands.push(Command { span: word.span, wrapper, open: true, ..Command::default() });
        let grade = if word.value.is_fetched() { Grade::High } else { Grade::Medium };
        let remark = Some("what it runs depends on a value that cannot be told".into());
        self.push(Action {
            grade,
            span: Some(word.span),
            command,
            remark,
            ..Action::new(Effect::Exec, Target::Absent)
        });
    }

    fn known_program(&mut self, entry: &Entry, words: &[Argument], index: usize, launch: &Launch) -> Value {
        let catalog = self.around.catalog;
        let is_help = |entry: &Entry, words: &[Argument]| matches!(words, [only] if only.text().is_some_and(|only| entry.is_help(only)));
        if entry.plain.does.as_ref().is_some_and(|does| does.has(Role::Find)) && !is_help(entry, words) {
            return self.find(entry, words, index, launch);
        }
        let mut arguments =
            Arguments::parse(entry, words, catalog, launch.is_piped).or_bare(words, catalog, self.is_pattern);
        let (entry, span) = (arguments.entry, self.reading.commands[index].span);
        let mut plan = Plan::new(Some(index), span, launch);
        let mut prints = None;
        let first_action = self.reading.actions.len();
        let asks_for_help = is_help(entry, words.get(arguments.after_subcommands..).unwrap_or_default());
        arguments.add_implied(self, launch);
        let mut surplus = false;
        if !asks_for_help {
            let forms = arguments.forms(self, launch);
            plan.add_options(&arguments, forms.iter().map(|(form, _)| *form));
            for (form, chosen_by) in forms {
                surplus |= self.plan_form(form, &chosen_by, &arguments, &mut plan);
                let theirs = form.prints.or(entry.plain.prints).unwrap_or(Prints::Data);
                prints =
                    Some(if prints.is_none_or(|prints| prints == theirs) { theirs } else { Prints::Data });
            }
        }
        plan.is_plain_xargs = arguments.options.iter().all(|option| {
            option.value.is_none() || option.known.is_some_and(|known| known.phrase.has(Role::Placeholder))
        });
        let inner = self.carry_out(&mut plan, launch);
        self.describe(&arguments, &mut plan, index);
        if !asks_for_help {
            self.doubts(&arguments, surplus, index, first_action);
        }
        inner.unwrap_or_else(|| self.output(prints.unwrap_or(Prints::Data), words, &arguments, plan, launch))
    }

    /// Records the command in the shape that `run` patterns are compared with.
    fn describe(&mut self, arguments: &Arguments<'_, '_>, plan: &mut Plan<'_>, index: usize) {
        let runner = !plan.command.is_empty() && plan::has_plain_exec(&plan.jobs);
        let command = &mut self.reading.commands[index];
        let mut names = arguments.entry.name.split([' ']);
        command.program = names.next().map(Str::from);
        command.entry = Some(arguments.entry.name.as_str().into());
        (command.open, command.runner) = (arguments.open.is_some(), runner);
        command.options.extend(arguments.options.iter().map(Given::described));
        command.words.extend(names.map(|name| word(WordKind::Name, &name.into())));
        let own = plan.handed_over_at.unwrap_or(usize::MAX);
        let mut compared = std::mem::take(&mut plan.compared).into_iter().peekable();
        for (at, operand) in arguments.operands.iter().chain(&plan.implied).enumerate().take(own) {
            let is_anothers_option = at >= arguments.own_operands
                && operand.text().is_some_and(|text| text.len() > 1 && text.starts_with('-'));
            let kind = match at {
                _ if at >= arguments.operands.len() => WordKind::Implied,
                _ if plan.is_unknown_subcommand => WordKind::Raw,
                _ => WordKind::Operand,
            };
            let mut described = word(kind, &operand.value);
            while let Some((_, how)) = compared.next_if(|(operand, _)| *operand <= at) {
                how.apply(&mut described);
            }
            if is_anothers_option {
                command.options.push(Given::unlisted(operand).described());
            } else {
                command.words.push(described);
            }
        }
    }
}
