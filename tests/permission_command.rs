//! `apx permission`.

use std::thread;

use serde_json::{Value, json};

use crate::support::{PROJECT_CONFIG, Scratch, as_people_save};

const STORED: &str = include_str!("fixtures/stored/config.json");
const CONFIG: &str = "~/.apx/config.json";

fn shown(scratch: &Scratch, key: &str) -> Value {
    scratch.run("permission --json").exits(0).json()[key].clone()
}

#[test]
fn showing_the_defaults_creates_nothing() {
    let scratch = Scratch::bare();
    assert!(
        scratch
            .run("permission")
            .ok()
            .stdout
            .starts_with("permission_mode=automatico\nallowed_tools=(none)\n")
    );
    assert!(!scratch.home.apx.exists());
}

#[test]
fn each_value_says_where_it_came_from() {
    let scratch = Scratch::new();
    scratch.write(CONFIG, STORED).run("permission allow git_diff --project").ok();
    insta::assert_snapshot!(scratch.run("permission show").ok().stdout);
}

#[test]
fn an_edit_keeps_every_other_byte() {
    let scratch = Scratch::new();
    let changed =
        STORED.replace("permiso", "total").replace("\"read_file\"", "\"read_file\",\n      \"git_diff\"");
    for (before, after) in as_people_save(STORED).into_iter().zip(as_people_save(&changed)) {
        scratch.write(CONFIG, before);
        assert_eq!(scratch.run("permission set total").ok().stdout, "permission_mode=total\n");
        scratch.run("permission allow git_diff read_file").ok();
        assert_eq!(std::fs::read(scratch.path(CONFIG)).unwrap(), after);
    }
}

#[test]
fn set_mends_a_mode_and_refuses_a_wrong_one() {
    let scratch = Scratch::new();
    for broken in [
        json!({"permission_mode": "permissive"}),
        json!({"permission_mode": 3}),
        json!({"policy_mode": "gone"}),
    ] {
        scratch.configure(broken).run("permission").exits(1).complains(&["config.json:1:"]);
        scratch.run("permission set Automático").ok();
        assert_eq!(shown(&scratch, "permission_mode"), "automatico");
    }
    let before = scratch.read(CONFIG);
    scratch.run("permission set totl").exits(1).complains(&["`totl`", "total", "automatico", "permiso"]);
    assert_eq!(scratch.read(CONFIG), before);
}

#[test]
fn a_file_that_an_edit_would_destroy_is_left_alone() {
    let scratch = Scratch::new();
    for text in
        ["{\"engines\": ", "[1]", r#"{"super_agent": "x"}"#, r#"{"super_agent": {"allowed_tools": "a"}}"#]
    {
        scratch.write(CONFIG, text).run("permission allow read_file").exits(1);
        assert_eq!(scratch.read(CONFIG), text);
    }
}

#[test]
fn a_project_config_only_tightens_until_the_folder_is_listed() {
    let scratch = Scratch::new();
    let own = json!({"permission_mode": "total", "allowed_tools": ["a"], "security_risk": {"enabled": false, "confirm_at": "LOW"}});
    scratch.write(PROJECT_CONFIG, json!({"super_agent": own}).to_string());
    let here = scratch.run("permission --json").exits(0).complains(&["only tighten"]).json();
    let values =
        json!([here["permission_mode"], here["allowed_tools"], here["risk_gate"], here["confirm_at"]]);
    assert_eq!(values, json!(["automatico", [], true, "LOW"]));

    scratch.run("permission set total --project").ok();
    scratch.run("permission set total --project").ok();
    assert_eq!(
        serde_json::from_str::<Value>(&scratch.read(CONFIG)).unwrap(),
        json!({"projects": [{"path": scratch.project}]})
    );
    assert_eq!(scratch.permissions(CONFIG), 0o600);
    scratch.run("permission set permiso").exits(0).complains(&["--project"]);
    assert_eq!(shown(&scratch, "permission_mode"), "total");

    scratch.write("~/clone/.apc/project.json", scratch.read(".apc/project.json"));
    let in_clone = scratch.apx(&["permission", "set", "total", "--project"]).cwd(scratch.path("~/clone"));
    in_clone.run().exits(0).complains(&["`~/proj` has the same `apx_id`"]);
}

#[test]
fn a_project_needs_a_manifest_and_is_given_an_id() {
    let scratch = Scratch::bare();
    scratch.run("permission set total --project").exits(1).complains(&["apx init"]);
    scratch.write(".apc/project.json", r#"{"name": "p"}"#).run("permission set permiso --project").ok();
    assert_eq!(shown(&scratch, "permission_mode"), "permiso");
}

#[test]
fn tools_and_the_risk_gate_are_edited() {
    let scratch = Scratch::new();
    scratch.run("permission allow read_file,grep glob").ok();
    scratch.run("permission revoke grep globb").exits(0).complains(&["did you mean `glob`"]);
    scratch.run("permission allow *").exits(2);
    assert_eq!(shown(&scratch, "allowed_tools"), json!(["read_file", "glob"]));
    scratch.run("permission risk on --confirm-at medium").ok();
    scratch.run("permission risk off").ok();
    scratch.run("permission risk on --confirm-at extreme").exits(2).complains(&["LOW", "HIGH"]);
    assert_eq!(
        (shown(&scratch, "risk_gate"), shown(&scratch, "confirm_at")),
        (json!(false), json!("MEDIUM"))
    );
}

#[test]
fn parallel_edits_lose_nothing() {
    let scratch = &Scratch::new();
    thread::scope(|scope| {
        for index in 0..20 {
            scope.spawn(move || scratch.run(&format!("permission allow tool_{index}")).exits(0));
        }
        scope.spawn(|| scratch.run("permission set permiso").ok());
    });
    assert_eq!(shown(scratch, "allowed_tools").as_array().unwrap().len(), 20);
    assert_eq!(shown(scratch, "permission_mode"), "permiso");
}

#[test]
fn apx_home_replaces_the_folder_unless_it_is_empty() {
    let scratch = Scratch::new();
    for (value, file) in [("~/elsewhere", "~/elsewhere/config.json"), ("", CONFIG)] {
        scratch.apx(&["permission", "set", "total"]).env("APX_HOME", value).run().ok();
        assert!(scratch.read(file).contains("total"));
    }
}
