//! `apx policy check`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::ci::Repository;
use crate::cli::context::{home_if_any, working_folder};
use crate::cli::failure::Outcome;
use crate::cli::output::{self, Format, GREEN};
use crate::cli::render;
use crate::finding::Finding;
use crate::machine::audit::Audit;
use crate::machine::home::Home;
use crate::text::counted;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exits with 1 if there is an error.\n\nExamples:\n  apx policy check\n  apx policy check --deny-warnings team.apxp .apc"
)]
pub struct Arguments {
    /// Policies, cards, catalog entries or folders of them [default: this machine's files and this project's .apc]
    paths: Vec<PathBuf>,
    /// Check this policy in place of the machine's
    #[arg(long, value_name = "FILE", conflicts_with = "paths")]
    policy: Option<PathBuf>,
    /// How to print the findings
    #[arg(long = "format", value_enum, default_value_t = Style::Human, value_name = "FORMAT")]
    style: Style,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// With the source underlined
    Human,
    /// A list of {severity, code, file, line, column, message, help}
    Json,
    /// Workflow commands, which GitHub Actions shows beside the lines
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let folder = working_folder()?;
        let audit = if self.paths.is_empty() {
            Audit::of_machine(&Home::from_env()?, &folder, self.policy.as_deref())
        } else {
            Audit::of_paths(&home_if_any(), &self.paths)
        };
        match if self.format.json { Style::Json } else { self.style } {
            Style::Human => human(&audit)?,
            Style::Json => output::json(&audit.findings.iter().map(as_json).collect::<Vec<_>>())?,
            Style::Github => {
                output::print(&(Repository::around(&folder).annotations(&audit.findings) + &summary(&audit)))?
            }
            Style::Sarif => output::json(&Repository::around(&folder).sarif(&audit.findings))?,
        }
        let fails = audit.findings.iter().any(|finding| finding.is_error() || self.deny_warnings);
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn as_json(finding: &Finding) -> serde_json::Value {
    let Finding { severity, code, message, help, source, .. } = finding;
    json!({"severity": severity, "code": code, "file": source.name, "line": finding.line(), "column": finding.column(), "message": message, "help": help})
}

fn human(audit: &Audit) -> std::io::Result<()> {
    if !audit.findings.is_empty() {
        output::diagnostic(&(render::findings(&audit.findings) + "\n"));
    }
    output::print(&summary(audit))
}

fn summary(audit: &Audit) -> String {
    let (errors, files) =
        (audit.findings.iter().filter(|finding| finding.is_error()).count(), counted(audit.files, "file"));
    match (audit.files, audit.findings.len()) {
        (0, 0) => format!(
            "{GREEN}ok{GREEN:#}: there is no policy, config or card here, so the built-in rules apply\n"
        ),
        (_, 0) => format!("{GREEN}ok{GREEN:#}: no faults in {files}\n"),
        (_, all) => {
            format!("{} and {} in {files}\n", counted(errors, "error"), counted(all - errors, "warning"))
        }
    }
}
