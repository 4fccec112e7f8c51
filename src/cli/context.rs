//! The machine and the project that a command runs in.

use std::env;
use std::path::PathBuf;

use super::failure::Failure;
use crate::machine::files::{Reader, cause};
use crate::machine::home::Home;
use crate::machine::project::Project;

/// Where a command runs.
#[derive(Debug)]
pub struct Context {
    /// This machine's settings.
    pub home: Home,
    /// The project of the working folder.
    pub project: Project,
}

impl Context {
    /// From the environment and the working folder.
    pub fn here() -> Result<Self, Failure> {
        let home = Home::from_env()?;
        let project = Project::discover(&mut Reader::default(), &home, &working_folder()?)?;
        Ok(Self { home, project })
    }

    /// Fails unless the project has an `.apc/project.json`.
    pub fn require_manifest(&self) -> Result<(), Failure> {
        match self.project.manifest {
            Some(_) => Ok(()),
            None => Err(Failure::new(
                "this folder is not in a project with an `.apc/project.json`",
                format!("run `apx init` in `{}`", self.home.abbreviate(&self.project.root)),
            )),
        }
    }
}

/// The working folder.
pub fn working_folder() -> Result<PathBuf, Failure> {
    env::current_dir().map_err(|error| {
        Failure::new(
            format!("cannot find the working folder: {}", cause(&error)),
            "change to one that exists",
        )
    })
}

/// The machine's settings, for a command that was given its files. In CI there may be no home at all.
pub fn home_if_any() -> Home {
    Home::from_env().unwrap_or_else(|_| Home::of_user("/nonexistent"))
}

/// The paths that were given, or else that of the machine's policy, which must then be there.
pub fn policies_or_machines(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>, Failure> {
    if !paths.is_empty() {
        return Ok(paths);
    }
    let home = Home::from_env()?;
    match home.policy().symlink_metadata() {
        Ok(_) => Ok(vec![home.policy()]),
        Err(_) => Err(Failure::new(
            format!("there is no policy at `{}`", home.abbreviate(home.policy())),
            "name a file, or write a first policy with `apx policy init`",
        )),
    }
}
