//! `apx mcp proxy`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitCode};

use super::deciding::Deciding;
use super::failure::{Failure, Outcome};
use super::{output, render};
use crate::machine::files::cause;
use crate::mcp::proxy::Proxy;

const EXAMPLE: &str =
    "Example:\n  apx mcp proxy --name files -- npx -y @modelcontextprotocol/server-filesystem .";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Start a stdio server, and gate each tool call that a client sends it
    #[command(after_help = EXAMPLE)]
    Proxy {
        /// The server's name in rules, as in `allow mcp "SERVER/search"`
        #[arg(long, value_name = "SERVER", value_parser = server_name)]
        name: String,
        #[command(flatten)]
        deciding: Deciding,
        /// The server's program and its arguments
        #[arg(last = true, required = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
}

fn server_name(name: &str) -> Result<String, &'static str> {
    let is_plain =
        !name.trim().is_empty() && !name.contains(|c: char| c == '/' || c == '*' || c.is_control());
    if is_plain { Ok(name.into()) } else { Err("use a word with no `/` or `*`, such as `tracker`") }
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let Command::Proxy { name, deciding, command } = self.command;
        let gate = deciding.gate()?;
        // The server still starts, so that a client need not be restarted once the policy is mended.
        render::report(gate.policy().1);
        let mut words = command.into_iter();
        let program = words.next().unwrap_or_default();
        let proxy = Proxy { name, gate, warn: |message| output::warning(message, "") };
        let status = proxy.run(process::Command::new(&program).args(words)).map_err(|error| {
            let message = format!("cannot run `{}`: {}", program.display(), cause(&error));
            Failure::new(message, "after `--`, give the command that starts the server without apx")
        })?;
        // As a shell reports it.
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}
