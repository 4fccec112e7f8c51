//! The flags of the commands that decide.

use std::path::PathBuf;

use super::context::working_folder;
use super::failure::Failure;
use crate::action::Grade;
use crate::machine::gate::{Gate, Options};
use crate::machine::home::Home;
use crate::machine::workplace::unknown_mode_flag;
use crate::text::one_of;

/// `--policy`, `--mode` and `--agent`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Deciding {
    /// Use this policy in place of the machine's
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Use this mode in place of the baseline; an agent's own can then only tighten
    #[arg(long)]
    pub mode: Option<String>,
    /// The calling agent
    #[arg(long, short = 'a', value_name = "SLUG")]
    pub agent: Option<String>,
}

impl Deciding {
    /// The options of a gate in the working folder.
    pub fn options(self) -> Result<Options, Failure> {
        let Self { policy, mode, agent } = self;
        Ok(Options { policy, mode, agent, ..Options::new(Home::from_env()?, working_folder()?) })
    }

    /// A gate in the working folder. A `--mode` that a sound policy does not have is wrong usage.
    pub fn gate(self) -> Result<Gate, Failure> {
        let gate = Gate::open(self.options()?);
        match (gate.policy(), &gate.options().mode) {
            ((policy, []), Some(mode)) if policy.mode(mode).is_none() => {
                let fault = unknown_mode_flag(mode, policy);
                Err(Failure::usage(fault.message, fault.help))
            }
            _ => Ok(gate),
        }
    }
}

/// Reads a grade on the command line.
pub fn grade(word: &str) -> Result<Grade, String> {
    Grade::named(word).ok_or_else(|| format!("use {}", one_of(Grade::ALL.map(Grade::name))))
}
