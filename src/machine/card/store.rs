//! Where cards are kept, and which names may stand for one.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;

use super::Card;
use crate::finding::{Finding, Severity, Source};
use crate::limits;
use crate::machine::files::{Reader, about, real_path};
use crate::machine::home::Home;
use crate::machine::project::Project;

const FOLDER: &str = ".apc/agents";
const SLUG_RULE: &str = "a slug starts with a lower-case letter, and has only those, digits, `_` and `-`";
/// With `.md`, the longest name that file systems take.
const SLUG_BYTES: usize = 252;

/// An agent's name that is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Slug(String);

/// The agents of a project.
#[derive(Debug, Default)]
pub struct Listing {
    /// Each agent by slug, with its card or the fault that stops it.
    pub cards: Vec<(Slug, Result<Card, Finding>)>,
    /// Files that look like cards but are not read, and imports without a card.
    pub warnings: Vec<Finding>,
}

impl Slug {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The place of the agent's card in the project.
    pub fn path(&self, project: &Project) -> PathBuf {
        self.file_in(&project.root.join(FOLDER))
    }

    /// The text of the agent's card: the project's own, else its main checkout's, else an imported one.
    pub fn source(
        &self,
        reader: &mut Reader,
        home: &Home,
        project: &Project,
    ) -> Result<Option<Arc<Source>>, Finding> {
        let vault = imported(project).any(|slug| *slug == self.0).then(|| home.apx.join("agents"));
        for path in folders(project).chain(vault).map(|folder| self.file_in(&folder)) {
            if let Some(source) = reader.read(&path, limits::CARD_BYTES)? {
                return refuse_foreign_link(&path).map(|()| Some(source));
            }
        }
        Ok(None)
    }

    fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}.md"))
    }
}

impl FromStr for Slug {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let valid = name.len() <= SLUG_BYTES
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'));
        if valid { Ok(Self(name.to_owned())) } else { Err(SLUG_RULE) }
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Card {
    /// The card of the agent with this name. A name that is no slug has none, like any other unknown one.
    pub fn load(
        reader: &mut Reader,
        home: &Home,
        project: &Project,
        name: &str,
    ) -> Result<Option<Self>, Finding> {
        let Ok(slug) = name.parse::<Slug>() else { return Ok(None) };
        slug.source(reader, home, project)?.as_ref().map(Self::parse).transpose()
    }

    /// Every agent of the project.
    pub fn list(reader: &mut Reader, home: &Home, project: &Project) -> Result<Listing, Finding> {
        let warning = |finding| Finding { severity: Severity::Warning, ..finding };
        let mut listing = Listing::default();
        let mut slugs: BTreeSet<Slug> = imported(project).filter_map(|name| name.parse().ok()).collect();
        for folder in folders(project) {
            for path in reader.list(&folder)? {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let lower = name.to_lowercase();
                if let Some(slug) = name.strip_suffix(".md").and_then(|stem| stem.parse().ok()) {
                    slugs.insert(slug);
                } else if lower.ends_with(".md") && !lower.starts_with('.') && lower != "readme.md" {
                    let message =
                        format!("`{name}` is not read as a card, since its name is not `<slug>.md`");
                    listing.warnings.push(warning(about(&path, "skipped-card", message, SLUG_RULE)));
                }
            }
        }
        for slug in slugs {
            match Self::load(reader, home, project, slug.as_str()).transpose() {
                Some(card) => listing.cards.push((slug, card)),
                None => {
                    let path = slug.file_in(&home.apx.join("agents"));
                    let message = format!("the imported agent `{slug}` has no card on this machine");
                    let help = format!("copy its card to `{}`", path.display());
                    listing.warnings.push(warning(about(&path, "skipped-card", message, help)));
                }
            }
        }
        Ok(listing)
    }
}

/// A card is sent to a model and rewritten by `agent set`, so a cloned link must not make one of a key file.
pub(super) fn refuse_foreign_link(path: &Path) -> Result<(), Finding> {
    if !path.is_symlink() || real_path(path).extension().is_some_and(|extension| extension == "md") {
        return Ok(());
    }
    let message = format!("`{}` is a link to something that is not a `.md` file", path.display());
    Err(about(path, "not-a-file", message, "put the card itself there, or link to one"))
}

fn folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    let main = (project.main != project.root).then_some(&project.main);
    std::iter::once(&project.root).chain(main).map(|root| root.join(FOLDER))
}

fn imported(project: &Project) -> impl Iterator<Item = &String> {
    project.manifest.iter().flat_map(|manifest| &manifest.imported)
}
