//! `apx policy check` in the formats of CI services.

use serde_json::json;

use crate::support::{Done, Scratch};

/// Checks, from a folder inside a repository, a file whose name and text need escaping.
fn checked(format: &str) -> Done {
    let scratch = Scratch::bare();
    scratch
        .write(".git/HEAD", "")
        .write("a/b, c: 5%/p.apxp", "# é\ndeny run \"é\", x\nuse \"5%0A\\n::error::x\"\n");
    scratch.write("a/warn.apxp", "allow exec");
    let done =
        scratch.apx(&["policy", "check", "--format", format, ".", "gone.apxp"]).cwd(scratch.path("a")).run();
    assert!(!scratch.home.apx.exists());
    done.exits(1)
}

#[test]
fn annotations_are_escaped_and_start_from_the_repositorys_root() {
    insta::assert_snapshot!(checked("github").stdout);
}

#[test]
fn sarif_names_each_rule_and_place() {
    let mut log = checked("sarif").json();
    assert_eq!(log["runs"][0]["tool"]["driver"]["version"].take(), env!("CARGO_PKG_VERSION"));
    insta::assert_snapshot!(serde_json::to_string_pretty(&log).unwrap());
}

#[test]
fn a_clean_check_is_a_run_with_no_results() {
    let scratch = Scratch::bare();
    let log = scratch.write("p.apxp", "deny send").run("policy check --format sarif p.apxp").ok().json();
    assert_eq!(log["runs"][0]["results"], json!([]));
}
