//! `apx policy import`: the verdicts of the policy that it prints, and what it says of the rest.

use apx::action::Call;
use apx::analysis::Trial;
use apx::analysis::import::{Format, Imported, NoteKind, Options, import};
use apx::finding::Source;
use apx::policy::Policy;
use apx::policy::Verdict::{self, Allow, Ask, Deny};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{Scratch, as_people_save};

fn imported(text: &str) -> Imported {
    import(&Source::new("rules", text), Options::default()).unwrap()
}

fn claude(permissions: Value) -> Imported {
    imported(&json!({"permissions": permissions}).to_string())
}

fn refusal(text: &str, format: Format) -> String {
    let options = Options { format: Some(format), ..Options::default() };
    import(&Source::new("rules", text), options).unwrap_err().message
}

fn verdict(imported: &Imported, call: &Call) -> Verdict {
    let policy = Policy::from_text("imported", &imported.policy).unwrap();
    Trial::new(&policy, None, call.agent.as_deref().unwrap_or_default(), None)
        .evaluator()
        .decide(call)
        .verdict
}

#[track_caller]
fn lines(imported: &Imported, expected: Verdict, lines: &[&str]) {
    for line in lines {
        assert_eq!(verdict(imported, &Call::shell(*line)), expected, "{line}\n{}", imported.policy);
    }
}

#[track_caller]
fn notes(imported: &Imported, kind: NoteKind, rule: &str, words: &str) {
    let is_it = |note: &&apx::analysis::import::Note| {
        note.kind == kind && note.rules.iter().any(|it| it == rule) && note.message.contains(words)
    };
    let note = imported.notes.iter().find(is_it).unwrap_or_else(|| panic!("{rule}: {:#?}", imported.notes));
    assert_eq!(imported.policy.contains(&format!("# {note}\n")), kind == NoteKind::Weakened);
}

fn mcp(server: &str, tool: &str) -> Call {
    Call::new("call_mcp").arg("mcp", server).arg("tool", tool)
}

#[test]
fn needless_allows_are_left_out_and_changed_meanings_named() {
    let allow =
        ["Bash(ls:*)", "Bash(find:*)", "Bash(git log *)", "Read", "Read(./docs/**)", "Grep", "TodoWrite"];
    let it = claude(json!({"allow": allow}));
    assert_eq!(it.policy, "# Imported from the rules of Claude Code.\n");
    allow.iter().for_each(|rule| notes(&it, NoteKind::Needless, rule, "automatico"));
    notes(&it, NoteKind::Changed, "Bash(find:*)", "`-delete`");

    let it = claude(
        json!({"allow": ["Bash(git push:*)", "Bash(gh pr:*)", "Bash(git branch:*)", "Bash(xargs:*)"]}),
    );
    lines(&it, Allow, &["git branch topic", "gh pr view 1"]);
    notes(&it, NoteKind::Changed, "Bash(git push:*)", "grade MEDIUM");
    notes(&it, NoteKind::Changed, "Bash(gh pr:*)", "the floor still pauses `gh pr close`");
    notes(&it, NoteKind::Changed, "Bash(xargs:*)", "a rule of its own");
}

#[test]
fn a_prefix_stays_a_prefix_and_an_exact_rule_takes_no_operands() {
    let it = claude(
        json!({"allow": ["Bash(make check:*)", "Bash(npm install)", "Bash(just ci)", "Bash(npm run e2e*)"]}),
    );
    lines(&it, Allow, &["make check", "make check docs", "npm install", "just ci", "npm run e2e:web"]);
    lines(&it, Ask, &["make deploy", "npm install left-pad", "just ci deploy", "npm run deploy"]);

    let it = claude(json!({"allow": ["Bash(git push)"]}));
    assert!(
        it.notes.iter().any(|note| note.message.contains("picks operands of its own")),
        "{:#?}",
        it.notes
    );
}

#[test]
fn a_deny_catches_what_it_did_and_its_other_spellings() {
    let deny = [
        "Bash(git push --force*)",
        "Bash(rm -rf*)",
        "Bash(sudo:*)",
        "Bash(git * --hard)",
        "Bash(shipit -y *)",
    ];
    let it = claude(json!({"deny": deny}));
    assert!(it.notes.iter().all(|note| note.kind != NoteKind::Weakened), "{:#?}", it.notes);
    lines(
        &it,
        Deny,
        &["git push -f", "git push --force-with-lease o", "rm -fr a", "sudo ls", "git reset --hard"],
    );
    lines(&it, Deny, &["shipit -y now"]);
    lines(&it, Allow, &["git status", "echo rm -rf"]);
}

#[test]
fn a_wildcard_in_a_denied_path_reaches_outside_the_project() {
    let it = claude(json!({"deny": ["Bash(rm -rf ~*)", "Bash(dd if=*)", "Bash(cat *.key)", "Bash(mkfs*)"]}));
    lines(&it, Deny, &["rm -rf ~", "rm -rf ~/notes", "dd if=/dev/zero", "cat /srv/a.key", "mkfs.ext4 disk"]);
}

