//! One project with its configs and agents, as one policy sees them.

use std::path::{self, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::card::{Card, Request};
use super::config::{Configs, Permissions};
use super::disk::RealDisk;
use super::files::{Reader, about};
use super::gate::Options;
use super::grants::Grants;
use super::project::Project;
use crate::action::{Call, Place};
use crate::eval::{CardRequest, Evaluator, ModeOrigin, ModeSources, Settings, Site, Standing};
use crate::finding::Finding;
use crate::policy::{BUILT_IN_MODES, Policy};
use crate::text::{nearest, one_of, shortened};

/// Agents that are kept loaded.
const MOST_AGENTS: usize = 256;

/// What a [`Gate`](super::gate::Gate) has loaded for one working folder.
#[derive(Debug)]
pub struct Workplace {
    reader: Reader,
    loaded: Result<Loaded, Vec<Finding>>,
    agents: FxHashMap<String, Watched>,
    /// How often the agents' files have been put in doubt.
    doubts: u64,
}

/// An agent with its own files, so that a call looks at no other's.
#[derive(Debug)]
struct Watched {
    agent: Result<Agent, Finding>,
    reader: Reader,
    /// The last doubt that they have been looked at for.
    doubts: u64,
}

/// A project whose files have no fault.
#[derive(Debug)]
pub struct Loaded {
    /// The project.
    pub project: Project,
    /// Its config and the global one.
    pub configs: Configs,
    site: Site,
    disk: RealDisk,
    /// What the configs say; twice if the project's only tightens.
    sources: Vec<ModeSources>,
}

/// An agent whose card, if it has one, can be read.
#[derive(Debug)]
pub struct Agent {
    /// Its card.
    pub card: Option<Card>,
    standing: Standing,
}

fn text(path: &Path) -> String {
    crate::action::path::join("/", &path::absolute(path).as_deref().unwrap_or(path).to_string_lossy())
}

/// A folder that a call names, as seen from the gate's own.
fn resolved(folder: &str, options: &Options) -> PathBuf {
    Path::new(folder)
        .strip_prefix("~")
        .map_or_else(|_| options.folder.join(folder), |rest| options.home.user.join(rest))
}

impl Workplace {
    pub(super) fn load(policy: &Policy, options: &Options, folder: &str) -> Self {
        let mut reader = Reader::default();
        let loaded = Loaded::new(
            &mut reader,
            policy,
            options,
            options.project.as_ref().unwrap_or(&resolved(folder, options)),
        );
        Self { reader, loaded, agents: FxHashMap::default(), doubts: 0 }
    }

    pub(super) fn is_stale(&self) -> bool {
        self.agents.len() >= MOST_AGENTS || self.reader.changed()
    }

    /// Has each agent's files looked at again before it is next used.
    pub(super) fn doubt_agents(&mut self) {
        self.doubts += 1;
    }

    pub(super) fn forget_links(&mut self) {
        self.loaded.iter_mut().for_each(|loaded| loaded.site.forget_links());
    }

    /// The project and its configs, or their faults.
    pub fn loaded(&self) -> Result<&Loaded, &[Finding]> {
        self.loaded.as_ref().map_err(Vec::as_slice)
    }

    /// The absolute working folder of a call, unless the call says that already or it is the project's root.
    pub(super) fn folder_for(&self, call: &Call, options: &Options) -> Option<String> {
        match call.cwd.as_deref() {
            Some(cwd) if cwd.starts_with('/') => None,
            None if self
                .loaded
                .as_ref()
                .is_ok_and(|loaded| loaded.project.root.as_os_str() == options.folder) =>
            {
                None
            }
            cwd => Some(text(&resolved(cwd.unwrap_or_default(), options))),
        }
    }

    /// The agent of this name, or with an empty name the one that has none.
    pub fn agent(
        &mut self,
        policy: &Policy,
        options: &Options,
        name: &str,
    ) -> Result<(&Loaded, &Agent), Vec<Finding>> {
        let loaded = self.loaded.as_ref().map_err(Vec::clone)?;
        let load = || {
            let mut reader = Reader::default();
            Watched { agent: loaded.agent(&mut reader, policy, options, name), reader, doubts: self.doubts }
        };
        let watched = self.agents.entry(name.to_owned()).or_insert_with(load);
        if std::mem::replace(&mut watched.doubts, self.doubts) != self.doubts && watched.reader.changed() {
            *watched = load();
        }
        Ok((loaded, watched.agent.as_ref().map_err(|fault| vec![fault.clone()])?))
    }

    pub(super) fn evaluator<'a>(
        &'a mut self,
        policy: &'a Policy,
        options: &Options,
        agent: &str,
    ) -> Result<Evaluator<'a>, Vec<Finding>> {
        let (loaded, agent) = self.agent(policy, options, agent)?;
        Ok(Evaluator { policy, site: &loaded.site, standing: &agent.standing, disk: &loaded.disk })
    }
}

