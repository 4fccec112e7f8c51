//! One decision, as the log keeps it.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::action::Grade;
use crate::machine::{digest, mask};
use crate::text::shortened;

/// The format that this apx writes and reads.
pub const VERSION: u32 = 1;
/// Bytes of arguments in one record. Past that, the longest are cut.
const ARGUMENT_BYTES: usize = 256 << 10;
/// Characters of any other text, and of an argument that is cut.
const TEXT: usize = 4096;

/// A call, the decision about it, and what came of that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The format version. It comes first, so that a reader can find where a record starts.
    pub version: u32,
    /// A short id, for `explain --id`.
    pub id: String,
    /// When the call was decided.
    pub time: Timestamp,
    /// The loop that made the call, such as `claude-code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The project's root.
    pub project: String,
    /// The folder that the call's relative paths start from.
    pub cwd: String,
    /// The calling agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The mode that applied.
    pub mode: String,
    /// The tool.
    pub tool: String,
    /// The client's own name for the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_tool: Option<String>,
    /// Its arguments. Give them as they were: they are masked when the record is appended.
    pub args: Map<String, Value>,
    /// The arguments were too long to keep whole, so the call cannot be judged again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// Whether the model was asked for a `security_risk`.
    pub graded: bool,
    /// `allow`, `ask` or `deny`.
    pub verdict: String,
    /// `mode`, `risk` or `error`.
    pub gate: String,
    /// The call's grade.
    pub risk: Option<Grade>,
    /// Why.
    pub reason: String,
    /// The rule that decided.
    pub rule: Option<Place>,
    /// Tells apart the policies and settings that decisions were made under: see [`digest::short`].
    pub fingerprint: String,
    /// What came of it; none for a denial, and where the client does the asking.
    pub outcome: Option<Outcome>,
}

/// Where a rule is written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Its file.
    pub file: String,
    /// Its line, from 1.
    pub line: usize,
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
    /// A record with the version, a new id and the time, to fill in: `Record { tool, ..Record::now() }`.
    pub fn now() -> Self {
        let time = Timestamp::now();
        // The hasher's keys are random in each process and differ at each call.
        let random = RandomState::new().hash_one(time);
        let id = format!("{:01$x}", random >> (64 - 4 * digest::SHORT), digest::SHORT);
        Self { version: VERSION, id, time, ..Self::default() }
    }

    /// The record as one line that is safe to keep.
    pub(super) fn into_line(mut self) -> serde_json::Result<Vec<u8>> {
        self.args = mask::arguments(&self.args);
        self.reason = mask::command(&self.reason);
        let optional = [&mut self.client, &mut self.agent, &mut self.client_tool].into_iter().flatten();
        for text in
            [&mut self.reason, &mut self.tool, &mut self.cwd, &mut self.project].into_iter().chain(optional)
        {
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
            self.args = self.args.iter().take(ARGUMENT_BYTES / TEXT / 4).map(cut).collect();
            line = serde_json::to_vec(&self)?;
        }
        line.push(b'\n');
        Ok(line)
    }
}
