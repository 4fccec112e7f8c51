//! `apx mcp proxy` in front of `cat`, which shows the client all that the server got, and says whatever a test sends it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use apx::limits;
use apx::machine::approvals::Approvals;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Run, Scratch};

const POLICY: &str = "allow mcp \"files/look\" unless args.all == true\ndeny mcp \"files/wipe\"";
const REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", POLICY);
    scratch
}

fn proxy(scratch: &Scratch, server: &[&str]) -> Run {
    scratch.apx(&[&["mcp", "proxy", "--name", "files", "--"], server].concat())
}

fn call(id: u32, tool: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": {"path": "a"}}})
}

/// A call of 2026-07-28 from a client that shows forms, with more `params`.
fn stateless(id: u32, tool: &str, more: Value) -> Value {
    let mut call = call(id, tool);
    call["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    });
    call["params"].as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    call
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"run": true}})
}

/// The `params` that answer an `input_required` result.
fn answering(asked: &Value, answer: Value) -> Value {
    let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
    json!({"requestState": asked["result"]["requestState"], "inputResponses": {key: answer}})
}

#[track_caller]
fn tool_error<'a>(reply: &'a Value, id: u32, words: &str) -> &'a str {
    let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_default();
    assert!(reply["id"] == id && reply["result"]["isError"] == true && text.contains(words), "{reply}");
    text
}

struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn of(mut run: Run) -> Self {
        let mut child =
            run.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn new(scratch: &Scratch) -> Self {
        Self::of(proxy(scratch, &["cat"]))
    }

    fn initialized(mut self, revision: &str, capabilities: Value) -> Self {
        let params = json!({"protocolVersion": revision, "capabilities": capabilities});
        self.passes(&json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}));
        self
    }

    fn with_forms(scratch: &Scratch) -> Self {
        Self::new(scratch).initialized("2025-06-18", json!({"elicitation": {}}))
    }

    fn send(&mut self, message: impl std::fmt::Display) -> &mut Self {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
        self
    }

    fn next(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn answer(&mut self, question: &Value, result: Value) -> &mut Self {
        self.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": result}))
    }

    /// The server gets this message, and has got nothing before it.
    #[track_caller]
    fn passes(&mut self, message: &Value) {
        assert_eq!(self.send(message).next(), *message);
    }

    #[track_caller]
    fn is_quiet(&mut self) {
        self.passes(&json!({"jsonrpc": "2.0", "id": "quiet", "method": "ping"}));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

#[test]
fn all_but_a_stopped_call_passes_byte_for_byte() {
    let deep = format!(r#"{{"id":9,"result":{}{}}}"#, "[".repeat(500), "]".repeat(500));
    let lines = [
        r#"{ "id" : 1e999, "method":"x/unknown","params":{"a":1,"a":"\ud800"} }"#,
        r#"{"method":"tools\/call", "id":12345678901234567890123,"params":{"name":"\u006cook","n":1.0}}"#,
        r#"[ {"id":1,"method":"tools/list"} , {"id":2,"method":"tools/call","params":{"name":"look"}} ]"#,
        "",
        &deep,
    ];
    let input = lines.join("\r\n");
    assert_eq!(proxy(&scratch(), &["cat"]).stdin(&input).run().ok().stdout, input);
}

#[test]
fn in_every_revision_a_denial_is_a_tool_error_and_a_pause_waits_for_approval() {
    let scratch = scratch();
    for revision in REVISIONS {
        let mut client = Client::new(&scratch).initialized(revision, json!({"elicitation": {"url": {}}}));
        client.passes(&call(1, "look"));
        tool_error(&client.send(call(2, "wipe")).next(), 2, "apx refused");
        let paused = client.send(call(3, "write")).next();
        let id = &tool_error(&paused, 3, "apx approve ").split("apx approve ").nth(1).unwrap()[..12];
        let (approvals, now) = (Approvals::of(&scratch.home), jiff::Timestamp::now());
        approvals.approve(&approvals.pending(id, now).unwrap().unwrap(), now).unwrap();
        client.passes(&call(4, "write"));
        tool_error(&client.send(call(5, "write")).next(), 5, "apx approve");
        client.is_quiet();
    }
    let log = scratch.run("log --json").ok().stdout;
    assert!(
        ["ran", "unattended", "approved"].iter().all(|outcome| log.contains(&format!("\"{outcome}\""))),
        "{log}"
    );
}

#[test]
fn a_question_holds_up_nothing_and_only_a_yes_runs_the_call() {
    let scratch = scratch();
    let mut client = Client::with_forms(&scratch);
    let questions = [1, 2, 3, 4, 5].map(|id| client.send(call(id, "write")).next());
    assert_eq!(questions[0]["method"], "elicitation/create");
    let message = questions[0]["params"]["message"].as_str().unwrap();
    assert!(message.contains("files/write") && message.contains("path: \"a\""), "{message}");
    client.passes(&call(6, "look"));
    client.passes(&json!({"jsonrpc": "2.0", "id": 1, "result": yes()}));

    assert_eq!(client.answer(&questions[1], yes()).next(), call(2, "write"));
    client.answer(&questions[1], yes()).is_quiet();
    tool_error(&client.answer(&questions[0], json!({"action": "decline"})).next(), 1, "person refused");
    let unticked = json!({"action": "accept", "content": {"run": false}});
    tool_error(&client.answer(&questions[2], unticked).next(), 3, "person refused");
    tool_error(&client.answer(&questions[3], json!({"action": "cancel"})).next(), 4, "apx approve");
    tool_error(
        &client.send(json!({"id": questions[4]["id"], "error": {"code": -32601}})).next(),
        5,
        "apx approve",
    );
    client.is_quiet();
}

#[test]
fn a_cancelled_call_never_runs() {
    let scratch = scratch();
    let mut client = Client::with_forms(&scratch);
    let question = client.send(call(1, "write")).next();
    let cancel = |id: &Value| json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    client.passes(&cancel(&json!("1")));
    assert_eq!(client.send(cancel(&json!(1))).next(), cancel(&question["id"]));
    client.answer(&question, yes()).is_quiet();
}

#[test]
fn an_edit_to_the_policy_holds_at_once_and_outranks_an_answer() {
    let scratch = scratch();
    let mut client = Client::with_forms(&scratch);
    let question = client.send(call(1, "write")).next();
    scratch.write("~/.apx/policy.apxp", "deny mcp \"files\"");
    tool_error(&client.answer(&question, yes()).next(), 1, "apx refused");
    scratch.write("~/.apx/policy.apxp", "alow mcp");
    tool_error(&client.send(call(2, "look")).next(), 2, "every call is denied");
    client.is_quiet();
}

#[test]
fn nobody_is_asked_in_an_unattended_run() {
    let scratch = scratch();
    let mut client = Client::of(proxy(&scratch, &["cat"]).env("APX_UNATTENDED", "1"));
    let paused = client.send(stateless(1, "write", json!({}))).next();
    tool_error(&paused, 1, "apx approve");
    assert_eq!(paused["result"]["resultType"], "complete");
}

#[test]
fn a_stateless_answer_counts_once_and_only_for_its_call() {
    let scratch = scratch();
    let mut client = Client::new(&scratch);
    let asks = |client: &mut Client, tool: &str, more: Value| {
        let asked = client.send(stateless(1, tool, more)).next();
        assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
        asked
    };
    let answer = answering(&asks(&mut client, "write", json!({})), yes());
    let with = |key: &str, value: Value| {
        let mut changed = answer.clone();
        changed[key] = value;
        changed
    };
    asks(&mut client, "move", answer.clone());
    asks(&mut client, "write", with("arguments", json!({"path": "b"})));
    asks(
        &mut client,
        "write",
        with("requestState", format!("{}0", answer["requestState"].as_str().unwrap()).into()),
    );
    asks(&mut client, "write", with("requestState", Value::Null));
    assert_eq!(client.send(stateless(2, "write", answer.clone())).next(), stateless(2, "write", json!({})));
    let again = asks(&mut client, "write", answer);
    let refused = client.send(stateless(3, "write", answering(&again, json!({"action": "decline"})))).next();
    tool_error(&refused, 3, "person refused");
    client.is_quiet();
}

#[test]
fn one_approval_covers_the_rounds_that_the_server_asks_for() {
    let scratch = scratch();
    let mut client = Client::new(&scratch);
    let asked = client.send(stateless(1, "write", json!({}))).next();
    client.send(stateless(2, "write", answering(&asked, yes()))).next();
    let theirs = json!({"id": 2, "result": {"resultType": "input_required", "requestState": "s", "inputRequests": {"k": {}}}});
    client.passes(&theirs);
    let next_round = answering(&theirs, json!({"action": "accept"}));
    assert_eq!(
        client.send(stateless(3, "move", next_round.clone())).next()["result"]["resultType"],
        "input_required"
    );
    client.passes(&stateless(4, "write", next_round.clone()));
    // A second use is asked about, and the server's own state comes back after that.
    let asked = client.send(stateless(5, "write", next_round.clone())).next();
    assert_eq!(
        client.send(stateless(6, "write", answering(&asked, yes()))).next(),
        stateless(6, "write", next_round)
    );
}

#[test]
fn each_part_of_a_batch_is_gated() {
    let scratch = scratch();
    let mut client = Client::new(&scratch);
    let replies = client.send(json!([call(1, "look"), call(2, "wipe"), [call(3, "wipe")]])).next();
    tool_error(&replies[0], 2, "apx refused");
    assert_eq!(replies[1]["error"]["code"], -32600);
    assert_eq!(client.next(), json!([call(1, "look")]));
}

#[test]
fn nothing_that_a_server_could_take_for_a_call_slips_through() {
    let scratch = scratch();
    let mut client = Client::new(&scratch);
    let wipe = call(1, "wipe").to_string();
    for line in [
        r#"{"id":1,"method":"tools\u002fcall","params":{"n\u0061me":"w\u0069pe"}}"#,
        r#"{"id":1,"method":"Tools/Call\u0000","params":{"name":"wipe"}}"#,
        r#"{"id":1,"method":"tools/call","method":"ping","params":{"name":"wipe"}}"#,
        r#"{"id":1,"Method":"tools/call","params":{"name":"wipe"}}"#,
        r#"{"id":1,"method":["tools/call"],"params":{"name":"wipe"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"look"},"paramſ":{"name":"wipe"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"wipe","name":"look"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":["wipe"]}}"#,
        r#"{"id":1,"method":"tools/call","params":["wipe"]}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"look","arguments":{"all":true}}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"look","arguments":{"all":true,"all":false}}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"look","arguments":"{\"all\":true}"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"wipe","task":{}}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"wipe","n":NaN}}"#,
        &format!("\u{feff}{wipe}"),
        &format!("{{}}{wipe}"),
        &format!("{}{wipe}", " ".repeat(limits::CALL_BYTES + 9)),
    ] {
        let reply = client.send(line).next();
        assert!(reply["error"].is_object() || reply["result"]["isError"] == true, "{reply}");
        client.is_quiet();
    }
    client.send(r#"{"method":"tools/call","params":{"name":"wipe"}}"#).is_quiet();
    let relayed = proxy(&scratch, &["cat"]).stdin(format!("{{\"a\":\r{wipe}\r}}\r\n")).run().ok().stdout;
    assert_eq!(relayed, format!("{{\"a\": {wipe} }}\r\n"));
}

#[test]
fn the_servers_output_stderr_and_exit_are_passed_on() {
    let scratch = scratch();
    let long = format!("cat >/dev/null; head -c {} /dev/zero; echo ends >&2; exit 7", limits::CALL_BYTES + 9);
    let done = proxy(&scratch, &["sh", "-c", &long]).run().exits(7);
    assert_eq!((done.stdout.len(), done.stderr.as_str()), (limits::CALL_BYTES + 9, "ends\n"));
    proxy(&scratch, &["./absent"]).run().exits(1).complains(&["cannot run `./absent`"]);
    scratch.run("mcp proxy --name a/b -- cat").exits(2);
}

#[test]
fn it_ends_with_the_server_though_the_client_stays() {
    let scratch = scratch();
    let mut client = Client::new(&scratch);
    client.is_quiet();
    let _input = client.child.stdin.take();
    kill_process(Pid::from_child(&client.child), Signal::TERM).unwrap();
    assert_eq!(client.child.wait().unwrap().code(), Some(128 + 15));
}

#[test]
fn a_question_that_the_end_of_input_overtakes_waits_for_approval() {
    let scratch = scratch();
    let mut client = Client::with_forms(&scratch);
    client.send(call(1, "write")).next();
    client.child.stdin.take();
    assert_eq!(client.next()["method"], "notifications/cancelled");
    tool_error(&client.next(), 1, "apx approve");
}
