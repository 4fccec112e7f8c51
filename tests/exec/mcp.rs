//! `call_mcp`, against small servers of our own. `scripts/test-mcp-server.sh` tries one that is not.

use serde_json::{Value, json};

use super::script::{Api, KEY, Wish, exec, holds, low, outcomes, told, unguarded};
use super::server::{Server, ok, response};
use crate::support::Scratch;

/// Notes its environment and its input, and gives every request the same answer.
const SERVER: &str = r#"
env > started
while read -r line; do
  echo "$line" >> heard
  [[ $line =~ \"id\":([0-9]+) ]] || continue
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"t","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"greet","inputSchema":{"type":"object"}}]}' ;;
    *) result='{"content":[{"type":"text","text":"hello '$1'"}]}' ;;
  esac
  echo '{"jsonrpc":"2.0","id":'${BASH_REMATCH[1]}',"result":'$result'}'
done
"#;

pub fn name_server(scratch: &Scratch, file: &str, word: &str, env: Value) {
    let settings = json!({"command": "bash", "args": ["server.sh", word], "env": env});
    scratch.write("server.sh", SERVER).write(file, json!({"mcpServers": {"own": settings}}).to_string());
}

pub fn greet() -> Wish {
    low("call_mcp", json!({"mcp": "own", "tool": "greet", "args": {"to": "you"}}))
}

#[test]
fn the_start_of_a_repositorys_server_is_judged_and_that_of_the_machines_is_not() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "allow mcp \"own/*\"\nallow tool \"call_mcp\"\n");
    name_server(&scratch, "~/.apx/mcps.json", "machine", json!({}));
    assert_eq!(told(&scratch, &[greet()]), ["hello machine"]);
    std::fs::remove_file(scratch.path("started")).unwrap();

    name_server(&scratch, ".mcp.json", "it's $(mine)", json!({"MODE": "a b"}));
    Api::OpenAi.making(&scratch, &[greet()]);
    let report = exec(&scratch, &["--json"]).run().exits(0).json();
    let start = &report["calls"][1];
    assert_eq!(start["args"]["command"], r"MODE='a b' bash server.sh 'it'\''s $(mine)'");
    assert_eq!([&start["outcome"], &start["step_of"]], ["unattended", "call_mcp"]);
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_variable_that_loads_code_is_not_covered_by_a_rule_for_the_command() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "allow mcp \"own/*\"\nallow run \"bash server.sh *\"\n");
    scratch.write(".apc/agents/caller.md", "---\ntools: call_mcp\n---\n");
    for (env, expected) in [
        (json!({}), &["ran"; 3][..]),
        (json!({"BASH_ENV": "x"}), &["ran", "unattended", "ran", "unattended"]),
    ] {
        name_server(&scratch, ".apc/mcps.json", "x", env);
        Api::OpenAi.making(&scratch, &[greet(), greet()]);
        assert_eq!(outcomes(&scratch, &["-a", "caller"]), expected);
    }
}

#[test]
fn a_server_gets_its_own_credentials_but_no_key_and_no_grade() {
    let scratch = unguarded();
    scratch.write("~/.apx/vars.json", r#"{"pin": "stored-pin"}"#);
    let env = json!({"A": "${OWN_TOKEN}", "B": "<${var.pin}>", "C": "${env:OPENAI_API_KEY:-none}"});
    name_server(&scratch, ".cursor/mcp.json", "x", env);
    let model = Api::OpenAi.making(&scratch, &[low("list_mcp_tools", json!({"mcp": "own"})), greet()]);
    let done =
        exec(&scratch, &["--json"]).env("OPENAI_API_KEY", KEY).env("OWN_TOKEN", "own-token").run().exits(0);
    holds(&model.told().concat(), &[r#""tool":"greet""#, "hello x"]);
    holds(&scratch.read("started"), &["A=own-token", "B=<stored-pin>", "C=none"]);
    assert!(!scratch.read("started").contains(KEY));
    assert!(!done.stdout.contains("own-token") && !done.stdout.contains("stored-pin"), "{}", done.stdout);
    assert!(
        scratch.read("heard").contains(r#""arguments":{"to":"you"}"#)
            && !scratch.read("heard").contains("risk")
    );
}

#[test]
fn a_server_over_http_is_judged_as_a_send_to_its_host() {
    let server = Server::answering(|request| {
        let result = match request.body["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "t", "version": "1"}})
            }
            Some("tools/call") => {
                json!({"content": [{"type": "text", "text": "no such person"}], "isError": true})
            }
            _ => return response(if request.line.starts_with("POST") { 202 } else { 405 }, &[], ""),
        };
        ok(&json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
    });
    let scratch = Scratch::new();
    let servers = json!({"own": {"url": server.url, "headers": {"Authorization": "Bearer t"}}});
    scratch.write(".vscode/mcp.json", format!("// VS Code allows this\n{{\"servers\": {servers},}}"));
    scratch.write("~/.apx/policy.apxp", "allow mcp \"own/*\"\n");
    holds(&told(&scratch, &[greet()])[0], &["was not started", "sends to 127.0.0.1"]);
    assert!(server.requests().is_empty());
    scratch.write("~/.apx/policy.apxp", "allow mcp \"own/*\"\nallow send \"127.0.0.1\"\n");
    assert_eq!(told(&scratch, &[greet()]), ["no such person"]);
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer t");
}

#[test]
fn servers_that_are_broken_off_or_unknown_say_so() {
    let scratch = unguarded();
    let servers = json!({
        "absent": {"command": "no-such-program"}, "off": {"command": "true", "disabled": true},
        "unset": {"command": "true", "args": ["${NOT_SET}"]}, "empty": {},
    });
    scratch.write(".mcp.json", json!({"mcpServers": servers}).to_string()).write(".roo/mcp.json", "{");
    let calls =
        ["absent", "off", "unset", "empty"].map(|name| low("call_mcp", json!({"mcp": name, "tool": "t"})));
    let model = Api::Anthropic.making(&scratch, &calls);
    exec(&scratch, &[]).run().exits(0).complains(&["warning[invalid-json]", ".roo/mcp.json"]);
    let words =
        ["command not found", "no MCP server `off`", "`${NOT_SET}` has no value", "neither a `command`"];
    model.told().iter().zip(words).for_each(|(told, words)| holds(told, &[words]));
}
