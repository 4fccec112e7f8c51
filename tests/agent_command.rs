//! `apx agent`.

use std::thread;

use serde_json::{Value, json};

use crate::support::{Scratch, as_people_save};

const STORED: &str = include_str!("fixtures/stored/card.md");
const CARD: &str = ".apc/agents/builder.md";

fn standing(scratch: &Scratch) -> Value {
    let agent = scratch.run("agent get builder --json").exits(0).json();
    json!([agent["autonomy"], agent["granted"]])
}

#[test]
fn the_flag_sets_and_grants_no_flag_keeps_and_inherit_clears() {
    let scratch = Scratch::new();
    scratch
        .apx(&[
            "agent",
            "add",
            "builder",
            "--autonomy=Total",
            "--tools",
            "read_file,git_diff",
            "--prompt",
            "-",
        ])
        .stdin("Build.\n")
        .run()
        .ok();
    assert_eq!(
        scratch.read(CARD),
        "---\nname: builder\ntools: read_file, git_diff\nautonomy: total\n---\n\nBuild.\n"
    );
    scratch.run("agent set builder --role Developer").ok();
    assert_eq!(standing(&scratch), json!(["total", true]));
    scratch.run("agent set builder --autonomy inherit --tools inherit").ok();
    assert_eq!(scratch.read(CARD), "---\nname: builder\nrole: Developer\n---\n\nBuild.\n");
    scratch.write(CARD, "---\nautonomy: total\n---\n");
    assert_eq!(standing(&scratch), json!(["total", false]));
}

#[test]
fn wrong_input_writes_nothing() {
    let scratch = Scratch::new();
    let words = ["permissive", "total", "automatico", "permiso", "inherit"];
    scratch.run("agent add builder --autonomy permissive").exits(2).complains(&words);
    for line in
        ["agent add ../x", "agent add Builder", "agent add builder --autonomy=", "agent add builder --tools="]
    {
        scratch.run(line).exits(2);
    }
    scratch.run("agent add builder --role \u{1b}[2J").exits(1).complains(&["control character"]);
    assert!(!scratch.path(".apc/agents").exists() && !scratch.home.apx.exists());

    scratch.write(CARD, STORED);
    scratch.run("agent add builder").exits(1).complains(&["exists already"]);
    scratch.run("agent set builder").exits(2);
    for command in ["set bulder --role x", "get bulder", "trust bulder", "untrust bulder"] {
        scratch.run(&format!("agent {command}")).exits(1).complains(&["did you mean `builder`"]);
    }
    assert_eq!(scratch.read(CARD), STORED);
    Scratch::bare().run("agent add builder").exits(1).complains(&["apx init"]);
}

#[test]
fn a_grant_is_for_one_value_in_one_folder() {
    let scratch = Scratch::new();
    scratch.write(CARD, STORED).run("agent trust builder").ok();
    assert_eq!(standing(&scratch), json!(["permiso", true]));
    scratch.write(CARD, "---\nautonomy: total\n---\n");
    assert_eq!(standing(&scratch), json!(["total", false]));
    scratch.run("agent trust builder").ok();

    scratch.write("~/clone/.apc/project.json", scratch.read(".apc/project.json"));
    scratch.write("~/clone/.apc/agents/builder.md", scratch.read(CARD));
    let cloned = scratch.apx(&["agent", "get", "builder", "--json"]).cwd(scratch.path("~/clone")).run();
    assert_eq!(cloned.json()["granted"], false);

    scratch.run("agent untrust builder").ok();
    assert_eq!(standing(&scratch), json!(["total", false]));
    scratch
        .write(CARD, "---\nautonomy: auto\n---\n")
        .run("agent trust builder")
        .exits(1)
        .complains(&["`auto`"]);
}

#[test]
fn a_card_keeps_the_way_it_was_saved() {
    let scratch = Scratch::new();
    let changed = STORED.replace("permiso", "total").replace("name: Auditor", "name: Íñigo");
    for (before, after) in as_people_save(STORED).into_iter().zip(as_people_save(&changed)) {
        scratch.write(CARD, before).run("agent set builder --autonomy total --name Íñigo").ok();
        assert_eq!(std::fs::read(scratch.path(CARD)).unwrap(), after);
    }
}

#[test]
fn an_imported_card_is_changed_in_a_copy() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/agents/builder.md", STORED).run("agent get builder").exits(1);
    scratch.write(".apc/project.json", r#"{"agents": {"imported": ["builder", "../x"]}}"#);
    assert_eq!(standing(&scratch), json!(["permiso", false]));
    scratch.run("agent set builder --autonomy total").ok();
    assert_eq!(standing(&scratch), json!(["total", true]));
    assert_eq!(scratch.read("~/.apx/agents/builder.md"), STORED);
}

#[test]
fn a_link_cannot_make_a_card_of_another_file() {
    let scratch = Scratch::new();
    scratch.write("~/.profile", "private").link(CARD, "~/.profile");
    assert_eq!(scratch.run("agent get builder").exits(1).stdout, "");
    scratch.run("agent set builder --role x").exits(1);
    assert_eq!(scratch.read("~/.profile"), "private");
}

#[test]
fn parallel_edits_lose_nothing() {
    let scratch = &Scratch::new();
    scratch.run("agent add builder").ok();
    let keys = ["name", "role", "model", "description", "prompt"];
    thread::scope(|scope| {
        for key in keys {
            scope.spawn(move || scratch.run(&format!("agent set builder --{key} new-{key}")).ok());
            scope.spawn(move || scratch.run(&format!("agent add {key} --autonomy total")).ok());
        }
    });
    for key in keys {
        assert!(scratch.read(CARD).contains(&format!("new-{key}")));
        assert_eq!(scratch.run(&format!("agent get {key} --json")).json()["granted"], true);
    }
    assert_eq!(std::fs::read_dir(scratch.path(".apc/agents")).unwrap().count(), keys.len() + 1);
}

#[test]
fn the_list_shows_every_agent_and_warns() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("agent list --json").ok().json(), json!([]));
    scratch.run("agent add builder --role Developer --model ollama:m --autonomy total").ok();
    scratch.write(".apc/agents/auditor.md", STORED).write(".apc/agents/Big Name.md", "");
    scratch.write(".apc/agents/typo.md", "---\nrole: \u{1b}[2Jx\nAutonomy: permissive\n---\n");
    scratch.write(".apc/agents/open.md", "---\nautonomy: permiso\n");
    let done = scratch.run("agent list").exits(0);
    insta::assert_snapshot!(
        done.stdout + "\n" + &done.stderr + "\n" + &scratch.run("agent get auditor").ok().stdout
    );
}
