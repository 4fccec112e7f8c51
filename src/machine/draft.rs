//! The copy of a policy that a person edits. It stays on the disk until it is saved or given up.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::digest;
use super::edit::{Access, edit, unwritable};
use super::files::{Reader, about, changed_meanwhile, real_path};
use super::home::Home;
use crate::finding::{Finding, Source};
use crate::limits;

/// The draft of one policy file. While this value lives, no other process has that draft.
#[derive(Debug)]
pub struct Draft {
    /// The file that the editor opens.
    pub path: PathBuf,
    /// A copy of the policy as it was when the draft was started. There is none if there was no policy.
    base: PathBuf,
    target: PathBuf,
    folder: PathBuf,
    _lock: File,
}

impl Draft {
    /// The draft of `target`, which may be left from an earlier run. It lies in `<home>`, which agents cannot write.
    pub fn of(home: &Home, target: &Path) -> Result<Self, Finding> {
        let real = real_path(&path::absolute(target).unwrap_or_else(|_| target.to_owned()));
        let drafts = home.apx.join("drafts");
        let folder = drafts.join(digest::short([&*real.to_string_lossy()]));
        let failed = |error| unwritable(&folder, &error);
        // `edit` locks the folder of the file that it writes, so this lock is on the one above.
        let inner = folder.join("draft");
        Access::Private.create_folder(&inner).map_err(failed)?;
        let lock = File::open(&folder).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            let message = format!("`{}` is being edited in another terminal", target.display());
            return Err(about(target, "being-edited", message, "finish there first"));
        }
        let path = inner.join(real.file_name().unwrap_or_default()).with_extension("apxp");
        Ok(Self { path, base: inner.join("base"), target: target.to_owned(), folder, _lock: lock })
    }

    /// Whether an earlier run left work that is not in the policy.
    pub fn is_left_over(&self) -> bool {
        let same_as =
            |other: &Path| matches!((text(&self.path), text(other)), (Ok(own), Ok(other)) if own == other);
        self.path.exists() && !same_as(&self.base) && !same_as(&self.target)
    }

    /// Starts from the policy as it is now.
    pub fn start(&self) -> Result<(), Finding> {
        put(&self.path, Some(self.rebase()?.unwrap_or_default()))
    }

    /// Takes the policy as it is now for the one that the draft replaces, and gives its text.
    pub fn rebase(&self) -> Result<Option<String>, Finding> {
        let now = text(&self.target)?;
        put(&self.base, now.clone())?;
        Ok(now)
    }

    /// Its text; `None` if the editor removed the file.
    pub fn read(&self) -> Result<Option<Arc<Source>>, Finding> {
        Reader::default().read(&self.path, limits::FILE_BYTES)
    }

    /// The text that it started from.
    pub fn base_text(&self) -> Result<Option<String>, Finding> {
        text(&self.base)
    }

    /// Puts `new` in the policy's place, unless someone else has changed that since the draft was started.
    pub fn save(&self, new: &str, access: Access) -> Result<(), Finding> {
        let base = self.base_text()?;
        let saved = edit(&self.target, limits::FILE_BYTES, access, |now| match now.map(|now| &now.text) {
            now if now == base.as_ref() || now.is_some_and(|now| now == new) => Ok(new.to_owned()),
            _ => Err(changed_meanwhile(
                &self.target,
                "saving would undo that change, so copy it into the draft first",
            )),
        });
        saved.map(drop)
    }

    /// Removes the draft, with whatever the editor left beside it.
    pub fn discard(self) -> Result<(), Finding> {
        fs::remove_dir_all(&self.folder).map_err(|error| unwritable(&self.folder, &error))
    }
}

fn text(path: &Path) -> Result<Option<String>, Finding> {
    Ok(Reader::default().read(path, limits::FILE_BYTES)?.map(|source| source.text.clone()))
}

/// Makes `path` hold `text`, or nothing, whatever it held before.
fn put(path: &Path, text: Option<String>) -> Result<(), Finding> {
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path).map_err(|error| unwritable(path, &error))?;
    }
    text.map_or(Ok(()), |text| edit(path, limits::FILE_BYTES, Access::Private, |_| Ok(text)).map(drop))
}
