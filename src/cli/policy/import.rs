//! `apx policy import`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::analysis::import::{self, Note, NoteKind, Options};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, CYAN, Format};
use crate::limits;
use crate::machine::files::{Reader, real_path};
use crate::machine::home::Home;
use crate::text::one_of;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The policy goes to stdout. Each rule that changes its meaning or is left out is named on stderr.\n\n\
    Example:\n  apx policy import ~/.claude/settings.json >> ~/.apx/policy.apxp"
)]
pub struct Arguments {
    /// Claude Code's settings.json, a Codex .rules file or a Gemini policy
    file: PathBuf,
    /// The file's format: claude-code, codex or gemini [default: told from its text]
    #[arg(long, value_name = "CLIENT", value_parser = format_named)]
    from: Option<import::Format>,
    #[command(flatten)]
    format: Format,
}

fn format_named(name: &str) -> Result<import::Format, String> {
    let all = import::Format::ALL;
    let found = all.into_iter().find(|format| format.name() == name);
    found.ok_or_else(|| format!("use {}", one_of(all.map(import::Format::name))))
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let Some(source) = Reader::default().read(&self.file, limits::FILE_BYTES)? else {
            let help = "the clients keep their rules in `~/.claude/settings.json`, `~/.codex/rules/` and `~/.gemini/policies/`";
            return Err(Failure::new(format!("there is no file `{}`", self.file.display()), help));
        };
        let file = real_path(&std::path::absolute(&self.file)?);
        let is_user_settings =
            Home::from_env().is_ok_and(|home| file == real_path(&home.user.join(".claude/settings.json")));
        let imported = import::import(&source, Options { format: self.from, is_user_settings })?;
        self.format.print(&imported, || imported.policy.clone())?;
        report_notes(&imported.notes);
        Ok(ExitCode::SUCCESS)
    }
}

/// Says on stderr how the imported rules differ from the client's.
pub fn report_notes(notes: &[Note]) {
    for note in notes {
        match note.kind {
            NoteKind::Weakened | NoteKind::LeftOut => output::warning(&note.to_string(), ""),
            NoteKind::Changed | NoteKind::Needless => {
                output::diagnostic(&format!("{CYAN}note{CYAN:#}: {note}\n"))
            }
        }
    }
}
