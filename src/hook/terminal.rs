//! Whether a client can put a question to a person.

use std::fs::{self, File};
use std::os::unix::process::parent_id;
use std::process::Command;
use std::{env, iter};

use super::Client;
use crate::machine::home::is_unattended;

/// Shells and wrappers that may stand between a client and its hook.
const MOST_WRAPPERS: usize = 4;

/// Whether the answer `ask` reaches a person, or else stops the call.
pub(super) fn can_ask(client: Client) -> bool {
    !is_unattended()
        && match client {
            // With nobody to ask, it refuses the call and tells the model why.
            Client::ClaudeCode => true,
            // It would run the call.
            Client::Codex => false,
            // Headless, it would hang or quit.
            Client::Gemini => gemini_is_interactive(),
        }
}

/// Gemini CLI does not tell its hooks, so this goes by what it goes by itself. `gemini -p` is headless even in a terminal.
fn gemini_is_interactive() -> bool {
    let is_ci =
        ["CI", "GITHUB_ACTIONS"].iter().any(|name| env::var_os(name).is_some_and(|value| value == "true"));
    if is_ci || File::open("/dev/tty").is_err() {
        return false;
    }
    let ancestors = iter::successors(Process::find(parent_id()), |process| Process::find(process.parent));
    let mut above_the_hook =
        ancestors.take(MOST_WRAPPERS).filter(|process| !process.line.contains("hook gemini")).peekable();
    above_the_hook.peek().is_some()
        && above_the_hook
            .find(|process| process.line.contains("gemini"))
            .is_none_or(|gemini| !gemini.is_headless())
}

struct Process {
    id: u32,
    parent: u32,
    /// Its command line, with spaces between the words.
    line: String,
}

impl Process {
    fn find(id: u32) -> Option<Self> {
        let (parent, line) = if cfg!(target_os = "linux") {
            let read = |name| {
                Some(String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{name}")).ok()?).into_owned())
            };
            let parent =
                read("status")?.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
            (parent, read("cmdline")?.replace('\0', " "))
        } else {
            let listed = Command::new("/bin/ps")
                .args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()])
                .output()
                .ok()?;
            let listed = String::from_utf8_lossy(&listed.stdout);
            let (parent, line) = listed.trim().split_once(' ')?;
            (parent.parse().ok()?, line.to_owned())
        };
        Some(Self { id, parent, line })
    }

    fn is_headless(&self) -> bool {
        let has_prompt = self.line.split(' ').filter_map(|word| word.split('=').next()).any(|word| {
            word == "--prompt"
                || word
                    .strip_prefix('-')
                    .is_some_and(|letters| !letters.starts_with('-') && letters.contains('p'))
        });
        let is_redirected = |stream| {
            fs::read_link(format!("/proc/{}/fd/{stream}", self.id))
                .is_ok_and(|file| !file.starts_with("/dev") || file.ends_with("null"))
        };
        has_prompt || [0, 1].into_iter().any(is_redirected)
    }
}
