//! Past calls from the log or a transcript, and the projects and agents that they were made by.

mod disk;

use std::collections::BTreeMap;

use self::disk::{Memory, RememberedDisk};
use super::disk::RealDisk;
use super::gate::Options;
use super::log::{Log, Outcome};
use super::workplace::Workplace;
use crate::action::Call;
use crate::analysis::{Calls, Origin, Sighting, Situation};
use crate::eval::Stage;
use crate::finding::Finding;
use crate::policy::Policy;

/// Past calls, by origin.
#[derive(Debug)]
pub struct History {
    /// Its `mode` and `agent`, if set, replace those that the calls had.
    options: Options,
    calls: BTreeMap<Origin, Calls>,
    memory: Memory,
    /// How many calls there are.
    pub count: usize,
    /// How many records were passed over, because they are damaged or do not hold all of their call.
    pub skipped: usize,
}

impl History {
    /// One with no calls yet.
    pub fn new(options: Options) -> Self {
        Self { options, calls: BTreeMap::new(), memory: Memory::default(), count: 0, skipped: 0 }
    }

    /// Adds every call in the machine's log.
    pub fn read_log(&mut self) -> Result<(), Finding> {
        for record in Log::of(&self.options.home).records()? {
            match record {
                Ok(record) if !record.cut => {
                    let sighting = Sighting {
                        // A denial for a broken policy is not a verdict on the call.
                        verdict: (record.gate != Stage::Error).then_some(record.verdict),
                        is_refused: record.outcome == Some(Outcome::Refused),
                        id: Some(record.id.into()),
                    };
                    self.add(record.project, record.pinned_mode, record.call, sighting);
                }
                Err(fault) if fault.is_error() => return Err(fault),
                _ => self.skipped += 1,
            }
        }
        Ok(())
    }

    /// Adds a masked call that was made in `project`, with `mode` as its `--mode`.
    pub fn add(&mut self, project: String, mode: Option<String>, mut call: Call, sighting: Sighting) {
        call.agent = self.options.agent.clone().or(call.agent);
        let (agent, mode) = (call.agent.clone().unwrap_or_default(), self.options.mode.clone().or(mode));
        self.calls.entry(Origin { project, agent, mode }).or_default().add(&call, sighting);
        self.count += 1;
    }

    /// Each origin's calls under `policy` and today's configs, cards and grants; or the faults of those.
    pub fn situations<'a>(
        &'a self,
        policy: &'a Policy,
    ) -> impl Iterator<Item = Result<Situation<'a>, Vec<Finding>>> {
        self.calls.iter().map(move |(origin, calls)| {
            let (project, mode) = (Some(origin.project.clone().into()), origin.mode.clone());
            let options = Options { project, mode, ..self.options.clone() };
            let mut workplace = Workplace::load(policy, &options, "");
            let project = &workplace.loaded().map_err(<[Finding]>::to_vec)?.project;
            let checkout = (!project.only_tightens).then(|| project.main.to_string_lossy().into_owned());
            let evaluator = workplace.evaluator(policy, &options, &origin.agent)?;
            let disk =
                RememberedDisk { disk: RealDisk::at(&evaluator.site.place.project), memory: &self.memory };
            let (site, standing) =
                (evaluator.site.for_policy(policy, &disk).remembering_walks(), evaluator.standing.clone());
            Ok(Situation { calls, policy, site, checkout, standing, disk: Box::new(disk) })
        })
    }
}
