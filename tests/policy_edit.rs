//! `apx policy init` and `apx policy edit`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use apx::analysis::first_policy;
use apx::policy::STARTERS;
use serde_json::json;

use crate::support::{Done, Scratch};

const POLICY: &str = "~/.apx/policy.apxp";

/// Edits the machine's policy with a shell script, which gets the draft as `$2`.
fn edit_with(scratch: &Scratch, script: &str, flags: &[&str]) -> Done {
    scratch.write("~/my editor", script);
    let run = scratch.apx(&[&["policy", "edit"], flags].concat()).env("EDITOR", "false");
    run.env("VISUAL", "sh \"$HOME/my editor\" --wait").run()
}

#[test]
fn a_first_policy_fits_the_project_and_passes_every_check() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "").write("web/package.json", "");
    let result = scratch.apx(&["policy", "init", "--json"]).cwd(scratch.path("web")).run().ok().json();
    assert_eq!(result["starters"], json!(["base", "rust", "node"]));
    assert_eq!(fs::metadata(scratch.home.policy()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(scratch.apx(&["policy", "explain", "--json", "cargo test"]).run().json()["verdict"], "allow");
    let examples_too = first_policy(&["base", "rust", "node", "python", "go"]).replace("# allow", "allow");
    for text in [scratch.read(POLICY), examples_too.replace("# deny", "deny")] {
        assert!(text.matches("use \"starter:").count() < STARTERS.len());
        scratch.write(POLICY, text).run("policy check --deny-warnings").ok();
        assert_eq!(scratch.run("policy test --json").ok().json()["passed"], 1);
        scratch.run("policy fmt --check").ok();
    }
}

#[test]
fn init_never_overwrites() {
    let scratch = Scratch::new();
    scratch.write(POLICY, "").link("link.apxp", "nowhere");
    scratch.run("policy init").exits(1).complains(&["exists already", "apx policy edit"]);
    scratch.run("policy init link.apxp").exits(1).complains(&["link"]);
    assert!(scratch.read(POLICY).is_empty() && !scratch.path("nowhere").exists());
}

#[test]
fn a_saved_edit_keeps_the_link_and_resolves_use_from_the_real_file() {
    let scratch = Scratch::new();
    scratch
        .write("~/dotfiles/p.apxp", "# mine\n")
        .write("~/dotfiles/team.apxp", "")
        .link(POLICY, "~/dotfiles/p.apxp");
    let done = edit_with(&scratch, r#"echo 'use "team.apxp"' >> "$2""#, &[]).exits(0);
    assert_eq!(done.stdout, "Saved ~/.apx/policy.apxp.\n");
    assert!(scratch.home.policy().is_symlink());
    assert_eq!(scratch.read("~/dotfiles/p.apxp"), "# mine\nuse \"team.apxp\"\n");
    assert_eq!(fs::read_dir(scratch.path("~/.apx/drafts")).unwrap().count(), 0);
    assert_eq!(edit_with(&scratch, "", &[]).ok().stdout, "No change to ~/.apx/policy.apxp.\n");
}

#[test]
fn what_an_edit_lets_through_is_told() {
    let scratch = Scratch::new();
    scratch.write(POLICY, "deny send\n");
    let done = edit_with(&scratch, r#"echo 'allow run "make"' >> "$2""#, &[]).exits(0);
    done.complains(&["+ allow run \"make\"", "loosens: 1 wider, 0 narrower"]);
}

#[test]
fn a_draft_outlives_a_failed_check_a_failed_editor_and_a_crash() {
    let scratch = Scratch::new();
    scratch.write(POLICY, "# old\n");
    edit_with(&scratch, r#"echo 'dny exec' >> "$2""#, &[]).exits(1).complains(&["dny", "draft is kept"]);
    edit_with(&scratch, r#"echo '# two' >> "$2"; exit 3"#, &[])
        .exits(1)
        .complains(&["earlier draft", "editor"]);
    let crash = r#"f() { echo '# three' >> "$1"; kill -9 $PPID; }; f"#;
    assert_eq!(
        scratch.apx(&["policy", "edit"]).env("EDITOR", crash).command.output().unwrap().status.code(),
        None
    );
    assert_eq!(scratch.read(POLICY), "# old\n");
    edit_with(&scratch, r#"sed s/dny/deny/ "$2" > "$2~" && mv "$2~" "$2""#, &[]).exits(0);
    assert_eq!(scratch.read(POLICY), "# old\ndeny exec\n# two\n# three\n");
}

#[test]
fn a_change_made_meanwhile_is_not_overwritten() {
    let scratch = Scratch::new();
    let both = r#"echo 'deny send' >> "$2"; echo 'deny exec' > ~/.apx/policy.apxp"#;
    edit_with(&scratch, both, &[]).exits(1).complains(&["changed meanwhile", "draft is kept"]);
    edit_with(&scratch, "", &[]).exits(1).complains(&["changed meanwhile"]);
    edit_with(&scratch, r#"echo 'deny mcp' >> "$2""#, &["--discard"]).exits(0);
    assert_eq!(scratch.read(POLICY), "deny exec\ndeny mcp\n");
}

#[test]
fn warnings_and_failed_tests_are_told_and_do_not_stop_the_save() {
    let scratch = Scratch::new();
    let script = r#"printf 'allow exec\ntest "t" { expect ask run_shell "make" }\n' > "$2""#;
    edit_with(&scratch, script, &[]).exits(0).complains(&["allows-any-code", "the test \"t\" fails"]);
    scratch.run("policy edit").exits(1).complains(&["no editor is set"]);
}
