//! The global and the per-project `config.json`, which apx shares with the Node APX.

pub mod edit;
mod permissions;
mod warnings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

pub use self::permissions::Permissions;
pub use self::warnings::committed_settings;
use super::files::{Reader, real_path};
use super::home::Home;
use super::json::{self, Fields};
use super::project::Project;
use crate::finding::{Finding, Source};
use crate::limits;

/// One config file. An absent one says nothing.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Its text, if it exists.
    pub source: Option<Arc<Source>>,
    /// The permission keys under `super_agent`.
    pub permissions: Permissions,
    /// The folders under `projects`.
    pub projects: Vec<PathBuf>,
}

impl Config {
    /// The config at `path`, or all of its faults.
    pub fn load(reader: &mut Reader, path: &Path) -> Result<Self, Vec<Finding>> {
        let source = reader.read(path, limits::FILE_BYTES).map_err(|fault| vec![fault])?;
        source.as_ref().map_or_else(|| Ok(Self::default()), Self::parse)
    }

    /// Reads the text of a config.
    pub fn parse(source: &Arc<Source>) -> Result<Self, Vec<Finding>> {
        let root = json::parse(source).map_err(|fault| vec![fault])?;
        let mut fields = Fields::of(source);
        let permissions = Permissions::read(&mut fields, &root);
        let entries = fields.list(Some(&root), "projects").map(|list| list.value).unwrap_or_default();
        let projects = entries
            .iter()
            .filter_map(|entry| Some(PathBuf::from(&*entry.as_object()?.get_string("path")?.value)))
            .filter(|path| path.is_absolute())
            .collect();
        if fields.faults.is_empty() {
            return Ok(Self { source: Some(source.clone()), permissions, projects });
        }
        fields.faults.sort_by_key(|fault| fault.span);
        Err(fields.faults)
    }

    /// Whether the project's folder is listed under `projects`.
    pub fn lists(&self, project: &Project) -> bool {
        let is_project = |path: &PathBuf| *path == project.main || *path == project.root;
        self.projects.iter().any(is_project) || self.projects.iter().any(|path| is_project(&real_path(path)))
    }

    /// Keys that look like permission keys but are not read. A decision does not need them.
    pub fn warnings(&self) -> Vec<Finding> {
        self.source.as_ref().map(warnings::stray_keys).unwrap_or_default()
    }

    /// The whole file; `null` if it is absent.
    pub fn json(&self) -> Result<Value, Finding> {
        let Some(source) = &self.source else { return Ok(Value::Null) };
        serde_json::from_str(&source.text).map_err(|error| {
            let at = source.line_starts().get(error.line().saturating_sub(1)).copied().unwrap_or_default();
            Finding::error("invalid-json", source, at..at, format!("the file is not valid JSON: {error}"), "")
        })
    }
}

/// The configs that bear on one project.
#[derive(Clone, Debug, Default)]
pub struct Configs {
    /// `<home>/config.json`.
    pub global: Config,
    /// `<home>/projects/<apx_id>/config.json`.
    pub project: Config,
    /// The project has a config, but its folder is not listed under `projects`. Its id could be borrowed, so
    /// calls must also pass under `global` alone.
    pub only_tightens: bool,
}

impl Configs {
    /// Both files, or all of their faults.
    pub fn load(reader: &mut Reader, home: &Home, project: &Project) -> Result<Self, Vec<Finding>> {
        let global = Config::load(reader, &home.config());
        let own =
            project.config(home).map_or_else(|| Ok(Config::default()), |path| Config::load(reader, &path));
        match (global, own) {
            (Ok(global), Ok(own)) => {
                let only_tightens = own.source.is_some() && !global.lists(project);
                Ok(Self { global, project: own, only_tightens })
            }
            (global, own) => Err(global.err().into_iter().chain(own.err()).flatten().collect()),
        }
    }

    /// The project's permissions laid over the global ones.
    pub fn permissions(&self) -> Permissions {
        self.project.permissions.over(&self.global.permissions)
    }

    /// Every key, such as `engines`: the global file's, under the project's if that is trusted.
    pub fn json(&self) -> Result<Value, Finding> {
        let mut merged = self.global.json()?;
        if !self.only_tightens {
            lay_over(&mut merged, self.project.json()?);
        }
        Ok(merged)
    }
}

fn lay_over(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (_, Value::Null) => {}
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                lay_over(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}
