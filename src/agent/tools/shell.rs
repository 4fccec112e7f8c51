//! `run_shell`.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{Invocation, Output};
use crate::action::path;
use crate::agent::process::{Excerpt, Group, bash};
use crate::agent::{Session, limits};
use crate::machine::files::real_path;

/// How long output is still read after the line has ended. A daemon may hold the pipes open for ever.
const LINGER: Duration = Duration::from_millis(500);

pub fn run(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let folder = folder(session, invocation.text("cwd"));
    if !folder.is_dir() {
        return Err(format!("`{}` is not a folder", folder.display()));
    }
    let command = bash(invocation.text("command"), &folder, &invocation.profile.keys);
    let mut group = Group::start(command, &session.runtime)?;
    let time = invocation.time("timeout_s", Duration::from_secs(1)).unwrap_or(limits::TOOL_TIME);
    let pipes = (group.child.stdout().take(), group.child.stderr().take());
    let (mut stdout, mut stderr, mut status) = (Excerpt::default(), Excerpt::default(), None);
    session.runtime.block_on(async {
        let mut reading = Box::pin(async { tokio::join!(stdout.fill(pipes.0), stderr.fill(pipes.1)) });
        let mut waiting = Box::pin(async {
            status = timeout(time, group.child.inner_mut().wait()).await.ok();
            group.end();
        });
        tokio::select! {
            _ = &mut reading => waiting.await,
            () = &mut waiting => tokio::select! { _ = reading => {}, () = sleep(LINGER) => {} },
        }
    });
    let streams = [("stdout", stdout.text()), ("stderr", stderr.text())].into_iter();
    let output: String = streams
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("\n[{name}]\n{text}"))
        .collect();
    match status {
        Some(Ok(status)) => Ok(format!("{status}{output}")),
        Some(Err(error)) => Err(format!("lost track of the command: {error}{output}")),
        None => Err(format!("the command was ended after {} s{output}", time.as_secs())),
    }
}

/// Where `cwd` leads, as the gate reads it: links stay in it unless a `..` has to climb out of them.
fn folder(session: &Session<'_>, cwd: &str) -> PathBuf {
    let (base, cwd) = match cwd.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => (
            session.guard.gate.options().home.user.to_string_lossy().into_owned(),
            rest.trim_start_matches('/'),
        ),
        None => (session.guard.folder(), cwd),
    };
    if path::names(cwd).any(|name| name == "..") {
        real_path(&PathBuf::from(base).join(cwd))
    } else {
        path::join(&base, cwd).into()
    }
}
