//! What the proxy itself says to the client, and how it reads a person's answer.

use std::fmt::Write;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::message::{Invalid, ToolCall};
use crate::text::{printable, shortened};

/// JSON-RPC leaves this code to the server.
const NOT_RUN: i32 = -32000;
/// Arguments that a question shows, and characters of each.
const MOST_ARGUMENTS: usize = 30;
const LONGEST_ARGUMENT: usize = 1000;

/// One message to the client.
pub(super) struct Reply {
    pub json: String,
    /// If so, and it answers a part of a batch, it goes in a batch.
    pub is_response: bool,
}

/// What a person made of a question.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answer {
    Yes,
    No,
    /// It was dismissed, or the client could not show it.
    None,
}

impl Answer {
    pub fn of(result: &Value) -> Self {
        match (result["action"].as_str(), &result["content"]["run"]) {
            (Some("accept"), Value::Bool(true) | Value::Null) => Self::Yes,
            (Some("accept" | "decline"), _) => Self::No,
            _ => Self::None,
        }
    }
}

/// The id goes back as it was written, since a number may be too long for any type here.
fn response(id: Option<&RawValue>, key: &str, body: &Value) -> Reply {
    let json = format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{body}}}"#, id.map_or("null", RawValue::get));
    Reply { json, is_response: true }
}

pub(super) fn invalid(invalid: &Invalid) -> Reply {
    response(invalid.id.as_deref(), "error", &json!({"code": invalid.code, "message": invalid.text()}))
}

/// Tells the model why a call did not run. A notification gets no answer.
pub(super) fn tool_error(call: &ToolCall, text: &str) -> Option<Reply> {
    let id = Some(call.id.as_deref()?);
    let mut result = json!({"content": [{"type": "text", "text": text}], "isError": true});
    match call.stateless {
        Some(_) => result["resultType"] = "complete".into(),
        // The result of such a call is a task, and there is none.
        None if call.is_task => {
            return Some(response(id, "error", &json!({"code": NOT_RUN, "message": text})));
        }
        None => {}
    }
    Some(response(id, "result", &result))
}

/// Asks about a call: by a request with the id `token`, or by a result with that state and an input named `key`.
pub(super) fn question(call: &ToolCall, reason: &str, token: &str, key: &str) -> Reply {
    let mut message = format!("apx paused this call: {reason}\n");
    for (name, value) in call.arguments.iter().take(MOST_ARGUMENTS) {
        let line = format!("{name}: {value}");
        _ = write!(message, "\n{}", printable(&shortened(&line, LONGEST_ARGUMENT)));
    }
    if let Some(more) = call.arguments.len().checked_sub(MOST_ARGUMENTS).filter(|more| *more > 0) {
        _ = write!(message, "\n… and {more} more");
    }
    // A client may accept a form with no fields without showing it.
    let run = json!({"type": "boolean", "title": "Run it once", "default": true});
    let schema = json!({"type": "object", "properties": {"run": run}, "required": ["run"]});
    let mut request = json!({"method": "elicitation/create", "params": {"message": message.trim_end(), "requestedSchema": schema}});
    if call.stateless.is_none() {
        (request["jsonrpc"], request["id"]) = ("2.0".into(), token.into());
        return Reply { json: request.to_string(), is_response: false };
    }
    request["params"]["mode"] = "form".into();
    let result =
        json!({"resultType": "input_required", "inputRequests": {key: request}, "requestState": token});
    response(call.id.as_deref(), "result", &result)
}

/// Takes back the question with this id.
pub(super) fn withdrawal(token: &str) -> Reply {
    let json = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": token}});
    Reply { json: json.to_string(), is_response: false }
}
