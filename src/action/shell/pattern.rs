//! Reads a `run` pattern with the same knowledge as a command.

use super::parse::parse;
use super::run::Shell;
use super::tree::{Kind, Part, Statement, Word};
use super::word::Text;
use crate::action::program::Launch;
use crate::action::reader::Reader;
use crate::action::value::{Argument, Value};
use crate::action::{Catalog, Command, EmptyDisk, Place, Str, Surroundings};

/// What `~` stands for in the paths of a pattern, whose other relative paths start with `.` for the project.
pub const PATTERN_HOME: &str = "/\0";

/// Whether a word means itself to the shell wherever it stands, but for `*`.
fn is_plain(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@+%,*=^".contains(&byte))
}

/// `word` as the shell needs it spelt.
pub fn shell_quoted(word: &str) -> String {
    if is_plain(word) && !word.is_empty() && !word.contains('*') {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The variables that a pattern sets, and its words.
type Words = (Vec<(Str, Value)>, Vec<Argument>);

fn words(pattern: &str, reader: &mut Reader<'_>, launch: &Launch) -> Result<Words, &'static str> {
    let plain: Vec<&str> = pattern.split(' ').filter(|word| !word.is_empty()).collect();
    if plain.iter().all(|word| is_plain(word)) && plain.first().is_some_and(|first| !first.contains('=')) {
        return Ok((
            Vec::new(),
            plain.into_iter().map(|word| Argument::new(word, Default::default())).collect(),
        ));
    }
    let statements = parse(Text::whole(pattern))?;
    let (assignments, words) = match statements.as_slice() {
        [
            Statement {
                kind: Kind::Simple { assignments, words },
                redirects,
                background: false,
                negated: false,
                ..
            },
        ] if redirects.is_empty() => (assignments, words),
        [Statement { kind: Kind::Simple { .. }, background: false, negated: false, .. }] => {
            return Err("it has a redirection, which belongs to no command");
        }
        [] => return Err("it is empty"),
        _ => return Err("it is more than one simple command"),
    };
    let is_fixed = |word: &Word| {
        word.parts.iter().all(|part| {
            matches!(part, Part::Text { .. })
                || matches!(part, Part::Variable { name, operation: None, .. } if name == "HOME")
        })
    };
    if !assignments.iter().chain(words).all(is_fixed) {
        return Err("it holds a variable or a substitution");
    }
    let (mut shell, mut world, mut arguments) =
        (Shell::new(reader, None, Value::unknown()), launch.world.clone(), Vec::new());
    let variables = assignments
        .iter()
        .filter_map(|word| Some((word.assigns.as_ref()?.name.clone(), shell.single(word, &mut world))))
        .collect();
    for word in words {
        match &word.assigns {
            Some(assignee) => {
                arguments.push(Argument::new(Value::Text(assignee.name.clone() + "="), word.span))
            }
            None => shell.expand(word, &mut world, &mut arguments),
        }
    }
    match arguments.iter().all(|argument| argument.text().is_some()) {
        true if arguments.is_empty() => Err("it names no program"),
        true => Ok((variables, arguments)),
        false => Err("it holds a word that cannot be told"),
    }
}

fn with_reader<T>(catalog: &Catalog, read: impl FnOnce(&mut Reader<'_>, Launch) -> T) -> T {
    let place = Place { project: ".".into(), home: PATTERN_HOME.into(), apx_home: PATTERN_HOME.into() };
    let mut reader = Reader::new(Surroundings { catalog, place: &place, disk: &EmptyDisk });
    reader.is_pattern = true;
    read(&mut reader, Launch::first("."))
}

/// The first word of a pattern, or why it is not one simple command. No catalog entry is needed for that.
pub fn check_pattern(pattern: &str) -> Result<Str, &'static str> {
    match pattern.split(' ').next() {
        Some(first) if !first.is_empty() && !first.contains('=') && pattern.split(' ').all(is_plain) => {
            Ok(first.into())
        }
        _ => with_reader(&Catalog::default(), |reader, launch| {
            Ok(words(pattern, reader, &launch)?
                .1
                .first()
                .map(|first| first.value.prefix().into())
                .unwrap_or_default())
        }),
    }
}

/// A pattern's command, then the ones that it wraps. Nothing if [`check_pattern`] fails.
pub fn read_pattern(pattern: &str, catalog: &Catalog) -> Vec<Command> {
    with_reader(catalog, |reader, launch| {
        if let Ok((variables, arguments)) = words(pattern, reader, &launch) {
            reader.program(&arguments, &Launch { variables, ..launch });
        }
        std::mem::take(&mut reader.reading.commands)
    })
}
