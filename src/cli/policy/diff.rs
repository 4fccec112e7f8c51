//! `apx policy diff`.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::changes;
use crate::analysis::diff::diff;
use crate::cli::context::{STDIN, home_if_any, read_stream, working_folder};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::machine::files::{Reader, cause, real_path};
use crate::machine::rules::{load_catalog, load_policy, open_policy};
use crate::policy::{File, Policy};

#[derive(Debug, clap::Args)]
#[command(after_help = "Either file may be `-` for standard input, or /dev/null for no policy.\n\n\
    Examples:\n  apx policy diff ~/.apx/policy.apxp draft.apxp\n  \
    git show main:policy.apxp | apx policy diff - policy.apxp --deny-wider")]
pub struct Arguments {
    /// The policy as it was
    old: PathBuf,
    /// The policy as it would be
    new: PathBuf,
    /// Exit with 1 if anything is wider or undecided
    #[arg(long)]
    deny_wider: bool,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if is_stdin(&self.old) && is_stdin(&self.new) {
            return Err(Failure::usage("only one policy can come from `-`", "name a file for the other"));
        }
        let home = home_if_any();
        let mut reader = Reader::default();
        let (catalog, mut faults) = load_catalog(&mut reader, &home);
        let (catalog, mut policies) = (Arc::new(catalog), Vec::new());
        for (path, other) in [(&self.old, &self.new), (&self.new, &self.old)] {
            let root = if is_stream(path) { stream(path, other)? } else { open_policy(&mut reader, path)? };
            let (policy, errors) = load_policy(&mut reader, &home, Some(root), catalog.clone());
            faults.extend(errors);
            policies.push(policy);
        }
        let ([old, new], []) = (policies.as_slice(), faults.as_slice()) else { return Err(faults.into()) };
        if is_stream(&self.old) || is_stream(&self.new) {
            warn_of_shared_files(old, new);
        }
        let diff = diff(old, new);
        let code = if self.deny_wider && diff.needs_review() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        match self.format.print(&diff, || changes::text(&diff, &home)).map_err(Failure::from) {
            // A reader that stops early, as `head` does, must not turn a loosening into a success.
            Ok(()) | Err(Failure::ClosedPipe) => Ok(code),
            Err(failure) => Err(failure),
        }
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether it is standard input, a pipe or a device.
fn is_stream(path: &Path) -> bool {
    is_stdin(path) || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// A policy that has no folder of its own, so that its `use` lines start from that of the `other` one.
fn stream(path: &Path, other: &Path) -> Result<File, Failure> {
    let (source, _) = if is_stdin(path) {
        read_stream(Path::new(STDIN), io::stdin())?
    } else {
        let unreadable =
            |error| Failure::new(format!("cannot read `{}`: {}", path.display(), cause(&error)), "");
        read_stream(path, fs::File::open(path).map_err(unreadable)?)?
    };
    let beside = if is_stream(other) {
        working_folder()?.join(STDIN)
    } else {
        real_path(&path::absolute(other)?).with_file_name(STDIN)
    };
    Ok(File { source, real_path: Some(beside.to_string_lossy().into_owned()) })
}

/// An earlier version of one file still uses today's version of the others, which hides a change in those.
fn warn_of_shared_files(old: &Policy, new: &Policy) {
    let is_shared = |file: &&File| {
        file.real_path.is_some() && new.files.iter().any(|other| other.real_path == file.real_path)
    };
    for file in old.files.iter().filter(is_shared).filter(|file| Path::new(&file.source.name).is_file()) {
        output::warning(
            &format!(
                "both policies use `{}` as it is now, so a change in it is not compared",
                file.source.name
            ),
            "check the old version out, as with `git worktree add ../old main`, and name its policy file",
        );
    }
}
