//! `apx policy edit`.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;

use serde_json::json;

use super::changes;
use super::init::target;
use crate::analysis::diff::diff;
use crate::analysis::{lints, run_tests};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::cli::render;
use crate::finding::{Finding, Source};
use crate::machine::draft::Draft;
use crate::machine::edit::Access;
use crate::machine::files::{Reader, cause};
use crate::machine::home::Home;
use crate::machine::rules::{load_catalog, load_policy, policy_file};
use crate::policy::Policy;
use crate::text::{printable, quoted};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Opens a copy in $VISUAL, or else $EDITOR. A draft that is not saved is kept, and offered the \
    next time.\n\nExamples:\n  apx policy edit\n  EDITOR='code --wait' apx policy edit team.apxp"
)]
pub struct Arguments {
    /// The policy to edit [default: this machine's policy]
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// Give up a draft that was kept, and start from the policy
    #[arg(long)]
    discard: bool,
    #[command(flatten)]
    format: Format,
}

/// One policy with its draft.
struct Editing {
    home: Home,
    path: PathBuf,
    access: Access,
    draft: Draft,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let (home, path, access) = target(self.path)?;
        let draft = Draft::of(&home, &path)?;
        let editing = Editing { home, path, access, draft };
        if self.discard || !editing.resumes()? {
            editing.draft.start()?;
        }
        let is_saved = match editing.until_saved() {
            Ok(is_saved) => is_saved,
            Err(failure) => {
                failure.report();
                return Err(editing.kept());
            }
        };
        let Editing { home, path, draft, .. } = editing;
        // An editor that did not wait may still have the draft open, and what it saves is offered the next time.
        if is_saved {
            draft.discard()?;
        }
        self.format.print(&json!({"file": path, "saved": is_saved}), || {
            let verb = if is_saved { "Saved" } else { "No change to" };
            format!("{verb} {}.\n", printable(&home.abbreviate(&path)))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Editing {
    /// Whether there is a draft from an earlier run to go on with.
    fn resumes(&self) -> io::Result<bool> {
        if !self.draft.is_left_over() {
            return Ok(false);
        }
        output::warning("an earlier draft was never saved", "it opens now; `--discard` gives it up");
        Ok(ask("Go on with it? [Y/n] ")?.is_none_or(|answer| !matches!(answer.as_str(), "n" | "no")))
    }

    /// Opens the editor until the draft is saved, or is found to change nothing.
    fn until_saved(&self) -> Result<bool, Failure> {
        loop {
            open_editor(&self.draft.path)?;
            let faults = match self.try_to_save() {
                Ok(is_saved) => return Ok(is_saved),
                Err(faults) => faults,
            };
            render::report(&faults);
            let is_conflict = faults.iter().any(|fault| fault.code == "changed-meanwhile");
            let question = if is_conflict {
                "Edit the draft again, or overwrite? [e/o/N] "
            } else {
                "Edit it again? [Y/n] "
            };
            match (ask(question)?.as_deref(), is_conflict) {
                (Some("" | "y" | "yes"), false) | (Some("e"), true) => {}
                (Some("o"), true) => {
                    self.draft.rebase()?;
                    return Ok(self.try_to_save()?);
                }
                _ => return Err(Failure::Findings(Vec::new())),
            }
        }
    }

    fn try_to_save(&self) -> Result<bool, Vec<Finding>> {
        let one = |fault| vec![fault];
        let base = self.draft.base_text().map_err(one)?.unwrap_or_default();
        let Some(draft) = self.draft.read().map_err(one)? else { return Ok(false) };
        let policy = self.checked(&draft.text)?;
        if draft.text == base {
            return Ok(false);
        }
        self.review(&base, &policy);
        self.draft.save(&draft.text, self.access).map_err(one)?;
        Ok(true)
    }

    /// The policy that `text` would be in the real file's place, so that a relative `use` starts from there.
    fn checked(&self, text: &str) -> Result<Policy, Vec<Finding>> {
        let reader = &mut Reader::default();
        let file = policy_file(Source::new(self.path.to_string_lossy(), text));
        let catalog = Arc::new(load_catalog(reader, &self.home).0);
        let (policy, faults) = load_policy(reader, &self.home, Some(file), catalog);
        if faults.is_empty() { Ok(policy) } else { Err(faults) }
    }

    /// All that is said about a sound draft just before it is saved.
    fn review(&self, base: &str, policy: &Policy) {
        render::report(&lints(policy, true));
        for test in run_tests(policy, false).tests.iter().filter(|test| !test.unmet.is_empty()) {
            output::warning(&format!("the test {} fails", quoted(&test.title)), "`apx policy test` says why");
        }
        // A policy with an error denied every call, so there is nothing to learn from comparing with it.
        if let Ok(old) = self.checked(base) {
            output::diagnostic(&changes::text(&diff(&old, policy), &self.home));
        }
    }

    fn kept(&self) -> Failure {
        let (path, draft) = (self.home.abbreviate(&self.path), self.home.abbreviate(&self.draft.path));
        Failure::new(
            format!("`{path}` was not saved"),
            format!("your draft is kept in `{draft}`, and the same command opens it again"),
        )
    }
}

/// A person's answer in lower case; `None` if there is nobody, or they end the input.
fn ask(question: &str) -> io::Result<Option<String>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(None);
    }
    output::diagnostic(question);
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_lowercase()))
}

fn open_editor(file: &Path) -> Result<(), Failure> {
    const HELP: &str = "set `VISUAL` or `EDITOR` to a command that waits, such as `nano` or `code --wait`";
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|editor| !editor.is_empty());
    let editor = match named {
        Some(editor) => editor,
        None if io::stdin().is_terminal() => OsString::from("vi"),
        None => return Err(Failure::new("there is no terminal, and no editor is set", HELP)),
    };
    // As in git, the variable is a shell command. The file is an argument and never part of that text.
    let mut script = editor.clone();
    script.push(r#" "$1""#);
    let ended = Command::new("/bin/sh").arg("-c").arg(script).arg("sh").arg(file).status();
    let why = match ended {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => cause(&error),
    };
    Err(Failure::new(format!("the editor `{}` failed ({why})", editor.display()), HELP))
}
