//! What is offered where.

use super::editor::{Editor, FILE};

const NAMES: &str = "let checks = [\"make\"]\nmode plan extends automatico {}\nagent reviewer {}\n";

fn labels(editor: &mut Editor, marked: &str) -> Vec<String> {
    let list = editor.ask("completion", &format!("{NAMES}{marked}"));
    list["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| it["label"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_place_offers_what_fits_and_no_more() {
    let mut editor = Editor::new();
    for (marked, offered, withheld) in [
        ("al§", "allow use test", "expect autonomy read when"),
        ("floor {\n  §", "ask deny", "allow use"),
        ("agent a { §}", "autonomy allow", "default mode"),
        ("test \"t\" {\n}\n§", "mode", "expect"),
        ("use \"st§", "starter:rust", "git"),
        ("use §", "\"starter:rust\"", "allow"),
        ("default §", "allow grade", "use"),
        ("deny wr§", "write run any path", "checks when risk"),
        ("deny read, §", "write", "checks run"),
        ("deny read §", "secrets checks when because", "and write"),
        ("deny exec §", "when unless", "secrets"),
        ("allow run §", "checks", "when"),
        ("allow run \"a\",\r\n  ch§", "checks", "allow"),
        ("allow run \"a\"\n  un§", "unless allow", "and"),
        ("grade §", "LOW HIGH", "read"),
        ("grade HIGH §", "read run", "LOW"),
        ("deny any when §", "mode client args. not run write", "risk ungraded"),
        ("floor { deny any when §", "risk ungraded", "allow"),
        ("floor { deny any when risk >= §", "HIGH confirm_at", "total"),
        ("deny any when mode == §", "total plan", "HIGH"),
        ("deny any when (mode in [total, §", "plan permiso", "and"),
        ("deny any when mode == plan §", "and or unless because", "when"),
        ("deny any when tool == \"wr§", "write_file", "git"),
        ("deny tool §", "\"run_shell\" checks", "run_shell"),
        ("mode mine §", "extends", "total"),
        ("strict mode mine extends §", "automatico plan", "checks"),
        ("project \".\" { autonomy §", "permiso plan", "allow"),
        ("test \"t\" { expect §", "allow deny", "grade"),
        ("test \"t\" { expect ask §", "run_shell write_file", "run"),
        ("test \"t\" { expect ask run_shell \"git §", "push", "git"),
        ("test \"t\" { expect ask write_file \"§", "", "git"),
        ("test \"t\" { expect ask run_shell \"ls\" in plan §", "as at graded", "in"),
        ("test \"t\" { expect ask run_shell \"ls\" as §", "reviewer", "plan"),
        ("deny run \"gi§", "git cargo", "push checks"),
        ("deny run \"git §\"", "push status", "git --force"),
        ("deny run 'sudo §", "git", "push"),
        ("deny run \"sudo -§", "-u", "git"),
        ("deny run \"ls\", \"sudo git -C api pu§", "push", "git"),
        ("deny run \"git -C §", "", "push"),
        ("deny run \"gh pr §", "merge", "pr"),
        ("deny run \"git push origin --f§", "--force -f", "push --hard"),
        ("let more = [\"cargo §", "test", "git"),
        ("deny read \"§", "", "git checks"),
        ("deny any because §", "", "when checks"),
        ("allow any # §", "", "when allow"),
    ] {
        let labels = labels(&mut editor, marked);
        let has = |word: &str| labels.iter().any(|label| label == word);
        assert!(offered.split_whitespace().all(has), "{marked}: {labels:?}");
        assert!(!withheld.split_whitespace().any(has), "{marked}: {labels:?}");
    }
}

#[test]
fn an_item_replaces_the_word_that_was_begun() {
    let mut editor = Editor::new();
    let list = editor.ask("completion", "deny run \"echo 😀\", \"git push --fo§\"\n");
    let item = list["items"].as_array().unwrap().iter().find(|it| it["label"] == "--force").unwrap();
    assert_eq!(editor.edited(&item["textEdit"]), "deny run \"echo 😀\", \"git push --force\"\n");
}

#[test]
fn the_users_own_entries_and_used_files_count() {
    let mut editor = Editor::new();
    editor.scratch.write(
        "~/.apx/commands/own.toml",
        "[shipit]\ndoes = \"exec\"\n[\"shipit status\"]\ndoes = \"list\"\n",
    );
    editor.scratch.write("team.apxp", "let theirs = [\"make\"]\n");
    assert_eq!(labels(&mut editor, "allow run \"shipit §"), ["status"]);
    editor.open(FILE, "use \"team.apxp\"\n");
    editor.diagnostics(FILE);
    assert!(labels(&mut editor, "use \"team.apxp\"\nallow run §").contains(&"theirs".into()));
}

#[test]
fn no_place_in_a_half_typed_policy_fails() {
    let text = "\u{feff}use 'é'\r\nlet a = [\"x y\", b]\rstrict mode m extends total { default ask run \"git -C \\\" p\" when not (args.a in [1]) }\ntest \"😀\" { expect ask x {\"a\": [} in m }} “";
    let mut editor = Editor::new();
    for (at, _) in text.char_indices() {
        let (before, after) = text.split_at(at);
        for (marked, methods) in [
            (format!("{before}§"), &["completion"][..]),
            (format!("{before}§{after}"), &["hover", "definition", "codeAction"]),
        ] {
            let params = editor.open(FILE, &marked);
            methods.iter().for_each(|it| _ = editor.request(&format!("textDocument/{it}"), params.clone()));
        }
    }
    assert!(!editor.codes(FILE).is_empty());
}
