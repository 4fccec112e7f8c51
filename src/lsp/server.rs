//! The life of a session, and which message goes where.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use gen_lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DocumentFormattingParams, TextDocumentPositionParams,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::diagnostics::Published;
use super::inbox::{Arrival, Inbox};
use super::workspace::Workspace;
use super::{completion, definition, fixes, hover};
use crate::machine::home::Home;

/// The longest pause in typing that a check waits for.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// How often an idle server looks whether a file that it read has changed.
const DISK_INTERVAL: Duration = Duration::from_secs(2);

/// How a session ended.
#[derive(Debug)]
pub enum Ending {
    /// After a `shutdown` request.
    ShutDown,
    /// Without one.
    Left,
    /// The input broke the protocol's framing, for this reason.
    Garbled(String),
}

/// Serves one editor until it leaves.
pub fn serve(home: Home, input: impl Read + Send + 'static, output: impl Write) -> io::Result<Ending> {
    let mut inbox = Inbox::open(input);
    let mut server = Server {
        output,
        stage: Stage::Starting,
        workspace: Workspace::new(home),
        published: Published::default(),
        pause: Duration::ZERO,
    };
    loop {
        // Edits cost next to nothing, and all that arrive in a row share one check.
        match inbox.next(if server.workspace.is_stale() { server.pause } else { DISK_INTERVAL }) {
            None => {
                server.workspace.notice_the_disk();
                server.check()?;
            }
            Some(Arrival::Message(Message::Request(request))) => {
                let is_cancelled = inbox.is_cancelled(&request.id);
                server.answer(request, is_cancelled)?;
            }
            Some(Arrival::Message(Message::Notification(it))) if it.method == "exit" => break,
            Some(Arrival::Message(Message::Notification(it))) => server.take_note(it)?,
            Some(Arrival::Message(Message::Response(_))) => {}
            Some(Arrival::Malformed(id, code, why)) => server.refuse(&id, code, &why)?,
            Some(Arrival::Garbled(why)) => return Ok(Ending::Garbled(why)),
            Some(Arrival::Closed) => break,
        }
    }
    Ok(if server.stage == Stage::ShutDown { Ending::ShutDown } else { Ending::Left })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

struct Server<W> {
    output: W,
    stage: Stage,
    workspace: Workspace,
    published: Published,
    /// As long as the last check took: a small file is checked at once, and a large one when the typing stops.
    pause: Duration,
}

/// Why a request has no result.
type Refusal = (ErrorCode, String);

impl<W: Write> Server<W> {
    fn answer(&mut self, Request { id, method, params }: Request, is_cancelled: bool) -> io::Result<()> {
        // These come with each keystroke and each save, and the last check tells them enough.
        let can_lag = matches!(method.as_str(), "textDocument/completion" | "textDocument/formatting")
            && self.workspace.has_checked_each();
        if !is_cancelled && !can_lag {
            self.check()?;
        }
        let result = match (self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => {
                self.stage = Stage::Running;
                Ok(capabilities())
            }
            (Stage::Starting, _) => Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            (Stage::ShutDown, _) => {
                Err((ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`".into()))
            }
            (Stage::Running, "initialize") => {
                Err((ErrorCode::InvalidRequest, "`initialize` came twice".into()))
            }
            (Stage::Running, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            _ if is_cancelled => Err((ErrorCode::RequestCanceled, "it was cancelled".into())),
            _ => self.result(&method, params),
        };
        let response = match result {
            Ok(result) => Response::new_ok(id, result),
            Err((code, why)) => Response::new_err(id, code as i32, why),
        };
        Message::from(response).write(&mut self.output)
    }

    fn result(&self, method: &str, params: Value) -> Result<Value, Refusal> {
        let place = |params| {
            let TextDocumentPositionParams { text_document, position } = read(params)?;
            Ok(self
                .workspace
                .view(&text_document.uri)
                .map(|view| (view, view.document.lines().offset(position))))
        };
        Ok(match method {
            "textDocument/completion" => {
                json!(place(params)?.and_then(|(view, at)| completion::at(view, at)))
            }
            "textDocument/hover" => json!(place(params)?.and_then(|(view, at)| hover::at(view, at))),
            "textDocument/definition" => {
                json!(place(params)?.and_then(|(view, at)| definition::at(view, at)))
            }
            "textDocument/codeAction" => {
                let CodeActionParams { text_document, range, context, .. } = read(params)?;
                let view = self.workspace.view(&text_document.uri);
                json!(view.map(|view| fixes::within(view, range, context.only.as_deref())))
            }
            "textDocument/formatting" => {
                let DocumentFormattingParams { text_document, .. } = read(params)?;
                json!(self.workspace.view(&text_document.uri).and_then(|view| fixes::tidied(view.document)))
            }
            _ => return Err((ErrorCode::MethodNotFound, format!("unknown method `{method}`"))),
        })
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let workspace = &mut self.workspace;
        let taken = match method.as_str() {
            _ if self.stage != Stage::Running => Ok(()),
            "textDocument/didOpen" => {
                read(params).map(|it: DidOpenTextDocumentParams| workspace.open(it.text_document))
            }
            "textDocument/didChange" => {
                read(params).map(|it: DidChangeTextDocumentParams| workspace.change(it))
            }
            "textDocument/didClose" => {
                read(params).map(|it: DidCloseTextDocumentParams| workspace.close(&it.text_document.uri))
            }
            _ => Ok(()),
        };
        taken.or_else(|(_, why)| {
            self.notify(
                "window/logMessage",
                json!({"type": 1, "message": format!("cannot read `{method}`: {why}")}),
            )
        })
    }

    fn check(&mut self) -> io::Result<()> {
        if !self.workspace.is_stale() || self.stage != Stage::Running {
            return Ok(());
        }
        let start = Instant::now();
        self.workspace.check();
        self.pause = start.elapsed().min(LONGEST_PAUSE);
        let news = self.published.update(&self.workspace);
        news.into_iter().try_for_each(|it| self.notify("textDocument/publishDiagnostics", json!(it)))
    }

    fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        Message::from(Notification::new(method.into(), params)).write(&mut self.output)
    }

    /// A `Response` cannot have the null id that JSON-RPC wants here.
    fn refuse(&mut self, id: &Value, code: ErrorCode, why: &str) -> io::Result<()> {
        let body =
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": why}}).to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }
}

fn read<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "apx", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": gen_lsp_types::TextDocumentSyncKind::Incremental},
            "completionProvider": {"triggerCharacters": ["\"", "'", " ", "-"]},
            "hoverProvider": true,
            "definitionProvider": true,
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "documentFormattingProvider": true,
        },
    })
}