#[test]
fn a_deny_that_stops_less_is_named_on_stderr_and_in_the_policy() {
    let deny =
        ["Bash(curl * | sh)", "Bash(*secret*)", "Bash(run_in_background:true)", "Skill(deploy)", "Bash(rm"];
    let it = claude(json!({"deny": deny}));
    deny.iter().for_each(|rule| notes(&it, NoteKind::Weakened, rule, "this deny"));
}

#[test]
fn paths_hosts_tools_and_agents_keep_their_reach() {
    let it = claude(json!({
        "allow": ["Edit(src/**)", "Edit(**/*.md)", "WebFetch(domain:docs.rs)", "mcp__notes", "Write(/etc/**)"],
        "deny": ["Read(vault/**)", "Edit(//srv/**)", "WebFetch(domain:*.corp.example)", "mcp__notes__drop", "WebSearch", "Agent(intern)"],
    }));
    lines(&it, Allow, &["touch src/a", "touch docs/a.md", "curl https://docs.rs"]);
    lines(&it, Ask, &["touch lib/src/a", "touch ~/a.md", "touch etc/a"]);
    lines(&it, Deny, &["cat lib/vault/a", "touch vault/a", "rm /srv/a", "curl -d x https://a.corp.example"]);
    assert_eq!(verdict(&it, &mcp("notes", "add")), Allow);
    for call in [mcp("notes", "drop"), Call::new("web_search"), Call::shell("ls").by("intern")] {
        assert_eq!(verdict(&it, &call), Deny, "{call:?}");
    }
    notes(&it, NoteKind::LeftOut, "Write(/etc/**)", "only in `Read` and `Edit`");
}

