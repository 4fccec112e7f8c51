//! Finding the project, `apx init`, and grants.

use std::path::PathBuf;

use apx::machine::card::{Autonomy, Card};
use apx::machine::files::Reader;
use apx::machine::grants::Grants;
use apx::machine::project::Project;
use serde_json::{Value, json};

use crate::support::{PROJECT_ID, Scratch};

fn discover(scratch: &Scratch, folder: &str) -> Result<Project, &'static str> {
    Project::discover(&mut Reader::default(), &scratch.home, &scratch.path(folder))
        .map_err(|fault| fault.code)
}

fn root(scratch: &Scratch, folder: &str) -> (PathBuf, bool) {
    let project = discover(scratch, folder).unwrap();
    (project.root, project.only_tightens)
}

/// Lays out `~/tree` as git lays out a worktree of `~/proj`.
fn add_worktree(scratch: &Scratch) {
    scratch.write("~/tree/.git", format!("gitdir: {}\n", scratch.path(".git/worktrees/tree").display()));
    scratch.write(".git/worktrees/tree/gitdir", format!("{}\n", scratch.path("~/tree/.git").display()));
}

#[test]
fn a_manifest_comes_before_git_and_git_before_the_working_folder() {
    let scratch = Scratch::new();
    scratch.write("vendor/lib/.git/HEAD", "").write("~/repo/.git/HEAD", "").link("~/alias", "vendor");
    assert_eq!(root(&scratch, "vendor/lib"), (scratch.project.clone(), false));
    assert_eq!(root(&scratch, "~/alias/lib/not/made/yet"), (scratch.project.clone(), false));
    assert_eq!(root(&scratch, "~/repo/src"), (scratch.path("~/repo"), false));
    assert_eq!(root(&scratch, "missing/../../plain"), (scratch.path("~/plain"), false));
}

#[test]
fn the_home_folder_and_those_above_it_only_tighten() {
    let scratch = Scratch::bare();
    scratch.write("~/.git/HEAD", "").write("~/repo/.git/HEAD", "");
    assert_eq!(root(&scratch, "."), (scratch.project.clone(), false));
    assert!(root(&scratch, "~/").1 && root(&scratch, "~/..").1);
    scratch.write("~/.apc/project.json", "{}");
    assert_eq!(root(&scratch, "."), (scratch.home.user.clone(), true));
    assert_eq!(root(&scratch, "~/repo"), (scratch.path("~/repo"), false));
}

#[test]
fn a_manifest_that_cannot_be_used_is_a_fault() {
    for (text, code) in [
        (r#"{"apx_id": "../x"}"#, "bad-project-id"),
        (r#"{"apx_id": 7}"#, "wrong-type"),
        (r#"{"apx_id": "a", "apx_id": "b"}"#, "duplicate-key"),
        ("{", "invalid-json"),
    ] {
        assert_eq!(discover(Scratch::bare().write(".apc/project.json", text), "."), Err(code));
    }
    assert_eq!(discover(Scratch::bare().link(".apc", "nowhere"), "."), Err("dangling-link"));
}

#[test]
fn a_worktree_shares_its_main_checkout() {
    let scratch = Scratch::new();
    add_worktree(&scratch);
    scratch.run("agent add builder --autonomy total").ok();
    scratch.write("~/tree/.apc/project.json", r#"{"apx_id": "other"}"#);
    let tree = discover(&scratch, "~/tree/src").unwrap();
    assert_eq!((&tree.root, &tree.main), (&scratch.path("~/tree"), &scratch.project));
    assert_eq!(tree.storage(&scratch.home), Some(scratch.home.apx.join("projects").join(PROJECT_ID)));
    let reader = &mut Reader::default();
    assert!(Card::load(reader, &scratch.home, &tree, "builder").unwrap().is_some());
    assert_eq!(Grants::load(reader, &scratch.home).unwrap().granted(&tree, "builder"), Some(Autonomy::Total));

    scratch.write("~/tree/api/.apc/project.json", "{}");
    assert_eq!(discover(&scratch, "~/tree/api").unwrap().main, scratch.path("api"));
}

#[test]
fn a_folder_cannot_claim_to_be_a_worktree() {
    let scratch = Scratch::new();
    add_worktree(&scratch);
    scratch.write("~/copied/.git", scratch.read("~/tree/.git")).link("~/linked/.git", "~/tree/.git");
    scratch
        .write("~/forged/.git", "gitdir: ../proj/vendor/x")
        .write("vendor/x/gitdir", "../../../forged/.git");
    for folder in ["~/copied", "~/linked", "~/forged"] {
        assert_eq!(discover(&scratch, folder).unwrap().main, scratch.path(folder));
    }
}

#[test]
fn stored_grants_stay_readable() {
    let stored = include_str!("fixtures/stored/grants-1.json");
    let scratch = Scratch::bare();
    let shop =
        Project { root: "/srv/shop".into(), main: "/srv/shop".into(), only_tightens: false, manifest: None };
    Grants::set(&scratch.home, &shop, "builder", Some(Autonomy::Total)).unwrap();
    assert_eq!(scratch.read("~/.apx/grants.json"), stored);
    assert_eq!(scratch.permissions("~/.apx/grants.json"), 0o600);

    scratch.write("~/.apx/grants.json", stored.replace(": 1", ": 2"));
    assert!(Grants::load(&mut Reader::default(), &scratch.home).unwrap_err().message.contains("version `2`"));
    assert!(Grants::set(&scratch.home, &shop, "builder", None).is_err());
}

#[test]
fn init_makes_what_is_missing_and_overwrites_nothing() {
    let scratch = Scratch::bare();
    scratch.write("AGENTS.md", "mine");
    scratch.apx(&["init", "--name", "a \"b\""]).run().ok();
    let text = scratch.read(".apc/project.json");
    let manifest: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(manifest["name"], "a \"b\"");
    assert_eq!(manifest["apx_id"].as_str().unwrap().len(), 12);
    assert_eq!(manifest["created"].as_str().unwrap().len(), "2027-01-02T07:11:40Z".len());
    assert!(scratch.path(".apc/agents").is_dir());

    assert_eq!(scratch.run("init --json").ok().json(), json!({"root": "/home/user/proj", "created": []}));
    assert_eq!((scratch.read(".apc/project.json"), scratch.read("AGENTS.md")), (text, "mine".to_owned()));
    scratch.run("init ../new").ok();
    assert!(scratch.read("~/new/.apc/project.json").contains("\"name\": \"new\""));
}
