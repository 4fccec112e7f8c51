//! Which autonomy this machine has granted to which agent, in which project.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::card::Autonomy;
use super::config::edit::storable;
use super::edit::{Access, edit};
use super::files::{Reader, about};
use super::home::Home;
use super::project::Project;
use crate::finding::{Finding, Source};
use crate::limits;

const VERSION: u32 = 1;

/// The contents of `<home>/grants.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grants {
    version: u32,
    /// By the real path of the main checkout: an `apx_id` is committed, so any clone could claim it.
    projects: BTreeMap<String, BTreeMap<String, Autonomy>>,
}

impl Grants {
    /// This machine's grants. Only a card that asks for an autonomy needs them.
    pub fn load(reader: &mut Reader, home: &Home) -> Result<Self, Finding> {
        Self::parse(reader.read(&path(home), limits::FILE_BYTES)?.as_ref())
    }

    /// What the agent was granted in the project. It counts only while the card asks for the same.
    pub fn granted(&self, project: &Project, slug: &str) -> Option<Autonomy> {
        self.projects.get(project.main.to_str()?)?.get(slug).copied()
    }

    /// Grants an autonomy, or with `None` takes the grant back. Says whether anything changed.
    pub fn set(
        home: &Home,
        project: &Project,
        slug: &str,
        autonomy: Option<Autonomy>,
    ) -> Result<bool, Finding> {
        if Self::load(&mut Reader::default(), home)?.granted(project, slug) == autonomy {
            return Ok(false);
        }
        let (path, folder) = (path(home), storable(&project.main)?);
        edit(&path, limits::FILE_BYTES, Access::Private, |old| {
            let mut grants = Self::parse(old)?;
            let agents = grants.projects.entry(folder.to_owned()).or_default();
            match autonomy {
                Some(autonomy) => agents.insert(slug.to_owned(), autonomy),
                None => agents.remove(slug),
            };
            grants.projects.retain(|_, agents| !agents.is_empty());
            let text = serde_json::to_string_pretty(&grants);
            text.map(|text| text + "\n").map_err(|error| about(&path, "bad-grants", error.to_string(), ""))
        })
    }

    fn parse(source: Option<&Arc<Source>>) -> Result<Self, Finding> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Some(source) = source else { return Ok(Self { version: VERSION, projects: BTreeMap::new() }) };
        let damaged = |error: serde_json::Error| {
            let help = "mend the file, or remove it and run `apx agent trust` again";
            Finding::error("bad-grants", source, 0..0, format!("the grants are damaged: {error}"), help)
        };
        let Header { version } = serde_json::from_str(&source.text).map_err(damaged)?;
        if version != VERSION {
            let message = format!("the grants have format version `{version}`, and this apx reads {VERSION}");
            return Err(Finding::error("bad-grants", source, 0..0, message, "upgrade apx"));
        }
        serde_json::from_str(&source.text).map_err(damaged)
    }
}

fn path(home: &Home) -> PathBuf {
    home.apx.join("grants.json")
}
