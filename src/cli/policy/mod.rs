//! `apx policy`.

mod changes;
mod check;
mod ci;
mod diff;
mod edit;
mod eval;
mod explain;
pub mod explanation;
mod fmt;
mod import;
mod init;
mod past;
mod replay;
mod show;
mod suggest;
mod test;

pub use self::import::report_notes;
use super::failure::Outcome;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  apx policy explain 'rm -rf build'")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Say what happens to a call, why, and which lines would allow it
    Explain(explain::Arguments),
    /// Report the errors and warnings in policies, cards, configs and catalog entries
    Check(check::Arguments),
    /// Write a first policy, with the starters that fit this project
    Init(init::Arguments),
    /// Change a policy in your editor, and save it only if it has no error
    Edit(edit::Arguments),
    /// Print the narrow rules that would have saved the most prompts
    Suggest(suggest::Arguments),
    /// Show which past calls a draft would decide differently
    Replay(replay::Arguments),
    /// Run the `test` blocks of policies
    Test(test::Arguments),
    /// Prove what a change of policy loosens and tightens, with an example of each
    Diff(diff::Arguments),
    /// Lay policies out in the one tidy style
    Fmt(fmt::Arguments),
    /// Print the rules in force, or a built-in policy
    Show(show::Arguments),
    /// Turn the rules of Claude Code, Codex or Gemini CLI into a policy
    Import(import::Arguments),
    /// Decide calls for a loop in any language: one JSON line in, one out
    Eval(eval::Arguments),
}

impl Arguments {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Explain(arguments) => arguments.run(),
            Command::Check(arguments) => arguments.run(),
            Command::Init(arguments) => arguments.run(),
            Command::Edit(arguments) => arguments.run(),
            Command::Suggest(arguments) => arguments.run(),
            Command::Replay(arguments) => arguments.run(),
            Command::Test(arguments) => arguments.run(),
            Command::Diff(arguments) => arguments.run(),
            Command::Fmt(arguments) => arguments.run(),
            Command::Show(arguments) => arguments.run(),
            Command::Import(arguments) => arguments.run(),
            Command::Eval(arguments) => arguments.run(),
        }
    }
}
