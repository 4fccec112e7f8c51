//! Finds the files that `apx policy check` looks at, and all that is wrong with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::card::Card;
use super::config::{Config, committed_settings};
use super::files::{Reader, about, real_path};
use super::grants::Grants;
use super::home::Home;
use super::policy_files::outermost;
use super::project::{Manifest, Project};
use super::rules::{load_catalog, load_rules};
use super::workplace::mode_sources;
use crate::action::Catalog;
use crate::analysis::{lints, unknown_tool};
use crate::finding::{Finding, Source};
use crate::limits;
use crate::policy::Policy;

/// The result of a check.
#[derive(Debug, Default)]
pub struct Audit {
    /// Errors and warnings, by file and line.
    pub findings: Vec<Finding>,
    /// How many files were read.
    pub files: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Policy,
    Card,
    Entries,
    Config,
    Manifest,
}

impl Audit {
    /// Checks the machine's policy (or the one at `policy`), catalog and configs, and the `.apc` of the project at `folder`.
    pub fn of_machine(home: &Home, folder: &Path, policy: Option<&Path>) -> Self {
        let (mut audit, reader) = (Self::default(), &mut Reader::default());
        let (policy, faults) = load_rules(reader, home, policy);
        // A mode that the config names may be in the part of the policy that could not be read.
        let sound = faults.is_empty().then_some(&policy);
        audit.policy(&policy, faults);
        audit.files += policy.catalog.files().len();
        audit.findings.extend(policy.catalog.failed_examples());
        let project = audit.kept(Project::discover(reader, home, folder));
        for path in
            [home.config()].into_iter().chain(project.as_ref().and_then(|project| project.config(home)))
        {
            if let Some(source) = audit.kept(reader.read(&path, limits::FILE_BYTES)).flatten() {
                audit.config(&source, sound, &policy.catalog);
            }
        }
        audit.kept(Grants::load(reader, home));
        if let Some(project) = project {
            audit.findings.extend(committed_settings(reader, &project));
            let listing = audit.kept(Card::list(reader, home, &project)).unwrap_or_default();
            audit.findings.extend(listing.warnings);
            listing.cards.into_iter().for_each(|(_, card)| audit.card(card, &policy.catalog));
        }
        audit.sorted()
    }

    /// Checks files, and those in folders, by the kind that their names say.
    pub fn of_paths(home: &Home, paths: &[PathBuf]) -> Self {
        let (mut audit, reader) = (Self::default(), &mut Reader::default());
        let mut sources = Vec::new();
        for path in paths {
            let found = files_at(path);
            if found.is_empty() {
                audit.findings.push(about(
                    path,
                    "missing-file",
                    format!("there is no policy, card or catalog entry in `{}`", path.display()),
                    "check the path",
                ));
            }
            for (path, kind) in found {
                let missing = || {
                    about(
                        &path,
                        "missing-file",
                        format!("there is no file `{}`", path.display()),
                        "check the path",
                    )
                };
                let limit = if kind == Kind::Card { limits::CARD_BYTES } else { limits::FILE_BYTES };
                sources.extend(
                    audit
                        .kept(reader.read(&path, limit).and_then(|source| source.ok_or_else(missing)))
                        .map(|source| (source, kind)),
                );
            }
            let root = path.parent().filter(|_| path.ends_with(".apc")).unwrap_or(path).join(".");
            if let Some(project) =
                root.join(".apc").is_dir().then(|| Project::discover(reader, home, &root).ok()).flatten()
            {
                audit.findings.extend(committed_settings(reader, &project));
            }
        }
        let of_kind =
            |wanted: Kind| sources.iter().filter(move |(_, kind)| *kind == wanted).map(|(source, _)| source);
        let entries: Vec<Arc<Source>> = of_kind(Kind::Entries).cloned().collect();
        let catalog =
            Arc::new(if entries.is_empty() { load_catalog(reader, home).0 } else { audit.entries(&entries) });
        for (policy, faults) in outermost(reader, home, of_kind(Kind::Policy), &catalog) {
            audit.policy(&policy, faults);
        }
        of_kind(Kind::Card).for_each(|source| audit.card(Card::parse(source), &catalog));
        of_kind(Kind::Manifest).for_each(|source| _ = audit.kept(Manifest::parse(source)));
        for source in of_kind(Kind::Config) {
            let (policy, faults) = load_rules(reader, home, None);
            audit.config(source, faults.is_empty().then_some(&policy), &catalog);
        }
        audit.sorted()
    }

