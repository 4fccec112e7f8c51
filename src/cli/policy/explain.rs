//! `apx policy explain`.

use std::process::ExitCode;

use serde::Serialize;
use serde_json::Value;

use super::explanation;
use crate::action::{Call, Grade, RISK_ARGUMENT};
use crate::analysis::explain;
use crate::cli::deciding::{Deciding, grade};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::log::ago;
use crate::cli::output::{self, DIM, Format};
use crate::cli::render;
use crate::eval::{Decision, Stage};
use crate::finding::{Finding, Severity};
use crate::machine::approvals::Approvals;
use crate::machine::checkpoint::fingerprint;
use crate::machine::gate::{Gate, Options};
use crate::machine::home::Home;
use crate::machine::log::{Log, Record};
use crate::policy::Verdict;
use crate::text::printable;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true), after_help = "Nothing is run. The exit code is 0 whatever the verdict.\n\n\
    Examples:\n  apx policy explain 'rm -rf build'\n  apx policy explain --tool write_file --arg path=notes.txt --agent reviewer")]
pub struct Arguments {
    /// A shell line, in quotes
    #[arg(group = "what", value_name = "COMMAND")]
    command: Option<String>,
    /// A call of this tool
    #[arg(long, group = "what")]
    tool: Option<String>,
    /// An argument of that tool; the value is JSON if it reads as JSON, else text
    #[arg(long = "arg", value_name = "KEY=VALUE", requires = "tool", value_parser = argument)]
    arguments: Vec<(String, String)>,
    /// A whole call, as `apx policy eval` takes it
    #[arg(long, group = "what", value_name = "JSON")]
    call: Option<String>,
    /// The newest logged call that paused or was refused
    #[arg(long, group = "what")]
    last: bool,
    /// The logged call whose id starts so, as `apx log` prints it
    #[arg(long, group = "what")]
    id: Option<String>,
    /// The model's own grade of the call: LOW, MEDIUM or HIGH
    #[arg(long, value_name = "LEVEL", value_parser = grade)]
    risk: Option<Grade>,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    format: Format,
}

