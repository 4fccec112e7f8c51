//! Puts the hook into a client's user settings, finds it there, and takes it out.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::{Range, Ranged};
use serde_json::{Value as Json, json};

use super::{Client, command, splice};
use crate::finding::{Finding, Source};
use crate::limits;
use crate::machine::edit::{self, Access};
use crate::machine::files::Reader;
use crate::machine::home::Home;
use crate::machine::json::parse_commented;

/// What a settings file starts as, and so what is left of one that held only the hook.
const NEW_FILE: &str = "{\n}\n";
/// How long a client waits for the hook, which gives up long before.
const TIMEOUT_SECONDS: u32 = 30;

/// The file in which a client keeps the user's hooks.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Whose it is.
    pub client: Client,
    /// The client's own folder.
    pub folder: PathBuf,
    /// The file.
    pub path: PathBuf,
}

/// One place in the settings that starts apx.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The client's name for the event.
    pub event: &'static str,
    /// Its group's place in the event's list, and its own in the group.
    pub place: (usize, usize),
    /// The tools that it is for.
    pub matcher: Option<String>,
    /// Its shell line.
    pub command: String,
    /// All of its keys.
    pub handler: Json,
    range: Range,
}

impl Entry {
    /// Whether the client calls it for every tool.
    pub fn is_for_every_tool(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*" | ".*"))
    }
}

