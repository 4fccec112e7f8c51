//! `call_mcp` against npm's filesystem server, which `scripts/test-mcp-server.sh` installs.

use std::env;

use serde_json::json;

use super::script::{APIS, holds, low, outcomes};
use crate::support::Scratch;

#[test]
#[ignore = "needs a server from npm: run scripts/test-mcp-server.sh"]
fn the_filesystem_server_does_what_the_policy_allows_and_no_more() {
    let [node, server] = ["NODE", "FILESYSTEM_SERVER"].map(|name| env::var(name).unwrap());
    for api in APIS {
        let scratch = Scratch::new();
        let servers = json!({"files": {"command": node, "args": [server, "${workspaceFolder}"]}});
        scratch
            .write(".mcp.json", json!({"mcpServers": servers}).to_string())
            .write("notes.txt", "the notes");
        let call = |tool, args| low("call_mcp", json!({"mcp": "files", "tool": tool, "args": args}));
        let calls = [
            low("list_mcp_tools", json!({"mcp": "files"})),
            call("read_text_file", json!({"path": scratch.path("notes.txt")})),
            call("read_text_file", json!({"path": scratch.path("absent")})),
            call("create_directory", json!({"path": scratch.path("made")})),
            call("write_file", json!({"path": scratch.path("notes.txt"), "content": "lost"})),
        ];
        let rules = "allow mcp \"files\"\ndeny mcp \"files/write_file\"\n";

        scratch.write("~/.apx/policy.apxp", rules);
        api.making(&scratch, &calls[3..4]);
        assert_eq!(outcomes(&scratch, &[]), ["ran", "unattended"]);
        assert!(!scratch.path("made").exists());

        scratch.write("~/.apx/policy.apxp", format!("{rules}allow run \"{node} {server} *\"\n"));
        let model = api.making(&scratch, &calls);
        assert_eq!(outcomes(&scratch, &[]), ["ran", "ran", "ran", "ran", "ran", "denied"]);
        let told = model.told();
        holds(&told[0], &[r#""tool":"read_text_file""#]);
        assert_eq!(told[1], "the notes");
        holds(&told[2], &["ENOENT"]);
        assert!(scratch.path("made").is_dir());
        assert_eq!(scratch.read("notes.txt"), "the notes");
    }
}
