//! Gemini CLI mends a path after its hook has seen it, so each path that it could end up with is judged.

use std::path::Path;

use ignore::WalkBuilder;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::action::Call;

/// Folder entries that are looked at for a file that an edit names loosely.
const MOST_ENTRIES: usize = 20_000;

/// Turns each path that Gemini CLI might change into the list of all that it could mean.
pub(super) fn widen(call: &mut Call) {
    let is_edit = call.tool == "edit_file" && call.args.get("search").is_none_or(|search| search != "");
    for name in ["path", "cwd"] {
        let Some(written) = call.args.get(name).and_then(Value::as_str) else { continue };
        let spellings = spellings(written);
        let mut all: Vec<Value> = spellings.iter().map(|path| path.as_str().into()).collect();
        if is_edit && !written.starts_with('/') {
            all.extend(namesakes(Path::new(call.cwd.as_deref().unwrap_or(".")), &spellings));
        }
        if all.len() > 1 {
            call.args.insert(name.into(), all.into());
        }
    }
}

/// The path as written, and without NUL bytes, a leading `@`, `file://` and percent escapes.
fn spellings(written: &str) -> Vec<String> {
    let mut all = vec![written.replace('\0', "")];
    let mut also = |mend: fn(&str) -> Option<String>| {
        let mended: Vec<String> =
            all.iter().filter_map(|path| mend(path)).filter(|path| !all.contains(path)).collect();
        all.extend(mended);
    };
    let decoded = |path: &str| Some(percent_decode_str(path).decode_utf8().ok()?.into_owned());
    also(|path| Some(path.strip_prefix('@')?.trim_start_matches(['/', '\\']).into()));
    also(|path| Some(path.strip_prefix("file://")?.trim_start_matches("localhost").into()));
    // A path is decoded each time that it is resolved, which can be twice.
    also(decoded);
    also(decoded);
    if written.contains('\0') {
        all.push(written.into());
    }
    all
}

/// An edit of a file that is not there goes to one elsewhere in the project whose path ends the same way.
/// `null`, an unknown path, stands for those that were not looked at.
fn namesakes(folder: &Path, spellings: &[String]) -> Vec<Value> {
    if spellings.iter().any(|path| folder.join(path).exists()) {
        return Vec::new();
    }
    let mut entries = WalkBuilder::new(folder).hidden(false).ignore(false).build().flatten();
    let paths = entries.by_ref().take(MOST_ENTRIES).map(|entry| entry.path().to_string_lossy().into_owned());
    let mut found: Vec<Value> =
        paths.filter(|path| spellings.iter().any(|end| path.ends_with(end))).map(Value::from).collect();
    found.extend(entries.next().map(|_| Value::Null));
    found
}
