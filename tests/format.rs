//! The formatter: its style, and that it keeps meaning and comments and settles at once.

use apx::finding::Source;
use apx::syntax::{format, parse};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

fn tidy(text: &str) -> String {
    let once = format(&Source::new("policy.apxp", text))
        .unwrap_or_else(|findings| panic!("{text}\n{}", findings[0]));
    assert_eq!(format(&Source::new("policy.apxp", &once)).unwrap(), once, "from:\n{text}");
    once
}

fn before_and_after(text: &str) -> String {
    format!("{text}\n--------\n{}", tidy(text))
}

#[test]
fn spacing_and_blocks() {
    insta::assert_snapshot!(before_and_after(
        r#"

use   'starter:rust'
let a=["x" ,'y\z',]
ask   run"helm"   unless run "helm list"
deny read,write "\u00e9"when not(agent=="x"or args.n>=1.50)



agent reviewer {autonomy permiso}
mode a extends total {

}
project "~/x"
{

        allow read


	deny exec }
floor { ask any when risk==
  HIGH } floor { deny send
}
test "t" {
expect deny call_mcp { "mcp":"a","args" : {"n":[ 1,2 ]} }  in total
expect deny call_mcp {"mcp": "a",
"args": {}}
}"#
    ));
}

#[test]
fn comments() {
    insta::assert_snapshot!(before_and_after(
        r#"   # first

#second
allow read      # trailing
   # between
      when exec   # on the clause
let a = [ # opening
"x" # before the comma
, "y",

# a group
"z"
# last
]
floor # header
{
# only a comment

}
agent a { deny any } # after
# end"#
    ));
}

#[test]
fn long_and_broken_lines() {
    let names = |count| (0..count).map(|n| format!("\"command number {n}\"")).collect::<Vec<_>>().join(", ");
    insta::assert_snapshot!(before_and_after(&format!(
        "let long = [{}]\nlet broken = [\"a\",\n\"b\"]\nallow run {} because \"they only look\"\n\
         mode m extends total {{\ndeny run \"a\",\n\"b\"\nwhen exec\nand (send or\nfetch) unless args.name in [{}]\n}}\n\
         deny run {} because \"shared history is never rewritten, whoever asks\"\nagent a {{ allow run {} }}",
        names(9),
        names(9),
        names(6),
        names(3),
        names(6),
    )));
}

#[test]
fn line_ends_and_a_byte_order_mark_stay() {
    assert_eq!(
        tidy("\u{feff}floor {\r\n\task any # why \r\n}"),
        "\u{feff}floor {\r\n  ask any # why\r\n}\r\n"
    );
    assert_eq!(tidy(" \n\n"), "");
}

#[test]
fn a_broken_file_is_refused() {
    assert_eq!(format(&Source::new("policy.apxp", "alow any")).unwrap_err()[0].code, "unknown-statement");
}

#[test]
fn the_reference_shows_tidy_policies() {
    let fences = include_str!("../docs/language.md").split("```apxp\n").skip(1);
    let policies: Vec<&str> = fences.filter_map(|fence| fence.split("```").next()).collect();
    assert!(!policies.is_empty());
    for policy in policies {
        assert_eq!(tidy(policy), policy);
    }
}

// In the templates below, `_` stands where a line may break, and a space where it may not.

fn joined(
    part: impl Strategy<Value = String>,
    most: usize,
    by: &'static str,
) -> impl Strategy<Value = String> {
    prop::collection::vec(part, 1..=most).prop_map(move |parts| parts.join(by))
}

fn one_of(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(words).prop_map(str::to_owned)
}

fn string() -> impl Strategy<Value = String> {
    let long = (1..45_usize).prop_map(|length| format!("\"{}\"", "é".repeat(length)));
    prop_oneof![one_of(&["\"\"", "'a\\'", "\"#{[,\"", "\"\\\"\\u00e9\"", "'when'"]), long]
}

fn value() -> impl Strategy<Value = String> {
    let list =
        (joined(string(), 6, "_,_"), one_of(&["", "_,"])).prop_map(|(all, end)| format!("[_{all}{end}_]"));
    prop_oneof![string(), one_of(&["-1.5e+3", "true", "agent", "mode", "args.when", "[_]"]), list]
}

fn subject() -> impl Strategy<Value = String> {
    let patterns = joined(prop_oneof![4 => string(), 1 => one_of(&["checks", "project"])], 6, " ,_");
    let with_patterns =
        (one_of(&["run", "tool", "read ,_write"]), patterns).prop_map(|(kind, all)| format!("{kind} {all}"));
    prop_oneof![one_of(&["any", "exec"]), with_patterns]
}

