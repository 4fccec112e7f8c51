//! Diagnostics, quick fixes and formatting.

use serde_json::{Value, json};

use super::editor::{Editor, FILE};

fn fixed(marked: &str) -> String {
    let mut editor = Editor::new();
    let actions = editor.ask("codeAction", marked);
    let text = editor.edited(&actions[0]["edit"]["changes"][editor.uri(FILE)][0]);
    editor.open(FILE, &text);
    assert_eq!(editor.diagnostics(FILE), [] as [Value; 0], "{text}");
    text
}

#[test]
fn columns_count_utf16_units_and_edits_are_applied_in_them() {
    let (mut editor, name) = (Editor::new(), "my café.apxp");
    editor.open(name, "# 😀\r\ndeny read \"😀é\" becuase \"no\"\r\n");
    let range = json!({"start": {"line": 1, "character": 16}, "end": {"line": 1, "character": 23}});
    let found = editor.diagnostics(name);
    assert_eq!((&found[0]["range"], &found[0]["code"], found.len()), (&range, &json!("unknown-keyword"), 1));
    assert!(found[0]["message"].as_str().unwrap().contains("`because`"));

    let document = json!({"uri": editor.uri(name), "version": 2});
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": document, "contentChanges": [{"range": range, "text": "because"}]}),
    );
    assert!(editor.codes(name).is_empty());
    assert_eq!(editor.published.last().unwrap()["version"], 2);
}

#[test]
fn a_used_file_is_checked_as_part_of_the_machines_policy() {
    let mut editor = Editor::new();
    editor.scratch.write("~/dotfiles/main.apxp", "use \"café team.apxp\"\nlet checks = [\"make test\"]\n");
    editor.scratch.write("~/dotfiles/café team.apxp", "").link("~/.apx/policy.apxp", "~/dotfiles/main.apxp");
    editor.open("~/dotfiles/café team.apxp", "allow run checks\n");
    editor.open("alone.apxp", "allow run checks\n");
    assert!(editor.codes("~/dotfiles/café team.apxp").is_empty());
    assert_eq!(editor.codes("alone.apxp"), ["unknown-name"]);

    editor.open("~/.apx/policy.apxp", "use \"café team.apxp\"\n");
    assert_eq!(editor.codes("~/dotfiles/café team.apxp"), ["unknown-name"]);
    editor
        .notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("~/.apx/policy.apxp")}}));
    assert!(editor.codes("~/dotfiles/café team.apxp").is_empty());
}

#[test]
fn a_buffer_that_was_never_saved_can_be_used() {
    let mut editor = Editor::new();
    editor.open(FILE, "use \"new.apxp\"\nlet mine = \"make\"\n");
    assert_eq!(editor.codes(FILE), ["missing-file"]);
    editor.open("new.apxp", "deny run mine\n");
    assert!(editor.codes(FILE).is_empty() && editor.codes("new.apxp").is_empty());
}

#[test]
fn a_fault_in_a_closed_file_is_shown_there_until_it_is_mended() {
    let mut editor = Editor::new();
    editor.scratch.write("team.apxp", "alow any\n");
    editor.open(FILE, "use \"team.apxp\"\n");
    assert_eq!(editor.codes("team.apxp"), ["unknown-statement"]);
    editor.scratch.write("team.apxp", "deny send\n");
    assert_eq!(editor.receive()["params"], json!({"uri": editor.uri("team.apxp"), "diagnostics": []}));
}

#[test]
fn a_buffer_past_the_limit_is_a_finding() {
    let mut editor = Editor::new();
    editor.open(FILE, &"#".repeat(apx::limits::FILE_BYTES + 1));
    assert_eq!(editor.codes(FILE), ["file-too-large"]);
}

#[test]
fn quick_fixes_leave_a_clean_file() {
    assert_eq!(fixed("§alow read\n"), "allow read\n");
    assert_eq!(
        fixed("deny run \"echo 😀\", \"git push --forse\"§"),
        "deny run \"echo 😀\", \"git push --force\""
    );
    assert_eq!(fixed("agent a { autonomy permso§ }"), "agent a { autonomy permiso }");
}

#[test]
fn the_grade_line_joins_the_block_of_its_rule() {
    assert_eq!(
        fixed("agent a {\r\n  allow run §\"git push\",\r\n    \"make test\" # ours\r\n}\r\n"),
        "agent a {\r\n  allow run \"git push\",\r\n    \"make test\" # ours\r\n  grade MEDIUM run \"git push\"\r\n}\r\n"
    );
    assert_eq!(
        fixed("agent a { allow run §\"git push\" }"),
        "agent a { allow run \"git push\"\ngrade MEDIUM run \"git push\" }"
    );
}

#[test]
fn formatting_touches_only_untidy_lines_of_a_readable_file() {
    let mut editor = Editor::new();
    let edits = editor.ask("formatting", "# 😀\r\ndeny   read,write\r\nask send\r\n");
    assert_eq!(edits[0]["newText"], "deny read, write\r\n");
    assert_eq!(editor.edited(&edits[0]), "# 😀\r\ndeny read, write\r\nask send\r\n");
    assert_eq!(editor.ask("formatting", "ask send\n"), json!([]));
    assert_eq!(editor.ask("formatting", "ask   \"send\n"), Value::Null);
}
