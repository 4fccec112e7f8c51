//! `apx hook status`.

use std::process::ExitCode;

use serde_json::json;

use crate::cli::context::working_folder;
use crate::cli::failure::Outcome;
use crate::cli::output::{self, Format, GREEN, RED, YELLOW};
use crate::hook::Client;
use crate::hook::settings::Settings;
use crate::hook::status::{Check, Health, examine};
use crate::machine::home::Home;
use crate::text::printable;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Run it in a project, whose settings count too. It exits with 1 unless the hook works.\n\n\
    Example:\n  apx hook status codex"
)]
pub struct Arguments {
    /// The client
    client: Client,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let home = Home::from_env()?;
        let settings = Settings::of(self.client, &home);
        let checks = examine(&settings, &home, &working_folder()?)?;
        let works = checks.iter().all(|check| check.result != Health::Failed);
        let result = json!({"client": self.client.name(), "settings": settings.path.to_string_lossy(), "works": works, "checks": checks});
        self.format.print(&result, || checks.iter().map(line).collect())?;
        Ok(if works { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn line(check: &Check) -> String {
    let (style, label) = match check.result {
        Health::Ok => (GREEN, "ok"),
        Health::Warning => (YELLOW, "warning"),
        Health::Failed => (RED, "failed"),
    };
    format!("{style}{label}{style:#}: {}\n{}", printable(&check.message), output::help_line(&check.help))
}
