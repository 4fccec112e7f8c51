//! `apx policy eval`.

use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::action::Call;
use crate::cli::deciding::Deciding;
use crate::cli::failure::Outcome;
use crate::cli::output::{self, Format};
use crate::cli::render;
use crate::eval::{Decision, Stage};
use crate::limits;
use crate::machine::gate::Gate;

#[derive(Debug, clap::Args)]
#[command(after_help = "Edits to the policy, the config and the cards are seen on the next call.\n\n\
    Example:\n  echo '{\"id\": 1, \"tool\": \"run_shell\", \"args\": {\"command\": \"ls\"}}' | apx policy eval")]
pub struct Arguments {
    /// Write each decision to the log
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    _always_json: Format,
}

#[derive(Default, Deserialize)]
struct Header<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    decision: &'a Decision,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let mut gate = Gate::open(self.deciding.options()?);
        if io::stdin().is_terminal() {
            output::diagnostic(
                "Reading one JSON call a line; Ctrl-D ends. To ask about one command, use `apx policy explain`.\n",
            );
        }
        let (mut input, mut output) =
            (BufReader::with_capacity(1 << 16, io::stdin().lock()), BufWriter::new(io::stdout().lock()));
        let (mut line, mut has_failed) = (Vec::new(), false);
        while input.by_ref().take(limits::CALL_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
            let is_too_long = line.len() > limits::CALL_BYTES;
            if is_too_long && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                let header: Header<'_> = if is_too_long {
                    Header::default()
                } else {
                    serde_json::from_slice(text).unwrap_or_default()
                };
                let decision = match Call::from_json(text) {
                    Ok(call) => {
                        gate.refresh(&call);
                        if self.log { logged(&mut gate, &call) } else { gate.decide(&call) }
                    }
                    Err(why) => Decision::fault(&why),
                };
                has_failed |= decision.gate == Stage::Error;
                serde_json::to_writer(&mut output, &Answer { id: header.id, decision: &decision })
                    .map_err(io::Error::from)?;
                output.write_all(b"\n")?;
            }
            // Whoever has sent another whole line is not waiting for this answer yet.
            if !input.buffer().contains(&b'\n') {
                output.flush()?;
            }
            line.clear();
            line.shrink_to(1 << 20);
        }
        output.flush()?;
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn logged(gate: &mut Gate, call: &Call) -> Decision {
    let passage = gate.watch(call);
    let decision = passage.decision.clone();
    render::report(passage.record(None).err().as_slice());
    decision
}
