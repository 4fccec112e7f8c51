//! The question about a paused call.

use anstyle::{AnsiColor, Style};
use serde_json::Value;

use super::progress::{lines, title};
use super::terminal::Terminal;
use crate::agent::{Answer, Pause};
use crate::cli::output::{BOLD, DIM, YELLOW};
use crate::text::printable;

/// The arguments that a diff shows better.
const IN_DIFF: [&str; 3] = ["content", "search", "replace"];
const CHOOSE: &str = "Run it? ";

/// Asks until there is an answer. `None` if the input ends.
pub fn ask(terminal: &mut Terminal, pause: &Pause<'_>) -> Option<Answer> {
    let mut question = format!("\n{}\n{}{CHOOSE}", call(pause), choices(pause));
    loop {
        let typed = terminal.read_line(&question)?;
        let (key, word) = typed.split_once(char::is_whitespace).unwrap_or((&typed, ""));
        question = format!("Type one of the letters above, then Enter. {CHOOSE}");
        match (key.to_lowercase().trim_end_matches([',', ':']), word.trim()) {
            ("y" | "yes" | "once", "") => return Some(Answer::Once),
            ("r", "") => return Some(Answer::ThisRun),
            ("a" | "always", "") if pause.remedy.lines.is_empty() => {}
            ("a" | "always", "") if pause.remedy.is_wide => {
                let sure =
                    terminal.read_line("That allows much more than this call. Type `yes` to add it: ")?;
                if sure.eq_ignore_ascii_case("yes") {
                    return Some(Answer::Always);
                }
                question = format!("Nothing was added. {CHOOSE}");
            }
            ("a" | "always", "") => return Some(Answer::Always),
            ("n" | "no", word) => return Some(Answer::No(word.to_owned())),
            _ => {}
        }
    }
}

/// All of the call, and then why it pauses. Nothing is shortened: a person answers for what they saw.
fn call(pause: &Pause<'_>) -> String {
    let Pause { call, decision, .. } = pause;
    let step = call.step_of.as_ref().map(|tool| format!(", as a step of {tool}")).unwrap_or_default();
    let mut text = format!("{YELLOW}paused{YELLOW:#}   {}{step}\n", title(call));
    let is_in_diff = |name: &str| pause.diff.is_some() && IN_DIFF.contains(&name);
    for (name, value) in call.args.iter().filter(|(name, _)| !is_in_diff(name)) {
        text += &match value {
            Value::String(value) if value.contains('\n') => field(name, "") + &lines(value, "    │ "),
            Value::String(value) => field(name, value),
            value => field(name, &value.to_string()),
        };
    }
    for line in pause.diff.iter().flat_map(|diff| diff.split_terminator('\n')) {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => DIM,
            _ => Style::new(),
        };
        text += &format!("{style}{}{style:#}", lines(line, "    "));
    }
    text += &format!("\n  {BOLD}{}{BOLD:#}\n", printable(&decision.reason));
    let held = pause.caller.map(|caller| format!(", for its caller, {caller}")).unwrap_or_default();
    text += &field(
        "mode",
        &format!("{}{held}; risk {}", decision.mode.as_deref().unwrap_or_default(), decision.risk),
    );
    if let Some(rule) = &decision.rule {
        text += &field("rule", &format!("{}:{}", rule.file, rule.line));
        text += &lines(pause.rule.unwrap_or_default(), "    ");
    }
    text
}

fn field(name: &str, value: &str) -> String {
    format!("  {DIM}{}:{DIM:#} {}\n", printable(name), printable(value))
}

fn choices(pause: &Pause<'_>) -> String {
    let choice = |key: char, what: &str| format!("  {BOLD}{key}{BOLD:#}  {}\n", printable(what));
    let covered =
        if pause.lines_for_this_run().is_empty() { "this very call" } else { "what the lines below allow" };
    let remedy = pause.remedy;
    let always = if remedy.lines.is_empty() {
        let why = remedy.obstacle.as_deref().unwrap_or("no rule would allow just this");
        format!("  {DIM}-  not always: {}{DIM:#}\n", printable(why))
    } else {
        let wide = if remedy.is_wide { ", which allows much more than this call" } else { "" };
        choice('a', &format!("always, by adding this to {}{wide}:", pause.policy))
            + &lines(&remedy.lines.join("\n"), "       ")
    };
    [
        choice('y', "yes, once"),
        choice('r', &format!("for the rest of this run: {covered}")),
        always,
        choice('n', "no; what you type after the n goes to the model"),
    ]
    .concat()
}
