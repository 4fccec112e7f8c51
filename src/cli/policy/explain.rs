//! `apx policy explain`.

use std::process::ExitCode;

use serde_json::Value;

use super::explanation;
use crate::action::{Call, Grade, RISK_ARGUMENT};
use crate::analysis::explain;
use crate::cli::deciding::{Deciding, grade};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::cli::render;
use crate::eval::Decision;
use crate::finding::{Finding, Severity};
use crate::machine::gate::Gate;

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
        show(&mut gate, &call, self.format)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints the explanation of a call.
fn show(gate: &mut Gate, call: &Call, format: Format) -> std::io::Result<()> {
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
        format.print(&explained, || {
            explanation::text(&explained, &evaluator.site.place, &evaluator.standing.agent, &file)
        })
    });
    shown.unwrap_or_else(|faults| {
        let decision = Decision::broken(&faults);
        format.print(&decision, || {
            format!(
                "{}\n{}",
                explanation::headline(decision.verdict, "every call is denied until this is mended"),
                render::findings(&faults[..faults.len().min(3)])
            )
        })
    })
}
