//! `apx log`.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::failure::Outcome;
use super::output::{self, DIM, Format};
use super::policy::explanation::style;
use super::render;
use crate::action::{Catalog, RISK_ARGUMENT};
use crate::machine::home::Home;
use crate::machine::log::{self, Log, Record};
use crate::policy::Verdict;
use crate::text::{printable, shortened};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "With --json, each decision is one line.\n\nExamples:\n  apx log --paused\n  apx log --all --json"
)]
pub struct Arguments {
    /// How many of the newest decisions to print
    #[arg(long, short = 'n', default_value_t = 20, value_name = "COUNT")]
    limit: usize,
    /// Print all of them
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Only the calls that paused or were refused
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let log = Log::of(&Home::from_env()?);
        let is_wanted = |record: &Record| !self.paused || record.verdict != Verdict::Allow;
        let (mut stdout, now, mut printed) = (BufWriter::new(anstream::stdout().lock()), Timestamp::now(), 0);
        let mut print = |record: &Record| {
            printed += 1;
            if self.format.json {
                writeln!(stdout, "{}", serde_json::to_string(record).map_err(io::Error::from)?)
            } else {
                writeln!(stdout, "{}", line(record, now))
            }
        };
        if self.all {
            for record in log.records()? {
                match record {
                    Ok(record) if is_wanted(&record) => print(&record)?,
                    Ok(_) => {}
                    Err(skipped) => render::report(&[skipped]),
                }
            }
        } else {
            let mut newest = VecDeque::new();
            log.newest(|record| {
                if is_wanted(record) && newest.len() < self.limit {
                    newest.push_front(record.clone());
                }
                newest.len() >= self.limit
            })?;
            newest.iter().try_for_each(&mut print)?;
        }
        stdout.flush()?;
        if printed == 0 && !self.format.json {
            output::diagnostic(
                "Nothing is logged yet. The hooks, the proxy and `apx exec` log their decisions.\n",
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn line(record: &Record, now: Timestamp) -> String {
    let outcome = match record.outcome {
        Some(log::Outcome::Approved) => " (approved)",
        Some(log::Outcome::Refused) => " (refused)",
        Some(log::Outcome::Unattended) => " (nobody to ask)",
        Some(log::Outcome::Ran) | None => "",
    };
    let who: Vec<&str> =
        [&record.call.client, &record.call.agent].into_iter().flatten().map(String::as_str).collect();
    let (id, age, style) = (printable(&record.id), ago(record.time, now), style(record.verdict));
    let call = summary(&record.call.tool, &record.call.args);
    format!(
        "{DIM}{id} {age:>10}{DIM:#}  {style}{:<5}{style:#} {}{outcome}  {DIM}{}{DIM:#}",
        record.verdict,
        printable(&shortened(&call, 72)),
        printable(&who.join("/"))
    )
}

/// A call in a few words: its shell line, or its tool with what that is aimed at.
pub fn summary(tool: &str, args: &Map<String, Value>) -> String {
    let known = Catalog::default().tool(tool);
    let text = |name: Option<&str>| args.get(name?)?.as_str();
    match (
        text(known.and_then(|tool| tool.line_argument())),
        text(known.and_then(|tool| tool.main_argument())),
        text(Some("mcp")).zip(text(Some("tool"))),
    ) {
        (Some(line), ..) => line.to_owned(),
        (_, Some(target), _) => format!("{tool} {target}"),
        (.., Some((server, remote))) => format!("{tool} {server}/{remote}"),
        _ => format!(
            "{tool} {}",
            Value::from_iter(
                args.iter()
                    .filter(|(name, _)| *name != RISK_ARGUMENT)
                    .map(|(name, value)| (name.clone(), value.clone()))
            )
        ),
    }
}

/// How long ago something was, roughly.
pub fn ago(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds} s ago"),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} d ago", seconds / 86_400),
    }
}
