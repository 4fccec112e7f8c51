//! The one evaluator: which mode applies, and what a policy makes of a call's actions.

mod beneath;
mod conditions;
mod decision;
mod gates;
mod hits;
mod settings;
mod site;
mod standing;
mod starts;
mod steady;
mod trace;
mod walks;
mod ways;

pub use decision::{Decision, JudgedAction, RuleSource, Stage, described};
pub use gates::{Judgement, Ruled, Ruling};
pub use settings::Settings;
pub use site::Site;
pub use standing::{CardRequest, Held, Hold, ModeOrigin, ModeSources, Standing};
pub use trace::RuleTrace;

use crate::action::{Call, Disk, Reading, Surroundings, read_call};
use crate::policy::Policy;

/// A policy in one project, for one agent.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    /// The rules.
    pub policy: &'a Policy,
    /// The project, as this policy sees it.
    pub site: &'a Site,
    /// The modes and settings that the agent is held to.
    pub standing: &'a Standing,
    /// The disk.
    pub disk: &'a dyn Disk,
}

impl Evaluator<'_> {
    /// The actions of a call.
    pub fn read(&self, call: &Call) -> Reading {
        read_call(
            call,
            Surroundings { catalog: &self.policy.catalog, place: &self.site.place, disk: self.disk },
        )
    }

    /// Reads and judges a call.
    pub fn decide(&self, call: &Call) -> Decision {
        let reading = self.read(call);
        self.decision(&reading, &self.judge(call, &reading))
    }
}
