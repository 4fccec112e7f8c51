//! Policy text into a tree: what is accepted, and what it becomes.

use std::collections::BTreeSet;

use apx::finding::Source;
use apx::syntax::ast::{
    Argument, Condition, ConditionKind, File, Header, Item, Outcome, Pattern, Rule, SubjectKind, ValueKind,
};
use apx::syntax::{KEYWORDS, parse};
use serde_json::json;

fn tree(text: &str) -> File {
    let (file, findings) = parse(&Source::new("policy.apxp", text));
    assert!(findings.is_empty(), "{text}\n{findings:#?}");
    file
}

fn rule(text: &str) -> Rule {
    match tree(text).items.as_slice() {
        [Item::Rule(rule)] => rule.clone(),
        items => panic!("not one rule: {items:#?}"),
    }
}

/// A condition with its structure spelt out.
fn shape(condition: &Condition, text: &str) -> String {
    let each =
        |links: &[Condition]| links.iter().map(|link| shape(link, text)).collect::<Vec<_>>().join("; ");
    match &condition.kind {
        ConditionKind::Or(links) => format!("or({})", each(links)),
        ConditionKind::And(links) => format!("and({})", each(links)),
        ConditionKind::Not(inner) => format!("not({})", shape(inner, text)),
        ConditionKind::Comparison(sides) => {
            format!(
                "{}({}; {})",
                sides.operator.symbol(),
                sides.left.span.of(text),
                sides.right.span.of(text)
            )
        }
        ConditionKind::Subject(subject) => format!("subject({})", subject.span.of(text)),
        ConditionKind::Name(name) => name.text.clone(),
    }
}

#[test]
fn a_rule_has_a_span_on_every_part() {
    let text = "  default grade HIGH read, write \"a\\tb\", secrets  # why\n  when risk_gate unless exec\n  because 'C:\\x'  \n";
    let rule = rule(text);
    assert!(rule.default);
    assert_eq!(rule.span.of(text), text.trim());
    assert_eq!(rule.outcome_span.of(text), "grade");
    assert!(matches!(&rule.outcome, Outcome::Grade(level) if level.span.of(text) == "HIGH"));
    assert_eq!(rule.subject.span.of(text), "read, write \"a\\tb\", secrets");
    assert!(matches!(&rule.subject.kind, SubjectKind::Effects(names) if names[1].span.of(text) == "write"));
    let [Pattern::Text(first), Pattern::Name(second)] = rule.subject.patterns.as_slice() else { panic!() };
    assert_eq!((first.value.as_str(), first.span.of(text)), ("a\tb", "\"a\\tb\""));
    assert_eq!(second.text, "secrets");
    assert_eq!(rule.when.unwrap().span.of(text), "risk_gate");
    assert_eq!(rule.unless.unwrap().span.of(text), "exec");
    assert_eq!(rule.because.unwrap().value, "C:\\x");
}

#[test]
fn conditions_bind_not_then_and_then_or() {
    for (condition, expected) in [
        ("a or b and not c and d or e", "or(a; and(b; not(c); d); e)"),
        ("not (a or b) and (c)", "and(not(or(a; b)); c)"),
        ("not tool in allowed_tools", "not(in(tool; allowed_tools))"),
        ("tool \"x\" or tool == \"x\"", "or(subject(tool \"x\"); ==(tool; \"x\"))"),
        ("mcp \"a/b\" and read, write \"x\", y", "and(subject(mcp \"a/b\"); subject(read, write \"x\", y))"),
        ("write controls or any or write", "or(subject(write controls); subject(any); write)"),
        ("args.a.b>=-1.5e3 and args.force", "and(>=(args.a.b; -1.5e3); args.force)"),
        ("\"x\" in args.labels or mode != total", "or(in(\"x\"; args.labels); !=(mode; total))"),
        ("agent in [\n'a', # first\n'b',\n]", "in(agent; [\n'a', # first\n'b',\n])"),
        ("a and # why\n\n b ==\n c or (\n d\n and e\n)", "or(and(a; ==(b; c)); and(d; e))"),
        ("note or nothing or order or android or inner", "or(note; nothing; order; android; inner)"),
        ("args.when.in == 2fa", "==(args.when.in; 2fa)"),
    ] {
        let text = format!("ask any when {condition}");
        assert_eq!(shape(&rule(&text).when.unwrap(), &text), expected);
    }
}

