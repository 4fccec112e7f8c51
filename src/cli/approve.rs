//! `apx approve`.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::failure::{Failure, Outcome};
use super::log::{ago, summary};
use super::output::{self, BOLD, DIM, Format};
use crate::machine::approvals::{Approvals, Pending, VALID_FOR};
use crate::machine::home::Home;
use crate::text::{printable, shortened};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It needs a terminal, so that an agent cannot approve its own call. Nothing approves a `deny`.\n\n\
    Examples:\n  apx approve\n  apx approve 3f2a9c41d07e"
)]
pub struct Arguments {
    /// The id that the refusal named [default: list the calls that wait, and offer the newest]
    id: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let home = Home::from_env()?;
        let (approvals, now) = (Approvals::of(&home), Timestamp::now());
        let has_terminal = io::stdin().is_terminal() && io::stderr().is_terminal();
        let pending = match &self.id {
            Some(id) => approvals.pending(id, now)?.ok_or_else(|| {
                Failure::new(
                    format!("no call waits under the id `{id}`"),
                    "`apx approve` lists those that do",
                )
            })?,
            None => {
                let all = approvals.all_pending(now)?;
                let listed: Vec<Value> = all.iter().map(|it| json!({"id": it.call.id(), "time": it.time, "reason": it.reason, "call": it.call})).collect();
                let rows: Vec<[String; 3]> = all
                    .iter()
                    .map(|it| {
                        [
                            it.call.id(),
                            ago(it.time, now),
                            shortened(&summary(&it.call.tool, &it.call.args), 72).into_owned(),
                        ]
                    })
                    .collect();
                self.format.print(&listed, || {
                    if rows.is_empty() { "No call is waiting.\n".into() } else { output::table(&rows) }
                })?;
                let Some(newest) = all.into_iter().next().filter(|_| has_terminal && !self.format.json)
                else {
                    return Ok(ExitCode::SUCCESS);
                };
                output::diagnostic("\nThe newest:\n");
                newest
            }
        };
        if !has_terminal {
            return Err(Failure::new(
                "only a person can approve a call, and there is no terminal here",
                "run `apx approve` in a terminal of your own",
            ));
        }
        let is_approved =
            output::confirm(&format!("{}Let this exact call through once?", shown(&pending, &home)))?;
        if is_approved {
            approvals.approve(&pending, Timestamp::now())?;
        }
        let approved = format!(
            "Approved. It runs if the agent makes it again within {} minutes.\n",
            VALID_FOR.as_mins()
        );
        self.format.print(&json!({"id": pending.call.id(), "approved": is_approved}), || {
            if is_approved { approved } else { "Not approved.\n".into() }
        })?;
        Ok(if is_approved { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// All of a call: a person must see what they let through. What matters most comes last, beside the question.
fn shown(pending: &Pending, home: &Home) -> String {
    let (call, mut text) = (&pending.call, String::new());
    let mut arguments: Vec<(&String, String)> = call
        .args
        .iter()
        .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
        .collect();
    arguments.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    for (name, value) in arguments {
        _ = writeln!(text, "  {}:", printable(name));
        value
            .split('\n')
            .for_each(|line| _ = writeln!(text, "  {DIM}│{DIM:#} {BOLD}{}{BOLD:#}", printable(line)));
    }
    let agent = call.agent.as_ref().map(|agent| format!(" by {agent}")).unwrap_or_default();
    _ = writeln!(
        text,
        "{}",
        printable(&format!("A call of {}{agent}, in {}", call.tool, home.abbreviate(&call.cwd)))
    );
    text + &format!("It paused: {}\n", printable(&pending.reason))
}
