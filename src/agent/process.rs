//! Child processes: bash as the gate assumes it, in a process group that never outlives the run.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use super::keys::Keys;
use super::limits;
use super::runtime::Runtime;
use crate::machine::files::cause;

/// With these, bash would run code that the line does not show, or read the line in another way.
const CHANGE_BASH: [&str; 9] = [
    "BASH_ENV",
    "ENV",
    "SHELLOPTS",
    "BASHOPTS",
    "BASH_COMPAT",
    "POSIXLY_CORRECT",
    "CDPATH",
    "GLOBIGNORE",
    "OLDPWD",
];
/// How long a group has to tidy up before it is killed, in steps of [`GRACE_STEP`].
const GRACE_STEPS: usize = 30;
const GRACE_STEP: Duration = Duration::from_millis(10);

static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A running shell line. Dropping it ends all that the line started.
#[derive(Debug)]
pub struct Group {
    /// bash, with pipes for its output.
    pub child: Box<dyn ChildWrapper>,
    id: Option<Pid>,
}

/// bash, ready to run `line` in `folder`, with no input.
pub fn bash(line: &str, folder: &Path, keys: &Keys) -> Command {
    let changes_bash = |name: &OsStr| {
        CHANGE_BASH.iter().any(|known| name == *known) || name.as_encoded_bytes().starts_with(b"BASH_FUNC_")
    };
    let mut command = Command::new("bash");
    command.args(["--norc", "-c", "--", line]).current_dir(folder).env_clear();
    // `cd ..` goes by `PWD`, as the gate assumed.
    command.envs(keys.environment().filter(|(name, _)| !changes_bash(name))).env("PWD", folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

impl Group {
    /// Starts a command in a session of its own, where it can neither draw on the terminal nor answer a prompt.
    pub fn start(command: Command, runtime: &Runtime) -> Result<Self, String> {
        let _context = runtime.enter();
        let mut running = running();
        let child = (CommandWrap::from(command).wrap(ProcessSession).spawn())
            .map_err(|error| format!("cannot start bash: {}", cause(&error)))?;
        let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        running.extend(id);
        Ok(Self { child, id })
    }

    /// Ends whatever still runs.
    pub fn end(&mut self) {
        let Some(id) = self.id.take() else { return };
        let mut running = running();
        end_groups(&[id]);
        running.retain(|other| *other != id);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

fn end_groups(ids: &[Pid]) {
    let send = |signal| ids.iter().for_each(|id| kill_process_group(*id, signal).unwrap_or_default());
    send(Signal::TERM);
    for _ in 0..GRACE_STEPS {
        if ids.iter().all(|id| test_kill_process_group(*id).is_err()) {
            return;
        }
        thread::sleep(GRACE_STEP);
    }
    send(Signal::KILL);
}

/// Makes Ctrl-C and its kin end every group and then this process, with the code that a shell would report.
pub fn end_on_signals(runtime: &Runtime) -> io::Result<()> {
    let _context = runtime.enter();
    // With no terminal there is none to lose, and a handler would undo `nohup`.
    let has_terminal = io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal();
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()];
    for kind in kinds.into_iter().chain(has_terminal.then(SignalKind::hangup)) {
        let mut arrivals = signal(kind)?;
        runtime.spawn(async move {
            arrivals.recv().await;
            // The lock is held to the end, so that the loop starts nothing more.
            let running = running();
            end_groups(&running);
            process::exit(128 + kind.as_raw_value())
        });
    }
    Ok(())
}

/// The start and the end of a stream, which is where its news is.
#[derive(Debug, Default)]
pub struct Excerpt {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Excerpt {
    /// Two streams of two parts each fit into one result.
    const PART: usize = limits::RESULT_BYTES / 5;

    /// Reads a pipe until it closes.
    pub async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = Vec::with_capacity(1 << 16);
        while let Ok(1..) = pipe.read_buf(&mut buffer).await {
            let (start, end) = buffer.split_at(buffer.len().min(Self::PART - self.start.len()));
            self.start.extend(start);
            self.end.extend(end);
            self.left_out += self.end.drain(..self.end.len().saturating_sub(Self::PART)).len();
            buffer.clear();
        }
    }

    /// What was kept, with a note where something was not.
    pub fn text(mut self) -> String {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
