//! `apx exec`.

mod progress;
mod prompt;
mod terminal;

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use self::terminal::Terminal;
use super::deciding::Deciding;
use super::failure::{Failure, Outcome};
use super::output::Format;
use crate::agent::limits::TURNS;
use crate::agent::{CallRecord, Choices, Session, Stop};
use crate::limits;
use crate::machine::files::decode;
use crate::machine::gate::{Gate, Options};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Progress goes to stderr, and the reply to stdout. A call that pauses asks you; with no terminal, or with\n\
    APX_UNATTENDED=1, it does not run and waits for `apx approve`.\n\n\
    Examples:\n  apx exec --model ollama:qwen3 'list the TODOs in src'\n  git diff | apx exec -a reviewer"
)]
pub struct Arguments {
    /// What to do; with none, or `-`, it is read from stdin
    prompt: Option<String>,
    /// Use this model in place of the cards' and the config's
    #[arg(long, value_name = "ENGINE:NAME")]
    model: Option<String>,
    /// How freely the model samples, from 0 to 2
    #[arg(long, value_name = "NUMBER", value_parser = temperature)]
    temperature: Option<f64>,
    /// The most tokens in one reply
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The most replies in the whole run
    #[arg(long, value_name = "COUNT", default_value_t = TURNS, value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: u32,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    format: Format,
}

/// The JSON of a run.
#[derive(Serialize)]
struct Report<'a> {
    reply: Option<&'a str>,
    calls: &'a [CallRecord],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=2.0).contains(number)).ok_or("use a number from 0 to 2")
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let prompt = prompt(self.prompt)?;
        let mut options = self.deciding.gate()?.options().clone();
        // Each call names its own agent, and no folder that a model names may choose another project.
        let agent = options.agent.take();
        let gate = Gate::open(Options { project: Some(options.folder.clone()), ..options });
        let (model, temperature) = (self.model, self.temperature);
        let choices =
            Choices { model, temperature, most_tokens: self.max_tokens, most_turns: self.max_turns };
        let mut terminal = Terminal::find();
        let mut session = Session::new(gate, choices, &mut terminal).map_err(failure)?;
        let ending = session.run(agent.as_deref(), &prompt);
        let reply = match &ending {
            Ok(text) | Err(Stop::CutOff(text)) => Some(text.as_str()),
            Err(_) => None,
        };
        let report =
            Report { reply, calls: session.calls(), error: ending.as_ref().err().map(Stop::message) };
        self.format.print(&report, || match reply.map(str::trim_end) {
            Some(reply) if io::stdout().is_terminal() => progress::lines(reply, ""),
            Some(reply) => format!("{reply}\n"),
            None => String::new(),
        })?;
        ending.map(|_| ExitCode::SUCCESS).map_err(failure)
    }
}

fn prompt(given: Option<String>) -> Result<String, Failure> {
    let help = "give it in quotes, as in `apx exec 'list the TODOs in src'`, or pipe it in";
    let prompt = match given {
        Some(prompt) if prompt != "-" => prompt,
        None if io::stdin().is_terminal() => return Err(Failure::usage("there is no prompt", help)),
        _ => {
            let mut bytes = Vec::new();
            if io::stdin().take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > limits::FILE_BYTES {
                let message = format!("the prompt is longer than {} MiB", limits::FILE_BYTES >> 20);
                return Err(Failure::new(message, "put it in a file, and name that in the prompt"));
            }
            let text = decode(Path::new("stdin"), &bytes)
                .map_err(|fault| Failure::new(fault.message, fault.help))?;
            text.text.clone()
        }
    };
    if prompt.trim().is_empty() { Err(Failure::usage("the prompt is empty", help)) } else { Ok(prompt) }
}

fn failure(stop: Stop) -> Failure {
    match stop {
        Stop::Faults(faults) => faults.into(),
        Stop::Failed { message, help } => Failure::new(message, help),
        Stop::CutOff(_) => Failure::new(stop.message(), "allow more with `--max-tokens`, or ask for less"),
    }
}
