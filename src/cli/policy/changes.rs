//! A comparison of two policies in words: each changed line, with its examples below it.

use std::path::Path;

use super::explanation::style;
use crate::action::Call;
use crate::analysis::diff::{Changed, Config, Diff, Difference, Direction, Line};
use crate::cli::output::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::machine::home::Home;
use crate::text::{printable, shortened};

/// Examples that are shown for one line. `--json` has them all.
const MOST_EXAMPLES: usize = 6;

/// All that was found, and then the summary.
pub fn text(diff: &Diff, home: &Home) -> String {
    let mut text = String::new();
    for (heading, colour, entries) in [("Wider", RED, &diff.wider), ("Narrower", GREEN, &diff.narrower)] {
        if !entries.is_empty() {
            text += &format!("{colour}{heading}{colour:#}\n");
        }
        for examples in by_line(entries) {
            text += &changed(examples[0].change.as_ref(), home);
            for (at, entry) in examples.iter().enumerate().take(MOST_EXAMPLES) {
                text += &example(entry);
                let rules = |entry: &Difference| (entry.old_rule.clone(), entry.new_rule.clone());
                if examples
                    .get(at + 1)
                    .filter(|_| at + 1 < MOST_EXAMPLES)
                    .is_none_or(|next| rules(next) != rules(entry))
                {
                    text += &deciding_rules(entry, home);
                }
            }
            if examples.len() > MOST_EXAMPLES {
                text += &format!(
                    "      {DIM}and {} more, which --json lists{DIM:#}\n",
                    examples.len() - MOST_EXAMPLES
                );
            }
            text.push('\n');
        }
    }
    if !diff.undecided.is_empty() {
        text += &format!("{YELLOW}Undecided{YELLOW:#}\n");
    }
    for open in &diff.undecided {
        let direction = if open.direction == Direction::Wider { "wider" } else { "narrower" };
        text +=
            &format!("{}      may be {direction}: {}\n\n", changed(open.change.as_ref(), home), open.reason);
    }
    text + &summary(diff)
}

fn by_line(entries: &[Difference]) -> impl Iterator<Item = &[Difference]> {
    entries.chunk_by(|one, other| one.change == other.change)
}

fn summary(diff: &Diff) -> String {
    let (wider, narrower) = (by_line(&diff.wider).count(), by_line(&diff.narrower).count());
    let is_shown = |mode: &&String| diff.wider.iter().any(|entry| entry.mode.as_ref() == Some(mode));
    let quiet_modes = diff.new_modes.iter().filter(|mode| !is_shown(mode));
    let modes: String = quiet_modes
        .map(|mode| format!("new mode `{}`, compared with the one that it extends\n", printable(mode)))
        .collect();
    modes
        + &match (wider, narrower, diff.undecided.len()) {
            (0, 0, 0) if diff.new_modes.is_empty() => {
                format!("{GREEN}no change{GREEN:#}: every call gets the same verdict\n")
            }
            (0, 0, 0) => {
                format!("{GREEN}nothing wider{GREEN:#}: every call gets the same verdict in the old modes\n")
            }
            (0, _, 0) => format!(
                "{GREEN}only tightens{GREEN:#}: {narrower} narrower, and no call gets a looser verdict\n"
            ),
            (0, _, open) => {
                format!("{YELLOW}undecided{YELLOW:#}: 0 wider, {narrower} narrower, {open} undecided\n")
            }
            (_, _, open) => {
                format!("{RED}loosens{RED:#}: {wider} wider, {narrower} narrower, {open} undecided\n")
            }
        }
}

fn place(line: &Line, home: &Home) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let inside = Path::new(&line.file).strip_prefix(here).map(|path| path.display().to_string());
    format!("{}:{}", printable(&inside.unwrap_or_else(|_| home.abbreviate(&line.file))), line.line)
}

fn changed(change: Option<&Changed>, home: &Home) -> String {
    let Some(Changed { added, line }) = change else {
        return format!("  {BOLD}the policy as a whole{BOLD:#}\n");
    };
    let (sign, text) = (if *added { '+' } else { '-' }, shortened(&line.text, 100));
    format!("  {BOLD}{sign} {}{BOLD:#}  {DIM}{}{DIM:#}\n", printable(&text), place(line, home))
}

fn example(entry: &Difference) -> String {
    let Difference { call, old, new, .. } = entry;
    let mut circumstances = vec![match entry.modes.as_slice() {
        [] => "with no --mode".to_owned(),
        modes => format!("in {}", modes.join(", ")),
    }];
    let named =
        [("as", &call.agent), ("at", &call.cwd), ("from", &call.client), ("called", &call.client_tool)];
    circumstances
        .extend(named.iter().filter_map(|(word, value)| Some(format!("{word} {}", value.as_ref()?))));
    circumstances.extend(call.graded.then(|| "with no grade from the model".into()));
    circumstances.extend(entry.config.iter().flat_map(settings));
    let (from, to) = (style(*old), style(*new));
    format!(
        "      {from}{old:5}{from:#} -> {to}{new:5}{to:#}  {}  {DIM}{}{DIM:#}\n",
        printable(&call_text(call)),
        printable(&circumstances.join("; "))
    )
}

fn call_text(call: &Call) -> String {
    match call.args.get("command").and_then(|line| line.as_str()) {
        Some(line) if call.args.len() == 1 && *call.tool == Call::shell("").tool => line.into(),
        _ => call.args.iter().fold(call.tool.clone(), |text, (name, value)| format!("{text} {name}={value}")),
    }
}

fn settings(config: &Config) -> Vec<String> {
    let mode = config.policy_mode.as_ref().or(config.permission_mode.as_ref());
    let mut settings: Vec<String> = mode.iter().map(|mode| format!("baseline {mode}")).collect();
    settings.extend(config.allowed_tools.iter().map(|tool| format!("{tool} in allowed_tools")));
    settings.extend(config.security_risk.map(|gate| match (gate.enabled, gate.confirm_unknown) {
        (false, _) => "risk gate off".into(),
        (true, true) => format!("confirm_at {}", gate.confirm_at),
        (true, false) => format!("confirm_at {}, confirm_unknown off", gate.confirm_at),
    }));
    settings
}

/// The rules behind an example's verdicts, but for the changed one.
fn deciding_rules(entry: &Difference, home: &Home) -> String {
    let own = entry.change.as_ref().map(|change| &change.line);
    let rules = [("was", &entry.old_rule), ("now", &entry.new_rule)].into_iter();
    let shown =
        rules.filter_map(|(word, rule)| Some((word, rule.as_ref().filter(|rule| Some(*rule) != own)?)));
    let mut text: String = shown
        .map(|(word, rule)| {
            let statement = shortened(rule.text.split(" because ").next().unwrap_or_default(), 70);
            format!("        {DIM}{word}: {}  {}{DIM:#}\n", printable(&statement), place(rule, home))
        })
        .collect();
    text.extend(entry.is_new_mode.then(|| format!("        {DIM}was: no such mode{DIM:#}\n")));
    text
}
