//! A client can mend a path after its hook has seen it, so each path that it could end up with is judged.

use std::path::Path;

use ignore::WalkBuilder;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Client;
use crate::action::Call;

/// Folder entries that are looked at for a file that an edit names loosely.
const MOST_ENTRIES: usize = 20_000;

/// Turns each path that the client might change into the list of all that it could mean.
pub(super) fn widen(client: Client, call: &mut Call) {
    let is_loose_edit = client == Client::Gemini
        && call.tool == "edit_file"
        && call.args.get("search").is_none_or(|search| search != "");
    for name in ["path", "cwd"] {
        let Some(written) = call.args.get(name).and_then(Value::as_str) else { continue };
        let spellings = spellings(client, written);
        let mut all: Vec<Value> = spellings.iter().map(|path| path.as_str().into()).collect();
        if is_loose_edit && !written.starts_with('/') {
            all.extend(namesakes(Path::new(call.cwd.as_deref().unwrap_or(".")), &spellings));
        }
        if all.len() > 1 {
            call.args.insert(name.into(), all.into());
        }
    }
}

/// The path as written, and as each of the client's mendings in turn would leave it.
fn spellings(client: Client, written: &str) -> Vec<String> {
    type Mending = fn(&str) -> Option<String>;
    let trimmed: Mending =
        |path| Some(path.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').into());
    let with_plain_tilde: Mending = |path| path.starts_with('~').then(|| format!("./{path}"));
    let without_nul: Mending = |path| Some(path.replace('\0', ""));
    let without_at: Mending = |path| Some(path.strip_prefix('@')?.trim_start_matches(['/', '\\']).into());
    let without_scheme: Mending =
        |path| Some(path.strip_prefix("file://")?.trim_start_matches("localhost").into());
    let decoded: Mending = |path| Some(percent_decode_str(path).decode_utf8().ok()?.into_owned());
    let mendings: &[Mending] = match client {
        Client::ClaudeCode => &[trimmed],
        Client::Codex => &[with_plain_tilde],
        // A path is decoded each time that it is resolved, which can be twice.
        Client::Gemini => &[without_nul, without_at, without_scheme, decoded, decoded, with_plain_tilde],
    };
    let mut all = vec![written.to_owned()];
    for mend in mendings {
        let mended: Vec<String> =
            all.iter().filter_map(|path| mend(path)).filter(|path| !all.contains(path)).collect();
        all.extend(mended);
    }
    all
}

/// Gemini CLI's edit of a file that is not there goes to one elsewhere whose path ends the same way.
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
