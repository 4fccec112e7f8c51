//! Paths as text: joining, comparing and following links.

use super::{Disk, FileKind};

/// Links followed in one path before the system itself gives up.
const MOST_LINKS: usize = 40;

/// The folders that paths and patterns start from. All are absolute, with no trailing slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The project's root, as a real path.
    pub project: String,
    /// The user's home folder.
    pub home: String,
    /// apx's own folder.
    pub apx_home: String,
}

impl Place {
    /// A place that is the same on every machine, for tests, examples and proofs.
    pub fn imaginary() -> Self {
        let (project, home, apx_home) =
            ("/home/user/project".into(), "/home/user".into(), "/home/user/.apx".into());
        Self { project, home, apx_home }
    }

    /// `text` with a leading `~`, `$HOME`, `$APX_HOME` or `$PROJECT` spelt out.
    pub fn expand(&self, text: &str) -> Option<String> {
        let (first, rest) = text.split_at(text.find(['/']).unwrap_or(text.len()));
        let folder = match first {
            "~" | "$HOME" => &self.home,
            "$APX_HOME" => &self.apx_home,
            "$PROJECT" => &self.project,
            _ => return None,
        };
        Some(format!("{folder}{rest}"))
    }

    /// A path as a person would write it: from the project, else from `~`.
    pub fn shorten(&self, path: &str) -> String {
        match (beneath(path, &self.project), beneath(path, &self.home)) {
            (Some(""), _) if self.project != "/" && self.project != self.home => ".".into(),
            (Some(rest), _) if self.project != "/" && self.project != self.home => rest.into(),
            (_, Some("")) => "~".into(),
            (_, Some(rest)) if self.home != "/" => ["~/", rest].concat(),
            _ => path.into(),
        }
    }
}

/// `path` as seen from `base`, with `.`, `..` and doubled slashes worked out by their spelling alone.
pub fn join(base: &str, path: &str) -> String {
    let mut joined = String::with_capacity(base.len() + path.len() + 1);
    joined.push_str(if path.starts_with('/') { "/" } else { base });
    for name in names(path) {
        match name {
            "." => {}
            // Only a relative base, as in a `run` pattern, can be climbed out of.
            ".." if joined == "." || file_name(&joined) == ".." => push(&mut joined, ".."),
            ".." => joined.truncate(parent(&joined).len()),
            name => push(&mut joined, name),
        }
    }
    joined
}

/// Adds one name to a path.
pub fn push(path: &mut String, name: &str) {
    if !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(name);
}

/// The folder that holds `path`; `/` holds itself.
pub fn parent(path: &str) -> &str {
    &path[..path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash.max(1))]
}

/// The last name in `path`.
pub fn file_name(path: &str) -> &str {
    let path = path.trim_end_matches(['/']);
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
}

/// The names in a path.
pub fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    // Names are short, so a plain scan beats setting up a fast search.
    path.split(['/']).filter(|name| !name.is_empty())
}

/// The rest of `path` if it is `folder` or lies in it.
pub fn beneath<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// Where an absolute path really leads, as far as it exists. `known` is a folder with no link in its path.
pub fn real(path: &str, known: &str, disk: &dyn Disk) -> String {
    let (start, rest) = beneath(path, known).map_or(("/", path), |rest| (known, rest));
    let mut real = String::with_capacity(path.len());
    real.push_str(start);
    follow(&mut real, rest, disk, &mut 0);
    real
}

fn follow(real: &mut String, rest: &str, disk: &dyn Disk, links: &mut usize) {
    // How many of the last names do not exist. A `..` can climb back to ones that do.
    let mut missing = 0_usize;
    for name in names(rest).filter(|name| *name != ".") {
        if name == ".." {
            real.truncate(parent(real).len());
            missing = missing.saturating_sub(1);
            continue;
        }
        push(real, name);
        match if missing == 0 { disk.kind(real) } else { None } {
            None => missing += 1,
            Some(FileKind::Link) if *links < MOST_LINKS => {
                let Some(target) = disk.link(real) else { continue };
                *links += 1;
                real.truncate(if target.starts_with('/') { 1 } else { parent(real).len() });
                follow(real, &target, disk, links);
            }
            Some(_) => {}
        }
    }
}

/// Whether `path` leads to a folder.
pub fn is_folder(path: &str, disk: &dyn Disk) -> bool {
    match disk.kind(path) {
        Some(FileKind::Link) => disk.kind(&real(path, "/", disk)) == Some(FileKind::Folder),
        kind => kind == Some(FileKind::Folder),
    }
}

/// `path` and each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(parent(path)).filter(|up| !up.is_empty() && up != path))
}

/// The top of the git checkout that `folder` lies in.
pub fn checkout<'a>(folder: &'a str, disk: &dyn Disk) -> Option<&'a str> {
    ancestors(folder).find(|folder| disk.kind(&join(folder, ".git")).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_works_out_dots() {
        assert_eq!(join("/a/b", "../c//./d/"), "/a/c/d");
        assert_eq!(join("/a", "../../.."), "/");
        assert_eq!(join("/a", "/etc/../var"), "/var");
        assert_eq!(join(".", "a/../../../b"), "./../../b");
    }

    #[test]
    fn a_longer_name_is_not_beneath() {
        assert_eq!(beneath("/var/logbook", "/var/log"), None);
        assert_eq!(beneath("/var/log/a", "/var/log"), Some("a"));
        assert_eq!(beneath("/var", "/"), Some("var"));
    }
}
