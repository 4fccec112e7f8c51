//! A small client that drives the real server. In a text, `§` marks the cursor.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Scratch;

/// The file that most tests edit.
pub const FILE: &str = "p.apxp";

pub struct Editor {
    pub scratch: Scratch,
    /// Every `publishDiagnostics` so far.
    pub published: Vec<Value>,
    server: Child,
    output: BufReader<ChildStdout>,
    texts: BTreeMap<String, String>,
}

pub fn framed(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

pub fn read_message(from: &mut impl BufRead) -> Option<Value> {
    let mut lines = from.lines().map(Result::unwrap);
    let length = lines.next()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    lines.next();
    Some(serde_json::from_reader(from.take(length)).unwrap())
}

impl Editor {
    pub fn new() -> Self {
        let scratch = Scratch::new();
        let mut server =
            scratch.apx(&["lsp"]).command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { scratch, published: Vec::new(), server, output, texts: BTreeMap::new() };
        editor.request("initialize", json!({"capabilities": {}}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.scratch.path(name).display()).replace(' ', "%20").replace('é', "%c3%a9")
    }

    pub fn send(&mut self, text: &str) {
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&framed(json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&framed(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})));
        loop {
            let message = self.receive();
            if message["id"] == 1 {
                return message.get("result").unwrap_or_else(|| panic!("{message}")).clone();
            }
        }
    }

    pub fn receive(&mut self) -> Value {
        let message = read_message(&mut self.output).expect("the server has gone");
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published.push(message["params"].clone());
        }
        message
    }

    /// Opens a buffer, and gives the parameters of a request at its cursor.
    pub fn open(&mut self, name: &str, marked: &str) -> Value {
        let (uri, text) = (self.uri(name), marked.replace('§', ""));
        let item = json!({"uri": uri, "languageId": "apxp", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
        self.texts.insert(name.into(), text);
        let before: Vec<&str> = marked.split('§').next().unwrap().split('\n').collect();
        let position =
            json!({"line": before.len() - 1, "character": before.last().unwrap().encode_utf16().count()});
        json!({
            "textDocument": {"uri": uri}, "position": position, "range": {"start": position, "end": position},
            "context": {"diagnostics": []}, "options": {"tabSize": 8, "insertSpaces": false},
        })
    }

    pub fn ask(&mut self, method: &str, marked: &str) -> Value {
        let params = self.open(FILE, marked);
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The diagnostics of a file, once all that was sent has been checked.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let uri = self.uri(name);
        self.request(
            "textDocument/hover",
            json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}}),
        );
        let last = self.published.iter().rfind(|it| it["uri"] == uri);
        last.map(|it| it["diagnostics"].as_array().unwrap().clone()).unwrap_or_default()
    }

    pub fn codes(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name).iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
    }

    /// The text of [`FILE`] as it was opened, after an edit.
    pub fn edited(&self, edit: &Value) -> String {
        let lines: Vec<Vec<u16>> =
            self.texts[FILE].split_inclusive('\n').map(|it| it.encode_utf16().collect()).collect();
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let offset = |at: &Value| lines[..number(&at["line"])].concat().len() + number(&at["character"]);
        let mut units = lines.concat();
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        units.splice(range, edit["newText"].as_str().unwrap().encode_utf16());
        String::from_utf16(&units).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
