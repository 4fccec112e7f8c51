//! Loads all that bears on a call from this machine, and decides it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::files::Reader;
use super::home::{Home, HomeError};
use super::rules::load_rules;
use super::workplace::Workplace;
use crate::action::Call;
use crate::eval::{Decision, Evaluator};
use crate::finding::Finding;
use crate::policy::Policy;

/// Working folders whose projects are kept loaded.
const MOST_FOLDERS: usize = 64;
/// How long it is believed where the links in a policy's patterns lead. A call's own paths are always looked up.
const LINKS_LAST: Duration = Duration::from_secs(1);

/// Where a [`Gate`] finds its settings.
#[derive(Clone, Debug)]
pub struct Options {
    /// The machine's settings.
    pub home: Home,
    /// The working folder of a call that names none.
    pub folder: PathBuf,
    /// The folder whose project every call belongs to. With none, that goes by each call's working folder.
    pub project: Option<PathBuf>,
    /// A policy file in place of `<home>/policy.apxp`.
    pub policy: Option<PathBuf>,
    /// A mode in place of the baseline.
    pub mode: Option<String>,
    /// The agent of a call that names none.
    pub agent: Option<String>,
}

impl Options {
    /// The settings in `home`, for calls made in `folder`.
    pub fn new(home: Home, folder: impl Into<PathBuf>) -> Self {
        Self { home, folder: folder.into(), project: None, policy: None, mode: None, agent: None }
    }
}

/// Decides calls by this machine's policy, config, cards and grants.
///
/// Loading cannot fail: while a file has a fault, every call is denied with that as the reason.
#[derive(Debug)]
pub struct Gate {
    options: Options,
    reader: Reader,
    policy: Policy,
    faults: Vec<Finding>,
    workplaces: FxHashMap<String, Workplace>,
    links_since: Instant,
}

impl Gate {
    /// The gate of the user that the environment names, for calls made in `folder`.
    pub fn load(folder: impl Into<PathBuf>) -> Result<Self, HomeError> {
        Ok(Self::open(Options::new(Home::from_env()?, folder)))
    }

    /// A gate with other options.
    pub fn open(options: Options) -> Self {
        let mut reader = Reader::default();
        let (policy, faults) = load_rules(&mut reader, &options.home, options.policy.as_deref());
        Self {
            options,
            reader,
            policy,
            faults,
            workplaces: FxHashMap::default(),
            links_since: Instant::now(),
        }
    }

    /// Decides a call by the files as they were when they were first needed.
    pub fn decide(&mut self, call: &Call) -> Decision {
        self.with_evaluator(call, |evaluator, call| evaluator.decide(call))
            .unwrap_or_else(|faults| Decision::broken(&faults))
    }

    /// Loads again whatever has changed that bears on `call`. A loop does this before each decision, for a few system calls.
    pub fn refresh(&mut self, call: &Call) {
        let folder = self.folder_of(call);
        self.workplaces.get_mut(folder).into_iter().for_each(Workplace::doubt_agents);
        if self.reader.changed() {
            *self = Self::open(self.options.clone());
        } else if self.workplaces.get(folder).is_some_and(Workplace::is_stale) {
            self.workplaces.remove(folder);
        } else if self.links_since.elapsed() > LINKS_LAST {
            self.links_since = Instant::now();
            self.workplaces.values_mut().for_each(Workplace::forget_links);
        }
    }

    /// Runs `work` with the evaluator for a call's project and agent, and with the call as the gate completes it.
    /// Gives the faults instead, if there are any.
    pub fn with_evaluator<T>(
        &mut self,
        call: &Call,
        work: impl FnOnce(&Evaluator<'_>, &Call) -> T,
    ) -> Result<T, Vec<Finding>> {
        if !self.faults.is_empty() {
            return Err(self.faults.clone());
        }
        let (policy, options, workplace) = self.workplace(call);
        let agent = call
            .agent
            .as_deref()
            .filter(|agent| !agent.is_empty())
            .or(options.agent.as_deref())
            .unwrap_or_default();
        let folder = workplace.folder_for(call, options);
        let evaluator = workplace.evaluator(policy, options, agent)?;
        Ok(match folder {
            None => work(&evaluator, call),
            cwd => work(&evaluator, &Call { cwd, ..call.clone() }),
        })
    }

    /// The policy and the options, with the project of `call` and all that is loaded for it.
    pub fn workplace(&mut self, call: &Call) -> (&Policy, &Options, &mut Workplace) {
        let folder = self.folder_of(call);
        if self.workplaces.len() >= MOST_FOLDERS && !self.workplaces.contains_key(folder) {
            self.workplaces.clear();
        }
        let load = || Workplace::load(&self.policy, &self.options, folder);
        (&self.policy, &self.options, self.workplaces.entry(folder.to_owned()).or_insert_with(load))
    }

    /// What it was opened with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The policy, and its errors. While it has any, it lacks rules and decides nothing.
    pub fn policy(&self) -> (&Policy, &[Finding]) {
        (&self.policy, &self.faults)
    }

    /// What a call's project goes by: its own folder, or nothing if the options say.
    fn folder_of<'c>(&self, call: &'c Call) -> &'c str {
        call.cwd.as_deref().filter(|_| self.options.project.is_none()).unwrap_or_default()
    }
}
