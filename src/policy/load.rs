//! Gathers a policy's files by following `use`, and hands them to the checker.

use std::sync::Arc;

use super::built_in::stored_tree;
use super::{BUILT_INS, Policy, STARTERS, check};
use crate::action::Catalog;
use crate::finding::{Finding, Source};
use crate::syntax::{self, ast};
use crate::{limits, text};

/// One file of a policy.
#[derive(Clone, Debug)]
pub struct File {
    /// Its name and text.
    pub source: Arc<Source>,
    /// Its real path, if it is on the disk.
    pub real_path: Option<String>,
}

/// Opens the files that `use` names.
pub trait Files {
    /// The file that `path` names in `from`; `None` if there is no such file.
    fn open(&mut self, path: &str, from: &File) -> Result<Option<File>, Finding>;
}

/// No files but the starters.
pub struct NoFiles;

impl Files for NoFiles {
    fn open(&mut self, _: &str, _: &File) -> Result<Option<File>, Finding> {
        Ok(None)
    }
}

impl File {
    /// A file that is not on the disk.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { source: Source::new(name, text), real_path: None }
    }

    /// Its statements. Its syntax faults are added to `findings`.
    fn parse(&self, findings: &mut Vec<Finding>) -> ast::File {
        stored_tree(&self.source.text).unwrap_or_else(|| {
            let (tree, faults) = syntax::parse(&self.source);
            findings.extend(faults);
            tree
        })
    }

    fn is(&self, other: &Self) -> bool {
        self.real_path.as_ref().unwrap_or(&self.source.name)
            == other.real_path.as_ref().unwrap_or(&other.source.name)
    }
}

impl Policy {
    /// Checks `roots`, and the files that they use, on top of the built-in ones.
    ///
    /// The findings are all errors, in the order of their files and lines. If there is one, the policy lacks rules and
    /// must decide nothing; it is given all the same for editors and lints.
    pub fn load(roots: Vec<File>, catalog: Arc<Catalog>, files: &mut dyn Files) -> (Self, Vec<Finding>) {
        let mut loader =
            Loader { files, loaded: Vec::new(), open: Vec::new(), findings: Vec::new(), is_complete: true };
        let built_ins =
            BUILT_INS.iter().map(|(name, text)| File::new(format!("built-in {name}.apxp"), *text));
        built_ins.chain(roots).for_each(|file| loader.add(file));
        let Loader { loaded, mut findings, is_complete, .. } = loader;
        let policy = check::check(loaded, catalog, is_complete, &mut findings);
        let order = |finding: &Finding| {
            policy.files.iter().position(|file| Arc::ptr_eq(&file.source, &finding.source))
        };
        findings.sort_by_cached_key(|finding| (order(finding), finding.span));
        findings.dedup_by(|later, first| {
            (later.code, later.span) == (first.code, first.span) && Arc::ptr_eq(&later.source, &first.source)
        });
        (policy, findings)
    }

    /// This policy with `text` added to it, if that has no fault.
    pub fn with(&self, text: &str) -> Option<Self> {
        let files = self.files.iter().cloned().chain([File::new("added lines", text)]);
        let mut findings = Vec::new();
        let parsed = files.map(|file| {
            let tree = file.parse(&mut findings);
            (file, tree)
        });
        let policy = check::check(parsed.collect(), self.catalog.clone(), true, &mut findings);
        findings.is_empty().then_some(policy)
    }

    /// Checks a policy that is one text, with the built-in catalog.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Vec<Finding>> {
        let (policy, findings) = Self::load(vec![File::new(name, text)], Arc::default(), &mut NoFiles);
        if findings.is_empty() { Ok(policy) } else { Err(findings) }
    }
}

struct Loader<'a> {
    files: &'a mut dyn Files,
    loaded: Vec<(File, ast::File)>,
    /// The chain of files that is being followed.
    open: Vec<File>,
    findings: Vec<Finding>,
    /// Whether every file could be opened. If not, a name may be defined in the one that is missing.
    is_complete: bool,
}

impl Loader<'_> {
    fn add(&mut self, file: File) {
        if self.loaded.iter().any(|(loaded, _)| loaded.is(&file)) {
            return;
        }
        let tree = file.parse(&mut self.findings);
        let uses: Vec<ast::Text> = tree
            .items
            .iter()
            .filter_map(|item| if let ast::Item::Use(it) = item { Some(it.path.clone()) } else { None })
            .collect();
        self.loaded.push((file.clone(), tree));
        self.open.push(file.clone());
        for path in uses {
            match self.used(&path, &file) {
                Ok(used) => self.add(used),
                Err(finding) => {
                    self.is_complete &= finding.code == "use-cycle";
                    self.findings.push(finding);
                }
            }
        }
        self.open.pop();
    }

    fn used(&mut self, path: &ast::Text, from: &File) -> Result<File, Finding> {
        let error =
            |code, message: String, help: &str| Finding::error(code, &from.source, path.span, message, help);
        let name = &path.value;
        if self.open.len() > limits::USE_DEPTH {
            return Err(error(
                "use-too-deep",
                format!("`{name}` is more than {} `use`s deep", limits::USE_DEPTH),
                "use it from a file nearer the first",
            ));
        }
        let used = match name.strip_prefix("starter:") {
            Some(starter) => STARTERS
                .iter()
                .find(|(known, _)| *known == starter)
                .map(|(_, text)| File::new(name, *text))
                .ok_or_else(|| {
                    let known = STARTERS.map(|(known, _)| known);
                    let near = text::nearest(starter, known).map(|near| format!("\"starter:{near}\""));
                    error(
                        "unknown-starter",
                        format!("unknown starter `{starter}`"),
                        &format!("the starters are {}", text::one_of(known)),
                    )
                    .suggesting(near.as_deref())
                })?,
            None => self.files.open(name, from)?.ok_or_else(|| {
                error(
                    "missing-file",
                    format!("there is no file `{name}`"),
                    "a path is relative to the real file that says it, or starts with `~/`",
                )
            })?,
        };
        if self.open.iter().any(|open| open.is(&used)) {
            return Err(error(
                "use-cycle",
                format!("`{name}` leads back to this file"),
                "remove one `use` of the cycle; all files share their names anyway",
            ));
        }
        Ok(used)
    }
}
