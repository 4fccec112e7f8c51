//! A pattern of commands: wide when it tightens, narrow when it loosens.

use std::sync::OnceLock;

use super::{BadPattern, bad};
use crate::action::{
    self, Action, Added, Catalog, Command, CommandOption, CommandWord, Disk, Effect, PATTERN_HOME, Place,
    Str, Truth, WordKind, path, wildcard,
};

/// One simple command, which may wrap others.
#[derive(Debug)]
pub struct RunPattern {
    /// As it was written.
    pub text: Str,
    /// The name of its first program in the catalog.
    pub program: Str,
    commands: OnceLock<Box<[Command]>>,
}

/// The commands of a call, and where they run.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The call's commands.
    pub commands: &'a [Command],
    /// The folders that a pattern's paths start from.
    pub place: &'a Place,
    /// Whether a path from the project's root may loosen.
    pub trusts_project: bool,
    /// The disk.
    pub disk: &'a dyn Disk,
    /// The catalog that the commands were read with.
    pub catalog: &'a Catalog,
}

impl RunPattern {
    pub(super) fn parse(text: &str, catalog: &Catalog) -> Result<Self, BadPattern> {
        match action::check_pattern(text) {
            Ok(first) => {
                // An alias may stand for a subcommand, as `bunx` does for `bun x`.
                let name = path::file_name(&first);
                let entry = catalog.own_name(name);
                let program =
                    entry.split_once(' ').filter(|_| entry != name).map_or(entry, |(program, _)| program);
                Ok(Self { text: text.into(), program: program.into(), commands: OnceLock::new() })
            }
            Err(why) => bad(
                format!("cannot be a pattern: {why}"),
                "give each command a string of its own; apx judges every part of a line apart, and `*` stands for what varies",
            ),
        }
    }

    /// Its command, then those that it wraps.
    pub fn commands(&self, catalog: &Catalog) -> &[Command] {
        self.commands.get_or_init(|| action::read_pattern(&self.text, catalog).into())
    }

    /// The first word after its program, if the catalog's names alone show that to be a subcommand in its own spelling.
    pub fn subcommand(&self, catalog: &Catalog) -> Option<&str> {
        let word = self.text.strip_prefix(self.program.as_str())?.strip_prefix(' ')?.split(' ').next()?;
        catalog.is_final_name(self.text.get(..self.program.len() + 1 + word.len())?).then_some(word)
    }

    /// The plainest line that it is about.
    pub fn example(&self) -> String {
        self.text.strip_suffix(" *").unwrap_or(&self.text).replace('*', "x")
    }

    /// Whether it leaves open what code an interpreter, a shell or a runner is given.
    pub fn is_any_code(&self, catalog: &Catalog) -> bool {
        self.commands(catalog).last().is_some_and(|last| is_any_code(last, catalog))
    }

    /// Whether, tightening, it matches the command at `at`, and with that all that the command does and wraps.
    pub fn catches(&self, at: usize, scene: Scene<'_>) -> Truth {
        let wanted = self.commands(scene.catalog);
        if wanted.is_empty() { Truth::No } else { Comparison { wanted, scene }.catches(0, at) }
    }

    /// Whether, loosening, it matches the command at `at` and covers `action`, which is that command's or a wrapped one's.
    pub fn covers(&self, at: usize, action: &Action, scene: Scene<'_>) -> Truth {
        let wanted = self.commands(scene.catalog);
        if wanted.is_empty() { Truth::No } else { Comparison { wanted, scene }.covers(0, at, action) }
    }
}

#[derive(Clone, Copy)]
struct Comparison<'a> {
    wanted: &'a [Command],
    scene: Scene<'a>,
}

/// A pattern's words, and whether a last `*` lets any others follow.
pub(crate) fn words(pattern: &Command) -> (&[CommandWord], bool) {
    match pattern.words.split_last() {
        Some((last, others)) if last.text.as_deref() == Some("*") => (others, true),
        _ => (&pattern.words, false),
    }
}

fn is_any_code(pattern: &Command, catalog: &Catalog) -> bool {
    let names_nothing =
        pattern.words.iter().skip(pattern.depth()).all(|word| word.text.as_deref() == Some("*"))
            && pattern.options.iter().all(|option| {
                option.is_variable()
                    || option.value.as_ref().is_none_or(|value| value.as_deref() == Some("*"))
            });
    let Some(entry) = pattern.entry.as_ref().and_then(|entry| catalog.entry(entry)) else {
        return names_nothing && pattern.program.as_deref() == Some("*") && pattern.program_path.is_none();
    };
    names_nothing
        && entry.runs_its_operands()
        && !pattern.options.iter().any(|option| entry.is_help(&option.written))
}

fn text_matches(pattern: Option<&str>, text: Option<&str>) -> Truth {
    match (pattern, text) {
        (Some("*"), _) => Truth::Yes,
        (Some(pattern), Some(text)) => wildcard::star(pattern, text).into(),
        _ => Truth::Maybe,
    }
}

