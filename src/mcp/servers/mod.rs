//! The MCP servers of a project, from the files that apx and other clients keep them in.

mod launch;
mod placeholders;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::launch::Launch;
use self::placeholders::Placeholders;
use crate::finding::Finding;
use crate::limits;
use crate::machine::files::Reader;
use crate::machine::home::Home;
use crate::machine::project::Project;
use crate::text::{one_of, shortened};

/// The files in a repository that name servers, the one that wins first.
const IN_REPOSITORY: [&str; 6] = [
    ".apc/mcps.json",
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".roo/mcp.json",
    ".gemini/settings.json",
];

/// Every server that a project can use.
#[derive(Debug, Default)]
pub struct Servers {
    /// Each one's settings, and whether this machine named it.
    entries: BTreeMap<String, (Value, bool)>,
    /// What `${var.NAME}` stands for.
    variables: Map<String, Value>,
    root: PathBuf,
    /// The files that could not be read, and are left out.
    pub faults: Vec<Finding>,
}

/// One server, ready to be started.
#[derive(Debug)]
pub struct Server {
    /// How.
    pub launch: Launch,
    /// Whether this machine named it. If the repository did, starting it must be judged.
    pub is_trusted: bool,
}

impl Servers {
    /// Reads the files. Unless the project `is_listed` in the config, its `apx_id` may be a borrowed one, so
    /// its stored servers count as the repository's and its stored variables are not read.
    pub fn load(home: &Home, project: &Project, is_listed: bool) -> Self {
        let mut servers = Self { root: project.root.clone(), ..Self::default() };
        let storage = project.storage(home);
        let stored = storage.iter().map(|storage| (storage.join("mcps.json"), is_listed));
        let committed = IN_REPOSITORY.map(|name| (project.root.join(name), false));
        for (path, is_trusted) in stored.chain(committed).chain([(home.apx.join("mcps.json"), true)]) {
            let file = servers.read(&path);
            let named = file.get("mcpServers").or(file.get("servers")).and_then(Value::as_object);
            for (name, settings) in named.into_iter().flatten() {
                servers.entries.entry(name.clone()).or_insert_with(|| (settings.clone(), is_trusted));
            }
        }
        // A slash would blur `server/tool`, which rules go by.
        servers.entries.retain(|name, (settings, _)| {
            settings["enabled"] != false && settings["disabled"] != true && !name.contains('/')
        });
        for folder in [&home.apx].into_iter().chain(storage.iter().filter(|_| is_listed)) {
            let variables = servers.read(&folder.join("vars.json"));
            servers.variables.extend(variables);
        }
        servers
    }

    /// The names of the servers that are switched on.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// A server, with its placeholders filled from `environment` and `vars.json`.
    pub fn get(&self, name: &str, environment: &BTreeMap<String, String>) -> Result<Server, String> {
        let (settings, is_trusted) = self.entries.get(name).ok_or_else(|| match one_of(self.names()) {
            known if known.is_empty() => "this project has no MCP servers".to_owned(),
            known => format!("there is no MCP server `{}`; use {known}", shortened(name, 60)),
        })?;
        let placeholders = Placeholders { environment, variables: &self.variables, root: &self.root };
        let launch = Launch::new(settings, &placeholders)
            .map_err(|why| format!("the settings of the MCP server `{name}` are wrong: {why}"))?;
        Ok(Server { launch, is_trusted: *is_trusted })
    }

    /// The object in a file. Editors allow comments in theirs.
    fn read(&mut self, path: &Path) -> Map<String, Value> {
        let parse = || {
            let Some(source) = Reader::default().read(path, limits::FILE_BYTES)? else { return Ok(None) };
            jsonc_parser::parse_to_serde_value(&source.text, &Default::default()).map_err(|error| {
                let (range, why) = (error.range(), error.kind().to_string().to_lowercase());
                let help = "mend it; until then, what it names is left out";
                Finding::error(
                    "invalid-json",
                    &source,
                    range.start..range.end,
                    format!("the file is not valid JSON: {why}"),
                    help,
                )
            })
        };
        parse().map_err(|fault| self.faults.push(fault)).unwrap_or_default().unwrap_or_default()
    }
}

impl Server {
    /// All the text that would reach the server.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let (first, others) = match &self.launch {
            Launch::Command { line, secrets, .. } => (line, secrets),
            Launch::Http { url, headers, .. } => (url, headers),
        };
        [first].into_iter().chain(others.values())
    }
}
