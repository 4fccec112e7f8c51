//! The settings by which a client skips a hook that is installed.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::Client;
use super::settings::{Entry, Settings};
use super::status::Check;
use crate::finding::Finding;
use crate::limits;
use crate::machine::files::{Reader, real_path};
use crate::machine::home::Home;
use crate::machine::json::{self, parse_commented};

/// A failed check for each setting, of the user, the machine or the project around `folder`, that undoes the hook.
pub(super) fn switched_off(settings: &Settings, entries: &[Entry], folder: &Path, home: &Home) -> Vec<Check> {
    let mut checks = Vec::new();
    for path in files(settings, folder, home) {
        let file = home.abbreviate(&path);
        match read(&path) {
            Ok(values) => checks.extend(switches(settings.client, &values, entries).into_iter().map(|key| {
                Check::failed("switches", format!("`{key}` in {file} undoes the hook"), "remove that setting")
            })),
            Err(fault) => checks.push(Check::warning(
                "switches",
                format!("{file} may undo the hook: {}", fault.message),
                fault.help,
            )),
        }
    }
    // Only Gemini CLI reads a file with comments. The others leave all of it out.
    if settings.client != Client::Gemini
        && let Ok(Some(source)) = Reader::default().read(&settings.path, limits::FILE_BYTES)
        && let Err(fault) = json::parse(&source)
        && !entries.is_empty()
    {
        let (title, file) = (settings.client.title(), home.abbreviate(&settings.path));
        checks.push(Check::failed(
            "switches",
            format!("{title} does not load {file}: {}", fault.message),
            fault.help,
        ));
    }
    checks
}

fn files(settings: &Settings, folder: &Path, home: &Home) -> Vec<PathBuf> {
    let (user, in_project, managed): (_, &[_], &[_]) = match settings.client {
        Client::ClaudeCode => (
            "settings.json",
            &[".claude/settings.json", ".claude/settings.local.json"],
            &[
                "/etc/claude-code/managed-settings.json",
                "/Library/Application Support/ClaudeCode/managed-settings.json",
            ],
        ),
        Client::Codex => (
            "config.toml",
            &[".codex/config.toml"],
            &["/etc/codex/config.toml", "/etc/codex/requirements.toml"],
        ),
        Client::Gemini => (
            "settings.json",
            &[".gemini/settings.json"],
            &["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"],
        ),
    };
    let user_home = real_path(&home.user);
    let folders = folder.ancestors().take_while(|folder| !user_home.starts_with(folder));
    let in_project = folders.flat_map(|folder| in_project.iter().map(|name| folder.join(name)));
    [settings.folder.join(user)]
        .into_iter()
        .chain(in_project)
        .chain(managed.iter().map(PathBuf::from))
        .collect()
}

/// The keys of one file that undo the hook.
fn switches(client: Client, values: &Json, entries: &[Entry]) -> Vec<&'static str> {
    let names_the_hook =
        |name: &Json| entries.iter().any(|entry| *name == entry.command || *name == entry.handler["name"]);
    let keys = match client {
        Client::ClaudeCode => vec![
            ("disableAllHooks", values["disableAllHooks"] == true),
            // The hook would then go by another folder's policy.
            (
                "env.APX_HOME",
                values["env"]["APX_HOME"].is_string()
                    && !entries.iter().all(|entry| entry.command.starts_with("APX_HOME=")),
            ),
            ("allowManagedHooksOnly", values["allowManagedHooksOnly"] == true),
        ],
        Client::Codex => vec![
            ("features.hooks", values["features"]["hooks"] == false),
            ("features.codex_hooks", values["features"]["codex_hooks"] == false),
            ("allow_managed_hooks_only", values["allow_managed_hooks_only"] == true),
        ],
        Client::Gemini => vec![
            ("hooksConfig.enabled", values["hooksConfig"]["enabled"] == false),
            (
                "hooksConfig.disabled",
                values["hooksConfig"]["disabled"]
                    .as_array()
                    .is_some_and(|names| names.iter().any(names_the_hook)),
            ),
        ],
    };
    keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect()
}

/// Whether Codex runs the hook. It skips one in silence until a person has trusted it just as it is now.
pub(super) fn codex_trust(settings: &Settings, entries: &[Entry]) -> Check {
    let config = read(&settings.folder.join("config.toml")).unwrap_or_default();
    let fault = entries.iter().find_map(|entry| {
        let event = if entry.event == "PreToolUse" { "pre_tool_use" } else { "permission_request" };
        let key = |file: &PathBuf| format!("{}:{event}:{}:{}", file.display(), entry.place.0, entry.place.1);
        let files = [real_path(&settings.folder).join("hooks.json"), settings.path.clone()];
        let state =
            files.iter().find_map(|file| config["hooks"]["state"].get(key(file))).unwrap_or(&Json::Null);
        match state["trusted_hash"].as_str() {
            None => Some("Codex has not trusted the hook, and skips it without a word"),
            Some(hash) if hash != codex_hash(event, entry) => {
                Some("the hook has changed since Codex trusted it, so Codex skips it")
            }
            Some(_) => (state["enabled"] == false).then_some("the hook is switched off in Codex"),
        }
    });
    match fault {
        Some(fault) => {
            Check::failed("trust", fault, "start `codex`, type `/hooks`, and trust and enable both apx hooks")
        }
        None => Check::passed("trust", "Codex trusts the hook"),
    }
}

fn codex_hash(event: &str, entry: &Entry) -> String {
    let mut handler =
        serde_json::Map::from_iter([("async".to_owned(), false.into()), ("timeout".to_owned(), 600.into())]);
    handler.extend(entry.handler.as_object().cloned().unwrap_or_default());
    let mut identity = json!({"event_name": event, "matcher": entry.matcher, "hooks": [handler]});
    identity.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    identity.sort_all_objects();
    Sha256::digest(identity.to_string())
        .iter()
        .fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

/// A JSON or TOML file of a client's, or `null` if it is absent.
fn read(path: &Path) -> Result<Json, Finding> {
    let source = Reader::default().read(path, limits::FILE_BYTES)?;
    let Some(source) = source.filter(|source| !source.text.trim().is_empty()) else { return Ok(Json::Null) };
    if path.extension().is_some_and(|extension| extension == "json") {
        return Ok(Value::Object(parse_commented(&source)?).into());
    }
    toml::from_str(&source.text).map_err(|error| {
        Finding::error(
            "unreadable-file",
            &source,
            error.span().unwrap_or_default(),
            error.message(),
            "mend the file",
        )
    })
}
