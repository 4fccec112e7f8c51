//! A call as its tool sees it: without the model's grade, and with the path that the gate found in it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::action::{Call, RISK_ARGUMENT, Tree};
use crate::agent::guard::Guard;
use crate::agent::limits;
use crate::agent::profile::Profile;

/// A call whose arguments fit its tool.
pub struct Invocation<'a> {
    /// The agent that makes it.
    pub profile: &'a Profile,
    call: &'a Call,
    arguments: Map<String, Value>,
    target: Option<Judged>,
}

/// The path of a call, as the gate read it. Tools do not resolve paths themselves, so they cannot disagree.
pub struct Judged {
    /// Absolute, but with its links still in it.
    pub written: String,
    /// Where that led.
    pub real: String,
    /// The walk that the gate expects from there.
    pub tree: Option<Arc<Tree>>,
}

impl<'a> Invocation<'a> {
    /// Reads `call`. Links are followed now, so that one that is changed during a prompt leads nowhere new.
    pub fn new(call: &'a Call, profile: &'a Profile, guard: &mut Guard<'_>) -> Self {
        guard.gate.refresh(call);
        let target = guard.gate.with_evaluator(call, |evaluator, call| {
            let reading = evaluator.read(call);
            let path = reading.actions.iter().find_map(|action| action.path())?;
            let real = path.real(&evaluator.site.place, evaluator.disk).to_owned();
            Some(Judged { written: path.written.clone(), real, tree: path.tree.clone() })
        });
        let mut arguments = call.args.clone();
        arguments.retain(|name, value| name != RISK_ARGUMENT && !value.is_null());
        Self { profile, call, arguments, target: target.ok().flatten() }
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.call.tool
    }

    /// The path that was judged. A stream such as `/dev/stdin` is none.
    pub fn target(&self) -> Result<&Judged, String> {
        self.target.as_ref().ok_or_else(|| "that path is not a plain file or folder".into())
    }

    /// An argument, if it is given.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.arguments.get(name)
    }

    /// A text argument; empty if it is not given.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// Whether an argument is `true`.
    pub fn is_set(&self, name: &str) -> bool {
        self.get(name) == Some(&Value::Bool(true))
    }

    /// A number, unless it is absent or zero.
    pub fn count(&self, name: &str) -> Option<usize> {
        self.get(name)?.as_f64().map(|number| number.ceil() as usize).filter(|count| *count > 0)
    }

    /// A time that is given as a number of `unit`s, within the limit.
    pub fn time(&self, name: &str, unit: Duration) -> Option<Duration> {
        Some(
            unit.saturating_mul(self.count(name)?.try_into().unwrap_or(u32::MAX))
                .min(limits::LONGEST_TOOL_TIME),
        )
    }

    /// `step` as a part of this call, with the model's grade.
    pub fn step(&self, mut step: Call) -> Call {
        step.args
            .extend(self.call.args.get(RISK_ARGUMENT).map(|grade| (RISK_ARGUMENT.into(), grade.clone())));
        Call {
            graded: self.call.graded,
            agent: self.call.agent.clone(),
            step_of: Some(self.tool().into()),
            ..step
        }
    }
}
