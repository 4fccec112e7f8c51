//! Says what a pattern covers, from the form in which the checker compiled it.

use super::commands;
use super::markdown::code;
use super::workspace::View;
use crate::action::{Call, Catalog, Command, CommandOption, Effect, PATTERN_HOME, WordKind};
use crate::analysis::Trial;
use crate::eval;
use crate::policy::pattern::{Anchor, PathPattern, RunPattern, Segment};
use crate::policy::{List, Location, Outcome, Pattern, PatternKind, Policy, Scope, Verdict};

/// Choices of one string's braces, and actions of one command, that are listed.
const MOST_LISTED: usize = 12;

/// `None` unless the string at `at` is a pattern.
pub(super) fn described(view: View<'_>, at: Location) -> Option<String> {
    let policy = view.policy();
    let patterns: Vec<&Pattern> = policy.patterns.iter().filter(|pattern| pattern.at == at).collect();
    let mut paragraphs = Vec::new();
    for pattern in patterns.iter().take(MOST_LISTED) {
        let start = if pattern.is_exception { "Leaves out" } else { "Covers" };
        let covered = match &pattern.kind {
            PatternKind::Path(path) => paths(path),
            PatternKind::Host(host) => {
                let port = host.port.map_or("any port".into(), |port| format!("port {port}"));
                match host.name.strip_prefix("*.").filter(|domain| !domain.contains('*')) {
                    Some(domain) => {
                        format!("every subdomain of {0} but not {0} itself, on {port}", code(domain))
                    }
                    None if host.name.contains('*') => {
                        format!("every host like {}, on {port}", code(&host.name))
                    }
                    None => format!("the host {} but none of its subdomains, on {port}", code(&host.name)),
                }
            }
            PatternKind::Mcp(name) => match name.strip_suffix("/*") {
                Some(server) => format!("every tool of the MCP server {}", code(server)),
                None if name.contains('*') => format!("every MCP tool like {}", code(name)),
                None => format!("the MCP tool {}", code(name)),
            },
            PatternKind::Tool(name) if name.contains('*') => {
                format!("every call of a tool like {}", code(name))
            }
            PatternKind::Tool(name) => {
                format!("every call of {} ({})", code(name), commands::of_tool(name, &policy.catalog))
            }
            PatternKind::Run(run) => {
                let each = run.commands(&policy.catalog).iter().map(|it| command(it, &policy.catalog));
                each.collect::<Vec<_>>().join(", which runs ")
            }
        };
        paragraphs.push(format!("{start} {covered}."));
    }
    if patterns.len() > MOST_LISTED {
        paragraphs.push(format!("And {} more.", patterns.len() - MOST_LISTED));
    }
    let (first, list) = patterns.first().map(|first| (first, &policy.lists[first.list]))?;
    match &first.kind {
        PatternKind::Run(run) => {
            paragraphs.extend(reach(run, list, policy));
            let is_sound = !view.checked.findings.iter().any(|finding| finding.is_error());
            paragraphs.push(tried(run, list, policy, is_sound));
        }
        PatternKind::Path(_) if list.can_tighten && list.effects.contains(Effect::Write) => {
            paragraphs.push("In `ask` and `deny`, `write` also covers deleting and moving.".into());
        }
        _ => {}
    }
    Some(paragraphs.join("\n\n"))
}

fn paths(pattern: &PathPattern) -> String {
    let is_anywhere = pattern.fixed.is_empty() && pattern.rest.first() == Some(&Segment::AnyDepth);
    let rest = pattern.rest.iter().skip(usize::from(is_anywhere)).map(|segment| match segment {
        Segment::AnyDepth => "**",
        Segment::Name(glob) => glob,
    });
    let names: Vec<&str> =
        [pattern.fixed.as_str()].into_iter().filter(|it| !it.is_empty()).chain(rest).collect();
    let folder = match pattern.anchor {
        Anchor::Root => "the disk",
        Anchor::Home => "your home folder",
        Anchor::ApxHome => "apx's own folder",
        Anchor::Project => "the project",
    };
    let place = match (is_anywhere, pattern.anchor) {
        _ if names.is_empty() => return format!("all of {folder}"),
        (true, Anchor::Root) => "anywhere on",
        (true, _) => "at any depth in",
        (false, _) => "from the top of",
    };
    format!("{} {place} {folder}, and all beneath it", code(&names.join("/")))
}

