//! `apx permission`: the mode, `allowed_tools` and the risk gate.

mod change;
mod show;

use clap::{Subcommand, ValueEnum};

use self::change::Scope;
use super::deciding::grade;
use super::failure::Outcome;
use super::output::Format;
use crate::action::Grade;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  apx permission\n  apx permission set permiso --project")]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print the settings that apply here, and where each came from
    #[command(aliases = ["get", "ls"], after_help = "Example:\n  apx permission show --json")]
    Show,
    /// Choose the mode
    #[command(after_help = "Example:\n  apx permission set permiso --project")]
    Set {
        /// `total`, `automatico`, `permiso`, or a mode of your policy
        mode: String,
        #[command(flatten)]
        scope: Scope,
    },
    /// Let tools run unasked in the mode `permiso`
    #[command(after_help = "Example:\n  apx permission allow read_file list_files")]
    Allow(Tools),
    /// Take tools out of `allowed_tools`
    #[command(after_help = "Example:\n  apx permission revoke run_shell")]
    Revoke(Tools),
    /// Turn the risk gate on or off
    #[command(after_help = "Example:\n  apx permission risk on --confirm-at MEDIUM")]
    Risk {
        /// Whether risky calls pause in every mode
        #[arg(ignore_case = true)]
        state: Switch,
        /// The grade from which calls pause: LOW, MEDIUM or HIGH. In `total` only HIGH does
        #[arg(long, value_name = "GRADE", value_parser = grade)]
        confirm_at: Option<Grade>,
        #[command(flatten)]
        scope: Scope,
    },
}

#[derive(Debug, clap::Args)]
struct Tools {
    /// Exact names of tools
    #[arg(required = true, value_name = "TOOL", value_delimiter = ',')]
    tools: Vec<String>,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let format = self.format;
        match self.command.unwrap_or(Command::Show) {
            Command::Show => show::run(format),
            Command::Set { mode, scope } => change::mode(&mode, scope, format),
            Command::Allow(Tools { tools, scope }) => change::tools(&tools, true, scope, format),
            Command::Revoke(Tools { tools, scope }) => change::tools(&tools, false, scope, format),
            Command::Risk { state, confirm_at, scope } => {
                change::risk(state == Switch::On, confirm_at, scope, format)
            }
        }
    }
}
