//! The gate as a hook of Claude Code, Codex or Gemini CLI: a process that reads one call and answers it.

pub mod settings;
pub mod status;

mod answer;
mod client;
mod command;
mod decide;
mod guard;
mod mcp_name;
mod mended_paths;
mod request;
mod splice;
mod switches;
mod terminal;

use std::io::{self, Read};
use std::path::PathBuf;
use std::process;

pub use self::client::{Client, Event};
use self::request::Request;
use crate::action::Call;
use crate::limits;
use crate::machine::files::cause;

/// A hook, as its command line sets it up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// Who calls it.
    pub client: Client,
    /// A policy file in place of the machine's.
    pub policy: Option<PathBuf>,
    /// A mode in place of the baseline.
    pub mode: Option<String>,
    /// The agent that the client's session is.
    pub agent: Option<String>,
    /// Whether to answer only where a rule of the user's or the floor decides.
    pub defer: bool,
}

/// The call that a client's input to its hook stands for, or why there is none.
pub fn call_in(client: Client, input: &[u8]) -> Result<Call, String> {
    Request::parse(client, input).map(|request| request.call)
}

impl Hook {
    /// A hook with no options.
    pub fn of(client: Client) -> Self {
        Self { client, policy: None, mode: None, agent: None, defer: false }
    }

    /// Answers the call on stdin and ends the process: with 0 if the client has its answer, else with 2 and the
    /// reason on stderr, which is the one refusal that every client honours.
    pub fn serve(self) -> ! {
        match guard::arm().and_then(|()| self.answer()) {
            Ok(()) => process::exit(0),
            Err(reason) => guard::block(&reason),
        }
    }

    fn answer(self) -> Result<(), String> {
        let mut input = Vec::with_capacity(16 << 10);
        io::stdin()
            .take(limits::CALL_BYTES as u64 + 1)
            .read_to_end(&mut input)
            .map_err(|error| format!("cannot read the call: {}", cause(&error)))?;
        let request = Request::parse(self.client, &input)?;
        self.decide(&request)?.deliver(request.client, request.event)
    }
}
