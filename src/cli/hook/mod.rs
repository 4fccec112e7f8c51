//! `apx hook`: answers a client's calls, and puts itself into the client's settings.

mod first_policy;
mod install;
mod plain;
mod status;

use clap::Subcommand;

pub use self::plain::answer_if_called_plainly;
use super::deciding::Deciding;
use super::failure::Outcome;
use crate::hook::{Client, Hook};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  apx hook install claude-code\n  apx hook status claude-code")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Add the hook to a client's user settings, and offer a first policy
    Install(install::Install),
    /// Take the hook out of a client's user settings
    Uninstall(install::Uninstall),
    /// Check that a client calls the hook and that it answers
    Status(status::Arguments),
    /// Answer the call that Claude Code sends on stdin
    #[command(after_help = example(Client::ClaudeCode, "Bash"))]
    ClaudeCode(Flags),
    /// Answer the call that Codex sends on stdin
    #[command(after_help = example(Client::Codex, "Bash"))]
    Codex(Flags),
    /// Answer the call that Gemini CLI sends on stdin
    #[command(after_help = example(Client::Gemini, "run_shell_command"))]
    Gemini(Flags),
}

#[derive(Debug, clap::Args)]
struct Flags {
    #[command(flatten)]
    deciding: Deciding,
    /// Answer only where a rule of yours or the floor decides, and leave the rest to the client
    #[arg(long)]
    defer: bool,
}

impl Flags {
    fn hook(self, client: Client) -> Hook {
        let Deciding { policy, mode, agent } = self.deciding;
        Hook { client, policy, mode, agent, defer: self.defer }
    }
}

fn example(client: Client, tool: &str) -> String {
    let call = format!(r#"{{"tool_name": "{tool}", "tool_input": {{"command": "git push"}}}}"#);
    format!("Example:\n  echo '{call}' | apx hook {}", client.name())
}

impl Arguments {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Install(arguments) => arguments.run(),
            Command::Uninstall(arguments) => arguments.run(),
            Command::Status(arguments) => arguments.run(),
            Command::ClaudeCode(flags) => flags.hook(Client::ClaudeCode).serve(),
            Command::Codex(flags) => flags.hook(Client::Codex).serve(),
            Command::Gemini(flags) => flags.hook(Client::Gemini).serve(),
        }
    }
}
