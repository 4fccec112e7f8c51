//! `glob` and `grep`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use globset::GlobBuilder;
use ignore::overrides::OverrideBuilder;
use regex::RegexBuilder;

use super::files::{missing, text_of};
use super::invocation::Judged;
use super::{Invocation, Output};
use crate::action::{Call, path};
use crate::agent::{Session, limits};
use crate::limits::WALK_ENTRIES;
use crate::machine::disk::RealDisk;
use crate::policy::Verdict;
use crate::text::shortened;

/// Results, unless the call says.
const LIMIT: usize = 200;
/// Characters shown of one line.
const LINE: usize = 400;
const MORE: &str = "[there are more; narrow the search, or raise `limit`]\n";
const NOTHING: &str = "nothing matches";

pub fn glob(_: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let pattern = invocation.text("pattern").trim_start_matches("./");
    if pattern.starts_with(['/', '~']) || path::names(pattern).any(|name| name == "..") {
        return Err("the pattern must stay beneath `cwd`; name the folder there".into());
    }
    let glob =
        GlobBuilder::new(pattern).literal_separator(true).build().map_err(|error| error.to_string())?;
    let (glob, root) = (glob.compile_matcher(), invocation.target()?);
    let shows_hidden = invocation.is_set("dot") || path::names(pattern).any(|name| name.starts_with('.'));
    let found = files(root, shows_hidden, |relative| glob.is_match(relative))?;
    let limit = invocation.count("limit").unwrap_or(LIMIT);
    let start = if invocation.is_set("absolute") {
        root.written.trim_end_matches('/').to_owned() + "/"
    } else {
        "".into()
    };
    let shown: String = found.iter().take(limit).map(|relative| format!("{start}{relative}\n")).collect();
    Ok(if found.is_empty() { NOTHING.into() } else { shown + if found.len() > limit { MORE } else { "" } })
}

pub fn grep(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let (root, folder) = (invocation.target()?, session.guard.folder());
    let mut pattern = RegexBuilder::new(invocation.text("pattern"));
    let pattern = pattern
        .case_insensitive(!invocation.is_set("case_sensitive"))
        .build()
        .map_err(|it| it.to_string())?;
    let mut wanted = OverrideBuilder::new(".");
    let wanted =
        wanted.add(invocation.text("glob")).and_then(|it| it.build()).map_err(|it| it.to_string())?;
    let candidates = if Path::new(&root.real).is_dir() {
        files(root, true, |relative| {
            let mut above = path::ancestors(relative).skip(1);
            !wanted.matched(relative, false).is_ignore()
                && !above.any(|it| wanted.matched(it, true).is_ignore())
        })?
    } else {
        text_of(&root.real)?.ok_or_else(|| missing(&root.real))?;
        vec![String::new()]
    };
    let (mut shown, mut left) = (String::new(), invocation.count("limit").unwrap_or(LIMIT));
    for relative in candidates {
        let (written, real) = (path::join(&root.written, &relative), path::join(&root.real, &relative));
        // What is not text is passed over.
        let Ok(Some(source)) = text_of(&real) else { continue };
        let lines: Vec<&str> = source.text.lines().collect();
        let hits: Vec<usize> = (0..)
            .zip(&lines)
            .filter(|(_, line)| pattern.is_match(line))
            .map(|(at, _)| at)
            .take(left.saturating_add(1))
            .collect();
        // A search that passes over a denied file only asks, and a yes to that does not lift the denial.
        let read = invocation.step(Call::new("read_file").arg("path", real));
        if hits.is_empty() || session.guard.verdict(&invocation.profile.chain, &read) == Verdict::Deny {
            continue;
        }
        let name = path::beneath(&written, &folder).unwrap_or(&written);
        let within = hits.get(..left).unwrap_or(&hits);
        add_lines(&mut shown, name, &lines, within, invocation.count("context").unwrap_or_default());
        if hits.len() > left || shown.len() > limits::RESULT_BYTES {
            return Ok(shown + MORE);
        }
        left -= hits.len();
    }
    Ok(if shown.is_empty() { NOTHING.into() } else { shown })
}

/// Adds the `hits` among `lines`, and the lines around them, in the form that grep gives.
fn add_lines(shown: &mut String, name: &str, lines: &[&str], hits: &[usize], context: usize) {
    let mut next = 0;
    for hit in hits {
        let (start, end) =
            (hit.saturating_sub(context).max(next), hit.saturating_add(context).saturating_add(1));
        for (at, line) in lines.iter().enumerate().take(end).skip(start) {
            let mark = if hits.binary_search(&at).is_ok() { ':' } else { '-' };
            writeln!(shown, "{name}{mark}{}{mark}{}", at + 1, shortened(line, LINE)).ok();
            if shown.len() > limits::RESULT_BYTES {
                return;
            }
        }
        next = end;
    }
}

/// The regular files beneath `root` that are `wanted`, sorted, by their paths from there.
///
/// The walk is the gate's own, only narrower, so it finds nothing that the gate did not look at.
fn files(root: &Judged, shows_hidden: bool, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, String> {
    let tree = root.tree.as_ref().filter(|_| Path::new(&root.real).is_dir());
    let tree = tree.ok_or_else(|| format!("`{}` is not a folder", root.written))?.without_ignored();
    let is_shown = |written: &str| {
        let name = path::file_name(written);
        name != ".git" && (shows_hidden || !name.starts_with('.'))
    };
    let (mut found, mut budget, disk) = (Vec::new(), WALK_ENTRIES, RealDisk::at(&root.real));
    let is_complete = tree.walk((&root.written, &root.real), &disk, &mut budget, &is_shown, &mut |entry| {
        let is_regular = || fs::symlink_metadata(entry.real).is_ok_and(|it| it.is_file());
        let relative = path::beneath(entry.written, &root.written);
        found.extend(relative.filter(|it| is_shown(it) && wanted(it) && is_regular()).map(str::to_owned));
    });
    if !is_complete {
        return Err(format!(
            "`{}` holds more than {WALK_ENTRIES} entries; search a smaller folder",
            root.written
        ));
    }
    found.sort();
    Ok(found)
}
