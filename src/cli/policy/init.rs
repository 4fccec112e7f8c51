//! `apx policy init`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use crate::analysis::{first_policy, starters_for};
use crate::cli::context::{home_if_any, working_folder};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{CYAN, Format};
use crate::limits;
use crate::machine::edit::{Access, edit};
use crate::machine::files::{Reader, about};
use crate::machine::home::Home;
use crate::machine::project::Project;
use crate::text::printable;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It takes the starters that fit the project of the working folder, and never overwrites a file.\n\n\
    Examples:\n  apx policy init\n  apx policy init team.apxp"
)]
pub struct Arguments {
    /// Where to write it [default: this machine's policy]
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let (home, path, access) = target(self.path.clone())?;
        let (shown, starters) = (home.abbreviate(&path), starters_here(&home)?);
        let named = self.path.map(|_| " FILE").unwrap_or_default();
        edit(&path, limits::FILE_BYTES, access, |old| match old {
            None => Ok(first_policy(&starters)),
            Some(_) => Err(about(
                &path,
                "policy-exists",
                format!("`{}` exists already, and is left as it is", path.display()),
                format!("change it with `apx policy edit{named}`"),
            )),
        })?;
        self.format.print(&json!({"file": path, "starters": starters}), || {
            let uses: Vec<String> = starters.iter().map(|starter| format!("starter:{starter}")).collect();
            format!(
                "Wrote {}, with {}.\n\
                 Edits, builds, tests and commits in a project run unasked under it, and so does that project's code.\n\
                 Change it with {CYAN}apx policy edit{named}{CYAN:#}.\n",
                printable(&shown),
                uses.join(", ")
            )
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The policy that a command writes, with who may read it if it is new. The machine's own is private.
pub fn target(path: Option<PathBuf>) -> Result<(Home, PathBuf, Access), Failure> {
    Ok(match path {
        Some(path) => (home_if_any(), path, Access::Shared),
        None => {
            let home = Home::from_env()?;
            let path = home.policy();
            (home, path, Access::Private)
        }
    })
}

/// The starters for the working folder and the root of its project.
fn starters_here(home: &Home) -> Result<Vec<&'static str>, Failure> {
    let folder = working_folder()?;
    let project = Project::discover(&mut Reader::default(), home, &folder)?;
    let names =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    Ok(starters_for(names(&folder).chain(names(&project.root)).filter_map(|name| name.into_string().ok())))
}
