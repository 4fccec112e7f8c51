//! The narrowest subjects, as policy text, that an action is among.

use crate::action::{
    self, Action, Added, Call, Command, CommandOption, Place, Reading, Target, WordKind, path, shell_quoted,
    wildcard,
};
use crate::eval::Evaluator;
use crate::text::{is_unprintable, quoted};

/// Characters up to which a command, or an option's value that adds nothing, is spelt out in a pattern.
const LONGEST_COMMAND: usize = 100;
const LONGEST_VALUE: usize = 40;

/// A subject such as `run "rm -rf build"` or `write "./notes.txt"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Narrow {
    /// `run`, `tool` or an effect.
    pub kind: &'static str,
    /// The pattern, not yet in quotes. Only `none` goes without.
    pub pattern: Option<String>,
    /// Whether it covers much more than the action, since part of that is unknown or is found by a search.
    pub is_wide: bool,
}

impl Narrow {
    /// It as policy text.
    pub fn text(&self) -> String {
        self.pattern
            .as_ref()
            .map_or_else(|| self.kind.to_owned(), |pattern| format!("{} {}", self.kind, quoted(pattern)))
    }
}

/// Subjects that may cover `action`, the narrowest first. Only the evaluator can say whether one does.
pub fn narrow_subjects(
    action: &Action,
    call: &Call,
    reading: &Reading,
    evaluator: &Evaluator<'_>,
) -> Vec<Narrow> {
    let (place, trusts_project) = (&evaluator.site.place, evaluator.site.trusts_project);
    let narrow = |kind, pattern, is_wide| Narrow { kind, pattern: Some(pattern), is_wide };
    let by_target = match &action.target {
        Target::Path(path) => Some(path_pattern(path.real(place, evaluator.disk), place, trusts_project)),
        Target::Host(host) if host.name.contains(':') => Some(format!("[{host}]")),
        Target::Host(_) | Target::Mcp(_) => action
            .target
            .name()
            .filter(|name| !name.contains('*'))
            .map(|name| name.trim_end_matches('/').to_owned()),
        Target::Absent | Target::Unknown => None,
    };
    let is_filtered = action.path().and_then(|path| path.tree.as_ref()).is_some_and(|tree| !tree.is_whole());
    let by_target = by_target.map(|pattern| narrow(action.effect.name(), pattern, is_filtered));
    let Some(own) = action.command else {
        let by_tool = (reading.line_argument.is_none() && !reading.tool.contains('*'))
            .then(|| narrow("tool", reading.tool.to_string(), action.target == Target::Unknown));
        let nothing = (action.effect == action::Effect::None).then_some(Narrow {
            kind: "none",
            pattern: None,
            is_wide: false,
        });
        return by_target.into_iter().chain(by_tool).chain(nothing).collect();
    };
    let commands = &reading.commands;
    let outer = outermost_acting(reading, own);
    let is_known = |at: usize| {
        [at].into_iter().chain(Command::wrapped_by(commands, at)).all(|at| {
            commands[at].words.iter().all(|word| word.text.is_some() || word.kind == WordKind::Implied)
        })
    };
    let is_plain = |text: &&str| {
        text.len() <= LONGEST_COMMAND
            && !text.contains(|c| c == '*' || is_unprintable(c))
            && action::check_pattern(text).is_ok()
    };
    let as_typed = reading
        .line(call)
        .map(|line| commands[outer].span.of(line))
        .filter(is_plain)
        .filter(|_| is_known(outer));
    let rebuilt = [outer, own].map(|at| rebuilt(reading, at, place, trusts_project));
    let (wide, exact): (Vec<_>, Vec<_>) = rebuilt.into_iter().flatten().partition(|narrow| narrow.is_wide);
    let mut all: Vec<Narrow> = as_typed
        .map(|text| narrow("run", text.to_owned(), false))
        .into_iter()
        .chain(exact)
        .chain(by_target)
        .chain(wide)
        .collect();
    all.dedup();
    all
}

/// The command at `own`, or the outermost around it that does more than look: `uv run pytest` is one rule, not one for
/// each of its two commands.
pub(super) fn outermost_acting(reading: &Reading, own: usize) -> usize {
    Command::chain(&reading.commands, own)
        .filter(|at| {
            reading.actions.iter().any(|action| action.command == Some(*at) && !action.effect.only_looks())
        })
        .last()
        .unwrap_or(own)
}

