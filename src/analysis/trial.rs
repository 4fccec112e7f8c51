//! A policy on an imaginary machine: default settings and an empty disk, so that it gives the same verdicts everywhere.

use crate::action::{EmptyDisk, Place, path};
use crate::eval::{Evaluator, ModeSources, Settings, Site, Standing};
use crate::policy::pattern::PathPattern;
use crate::policy::{ModeId, Policy, Scope};

/// One project and agent on that machine.
pub struct Trial<'p> {
    policy: &'p Policy,
    site: Site,
    standing: Standing,
}

impl<'p> Trial<'p> {
    /// With no `mode`, the policy's blocks choose one. `project` is the folder that the pattern names.
    pub fn new(policy: &'p Policy, mode: Option<ModeId>, agent: &str, project: Option<&PathPattern>) -> Self {
        let mut place = Place::imaginary();
        if let Some(project) = project.and_then(|pattern| {
            pattern.example(&path::join(pattern.anchor.folder(&place), &pattern.fixed), None, false)
        }) {
            place.project = project;
        }
        let site = Site::imagined(policy, place);
        let standing =
            Standing::new(policy, &site, agent, ModeSources { flag: mode, ..ModeSources::default() });
        Self { policy, site, standing }
    }

    /// One in which the rules of `scope` are in force.
    pub fn inside(policy: &'p Policy, scope: Scope) -> Self {
        match scope {
            Scope::Top | Scope::Floor => Self::new(policy, None, "", None),
            Scope::Mode(mode) => Self {
                standing: Standing::in_mode(policy, "", mode, Settings::default()),
                ..Self::new(policy, None, "", None)
            },
            Scope::Agent(agent) => Self::new(policy, None, &policy.agents[agent].name, None),
            Scope::Project(project) => Self::new(policy, None, "", policy.projects[project].folders.first()),
        }
    }

    /// What judges calls there.
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { policy: self.policy, site: &self.site, standing: &self.standing, disk: &EmptyDisk }
    }
}
