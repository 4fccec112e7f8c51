//! Stands between an MCP client on the standard streams and a server that it starts, and gates each `tools/call`.
//!
//! One thread reads the client and one the server, and neither waits for an answer, so a question holds up nothing else.

mod message;
mod replies;
mod rounds;
mod session;
mod unique;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::rounds::Rounds;
use self::session::{Outbox, Session};
use crate::limits;
use crate::machine::gate::Gate;

/// How long the output of a server that has ended may be silent. A process that it started can keep the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(500);
/// Bytes that a line's buffer keeps from one message to the next.
const KEPT_BYTES: usize = 1 << 20;

/// A gate in front of one server.
#[derive(Debug)]
pub struct Proxy {
    /// The server's name in `mcp` patterns.
    pub name: String,
    /// What decides.
    pub gate: Gate,
    /// Tells a person of a fault that changes no verdict.
    pub warn: fn(&str),
}

impl Proxy {
    /// Starts the server and relays until it ends. It shares this process's stderr, and gets the signals that would end it.
    pub fn run(self, server: &mut Command) -> io::Result<ExitStatus> {
        let rounds = Arc::new(Rounds::default());
        let session = Session::new(self, rounds.clone())?;
        let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
        let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (relayed, (running, ended)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel::<()>());
        let counter = relayed.clone();
        // A thread that fails closes its pipe, which is how the server learns that the client has gone.
        thread::Builder::new().spawn(move || from_client(session, input))?;
        thread::Builder::new().spawn(move || (from_server(output, &rounds, &counter), drop(running)))?;
        let status = wait(&mut child, &mut signals)?;
        let mut seen = None;
        while ended.recv_timeout(LAST_WORDS) == Err(RecvTimeoutError::Timeout) {
            // A line that a slow client is still reading holds this lock.
            let _output = io::stdout().lock();
            let count = Some(relayed.load(Ordering::Relaxed));
            if std::mem::replace(&mut seen, count) == count {
                break;
            }
        }
        Ok(status)
    }
}

/// Only this loop reaps the child, so a signal can never go to another process that has taken its id.
fn wait(child: &mut Child, signals: &mut Signals) -> io::Result<ExitStatus> {
    for signal in signals.forever() {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if let Some(signal) = Signal::from_named_raw(signal).filter(|_| signal != SIGCHLD) {
            kill_process(Pid::from_child(child), signal)?;
        }
    }
    child.wait()
}

/// Reads a line, or the first piece of one that is past the limit. Gives whether there was any.
fn read_piece(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    line.shrink_to(KEPT_BYTES);
    Ok(input.take(limits::CALL_BYTES as u64 + 1).read_until(b'\n', line)? > 0)
}

fn is_cut(piece: &[u8]) -> bool {
    piece.len() > limits::CALL_BYTES && !piece.ends_with(b"\n")
}

fn from_client(mut session: Session, mut server: ChildStdin) -> io::Result<()> {
    let mut send = |outbox: Outbox<'_>| {
        outbox.to_client.iter().try_for_each(|reply| writeln!(io::stdout(), "{}", reply.json))?;
        outbox.to_server.iter().try_for_each(|line| server.write_all(line))
    };
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while read_piece(&mut input, &mut line)? {
        send(session.receive(&line))?;
        if is_cut(&line) {
            input.skip_until(b'\n')?;
        }
    }
    send(session.end())
}

fn from_server(output: ChildStdout, rounds: &Rounds, relayed: &AtomicUsize) -> io::Result<()> {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while read_piece(&mut output, &mut line)? {
        rounds.see(&line);
        // The lock lasts to the line's end, so that no answer of ours lands inside it.
        let mut client = io::stdout().lock();
        client.write_all(&line)?;
        while is_cut(&line) && read_piece(&mut output, &mut line)? {
            client.write_all(&line)?;
        }
        client.flush()?;
        relayed.fetch_add(1, Ordering::Relaxed);
    }
    Ok(())
}
