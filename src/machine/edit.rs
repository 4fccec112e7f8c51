//! The one writer of users' files: locked, so that no edit is lost, and atomic, so that none is half made.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{self, Path};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::files::{self, Reader};
use crate::finding::{Finding, Source};

/// Who may read a file or folder that an edit creates. One that exists keeps its permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only its owner.
    Private,
    /// Whoever the umask lets.
    Shared,
}

impl Access {
    /// Creates a folder and those above it.
    pub fn create_folder(self, folder: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(self.mode(0o777)).create(folder)
    }

    fn mode(self, widest: u32) -> u32 {
        if self == Self::Private { widest & 0o700 } else { widest }
    }
}

/// Replaces the text of a file by what `change` makes of it, and says whether that was different.
///
/// `change` gets `None` for an absent file, and should end new lines with [`line_end`]. It runs under a lock
/// on the file's folder, so it must not edit another file. A link stays a link, and the file keeps its
/// permissions and encoding. After any error the old file is whole.
pub fn edit(
    path: &Path,
    limit: usize,
    access: Access,
    change: impl FnOnce(Option<&Arc<Source>>) -> Result<String, Finding>,
) -> Result<bool, Finding> {
    let failed = |error| unwritable(path, &error);
    // A dangling link is refused here, before anything is created in its place.
    Reader::default().bytes(path, limit)?;
    let target = files::real_path(&path::absolute(path).map_err(failed)?);
    let folder = target.parent().unwrap_or(&target);
    access.create_folder(folder).map_err(failed)?;
    // The file is replaced, so it cannot carry the lock, and a lock file would litter a repository.
    let lock = File::open(folder).map_err(failed)?;
    lock.lock().map_err(failed)?;

    let old_bytes = Reader::default().bytes(path, limit)?;
    let old = old_bytes.as_deref().map(|bytes| files::decode(path, bytes)).transpose()?;
    let text = change(old.as_ref())?;
    if old.is_some_and(|old| old.text == text) {
        return Ok(false);
    }
    let bytes = encode_like(old_bytes.as_deref().unwrap_or_default(), &text);
    if bytes.len() > limit {
        let mut finding = files::too_large(path, limit);
        finding.message = format!("after this edit, {}", finding.message);
        return Err(finding);
    }
    replace(&target, folder, &bytes, access).map_err(failed)?;
    Ok(true)
}

/// The line end that a text uses.
pub fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).and_then(|at| text.get(at..)) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// The finding for a file or folder that could not be written.
pub fn unwritable(path: &Path, error: &io::Error) -> Finding {
    let message = format!("cannot write `{}`: {}", path.display(), files::cause(error));
    files::about(
        path,
        "unwritable-file",
        message,
        "check its permissions, its folder's, and the disk's free space",
    )
}

/// `text` in the encoding of the bytes `old`, with their byte-order mark.
pub fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark)) = Encoding::for_bom(old) else { return text.as_bytes().to_vec() };
    let mark = old.iter().copied().take(mark);
    if encoding == UTF_16LE {
        mark.chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect()
    } else if encoding == UTF_16BE {
        mark.chain(text.encode_utf16().flat_map(u16::to_be_bytes)).collect()
    } else {
        mark.chain(text.bytes()).collect()
    }
}

/// Puts `bytes` at `target`, in `folder`, in one step.
pub(super) fn replace(target: &Path, folder: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let old = fs::metadata(target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mode = if old.is_some() { 0o600 } else { access.mode(0o666) };
    let draft = tempfile::Builder::new()
        .prefix(".apx-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    let mut file = draft.as_file();
    if let Some(old) = old {
        // Only root can give a file away, and only under `sudo` would the owner otherwise be locked out.
        fchown(file, Some(old.uid()), Some(old.gid())).ok();
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    draft.persist(target)?;
    Ok(())
}
