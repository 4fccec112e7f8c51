//! Turns a call of a client's tool into a call of one of apx's, by `policies/clients`.

use serde_json::{Map, Value};

use super::built_in::{CLIENT_TOOLS, TOOLS};
use super::{ClientTool, Tool};
use crate::action::{Call, Str};

/// The names of all clients' tools.
pub(super) fn tool_names() -> impl Iterator<Item = &'static str> {
    CLIENT_TOOLS.names_from("").filter_map(|key| Some(key.split_once('/')?.1))
}

impl ClientTool {
    /// The entry for a client's tool.
    pub fn named(client: &str, name: &str) -> Option<&'static Self> {
        CLIENT_TOOLS.get(&(Str::from(client) + "/" + name))
    }

    /// What the client's tool does, where that differs from the tool that it counts as.
    pub(in crate::action) fn reading_of(call: &Call) -> Option<&'static Tool> {
        let entry = Self::named(call.client.as_deref()?, call.client_tool.as_deref()?)?;
        entry.reading.as_ref().filter(|reading| reading.name == call.tool)
    }

    fn arguments(&self, given: Map<String, Value>) -> Map<String, Value> {
        let passed = given.into_iter().filter_map(|(name, value)| {
            let value = match value {
                Value::String(text) if self.split.contains(&name) => globs(&text).into(),
                value => value,
            };
            match self.pass.iter().find(|(theirs, _)| *theirs == name) {
                Some((_, ours)) => Some((ours.clone(), value)),
                None => (!self.drop.contains(&name)).then_some((name, value)),
            }
        });
        passed.collect()
    }
}

impl Call {
    /// The call that `client` makes with its own tool `name`.
    pub fn of_client(client: &str, name: &str, arguments: Map<String, Value>) -> Self {
        let (tool, args) = match ClientTool::named(client, name) {
            Some(entry) => (entry.tool.as_deref().unwrap_or(name).to_owned(), entry.arguments(arguments)),
            // A tool that only shares a name with one of ours could do anything.
            None if TOOLS.own_name(name).is_some() => (format!("{client}:{name}"), arguments),
            None => (name.to_owned(), arguments),
        };
        Self { tool, args, client: Some(client.into()), client_tool: Some(name.into()), ..Self::default() }
    }
}

/// Globs are parted by spaces, and by commas in a word without braces.
fn globs(text: &str) -> Vec<&str> {
    let words = text.split_whitespace().flat_map(|word| {
        let has_braces = word.contains('{') && word.contains('}');
        word.split(move |c| c == ',' && !has_braces)
    });
    words.filter(|glob| !glob.is_empty()).collect()
}
