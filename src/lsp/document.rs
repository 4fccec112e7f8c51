//! A buffer that the editor has open, and the file that it stands for.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::lines::Lines;
use crate::machine::files::real_path;
use crate::policy::File;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct Document {
    pub(super) uri: Uri,
    /// Its real path, unless it has never been given a file.
    pub(super) path: Option<PathBuf>,
    pub(super) version: i32,
    pub(super) text: String,
}

impl Document {
    pub(super) fn new(TextDocumentItem { uri, version, text, .. }: TextDocumentItem) -> Self {
        Self { path: path_of(uri.as_ref()).map(|path| real_path(&path)), uri, version, text }
    }

    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => self.text = whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let span = self.lines().span(part.range);
                self.text.replace_range(span.start..span.end, &part.text);
            }
        }
    }

    pub(super) fn lines(&self) -> Lines<'_> {
        Lines::of(&self.text)
    }

    /// Whether a policy's file is this one.
    pub(super) fn is(&self, file: &File) -> bool {
        match &self.path {
            Some(path) => file.real_path.as_deref() == Some(&path.to_string_lossy()),
            None => file.source.name == self.uri.as_ref(),
        }
    }
}

pub(super) fn uri_of(path: &Path) -> Uri {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ENCODED)).into()
}

fn path_of(uri: &str) -> Option<PathBuf> {
    let path =
        ["file://localhost", "file://", "file:"].into_iter().find_map(|start| uri.strip_prefix(start))?;
    path.starts_with('/').then(|| OsString::from_vec(percent_decode_str(path).collect()).into())
}
