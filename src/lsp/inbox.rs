//! Reads the editor's messages on a thread, so that the server can see what is waiting before it starts to work.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, RequestId};
use serde_json::{Value, json};

use crate::limits;
use crate::machine::files::cause;
use crate::text::shortened;

/// Bytes of one header line.
const HEADER_BYTES: u64 = 1024;

/// What the editor sent.
pub(super) enum Arrival {
    Message(Message),
    /// A body that is no message, with its `id` or else null. The next one can still be read.
    Malformed(Value, ErrorCode, String),
    /// A broken header, after which no message can be found.
    Garbled(String),
    Closed,
}

/// The messages that have not been handled yet.
pub(super) struct Inbox {
    receiver: Receiver<Arrival>,
    waiting: VecDeque<Arrival>,
}

impl Inbox {
    pub(super) fn open(input: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut input = BufReader::new(input);
            while let Some(body) = body(&mut input).transpose() {
                let is_last = body.is_err();
                if sender.send(body.map_or_else(Arrival::Garbled, |body| message(&body))).is_err() || is_last
                {
                    break;
                }
            }
        });
        Self { receiver, waiting: VecDeque::new() }
    }

    /// The next arrival, unless there is none for this long.
    pub(super) fn next(&mut self, patience: Duration) -> Option<Arrival> {
        self.waiting.pop_front().or_else(|| match self.receiver.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => Some(Arrival::Closed),
            arrival => arrival.ok(),
        })
    }

    /// Whether the editor has already taken a request back.
    pub(super) fn is_cancelled(&mut self, id: &RequestId) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        let id = json!(id);
        self.waiting.iter().any(|arrival| {
            matches!(arrival, Arrival::Message(Message::Notification(it)) if it.method == "$/cancelRequest" && it.params["id"] == id)
        })
    }
}

/// `Message::read` allocates whatever length is claimed, and does not tell a bad body from a bad header.
fn body(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, String> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(HEADER_BYTES).read_line(&mut line).map_err(|error| cause(&error))? == 0 {
            return Ok(None);
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok().filter(|length| *length <= limits::CALL_BYTES);
            }
            Some((name, _)) if name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-') => {}
            _ if line.trim().is_empty() => break,
            _ => return Err(format!("`{}` is not a header", shortened(line.trim(), 40))),
        }
    }
    let too_long = || format!("it has no `Content-Length` of at most {} MiB", limits::CALL_BYTES >> 20);
    let mut body = vec![0; length.ok_or_else(too_long)?];
    input.read_exact(&mut body).map_err(|_| "it ends before its `Content-Length`")?;
    Ok(Some(body))
}

fn message(body: &[u8]) -> Arrival {
    let value: Value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(error) => return Arrival::Malformed(Value::Null, ErrorCode::ParseError, error.to_string()),
    };
    let id = value["id"].clone();
    match serde_json::from_value(value) {
        // A request with an id of the wrong type would pass for a notification, and never be answered.
        Ok(message) if id.is_null() || !matches!(message, Message::Notification(_)) => {
            Arrival::Message(message)
        }
        _ => Arrival::Malformed(
            id,
            ErrorCode::InvalidRequest,
            "this is not a request or a notification".into(),
        ),
    }
}
