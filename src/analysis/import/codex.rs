//! Codex's `.rules`: calls of `prefix_rule` and `network_rule`.

use super::Unreadable;
use super::draft::{Draft, Rule, Subject};
use super::starlark::{self, Call, Value, refusal};
use crate::action::shell_quoted;
use crate::policy::Verdict;
use crate::{limits, text};

/// The functions that Codex offers.
pub(super) const FUNCTIONS: [&str; 3] = ["prefix_rule", "network_rule", "host_executable"];

pub(super) fn read(text: &str) -> Result<Draft, Unreadable> {
    let mut draft = Draft::default();
    for call in starlark::calls(text)? {
        match call.function.as_str() {
            "prefix_rule" => prefix_rule(&call, &mut draft)?,
            "network_rule" => network_rule(&call, &mut draft)?,
            "host_executable" => {
                let [name, _] = arguments(&call, ["name", "paths"])?;
                let origin = format!("host_executable {}", string(&call, name, "name")?.unwrap_or_default());
                draft.notes.lost(
                    &origin,
                    Verdict::Allow,
                    "an allow covers a program in any system folder, and no other",
                );
            }
            other => {
                return Err(refusal(
                    call.span,
                    format!("cannot follow `{other}`, and it might hide a `forbidden`"),
                ));
            }
        }
    }
    Ok(draft)
}

fn prefix_rule(call: &Call, draft: &mut Draft) -> Result<(), Unreadable> {
    let [pattern, decision, _, _, because] =
        arguments(call, ["pattern", "decision", "match", "not_match", "justification"])?;
    let (verdict, because) = (verdict(call, decision)?, string(call, because, "justification")?);
    let misshapen = || refusal(call.span, "`pattern` must be a list of strings, or of lists of strings");
    let Some(Value::List(positions)) = pattern else { return Err(misshapen()) };
    let mut commands = vec![String::new()];
    for position in positions {
        let choices =
            if let Value::List(choices) = position { choices } else { std::slice::from_ref(position) };
        let words = choices.iter().map(|choice| match choice {
            Value::Text(word) => Ok(spelt(word)),
            Value::List(_) => Err(misshapen()),
        });
        let words: Vec<String> = words.collect::<Result<_, _>>()?;
        let longest = commands.iter().chain(&words).map(String::len).max().unwrap_or_default();
        let count = commands.len() * words.len();
        if count > limits::IMPORTED_RULES || count * longest > limits::FILE_BYTES {
            return Err(Unreadable::too_many());
        }
        commands = match words.as_slice() {
            [] => return Err(misshapen()),
            [word] => commands.into_iter().map(|start| start + " " + word).collect(),
            _ => commands
                .iter()
                .flat_map(|start| words.iter().map(move |word| format!("{start} {word}")))
                .collect(),
        };
    }
    for command in commands.iter().map(|command| command.trim_start()) {
        if verdict == Verdict::Allow && command.contains('*') {
            draft.notes.lost(command, verdict, "its `*` would become a wildcard");
        } else {
            draft.add(Rule::new(
                command,
                verdict,
                Subject::Command { glob: command.into(), is_exact: false },
                because,
            ))?;
        }
    }
    Ok(())
}

/// Codex compares a word before the shell expands it, so a `~` in a rule is the one that means home.
fn spelt(word: &str) -> String {
    match word.strip_prefix('~') {
        Some("") => word.into(),
        Some(path) if path.starts_with('/') => format!("~/{}", shell_quoted(&path[1..])),
        _ => shell_quoted(word),
    }
}

fn network_rule(call: &Call, draft: &mut Draft) -> Result<(), Unreadable> {
    let [host, _, decision, because] = arguments(call, ["host", "protocol", "decision", "justification"])?;
    let host =
        string(call, host, "host")?.ok_or_else(|| refusal(call.span, "`network_rule` needs a `host`"))?;
    let (verdict, origin) = (verdict(call, decision)?, format!("network_rule {host}"));
    if verdict != Verdict::Allow {
        let message = "it stops a command that names the host, but not code that connects by itself";
        draft.notes.add(super::NoteKind::Weakened, &origin, message);
    }
    let subject = Subject::target(if verdict == Verdict::Allow { "fetch" } else { "fetch, send" }, host);
    draft.add(Rule::new(&origin, verdict, subject, string(call, because, "justification")?))
}

/// A call's arguments, in the order of the function's parameters.
fn arguments<'c, const N: usize>(
    call: &'c Call,
    names: [&str; N],
) -> Result<[Option<&'c Value>; N], Unreadable> {
    let mut values = [None; N];
    for (position, (keyword, value)) in call.arguments.iter().enumerate() {
        let at =
            keyword.as_ref().map_or(Some(position), |keyword| names.iter().position(|name| name == keyword));
        match at.and_then(|at| values.get_mut(at)) {
            Some(slot @ None) => *slot = Some(value),
            _ => {
                let message = format!("`{}` takes only {}, each once", call.function, text::one_of(names));
                return Err(refusal(call.span, message));
            }
        }
    }
    Ok(values)
}

fn string<'c>(call: &Call, value: Option<&'c Value>, name: &str) -> Result<Option<&'c str>, Unreadable> {
    match value {
        Some(Value::List(_)) => Err(refusal(call.span, format!("`{name}` must be a string"))),
        Some(Value::Text(text)) => Ok(Some(text)),
        None => Ok(None),
    }
}

fn verdict(call: &Call, decision: Option<&Value>) -> Result<Verdict, Unreadable> {
    match string(call, decision, "decision")? {
        None | Some("allow") => Ok(Verdict::Allow),
        Some("prompt") => Ok(Verdict::Ask),
        Some("forbidden" | "deny") => Ok(Verdict::Deny),
        Some(other) => Err(Unreadable {
            span: call.span,
            message: format!("unknown decision `{other}`"),
            help: "the decisions are `allow`, `prompt` and `forbidden`",
        }),
    }
}
