//! `apx policy diff`.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::changes;
use crate::analysis::diff::diff;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::limits;
use crate::machine::files::{Reader, cause, decode, too_large};
use crate::machine::home::Home;
use crate::machine::rules::{load_catalog, load_policy, open_policy, policy_file};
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
        // In CI there may be no home at all.
        let home = Home::from_env().unwrap_or_else(|_| Home::of_user("/nonexistent"));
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
    let (name, mut bytes) = (if is_stdin(path) { Path::new("<stdin>") } else { path }, Vec::new());
    let mut read = |from: &mut dyn Read| from.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    if is_stdin(path) { read(&mut io::stdin()) } else { fs::File::open(path).and_then(|mut file| read(&mut file)) }
        .map_err(|error| Failure::new(format!("cannot read `{}`: {}", name.display(), cause(&error)), ""))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(too_large(name, limits::FILE_BYTES).into());
    }
    let beside = fs::canonicalize(other).ok().filter(|_| !is_stream(other)).unwrap_or_default().with_file_name("<stream>");
    let real_path = policy_file(crate::finding::Source::new(beside.to_string_lossy(), "")).real_path;
    Ok(File { source: decode(name, &bytes)?, real_path })
}

/// An earlier version of one file still uses today's version of the others, which hides a change in those.
fn warn_of_shared_files(old: &Policy, new: &Policy) {
    let is_shared = |file: &&File| file.real_path.is_some() && new.files.iter().any(|other| other.real_path == file.real_path);
    for file in old.files.iter().filter(is_shared).filter(|file| Path::new(&file.source.name).is_file()) {
        output::warning(
            &format!("both policies use `{}` as it is now, so a change in it is not compared", file.source.name),
            "check the old version out, as with `git worktree add ../old main`, and name its policy file",
        );
    }
}
