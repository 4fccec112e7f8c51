//! `apx lsp`.

use std::io;
use std::process::ExitCode;

use super::failure::{Failure, Outcome};
use crate::lsp::{self, Ending};
use crate::machine::home::Home;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "An editor starts it, and speaks the Language Server Protocol on its standard streams.\n\nExample, in Helix's languages.toml:\n  [language-server.apx]\n  command = \"apx\"\n  args = [\"lsp\"]"
)]
pub struct Arguments {
    /// Use the standard streams, as it always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        match lsp::serve(Home::from_env()?, io::stdin(), io::stdout().lock())? {
            Ending::ShutDown => Ok(ExitCode::SUCCESS),
            Ending::Left => Err(Failure::new("the editor left without a `shutdown` request", "")),
            Ending::Garbled(why) => Err(Failure::new(
                format!("cannot read the editor's message: {why}"),
                "`apx lsp` is for an editor to start; to check a file by hand, run `apx policy check FILE`",
            )),
        }
    }
}
