//! Loads a policy, the files that it uses and the user's catalog entries from the disk.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::files::{Reader, about, real_path};
use super::home::Home;
use crate::action::Catalog;
use crate::finding::{Finding, Source};
use crate::limits;
use crate::policy::{File, Files, Policy};

/// The built-in catalog with the entries in `<home>/commands`, and their faults.
pub fn load_catalog(reader: &mut Reader, home: &Home) -> (Catalog, Vec<Finding>) {
    let (mut sources, mut faults) = (Vec::new(), Vec::new());
    let paths =
        reader.list(&home.apx.join("commands")).map_err(|fault| faults.push(fault)).unwrap_or_default();
    let is_entry = |path: &&PathBuf| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    for path in paths.iter().filter(is_entry) {
        sources.extend(
            reader.read(path, limits::FILE_BYTES).map_err(|fault| faults.push(fault)).unwrap_or_default(),
        );
    }
    let (catalog, in_entries) =
        if sources.is_empty() { Default::default() } else { Catalog::with_files(&sources) };
    faults.extend(in_entries);
    (catalog, faults)
}

/// A policy file that must be there.
pub fn open_policy(reader: &mut Reader, path: &Path) -> Result<File, Finding> {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let missing =
        || about(&path, "missing-file", format!("there is no file `{}`", path.display()), "check the path");
    Ok(policy_file(reader.read(&path, limits::FILE_BYTES)?.ok_or_else(missing)?))
}

/// A policy file whose name is its path. Its text may be a draft of what is there.
pub fn policy_file(source: Arc<Source>) -> File {
    File {
        real_path: Some(
            real_path(&path::absolute(&source.name).unwrap_or_default()).to_string_lossy().into_owned(),
        ),
        source,
    }
}

/// Checks `root`, if there is one, with the files that it uses.
pub fn load_policy(
    reader: &mut Reader,
    home: &Home,
    root: Option<File>,
    catalog: Arc<Catalog>,
) -> (Policy, Vec<Finding>) {
    Policy::load(root.into_iter().collect(), catalog, &mut OnDisk { reader, home })
}

/// The machine's policy, or the one at `path`, with the user's catalog; and all their errors.
pub fn load_rules(reader: &mut Reader, home: &Home, path: Option<&Path>) -> (Policy, Vec<Finding>) {
    let (catalog, mut faults) = load_catalog(reader, home);
    let root = match path {
        Some(path) => open_policy(reader, path).map(Some),
        None => reader.read(&home.policy(), limits::FILE_BYTES).map(|source| source.map(policy_file)),
    };
    let (policy, in_policy) = load_policy(
        reader,
        home,
        root.map_err(|fault| faults.push(fault)).unwrap_or_default(),
        Arc::new(catalog),
    );
    faults.extend(in_policy);
    (policy, faults)
}

/// The file that `use` means by `path` in `from`.
pub fn used_path(home: &Home, path: &str, from: &File) -> Option<PathBuf> {
    let starts = [("~/", &home.user), ("$HOME/", &home.user), ("$APX_HOME/", &home.apx)];
    let rooted = starts.into_iter().find_map(|(start, folder)| Some(folder.join(path.strip_prefix(start)?)));
    let beside =
        || Some(Path::new(from.real_path.as_ref()?).parent()?.join(path.strip_prefix("./").unwrap_or(path)));
    rooted.or_else(beside)
}

struct OnDisk<'a> {
    reader: &'a mut Reader,
    home: &'a Home,
}

impl Files for OnDisk<'_> {
    fn open(&mut self, path: &str, from: &File) -> Result<Option<File>, Finding> {
        let Some(path) = used_path(self.home, path, from) else { return Ok(None) };
        Ok(self.reader.read(&path, limits::FILE_BYTES)?.map(policy_file))
    }
}
