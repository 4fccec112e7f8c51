//! Choosing a model, and what its server may answer.

use serde_json::json;

use super::script::{APIS, Api, KEY, exec, holds, outcomes, shell, unguarded};
use super::server::{Server, ok, response};
use crate::support::Scratch;

#[test]
fn chat_completions_get_each_result_in_a_message_of_its_own() {
    let scratch = unguarded();
    let model = Api::OpenAi.making(&scratch, &[shell("echo a"), shell("echo b")]);
    exec(&scratch, &["--max-tokens", "99", "--temperature", "0.5"]).run().exits(0);
    let request = &model.server.requests()[1];
    assert_eq!(request.line, "POST /v1/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let body = &request.body;
    assert_eq!(json!([body["model"], body["max_tokens"], body["temperature"]]), json!(["small", 99, 0.5]));
    let messages = body["messages"].as_array().unwrap();
    let roles: Vec<_> = messages.iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "tool"]);
    assert_eq!([&messages[2]["tool_calls"][1]["id"], &messages[4]["tool_call_id"]], ["c1", "c1"]);
}

#[test]
fn anthropic_gets_its_thinking_back_and_all_results_in_one_message() {
    let (scratch, api) = (unguarded(), Api::Anthropic);
    let mut first = api.body("", &[shell("echo a"), ("read_file", json!({"path": "absent"}))]);
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
    first["content"].as_array_mut().unwrap().insert(0, thinking.clone());
    let model = api.serve(&scratch, [ok(&first), api.says("done")]);
    exec(&scratch, &[]).run().exits(0);
    let request = &model.server.requests()[1];
    assert_eq!(request.line, "POST /v1/messages");
    assert_eq!([&request.headers["x-api-key"], &request.headers["anthropic-version"]], [KEY, "2023-06-01"]);
    let messages = &request.body["messages"];
    assert_eq!(
        (&messages[1]["content"][0], &messages[1]["content"][1]["type"]),
        (&thinking, &json!("tool_use"))
    );
    let results = messages[2]["content"].as_array().unwrap().iter();
    let results: Vec<_> = results.map(|result| json!([result["tool_use_id"], result["is_error"]])).collect();
    assert_eq!(results, [json!(["c0", false]), json!(["c1", true])]);
}

#[test]
fn the_flag_beats_the_card_and_the_card_the_config() {
    let (scratch, api) = (Scratch::new(), Api::OpenAi);
    exec(&scratch, &[]).run().exits(1).complains(&["no model is set", "--model", "super_agent.model"]);
    exec(&scratch, &["--model", "claude-x"]).run().exits(1).complains(&["ANTHROPIC_API_KEY"]);
    exec(&scratch, &["--model", "olama:x"]).run().exits(1).complains(&["did you mean `ollama`"]);
    scratch.write(".apc/agents/own.md", "---\nmodel: openai:cards\n---\n");
    let model = api.serve(&scratch, vec![api.says("hi"); 3]);
    for flags in [&[][..], &["-a", "own"], &["-a", "own", "--model", "openai:flags"]] {
        exec(&scratch, flags).run().ok();
    }
    assert_eq!([0, 1, 2].map(|at| model.request(at)["model"].clone()), ["small", "cards", "flags"]);
}

