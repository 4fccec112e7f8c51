//! Hover and go-to-definition.

use serde_json::{Value, json};

use super::editor::{Editor, FILE};

#[test]
fn hover_says_what_is_under_the_cursor() {
    let mut editor = Editor::new();
    let shown = [
        "deny run \"git pu§sh -f\"",
        "allow run \"rm -rf §target\"",
        "allow run \"sudo §frobnicate now\"\nalow",
        "let checks = [\"cargo §test\"]\nallow run checks",
        "deny write \"§.env\"",
        "deny read \"~/{a,b/*.key}§\"",
        "deny read secrets, \"!**/§x.pem\"",
        "allow fetch \"§*.github.com\"",
        "allow fetch \"§localhost:8080\"",
        "allow mcp \"§tracker\"",
        "deny tool \"§write_file\"",
        "deny read \"§`[a](b)\"",
        "deny wri§te",
        "deny any when to§ol == \"x\"",
        "deny any when ar§gs.force",
        "let mine = [\n  \"a\",\n]\ndeny read mi§ne",
        "agent a { autonomy tot§al }",
    ]
    .map(|marked| {
        format!(
            "> {}\n{}\n",
            marked.replace('\n', "\n> "),
            editor.ask("hover", marked)["contents"]["value"].as_str().unwrap()
        )
    });
    insta::assert_snapshot!(shown.join("\n"));
    assert_eq!(editor.ask("hover", "deny any because \"§no\""), Value::Null);
    assert!(editor.ask("hover", "use \"§starter:rust\"").to_string().contains("cargo"));
    assert_eq!(editor.ask("hover", "# de§ny"), Value::Null);
}

#[test]
fn a_name_leads_to_its_definition() {
    let mut editor = Editor::new();
    editor.scratch.write("our team.apxp", "# 😀\nlet theirs = \"make\"\nstrict mode plan extends total {}\n");
    for (marked, file, line, character) in [
        ("use \"our §team.apxp\"", "our team.apxp", 0, 0),
        ("use \"our team.apxp\"\nallow run th§eirs", "our team.apxp", 1, 4),
        ("use \"our team.apxp\"\ndeny any when mode == plan§ and", "our team.apxp", 2, 12),
        ("allow run §mine\nagent mine {}\nlet mine = \"make\"", FILE, 2, 4),
    ] {
        let found = editor.ask("definition", marked);
        assert_eq!(found["uri"], editor.uri(file), "{marked}");
        assert_eq!(found["range"]["start"], json!({"line": line, "character": character}), "{marked}");
    }
    assert_eq!(editor.ask("definition", "deny read sec§rets"), Value::Null);
    assert_eq!(editor.ask("definition", "use \"§absent.apxp\""), Value::Null);
}
