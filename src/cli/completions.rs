//! `apx completions`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::failure::Outcome;
use super::{Cli, output};
use crate::machine::edit::unwritable;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true), after_help = "Examples:\n  \
    apx completions bash > ~/.local/share/bash-completion/completions/apx\n  \
    apx completions fish > ~/.config/fish/completions/apx.fish\n  \
    apx completions --man ~/.local/share/man/man1")]
pub struct Arguments {
    /// Print the completion script of this shell
    #[arg(group = "what")]
    shell: Option<Shell>,
    /// Write a man page for each command into this folder
    #[arg(long, group = "what", value_name = "FOLDER")]
    man: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if let Some(shell) = self.shell {
            // The generator panics if it cannot write, as on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "apx", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
        if let Some(folder) = self.man {
            fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .map_err(|error| unwritable(&folder, &error))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
