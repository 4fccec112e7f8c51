//! The little of the disk that a decision may look at.

/// What a path is, without following a last link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A file, pipe or device.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
}

/// A view of the disk. Paths are absolute. No method may block on a pipe or a device.
pub trait Disk {
    /// What is at `path`, if anything.
    fn kind(&self, path: &str) -> Option<FileKind>;
    /// Where the link at `path` points, as it is written.
    fn link(&self, path: &str) -> Option<String>;
    /// Hands each entry of a folder to `visit`, until that returns `false`.
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, FileKind) -> bool);
    /// The text of an ignore file.
    fn text(&self, path: &str) -> Option<String>;
    /// Whether names that differ only in letter case are the same file.
    fn folds_case(&self) -> bool;
}

/// A disk with nothing on it, on which every machine gives the same verdicts.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmptyDisk;

impl Disk for EmptyDisk {
    fn kind(&self, _: &str) -> Option<FileKind> {
        None
    }

    fn link(&self, _: &str) -> Option<String> {
        None
    }

    fn list(&self, _: &str, _: &mut dyn FnMut(&str, FileKind) -> bool) {}

    fn text(&self, _: &str) -> Option<String> {
        None
    }

    fn folds_case(&self) -> bool {
        false
    }
}
