//! `apx completions`.

use crate::support::Scratch;

#[test]
fn each_shells_script_reaches_the_options_of_nested_commands() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Scratch::bare().apx(&["completions", shell]).run().ok().stdout;
        assert!(script.contains("deny-warnings"), "{shell}");
    }
}

#[test]
fn each_command_gets_a_man_page() {
    let scratch = Scratch::bare();
    scratch.run("completions --man pages/man1").ok();
    assert!(scratch.read("pages/man1/apx.1").contains(r"apx\-policy(1)"));
    assert!(scratch.read("pages/man1/apx-policy-test.1").contains(r"\-\-coverage"));
    scratch.run("completions").exits(2);
}