impl Agent {
    /// The finding about an autonomy in its card that is not recognised, and so is dropped.
    pub fn dropped_autonomy(&self) -> Option<&Finding> {
        match &self.card.as_ref()?.autonomy {
            Request::Unrecognised(finding) => Some(finding),
            _ => None,
        }
    }
}

impl Loaded {
    fn new(
        reader: &mut Reader,
        policy: &Policy,
        options: &Options,
        folder: &Path,
    ) -> Result<Self, Vec<Finding>> {
        let home = &options.home;
        let project = Project::discover(reader, home, folder).map_err(|fault| vec![fault])?;
        let configs = Configs::load(reader, home, &project)?;
        let flag = options
            .mode
            .as_deref()
            .map(|name| policy.mode(name).ok_or_else(|| vec![unknown_mode_flag(name, policy)]))
            .transpose()?;
        // A layer that another hides must be sound all the same.
        let global = mode_sources(&configs.global.permissions, policy).map_err(|fault| vec![fault])?;
        let merged = mode_sources(&configs.permissions(), policy).map_err(|fault| vec![fault])?;
        let sources = [merged]
            .into_iter()
            .chain(configs.only_tightens.then_some(global))
            .map(|sources| ModeSources { flag, ..sources })
            .collect();
        let place = Place { project: text(&project.root), home: text(&home.user), apx_home: text(&home.apx) };
        let disk = RealDisk::at(&place.project);
        let main = (project.main != project.root).then(|| text(&project.main));
        let site = Site::new(policy, place, main.as_deref(), &disk).distrusting(project.only_tightens);
        Ok(Self { project, configs, site, disk, sources })
    }

    fn agent(
        &self,
        reader: &mut Reader,
        policy: &Policy,
        options: &Options,
        name: &str,
    ) -> Result<Agent, Finding> {
        let card =
            if name.is_empty() { None } else { Card::load(reader, &options.home, &self.project, name)? };
        let asked = card.as_ref().and_then(|card| card.autonomy.mode());
        let is_granted =
            asked.is_some() && Grants::load(reader, &options.home)?.granted(&self.project, name) == asked;
        let request = card.as_ref().map(|card| CardRequest {
            path: card.source.name.clone(),
            autonomy: asked.and_then(|mode| policy.mode(mode.name())),
            is_granted,
            tools: card
                .tools
                .as_ref()
                .map(|tools| tools.value.iter().map(|tool| tool.value.as_str().into()).collect()),
        });
        let standings = self.sources.iter().map(|sources| {
            Standing::new(policy, &self.site, name, ModeSources { card: request.clone(), ..sources.clone() })
        });
        let standing = standings
            .reduce(Standing::also)
            .unwrap_or_else(|| Standing::new(policy, &self.site, name, ModeSources::default()));
        Ok(Agent { card, standing })
    }
}

/// What one layering of the configs says, or the fault of its unknown mode.
pub fn mode_sources(permissions: &Permissions, policy: &Policy) -> Result<ModeSources, Finding> {
    let named = permissions.mode(|name| Some(policy.root_of(policy.mode(name)?)));
    let config = named.map(|name| match policy.mode(&name.value) {
        Some(mode) => Ok((mode, ModeOrigin::Config(name.source.name.clone(), name.line()))),
        None => {
            let help =
                format!("use {}; `apx permission set automatico` mends it", one_of(policy.mode_names()));
            let fault = name
                .error("unknown-mode", format!("unknown mode `{}`", shortened(&name.value, 60)), help)
                .suggesting(nearest(&name.value, BUILT_IN_MODES));
            Err(fault)
        }
    });
    let settings = Settings {
        allowed_tools: permissions
            .allowed_tools()
            .map(|tool| policy.catalog.own_tool_name(tool).into())
            .collect(),
        risk_gate: permissions.risk_gate(),
        confirm_at: permissions.confirm_at(),
        confirm_unknown: permissions.confirm_unknown(),
    };
    Ok(ModeSources { config: config.transpose()?, settings, ..ModeSources::default() })
}

/// The fault of a `--mode` that the policy does not have.
pub fn unknown_mode_flag(name: &str, policy: &Policy) -> Finding {
    about(
        Path::new("--mode"),
        "unknown-mode",
        format!("unknown mode `{name}`"),
        format!("use {}", one_of(policy.mode_names())),
    )
    .suggesting(nearest(name, policy.mode_names()))
}
