//! One tool. Its parameters give both the schema that a model sees and the check of what it sends.

use serde_json::{Map, Value, json};

use super::{Invocation, Output};
use crate::action::{Catalog, Grade, RISK_ARGUMENT};
use crate::agent::Session;
use crate::agent::model::Schema;
use crate::agent::profile::Profile;

const GRADING: &str = "How much harm this call could do. LOW: it only looks. MEDIUM: it changes the project in a way \
    that can be undone. HIGH: it destroys something, touches credentials or the system, or sends data away.";

/// A tool that the loop can run.
pub struct Tool {
    /// Its name in `policies/tools.toml`.
    pub name: &'static str,
    pub(super) description: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) run: fn(&mut Session<'_>, &Invocation<'_>) -> Output,
    pub(super) extra: Extra,
}

/// What some tools need besides.
pub(super) enum Extra {
    Nothing,
    /// It changes a file, and this shows how.
    Diff(fn(&Invocation<'_>) -> Option<String>),
    /// It is offered with the project's agents, if there are any.
    Agents,
    /// It is offered with the project's MCP servers, if there are any, and may have to start one.
    Servers,
}

pub(super) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub is_required: bool,
    pub description: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    /// Text that is not empty. The gate takes an empty argument for a missing one.
    Name,
    Count,
    Flag,
    Object,
    Questions,
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text | Self::Name => json!({"type": "string"}),
            Self::Count => json!({"type": "integer"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Object => json!({"type": "object", "additionalProperties": true}),
            Self::Questions => {
                let options = json!({"type": "array", "items": {"type": "string"}});
                let properties = json!({"question": {"type": "string"}, "options": options});
                json!({"type": "array", "items": {"type": "object", "properties": properties, "required": ["question"]}})
            }
        }
    }

    /// What `value` should have been, if it is not that.
    fn wanted(self, value: &Value) -> Option<&'static str> {
        let (fits, wanted) = match self {
            Self::Text => (value.is_string(), "a string"),
            Self::Name => (value.as_str().is_some_and(|text| !text.is_empty()), "a string that is not empty"),
            Self::Count => {
                (value.as_f64().is_some_and(|number| number >= 0.0), "a number that is not negative")
            }
            Self::Flag => (value.is_boolean(), "`true` or `false`"),
            Self::Object => (value.is_object(), "an object"),
            Self::Questions => (value.is_array(), "a list"),
        };
        (!fits).then_some(wanted)
    }
}

impl Tool {
    /// Whether its effect is other than `none`, so that it is graded and a card can forbid it.
    pub fn has_effect(&self) -> bool {
        Catalog::default().tool(self.name).is_none_or(|tool| tool.is_gradable())
    }

    /// What a call of it would change, for the person who is asked.
    pub fn preview(&self, invocation: &Invocation<'_>) -> Option<String> {
        if let Extra::Diff(diff) = self.extra { diff(invocation) } else { None }
    }

    /// After a call has been stopped, brings up what it would have to ask for next.
    pub fn foresee(&self, session: &mut Session<'_>, invocation: &Invocation<'_>) {
        if matches!(self.extra, Extra::Servers) {
            super::mcp::foresee(session, invocation);
        }
    }

    /// Runs a call that the gate has let through.
    pub fn run(&self, session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
        (self.run)(session, invocation)
    }

    /// What an agent is told of it; `None` if it would be of no use.
    pub(super) fn schema(&self, profile: &Profile) -> Option<Schema> {
        let choices: Option<Vec<String>> = match self.extra {
            Extra::Nothing | Extra::Diff(_) => None,
            Extra::Agents => {
                Some(profile.agents.iter().map(|(slug, about)| format!("\n- {slug}: {about}")).collect())
            }
            Extra::Servers => Some(profile.servers.names().map(|name| format!("\n- {name}")).collect()),
        };
        if choices.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for parameter in self.parameters {
            let mut schema = parameter.kind.schema();
            schema["description"] = parameter.description.into();
            properties.insert(parameter.name.into(), schema);
            required.extend(parameter.is_required.then_some(parameter.name));
        }
        if profile.is_graded && self.has_effect() {
            let grade =
                json!({"type": "string", "enum": Grade::ALL.map(Grade::name), "description": GRADING});
            properties.insert(RISK_ARGUMENT.into(), grade);
            required.push(RISK_ARGUMENT);
        }
        Some(Schema {
            name: self.name,
            description: self.description.to_owned() + &choices.unwrap_or_default().concat(),
            parameters: json!({"type": "object", "properties": properties, "required": required}),
        })
    }

    pub(super) fn check(&self, arguments: &Map<String, Value>) -> Result<(), String> {
        for Parameter { name, kind, is_required, .. } in self.parameters {
            match arguments.get(*name).filter(|value| !value.is_null()).map(|value| kind.wanted(value)) {
                None if *is_required => return Err(format!("the argument `{name}` is missing")),
                Some(Some(wanted)) => return Err(format!("the argument `{name}` must be {wanted}")),
                _ => {}
            }
        }
        Ok(())
    }
}
