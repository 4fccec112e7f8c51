//! `apx init`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::context::working_folder;
use super::failure::Outcome;
use super::output::Format;
use crate::machine::files::real_path;
use crate::machine::scaffold;
use crate::text::printable;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Nothing is overwritten, so it is safe to repeat.\n\nExample:\n  apx init --name Shop"
)]
pub struct Arguments {
    /// The project's folder [default: the working folder]
    folder: Option<PathBuf>,
    /// The project's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let root = real_path(&working_folder()?.join(self.folder.unwrap_or_default()));
        let created = scaffold::init(&root, self.name.as_deref())?;
        let root = root.to_string_lossy();
        self.format.print(&json!({"root": root, "created": created}), || {
            let root = printable(&root);
            if created.is_empty() {
                return format!("{root} is a project already\n");
            }
            let files: String = created.iter().map(|name| format!("  {name}\n")).collect();
            format!("Created in {root}:\n{files}Next: apx agent add reviewer --autonomy permiso\n")
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
