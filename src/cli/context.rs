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
