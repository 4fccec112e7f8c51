//! One decision, as the log keeps it.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::action::{Call, Grade};
use crate::eval::{Decision, RuleSource, Stage};
use crate::machine::{digest, mask};
use crate::policy::Verdict;
use crate::text::shortened;

/// The format that this apx writes and reads.
pub const VERSION: u32 = 1;
/// Bytes of arguments in one record. Past that, the longest are cut.
const ARGUMENT_BYTES: usize = 256 << 10;
/// Characters of any other text, and of an argument that is cut.
const TEXT: usize = 4096;

/// A call, the decision about it, and what came of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The format version. It comes first, so that a reader can find where a record starts.
    pub version: u32,
    /// A short id, for `explain --id`.
    pub id: String,
    /// When the call was decided.
    pub time: Timestamp,
    /// The project's root.
    pub project: String,
    /// The call. It is masked when the record is appended.
    pub call: Call,
    /// The arguments were too long to keep whole, so the call cannot be judged again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// The mode that it was judged under; none on a fault.
    pub mode: Option<String>,
    /// Whether it ran, paused or was refused.
    pub verdict: Verdict,
    /// What decided.
    pub gate: Stage,
    /// The `--mode` that the caller was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pinned_mode: Option<String>,
    /// The `--policy` that it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The call's grade.
    pub risk: Grade,
    /// Why.
    pub reason: String,
    /// The rule that decided, or the place of the fault.
    pub rule: Option<RuleSource>,
    /// Tells apart the policies and settings that decisions were made under: see [`digest::short`].
    pub fingerprint: String,
    /// What came of it; none for a denial, and where the client does the asking.
    pub outcome: Option<Outcome>,
}

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It was allowed, and ran unasked.
    Ran,
    /// A person let it through.
    Approved,
    /// A person said no.
    Refused,
    /// Nobody could be asked, so it did not run.
    Unattended,
}

impl Record {
    /// The record of a decision just made, with a new id and no outcome yet. The call should name its agent
    /// and its folder, since a replay has nothing else to go by.
    pub fn new(call: Call, decision: &Decision, project: String, fingerprint: String) -> Self {
        let time = Timestamp::now();
        // The hasher's keys are random in each process and differ at each call.
        let random = RandomState::new().hash_one(time);
        let id = format!("{:01$x}", random >> (64 - 4 * digest::SHORT), digest::SHORT);
        Self {
            version: VERSION,
            id,
            time,
            project,
            call,
            cut: false,
            mode: decision.mode.clone(),
            verdict: decision.verdict,
            gate: decision.gate,
            pinned_mode: None,
            policy: None,
            risk: decision.risk,
            reason: decision.reason.clone(),
            rule: decision.rule.clone(),
            fingerprint,
            outcome: None,
        }
    }

    /// The record as one line that is safe to keep.
    pub(super) fn into_line(mut self) -> serde_json::Result<Vec<u8>> {
        self.call.args = mask::arguments(&self.call.args);
        // A reason quotes the call on one line, with its line ends spelt out.
        let lines = self.reason.replace("\\n", "\n");
        self.reason = mask::command(&lines).replace('\n', "\\n");
        let Call { tool, agent, cwd, client, client_tool, .. } = &mut self.call;
        let optional = [agent, cwd, client, client_tool].into_iter().flatten();
        for text in [&mut self.reason, &mut self.project, tool].into_iter().chain(optional) {
            *text = shortened(text, TEXT).into_owned();
        }
        let mut line = serde_json::to_vec(&self)?;
        if line.len() > ARGUMENT_BYTES {
            self.cut = true;
            let cut = |(key, value): (&String, &Value)| {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let value = if text.len() > TEXT { shortened(&text, TEXT).into() } else { value.clone() };
                (shortened(key, TEXT).into_owned(), value)
            };
            self.call.args = self.call.args.iter().take(ARGUMENT_BYTES / TEXT / 4).map(cut).collect();
            line = serde_json::to_vec(&self)?;
        }
        line.push(b'\n');
        Ok(line)
    }
}
