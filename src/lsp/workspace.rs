//! The open buffers, and the policy that each is checked as part of.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use gen_lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};

use super::document::{Document, uri_of};
use crate::analysis::lints;
use crate::finding::Finding;
use crate::limits;
use crate::machine::files::{Reader, real_path, too_large};
use crate::machine::home::Home;
use crate::machine::rules::{load_policy, load_rules, open_policy};
use crate::policy::{File, Policy};

pub(super) struct Workspace {
    pub(super) home: Home,
    pub(super) documents: Vec<Document>,
    pub(super) checked: Vec<Checked>,
    /// What the last check looked at on the disk.
    reader: Reader,
    is_stale: bool,
}

/// A policy as the last check found it.
pub(super) struct Checked {
    pub(super) policy: Policy,
    /// Its errors, and then its warnings.
    pub(super) findings: Vec<Finding>,
    /// The buffers that were checked as part of it.
    pub(super) members: Vec<Uri>,
}

/// One buffer with its policy.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) document: &'a Document,
    pub(super) checked: &'a Checked,
}

impl Workspace {
    pub(super) fn new(home: Home) -> Self {
        Self { home, documents: Vec::new(), checked: Vec::new(), reader: Reader::default(), is_stale: false }
    }

    pub(super) fn open(&mut self, item: TextDocumentItem) {
        self.close(&item.uri);
        self.documents.push(Document::new(item));
    }

    pub(super) fn change(&mut self, changes: DidChangeTextDocumentParams) {
        let uri = &changes.text_document.text_document_identifier.uri;
        if let Some(document) = self.documents.iter_mut().find(|document| document.uri == *uri) {
            changes.content_changes.into_iter().for_each(|change| document.apply(change));
            document.version = changes.text_document.version;
            self.is_stale = true;
        }
    }

    pub(super) fn close(&mut self, uri: &Uri) {
        self.documents.retain(|document| document.uri != *uri);
        self.is_stale = true;
    }

    pub(super) fn notice_the_disk(&mut self) {
        self.is_stale = self.is_stale || self.reader.changed();
    }

    pub(super) fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Whether every buffer has been checked at some time.
    pub(super) fn has_checked_each(&self) -> bool {
        self.documents.iter().all(|document| self.view(&document.uri).is_some())
    }

    pub(super) fn view(&self, uri: &Uri) -> Option<View<'_>> {
        let document = self.documents.iter().find(|document| document.uri == *uri)?;
        let checked = self.checked.iter().find(|checked| checked.members.contains(uri))?;
        Some(View { workspace: self, document, checked })
    }

    /// The URI of a source with this name, spelt as the editor spells it if it is open. A built-in has none.
    pub(super) fn uri(&self, name: &str) -> Option<Uri> {
        let real = name.starts_with('/').then(|| real_path(Path::new(name)));
        let open =
            self.documents.iter().find(|it| it.uri.as_ref() == name || real.is_some() && it.path == real);
        open.map(|document| document.uri.clone()).or_else(|| real.as_deref().map(uri_of))
    }

    /// A file may lean on the names of one that uses it. So each buffer is checked as part of the machine's policy
    /// if that uses it, or else of the largest open one that does, which may be itself.
    pub(super) fn check(&mut self) {
        let drafts = self.documents.iter().filter_map(|it| Some((it.path.clone()?, it.text.clone())));
        let mut reader = Reader::with_drafts(drafts);
        let machine = Checked::new(load_rules(&mut reader, &self.home, None));
        let mut others = Vec::new();
        for document in self.documents.iter().filter(|document| !machine.holds(document)) {
            let root = match &document.path {
                Some(path) => open_policy(&mut reader, path),
                None if document.text.len() > limits::FILE_BYTES => {
                    Err(too_large(Path::new(document.uri.as_ref()), limits::FILE_BYTES))
                }
                None => Ok(File::new(document.uri.as_ref(), &document.text)),
            };
            let catalog = Arc::clone(&machine.policy.catalog);
            let mut own = Checked::new(load_policy(&mut reader, &self.home, root.clone().ok(), catalog));
            // One that could not be read is in no policy's files.
            if let Err(fault) = root {
                own.findings.push(fault);
                own.members.push(document.uri.clone());
            }
            others.push(own);
        }
        others.sort_by_key(|checked| Reverse(checked.policy.files.len()));
        let mut all: Vec<Checked> = std::iter::once(machine).chain(others).collect();
        for document in &self.documents {
            if let Some(checked) = all.iter_mut().find(|checked| checked.holds(document)) {
                checked.members.push(document.uri.clone());
            }
        }
        all.retain(|checked| !checked.members.is_empty());
        for checked in &mut all {
            checked.findings.extend(lints(&checked.policy, checked.findings.is_empty()));
        }
        (self.checked, self.reader, self.is_stale) = (all, reader, false);
    }
}

impl Checked {
    fn new((policy, findings): (Policy, Vec<Finding>)) -> Self {
        Self { policy, findings, members: Vec::new() }
    }

    fn holds(&self, document: &Document) -> bool {
        self.policy.files.iter().any(|file| document.is(file))
    }
}

impl<'a> View<'a> {
    pub(super) fn policy(self) -> &'a Policy {
        &self.checked.policy
    }

    /// The buffer's place among the policy's files, if its spans fit the buffer as it is now.
    pub(super) fn file(self) -> Option<usize> {
        self.policy().files.iter().position(|it| self.document.is(it) && it.source.text == self.document.text)
    }

    /// The name and text of each of the policy's files, with the buffer as it is now.
    pub(super) fn texts(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.policy().files.iter().map(move |file| {
            let text = if self.document.is(file) { &self.document.text } else { &file.source.text };
            (file.source.name.as_str(), text.as_str())
        })
    }
}
