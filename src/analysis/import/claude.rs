//! Claude Code's `permissions`: lists of `Tool` or `Tool(specifier)`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::draft::{Draft, Notes, Rule, Subject};
use super::{NoteKind, Unreadable};
use crate::policy::Verdict;

/// The arguments of a shell call that a deny or an ask may test, as in `Bash(run_in_background:true)`.
const SHELL_PARAMETERS: [&str; 4] =
    ["run_in_background", "dangerouslyDisableSandbox", "timeout", "description"];

#[derive(Deserialize)]
struct Settings {
    permissions: Option<Permissions>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

pub(super) fn read(text: &str, is_user_settings: bool) -> Result<Draft, Unreadable> {
    let settings: Settings = serde_json::from_str(text).map_err(|error| {
        let start: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = text.floor_char_boundary(start + error.column().saturating_sub(1));
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Unreadable {
            span: (at..at).into(),
            message: format!("these are not Claude Code's settings: {cause}"),
            help: "`permissions.allow`, `ask` and `deny` are lists of strings, in strict JSON",
        }
    })?;
    let (mut draft, permissions) = (Draft::default(), settings.permissions.unwrap_or_default());
    let lists = [
        (Verdict::Allow, permissions.allow),
        (Verdict::Ask, permissions.ask),
        (Verdict::Deny, permissions.deny),
    ];
    for (verdict, origins) in lists {
        for origin in &origins {
            let mut reader = Reader { origin, verdict, is_user_settings, notes: &mut draft.notes };
            match reader.subjects() {
                Ok(subjects) => {
                    subjects.into_iter().try_for_each(|it| draft.add(Rule::new(origin, verdict, it, None)))?
                }
                Err(why) => draft.notes.lost(origin, verdict, why),
            }
        }
    }
    for (key, value) in &permissions.others {
        let origin = format!("{key}: {value}");
        match (key.as_str(), value.as_str()) {
            _ if value.as_array().is_some_and(Vec::is_empty) => {}
            ("defaultMode", Some("default" | "manual")) => {}
            ("defaultMode", Some("acceptEdits")) => {
                draft.add(Rule::new(&origin, Verdict::Allow, Subject::target("write", "."), None))?
            }
            ("defaultMode", _) => {
                draft.notes.lost(&origin, Verdict::Allow, "choose a mode with `apx permission set`")
            }
            _ => draft.notes.lost(&origin, Verdict::Allow, "apx has no such setting"),
        }
    }
    for key in ["sandbox", "ignorePatterns", "deny", "ask"]
        .into_iter()
        .filter(|key| settings.others.contains_key(*key))
    {
        draft.notes.add(NoteKind::Weakened, key, "not imported: only the rules under `permissions` are");
    }
    Ok(draft)
}

struct Reader<'a> {
    origin: &'a str,
    verdict: Verdict,
    is_user_settings: bool,
    notes: &'a mut Notes,
}