#[test]
fn a_key_goes_only_to_its_own_engine() {
    let scratch = Scratch::new();
    let elsewhere = Server::scripted([]);
    let moved = response(307, &[&format!("location: {}", elsewhere.url)], "");
    let server = Server::scripted([Api::OpenAi.says("hi"), Api::OpenAi.says("hi"), moved]);
    let engines =
        json!({"local": {"engine": "openai", "base_url": server.url}, "openai": {"base_url": server.url}});
    scratch.write("~/.apx/config.json", json!({"engines": engines}).to_string());
    let run = |model| {
        let run =
            exec(&scratch, &["--model", model]).env("OPENAI_API_KEY", KEY).env("HTTP_PROXY", &elsewhere.url);
        run.env("OLLAMA_HOST", server.url.trim_start_matches("http://")).run()
    };
    run("local:m").ok();
    run("ollama:m:3b").ok();
    run("openai:m").exits(1).complains(&["307", "base_url"]);
    let keys: Vec<bool> =
        server.requests().iter().map(|request| request.headers.contains_key("authorization")).collect();
    assert_eq!(keys, [false, false, true]);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn broken_calls_are_explained_to_the_model_and_nothing_runs() {
    for api in APIS {
        let scratch = unguarded();
        let model = api.making(
            &scratch,
            &[
                ("run_shell", json!("{\"command\": \"touch made")),
                ("run_shell", json!({"command": ["touch", "made"]})),
                ("write_file", json!({"path": "made"})),
                ("make_file", json!({})),
            ],
        );
        assert_eq!(outcomes(&scratch, &[]), ["invalid"; 4]);
        for (told, words) in
            model.told().iter().zip(["JSON", "`command` must be", "`content` is missing", "no tool"])
        {
            holds(told, &[words]);
        }
        assert!(!model.request(1).to_string().contains("touch made"), "broken JSON is not sent back");
        assert!(!scratch.path("made").exists());
    }
}

#[test]
fn a_429_a_500_and_a_dropped_connection_are_tried_again() {
    for api in APIS {
        let scratch = unguarded();
        let busy = response(429, &["retry-after: 0"], r#"{"error": {"message": "slow down"}}"#);
        let broken = response(500, &["retry-after: 0"], "<html>oops</html>");
        let mut cut = api.says("lost");
        cut.truncate(cut.len() - 9);
        let work = api.calls(&[shell("echo x >> count")]);
        api.serve(&scratch, [String::new(), busy, broken, work, cut, api.says("done")]);
        let done = exec(&scratch, &[]).run().exits(0).complains(&[
            "no answer",
            "429: slow down",
            "500",
            "trying again",
        ]);
        assert_eq!((done.stdout.as_str(), scratch.read("count").as_str()), ("done\n", "x\n"));
    }
}

#[test]
fn tries_are_bounded_and_a_lasting_error_gets_one() {
    let error =
        |code: &str| json!({"error": {"message": format!("bad {KEY}\u{1b}[2J"), "code": code}}).to_string();
    let cases = [
        (response(529, &["retry-after: 0"], ""), 4, "answered 529"),
        (response(429, &["retry-after: 3600"], ""), 1, "try again in 3600 seconds"),
        (response(429, &[], &error("insufficient_quota")), 1, "answered 429"),
        (response(401, &[], &error("")), 1, r"bad ***\u{1b}[2J"),
        (ok(&json!({"error": {"code": 402, "message": "no credit"}})), 1, "402: no credit"),
        (ok(&json!({"status": "fine"})), 1, "something that is not"),
    ];
    for (api, (answer, tries, words)) in
        APIS.into_iter().flat_map(|api| cases.clone().map(|case| (api, case)))
    {
        let scratch = Scratch::new();
        let model = api.serve(&scratch, vec![answer; 9]);
        assert_eq!(exec(&scratch, &[]).run().exits(1).complains(&[words]).stdout, "");
        assert_eq!(model.server.requests().len(), tries, "{words}");
    }
}

#[test]
fn a_reply_that_is_cut_off_runs_nothing_and_fails() {
    for (api, whole, cut) in [
        (Api::OpenAi, ["tool_calls", "stop"], "length"),
        (Api::Anthropic, ["tool_use", "end_turn"], "max_tokens"),
    ] {
        let scratch = unguarded();
        let bodies = [api.body("", &[shell("touch made")]), api.body("so far", &[])].into_iter().zip(whole);
        let cut = |(body, reason): (serde_json::Value, &str)| {
            response(
                200,
                &[],
                &body.to_string().replace(&format!("reason\":\"{reason}"), &format!("reason\":\"{cut}")),
            )
        };
        let model = api.serve(&scratch, bodies.map(cut));
        assert_eq!(
            exec(&scratch, &[]).run().exits(1).complains(&["cut off", "--max-tokens"]).stdout,
            "so far\n"
        );
        holds(&model.told()[0], &["cut off"]);
        assert!(!scratch.path("made").exists());
    }
}

#[test]
fn turns_are_bounded_and_json_still_gives_the_calls() {
    let (scratch, api) = (Scratch::new(), Api::OpenAi);
    api.serve(&scratch, vec![api.calls(&[shell("true")]); 9]);
    let report =
        exec(&scratch, &["--max-turns", "2", "--json"]).run().exits(1).complains(&["--max-turns"]).json();
    assert_eq!((&report["reply"], report["calls"].as_array().unwrap().len()), (&json!(null), 2));
    let call = &report["calls"][0];
    assert_eq!([&call["tool"], &call["args"]["command"], &call["verdict"]], ["run_shell", "true", "allow"]);
    assert_eq!(report["error"], "the model was not done after 2 turns");
}

#[test]
fn the_prompt_may_come_from_stdin_and_finish_gives_the_reply() {
    let (scratch, api) = (Scratch::new(), Api::Anthropic);
    let model = api.serve(&scratch, [api.calls(&[("finish", json!({"summary": "all done"}))])]);
    scratch.apx(&["exec"]).stdin(" \n").run().exits(2).complains(&["the prompt is empty"]);
    assert_eq!(scratch.apx(&["exec"]).stdin("\u{feff}piped").run().exits(0).stdout, "all done\n");
    assert_eq!(model.request(0)["messages"], json!([{"role": "user", "content": "piped"}]));
}