#[test]
fn values_are_decoded() {
    let file = tree(r#"let x = ["\"\\\/\u00e9\ud83d\ude00\n", '\n"', 7, -0.5, true, false, other,]"#);
    let [Item::Let(binding)] = file.items.as_slice() else { panic!() };
    let ValueKind::List(values) = &binding.value.kind else { panic!() };
    let expected = json!([
        {"Text": "\"\\/é😀\n"}, {"Text": "\\n\""}, {"Number": 7}, {"Number": -0.5},
        {"Boolean": true}, {"Boolean": false}, {"Name": "other"},
    ]);
    assert_eq!(json!(values.iter().map(|value| &value.kind).collect::<Vec<_>>()), expected);
}

#[test]
fn blocks_keep_their_headers_and_every_autonomy() {
    let text = "strict mode revisión-2 extends total { }\nagent \"my bot\" {\n autonomy a\n deny any\n autonomy b\n}\n\
                project '~/x' { autonomy permiso }\nfloor { ask any }";
    let file = tree(text);
    let [Item::Block(mode), Item::Block(agent), Item::Block(project), Item::Block(floor)] = &file.items[..]
    else {
        panic!()
    };
    assert!(matches!(&mode.header, Header::Mode { strict: true, name, extends: Some(parent) }
        if name.text == "revisión-2" && parent.text == "total"));
    assert!(matches!(&agent.header, Header::Agent(name) if name.text == "my bot"));
    assert_eq!((agent.autonomies.len(), agent.rules.len()), (2, 1));
    assert!(matches!(&project.header, Header::Project(folder) if folder.value == "~/x"));
    assert_eq!((&floor.header, floor.span.of(text)), (&Header::Floor, "floor { ask any }"));
}

#[test]
fn an_expectation_takes_json_over_several_lines() {
    let file = tree(
        "test \"t\" {\n expect deny call_mcp {\n  \"tool\": \"}#\",\n  \"args\": {\"n\": [1, null]}\n } in plan as \"a b\" \
         at \"/p\" graded LOW\n expect ask \"my.tool\" 'x' }",
    );
    let [Item::Test(test)] = file.items.as_slice() else { panic!() };
    let [first, second] = test.expectations.as_slice() else { panic!() };
    let Argument::Json { value, .. } = &first.argument else { panic!() };
    assert_eq!(value, &json!({"tool": "}#", "args": {"n": [1, null]}}));
    let names = [&first.mode, &first.agent, &first.graded].map(|name| name.clone().unwrap().text);
    assert_eq!(names, ["plan", "a b", "LOW"]);
    assert_eq!(first.project.as_ref().unwrap().value, "/p");
    assert_eq!((second.verdict.text.as_str(), second.tool.text.as_str()), ("ask", "my.tool"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "# mine\nlet a = [\n \"x\",\n]\nmode m extends total {\n deny run a # no\n  when exec\n}\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t"));
    assert_eq!(json!(tree(&saved)), json!(tree(text)));
    assert!(tree("").items.is_empty() && tree("\u{feff}\n# only a comment").items.is_empty());
}

#[test]
fn the_keywords_are_those_of_the_grammar() {
    let grammar = include_str!("../grammar/policy.pest");
    let is_word = |text: &&str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    let words: BTreeSet<&str> = grammar.split('"').filter(is_word).chain(["true", "false"]).collect();
    assert_eq!(words, BTreeSet::from(KEYWORDS));
}
