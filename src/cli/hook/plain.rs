//! Reads a hook's usual command line without clap, which would cost every tool call its start-up time.

use std::env;
use std::ffi::OsString;

use crate::hook::{Client, Hook};

/// Ends the process as a hook if that is plainly what it was started as. Anything else is for clap to read.
pub fn answer_if_called_plainly() {
    if let Some(hook) = plain_hook(env::args_os().skip(1)) {
        hook.serve();
    }
}

fn plain_hook(mut words: impl Iterator<Item = OsString>) -> Option<Hook> {
    let name = words.next().filter(|word| word == "hook").and(words.next())?;
    let mut hook = Hook::of(Client::ALL.into_iter().find(|client| name == client.name())?);
    while let Some(flag) = words.next() {
        let mut value =
            || words.next()?.into_string().ok().filter(|value| !value.is_empty() && !value.starts_with('-'));
        match flag.to_str()? {
            "--defer" if !hook.defer => hook.defer = true,
            "--mode" if hook.mode.is_none() => hook.mode = Some(value()?),
            "--agent" if hook.agent.is_none() => hook.agent = Some(value()?),
            "--policy" if hook.policy.is_none() => hook.policy = Some(value()?.into()),
            _ => return None,
        }
    }
    Some(hook)
}
