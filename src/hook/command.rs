//! The shell line that a client runs as its hook.

use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use super::{Client, Hook};
use crate::action::shell_quoted;
use crate::machine::home::Home;

impl Hook {
    /// The line that starts this hook with the running program, and blocks the call if that fails in any way.
    pub fn command(&self, home: &Home) -> io::Result<String> {
        let mut words = Vec::new();
        // A client that is started from a desktop does not have the shell's variables.
        if *home != Home::of_user(&home.user) {
            words.push(format!("APX_HOME={}", quoted(&home.apx)?));
        }
        words.extend([quoted(&program()?)?, "hook".into(), self.client.name().into()]);
        if let Some(policy) = &self.policy {
            words.extend(["--policy".into(), quoted(&path::absolute(policy)?)?]);
        }
        for (flag, value) in [("--mode", &self.mode), ("--agent", &self.agent)] {
            words.extend(value.iter().flat_map(|value| [flag.into(), shell_quoted(value)]));
        }
        words.extend(self.defer.then(|| "--defer".into()));
        Ok(words.join(" ") + &fallback(self.client))
    }
}

/// What follows the hook's own command. Codex runs the line in the user's shell, so it is spelt to suit any.
pub(super) fn fallback(client: Client) -> String {
    let name = client.name();
    format!(
        " || /bin/sh -c 'echo The call did not run. To check the hook, run: apx hook status {name} >&2; exit 2'"
    )
}

/// Whether a hook's line starts apx for this client, as installed or as written by hand.
pub(super) fn is_ours(line: &str, client: Client) -> bool {
    let program = line
        .split_once(&format!(" hook {}", client.name()))
        .map(|(before, _)| before.trim_end_matches(['\'', '"']));
    line.ends_with(&fallback(client))
        || program.is_some_and(|program| program.rsplit(['/', ' ']).next() == Some("apx"))
}

/// The running program, by its name on the `PATH` if it has one: a package manager keeps that link across upgrades.
fn program() -> io::Result<PathBuf> {
    let real = fs::canonicalize(env::current_exe()?)?;
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut names =
        env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join("apx"));
    Ok(names.find(|name| fs::canonicalize(name).is_ok_and(|target| target == real)).unwrap_or(real))
}

fn quoted(path: &Path) -> io::Result<String> {
    path.to_str()
        .map(shell_quoted)
        .ok_or_else(|| io::Error::other(format!("`{}` is not UTF-8", path.display())))
}
