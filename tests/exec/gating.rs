//! Which calls of the loop run, pause and are denied.

use serde_json::json;

use super::script::{APIS, Api, exec, holds, low, outcomes, shell, told, unguarded};
use crate::support::Scratch;

fn card(scratch: &Scratch, slug: &str, fields: &str) {
    scratch.write(&format!(".apc/agents/{slug}.md"), format!("---\n{fields}\n---\nYou are {slug}.\n"));
}

#[test]
fn in_total_a_search_runs_and_the_floor_pauses_whatever_the_model_says() {
    for api in APIS {
        let scratch = Scratch::new();
        scratch.configure(json!({"permission_mode": "total"}));
        scratch.write("src/a.rs", "// TODO: mend\n").write("tmp/generated-cache/kept", "");
        let high = ("run_shell", json!({"command": "ls", "security_risk": "HIGH"}));
        let model =
            api.making(&scratch, &[shell("grep -R TODO src/"), shell("rm -rf ./tmp/generated-cache"), high]);
        let done = exec(&scratch, &[]).run().exits(0).complains(&["allowed", "paused", "apx approve"]);
        assert_eq!(done.stdout, "done\n");
        let told = model.told();
        holds(&told[0], &["src/a.rs:// TODO: mend"]);
        holds(&told[1], &["did not run", "its risk is HIGH", "apx approve"]);
        holds(&told[2], &["did not run", "HIGH"]);
        assert!(scratch.path("tmp/generated-cache/kept").exists());
        let log = scratch.run("log").ok().stdout;
        holds(&log, &["grep -R TODO src/", "rm -rf ./tmp/generated-cache"]);
    }
}

#[test]
fn a_card_tightens_and_an_unknown_autonomy_inherits_with_a_warning() {
    for api in APIS {
        let scratch = Scratch::new();
        scratch.write("notes.txt", "the notes");
        let calls = [low("read_file", json!({"path": "notes.txt"})), shell("touch made")];

        card(&scratch, "reviewer", "Autonomy: permiso");
        let model = api.making(&scratch, &calls);
        assert_eq!(outcomes(&scratch, &["-a", "reviewer"]), ["unattended", "unattended"]);
        holds(&model.request(0).to_string(), &["You are reviewer."]);
        assert!(!model.request(1).to_string().contains("the notes"));

        card(&scratch, "reviewer", "Autonomy: permissive");
        let model = api.making(&scratch, &calls);
        exec(&scratch, &["-a", "reviewer"]).run().exits(0).complains(&["warning", "permissive"]);
        assert_eq!(model.told()[0], "the notes");
        assert!(!scratch.path("made").exists());
    }
}

#[test]
fn the_grade_is_asked_for_only_while_the_risk_gate_is_on() {
    for (is_on, outcome) in [(true, "unattended"), (false, "ran")] {
        let scratch = Scratch::new();
        scratch.configure(json!({"security_risk": {"enabled": is_on}}));
        let model = Api::OpenAi.making(&scratch, &[("list_files", json!({}))]);
        assert_eq!(outcomes(&scratch, &[]), [outcome]);
        for (tool, schema) in model.offered(0) {
            let is_graded = is_on && !["finish", "ask_questions"].contains(&tool.as_str());
            assert_eq!(
                schema["required"].as_array().unwrap().contains(&json!("security_risk")),
                is_graded,
                "{tool}"
            );
            assert_eq!(schema["properties"].get("security_risk").is_some(), is_graded, "{tool}");
        }
    }
}

#[test]
fn a_card_limits_what_is_offered_and_what_runs() {
    let scratch = unguarded();
    card(&scratch, "reader", "tools: read_file, grep");
    let model = Api::OpenAi
        .making(&scratch, &[shell("touch made"), ("run_command", json!({"command": "touch made"}))]);
    assert_eq!(outcomes(&scratch, &["-a", "reader"]), ["denied", "denied"]);
    let offered: Vec<String> = model.offered(0).into_iter().map(|(tool, _)| tool).collect();
    assert_eq!(offered, ["read_file", "grep", "ask_questions", "finish"]);
    assert!(!scratch.path("made").exists());
}

#[test]
fn a_fault_or_a_misspelt_agent_stops_before_the_first_request() {
    let scratch = Scratch::new();
    card(&scratch, "reviewer", "role: reviews");
    let model = Api::OpenAi.making(&scratch, &[]);
    exec(&scratch, &["-a", "reviwer"]).run().exits(1).complains(&["no agent `reviwer`", "`reviewer`"]);
    scratch.write("~/.apx/policy.apxp", "alow any\n");
    let done = exec(&scratch, &[]).run().exits(1).complains(&["policy.apxp:1", "alow"]);
    assert_eq!(done.stdout, "");
    assert!(model.server.requests().is_empty());
}

#[test]
fn a_change_to_the_policy_holds_from_the_next_call() {
    let scratch = unguarded();
    let told =
        told(&scratch, &[shell("echo 'deny write \"./made\"' > ~/.apx/policy.apxp"), shell("touch made")]);
    holds(&told[1], &["refused"]);
    assert!(!scratch.path("made").exists());
}

#[test]
fn a_folder_that_the_model_names_does_not_change_the_project() {
    let scratch = Scratch::new();
    scratch.write("~/other/.apc/project.json", "{}");
    scratch.write("~/.apx/policy.apxp", "allow write \".\"\nproject \"~/other\" { autonomy total }\n");
    Api::OpenAi.making(
        &scratch,
        &[low("run_shell", json!({"command": "touch made", "cwd": "~/other"})), shell("touch made")],
    );
    assert_eq!(outcomes(&scratch, &[]), ["unattended", "ran"]);
    assert!(!scratch.path("~/other/made").exists());
}

#[test]
fn a_callee_is_held_to_every_caller() {
    let scratch = unguarded();
    ["first", "second", "third"].into_iter().for_each(|slug| card(&scratch, slug, "role: helps"));
    let policy = "agent first { deny write \"./a\" }\nagent second { ask write \"./b\" }\nagent third { deny write \"./c\" }\n";
    scratch.write("~/.apx/policy.apxp", policy);
    let api = Api::Anthropic;
    let hand = |agent| api.calls(&[low("call_agent", json!({"agent": agent, "prompt": "write"}))]);
    let writes = api.calls(&["a", "b", "c", "d"].map(|name| shell(&format!("touch {name}"))));
    let model = api.serve(
        &scratch,
        [hand("second"), hand("third"), writes, api.says("3"), api.says("2"), api.says("1")],
    );
    assert_eq!(outcomes(&scratch, &["-a", "first"]), ["ran", "ran", "denied", "unattended", "denied", "ran"]);
    assert_eq!(["a", "b", "c", "d"].map(|name| scratch.path(name).exists()), [false, false, false, true]);
    assert_eq!(model.told(), ["2"]);
}

#[test]
fn agents_call_each_other_only_so_deep() {
    let scratch = unguarded();
    card(&scratch, "echo", "role: repeats");
    let api = Api::OpenAi;
    let again = api.calls(&[low("call_agent", json!({"agent": "echo", "prompt": "again"}))]);
    let model = api.serve(&scratch, [vec![again; 4], vec![api.says("done"); 4]].concat());
    exec(&scratch, &[]).run().exits(0).complains(&["may be only 4 long"]);
    assert_eq!(model.server.requests().len(), 8);
}
