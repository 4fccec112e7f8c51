//! An answer, in each client's format.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use serde_json::Value;

use super::{Client, Event};
use crate::machine::files::cause;
use crate::policy::Verdict;

/// What the hook says.
#[derive(Debug)]
pub(super) enum Answer {
    /// The client goes on as it would without apx.
    Nothing,
    /// A verdict, with the text for the person or the model.
    Says(Verdict, String),
}

impl Answer {
    /// Prints it. Fails if the client cannot have got it.
    pub fn deliver(self, client: Client, event: Event) -> Result<(), String> {
        let Self::Says(verdict, text) = self else { return Ok(()) };
        let Some(line) = line(client, event, verdict, &text) else { return Ok(()) };
        match io::stdout().write_all(line.as_bytes()) {
            Err(error) => Err(format!("cannot print the answer ({}), which was: {text}", cause(&error))),
            Ok(()) if verdict != Verdict::Allow && is_discarded() => {
                Err(format!("nobody reads the answer, which was: {text}"))
            }
            Ok(()) => Ok(()),
        }
    }
}

fn line(client: Client, event: Event, verdict: Verdict, text: &str) -> Option<String> {
    let (word, text) = (verdict.name(), Value::from(text));
    let specific = |event: &str, fields: String| {
        format!(r#"{{"hookSpecificOutput":{{"hookEventName":"{event}",{fields}}}}}"#)
    };
    let json = match (client, event, verdict) {
        (_, Event::PermissionRequest, Verdict::Allow) => {
            specific("PermissionRequest", r#""decision":{"behavior":"allow"}"#.into())
        }
        (_, Event::PermissionRequest, _) => {
            specific("PermissionRequest", format!(r#""decision":{{"behavior":"deny","message":{text}}}"#))
        }
        // Codex counts an `allow` as a failure of the hook.
        (Client::Codex, _, Verdict::Allow) => return None,
        (Client::ClaudeCode | Client::Codex, ..) => specific(
            "PreToolUse",
            format!(r#""permissionDecision":"{word}","permissionDecisionReason":{text}"#),
        ),
        // Its prompt shows the `systemMessage` and not the `reason`.
        (Client::Gemini, _, Verdict::Ask) => {
            format!(r#"{{"decision":"ask","reason":{text},"systemMessage":{text}}}"#)
        }
        (Client::Gemini, ..) => format!(r#"{{"decision":"{word}","reason":{text}}}"#),
    };
    Some(json + "\n")
}

/// Rust's runtime puts `/dev/null` in the place of a closed stdout, and writing to that succeeds.
fn is_discarded() -> bool {
    let stdout = io::stdout();
    let file = stdout.as_fd().try_clone_to_owned().and_then(|stdout| File::from(stdout).metadata());
    file.map_or(true, |file| file.file_type().is_char_device() && !stdout.is_terminal())
}
