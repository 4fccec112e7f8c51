//! Reads one command by its program's entry in the catalog.

mod arguments;
mod awk;
mod condition;
mod find;
mod jq;
mod patch;
mod plan;
mod sed;
mod steps;
mod targets;
mod xargs;

use std::rc::Rc;
use std::sync::Arc;

use arguments::{Arguments, Given};
pub(super) use plan::Plan;

use super::catalog::{Behaviour, Entry, Prints, Role, Step, VARIABLES};
use super::reader::Reader;
use super::shell::World;
use super::value::{Argument, Files, Unknown, Value};
use super::{
    Action, Added, Command, CommandOption, CommandWord, Effect, Grade, OptionName, PathTarget, Str, Target,
    Tree, WordKind, path, wildcard,
};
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
        let versioned = name.rsplit_once('@').filter(|(tool, version)| {
            !tool.is_empty()
                && (*version == "latest" || version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
        });
        if let Some((tool, _)) = versioned.filter(|_| launch.is_by_runner) {
            name = tool.into();
        }
        let entry = self.around.catalog.entry(&name).filter(|_| !name.contains(' '));
        let program_path = written.contains('/').then(|| {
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

    /// Adds an `exec` for each variable that could make the program do something else.
    fn variables(&mut self, launch: &Launch, only_looks: bool, exec: &Action) {
        let earlier = launch
            .world
            .variables()
            .iter()
            .filter_map(|variable| Some((&variable.name, variable.values.first()?, false)));
        let earlier = earlier.filter(|(name, ..)| !launch.variables.iter().any(|(own, _)| own == *name));
        for (name, value, is_own) in
            launch.variables.iter().map(|(name, value)| (name, value, true)).chain(earlier)
        {
            let is_among = |patterns: &[String]| {
                patterns.iter().any(|pattern| match pattern.split_once('=') {
                    Some((wanted, text)) => wanted == name && value.text() == Some(text),
                    None => wildcard::star(pattern, name),
                })
            };
            let adds =
                (is_own && only_looks || is_among(&VARIABLES.load_code)) && !is_among(&VARIABLES.harmless);
            let option = OptionName { name: name.clone() + "=", depth: None };
            if adds {
                let remark = Some(format!("`{name}` can change what it runs").into());
                self.push(Action { added: Added::By(vec![option.clone()]), remark, ..exec.clone() });
            }
            if let Some(index) = exec.command.filter(|_| adds || is_own) {
                let value = Some(value.text().map(Str::from));
                self.reading.commands[index].options.push(CommandOption {
                    written: option.name.clone(),
                    name: option,
                    value,
                });
            }
        }
    }

    fn known_program(&mut self, entry: &Entry, words: &[Argument], index: usize, launch: &Launch) -> Value {
        let catalog = self.around.catalog;
        let is_help = |entry: &Entry, words: &[Argument]| matches!(words, [only] if only.text().is_some_and(|only| entry.is_help(only)));
        if entry.plain.does.as_ref().is_some_and(|does| does.has(Role::Find)) && !is_help(entry, words) {
            return self.find(entry, words, index, launch);
        }
        let mut arguments = Arguments::parse(entry, words, catalog, launch.is_piped);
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

    /// Adds the steps of one form. `true` if there are more operands than it knows of.
    fn plan_form<'c>(
        &self,
        form: &'c Behaviour,
        chosen_by: &[OptionName],
        arguments: &Arguments<'c, '_>,
        plan: &mut Plan<'c>,
    ) -> bool {
        let (plain, first_job) = (&arguments.entry.plain, plan.jobs.len());
        let operands = form.operands.as_ref().or(plain.operands.as_ref());
        let is_unknown_subcommand = arguments.entry.has_subcommands
            && !arguments.operands.is_empty()
            && operands.is_none()
            && form.does.is_none() | std::ptr::eq(form, plain);
        if is_unknown_subcommand {
            plan.is_unknown_subcommand = true;
        } else if let Some(does) = form.does.as_ref().or(plain.does.as_ref()) {
            plan.add(does, None, Added::No, None);
        }
        let defaults = form.defaults.as_ref().or(plain.defaults.as_ref()).filter(|_| !self.is_pattern);
        let implied = defaults
            .into_iter()
            .flatten()
            .skip(arguments.operands.len())
            .take_while(|default| !default.is_empty());
        plan.implied = implied
            .map(|default| {
                Argument::new(
                    if default == "?" {
                        Value::unknown()
                    } else {
                        self.around.place.expand(default).as_deref().unwrap_or(default).into()
                    },
                    plan.span,
                )
            })
            .collect();
        let count = arguments.operands.len() + plan.implied.len();
        let mut surplus = false;
        for at in 0..count {
            let Some(operands) = operands else { break };
            let operand = arguments
                .operands
                .get(at)
                .cloned()
                .unwrap_or_else(|| plan.implied[at - arguments.operands.len()].clone());
            let slot = operands.slot_of(at, count);
            let Some(phrase) = operands.slots.get(slot) else {
                surplus = true;
                break;
            };
            let rest = arguments.operands.get(at..).unwrap_or_default();
            if phrase.has(Role::Command) {
                (plan.command, plan.handed_over_at) = (rest.to_vec(), Some(at));
                plan.add(phrase, Some(&operand), Added::No, Some(at));
                break;
            } else if phrase.has(Role::Shell) && operands.repeating == Some(slot) {
                plan.add(phrase, Argument::joined(rest).as_ref(), Added::No, Some(at));
                break;
            } else if phrase.has(Role::Shell) {
                plan.script_arguments = rest.get(1..).unwrap_or_default().to_vec();
            }
            plan.add(phrase, Some(&operand), Added::No, Some(at));
            // A word that may be several also stands in the slots that they would fill.
            if operand.value.is_many() {
                let fills = |other: &usize| {
                    *other != slot
                        && (Some(*other) == operands.repeating
                            || *other > slot && (at + 1 == count || operands.repeating.is_none()))
                };
                (0..operands.slots.len())
                    .filter(fills)
                    .for_each(|other| plan.add(&operands.slots[other], Some(&operand), Added::No, None));
            }
        }
        if !chosen_by.is_empty() {
            let weight = |step: &Step| step.acting_effect().map(|effect| (effect, step.grade()));
            let is_plain = |step: &Step| {
                weight(step).is_none_or(|(effect, grade)| {
                    plain.steps().filter_map(weight).any(|usual| usual.0 == effect && usual.1 >= grade)
                })
            };
            plan.jobs[first_job..]
                .iter_mut()
                .filter(|job| !is_plain(job.step))
                .for_each(|job| job.added = Added::By(chosen_by.to_vec()));
        }
        surplus
    }

    /// Records the command in the shape that `run` patterns are compared with.
    fn describe(&mut self, arguments: &Arguments<'_, '_>, plan: &mut Plan<'_>, index: usize) {
        let runner = !plan.command.is_empty() && plan::has_plain_exec(&plan.jobs);
        let command = &mut self.reading.commands[index];
        let mut names = arguments.entry.name.split(' ');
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

    /// Adds what unlisted options and unknown words might do.
    fn doubts(&mut self, arguments: &Arguments<'_, '_>, surplus: bool, index: usize, first_action: usize) {
        let span = self.reading.commands[index].span;
        let doubt = |effect: Effect, span: Span, added: Added, remark: String| {
            let target = if effect.target_kind().is_some() { Target::Unknown } else { Target::Absent };
            Action {
                grade: Grade::Medium,
                span: Some(span),
                command: Some(index),
                added,
                remark: Some(remark.into()),
                ..Action::new(effect, target)
            }
        };
        let only_looks = self.reading.actions[first_action..]
            .iter()
            .all(|action| action.command != Some(index) || action.effect.only_looks());
        for option in
            arguments.options.iter().filter(|option| option.known.is_none() && option.written != "--")
        {
            // Before a subcommand or a wrapped command, an unlisted option may have hidden where that starts.
            if (only_looks || option.is_before_subcommand) && !option.entry.any_option {
                self.push(doubt(
                    Effect::Exec,
                    option.span,
                    Added::By(vec![option.name()]),
                    format!("apx does not know the option `{}`", option.written),
                ));
            }
        }
        if surplus && only_looks {
            self.push(doubt(
                Effect::Exec,
                span,
                Added::Unknown,
                "it has more operands than apx knows of".into(),
            ));
        }
        if let Some((span, entry)) = arguments.open {
            let unlisted = (only_looks && !entry.any_option).then_some(Effect::Exec);
            let mut effects: Vec<Effect> = arguments
                .reachable(entry)
                .flat_map(|entry| entry.option_effects.iter().copied())
                .chain(unlisted)
                .collect();
            effects.sort_unstable();
            effects.dedup();
            for effect in effects {
                self.push(doubt(
                    effect,
                    span,
                    Added::Unknown,
                    "an unknown word may be an option that does this".into(),
                ));
            }
        }
    }

    fn output(
        &self,
        prints: Prints,
        words: &[Argument],
        arguments: &Arguments<'_, '_>,
        mut plan: Plan<'_>,
        launch: &Launch,
    ) -> Value {
        let folder = plan.folder.as_deref();
        match prints {
            _ if arguments.open.is_some() && prints != Prints::Nothing => Value::unknown(),
            Prints::Nothing => "".into(),
            // A format such as that of `date` can spell an option after all.
            Prints::Word
                if !words.iter().any(|word| {
                    word.text().is_some_and(|text| {
                        ["+-", " -", "/-", "=-", "%n", "%t", "$", "`"]
                            .iter()
                            .any(|spelt| text.contains(spelt))
                    })
                }) =>
            {
                Value::plain()
            }
            Prints::Input
                if plan.named.is_empty() && !plan.has_unknown_operand && launch.input.text().is_none() =>
            {
                launch.input.clone()
            }
            Prints::Part
                if plan.named.is_empty()
                    && !plan.has_unknown_operand
                    && matches!(launch.input, Value::Unknown(_)) =>
            {
                Value::Unknown(launch.input.blurred())
            }
            Prints::Data
                if plan.prints_fields
                    && plan.named.is_empty()
                    && matches!(launch.input, Value::Unknown(_)) =>
            {
                Value::Unknown(launch.input.blurred())
            }
            Prints::Arguments => match words {
                [only] if only.text().is_none() => only.value.clone(),
                _ => Argument::joined(words).map_or("\n".into(), |line| match line.text() {
                    Some(text) if !text.starts_with('-') && !text.contains('\\') => {
                        Value::Text(Str::from(text) + "\n")
                    }
                    _ => Value::Unknown(Unknown { plain: false, ..line.value.blurred() }),
                }),
            },
            Prints::Folder => {
                folder.map_or_else(Value::unknown, |folder| Value::Text(Str::from(folder) + "\n"))
            }
            Prints::Checkout => folder
                .map_or_else(Value::unknown, |folder| Value::Text(Str::from(self.checkout(folder)) + "\n")),
            Prints::Files if !plan.has_unknown_operand => {
                let Some(folder) = folder else { return Value::unknown() };
                let mut roots = std::mem::take(&mut plan.named);
                if roots.is_empty() {
                    roots.push(PathTarget::new(self.checkout(folder), ""));
                }
                let mut names_only = Vec::new();
                for root in &mut roots {
                    let is_listed = root.tree.is_none();
                    let tree = Tree {
                        handed: true,
                        ..root.tree.as_deref().cloned().unwrap_or_else(|| plan.tree.clone())
                    };
                    // `ls dir` prints bare names, which the next command looks for in its own folder.
                    if is_listed && root.written != folder && path::is_folder(&root.written, self.around.disk)
                    {
                        let mut here = PathTarget::new(folder, "");
                        here.tree =
                            Some(Arc::new(Tree { copied_from: Some(root.written.clone()), ..tree.clone() }));
                        names_only.push(here);
                    }
                    root.tree = Some(Arc::new(tree));
                }
                roots.extend(names_only);
                Value::Files(Rc::new(Files { roots, relative_to: plan.folder, many: true }))
            }
            _ => Value::unknown(),
        }
    }

    /// The top of the checkout that `folder` lies in. Where the disk shows none, the project stands for it.
    pub(super) fn checkout<'p>(&'p self, folder: &'p str) -> &'p str {
        let project = &self.around.place.project;
        path::checkout(folder, self.around.disk).unwrap_or(if path::beneath(folder, project).is_some() {
            project
        } else {
            folder
        })
    }
}

impl Step {
    fn grade(&self) -> Option<Grade> {
        match self {
            Self::Act(act) => Some(act.grade.unwrap_or(act.effect.usual_grade())),
            _ => self.acting_effect().map(Effect::usual_grade),
        }
    }
}
