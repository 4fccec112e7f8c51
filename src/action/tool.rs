//! Reads a call by its tool's entry in `policies/tools.toml`.

use serde_json::Value as Json;

use super::catalog::{ClientTool, Phrase, Role, Step, Tool};
use super::program::{Launch, Plan};
use super::reader::Reader;
use super::value::{Argument, Value};
use super::{Action, Added, Call, Effect, Reading, Surroundings, Target, path};
use crate::finding::Span;

/// All that `call` does.
pub fn read_call<'a>(call: &'a Call, around: Surroundings<'a>) -> Reading {
    let mut reader = Reader::new(around);
    let tool = ClientTool::reading_of(call).or_else(|| around.catalog.tool(&call.tool));
    match tool {
        Some(tool) => reader.tool(tool, call),
        None => reader.push(Action {
            remark: Some("apx does not know this tool".into()),
            ..Action::new(Effect::Exec, Target::Absent)
        }),
    }
    let mut reading = reader.reading;
    if reading.actions.is_empty() {
        reading.actions.push(Action::new(Effect::None, Target::Absent));
    }
    if reading.line_argument.is_none() {
        reading.actions.iter_mut().for_each(|action| action.span = None);
    }
    reading.tool = tool.map_or(&call.tool, |tool| &tool.name).into();
    reading.gradable = tool.is_none_or(Tool::is_gradable);
    reading
}

impl Tool {
    /// Whether it has an effect other than `none`, so that a model is asked to grade it.
    pub fn is_gradable(&self) -> bool {
        let acts =
            self.does.steps().any(|step| !matches!(step, Step::Act(act) if act.effect == Effect::None));
        acts || !self.args.is_empty() || !self.command.is_empty() || self.mcp.is_some()
    }

    /// The argument that holds its shell line.
    pub fn line_argument(&self) -> Option<&str> {
        self.args.iter().find(|(_, phrase, _)| phrase.has(Role::Shell)).map(|(name, ..)| name.as_str())
    }

    /// The argument that a short form such as `write_file "a.txt"` stands for: its shell line, path or URL.
    pub fn main_argument(&self) -> Option<&str> {
        let mut required = self.args.iter().filter(|(_, _, default)| default.is_some()).chain(&self.args);
        required.next().map(|(name, ..)| name.as_str())
    }
}

fn is_set(value: &Json) -> bool {
    !matches!(value, Json::Null | Json::Bool(false)) && value.as_str() != Some("")
}

impl<'a> Reader<'a> {
    fn tool(&mut self, tool: &Tool, call: &'a Call) {
        let given = |name: &str| call.args.get(name).filter(|value| is_set(value));
        let tool = match &tool.unless {
            Some((name, usual, other))
                if given(name).is_some_and(|value| {
                    !usual
                        .iter()
                        .any(|usual| value.as_str().is_some_and(|value| value.eq_ignore_ascii_case(usual)))
                }) =>
            {
                other
            }
            _ => tool,
        };
        if let Some([server, remote, arguments]) = &tool.mcp {
            let name =
                |argument: &str| if argument.is_empty() { Some("") } else { given(argument)?.as_str() };
            let target = name(server).zip(name(remote)).filter(|(server, _)| !server.contains('/'));
            self.reading.inner_arguments = Some(arguments.into());
            return self.push(Action::new(
                Effect::Mcp,
                target.map_or(Target::Unknown, |(server, remote)| {
                    Target::Mcp(format!("{server}/{remote}").into())
                }),
            ));
        }
        let place = self.around.place;
        let folder = call
            .cwd
            .as_deref()
            .map(|cwd| path::join(&place.project, place.expand(cwd).as_deref().unwrap_or(cwd)));
        let launch = Launch::first(folder.as_deref().unwrap_or(&place.project));
        if let Some(name) = tool.line_argument() {
            self.reading.line_argument = Some(name.into());
            self.line = given(name).and_then(Json::as_str).unwrap_or_default();
        }
        let span = Span::from(0..self.line.len());
        let mut plan = Plan::new(None, span, &launch);
        plan.add(&tool.does, None, Added::No, None);
        for (name, phrase, default) in &tool.args {
            let mut add = |value: Value| {
                plan.add(phrase, Some(&Argument::new(value, span)), Added::No, Some(usize::MAX))
            };
            match (given(name), default.as_deref()) {
                (Some(Json::Array(values)), _)
                    if !values.is_empty() && !phrase.has(Role::Shell) && !phrase.has(Role::Cd) =>
                {
                    values.iter().for_each(|value| add(self.value(value, phrase)))
                }
                (Some(value), _) => add(self.value(value, phrase)),
                (None, Some("?")) => add(Value::unknown()),
                (None, Some(default)) => add(default.into()),
                (None, None) => {}
            }
        }
        let words = tool.command.iter().filter_map(|word| {
            match word.strip_prefix('{').and_then(|word| word.strip_suffix('}')) {
                None => Some(word.as_str().into()),
                Some(argument) => match argument.split_once('?') {
                    Some((argument, word)) => given(argument).map(|_| word.into()),
                    None => given(argument).map(|value| self.value(value, &Phrase::default())),
                },
            }
        });
        plan.command = words.map(|value| Argument::new(value, span)).collect();
        self.carry_out(&mut plan, &launch);
    }

    fn value(&self, value: &Json, phrase: &Phrase) -> Value {
        match value.as_str() {
            Some(text) if text.starts_with('~') && !phrase.has(Role::Shell) => {
                self.around.place.expand(text).as_deref().unwrap_or(text).into()
            }
            // To a tool, `-` is a file like any other.
            Some("-") => "./-".into(),
            Some(text) => text.into(),
            None => Value::unknown(),
        }
    }
}
