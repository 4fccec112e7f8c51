//! The policies that paths on a command line stand for.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::audit::{Kind, files_at};
use super::files::{Reader, about, real_path};
use super::home::Home;
use super::rules::{load_catalog, load_policy, open_policy, policy_file};
use crate::action::Catalog;
use crate::finding::{Finding, Source};
use crate::limits;
use crate::policy::Policy;

/// Each policy file at `paths` or in the folders among them, once; or why a path gives none.
pub fn policy_sources(reader: &mut Reader, paths: &[PathBuf]) -> Vec<Result<Arc<Source>, Finding>> {
    let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
    for path in paths {
        let found = files_of_kind(path, Kind::Policy);
        if found.is_empty() {
            let message = format!("there is no policy in `{}`", path.display());
            sources.push(Err(about(path, "missing-file", message, "a policy's name ends in `.apxp`")));
        }
        for path in found.iter().filter(|path| seen.insert(real_path(path))) {
            // The name stays as it was typed.
            let as_typed = reader.read(path, limits::FILE_BYTES).transpose();
            sources.push(as_typed.unwrap_or_else(|| open_policy(reader, path).map(|file| file.source)));
        }
    }
    sources
}

/// The policies at `paths`, with the catalog entries there or else the user's; or all their errors.
pub fn load_policies(home: &Home, paths: &[PathBuf]) -> Result<Vec<Policy>, Vec<Finding>> {
    let (reader, mut faults) = (&mut Reader::default(), Vec::new());
    let mut kept = |read: Result<Arc<Source>, Finding>| read.map_err(|fault| faults.push(fault)).ok();
    let sources: Vec<_> = policy_sources(reader, paths).into_iter().filter_map(&mut kept).collect();
    let entries =
        paths.iter().filter(|path| path.is_dir()).flat_map(|path| files_of_kind(path, Kind::Entries));
    let entries: Vec<_> =
        entries.filter_map(|path| kept(reader.read(&path, limits::FILE_BYTES).transpose()?)).collect();
    let (catalog, in_entries) =
        if entries.is_empty() { load_catalog(reader, home) } else { Catalog::with_files(&entries) };
    let (policies, in_policies): (Vec<_>, Vec<_>) =
        outermost(reader, home, &sources, &Arc::new(catalog)).into_iter().unzip();
    faults.extend(in_entries.into_iter().chain(in_policies.into_iter().flatten()));
    if faults.is_empty() { Ok(policies) } else { Err(faults) }
}

/// Loads those of `sources` that none of the others uses, each with its errors. A file that another uses may lean
/// on that one's names, so it counts as part of it.
pub(super) fn outermost<'s>(
    reader: &mut Reader,
    home: &Home,
    sources: impl IntoIterator<Item = &'s Arc<Source>>,
    catalog: &Arc<Catalog>,
) -> Vec<(Policy, Vec<Finding>)> {
    let policies: Vec<_> = sources
        .into_iter()
        .map(|source| load_policy(reader, home, Some(policy_file(source.clone())), catalog.clone()))
        .collect();
    let own_files = |policy: &Policy| policy.files.iter().filter_map(|file| file.real_path.clone()).collect();
    let all: Vec<BTreeSet<String>> = policies.iter().map(|(policy, _)| own_files(policy)).collect();
    let is_part = |at: usize| {
        all.iter()
            .enumerate()
            .any(|(other, files)| files.is_superset(&all[at]) && (files.len() > all[at].len() || other < at))
    };
    policies.into_iter().enumerate().filter(|(at, _)| !is_part(*at)).map(|(_, loaded)| loaded).collect()
}

fn files_of_kind(path: &std::path::Path, wanted: Kind) -> Vec<PathBuf> {
    files_at(path).into_iter().filter(|(_, kind)| *kind == wanted).map(|(path, _)| path).collect()
}
