//! The user's home folder, and the folder in which apx keeps its files.

use std::env;
use std::path::{self, Path, PathBuf};

/// Where this machine's settings are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// The user's home folder, which `~` stands for.
    pub user: PathBuf,
    /// `$APX_HOME`, or `~/.apx`.
    pub apx: PathBuf,
}

/// The environment does not say where the settings are.
#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    /// There is no usable `$HOME`.
    #[error("`HOME` is not set to an absolute path")]
    NoUser,
    /// `$APX_HOME` is relative, and there is no working folder to start from.
    #[error("cannot resolve `APX_HOME`: {0}")]
    Relative(#[source] std::io::Error),
}

impl Home {
    /// The home of a user who keeps apx's files in `~/.apx`.
    pub fn of_user(user: impl Into<PathBuf>) -> Self {
        let user = user.into();
        Self { apx: user.join(".apx"), user }
    }

    /// The home that `$HOME` and a non-empty `$APX_HOME` name.
    pub fn from_env() -> Result<Self, HomeError> {
        let mut home =
            Self::of_user(env::home_dir().filter(|user| user.is_absolute()).ok_or(HomeError::NoUser)?);
        if let Some(apx) = env::var_os("APX_HOME").filter(|apx| !apx.is_empty()) {
            // A client's JSON settings set variables without a shell, so nothing has expanded a `~` there.
            home.apx = match Path::new(&apx).strip_prefix("~") {
                Ok(rest) => home.user.join(rest),
                Err(_) => path::absolute(apx).map_err(HomeError::Relative)?,
            };
        }
        Ok(home)
    }

    /// The machine's policy.
    pub fn policy(&self) -> PathBuf {
        self.apx.join("policy.apxp")
    }

    /// The global config.
    pub fn config(&self) -> PathBuf {
        self.apx.join("config.json")
    }

    /// A path as people write it, with `~` for the user's home folder.
    pub fn abbreviate(&self, path: impl AsRef<Path>) -> String {
        match path.as_ref().strip_prefix(&self.user) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.as_ref().display().to_string(),
        }
    }
}

/// Whether `$APX_UNATTENDED` says that nobody can be asked.
pub fn is_unattended() -> bool {
    env::var_os("APX_UNATTENDED").is_some_and(|value| !value.is_empty() && value != "0")
}
