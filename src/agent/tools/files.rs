//! `read_file`, `write_file`, `edit_file` and `list_files`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use similar::TextDiff;

use super::{Invocation, Output};
use crate::agent::{Session, limits};
use crate::finding::Source;
use crate::machine::edit::{Access, edit, line_end};
use crate::machine::files::{Reader, about};

/// After this, a diff is made coarser rather than waited for.
const DIFF_TIME: Duration = Duration::from_secs(1);
/// Room in a result for the note that says how to go on.
const NOTE_BYTES: usize = 100;

/// The text of a regular file, if it exists.
pub fn text_of(path: &str) -> Result<Option<Arc<Source>>, String> {
    Reader::default().read(Path::new(path), limits::FILE_BYTES).map_err(|fault| fault.message)
}

/// The error for a path that is not there.
pub fn missing(path: &str) -> String {
    format!("`{path}` does not exist")
}

pub fn read(_: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let path = &invocation.target()?.real;
    let source = text_of(path)?.ok_or_else(|| missing(path))?;
    let first = invocation.count("offset").unwrap_or(1);
    let mut shown = String::new();
    for (line, number) in source.text.split_inclusive('\n').zip(1..).skip(first - 1) {
        if !shown.is_empty() && shown.len() + line.len() > limits::RESULT_BYTES - NOTE_BYTES {
            return Ok(format!("{shown}[the file goes on; read on with `offset` {number}]"));
        }
        shown.push_str(line);
    }
    Ok(shown)
}

pub fn list(_: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let folder = &invocation.target()?.real;
    if !Path::new(folder).exists() {
        return Err(missing(folder));
    }
    let paths = Reader::default().list(Path::new(folder)).map_err(|fault| fault.message)?;
    let lines = paths.iter().map(|path| {
        format!(
            "{}{}\n",
            path.file_name().unwrap_or_default().display(),
            if path.is_dir() { "/" } else { "" }
        )
    });
    Ok(lines.collect())
}

/// `write_file` and `edit_file`.
pub fn change(_: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let real = &invocation.target()?.real;
    let path = Path::new(real);
    // The editor would make the folders above it first.
    if is_edit(invocation) && !path.exists() {
        return Err(missing(real));
    }
    let has_changed = edit(path, limits::FILE_BYTES, Access::Shared, |old| {
        changed(invocation, old.map_or("", |old| &old.text))
            .map_err(|why| about(path, "unwritable-file", why, ""))
    });
    let done = if has_changed.map_err(|fault| fault.message)? { "wrote" } else { "nothing to change in" };
    Ok(format!("{done} {}", invocation.text("path")))
}

/// What [`change`] would do.
pub fn diff(invocation: &Invocation<'_>) -> Option<String> {
    let old = text_of(&invocation.target().ok()?.real).ok()?;
    let old = old.as_ref().map_or("", |old| &old.text);
    let new = changed(invocation, old).ok()?;
    Some(TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new.as_str()).unified_diff().to_string())
}

fn is_edit(invocation: &Invocation<'_>) -> bool {
    invocation.tool() == "edit_file"
}

fn changed(invocation: &Invocation<'_>, old: &str) -> Output {
    if !is_edit(invocation) {
        return Ok(invocation.text("content").to_owned());
    }
    // Models write bare line feeds, whatever the file has.
    let like_file = |name| invocation.text(name).replace("\r\n", "\n").replace('\n', line_end(old));
    let search = Some(like_file("search")).filter(|search| old.contains(search));
    let (search, replace) = (search.as_deref().unwrap_or(invocation.text("search")), like_file("replace"));
    match old.matches(search).count() {
        0 => Err("the file does not hold the text of `search`".into()),
        count @ 2.. if !invocation.is_set("all") => {
            Err(format!("the text of `search` occurs {count} times; give more of it, or set `all`"))
        }
        count if count.saturating_mul(replace.len()) > limits::FILE_BYTES => {
            Err(format!("the file would be larger than {} MiB", limits::FILE_BYTES >> 20))
        }
        _ => Ok(old.replace(search, &replace)),
    }
}
