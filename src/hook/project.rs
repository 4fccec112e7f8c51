//! The folder that a client was started in. A call's own `cwd` will not do, since the model chooses it.

use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Client;
use crate::machine::files::open;

/// The client's project folder. Another client's variable is left over from whatever started this one.
pub(super) fn of(client: Client, transcript: Option<&Path>) -> Option<PathBuf> {
    let folder = match client {
        Client::ClaudeCode => env::var_os("CLAUDE_PROJECT_DIR")?.into(),
        Client::Gemini => env::var_os("GEMINI_PROJECT_DIR")?.into(),
        Client::Codex => session_folder(transcript?)?,
    };
    folder.is_absolute().then_some(folder)
}

/// Codex has no variable for it. Its transcript opens with a long record that names the folder early on.
fn session_folder(transcript: &Path) -> Option<PathBuf> {
    let mut start = [0; 8 << 10];
    let length = open(transcript).ok()?.read(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.get(..length)?);
    let (_, rest) = start.lines().next()?.split_once(r#""cwd":"#)?;
    PathBuf::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()
}
