//! Lets one approval cover a call for which the server then needs input of its own.
//!
//! The server's `requestState` reaches the client unchanged. The proxy only notes that it gave one for an approved call.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::message::ToolCall;
use crate::limits;
use crate::machine::approvals::VALID_FOR;
use crate::machine::digest;

/// The approved calls that have not come to an end, oldest first.
#[derive(Default)]
pub(super) struct Rounds(Mutex<VecDeque<Approved>>);

struct Approved {
    /// The [`identity`] of the call.
    call: String,
    stage: Stage,
}

enum Stage {
    /// The server has it under this id.
    Running(Value),
    /// The server asked for input, with this state.
    Paused(Option<Value>, Timestamp),
}

#[derive(Deserialize)]
struct Response {
    id: Value,
    method: Option<String>,
    #[serde(default)]
    result: Ending,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    result_type: Option<String>,
    request_state: Option<Value>,
}

/// What is the same in every round of a call.
pub(super) fn identity(call: &ToolCall) -> String {
    let mut arguments = Value::Object(call.arguments.clone());
    arguments.sort_all_objects();
    digest::of([&call.name, &arguments.to_string()])
}

impl Rounds {
    fn calls(&self) -> MutexGuard<'_, VecDeque<Approved>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes an approved call that is about to reach the server.
    pub fn start(&self, call: &ToolCall) {
        let Some(id) = call.id_value().filter(|_| call.stateless.is_some()) else { return };
        let approved = Approved { call: identity(call), stage: Stage::Running(id) };
        let mut calls = self.calls();
        if calls.len() >= limits::PENDING_CALLS {
            calls.pop_front();
        }
        calls.push_back(approved);
    }

    /// Looks at a line of the server's, before the client can.
    pub fn see(&self, line: &[u8]) {
        let mut calls = self.calls();
        let is_any_running = calls.iter().any(|call| matches!(call.stage, Stage::Running(_)));
        let response = is_any_running.then(|| serde_json::from_slice::<Response>(line).ok()).flatten();
        let Some(Response { id, method: None, result }) = response else { return };
        let Some(at) = calls.iter().position(|call| matches!(&call.stage, Stage::Running(its) if *its == id))
        else {
            return;
        };
        match result.result_type.as_deref() {
            Some("input_required") => calls[at].stage = Stage::Paused(result.request_state, Timestamp::now()),
            _ => drop(calls.remove(at)),
        }
    }

    /// Whether this is the next round of an approved call. Each pause is good for one.
    pub fn resume(&self, call: &ToolCall) -> bool {
        if call.round.state.is_none() && call.round.responses.is_none() {
            return false;
        }
        let (identity, mut calls) = (identity(call), self.calls());
        let at = calls.iter().position(|approved| {
            matches!(&approved.stage, Stage::Paused(state, since)
                if approved.call == identity && *state == call.round.state && Timestamp::now().duration_since(*since) < VALID_FOR)
        });
        at.and_then(|at| calls.remove(at)).is_some()
    }
}
