//! Reads what a client sends its hook.

use std::env;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::{Client, Event, mcp_name, mended_paths};
use crate::action::Call;
use crate::action::catalog::ClientTool;
use crate::limits;
use crate::text::{one_of, shortened};

/// One question of a client's.
#[derive(Debug)]
pub(super) struct Request {
    pub client: Client,
    pub event: Event,
    pub call: Call,
    /// Other calls that the client might mean by it.
    pub doubles: Vec<Call>,
    /// The folder that the client was started in, if it tells.
    pub project: Option<PathBuf>,
    /// Whether the client's own question about this tool is worth asking.
    pub confirms: bool,
    /// Whether the client's `allow` would take the call out of its sandbox.
    pub leaves_sandbox: bool,
    /// Whether the person has told the client to plan and change nothing.
    pub is_planning: bool,
}

/// The fields that matter, of all three clients.
#[derive(Deserialize)]
struct Payload {
    hook_event_name: Option<String>,
    tool_name: String,
    tool_input: Value,
    cwd: Option<String>,
    agent_type: Option<String>,
    permission_mode: Option<String>,
    transcript_path: Option<PathBuf>,
    turn_id: Option<IgnoredAny>,
    mcp_server: Option<McpServer>,
    mcp_context: Option<McpContext>,
}

#[derive(Deserialize)]
struct McpServer {
    name: String,
}

#[derive(Deserialize)]
struct McpContext {
    server_name: String,
    tool_name: String,
}

impl Request {
    /// The request in `json`, or why there is none.
    pub fn parse(client: Client, json: &[u8]) -> Result<Self, String> {
        let payload = Payload::parse(client, json)?;
        let (event, project) = (payload.event(client)?, payload.project(client));
        let (name, remotes) = (&payload.tool_name, payload.remotes(client));
        let entry = ClientTool::named(client.name(), name).filter(|_| remotes.is_none());
        let arguments = match payload.tool_input {
            Value::Object(arguments) => arguments,
            Value::Null => Map::new(),
            _ if entry.is_some() => return Err(format!("the `tool_input` of `{name}` is not an object")),
            free_text => Map::from_iter([("input".to_owned(), free_text)]),
        };
        let leaves_sandbox = event == Event::PermissionRequest
            || arguments.get("dangerouslyDisableSandbox").is_some_and(|flag| *flag != false);
        let placed = |call: Call| Call {
            agent: payload.agent_type.clone(),
            cwd: payload.cwd.clone().filter(|cwd| !cwd.is_empty()),
            client: Some(client.name().to_owned()),
            client_tool: Some(name.clone()),
            ..call
        };
        let (mut call, doubles) = match remotes {
            None => (placed(Call::of_client(client.name(), name, arguments)), Vec::new()),
            Some(remotes) => {
                let unnamed = placed(Call::new("call_mcp").arg("args", arguments));
                let mut calls = remotes
                    .into_iter()
                    .map(|(server, tool)| unnamed.clone().arg("mcp", server).arg("tool", tool));
                (calls.next().unwrap_or_else(|| unnamed.clone()), calls.collect())
            }
        };
        if entry.is_some() {
            mended_paths::widen(client, &mut call);
        }
        Ok(Self {
            client,
            event,
            call,
            doubles,
            project,
            confirms: entry.is_some_and(|entry| entry.confirms),
            leaves_sandbox,
            is_planning: payload.permission_mode.as_deref() == Some("plan"),
        })
    }
}

impl Payload {
    fn parse(client: Client, json: &[u8]) -> Result<Self, String> {
        if json.len() > limits::CALL_BYTES {
            return Err(format!("it is longer than {} MiB", limits::CALL_BYTES >> 20));
        }
        let unreadable = |why: &str| {
            format!("its input is not a tool call from {}: {}", client.title(), shortened(why, 200))
        };
        // serde would also take a list for a struct, field by field.
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(unreadable("it is not a JSON object"));
        }
        match serde_json::from_slice::<Self>(json) {
            Ok(payload) if payload.tool_name.is_empty() => Err(unreadable("its `tool_name` is empty")),
            payload => payload.map_err(|error| unreadable(&error.to_string())),
        }
    }

    fn event(&self, client: Client) -> Result<Event, String> {
        let Some(given) = &self.hook_event_name else { return Ok(Event::BeforeTool) };
        let events = client.events().iter();
        events.clone().find(|(_, name)| name == given).map(|(event, _)| *event).ok_or_else(|| {
            let known = one_of(events.map(|(_, name)| *name));
            format!("`apx hook {}` answers {known}, not `{}`", client.name(), shortened(given, 60))
        })
    }

    /// The folder that the client was started in. The call's `cwd` will not do, since the model chooses that, and
    /// another client's variable is left over from whatever started this one.
    fn project(&self, client: Client) -> Option<PathBuf> {
        let folder = match client {
            Client::ClaudeCode => env::var_os("CLAUDE_PROJECT_DIR")?.into(),
            Client::Gemini => env::var_os("GEMINI_PROJECT_DIR")?.into(),
            // Codex starts its hooks there. A call that is piped in by hand belongs to no running session.
            Client::Codex => {
                let is_live =
                    self.turn_id.is_some() && self.transcript_path.as_ref().is_none_or(|path| path.exists());
                env::current_dir().ok().filter(|_| is_live)?
            }
        };
        folder.is_absolute().then_some(folder)
    }

    /// For a call of an MCP tool, each server and tool that it could mean, the likeliest first.
    fn remotes(&self, client: Client) -> Option<Vec<(String, String)>> {
        match (client, &self.mcp_context) {
            (Client::Gemini, Some(context)) => {
                Some(vec![(context.server_name.clone(), context.tool_name.clone())])
            }
            (Client::Gemini, None) => self.tool_name.starts_with("mcp_").then(Vec::new),
            _ => {
                let server = self.mcp_server.as_ref().map(|server| server.name.as_str());
                Some(mcp_name::meanings(self.tool_name.strip_prefix("mcp__")?, server))
            }
        }
    }
}
