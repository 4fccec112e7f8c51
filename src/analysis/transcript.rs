//! Finds the tool calls in a transcript of Claude Code's, a line at a time.
//!
//! Claude Code documents where transcripts are, but not what is in them. So only the few fields below are read, and
//! any other record is passed over.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// How the result of a call starts that a person turned down, in a session and in a subagent.
const REFUSALS: [&str; 2] = ["The user doesn't want to", "Permission for this tool use was denied"];

/// One call, in Claude Code's own terms.
#[derive(Debug)]
pub struct ToolUse {
    /// Its id, which a copy of the session keeps.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Its arguments.
    pub input: Box<RawValue>,
    /// The working folder.
    pub cwd: String,
    /// The folder that the session started in.
    pub project: String,
    /// Whether a person, or one of their rules, stopped it.
    pub is_refused: bool,
}

/// One transcript that is being read.
#[derive(Debug, Default)]
pub struct Transcript {
    project: Option<String>,
    /// The calls whose result has not come yet.
    open: BTreeMap<String, ToolUse>,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    cwd: Option<String>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(rename = "toolDenialKind")]
    denial: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(alias = "tool_use_id")]
    id: String,
    name: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

impl Transcript {
    /// Takes in one line, and gives the calls whose result it holds.
    pub fn read(&mut self, line: &str) -> serde_json::Result<Vec<ToolUse>> {
        let Line { kind, cwd, message, denial } = serde_json::from_str(line)?;
        let cwd = cwd.filter(|cwd| cwd.starts_with('/'));
        self.project = self.project.take().or_else(|| cwd.clone());
        // Other records repeat the messages, but not all that is known of them.
        let message = message.filter(|_| matches!(kind.as_deref(), Some("user" | "assistant")));
        // What a person typed is one text and not a list of blocks.
        let message = message.and_then(|message| serde_json::from_str::<Message<'_>>(message.get()).ok());
        let mut finished = Vec::new();
        for block in message.into_iter().flat_map(|message| message.content) {
            match (block.kind, block.input, &self.project) {
                ("tool_use", Some(input), Some(project)) => {
                    let (Block { id, name, .. }, project) = (block, project.clone());
                    let (cwd, input) = (cwd.clone().unwrap_or_else(|| project.clone()), input.to_owned());
                    self.open
                        .insert(id.clone(), ToolUse { id, name, input, cwd, project, is_refused: false });
                }
                ("tool_result", ..) => finished.extend(self.open.remove(&block.id).map(|open| {
                    let says_no =
                        |content: &RawValue| REFUSALS.iter().any(|words| content.get().contains(words));
                    let is_turned_down = block.is_error == Some(true) && block.content.is_some_and(says_no);
                    ToolUse { is_refused: denial.is_some() || is_turned_down, ..open }
                })),
                _ => {}
            }
        }
        Ok(finished)
    }

    /// The calls that got no result, since the session ended first.
    pub fn unanswered(&mut self) -> Vec<ToolUse> {
        std::mem::take(&mut self.open).into_values().collect()
    }
}
