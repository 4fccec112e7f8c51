//! The life of a session, broken messages, and typing faster than the checker.

use serde_json::{Value, json};

use super::editor::{Editor, FILE, framed, read_message};
use crate::support::{Done, Scratch};

fn request(id: i32, method: &str) -> String {
    framed(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {}}))
}

fn notification(method: &str) -> String {
    framed(json!({"jsonrpc": "2.0", "method": method}))
}

fn session(messages: &[String]) -> Done {
    Scratch::new().apx(&["lsp", "--stdio"]).stdin(messages.concat()).run()
}

#[test]
fn every_request_is_answered_whatever_is_wrong_with_it() {
    let done = session(&[
        request(1, "textDocument/hover"),
        request(2, "initialize"),
        framed("{not json"),
        framed("[]"),
        framed(r#"{"id": 3}"#),
        framed(r#"{"id": 4.5, "method": "shutdown"}"#),
        request(5, "no/such"),
        request(6, "textDocument/hover"),
        notification("no/such"),
        request(7, "initialize"),
        request(8, "shutdown"),
        request(9, "textDocument/hover"),
        notification("exit"),
    ])
    .ok();
    let mut output = done.stdout.as_bytes();
    let answers: Value = std::iter::from_fn(|| read_message(&mut output))
        .map(|it| json!([it["id"], it["error"]["code"]]))
        .collect();
    let expected = "[[1,-32002],[2,null],[null,-32700],[null,-32600],[3,-32600],[4.5,-32600],[5,-32601],[6,-32602],[7,-32600],[8,null],[9,-32600]]";
    assert_eq!(answers.to_string(), expected);
}

#[test]
fn leaving_without_shutdown_is_a_failure() {
    session(&[request(1, "initialize"), notification("exit")]).exits(1).complains(&["`shutdown`"]);
    session(&[request(1, "initialize")]).exits(1);
}

#[test]
fn broken_framing_ends_the_session_with_its_cause() {
    for (input, cause) in [
        ("hello\n", "`hello` is not a header"),
        ("Content-Length: 99999999999999\r\n\r\n", "at most 32 MiB"),
        ("Content-Type: x\r\n\r\n{}", "no `Content-Length`"),
        ("content-length:9\r\n\r\n{}", "ends before"),
    ] {
        session(&[input.into()]).exits(1).complains(&[cause]);
    }
}

#[test]
fn a_burst_of_keystrokes_shares_one_check() {
    let mut editor = Editor::new();
    let rules: String = (0..10_000).map(|number| format!("deny read \"./{number}\"\n")).collect();
    let place = editor.open(FILE, &rules);
    editor.diagnostics(FILE);
    let (uri, end) = (editor.uri(FILE), json!({"line": 10_000, "character": 99}));
    let burst = "alow read".chars().zip(2..).map(|(key, version)| {
        let change = json!({"range": {"start": end, "end": end}, "text": key});
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
        framed(json!({"method": "textDocument/didChange", "params": params}))
            + &framed(json!({"id": version, "method": "textDocument/completion", "params": place}))
    });
    editor.send(&burst.collect::<String>());
    assert_eq!(editor.codes(FILE), ["unknown-statement"]);
    let versions: Vec<&Value> = editor.published.iter().map(|it| &it["version"]).collect();
    assert_eq!(versions, [1, 10]);
}
