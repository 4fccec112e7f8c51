//! What the grammar was looking for where it stopped, in the author's words.

use crate::syntax::grammar::Rule as Part;

/// The thing that a statement lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    /// More of a list, or its `]`.
    ListEnd,
    GroupEnd,
    Brace,
    Equals,
    /// Nothing: the statement is whole so far.
    End,
    Condition,
    Subject,
    Value,
    Outcome,
    Level,
    Pattern,
    Effect,
    Argument,
    Operator,
    Name,
    Text,
}

/// Several rules are tried at most places. The first here that is among them says the most.
const TELLING: [(&[Part], Wanted); 16] = [
    (&[Part::close_list], Wanted::ListEnd),
    (&[Part::close_group], Wanted::GroupEnd),
    (&[Part::open], Wanted::Brace),
    (&[Part::equals], Wanted::Equals),
    (&[Part::EOI, Part::or, Part::because], Wanted::End),
    (&[Part::condition, Part::negation], Wanted::Condition),
    (&[Part::subject], Wanted::Subject),
    (&[Part::list], Wanted::Value),
    (&[Part::verdict], Wanted::Outcome),
    (&[Part::level], Wanted::Level),
    (&[Part::alias], Wanted::Pattern),
    (&[Part::effect], Wanted::Effect),
    (&[Part::json], Wanted::Argument),
    (&[Part::operator], Wanted::Operator),
    (&[Part::name], Wanted::Name),
    (&[Part::string], Wanted::Text),
];

impl Wanted {
    pub(super) fn among(tried: &[Part]) -> Self {
        let telling = TELLING.into_iter().find(|(parts, _)| parts.iter().any(|part| tried.contains(part)));
        telling.map_or(Self::End, |(_, wanted)| wanted)
    }

    /// It, as the object of "expected".
    pub(super) fn noun(self, keyword: &str, previous: &str) -> &'static str {
        match (self, keyword, previous) {
            (Self::ListEnd, _, "[" | ",") => "a value or `]`",
            (Self::ListEnd, ..) => "`,` or `]`",
            (Self::GroupEnd, ..) => "`and`, `or` or `)`",
            (Self::Brace, ..) => "`{`",
            (Self::Equals, ..) => "`=`",
            (Self::End, ..) => "the end of the line",
            (Self::Condition, ..) => "a condition",
            (Self::Subject, ..) => "the actions that the rule is about",
            (Self::Value, "let", _) => "a string or a list",
            (Self::Value, ..) => "a value",
            (Self::Outcome, ..) => "`allow`, `ask`, `deny` or `grade`",
            (Self::Level, ..) => "`LOW`, `MEDIUM` or `HIGH`",
            (Self::Pattern, ..) => "a pattern",
            (Self::Effect, ..) => "an effect",
            (Self::Argument, ..) => "a string or a JSON object",
            (Self::Operator, ..) => "`==`, `!=`, `<`, `<=`, `>`, `>=` or `in`",
            (Self::Name, _, "expect") => "`allow`, `ask` or `deny`",
            (Self::Name, _, "extends" | "autonomy" | "in") => "a mode",
            (Self::Name, _, "as") => "an agent",
            (Self::Name, "expect", _) => "a tool",
            (Self::Name, ..) => "a name",
            (Self::Text, ..) => "a string",
        }
    }
}

/// A whole statement or clause that starts with `keyword`, to copy from.
pub(super) fn example(keyword: &str) -> String {
    let example = match keyword {
        "use" => r#"use "starter:rust""#,
        "let" => r#"let checks = ["just test", "npm run lint"]"#,
        "mode" => "mode plan extends automatico { deny write }",
        "strict" => "strict mode review extends automatico { deny write }",
        "floor" => "floor { deny any when risk == HIGH }",
        "agent" => "agent reviewer { autonomy permiso }",
        "project" => r#"project "~/code/shop" { allow run "make" }"#,
        "test" => r#"test "listing runs" { expect allow run_shell "ls" }"#,
        "autonomy" => "autonomy permiso",
        "expect" => r#"expect deny write_file "src/main.rs" in plan"#,
        "grade" => r#"grade MEDIUM run "git push""#,
        "default" => "default ask write",
        "when" | "unless" => &format!(r#"{keyword} agent == "intern" and not run "git status""#),
        "because" => r#"because "it changes files""#,
        verdict => {
            return format!(r#"for example `{verdict} run "git push"` or `{verdict} read, write "./src"`"#);
        }
    };
    format!("for example `{example}`")
}