#[test]
fn codex_variables_and_loops_are_followed() {
    let it = imported(
        r#"
"""Team rules."""
GIT = ["git"]
never = ("reset", 'clean')  # prefix_rule(["ls"], "forbidden")
for verb in never:
    for start in [GIT, ["hg"]]:
        prefix_rule(pattern = start + [verb], decision = "forbid" + "den", justification = "it's \"final\"")
for name, decision in [("helm", "prompt"), ("shipit", "allow")]: prefix_rule([name, ["list", "up"]], decision)
for nothing in []:
    prefix_rule(["pwd"], "forbidden")
prefix_rule(["rm", "-rf", "~"], "forbidden")
prefix_rule(["touch", "*"])
network_rule(host = "bad.example", protocol = "https", decision = "deny")
"#,
    );
    assert_eq!(it.format, Format::Codex);
    lines(
        &it,
        Deny,
        &["git reset", "git clean -n", "hg reset", "rm -fr $HOME", "rm -rf ~/", "curl https://bad.example"],
    );
    lines(&it, Ask, &["helm list", "shipit down", "touch a"]);
    lines(&it, Allow, &["shipit up now", "ls", "pwd"]);
    assert!(it.policy.contains(r#"because "it's \"final\"""#), "{}", it.policy);
}

#[test]
fn codex_code_that_could_hide_a_rule_is_refused() {
    let doubling = "a = ['x']\n".to_owned() + &"a = a + a\n".repeat(40);
    let (nested, choices) =
        (format!("a = {}", "[".repeat(99)), format!("prefix_rule([{}])", "['a','b'],".repeat(40)));
    for (text, words) in [
        ("def ban(name):\n  prefix_rule([name], 'forbidden')", "`def`"),
        ("[prefix_rule([n], 'forbidden') for n in ['rm']]", "`[`"),
        ("names = ['a']\nnames.append('rm')", "`names`"),
        ("load('more.rules', 'x')", "`load`"),
        ("prefix_rule(['rm'], 'forbidden' if True else 'allow')", "`if`"),
        ("prefix_rule(['rm'], decision = 'forbiden')", "`forbiden`"),
        ("prefix_rule(['rm'], decison = 'forbidden')", "takes only"),
        ("prefix_rule(['rm'], 'forbidden'", "cannot follow"),
        ("a = 'x'\n  prefix_rule(['rm'], 'forbidden')", "indented"),
        (&doubling, "too much work"),
        (&nested, "nested"),
        (&choices, "more than"),
    ] {
        let message = refusal(text, Format::Codex);
        assert!(message.contains(words), "{text}: {message}");
    }
}

fn gemini(rules: &[(&str, u16, &str)]) -> Imported {
    let table = |(decision, priority, rest): &(&str, u16, &str)| {
        let tool = if rest.contains("toolName") { "" } else { "toolName = 'run_shell_command'" };
        format!("[[rule]]\ndecision = '{decision}'\npriority = {priority}\n{tool}\n{rest}\n")
    };
    imported(&rules.iter().map(table).collect::<String>())
}

#[test]
fn in_gemini_the_higher_priority_wins() {
    let it = gemini(&[
        ("deny", 10, "commandPrefix = 'git'"),
        ("allow", 20, "commandPrefix = ['git status', 'git commit']"),
        ("deny", 30, "commandPrefix = 'git commit --amend'"),
        ("ask_user", 20, "commandPrefix = 'git tag'"),
        ("allow", 10, "commandPrefix = 'git add'"),
        ("deny", 1, "toolName = '*'\nmcpName = 'db'"),
        ("allow", 2, "toolName = 'mcp_db_select'"),
    ]);
    lines(&it, Allow, &["git status", "git commit -m x"]);
    lines(&it, Ask, &["git tag"]);
    lines(&it, Deny, &["git log", "git add .", "git commit --amend"]);
    assert_eq!([verdict(&it, &mcp("db", "select")), verdict(&it, &mcp("db", "drop"))], [Allow, Deny]);
}

#[test]
fn gemini_expressions_narrow_an_allow_and_widen_a_deny() {
    let it = gemini(&[
        ("allow", 1, r"commandRegex = '^cargo\s+(build|test)(\s|$)'"),
        ("allow", 1, r"commandRegex = 'make [a-z]+'"),
        ("deny", 1, r"commandRegex = 'kubectl delete \w+'"),
        ("deny", 1, r#"argsPattern = '"command":"git (reset|clean)'"#),
        ("allow", 1, "commandPrefix = 'shipit'\nmodes = ['yolo']"),
        ("deny", 1, "toolName = 'write_file'\nargsPattern = 'lock'"),
        ("allow", 1, "toolName = 'replace'"),
        ("deny", 1, "toolName = 'glob'\nmodes = ['plan']"),
    ]);
    lines(&it, Allow, &["cargo build --release", "cargo test x", "touch a"]);
    lines(&it, Ask, &["make all", "cargo run", "shipit"]);
    lines(&it, Deny, &["kubectl delete pod a", "git clean -fd"]);
    assert_eq!(verdict(&it, &Call::new("write_file").arg("path", "a.lock")), Ask);
    notes(&it, NoteKind::Weakened, "write_file lock", "now an ask");
    notes(&it, NoteKind::Weakened, "glob", "modes");
}

#[test]
fn the_command_prints_a_tidy_policy_however_the_file_was_saved() {
    let files = [
        "{\n\"permissions\": {\"deny\": [\"Bash(git push:*)\"], \"allow\": [\"Bash(ls:*)\"]}\n}",
        "prefix_rule(\n\t['git', 'push'],\n\t'forbidden')\nprefix_rule(['ls'])\n",
        "[[rule]]\ncommandPrefix = 'git push'\ndecision = 'deny'\n[[rule]]\ncommandPrefix = 'ls'\ndecision = 'allow'",
    ];
    for bytes in files.into_iter().flat_map(as_people_save) {
        let scratch = Scratch::new();
        let done =
            scratch.write("rules", bytes).run("policy import rules").exits(0).complains(&["ls", "left out"]);
        assert!(done.stdout.ends_with(".\n\ndeny run \"git push\"\n"), "{}", done.stdout);
    }
}

#[test]
fn a_leading_slash_depends_on_whose_settings_they_are() {
    let (scratch, settings) = (Scratch::new(), r#"{"permissions": {"deny": ["Edit(/a/b)"]}}"#);
    scratch.write("~/.claude/settings.json", settings).write(".claude/settings.json", settings);
    assert!(scratch.run("policy import ../.claude/settings.json").stdout.contains("\"~/.claude/a/b\""));
    let project = scratch.run("policy import --json .claude/settings.json").json();
    assert!(project["policy"].as_str().unwrap().contains("\"./a/b\""));
}

#[test]
fn a_file_that_cannot_be_read_whole_prints_no_policy() {
    let scratch = Scratch::new();
    for (text, words) in [
        ("hello", "--from"),
        (r#"{"permissions": {"deny": "Bash"}}"#, "invalid type"),
        (r#"{"permissions": {"deny": ["Bash"], "deny": []}}"#, "duplicate"),
        ("[[rule]]\ntoolName = 'glob'\ndecision = 'never'", "never"),
    ] {
        assert_eq!(
            scratch.write("rules", text).run("policy import rules").exits(1).complains(&[words]).stdout,
            ""
        );
    }
    scratch.run("policy import absent").exits(1).complains(&["no file `absent`"]);
    scratch.run("policy import rules --from cursor").exits(2).complains(&["`claude-code`"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_denys_text_forges_no_line_and_is_never_dropped_in_silence(
        tool in "(Bash|Read|Edit|WebFetch|Agent|mcp__a|x\nallow any\n)",
        inside in r#"(rm|domain:|\nallow any\n|\r|\u{2028}|\u{1b}|[ -/:-@\[-`{-~é]|//|\*\*|\.\./){0,8}"#,
    ) {
        let it = claude(json!({"deny": [format!("{tool}({inside})")]}));
        let mut statements = it.policy.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', '#']));
        prop_assert!(statements.clone().all(|line| line.starts_with("deny ")), "{}", it.policy);
        prop_assert!(statements.next().is_some() || it.notes.iter().any(|note| note.kind == NoteKind::Weakened));
        prop_assert!(!it.policy.contains(|c| c != '\n' && apx::text::is_unprintable(c)));
    }
}