fn command(command: &Command, catalog: &Catalog) -> String {
    let name = command.program_path.as_deref().or(command.entry.as_deref()).or(command.program.as_deref());
    let shown = |text: &str| code(&text.replace(PATTERN_HOME, "~"));
    let mut parts: Vec<String> = command.options.iter().map(|it| option(it, command, catalog)).collect();
    for word in command.words.iter().skip(command.depth()) {
        parts.push(match (word.kind, &word.path, word.text.as_deref().unwrap_or("*")) {
            (WordKind::Implied, ..) => continue,
            (_, _, "*") => "any operands".into(),
            (_, Some(path), _) => format!("the path {}", shown(&path.written)),
            (WordKind::Operand, _, text) => format!("the operand {}", shown(text)),
            (_, _, text) => format!("the word {}", shown(text)),
        });
    }
    let with = if parts.is_empty() { String::new() } else { format!(" with {}", parts.join(" and ")) };
    let known = if command.entry.is_some() { "" } else { " (not in the catalog)" };
    format!("{}{known}{with}", shown(name.unwrap_or("*")))
}

/// An option with its value, and its other spellings.
fn option(option: &CommandOption, command: &Command, catalog: &Catalog) -> String {
    let value =
        option.value.as_ref().and_then(Option::as_deref).unwrap_or_default().replace(PATTERN_HOME, "~");
    let gap = if value.is_empty() || option.is_variable() { "" } else { " " };
    let entry = option
        .name
        .depth
        .and_then(|depth| commands::entries(command, catalog).get(usize::from(depth)).copied());
    let others = entry.into_iter().flat_map(|entry| {
        let is_same = |it: &&str| entry.option(it).is_some_and(|other| other.name == option.name.name);
        entry
            .option_spellings()
            .filter(is_same)
            .filter(|it| *it != option.written)
            .map(code)
            .collect::<Vec<_>>()
    });
    let others = others.collect::<Vec<_>>().join(", ");
    let also = if others.is_empty() { others } else { format!(" (or {others})") };
    format!("{}{also}", code(&format!("{}{gap}{value}", option.written)))
}

/// How far beyond its own words it reaches, in the rules that it stands in.
fn reach(run: &RunPattern, list: &List, policy: &Policy) -> Vec<String> {
    let allows = list.rules.iter().any(|id| policy.rules[*id].outcome == Outcome::Verdict(Verdict::Allow));
    let words = run.commands(&policy.catalog).last().map_or(&[][..], |last| &last.words);
    let is_exact = words.iter().any(|word| word.kind == WordKind::Operand)
        && words.last().is_some_and(|last| last.text.as_deref() != Some("*"));
    let operands = if is_exact { "just these operands" } else { "any further operands" };
    let loosening =
        format!("In `allow`: with {operands}, but not what another option or a wrapper such as `sudo` adds.");
    let tightening =
        "In `ask` and `deny`: with any other options and operands, and inside any wrapper.".to_owned();
    [allows.then_some(loosening), list.can_tighten.then_some(tightening)].into_iter().flatten().collect()
}

/// The actions of the pattern's own command. A policy with an error lacks rules, so it gives no verdicts.
fn tried(run: &RunPattern, list: &List, policy: &Policy, is_sound: bool) -> String {
    let trial = Trial::inside(policy, list.rules.first().map_or(Scope::Top, |id| policy.rules[*id].scope));
    let (evaluator, call) = (trial.evaluator(), Call::shell(run.example()));
    let reading = evaluator.read(&call);
    let judgement = evaluator.judge(&call, &reading);
    let actions = reading.actions.iter().zip(&judgement.rulings).take(MOST_LISTED).map(|(action, ruling)| {
        let does = code(&eval::described(action, &reading, &evaluator.site.place));
        let verdict = if is_sound { format!(": **{}**", ruling.verdict()) } else { String::new() };
        format!("\n- {does} ({}, {}){verdict}", action.effect, ruling.grade)
    });
    format!("{}, with default settings:{}", code(&run.example()), actions.collect::<String>())
}