fn value_matches(wanted: &CommandOption, given: &CommandOption) -> Truth {
    match (&wanted.value, &given.value) {
        (None, _) => Truth::Yes,
        (Some(wanted), given) => {
            text_matches(wanted.as_deref(), given.as_ref().map_or(Some(""), Option::as_deref))
        }
    }
}

impl Comparison<'_> {
    fn children(commands: &[Command], at: usize) -> impl Iterator<Item = usize> {
        Command::wrapped_by(commands, at).filter(move |inner| commands[*inner].wrapper == Some(at))
    }

    /// Whether the pattern's command at `pattern` wraps no other.
    fn is_leaf(&self, pattern: usize) -> bool {
        self.wanted.get(pattern + 1).is_none_or(|next| next.wrapper != Some(pattern))
    }

    /// A path of the pattern as an absolute one, and whether it lies in the project.
    fn placed(&self, pattern: &str) -> (String, bool) {
        let place = self.scene.place;
        let path = match path::beneath(pattern, PATTERN_HOME) {
            Some(rest) => path::join(&place.home, rest),
            None => path::join(&place.project, pattern),
        };
        let is_in_project = pattern.starts_with('.')
            || self.scene.trusts_project && path::beneath(&path, &place.project).is_some();
        (path, is_in_project)
    }

    fn word(&self, wanted: &CommandWord, word: &CommandWord, tightens: bool) -> Truth {
        let Scene { place, disk, trusts_project, .. } = self.scene;
        let (Some(pattern), Some(path)) = (&wanted.path, &word.path) else {
            let pattern = wanted.text.as_deref();
            let at_home = pattern
                .filter(|pattern| pattern.contains(PATTERN_HOME))
                .map(|pattern| pattern.replace(PATTERN_HOME, &place.home));
            return text_matches(at_home.as_deref().or(pattern), word.text.as_deref());
        };
        if label(wanted) != label(word) {
            return Truth::No;
        }
        // As in `dd if=*`: a star alone names no folder, so it catches any path.
        if tightens
            && label(wanted).and_then(|label| wanted.text.as_deref()?.strip_prefix(label)) == Some("*")
        {
            return Truth::Yes;
        }
        let (absolute, is_in_project) = self.placed(&pattern.written);
        let is = |pattern: &str, path: &str| {
            wildcard::star(pattern, path)
                || disk.folds_case() && wildcard::star(&pattern.to_lowercase(), &path.to_lowercase())
        };
        let (as_written, real) = (is(&absolute, &path.written), path.real(place, disk));
        // A link in the repository must not widen what a pattern allows, so one in the project is not followed for that.
        let through_link = || {
            (tightens || !is_in_project)
                && real != absolute
                && is(&path::real(&absolute, &place.project, disk), real)
        };
        let matches = is(&absolute, real)
            || as_written && tightens
            || (as_written || tightens && path::file_name(&absolute) == path::file_name(real))
                && through_link();
        (matches && (tightens || trusts_project || !is_in_project)).into()
    }

    fn catches(&self, pattern: usize, at: usize) -> Truth {
        let (wanted, command) = (&self.wanted[pattern], &self.scene.commands[at]);
        let program = wanted.program.as_deref().unwrap_or("*");
        match command.program.as_deref() {
            None => return Truth::Maybe,
            Some(name) if !wildcard::star(program, name) => return Truth::No,
            Some(_) => {}
        }
        if self.wanted.len() == 1 && wanted.options.is_empty() {
            return self.words_appear(words(wanted).0, command);
        }
        let options = wanted.options.iter().map(|wanted| {
            Truth::any(
                command
                    .options
                    .iter()
                    .filter(|given| wanted.is(given))
                    .map(|given| value_matches(wanted, given)),
            )
            .max(Truth::maybe_if(command.open))
        });
        let inner = Self::children(self.wanted, pattern).map(|inner| {
            Truth::any(Command::wrapped_by(self.scene.commands, at).map(|at| self.catches(inner, at)))
        });
        Truth::all(
            std::iter::once_with(|| self.words_appear(words(wanted).0, command)).chain(options).chain(inner),
        )
    }

    /// Subcommands stand in their places; the other words appear in order.
    fn words_appear(&self, wanted: &[CommandWord], command: &Command) -> Truth {
        if wanted.is_empty() {
            return Truth::Yes;
        }
        // The value of an unlisted option may have been taken for a name.
        let is_shifted =
            command.options.iter().any(|option| option.name.depth.is_none() && !option.is_variable());
        let depth = command.depth();
        let appear = |least: Truth| {
            let mut words = command.words.iter().enumerate().peekable();
            wanted.iter().all(|wanted| {
                while let Some((at, word)) = words.peek().copied() {
                    let matches = self.word(wanted, word, true) >= least;
                    if !(matches && word.many) {
                        words.next();
                    }
                    if matches || wanted.kind == WordKind::Name && (at < depth || !is_shifted) {
                        return matches;
                    }
                }
                false
            })
        };
        if appear(Truth::Yes) {
            Truth::Yes
        } else {
            Truth::maybe_if(command.words.iter().any(|word| word.text.is_none()) && appear(Truth::Maybe))
        }
    }

    fn covers(&self, pattern: usize, at: usize, action: &Action) -> Truth {
        let (wanted, commands) = (&self.wanted[pattern], self.scene.commands);
        let Some(owner) = action.command else { return Truth::No };
        let own = self.is_exactly(wanted, &commands[at]);
        if own == Truth::No {
            return own;
        }
        let is_leaf = self.is_leaf(pattern);
        // Whoever allows `npx` or `python` allows the code that it starts, but not what else that is known to do.
        let is_code = action.effect == Effect::Exec && is_leaf;
        let rest = match Command::chain(commands, owner).find(|inner| commands[*inner].wrapper == Some(at)) {
            _ if is_code
                && (at != owner || action.added != Added::No)
                && is_any_code(wanted, self.scene.catalog) =>
            {
                Truth::Yes
            }
            Some(_) if is_leaf => (is_code && commands[at].runner && action.added == Added::No).into(),
            Some(next) => {
                Truth::any(Self::children(self.wanted, pattern).map(|inner| self.covers(inner, next, action)))
            }
            None => self.wraps_no_more(pattern, at).min(match &action.added {
                Added::No => Truth::Yes,
                Added::By(names) => wanted.options.iter().any(|option| names.contains(&option.name)).into(),
                Added::ByScript => (!words(wanted).0.is_empty()
                    || wanted.options.iter().any(|option| option.value.is_some()))
                .into(),
                Added::Unknown => Truth::Maybe,
            }),
        };
        own.min(rest)
    }

    /// Whether, if the pattern names what its wrapper runs, the command runs just that.
    fn wraps_no_more(&self, pattern: usize, at: usize) -> Truth {
        let commands = self.scene.commands;
        if self.is_leaf(pattern) {
            return Truth::Yes;
        }
        let is_named = |at: usize| {
            Truth::any(Self::children(self.wanted, pattern).map(|inner| {
                self.is_exactly(&self.wanted[inner], &commands[at]).min(self.wraps_no_more(inner, at))
            }))
        };
        Truth::all(Self::children(commands, at).map(is_named))
            .min(Self::children(commands, at).next().is_some().into())
    }

    fn is_exactly(&self, wanted: &Command, command: &Command) -> Truth {
        let program = match (wanted.program.as_deref(), &wanted.program_path, &command.program_path) {
            (Some("*"), None, _) => Truth::Yes,
            (name, None, None) => text_matches(name, command.program.as_deref()),
            (_, Some(pattern), Some(path)) => {
                let (absolute, is_in_project) = self.placed(pattern);
                (wildcard::star(&absolute, path) && (self.scene.trusts_project || !is_in_project)).into()
            }
            _ => Truth::No,
        };
        if program == Truth::No || wanted.words.is_empty() && wanted.options.is_empty() {
            return program;
        }
        let options = wanted.options.iter().map(|wanted| {
            let mut given = command.options.iter().filter(|given| wanted.is(given)).peekable();
            let is_named = |given: &CommandOption| self.is_among(given, wanted);
            if given.peek().is_none() {
                Truth::maybe_if(command.open)
            } else {
                Truth::all(given.map(is_named))
            }
        });
        Truth::all(
            [program]
                .into_iter()
                .chain(std::iter::once_with(|| self.words_are(wanted, command)))
                .chain(options),
        )
    }

    /// Whether a value of an option is one that the pattern gives for it.
    fn is_among(&self, given: &CommandOption, wanted: &CommandOption) -> Truth {
        let alike =
            self.wanted.iter().flat_map(|command| &command.options).filter(|other| other.name == wanted.name);
        Truth::any(alike.map(|wanted| value_matches(wanted, given)))
    }

    /// Names start the command; operands, if the pattern has any, are all of the command's.
    fn words_are(&self, wanted: &Command, command: &Command) -> Truth {
        let (wanted, is_open_ended) = words(wanted);
        let is_exact = !is_open_ended && wanted.iter().any(|word| word.kind == WordKind::Operand);
        let surplus = command
            .words
            .get(wanted.len()..)
            .unwrap_or_default()
            .iter()
            .filter(|word| is_exact && word.kind != WordKind::Implied);
        let pairs = wanted.iter().enumerate().map(|(at, wanted)| match command.words.get(at) {
            Some(word) if word.many => Truth::Maybe,
            Some(word) => self.word(wanted, word, false),
            None => Truth::No,
        });
        Truth::all(pairs.chain(surplus.map(|word| Truth::maybe_if(word.many))))
    }
}

/// What stands before the path in an operand such as `if=disk.img`.
pub(crate) fn label(word: &CommandWord) -> Option<&str> {
    let text = word.text.as_deref()?;
    let label = text.get(..=text.find('=')?)?;
    Some(label).filter(|label| word.path.as_ref().is_some_and(|path| !path.written.contains(label)))
}
