//! Finds the `run` patterns for a client's rule about commands, by trying them on commands that the rule matched.

use super::NoteKind;
use super::draft::{Notes, Rule};
use crate::action::{Action, Added, Call, Catalog, Effect, Grade, Reading, Truth, WordKind, wildcard};
use crate::eval::Evaluator;
use crate::policy::Verdict;
use crate::policy::pattern::{PatternKind, RunPattern, Scene, Sort};
use crate::text;

/// What a `*` is tried as, and what is tried after a prefix.
const FILLINGS: [&str; 5] = ["", "x", " x", " x y ", "/x/y"];
const OPERANDS: [&str; 4] = ["", " x", " x y", " ."];
/// Examples that one note gives.
const MOST_EXAMPLES: usize = 4;

/// The patterns of an allow.
pub(super) struct Loosened {
    pub pattern: String,
    /// What keeps it from covering further operands, where the client's rule was exact.
    pub unless: Option<String>,
}

/// Tries patterns under the built-in rules alone.
pub(super) struct Prober<'a>(pub Evaluator<'a>);

/// What an allow makes of one command.
#[derive(Default)]
struct Tried {
    /// It covers an action that would pause.
    helps: bool,
    /// The floor pauses an action that it covers.
    is_floored: bool,
    /// The highest grade of the actions that would pause and that it does not cover.
    missed: Option<Grade>,
    /// Whether one of those is a command that this one starts.
    misses_inner: bool,
}

