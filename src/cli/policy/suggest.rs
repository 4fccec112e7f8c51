//! `apx policy suggest`.

use std::process::ExitCode;

use super::past::{LeftOut, Past};
use crate::analysis::{Wanted, suggest};
use crate::cli::deciding::Deciding;
use crate::cli::failure::Outcome;
use crate::cli::output::Format;
use crate::machine::mask::MASK;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It prints policy text and changes nothing. It never proposes arbitrary code, a secret, a control \
    file, anything HIGH, or what you refused.\n\n\
    Examples:\n  apx policy suggest\n  apx policy suggest --from claude-code --limit 5"
)]
pub struct Arguments {
    #[command(flatten)]
    past: Past,
    /// Print at most so many rules
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    limit: u16,
    /// Leave out a rule that saves fewer prompts than this
    #[arg(long, default_value_t = 2, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    min_prompts: u32,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let gate = self.deciding.gate()?;
        let (policy, faults) = gate.policy();
        if !faults.is_empty() {
            return Err(faults.to_vec().into());
        }
        let (history, mut left_out) = (self.past.read(gate.options())?, LeftOut::default());
        let situations: Vec<_> = history.situations(policy).filter_map(|it| left_out.kept(it)).collect();
        let wanted = Wanted { rules: self.limit.into(), prompts: self.min_prompts as usize };
        let suggestions = suggest(policy, &situations, MASK, wanted);
        self.format.print(&suggestions, || suggestions.text.clone())?;
        Ok(if situations.is_empty() && history.count > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
