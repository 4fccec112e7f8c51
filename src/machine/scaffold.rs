//! The files that make a folder a project, as the Node APX expects them.

use std::path::Path;

use jiff::Timestamp;

use super::edit::{Access, edit, unwritable};
use super::files::about;
use super::json;
use super::project::MANIFEST;
use crate::finding::Finding;
use crate::limits;

const FOLDERS: [&str; 3] = [".apc/agents", ".apc/skills", ".apc/commands"];
const IGNORED: &str = "# What an agent remembers or was told stays on the machine.\n\
                       agents/*/\nsessions/\ncache/\ntmp/\nprivate/\nsecrets/\n*.local.*\n*.db\n";
const INSTRUCTIONS: &str = "# Instructions for agents\n\n\
                            Say here what the project is, how to build and test it, and what to leave alone.\n";

/// Creates what is missing of a project at `root`, and names what it created. Nothing is overwritten.
pub fn init(root: &Path, name: Option<&str>) -> Result<Vec<&'static str>, Finding> {
    let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
    let name = serde_json::Value::from(name.filter(|name| !name.is_empty()).unwrap_or(&folder_name));
    let (now, id) = (Timestamp::now(), new_id(root)?);
    let manifest = format!(
        "{{\n  \"name\": {name},\n  \"version\": \"0.1.0\",\n  \"apf\": \"0.1.0\",\n  \
         \"created\": \"{now:.0}\",\n  \"apx\": null,\n  \"apx_id\": \"{id}\"\n}}\n"
    );
    let mut created = Vec::new();
    for (name, text) in
        [(MANIFEST, manifest.as_str()), (".apc/.gitignore", IGNORED), ("AGENTS.md", INSTRUCTIONS)]
    {
        let path = root.join(name);
        let absent = path.symlink_metadata().is_err();
        if absent
            && edit(&path, limits::FILE_BYTES, Access::Shared, |old| {
                Ok(old.map_or(text, |old| &old.text).into())
            })?
        {
            created.push(name);
        }
    }
    for name in FOLDERS {
        let path = root.join(name);
        if !path.is_dir() {
            Access::Shared.create_folder(&path).map_err(|error| unwritable(&path, &error))?;
            created.push(name);
        }
    }
    Ok(created)
}

/// Gives the manifest at `root` an `apx_id` if it has none.
pub fn ensure_id(root: &Path) -> Result<bool, Finding> {
    let id = new_id(root)?;
    json::edit(
        &root.join(MANIFEST),
        Access::Shared,
        |fields, manifest| drop(fields.text(Some(manifest), "apx_id")),
        |manifest| {
            let old = manifest.get("apx_id").and_then(|id| json::text_of(&id.value()?));
            if old.is_none_or(|old| old.is_empty()) {
                json::set(manifest, "apx_id", id.as_str());
            }
        },
    )
}

fn new_id(root: &Path) -> Result<String, Finding> {
    let random = getrandom::u64()
        .map_err(|error| about(root, "unwritable-file", format!("cannot make a project id: {error}"), ""))?;
    Ok(format!("{:012x}", random >> 16))
}
