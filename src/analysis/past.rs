//! Calls that were made before, each kept once, for `suggest` and `replay`.

use std::collections::BTreeMap;

use crate::action::{Call, Disk, Str};
use crate::eval::{Evaluator, Site, Standing};
use crate::policy::{Policy, Verdict};

/// What, apart from a call itself, decides the rules that it is judged by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// The project's folder.
    pub project: String,
    /// The calling agent; empty if there is none.
    pub agent: String,
    /// The `--mode` that the caller was given.
    pub mode: Option<String>,
}

/// One time that a call was made.
#[derive(Clone, Debug, Default)]
pub struct Sighting {
    /// What apx decided then, if it was there to decide.
    pub verdict: Option<Verdict>,
    /// Whether a person said no.
    pub is_refused: bool,
    /// Its id in the log.
    pub id: Option<Str>,
}

/// All the times that one call was made.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// How often it got each of [`Verdict::ALL`].
    pub decided: [usize; 3],
    /// How often it got none from apx.
    pub undecided: usize,
    /// Whether a person ever said no.
    pub is_refused: bool,
    /// Its newest id in the log.
    pub id: Option<Str>,
}

/// The distinct calls of one origin. They are kept as JSON, which takes a fraction of a [`Call`]'s memory.
#[derive(Debug, Default)]
pub struct Calls(BTreeMap<Box<str>, Tally>);

/// The calls of one origin, with what judges them under some policy.
pub struct Situation<'a> {
    /// The calls.
    pub calls: &'a Calls,
    /// That policy.
    pub policy: &'a Policy,
    /// Their project.
    pub site: Site,
    /// The folder that a `project` block would name; `None` if they were made outside any project.
    pub checkout: Option<String>,
    /// Their agent's modes.
    pub standing: Standing,
    /// The disk as it is today.
    pub disk: Box<dyn Disk + 'a>,
}

impl Tally {
    /// How often the call was made.
    pub fn count(&self) -> usize {
        self.undecided + self.decided.iter().sum::<usize>()
    }
}

impl Calls {
    /// Counts a call.
    pub fn add(&mut self, call: &Call, sighting: Sighting) {
        let Ok(json) = serde_json::to_string(call) else { return };
        let tally = self.0.entry(json.as_str().into()).or_default();
        match sighting.verdict {
            Some(verdict) => tally.decided[verdict as usize] += 1,
            None => tally.undecided += 1,
        }
        tally.is_refused |= sighting.is_refused;
        tally.id = sighting.id;
    }

    /// How many were made, with the repeats.
    pub fn count(&self) -> usize {
        self.0.values().map(Tally::count).sum()
    }

    /// Each call as JSON, and read back.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Call, &Tally)> {
        self.0.iter().filter_map(|(json, tally)| Some((&**json, serde_json::from_str(json).ok()?, tally)))
    }
}

impl Situation<'_> {
    /// What judges the calls.
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { policy: self.policy, site: &self.site, standing: &self.standing, disk: &*self.disk }
    }
}
