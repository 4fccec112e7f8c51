//! Finds out whether a client's calls really pass through apx.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde::Serialize;
use serde_json::json;

use super::settings::{Entry, Settings};
use super::{Client, command, guard, switches};
use crate::action::Call;
use crate::finding::Finding;
use crate::machine::files::cause;
use crate::machine::gate::{Gate, Options};
use crate::machine::home::Home;
use crate::text::shortened;

/// One thing that was looked at.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// What about: `installed`, `answers`, `trust`, `switches` or `risk-gate`.
    pub check: &'static str,
    /// How it went.
    pub result: Health,
    /// What was found.
    pub message: String,
    /// What to do about it; may be empty.
    pub help: String,
}

/// How a check went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// All is well.
    Ok,
    /// The hook works, but guards less than it could.
    Warning,
    /// Calls get past the hook, or none does.
    Failed,
}

impl Check {
    pub(super) fn passed(check: &'static str, message: impl Into<String>) -> Self {
        Self { check, result: Health::Ok, message: message.into(), help: String::new() }
    }

    pub(super) fn warning(check: &'static str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { result: Health::Warning, help: help.into(), ..Self::passed(check, message) }
    }

    pub(super) fn failed(check: &'static str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { result: Health::Failed, ..Self::warning(check, message, help) }
    }
}

/// Looks at the hook as the client would meet it in `folder`. This runs the installed command.
pub fn examine(settings: &Settings, home: &Home, folder: &Path) -> Result<Vec<Check>, Finding> {
    let entries = settings.entries()?;
    let mut checks = vec![installed(settings, &entries, home)];
    checks.extend(entries.first().map(|entry| answers(settings.client, &entry.command, folder)));
    checks.extend(obstacles(settings, &entries, home, folder));
    Ok(checks)
}

/// The checks that need nothing run: what makes the client skip the hook, and what makes the hook let more through.
pub fn obstacles(settings: &Settings, entries: &[Entry], home: &Home, folder: &Path) -> Vec<Check> {
    let mut checks = switches::switched_off(settings, entries, folder, home);
    if settings.client == Client::Codex && !entries.is_empty() {
        checks.push(switches::codex_trust(settings, entries));
    }
    let is_on = Gate::open(Options::new(home.clone(), folder))
        .with_evaluator(&Call::default(), |evaluator, _| {
            evaluator.standing.modes.iter().any(|held| held.settings.risk_gate)
        });
    checks.extend(is_on.ok().map(|is_on| match is_on {
        true => Check::passed("risk-gate", "the risk gate is on"),
        false => Check::warning(
            "risk-gate",
            "the risk gate is off, so a call graded HIGH runs if the mode allows it",
            "run `apx permission risk on`",
        ),
    }));
    checks
}

fn installed(settings: &Settings, entries: &[Entry], home: &Home) -> Check {
    let (client, file) = (settings.client, home.abbreviate(&settings.path));
    let covers = |event: &str| entries.iter().any(|entry| entry.event == event && entry.is_for_every_tool());
    let fault = if entries.is_empty() {
        format!("the hook is not installed in {file}")
    } else if let Some((_, event)) = client.events().iter().find(|(_, event)| !covers(event)) {
        format!("{file} does not call the hook on `{event}` for every tool")
    } else if entries.iter().any(|entry| entry.handler["async"] == true) {
        format!("the hook in {file} is `async`, so no call waits for its answer")
    } else if entries.iter().any(|entry| !entry.command.ends_with(&command::fallback(client))) {
        format!("the hook in {file} lacks the fallback that blocks a call when apx cannot start")
    } else {
        return Check::passed("installed", format!("the hook is installed in {file}"));
    };
    Check::failed("installed", fault, format!("run `apx hook install {}`", client.name()))
}

/// The command must refuse nonsense in apx's words, and answer a call that does nothing.
fn answers(client: Client, command: &str, folder: &Path) -> Check {
    let tool = match client {
        Client::ClaudeCode => "StructuredOutput",
        Client::Codex => "request_user_input",
        Client::Gemini => "complete_task",
    };
    let call = json!({"tool_name": tool, "tool_input": {}, "cwd": folder.to_string_lossy()});
    let said = |output: &Output| {
        shortened(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it says nothing"), 400)
            .into_owned()
    };
    let reinstall = format!("run `apx hook install {}`", client.name());
    match run(command, "?", folder)
        .and_then(|nonsense| Ok((nonsense, run(command, &call.to_string(), folder)?)))
    {
        Err(error) => Check::failed("answers", format!("cannot run the hook: {}", cause(&error)), reinstall),
        Ok((nonsense, _))
            if nonsense.status.code() != Some(guard::BLOCK)
                || !said(&nonsense).starts_with(guard::BLOCKED) =>
        {
            Check::failed(
                "answers",
                format!("the hook's command does not start apx: {}", said(&nonsense)),
                reinstall,
            )
        }
        Ok((_, call)) if !call.status.success() => {
            let reason = said(&call).replacen(guard::BLOCKED, "", 1);
            Check::failed("answers", format!("the hook blocks every call: {reason}"), "")
        }
        Ok(_) => Check::passed("answers", "it answers a call, and blocks input that it cannot read"),
    }
}

fn run(command: &str, input: &str, folder: &Path) -> io::Result<Output> {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", command])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = shell.spawn()?;
    // A command that is broken may end before it reads, and its own words say more than that.
    child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    child.wait_with_output()
}