impl Settings {
    /// Where the client looks, given its variables in the environment.
    pub fn of(client: Client, home: &Home) -> Self {
        let named = |variable| env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let (folder, file) = match client {
            Client::ClaudeCode => {
                (named("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.user.join(".claude")), "settings.json")
            }
            Client::Codex => (named("CODEX_HOME").unwrap_or_else(|| home.user.join(".codex")), "hooks.json"),
            Client::Gemini => (
                named("GEMINI_CLI_HOME").unwrap_or_else(|| home.user.clone()).join(".gemini"),
                "settings.json",
            ),
        };
        Self { client, path: folder.join(file), folder }
    }

    /// The files that hold the user's own rules for this client.
    pub fn rule_files(&self) -> Result<Vec<PathBuf>, Finding> {
        let (folder, extension) = match self.client {
            Client::ClaudeCode => return Ok(vec![self.path.clone()]),
            Client::Codex => ("rules", "rules"),
            Client::Gemini => ("policies", "toml"),
        };
        let mut files = Reader::default().list(&self.folder.join(folder))?;
        files.retain(|file| file.extension().is_some_and(|found| found == extension));
        Ok(files)
    }

    /// The places that start apx.
    pub fn entries(&self) -> Result<Vec<Entry>, Finding> {
        let source = Reader::default().read(&self.path, limits::FILE_BYTES)?;
        source
            .filter(|source| !source.text.trim().is_empty())
            .map_or(Ok(Vec::new()), |source| self.entries_in(&source))
    }

    /// Makes `command` the one apx hook of each event, and says whether that changed the file.
    pub fn install(&self, command: &str) -> Result<bool, Finding> {
        let handler = match self.client {
            Client::Gemini => {
                json!({"name": "apx", "type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1000})
            }
            _ => {
                json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "onFailure": "block"})
            }
        };
        edit::edit(&self.path, limits::FILE_BYTES, Access::Private, |old| {
            let old = old.filter(|old| !old.text.trim().is_empty());
            let mut source = old.cloned().unwrap_or_else(|| self.source(NEW_FILE));
            let (mut entries, events) =
                (self.entries_in(&source)?, self.client.events().iter().map(|(_, event)| *event));
            if entries.iter().all(Entry::is_for_every_tool)
                && entries.iter().map(|entry| entry.event).eq(events.clone())
            {
                // Each stays in its place, since Codex trusts the other hooks by theirs.
                entries.sort_by_key(|entry| Reverse(entry.range.start));
                for entry in entries.iter().filter(|entry| entry.handler != handler) {
                    source = self.source(splice::replace(&source.text, entry.range, &format!("{handler:#}")));
                }
            } else {
                source = self.without_hook(source)?;
                for event in events {
                    source = self.with_group(source, event, &handler)?;
                }
            }
            Ok(source.text.clone())
        })
    }

    /// Takes the hook out, with whatever was made to hold it, and says whether it was there.
    pub fn uninstall(&self) -> Result<bool, Finding> {
        if self.entries()?.is_empty() {
            return Ok(false);
        }
        let mut is_bare = false;
        edit::edit(&self.path, limits::FILE_BYTES, Access::Private, |old| {
            let source = self.without_hook(old.cloned().unwrap_or_else(|| self.source(NEW_FILE)))?;
            is_bare = source.text == NEW_FILE;
            Ok(source.text.clone())
        })?;
        if is_bare && !self.path.is_symlink() {
            fs::remove_file(&self.path).map_err(|error| edit::unwritable(&self.path, &error))?;
        }
        Ok(true)
    }

    fn source(&self, text: impl Into<String>) -> Arc<Source> {
        Source::new(self.path.to_string_lossy(), text.into())
    }

    fn entries_in(&self, source: &Arc<Source>) -> Result<Vec<Entry>, Finding> {
        let (root, mut entries) = (parse_commented(source)?, Vec::new());
        for (_, event) in self.client.events() {
            let groups =
                event_groups(source, &root, event)?.1.into_iter().flat_map(|groups| &groups.elements);
            for (group_at, group) in groups.enumerate() {
                for (at, handler) in handlers(group).into_iter().flat_map(|list| &list.elements).enumerate() {
                    let Some(command) =
                        text_at(handler, "command").filter(|line| command::is_ours(line, self.client))
                    else {
                        continue;
                    };
                    let (matcher, range, handler) =
                        (text_at(group, "matcher"), handler.range(), handler.clone().into());
                    entries.push(Entry { event, place: (group_at, at), matcher, command, handler, range });
                }
            }
        }
        Ok(entries)
    }

    /// Adds a group with one handler to an event, and first the containers that are missing.
    fn with_group(&self, source: Arc<Source>, event: &str, handler: &Json) -> Result<Arc<Source>, Finding> {
        let root = parse_commented(&source)?;
        let nested = |opening: &str, member: &str, closing: &str| {
            format!("{opening}\n  {}\n{closing}", member.replace('\n', "\n  "))
        };
        let hooks = nested("\"hooks\": [", &format!("{handler:#}"), "]");
        let group = nested("{", &format!("\"matcher\": \".*\",\n{hooks}"), "}");
        let listed = nested(&format!("\"{event}\": ["), &group, "]");
        let (container, members, member) = match event_groups(&source, &root, event)? {
            (_, Some(groups)) => (groups.range, ranges(&groups.elements), group),
            (Some(events), None) => (events.range, ranges(&events.properties), listed),
            (None, None) => (root.range, ranges(&root.properties), nested("\"hooks\": {", &listed, "}")),
        };
        Ok(self.source(splice::append(&source.text, container, members.last().copied(), &member)))
    }

    fn without_hook(&self, mut source: Arc<Source>) -> Result<Arc<Source>, Finding> {
        while let Some(entry) = self.entries_in(&source)?.pop() {
            for depth in [Depth::Handler, Depth::Event, Depth::Hooks] {
                let Some(text) = removal(&source, &entry, depth)? else { break };
                source = self.source(text);
            }
        }
        Ok(source)
    }
}

/// How far out from a handler a removal has got.
#[derive(Clone, Copy)]
enum Depth {
    /// The handler, or its group if it is alone there.
    Handler,
    /// The event's list, if it is hollow.
    Event,
    /// The object of all events, if it is hollow.
    Hooks,
}

fn removal(source: &Arc<Source>, entry: &Entry, depth: Depth) -> Result<Option<String>, Finding> {
    let (root, text) = (parse_commented(source)?, source.text.as_str());
    let property = |object: &Object<'_>, key: &str, value: Range| {
        let at = object.properties.iter().rposition(|property| property.name.as_str() == key)?;
        splice::is_hollow(text, value).then(|| splice::remove(text, &ranges(&object.properties), at))
    };
    Ok(match (depth, event_groups(source, &root, entry.event)?) {
        (Depth::Handler, (_, Some(groups))) => {
            let (group_at, at) = entry.place;
            Some(
                match groups.elements.get(group_at).and_then(handlers).filter(|list| list.elements.len() > 1)
                {
                    Some(shared) => splice::remove(text, &ranges(&shared.elements), at),
                    None => splice::remove(text, &ranges(&groups.elements), group_at),
                },
            )
        }
        (Depth::Event, (Some(events), Some(groups))) => property(events, entry.event, groups.range),
        (Depth::Hooks, (Some(events), _)) => property(&root, "hooks", events.range),
        _ => None,
    })
}

/// The object of all events, and one event's list, as far as they are there.
fn event_groups<'a>(
    source: &Arc<Source>,
    root: &'a Object<'a>,
    event: &str,
) -> Result<(Option<&'a Object<'a>>, Option<&'a Array<'a>>), Finding> {
    let mistyped = |value: &Value<'_>, key: &str, wanted: &str| {
        let message = format!("`{key}` must be {wanted}");
        Finding::error(
            "wrong-type",
            source,
            value.start()..value.end(),
            message,
            "correct the value, or remove the key",
        )
    };
    let Some(events) = value_at(root, "hooks") else { return Ok((None, None)) };
    let events = events.as_object().ok_or_else(|| mistyped(events, "hooks", "an object"))?;
    let groups = value_at(events, event)
        .map(|groups| groups.as_array().ok_or_else(|| mistyped(groups, event, "a list in `[ ]`")));
    Ok((Some(events), groups.transpose()?))
}

/// Of a key that is given twice, a client takes the last.
fn value_at<'a>(object: &'a Object<'a>, key: &str) -> Option<&'a Value<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == key).map(|property| &property.value)
}

fn text_at<'a>(object: &'a Value<'a>, key: &str) -> Option<String> {
    Some(value_at(object.as_object()?, key)?.as_string_lit()?.value.to_string())
}

fn handlers<'a>(group: &'a Value<'a>) -> Option<&'a Array<'a>> {
    value_at(group.as_object()?, "hooks")?.as_array()
}

fn ranges(members: &[impl Ranged]) -> Vec<Range> {
    members.iter().map(Ranged::range).collect()
}
