//! `apx hook install` and `apx hook uninstall`.

use std::process::ExitCode;

use serde_json::json;

use super::{Flags, first_policy};
use crate::cli::context::Context;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::hook::Client;
use crate::hook::settings::Settings;
use crate::hook::status::{Health, obstacles};
use crate::machine::files::cause;
use crate::machine::home::Home;
use crate::text::printable;

#[derive(Debug, clap::Args)]
#[command(after_help = "All else in the settings is kept, and so is a policy that you already have.\n\n\
    Examples:\n  apx hook install claude-code\n  apx hook install codex --import --starter rust\n  apx hook install gemini --defer")]
pub struct Install {
    /// The client
    client: Client,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    first_policy: first_policy::Wishes,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  apx hook uninstall claude-code")]
pub struct Uninstall {
    /// The client
    client: Client,
    #[command(flatten)]
    format: Format,
}

impl Install {
    pub fn run(self) -> Outcome {
        let (context, client) = (Context::here()?, self.client);
        let (home, settings) = (&context.home, Settings::of(client, &context.home));
        // A hook with a wrong `--mode` or a broken policy would block every call.
        let gate = self.flags.deciding.clone().gate()?;
        if let (_, faults @ [_, ..]) = gate.policy() {
            return Err(faults.to_vec().into());
        }
        let policy = gate.options().policy.clone().unwrap_or_else(|| home.policy());
        let command = self.flags.hook(client).command(home).map_err(|error| {
            Failure::new(format!("cannot spell the hook's command: {}", cause(&error)), "")
        })?;
        let own = |line: &str| line.split(" || ").next().unwrap_or_default().to_owned();
        let replaced =
            settings.entries()?.iter().map(|entry| own(&entry.command)).find(|old| *old != own(&command));
        let draft = self.first_policy.draft(&policy, &settings, &context, !self.format.json)?;
        let changed = settings.install(&command)?;
        let wrote_policy = draft.map_or(Ok(false), |text| first_policy::write(&policy, text))?;

        let result = json!({
            "client": client.name(), "settings": settings.path.to_string_lossy(), "command": command, "changed": changed,
            "replaced": replaced, "policy": wrote_policy.then(|| policy.to_string_lossy()),
        });
        self.format.print(&result, || {
            let (title, file) = (client.title(), home.abbreviate(&settings.path));
            let lines = [
                wrote_policy.then(|| format!("Wrote {}.", home.abbreviate(&policy))),
                Some(match changed {
                    true => format!("Installed the hook in {file}. It applies from {title}'s next start."),
                    false => format!("The hook is already in {file}."),
                }),
                replaced.map(|old| format!("It runs `{}` in place of `{old}`.", own(&command))),
                Some(format!("Check it with `apx hook status {}`.", client.name())),
            ];
            lines.iter().flatten().map(|line| format!("{}\n", printable(line))).collect()
        })?;
        let checks = obstacles(&settings, &settings.entries()?, home, &gate.options().folder);
        for check in checks.iter().filter(|check| check.result != Health::Ok) {
            output::warning(&check.message, &check.help);
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Uninstall {
    pub fn run(self) -> Outcome {
        let home = Home::from_env()?;
        let settings = Settings::of(self.client, &home);
        let changed = settings.uninstall()?;
        let result = json!({"client": self.client.name(), "settings": settings.path.to_string_lossy(), "changed": changed});
        self.format.print(&result, || {
            let file = home.abbreviate(&settings.path);
            format!(
                "{} {}.\n",
                if changed { "Removed the hook from" } else { "The hook is not in" },
                printable(&file)
            )
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
