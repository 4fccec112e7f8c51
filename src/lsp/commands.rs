//! What the catalog knows that can come next in a command.

use gen_lsp_types::CompletionItemKind as Kind;

use super::completion::Candidate;
use crate::action::catalog::Entry;
use crate::action::{
    Call, Catalog, Command, EmptyDisk, Place, Surroundings, WordKind, read_call, read_pattern,
};

/// Stands for the next word, to see what the reader takes it for.
const NEXT_WORD: &str = "apx-next-word";

/// The programs, subcommands or options that can follow `before`. `typed` is the start of the word.
pub(super) fn after(before: &str, typed: &str, catalog: &Catalog) -> Vec<Candidate<'static>> {
    let commands = read_pattern(&format!("{before} {NEXT_WORD}"), catalog);
    let is_program = commands.last().is_some_and(|last| last.program.as_deref() == Some(NEXT_WORD));
    if is_program && !typed.starts_with('-') {
        return catalog
            .subcommands(None)
            .into_iter()
            .map(|name| Candidate::new(name, Kind::Function, ""))
            .collect();
    }
    let Some(command) = commands.iter().rev().nth(usize::from(is_program)) else { return Vec::new() };
    let entries = entries(command, catalog);
    let Some(&entry) = entries.last() else { return Vec::new() };
    if typed.starts_with('-') {
        let is_in_reach = |it: &&&Entry| it.global || it.name == entry.name;
        let mut options: Vec<&str> =
            entries.iter().filter(is_in_reach).flat_map(|it| it.option_spellings()).collect();
        options.sort_unstable();
        options.dedup();
        return options.into_iter().map(|option| Candidate::new(option, Kind::Property, "")).collect();
    }
    // An unknown subcommand may be taken for the operand of another, so the place is told without it.
    let so_far = read_pattern(before, catalog);
    let is_value =
        command.options.iter().any(|it| it.value.as_ref().and_then(Option::as_deref) == Some(NEXT_WORD));
    let parent = so_far.last().filter(|it| {
        !is_value && it.words.iter().skip(it.depth()).all(|word| word.kind == WordKind::Implied)
    });
    let Some(parent) = parent.and_then(|it| catalog.entry(it.entry.as_deref()?)) else { return Vec::new() };
    let subcommand = |word| {
        Candidate::new(word, Kind::Method, effects(&Call::shell(format!("{} {word}", parent.name)), catalog))
    };
    catalog.subcommands(Some(parent)).into_iter().map(subcommand).collect()
}

/// The entry of a command's program, and then those of its subcommands.
pub(super) fn entries<'a>(command: &Command, catalog: &'a Catalog) -> Vec<&'a Entry> {
    let name = command.entry.as_deref().unwrap_or_default();
    let ends = name.match_indices(' ').map(|(space, _)| space).chain([name.len()]);
    ends.filter_map(|end| catalog.entry(name.get(..end)?)).collect()
}

/// What a tool does, in a few words.
pub(super) fn of_tool(name: &str, catalog: &Catalog) -> String {
    match catalog.tool(name) {
        Some(tool) if tool.name != name => format!("another name for `{}`", tool.name),
        Some(tool) if tool.line_argument().is_some() => "runs a shell line".into(),
        tool => {
            let main = tool.and_then(|tool| tool.main_argument());
            effects(&main.into_iter().fold(Call::new(name), |call, it| call.arg(it, "example.com")), catalog)
        }
    }
}

fn effects(call: &Call, catalog: &Catalog) -> String {
    let reading = read_call(call, Surroundings { catalog, place: &Place::imaginary(), disk: &EmptyDisk });
    let mut effects: Vec<_> = reading.actions.iter().map(|action| action.effect).collect();
    effects.sort_unstable();
    effects.dedup();
    effects.iter().map(|effect| effect.name()).collect::<Vec<_>>().join(", ")
}
