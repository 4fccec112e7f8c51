//! The command line: one file a command, each with its arguments and a `run`.

pub mod context;
pub mod deciding;
pub mod failure;
pub mod output;
pub mod render;

mod agent;
mod approve;
mod completions;
mod exec;
mod hook;
mod init;
mod log;
mod lsp;
mod mcp;
mod permission;
mod policy;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::failure::Failure;

/// Decides whether an AI agent's tool call runs, pauses for a person or is refused
#[derive(Debug, Parser)]
#[command(name = "apx", version, after_help = "Example:\n  apx policy explain 'rm -rf build'")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
// A hook is a new process for every call, so only the chosen command is built.
#[command(defer = true)]
enum Command {
    /// Show or change the mode, the allowed tools and the risk gate
    Permission(permission::Arguments),
    /// Show or change the project's agents and their autonomy
    Agent(agent::Arguments),
    /// Check a policy, and see what it makes of a call
    Policy(policy::Arguments),
    /// Put apx in front of Claude Code, Codex or Gemini CLI
    Hook(hook::Arguments),
    /// Let a model work on a prompt, with the gate on every tool call
    Exec(exec::Arguments),
    /// Put apx in front of an MCP server
    Mcp(mcp::Arguments),
    /// Make a folder a project, with a place for agent cards
    Init(init::Arguments),
    /// Print the newest decisions of the hooks, the proxy and the loop
    Log(log::Arguments),
    /// Let a call that paused with nobody to ask through once
    Approve(approve::Arguments),
    /// Print a shell's completion script, or write the man pages
    Completions(completions::Arguments),
    /// Serve an editor: diagnostics, completion, hover and formatting for policies
    Lsp(lsp::Arguments),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    hook::answer_if_called_plainly();
    run()
}

// Apart from `main`, so that a hook touches neither its code nor its stack frame.
#[inline(never)]
fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Permission(arguments) => arguments.run(),
        Command::Agent(arguments) => arguments.run(),
        Command::Policy(arguments) => arguments.run(),
        Command::Hook(arguments) => arguments.run(),
        Command::Exec(arguments) => arguments.run(),
        Command::Mcp(arguments) => arguments.run(),
        Command::Init(arguments) => arguments.run(),
        Command::Log(arguments) => arguments.run(),
        Command::Approve(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
        Command::Lsp(arguments) => arguments.run(),
    };
    outcome.unwrap_or_else(Failure::report)
}
