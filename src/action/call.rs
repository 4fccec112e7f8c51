//! A tool call, as an agent makes it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Grade;
use crate::{limits, text};

/// The argument in which a model grades its own call.
pub const RISK_ARGUMENT: &str = "security_risk";

/// One call of one tool. Tool and argument names are those of `policies/tools.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    #[serde(default, deserialize_with = "null_as_default")]
    pub args: Map<String, Value>,
    /// Whether the model was asked for a `security_risk`.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "std::ops::Not::not")]
    pub graded: bool,
    /// The calling agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The folder that relative paths start from; the project's root if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The program whose loop makes the call, such as `claude-code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// That client's own name for the tool. `tool "..."` matches it as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_tool: Option<String>,
    /// The tool whose call this is a step of, such as a redirect or the start of an MCP server. A card that
    /// allows that tool allows the step; rules judge the step as itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step_of: Option<String>,
}

fn null_as_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Call {
    /// A call of `tool` with no arguments yet.
    pub fn new(tool: impl Into<String>) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    /// A call that runs a shell line.
    pub fn shell(line: impl Into<String>) -> Self {
        Self::new("run_shell").arg("command", line.into())
    }

    /// Reads a call from JSON, or says why it is none.
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        if json.len() > limits::CALL_BYTES {
            return Err(format!("the call is longer than {} MiB", limits::CALL_BYTES >> 20));
        }
        // serde would also take a list for a struct, field by field.
        match serde_json::from_slice::<Self>(json)
            .map_err(|error| format!("this is not a call: {}", text::shortened(&error.to_string(), 200)))?
        {
            call if call.tool.is_empty() || !json.trim_ascii_start().starts_with(b"{") => {
                Err("this is not a call: it needs to be an object that names a `tool`".into())
            }
            call => Ok(call),
        }
    }

    /// Adds an argument.
    pub fn arg(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.args.insert(name.into(), value.into());
        self
    }

    /// Names the calling agent.
    pub fn by(mut self, agent: impl Into<String>) -> Self {
        self.agent = Some(agent.into());
        self
    }

    /// The client's name for the tool, unless that is apx's name for another one: what allows apx's tool does not allow this.
    pub fn client_alias(&self) -> Option<&str> {
        let name = self.client_tool.as_deref()?;
        let is_namesake =
            self.client.as_deref().is_some_and(|client| self.tool.split_once(':') == Some((client, name)));
        (!is_namesake).then_some(name)
    }

    /// The model's own grade of the call, if it gave a valid one.
    pub fn model_grade(&self) -> Option<Grade> {
        // With the few arguments that a call has, this beats a search of the map.
        self.args.iter().find(|(name, _)| *name == RISK_ARGUMENT)?.1.as_str().and_then(Grade::named)
    }
}