/// Whether a pattern must name this option to cover all that its command does.
pub(super) fn adds_an_action(option: &CommandOption, reading: &Reading) -> bool {
    reading
        .actions
        .iter()
        .any(|action| matches!(&action.added, Added::By(names) if names.contains(&option.name)))
}

/// The pattern of exactly one path, and all beneath it.
pub fn path_pattern(path: &str, place: &Place, from_project: bool) -> String {
    let escaped =
        |rest: &str| wildcard::escaped(rest).replace('{', "\\{") + if rest.ends_with(' ') { "/" } else { "" };
    match (path::beneath(path, &place.project).filter(|_| from_project), path::beneath(path, &place.home)) {
        (Some(""), _) => ".".into(),
        (Some(rest), _) => format!("./{}", escaped(rest)),
        (None, Some(rest)) => format!("~/{}", escaped(rest)),
        (None, None) => escaped(path),
    }
}

/// A pattern made from the command as it was understood, with paths from the project's root.
pub(super) fn rebuilt(reading: &Reading, at: usize, place: &Place, from_project: bool) -> Option<Narrow> {
    let command = &reading.commands[at];
    let spelt = |path: &str, start: &str| match path::beneath(path, &place.project).filter(|_| from_project) {
        Some("") => ".".into(),
        Some(rest) => shell_quoted(&format!("{}{rest}", if rest.starts_with('-') { "./" } else { start })),
        None => shell_quoted(path),
    };
    let adds = |option: &CommandOption| adds_an_action(option, reading);
    let (variables, options): (Vec<&CommandOption>, Vec<_>) =
        command.options.iter().partition(|option| option.is_variable());
    let mut is_wide = false;
    let mut option = |option: &CommandOption| match &option.value {
        _ if option.written == "--" => None,
        None => Some(shell_quoted(&option.written)),
        Some(value)
            if !adds(option)
                && value.as_ref().is_none_or(|value| value.len() > LONGEST_VALUE || value.contains('\n')) =>
        {
            None
        }
        Some(value) => {
            is_wide |= value.as_deref().is_none_or(|value| value == "*");
            let joint = if option.is_variable() {
                ""
            } else if option.written.starts_with("--") {
                "="
            } else {
                " "
            };
            Some(format!(
                "{}{joint}{}",
                shell_quoted(&option.written),
                value.as_deref().map_or("'*'".into(), shell_quoted)
            ))
        }
    };
    let mut words: Vec<String> =
        variables.into_iter().filter(|variable| adds(variable)).filter_map(&mut option).collect();
    words.push(
        command
            .program_path
            .as_ref()
            .map_or(command.program.as_deref().map(shell_quoted), |path| Some(spelt(path, "./")))?,
    );
    let depth = command.depth();
    // Options stand after the subcommand that they belong to; those of find, after its paths.
    let level = |option: &CommandOption| option.name.depth.map_or(usize::MAX, usize::from);
    for (at, name) in command.words.iter().take(depth).enumerate() {
        words.extend(options.iter().filter(|it| level(it) == at).filter_map(|it| option(it)));
        words.extend(name.text.as_deref().map(shell_quoted));
    }
    words.extend(options.iter().filter(|it| level(it) == depth).filter_map(|it| option(it)));
    let unlisted: Vec<String> =
        options.iter().filter(|it| level(it) == usize::MAX).filter_map(|it| option(it)).collect();
    words.extend(
        options.iter().any(|it| it.written == "--").then(|| "--".to_owned()).filter(|_| unlisted.is_empty()),
    );
    for word in command.words.iter().skip(depth).filter(|word| word.kind != WordKind::Implied) {
        let text = word
            .path
            .as_ref()
            .map(|path| spelt(&path.written, ""))
            .or_else(|| word.text.as_deref().map(shell_quoted));
        is_wide |= text.as_ref().is_none_or(|text| text.contains('*'));
        words.push(text.unwrap_or_else(|| "*".into()));
        if word.text.is_none() {
            break;
        }
    }
    words.extend(unlisted);
    if let Some(inner) = Command::wrapped_by(&reading.commands, at)
        .next()
        .filter(|_| command.runner || command.words.len() == depth)
    {
        let inner = rebuilt(reading, inner, place, from_project)?;
        is_wide |= inner.is_wide;
        words.extend(inner.pattern);
    }
    Some(Narrow { kind: "run", pattern: Some(words.join(" ")), is_wide })
}
