//! The machine and the project that a command runs in.

use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::Failure;
use crate::finding::Source;
use crate::limits;
use crate::machine::files::{Reader, cause, decode, too_large};
use crate::machine::home::Home;
use crate::machine::project::Project;

/// What findings call the standard input.
pub const STDIN: &str = "<stdin>";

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

/// A policy that comes from standard input or a pipe, with its bytes.
pub fn read_stream(name: &Path, stream: impl Read) -> Result<(Arc<Source>, Vec<u8>), Failure> {
    let mut bytes = Vec::new();
    stream.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(too_large(name, limits::FILE_BYTES).into());
    }
    Ok((decode(name, &bytes)?, bytes))
}
