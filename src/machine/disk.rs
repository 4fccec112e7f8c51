//! The real disk, as a decision sees it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::files::Reader;
use crate::action::{Disk, FileKind, path};
use crate::limits;

/// This machine's file system.
#[derive(Clone, Copy, Debug)]
pub struct RealDisk {
    folds_case: bool,
}

impl RealDisk {
    /// The disk that `folder` lies on. Whether it ignores letter case is tried on that folder's name.
    pub fn at(folder: &str) -> Self {
        let lettered = path::ancestors(folder)
            .find(|folder| path::file_name(folder).contains(|c: char| c.is_ascii_alphabetic()));
        let identity = |path: &str| fs::symlink_metadata(path).ok().map(|found| (found.dev(), found.ino()));
        let folds_case = lettered.map_or(cfg!(target_os = "macos"), |folder| {
            let swapped = path::file_name(folder).chars().map(|c| {
                if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }
            });
            identity(&path::join(path::parent(folder), &swapped.collect::<String>()))
                .is_some_and(|other| Some(other) == identity(folder))
        });
        Self { folds_case }
    }
}

fn kind_of(kind: fs::FileType) -> FileKind {
    match kind {
        kind if kind.is_symlink() => FileKind::Link,
        kind if kind.is_dir() => FileKind::Folder,
        _ => FileKind::File,
    }
}

impl Disk for RealDisk {
    fn kind(&self, path: &str) -> Option<FileKind> {
        fs::symlink_metadata(path).ok().map(|found| kind_of(found.file_type()))
    }

    fn link(&self, path: &str) -> Option<String> {
        Some(fs::read_link(path).ok()?.to_string_lossy().into_owned())
    }

    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, FileKind) -> bool) {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.all(|entry| {
            visit(&entry.file_name().to_string_lossy(), entry.file_type().map_or(FileKind::File, kind_of))
        });
    }

    fn text(&self, path: &str) -> Option<String> {
        self.kind(path)?;
        Some(Reader::default().read(Path::new(path), limits::FILE_BYTES).ok()??.text.clone())
    }

    fn folds_case(&self) -> bool {
        self.folds_case
    }
}