fn condition() -> impl Strategy<Value = String> {
    let comparison =
        (value(), one_of(&["==", "<", "in"]), value()).prop_map(|(a, is, b)| format!("{a} {is}_{b}"));
    prop_oneof![subject(), comparison].prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|inner| format!("not_{inner}")),
            inner.clone().prop_map(|inner| format!("(_{inner}_)")),
            joined(inner.clone(), 3, "_and_"),
            joined(inner, 3, "_or_"),
        ]
    })
}

fn rule() -> impl Strategy<Value = String> {
    let clause = |word, body: BoxedStrategy<String>| {
        prop_oneof![Just(String::new()), body.prop_map(move |body| format!("_{word}_{body}"))]
    };
    let clauses = [
        clause("when", condition().boxed()),
        clause("unless", condition().boxed()),
        clause("because", string().boxed()),
    ];
    (one_of(&["allow", "default deny", "grade HIGH", "grade when"]), subject(), clauses)
        .prop_map(|(outcome, subject, clauses)| format!("{outcome} {subject}{}", clauses.concat()))
}

fn expectation() -> impl Strategy<Value = String> {
    let json = one_of(&["{ }", "{\"a\" : [ 1 ,\n{ \"}\":null } ] }", "{\n\"a\"\n:\n[\n]\n,\"b\":\"c\"}"]);
    (prop_oneof![string(), json], one_of(&["", " in plan", " as or", " in not as 'b' at 'c' graded when"]))
        .prop_map(|(argument, settings)| format!("expect ask t {argument}{settings}"))
}

fn policy() -> impl Strategy<Value = String> {
    let header = one_of(&["floor", "strict mode when extends and", "agent 'a'", "agent in", "project 'p'"]);
    let item = prop_oneof![
        rule(),
        one_of(&["use 'a'", "floor_{_}", "agent a {_autonomy because_}"]),
        (one_of(&["a", "when"]), value()).prop_map(|(name, value)| format!("let {name} =_{value}")),
        (header, joined(rule(), 2, "_\n")).prop_map(|(header, rules)| format!("{header}_{{_{rules}_}}")),
        joined(expectation(), 2, "_\n").prop_map(|lines| format!("test 't' {{_{lines}_}}")),
    ];
    const GAPS: &[&str] = &["\n", "\n\n\n\t", " # c\n", "\n\n # d \n#e\n\n", "\r\n"];
    let gaps = prop::collection::vec(prop_oneof![8 => one_of(&[" ", " \t "]), 1 => one_of(GAPS)], 1..40);
    (joined(item, 3, "_\n"), gaps).prop_map(|(template, gaps)| {
        format!("_{template}")
            .split('_')
            .zip(gaps.iter().cycle())
            .flat_map(|(part, gap)| [part, gap])
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_policy_keeps_its_meaning_and_settles(text in policy()) {
        let once = tidy(&text);
        let tree = |text: &str| json!(parse(&Source::new("policy.apxp", text)).0);
        prop_assert_eq!(tree(&once), tree(&text));
        prop_assert_eq!(once.matches('#').count(), text.matches('#').count());
        prop_assert!(once.lines().all(|line| line == line.trim_end()) && !once.replace('\r', "").contains("\n\n\n"));
    }

    #[test]
    fn a_fault_elsewhere_costs_no_statement(text in policy()) {
        let (whole, _) = parse(&Source::new("policy.apxp", &text));
        let (recovered, findings) = parse(&Source::new("policy.apxp", text + "\nalow any"));
        prop_assert_eq!((recovered, findings.len()), (whole, 1));
    }

    #[test]
    fn any_damage_is_formatted_or_explained(
        text in policy(),
        at: Index,
        cut in 0..6_usize,
        insert in "[]\\[(){}\"'\\\\,;:=!&#/*.\n\r “\u{a0}aé1-]{0,3}",
    ) {
        let mut text: Vec<char> = text.chars().collect();
        let at = at.index(text.len());
        text.splice(at..text.len().min(at + cut), insert.chars());
        let text = String::from_iter(text);
        let (_, findings) = parse(&Source::new("policy.apxp", &text));
        if findings.is_empty() {
            tidy(&text);
        }
        for finding in findings {
            prop_assert!(!finding.span.of(&text).is_empty() && !finding.help.is_empty(), "{}", finding);
            prop_assert!(!finding.message.starts_with("cannot read") && !finding.message.contains("found ``"), "{}", finding);
        }
    }
}