impl Reader<'_> {
    fn subjects(&mut self) -> Result<Vec<Subject>, &'static str> {
        let tightens = self.verdict != Verdict::Allow;
        let (tool, specifier) = match self.origin.trim().split_once('(') {
            Some((tool, rest)) => {
                (tool.trim(), rest.strip_suffix(')').ok_or("its bracket is not closed")?.trim())
            }
            None => (self.origin.trim(), ""),
        };
        let subject = match (tool, specifier) {
            (_, "" | "*") | ("Bash", ":*") => return self.whole(tool),
            ("Bash", _) => command(specifier)?,
            ("Read", _) if self.verdict == Verdict::Deny => {
                Subject::target("read, write", self.path(specifier)?)
            }
            ("Read", _) => Subject::target("read", self.path(specifier)?),
            ("Edit", _) => Subject::target("write", self.path(specifier)?),
            ("Write" | "MultiEdit" | "NotebookEdit" | "Glob" | "Grep" | "LS", _) if !tightens => {
                return Err("Claude Code heeds a path only in `Read` and `Edit`");
            }
            ("Write" | "MultiEdit" | "NotebookEdit", _) => Subject::target("write", self.path(specifier)?),
            ("Grep", _) => Subject::target("read", self.path(specifier)?),
            ("Glob" | "LS", _) => Subject::target("list", self.path(specifier)?),
            ("WebFetch", _) => {
                let host = specifier
                    .strip_prefix("domain:")
                    .ok_or("a rule sees only a host, as in `domain:docs.rs`")?;
                Subject::target(if tightens { "fetch, send" } else { "fetch" }, host.trim())
            }
            ("Agent" | "Task", name) if self.verdict == Verdict::Deny && !name.contains(['*', ':']) => {
                self.notes.changed(self.origin, "the agent may now start, but each of its calls is denied");
                Subject::Agent(name.into())
            }
            _ => return Err("apx cannot test that part of the call"),
        };
        Ok(vec![subject])
    }

    fn whole(&self, tool: &str) -> Result<Vec<Subject>, &'static str> {
        let is_allow = self.verdict == Verdict::Allow;
        let mcp = tool.strip_prefix("mcp__").map(|name| name.split_once("__").unwrap_or((name, "*")));
        if is_allow && mcp.map_or(tool, |(server, _)| server).contains('*') {
            return Err("Claude Code heeds such a wildcard only in a deny or an ask");
        }
        if let Some((server, remote)) = mcp {
            return Ok(vec![Subject::target("mcp", format!("{server}/{remote}"))]);
        }
        // The everyday tools go by apx's names, so that the rule holds for every client.
        let own: &[&str] = match tool {
            "Bash" => &["run_shell"],
            "Read" => &["read_file"],
            "Edit" => &["edit_file", "write_file"],
            "Write" => &["write_file"],
            "WebFetch" => &["http_get"],
            "WebSearch" => &["web_search"],
            _ => &[tool],
        };
        Ok(own.iter().map(|name| Subject::Tool((*name).into())).collect())
    }

    /// A `.gitignore` pattern from the working folder, as one of apx's.
    fn path(&mut self, written: &str) -> Result<String, &'static str> {
        let is_allow = self.verdict == Verdict::Allow;
        if written.starts_with('!') {
            return Err("apx cannot tell which rule this is an exception to");
        }
        // Braces are a choice to apx alone.
        let written = if is_allow { written.replace('{', "\\{") } else { written.into() };
        let relative = written.trim_start_matches("./");
        let folder = relative.strip_suffix("/**").filter(|folder| !folder.is_empty() && *folder != "/");
        let path = folder.unwrap_or(relative);
        Ok(match path {
            "" | "." | "*" | "**" | "**/*" => ".".into(),
            _ if path.starts_with("//") => path[1..].into(),
            _ if path.starts_with('/') && self.is_user_settings => {
                self.notes.changed(
                    self.origin,
                    "in user settings one leading `/` is `~/.claude`, and it is kept so",
                );
                format!("~/.claude{path}")
            }
            _ if path.starts_with('/') => {
                self.notes.changed(
                    self.origin,
                    "in a project's settings one leading `/` is its root, and it is kept so",
                );
                format!(".{path}")
            }
            _ if path.starts_with("../") && !is_allow => {
                self.notes
                    .changed(self.origin, "it now holds anywhere on the disk, since a pattern cannot climb");
                format!("**/{}", path.trim_start_matches("../"))
            }
            _ if path == "~" || path.starts_with("~/") || !is_allow => path.into(),
            // To apx a lone name is at any depth, and a leading `**/` anywhere on the disk.
            _ if folder.is_some() || path.contains(['/', '$']) || relative != written => format!("./{path}"),
            _ => path.into(),
        })
    }
}

fn command(specifier: &str) -> Result<Subject, &'static str> {
    if specifier.split_once(':').is_some_and(|(name, value)| {
        SHELL_PARAMETERS.contains(&name.trim()) && (name, value) != ("timeout", "*")
    }) {
        return Err("apx cannot test that part of the call");
    }
    let specifier = specifier.replace("\\(", "(").replace("\\)", ")");
    let prefix = specifier.strip_suffix(":*").or_else(|| specifier.strip_suffix(" *"));
    Ok(Subject::Command {
        glob: prefix.unwrap_or(&specifier).trim().into(),
        is_exact: prefix.is_none() && !specifier.ends_with('*'),
    })
}