    fn kept<T>(&mut self, result: Result<T, Finding>) -> Option<T> {
        result.map_err(|fault| self.findings.push(fault)).ok()
    }

    fn policy(&mut self, policy: &Policy, faults: Vec<Finding>) {
        self.files += policy.files.iter().filter(|file| file.real_path.is_some()).count();
        self.findings.extend(lints(policy, faults.is_empty()));
        self.findings.extend(faults);
    }

    fn entries(&mut self, sources: &[Arc<Source>]) -> Catalog {
        let (catalog, faults) = Catalog::with_files(sources);
        self.files += sources.len();
        self.findings.extend(faults.into_iter().chain(catalog.failed_examples()));
        catalog
    }

    fn card(&mut self, card: Result<Card, Finding>, catalog: &Catalog) {
        self.files += 1;
        let Some(card) = self.kept(card) else { return };
        let tools = card.tools.iter().flat_map(|tools| &tools.value);
        self.findings.extend(
            card.findings()
                .into_iter()
                .chain(tools.filter_map(|tool| unknown_tool(&tool.value, &tool.source, tool.span, catalog))),
        );
    }

    fn config(&mut self, source: &Arc<Source>, policy: Option<&Policy>, catalog: &Catalog) {
        self.files += 1;
        let Ok(config) = Config::parse(source).map_err(|faults| self.findings.extend(faults)) else { return };
        let tools = config.permissions.allowed_tools.iter().flat_map(|tools| &tools.value);
        self.findings.extend(
            config
                .warnings()
                .into_iter()
                .chain(tools.filter_map(|tool| unknown_tool(&tool.value, &tool.source, tool.span, catalog))),
        );
        self.findings.extend(policy.and_then(|policy| mode_sources(&config.permissions, policy).err()));
    }

    /// Keeps the files in the order in which they came up, and each one's findings in the order of its lines.
    fn sorted(mut self) -> Self {
        let mut files: Vec<String> = Vec::new();
        self.findings
            .iter()
            .map(|finding| &finding.source.name)
            .for_each(|name| files.extend((!files.contains(name)).then(|| name.clone())));
        self.findings.sort_by_cached_key(|finding| {
            (files.iter().position(|name| *name == finding.source.name), finding.span)
        });
        self.findings.dedup_by(|later, first| {
            (&later.source.name, later.span, &later.message)
                == (&first.source.name, first.span, &first.message)
        });
        self
    }
}

/// The files that a path stands for. One that is named on its own and is of no known kind is taken for a policy.
pub(super) fn files_at(path: &Path) -> Vec<(PathBuf, Kind)> {
    let extension = |path: &Path| {
        path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase()).unwrap_or_default()
    };
    if !path.is_dir() {
        let kind = match extension(path).as_str() {
            "md" => Kind::Card,
            "toml" => Kind::Entries,
            "json" if path.ends_with("project.json") => Kind::Manifest,
            "json" => Kind::Config,
            _ => Kind::Policy,
        };
        return vec![(path.to_owned(), kind)];
    }
    let mut walk = ignore::WalkBuilder::new(path);
    walk.hidden(false)
        .parents(false)
        .sort_by_file_name(std::ffi::OsStr::cmp)
        .filter_entry(|entry| entry.file_name() != ".git");
    let found = walk.build().flatten().filter(|entry| !entry.path().is_dir()).filter_map(|entry| {
        let folder = real_path(entry.path().parent()?);
        // Other tools keep files of their own in folders with these names.
        let is_in = |name: &str, owners: [&str; 2]| {
            folder.ends_with(name)
                && (entry.depth() == 1
                    || owners.iter().any(|owner| folder.parent().is_some_and(|above| above.ends_with(owner))))
        };
        let kind = match extension(entry.path()).as_str() {
            "apxp" => Kind::Policy,
            "md" if is_in("agents", [".apc", ".apx"]) => Kind::Card,
            "md" if entry.depth() == 1
                && !folder.join(".git").exists()
                && !folder.join(".apc").exists()
                && !entry.file_name().to_string_lossy().starts_with(char::is_uppercase) =>
            {
                Kind::Card
            }
            "toml" if is_in("commands", ["policies", ".apx"]) => Kind::Entries,
            "json" if entry.path().ends_with(".apc/project.json") => Kind::Manifest,
            _ => return None,
        };
        Some((entry.into_path(), kind))
    });
    found.collect()
}