fn argument(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as KEY=VALUE")
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if self.last || self.id.is_some() {
            return self.logged();
        }
        let mut gate = self.deciding.gate()?;
        let mut call = match (self.command, self.tool, self.call) {
            (Some(line), ..) => Call::shell(line),
            (_, Some(tool), _) => {
                let main = gate.policy().0.catalog.tool(&tool).and_then(|tool| tool.main_argument());
                // A command such as `true`, or a file called `1`, is text all the same.
                let value = |key: &str, text: String| {
                    serde_json::from_str(&text)
                        .ok()
                        .filter(|_| Some(key) != main)
                        .unwrap_or(Value::String(text))
                };
                self.arguments
                    .into_iter()
                    .fold(Call::new(&tool), |call, (key, text)| call.arg(&key, value(&key, text)))
            }
            (.., json) => Call::from_json(json.unwrap_or_default().as_bytes()).map_err(|why| {
                Failure::usage(why, r#"a call looks like {"tool": "run_shell", "args": {"command": "ls"}}"#)
            })?,
        };
        if let Some(grade) = self.risk {
            call = Call { graded: true, ..call.arg(RISK_ARGUMENT, grade.name()) };
        }
        show(&mut gate, &call, None, self.format)?;
        Ok(ExitCode::SUCCESS)
    }

    /// Judges a logged call again, in the project and with the flags that it had, unless others are given.
    fn logged(self) -> Outcome {
        let options = self.deciding.options()?;
        let record = find(&options.home, self.id.as_deref())?;
        let (mode, policy) = (
            options.mode.or(record.pinned_mode.clone()),
            options.policy.or(record.policy.clone().map(Into::into)),
        );
        let call = Call { agent: options.agent.clone().or(record.call.agent.clone()), ..record.call.clone() };
        let mut gate =
            Gate::open(Options { project: Some(record.project.clone().into()), mode, policy, ..options });
        show(&mut gate, &call, Some(&record), self.format)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The record with this id, or with the id that `apx approve` takes; with none, the newest that did not run freely.
fn find(home: &Home, id: Option<&str>) -> Result<Record, Failure> {
    let log = Log::of(home);
    let Some(id) = id.map(str::to_ascii_lowercase) else {
        let help = "the hooks, the proxy and `apx exec` log their calls; `apx log` prints them";
        let newest = log
            .newest(|record| record.verdict != Verdict::Allow)?
            .map_or_else(|| log.newest(|_| true), |stopped| Ok(Some(stopped)))?;
        return newest.ok_or_else(|| Failure::new("no call is logged yet", help));
    };
    let waiting = Approvals::of(home).pending(&id, jiff::Timestamp::now())?;
    let is_it = |record: &Record| {
        record.id.starts_with(&id) || waiting.as_ref().is_some_and(|waiting| waiting.time == record.time)
    };
    log.newest(is_it)?
        .ok_or_else(|| Failure::new(format!("no logged call has the id `{id}`"), "`apx log` prints the ids"))
}

#[derive(Serialize)]
struct Shown<'a, T> {
    #[serde(flatten)]
    now: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    logged: Option<&'a Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_changed: Option<bool>,
}

/// What the log says of a call, and whether the explanation below it can differ.
fn history(record: &Record, now: &Decision, has_changed: bool) -> String {
    let (client, age) = (
        record.call.client.as_ref().map(|client| format!(" of {client}")).unwrap_or_default(),
        ago(record.time, jiff::Timestamp::now()),
    );
    let mut text = format!(
        "{DIM}{}{DIM:#}\n",
        printable(&format!("Call {}{client}, {age}, in {}", record.id, record.project))
    );
    let then = explanation::headline(record.verdict, &record.reason);
    if has_changed {
        text += &format!("{then}The policy or the settings have changed since. Today:\n\n");
    } else if record.verdict != now.verdict || record.cut {
        text += &format!(
            "{then}The files have changed since, or the log does not keep all of the call. Today:\n\n"
        );
    }
    text
}

/// Prints the explanation of a call.
fn show(gate: &mut Gate, call: &Call, logged: Option<&Record>, format: Format) -> std::io::Result<()> {
    let (policy, options, workplace) = gate.workplace(call);
    let agent = call.agent.as_deref().or(options.agent.as_deref()).unwrap_or_default();
    if let Some(dropped) =
        workplace.agent(policy, options, agent).ok().and_then(|(_, agent)| agent.dropped_autonomy())
    {
        output::diagnostic(
            &(render::finding(&Finding { severity: Severity::Warning, ..dropped.clone() }) + "\n"),
        );
    }
    let options = gate.options();
    let file = options
        .policy
        .as_ref()
        .map_or_else(|| options.home.abbreviate(options.home.policy()), |path| path.display().to_string());
    let shown = gate.with_evaluator(call, |evaluator, call| {
        let explained = explain(evaluator, call);
        let policy_changed = logged.map(|record| record.fingerprint != fingerprint(evaluator));
        format.print(&Shown { now: &explained, logged, policy_changed }, || {
            let history =
                logged.map(|record| history(record, &explained.decision, policy_changed == Some(true)));
            history.unwrap_or_default()
                + &explanation::text(&explained, &evaluator.site.place, &evaluator.standing.agent, &file)
        })
    });
    shown.unwrap_or_else(|faults| {
        let decision = Decision::broken(&faults);
        let policy_changed = logged.map(|record| record.gate != Stage::Error);
        format.print(&Shown { now: &decision, logged, policy_changed }, || {
            format!(
                "{}{}\n{}",
                logged
                    .map(|record| history(record, &decision, policy_changed == Some(true)))
                    .unwrap_or_default(),
                explanation::headline(decision.verdict, "every call is denied until this is mended"),
                render::findings(&faults[..faults.len().min(3)])
            )
        })
    })
}
