//! A run as it goes, a line or two for each call.

use std::io::{self, IsTerminal};

use serde_json::Value;

use crate::action::Call;
use crate::agent::{CallRecord, Event, Fate};
use crate::cli::output::{self, BOLD, DIM, GREEN, RED, YELLOW};
use crate::cli::render;
use crate::finding::{Finding, Severity};
use crate::machine::mask;
use crate::text::{printable, shortened};

/// The arguments that say what a call is about.
const TELLING: [&str; 7] = ["command", "pattern", "path", "url", "agent", "mcp", "tool"];

/// An event, styled for stderr.
pub fn text(event: &Event<'_>) -> String {
    match event {
        // Only somebody who watches needs to know what the silence is about.
        Event::Started(..) if !io::stderr().is_terminal() => String::new(),
        Event::Started(agent, model) => {
            let agent = agent.map(|agent| format!(" as {agent}")).unwrap_or_default();
            format!("{DIM}{}{DIM:#}\n", printable(&format!("asking   {model}{agent}")))
        }
        Event::Said(text) => format!("{DIM}{}{DIM:#}", lines(text.trim(), "│ ")),
        Event::Settled(record) => settled(record),
        Event::Failed(why) => {
            format!(
                "  {RED}failed:{RED:#} {}\n",
                printable(&shortened(why.lines().next().unwrap_or_default(), 300))
            )
        }
        Event::Retrying(why, wait) => {
            let message = format!("{why}; trying again in {:.1} s", wait.as_secs_f64());
            output::labelled(YELLOW, "warning", &message, "")
        }
        Event::Warning(fault) => {
            render::finding(&Finding { severity: Severity::Warning, ..(*fault).clone() })
        }
    }
}

/// Text of several lines, each after `margin`. Tabs stay, and all else that a terminal would obey is spelt out.
pub fn lines(text: &str, margin: &str) -> String {
    let line =
        |line: &str| format!("{margin}{}\n", line.split('\t').map(printable).collect::<Vec<_>>().join("\t"));
    text.split_terminator('\n').map(line).collect()
}

/// The tool of a call, after its agent if it has one.
pub fn title(call: &Call) -> String {
    let agent = call.agent.as_deref().map(|agent| format!("{}: ", printable(agent))).unwrap_or_default();
    format!("{agent}{BOLD}{}{BOLD:#}", printable(&shortened(&call.tool, 60)))
}

fn settled(CallRecord { call, reason, outcome, approval, .. }: &CallRecord) -> String {
    let (style, word) = match outcome {
        Fate::Ran => (GREEN, "allowed"),
        Fate::Approved => (GREEN, "approved"),
        Fate::Refused => (YELLOW, "refused"),
        Fate::Unattended => (YELLOW, "paused"),
        Fate::Denied => (RED, "denied"),
        Fate::Invalid => (RED, "invalid"),
    };
    let about: Vec<&str> =
        TELLING.iter().filter_map(|name| call.args.get(*name).and_then(Value::as_str)).collect();
    // This often ends up in the log of a CI job.
    let about = mask::credentials(&about.join(" ")).into_owned();
    let line = format!("{style}{word:<8}{style:#} {} {}", title(call), printable(&shortened(&about, 200)));
    let mut text = format!("{}\n", line.trim_end());
    if matches!(outcome, Fate::Unattended | Fate::Denied | Fate::Invalid) {
        text += &format!("  {}\n", printable(reason));
    }
    let help = approval
        .as_ref()
        .map(|id| format!("nobody can be asked; `apx approve {id}` lets this call through once"));
    text + &output::help_line(&help.unwrap_or_default())
}
