//! Reads one of the client's messages, and refuses any that a server could read in another way.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::unique::{Members, Unique};
use crate::text::shortened;

const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;
/// The first revision in which each request carries the client's capabilities, and a server asks by its result.
const FIRST_STATELESS: &str = "2026-07-28";

/// What a message is to the proxy.
pub(super) enum Message {
    Call(Box<ToolCall>),
    Initialize {
        can_ask: bool,
    },
    Cancel {
        request: Value,
    },
    /// A response, with its `result` unless it is an error.
    Response {
        id: Value,
        result: Option<Box<RawValue>>,
    },
    Other,
}

/// A `tools/call`.
pub(super) struct ToolCall {
    /// A notification has none.
    pub id: Option<Box<RawValue>>,
    pub name: String,
    pub arguments: Map<String, Value>,
    /// In the stateless revisions, whether the client shows forms.
    pub stateless: Option<bool>,
    /// Whether the client expects a task in place of a result.
    pub is_task: bool,
    pub round: Round,
}

/// What a client adds when it repeats a call that needed input.
#[derive(Clone, Default)]
pub(super) struct Round {
    pub state: Option<Value>,
    pub responses: Option<Value>,
}

/// Why a message is not passed on.
pub(super) struct Invalid {
    pub id: Option<Box<RawValue>>,
    pub code: i32,
    pub why: String,
}

impl Message {
    pub fn read(json: &RawValue) -> Result<Self, Invalid> {
        let members = Members::of(json).ok_or_else(|| Invalid::new("it is not a JSON object"))?;
        // The id of a response is the server's, and means another request to the client.
        let is_request = members.0.iter().any(|(key, _)| folded(key) == "method");
        let id = members.get("id").ok().flatten().filter(|_| is_request);
        let invalid = |code, why| Invalid { id: id.map(RawValue::to_owned), code, why };
        let get = |key| members.get(key).map_err(|why| invalid(INVALID_REQUEST, why));
        let (given_id, params) = (get("id")?, get("params")?);
        let Some(method) = get("method")? else {
            let result = get("result")?.map(RawValue::to_owned);
            return Ok(parsed(given_id).map_or(Self::Other, |id| Self::Response { id, result }));
        };
        let method: String = parsed(Some(method))
            .ok_or_else(|| invalid(INVALID_REQUEST, "its `method` is not a string".into()))?;
        let loosely = || parsed::<Value>(params).unwrap_or_default();
        Ok(match folded(&method).as_str() {
            "tools/call" => {
                Self::Call(ToolCall::read(id, params).map_err(|why| invalid(INVALID_PARAMS, why))?.into())
            }
            "initialize" => Self::Initialize { can_ask: shows_forms(&loosely()["capabilities"]) },
            "notifications/cancelled" => Self::Cancel { request: loosely()["requestId"].clone() },
            _ => Self::Other,
        })
    }
}

impl ToolCall {
    fn read(id: Option<&RawValue>, params: Option<&RawValue>) -> Result<Self, String> {
        let params = params.and_then(Members::of).ok_or("its `params` are not an object")?;
        let value = |key: &str| -> Result<Option<Value>, String> {
            let value = params.get(key)?.map(|json| serde_json::from_str(json.get())).transpose();
            let value = value.map_err(|error| format!("its `{key}` cannot be read: {error}"))?;
            Ok(value.map(|Unique(value)| value).filter(|value| !value.is_null()))
        };
        let name = match value("name")? {
            Some(Value::String(name))
                if !name.is_empty() && name.trim() == name && !name.contains(char::is_control) =>
            {
                name
            }
            _ => return Err("its `name` is not a tool's name".into()),
        };
        let Value::Object(arguments) = value("arguments")?.unwrap_or_else(|| Map::new().into()) else {
            return Err("its `arguments` are not an object".into());
        };
        let meta = value("_meta")?.unwrap_or_default();
        let revision = meta["io.modelcontextprotocol/protocolVersion"].as_str();
        Ok(Self {
            id: id.map(RawValue::to_owned),
            name,
            arguments,
            stateless: revision
                .filter(|revision| *revision >= FIRST_STATELESS)
                .map(|_| shows_forms(&meta["io.modelcontextprotocol/clientCapabilities"])),
            is_task: value("task")?.is_some(),
            round: Round { state: value("requestState")?, responses: value("inputResponses")? },
        })
    }

    /// Its id, in a form that is the same however it was spelt.
    pub fn id_value(&self) -> Option<Value> {
        parsed(self.id.as_deref())
    }
}

impl Round {
    /// The call `json` with this round in place of its own. All else stays as it was written.
    pub fn put_into(&self, json: &RawValue) -> String {
        let written = |(key, value): (&str, &str)| format!("{}:{value}", Value::from(key));
        let object = |members: Vec<String>| format!("{{{}}}", members.join(","));
        let members = |json| Members::of(json).into_iter().flat_map(|members| members.0);
        let round = [("requestState", &self.state), ("inputResponses", &self.responses)];
        let params = |json| {
            let kept = members(json).filter(|(key, _)| round.iter().all(|(name, _)| name != key));
            let added =
                round.iter().filter_map(|(key, value)| Some(written((key, &value.as_ref()?.to_string()))));
            object(kept.map(|(key, value)| written((&key, value.get()))).chain(added).collect())
        };
        let whole = members(json).map(|(key, value)| match key.as_str() {
            "params" => written((&key, &params(value))),
            _ => written((&key, value.get())),
        });
        object(whole.collect())
    }
}

impl Invalid {
    pub fn new(why: impl Into<String>) -> Self {
        Self { id: None, code: INVALID_REQUEST, why: why.into() }
    }

    pub fn text(&self) -> String {
        format!("apx did not pass a message on to the server: {}", shortened(&self.why, 200))
    }
}

impl<'a> Members<'a> {
    fn of(json: &'a RawValue) -> Option<Self> {
        serde_json::from_str(json.get()).ok()
    }

    /// The member with this name, if no other could be taken for it.
    fn get(&self, name: &str) -> Result<Option<&'a RawValue>, String> {
        let wanted = folded(name);
        let mut alike = self.0.iter().filter(|(key, _)| folded(key) == wanted);
        match (alike.next(), alike.next()) {
            (None, _) => Ok(None),
            (Some((key, value)), None) if key == name => Ok(Some(value)),
            _ => Err(format!("its `{name}` is there twice, or in another spelling")),
        }
    }
}

/// A name as the laxest server would read it: Go's JSON folds case, and C ends a string at a NUL.
fn folded(name: &str) -> String {
    name.split('\0').next().unwrap_or_default().trim().to_uppercase().to_lowercase()
}

fn parsed<T: DeserializeOwned>(json: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(json?.get()).ok()
}

/// An empty `elicitation` is from before there were modes, and means forms.
fn shows_forms(capabilities: &Value) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}