impl Prober<'_> {
    fn catalog(&self) -> &Catalog {
        &self.0.policy.catalog
    }

    fn pattern(&self, text: &str) -> Result<RunPattern, String> {
        match PatternKind::parse(Sort::Run, text, self.catalog())
            .map_err(|bad| format!("it {}", bad.why))?
            .pop()
        {
            Some(PatternKind::Run(pattern)) if !text.starts_with('!') => Ok(pattern),
            _ => Err("it does not start with a program".into()),
        }
    }

    fn scene<'s>(&'s self, reading: &'s Reading) -> Scene<'s> {
        let (place, disk) = (&self.0.site.place, self.0.disk);
        Scene { commands: &reading.commands, place, trusts_project: true, disk, catalog: self.catalog() }
    }

    fn caught(&self, pattern: &RunPattern, line: &str) -> Truth {
        let reading = self.0.read(&Call::shell(line));
        Truth::any((0..reading.commands.len()).map(|at| pattern.catches(at, self.scene(&reading))))
    }

    fn catches(&self, pattern: &RunPattern, line: &str) -> bool {
        self.caught(pattern, line) == Truth::Yes
    }

    fn try_on(&self, pattern: &RunPattern, line: &str, counts: impl Fn(&Action) -> bool) -> Tried {
        let call = Call::shell(line);
        let reading = self.0.read(&call);
        let named = pattern.commands(self.catalog()).len();
        let mut tried = Tried::default();
        for (action, ruling) in reading.actions.iter().zip(self.0.judge(&call, &reading).rulings) {
            let Some(at) = action.command.filter(|_| ruling.mode.verdict != Verdict::Allow) else { continue };
            if pattern.covers(0, action, self.scene(&reading)) == Truth::Yes {
                tried.helps = true;
                tried.is_floored |= ruling.floor.verdict != Verdict::Allow;
            } else if at >= named {
                tried.misses_inner = true;
            } else if counts(action) {
                tried.missed = tried.missed.max(Some(ruling.grade));
            }
        }
        tried
    }

    /// The patterns of a deny or an ask. It notes any command that the client's rule caught and they do not.
    pub fn tighten(
        &self,
        rule: &Rule,
        glob: &str,
        is_exact: bool,
        notes: &mut Notes,
    ) -> Result<Vec<String>, String> {
        let mut chosen: Vec<RunPattern> = Vec::new();
        let mut missed = None;
        for glob in self.with_options_spelt_out(glob) {
            let ends = if is_exact { &OPERANDS[..1] } else { &OPERANDS };
            let mut lines: Vec<String> = FILLINGS
                .iter()
                .flat_map(|filling| ends.iter().map(|end| glob.replace('*', filling).trim().to_owned() + end))
                .collect();
            lines.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
            lines.dedup();
            // A wildcard in a program's name was not meant for a folder.
            let is_by_path = |line: &str| line.split(' ').next().is_some_and(|program| program.contains('/'));
            lines.retain(|line| is_by_path(line) == is_by_path(&glob));
            lines.retain(|line| !line.trim().is_empty() && !chosen.iter().any(|it| self.catches(it, line)));
            // Without its wildcards a word is known to the catalog, which then catches its other spellings too.
            let words = glob.split(' ').map(|word| if word == "*" { word } else { word.trim_matches('*') });
            let plain = words.collect::<Vec<_>>().join(" ");
            let apart = glob.split([' ', '*']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            // Where the word is a path, a pattern starts in the project unless it has a slash.
            let candidates = [plain, apart, glob.clone(), glob.replacen('*', "/*", 1)];
            for pattern in candidates.iter().filter_map(|candidate| self.pattern(candidate).ok()) {
                let before = lines.len();
                lines.retain(|line| !self.catches(&pattern, line));
                chosen.extend((lines.len() < before).then_some(pattern));
            }
            missed = missed.or(lines.into_iter().next());
        }
        match missed {
            _ if chosen.is_empty() => {
                return self.pattern(glob).and(Err("no pattern catches the commands that it did".into()));
            }
            Some(line) => {
                let message =
                    format!("this {} no longer catches `{}`", rule.verdict, text::shortened(&line, 80));
                notes.add(NoteKind::Weakened, &rule.origin, message);
            }
            None => {}
        }
        let other_operand = glob.rsplit_once(' ').map(|(start, _)| format!("{start} x"));
        let is_caught = |line: &str| chosen.iter().any(|pattern| self.catches(pattern, line));
        if let Some(line) = other_operand.filter(|line| !wildcard::star(glob, line) && is_caught(line)) {
            notes.changed(&rule.origin, format!("it now also catches `{}`", text::shortened(&line, 80)));
        } else if is_exact {
            notes.changed(&rule.origin, "it now also catches the command with more options or operands");
        }
        Ok(chosen.into_iter().map(|pattern| pattern.text.into()).collect())
    }

    /// A pattern's options have no wildcards, so a last `--force*` becomes each option that starts so.
    fn with_options_spelt_out(&self, glob: &str) -> Vec<String> {
        let spelt = glob.rsplit_once(' ').filter(|(_, last)| last.starts_with("--") && last.ends_with('*'));
        let spelt = spelt.and_then(|(start, last)| {
            let entry = self.catalog().entry(&self.entry_name(&self.pattern(start).ok()?)?)?;
            let options = entry.option_spellings().filter(|it| !it.contains('*') && wildcard::star(last, it));
            Some(options.map(|option| format!("{start} {option}")).collect::<Vec<_>>())
        });
        spelt.filter(|globs| !globs.is_empty()).unwrap_or_else(|| vec![glob.into()])
    }

    /// The catalog entry of a pattern's innermost command.
    fn entry_name(&self, pattern: &RunPattern) -> Option<String> {
        pattern.commands(self.catalog()).last()?.entry.as_deref().map(str::to_owned)
    }

    /// The pattern of an allow, which covers no command that the client's rule did not, but for spelling.
    pub fn loosen(&self, glob: &str, is_exact: bool) -> Result<Loosened, String> {
        let pattern = self.pattern(glob)?;
        let last = pattern.commands(self.catalog()).last();
        let names_operands =
            last.is_some_and(|last| last.words.iter().any(|word| word.kind == WordKind::Operand));
        let line = glob.replace('*', "x");
        let unless = self.pattern(&format!("{glob} **")).ok().filter(|unless| {
            is_exact
                && !names_operands
                && !self.catches(unless, &line)
                && self.catches(unless, &format!("{line} x"))
        });
        if unless.as_ref().is_some_and(|unless| self.caught(unless, &line) == Truth::Maybe) {
            let rule = format!("allow run {}", text::quoted(glob));
            return Err(format!(
                "it picks operands of its own that apx cannot tell; `{rule}` allows it with any"
            ));
        }
        let end = if names_operands && !is_exact { " *" } else { "" };
        Ok(Loosened { pattern: format!("{glob}{end}"), unless: unless.map(|unless| unless.text.into()) })
    }

    /// Whether an allow lets anything run that `automatico` would not. It notes what the allow no longer covers.
    pub fn is_needed(
        &self,
        rule: &Rule,
        glob: &str,
        is_exact: bool,
        allow: &Loosened,
        notes: &mut Notes,
    ) -> bool {
        let Ok(pattern) = self.pattern(&allow.pattern) else { return false };
        let line = glob.replace('*', "x");
        let mut lines: Vec<String> = match is_exact {
            true => vec![line.clone()],
            false => OPERANDS.iter().map(|end| format!("{line}{end}")).collect(),
        };
        if !is_exact {
            lines.extend(self.subcommands(&pattern).iter().map(|names| format!("{line} {names} x")));
        }
        let tried: Vec<Tried> = lines
            .iter()
            .map(|line| self.try_on(&pattern, line, |action| action.added == Added::No))
            .collect();
        let those = |is_one: fn(&Tried) -> bool| {
            let found = lines.iter().zip(&tried).filter(move |(_, tried)| is_one(tried));
            examples(found.map(|(line, _)| line.strip_suffix(" x").filter(|it| *it != glob).unwrap_or(line)))
        };
        // An allow of `date` was not meant for `date NEW-TIME`, which the floor would pause anyway.
        let is_needed = tried[0].helps || tried.iter().any(|tried| tried.helps && !tried.is_floored);
        let mut note = |message: String| notes.changed(&rule.origin, message);
        if tried.iter().take(OPERANDS.len()).any(|tried| tried.misses_inner) {
            note("a command that it starts now needs a rule of its own".into());
        } else if let Some(missed) = those(|tried| tried.missed.is_some()) {
            note(format!("it no longer covers {missed}"));
        }
        // A lint speaks of the pattern's own command.
        if let Some(floored) = those(|tried| tried.is_floored).filter(|_| !tried[0].is_floored) {
            note(format!("the floor still pauses {floored}"));
        }
        if let Some(options) = self.options_left_out(&pattern, &line).filter(|_| !is_exact) {
            note(format!("it no longer covers what is added by {options}"));
        }
        if is_needed && glob.trim_end_matches('*').contains('*') {
            note("a `*` now stands for one word, or a part of one".into());
        }
        if is_needed && is_exact {
            let is_open =
                self.try_on(&pattern, &format!("{line} x"), |_| false).helps && allow.unless.is_none();
            note(format!(
                "it now also covers {}options that add nothing",
                if is_open { "operands, and " } else { "" }
            ));
        }
        is_needed
    }

    /// The subcommands beneath a pattern's last word, at every level.
    fn subcommands(&self, pattern: &RunPattern) -> Vec<String> {
        let is_bare = pattern.commands(self.catalog()).last().is_some_and(|last| {
            last.words.iter().filter(|word| word.kind != WordKind::Implied).count() == last.depth()
        });
        let Some(top) = self.entry_name(pattern).filter(|_| is_bare) else { return Vec::new() };
        let (mut names, mut next) = (vec![top.clone()], 0);
        while let Some(name) = names.get(next).cloned() {
            let beneath = self.catalog().entry(&name).map(|entry| self.catalog().subcommands(Some(entry)));
            let beneath = beneath.into_iter().flatten().map(|word| format!("{name} {word}"));
            names.extend(beneath.filter(|name| self.catalog().own_name(name) == name));
            next += 1;
        }
        names
            .iter()
            .filter_map(|name| name.strip_prefix(&top)?.strip_prefix(' '))
            .map(str::to_owned)
            .collect()
    }

    /// The options that add something which pauses, the riskiest first.
    fn options_left_out(&self, pattern: &RunPattern, line: &str) -> Option<String> {
        let entry = self.catalog().entry(&self.entry_name(pattern)?)?;
        let counts =
            |action: &Action| matches!(action.added, Added::By(_)) || action.effect == Effect::Delete;
        let mut options: Vec<(Grade, &str)> = entry
            .option_spellings()
            .filter(|option| !option.contains('*'))
            .filter_map(|option| {
                let mut tried = ["", " x y"].into_iter().map(|end| format!("{line} {option}{end}"));
                Some((tried.find_map(|line| self.try_on(pattern, &line, counts).missed)?, option))
            })
            .collect();
        options.sort_by_key(|(grade, _)| std::cmp::Reverse(*grade));
        examples(options.into_iter().map(|(_, option)| option))
    }
}

/// A few of `all` for a message, if there are any.
fn examples<'a>(all: impl Iterator<Item = &'a str>) -> Option<String> {
    let all: Vec<_> = all.map(|example| text::shortened(example, 80)).collect();
    let shown = all.iter().take(MOST_EXAMPLES).map(AsRef::as_ref);
    match all.len() {
        0 => None,
        count if count <= MOST_EXAMPLES => Some(text::one_of(shown)),
        count => {
            Some(format!("`{}` and {} more", shown.collect::<Vec<_>>().join("`, `"), count - MOST_EXAMPLES))
        }
    }
}
