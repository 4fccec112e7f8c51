//! Which project a folder belongs to.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::files::{Kind, Reader, State, real_path};
use super::home::Home;
use super::json::{self, Fields};
use crate::finding::{Finding, Source};
use crate::limits;
use crate::text::shortened;

/// The file that marks a project's root.
pub const MANIFEST: &str = ".apc/project.json";

/// The project that calls are judged in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The real path of its folder.
    pub root: PathBuf,
    /// For a git worktree, the same folder in the main checkout; else `root`. Blocks and grants go by this.
    pub main: PathBuf,
    /// The root is the user's home folder or one above it, so project patterns may only tighten.
    pub only_tightens: bool,
    /// What its `.apc/project.json` says, if it has one.
    pub manifest: Option<Manifest>,
}

/// What apx needs from `.apc/project.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// Names the project's folder under `<home>/projects`. Only letters and digits.
    pub apx_id: Option<String>,
    /// Agents whose cards are in `<home>/agents`.
    pub imported: Vec<String>,
}

impl Project {
    /// The project of a working folder: the nearest folder upward with a manifest, else with `.git`, else
    /// the folder itself. A hook starts from the client's project folder instead, where it has one.
    pub fn discover(reader: &mut Reader, home: &Home, folder: &Path) -> Result<Self, Finding> {
        let start = real_path(&path::absolute(folder).unwrap_or_else(|_| folder.to_owned()));
        if start != folder {
            reader.probe(folder);
        }
        // A prefix of a real path is real, which spares the usual case the system calls.
        let user = if start.starts_with(&home.user) { home.user.clone() } else { real_path(&home.user) };
        let too_wide = |folder: &Path| user.starts_with(folder);

        let marked = start.ancestors().find(|folder| has_manifest(reader, folder));
        let root = marked
            .filter(|folder| !too_wide(folder))
            .or_else(|| checkout(reader, &start, too_wide))
            .or(marked)
            .unwrap_or(&start);
        let main = checkout(reader, root, too_wide)
            .and_then(|top| Some((main_checkout(reader, top)?, root.strip_prefix(top).ok()?)))
            .map(|(main, inside)| main.components().chain(inside.components()).collect::<PathBuf>())
            .filter(|main| !too_wide(main))
            .unwrap_or_else(|| root.to_owned());

        let mut manifest = if marked == Some(root) { Manifest::load(reader, root)? } else { None };
        // A worktree has its main checkout's config, whatever its own branch says.
        if main != root
            && let Some(shared) = Manifest::load(reader, &main)?
        {
            let own = manifest.get_or_insert_with(|| shared.clone());
            own.apx_id = shared.apx_id.or(own.apx_id.take());
        }
        Ok(Self { root: root.to_owned(), main, only_tightens: too_wide(root), manifest })
    }

    /// Where this machine keeps the project's own files, if the project has an id.
    pub fn storage(&self, home: &Home) -> Option<PathBuf> {
        Some(home.apx.join("projects").join(self.manifest.as_ref()?.apx_id.as_ref()?))
    }

    /// The project's config file, which need not exist.
    pub fn config(&self, home: &Home) -> Option<PathBuf> {
        Some(self.storage(home)?.join("config.json"))
    }
}

impl Manifest {
    /// The manifest of the project at `root`.
    pub fn load(reader: &mut Reader, root: &Path) -> Result<Option<Self>, Finding> {
        reader.read(&root.join(MANIFEST), limits::FILE_BYTES)?.as_ref().map(Self::parse).transpose()
    }

    /// Reads the text of a manifest.
    pub fn parse(source: &Arc<Source>) -> Result<Self, Finding> {
        let root = json::parse(source)?;
        let mut fields = Fields::of(source);
        let id = fields.text(Some(&root), "apx_id");
        if let Some(id) = id.as_ref().filter(|id| !id.value.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            let message =
                format!("the `apx_id` `{}` is not just letters and digits", shortened(&id.value, 60));
            return Err(id.error(
                "bad-project-id",
                message,
                "it names a folder; `apx init` writes 12 hex digits",
            ));
        }
        // The APC format leaves `agents` open, so another shape there is some other tool's, not a fault.
        let agents = fields.value(Some(&root), "agents").and_then(|agents| agents.as_object());
        let imported = fields.texts(agents, "imported").map(|list| list.value).unwrap_or_default();
        fields.finish(Self {
            apx_id: id.map(|id| id.value),
            imported: imported.into_iter().map(|slug| slug.value).collect(),
        })
    }
}

/// A manifest that is there but cannot be read counts too, so that loading it reports the fault.
fn has_manifest(reader: &mut Reader, folder: &Path) -> bool {
    match reader.probe(&folder.join(".apc")) {
        State::Dangling => true,
        state => state.kind() == Some(Kind::Folder) && reader.probe(&folder.join(MANIFEST)) != State::Absent,
    }
}

fn checkout<'a>(reader: &mut Reader, start: &'a Path, too_wide: impl Fn(&Path) -> bool) -> Option<&'a Path> {
    start
        .ancestors()
        .take_while(|folder| !too_wide(folder))
        .find(|folder| reader.probe(&folder.join(".git")).kind().is_some())
}

/// Any folder can claim to be a worktree, so the claim counts only if the main repository names it back.
fn main_checkout(reader: &mut Reader, worktree: &Path) -> Option<PathBuf> {
    let pointer = worktree.join(".git");
    reader.probe(&pointer).kind().filter(|kind| *kind == Kind::File)?;
    let mut line = |path: &Path| Some(reader.read(path, limits::FILE_BYTES).ok()??.text.trim().to_owned());
    let entry = fs::canonicalize(worktree.join(line(&pointer)?.strip_prefix("gitdir:")?.trim())).ok()?;
    let main = entry.parent().filter(|folder| folder.ends_with(".git/worktrees"))?.parent()?.parent()?;
    let back = entry.join(line(&entry.join("gitdir"))?);
    (fs::canonicalize(back.parent()?).ok()? == worktree).then(|| main.to_owned())
}
