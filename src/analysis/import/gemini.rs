//! Gemini CLI's `[[rule]]` tables, of which the one with the highest priority wins.

use serde::Deserialize;

use super::draft::{Draft, Notes, Rule, Subject};
use super::{NoteKind, Unreadable, globs};
use crate::action::wildcard;
use crate::policy::Verdict;

const SHELL: &str = "run_shell_command";
/// Keys that do not narrow a rule. apx judges a redirection or a substitution by itself.
const HARMLESS: [&str; 4] = ["name", "description", "allowRedirection", "allowCommandSubstitution"];
/// Exceptions that one rule is given.
const MOST_EXCEPTIONS: usize = 200;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Table>,
    #[serde(flatten)]
    others: toml::Table,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    tool_name: Option<Strings>,
    decision: Decision,
    #[serde(default)]
    priority: u16,
    command_prefix: Option<Strings>,
    command_regex: Option<String>,
    args_pattern: Option<String>,
    mcp_name: Option<String>,
    modes: Option<Vec<String>>,
    #[serde(alias = "deny_message")]
    deny_message: Option<String>,
    #[serde(flatten)]
    others: toml::Table,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Strings {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Allow,
    AskUser,
    Deny,
}

impl Strings {
    fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

pub(super) fn read(text: &str) -> Result<Draft, Unreadable> {
    let file: File = toml::from_str(text).map_err(|error| Unreadable {
        span: error.span().unwrap_or_default().into(),
        message: format!("this is not a Gemini policy: {}", error.message()),
        help: "each `[[rule]]` has a `toolName`, a `decision` and a `priority`",
    })?;
    let (mut draft, mut priorities) = (Draft::default(), Vec::new());
    for key in file.others.keys() {
        draft.notes.add(NoteKind::Weakened, key, "not imported: only `[[rule]]` tables are");
    }
    for table in &file.rule {
        let every = ["*".to_owned()];
        for tool in table.tool_name.as_ref().map_or(every.as_slice(), Strings::all) {
            table.rules(tool, &mut draft.notes).into_iter().try_for_each(|rule| draft.add(rule))?;
        }
        priorities.resize(draft.rules.len(), table.priority);
    }
    add_exceptions(&mut draft, &priorities);
    Ok(draft)
}

impl Table {
    fn rules(&self, tool: &str, notes: &mut Notes) -> Vec<Rule> {
        let mut verdict = [Verdict::Allow, Verdict::Ask, Verdict::Deny][self.decision as usize];
        let tightens = verdict != Verdict::Allow;
        let prefixes = self.command_prefix.as_ref().map(Strings::all);
        let detail = self.command_regex.as_ref().or(self.args_pattern.as_ref());
        let origin = match (prefixes, detail, &self.mcp_name) {
            (Some(prefixes), ..) => prefixes.join(", "),
            (_, Some(regex), _) if tool == SHELL => regex.clone(),
            (_, Some(regex), _) => format!("{tool} {regex}"),
            (.., Some(server)) => format!("{server} {tool}"),
            _ => tool.into(),
        };
        let mut lost = |why: &str| {
            notes.lost(&origin, verdict, why);
            Vec::new()
        };
        if self
            .modes
            .as_ref()
            .is_some_and(|modes| !modes.is_empty() && !modes.iter().any(|mode| mode == "default"))
        {
            return lost("it holds only in some of Gemini's modes, which a hook is not told");
        }
        let mut untested = self.others.keys().map(String::as_str).find(|key| !HARMLESS.contains(key));
        let regex = self.command_regex.clone().or_else(|| {
            let pattern = self.args_pattern.as_ref().filter(|_| tool == SHELL)?;
            let command = pattern.strip_prefix(r#""command":""#).map(str::to_owned);
            command.or_else(|| tightens.then(|| format!(".*(?:{pattern})")))
        });
        let subjects = match (prefixes, &regex) {
            (Some(prefixes), _) if !tightens && prefixes.iter().any(|prefix| prefix.contains('*')) => {
                return lost("its `*` would become a wildcard");
            }
            (Some(prefixes), _) => prefixes
                .iter()
                .map(|prefix| Subject::Command { glob: prefix.trim().into(), is_exact: false })
                .collect(),
            (None, Some(regex)) => match globs::commands(regex, tightens) {
                Some(commands) => commands,
                None => return lost("its regular expression does not come to a short list of commands"),
            },
            (None, None) => self.tools(tool, tightens),
        };
        let is_whole_tool = prefixes.is_none() && regex.is_none();
        if self.args_pattern.is_some()
            && (is_whole_tool || prefixes.is_some() || self.command_regex.is_some())
        {
            untested = Some("argsPattern");
        }
        match untested {
            Some(key) if !tightens || is_whole_tool && tool == "*" => {
                return lost(&format!("apx cannot test `{key}`"));
            }
            // Denying the whole tool would stop far more than was meant, and leaving the rule out far less.
            Some(key) if is_whole_tool && verdict == Verdict::Deny => {
                let message =
                    format!("apx cannot test `{key}`, so this deny is now an ask for every call of the tool");
                notes.add(NoteKind::Weakened, &origin, message);
                verdict = Verdict::Ask;
            }
            Some(key) => {
                notes.changed(&origin, format!("apx cannot test `{key}`, so it now holds without that"))
            }
            None => {}
        }
        let is_sure = untested.is_none();
        let because = self.deny_message.as_deref();
        let rule = |subject: Subject| {
            // One table can hold many commands, and a note is about one of them.
            let origin =
                if let Subject::Command { glob, .. } = &subject { glob.clone() } else { origin.clone() };
            Rule { is_sure, ..Rule::new(&origin, verdict, subject, because) }
        };
        subjects.into_iter().map(rule).collect()
    }

    fn tools(&self, tool: &str, tightens: bool) -> Vec<Subject> {
        let mcp = |server: &str, remote: &str| Subject::target("mcp", format!("{server}/{remote}"));
        if let Some(server) = &self.mcp_name {
            return vec![mcp(server, tool.strip_prefix(&format!("mcp_{server}_")).unwrap_or(tool))];
        }
        if let Some(name) = tool.strip_prefix("mcp_") {
            // Any underscore could be where the server's name ends. Gemini takes the first.
            let ends = name.match_indices('_').take(if tightens { MOST_EXCEPTIONS } else { 1 });
            let readings: Vec<_> = ends.map(|(end, _)| mcp(&name[..end], &name[end + 1..])).collect();
            return if readings.is_empty() { vec![mcp(name, "*")] } else { readings };
        }
        if let Some((server, remote)) = tool.split_once("__") {
            return vec![mcp(server, remote)];
        }
        let own = match tool {
            SHELL => "run_shell",
            "replace" => "edit_file",
            "web_fetch" => "http_get",
            "google_web_search" => "web_search",
            _ => tool,
        };
        vec![Subject::Tool(own.into())]
    }
}

/// In apx the strictest rule wins, so what outranks a stricter one becomes its exception.
fn add_exceptions(draft: &mut Draft, priorities: &[u16]) {
    for (at, priority) in priorities.iter().enumerate() {
        let rule = &draft.rules[at];
        let above = draft.rules.iter().zip(priorities).filter(|(other, rank)| {
            *rank > priority
                && other.is_sure
                && other.verdict < rule.verdict
                && overlap(&rule.subject, &other.subject)
        });
        let exceptions: Vec<Subject> =
            above.take(MOST_EXCEPTIONS + 1).map(|(other, _)| other.subject.clone()).collect();
        if exceptions.len() > MOST_EXCEPTIONS {
            draft
                .notes
                .changed(&rule.origin, "it now also wins over the many rules that had a higher priority");
        } else if !exceptions.is_empty() {
            draft.notes.changed(&rule.origin, "the rules that had a higher priority are now its `unless`");
            draft.rules[at].exceptions = exceptions;
        }
    }
}

fn overlap(one: &Subject, other: &Subject) -> bool {
    let includes = |wide: &Subject, narrow: &Subject| match (wide, narrow) {
        (Subject::Tool(tool), _) if tool == "*" => true,
        (Subject::Tool(tool), Subject::Command { .. }) => tool == "run_shell",
        (Subject::Tool(wide), Subject::Tool(narrow)) => wide == narrow,
        (Subject::Command { glob: wide, .. }, Subject::Command { glob: narrow, .. }) => {
            narrow.starts_with(wide.split('*').next().unwrap_or_default())
        }
        (Subject::Target { pattern: wide, .. }, Subject::Target { pattern: narrow, .. }) => {
            wildcard::star(wide, narrow)
        }
        _ => false,
    };
    includes(one, other) || includes(other, one)
}
