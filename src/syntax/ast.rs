//! A policy file as it was written. Names are not resolved, and nothing here knows what they mean.
//!
//! As JSON a tree has no spans, so two that serialise alike differ in layout alone. A binary format stores it whole.

use serde::{Deserialize, Serialize};

use super::stored;
use crate::finding::Span;

/// The statements of one file that could be read, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// What stands outside any block, and the blocks.
    pub items: Vec<Item>,
}

/// A top-level statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    /// `use "team.apxp"`.
    Use(Use),
    /// `let checks = [...]`.
    Let(Let),
    /// A rule outside any block.
    Rule(Rule),
    /// A `mode`, `floor`, `agent` or `project` block.
    Block(Block),
    /// A `test` block.
    Test(Test),
    /// The name of a `let` or `mode` with a syntax fault. Its uses are not faults of their own.
    Placeholder(Name),
}

impl Item {
    /// All of it.
    pub fn span(&self) -> Span {
        match self {
            Self::Use(Use { span, .. })
            | Self::Let(Let { span, .. })
            | Self::Rule(Rule { span, .. })
            | Self::Block(Block { span, .. })
            | Self::Test(Test { span, .. })
            | Self::Placeholder(Name { span, .. }) => *span,
        }
    }
}

/// A bare word. A field keeps its dots, and an agent's or tool's name may have been written as a string.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Name {
    /// The word.
    pub text: String,
    /// Where it stands.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// A string literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Text {
    /// Its contents, with escapes decoded.
    pub value: String,
    /// The literal, quotes included.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// `use STRING`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    /// A file, or `starter:NAME`.
    pub path: Text,
    /// The statement.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// `let NAME = VALUE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Let {
    /// Any word, even a keyword.
    pub name: Name,
    /// Any value, though only a string or a list has a meaning.
    pub value: Value,
    /// The statement.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// Rules between braces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// What stands before the `{`.
    pub header: Header,
    /// The value of each `autonomy` line. Only `agent` and `project` blocks have any.
    pub autonomies: Vec<Name>,
    /// Its rules, in order.
    pub rules: Vec<Rule>,
    /// From the first word to the `}`.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// What a block is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Header {
    /// `[strict] mode NAME [extends NAME]`.
    Mode {
        /// Whether it says `strict`.
        strict: bool,
        /// Any word, even a keyword.
        name: Name,
        /// The mode that it builds on.
        extends: Option<Name>,
    },
    /// `floor`.
    Floor,
    /// `agent NAME`.
    Agent(Name),
    /// `project STRING`.
    Project(Text),
    /// A header with a syntax fault. The block may have been of any kind, so no rule is out of place in it.
    Broken,
}

/// `[default] OUTCOME SUBJECT [when ...] [unless ...] [because STRING]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// Whether it says `default`, which is then the start of its span.
    pub default: bool,
    /// What it decides.
    pub outcome: Outcome,
    /// The word `allow`, `ask`, `deny` or `grade`.
    #[serde(serialize_with = "stored::span")]
    pub outcome_span: Span,
    /// The actions that it is about.
    pub subject: Subject,
    /// What must also hold.
    pub when: Option<Box<Condition>>,
    /// What must not hold.
    pub unless: Option<Box<Condition>>,
    /// The author's reason.
    pub because: Option<Text>,
    /// The statement.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// What a rule decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// `allow`.
    Allow,
    /// `ask`.
    Ask,
    /// `deny`.
    Deny,
    /// `grade LEVEL`.
    Grade(Name),
}

/// A set of actions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The words before the patterns.
    pub kind: SubjectKind,
    /// Empty for `any`, and never for `run`, `tool` or `path`.
    pub patterns: Vec<Pattern>,
    /// The words and the patterns.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// How a subject picks its actions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SubjectKind {
    /// `any`.
    Any,
    /// One or more words that should be effects.
    Effects(Vec<Name>),
    /// `run`.
    Run,
    /// `tool`.
    Tool,
    /// `path`.
    Path,
}

/// One of a subject's patterns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    /// Written in place.
    Text(Text),
    /// The name of a `let`.
    Name(Name),
}

/// What follows `when` or `unless`, or a part of it. Its depth is bounded by [`crate::limits::NESTING`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// Its form. Parentheses leave no trace but the shape of the tree.
    pub kind: ConditionKind,
    /// All of it, with the parentheses around it.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// The forms of a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ConditionKind {
    /// Two or more joined by `or`.
    Or(Vec<Condition>),
    /// Two or more joined by `and`.
    And(Vec<Condition>),
    /// `not`.
    Not(Box<Condition>),
    /// `risk >= HIGH`.
    Comparison(Box<Comparison>),
    /// `any`, several effects, or anything with patterns.
    Subject(Subject),
    /// A word alone, perhaps dotted, which should be an effect or a boolean field.
    Name(Name),
}

/// `VALUE OPERATOR VALUE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// What stands before the operator.
    pub left: Value,
    /// How the two are compared.
    pub operator: Operator,
    /// Where the operator stands.
    #[serde(serialize_with = "stored::span")]
    pub operator_span: Span,
    /// What stands after it.
    pub right: Value,
}

/// A way to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
    /// `in`.
    In,
}

impl Operator {
    /// Every operator.
    pub const ALL: [Self; 7] = [
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::LessOrEqual,
        Self::Greater,
        Self::GreaterOrEqual,
        Self::In,
    ];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">=", "in"][self as usize]
    }
}

/// A side of a comparison, or what a `let` names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// Its form.
    pub kind: ValueKind,
    /// All of it, quotes and brackets included.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// The forms of a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ValueKind {
    /// A string, decoded.
    Text(String),
    /// A number as JSON writes it.
    Number(#[serde(with = "stored")] serde_json::Number),
    /// `true` or `false`.
    Boolean(bool),
    /// A word, perhaps dotted: a field, a grade, a mode or a `let`.
    Name(String),
    /// Values in brackets, none of them a list.
    List(Vec<Value>),
}

/// `test STRING { ... }`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// What it shows. Empty if the header has a syntax fault.
    pub title: Text,
    /// Its `expect` lines, in order.
    pub expectations: Vec<Expectation>,
    /// From `test` to the `}`.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// `expect VERDICT TOOL ARGUMENT [in MODE] [as AGENT] [at STRING] [graded LEVEL]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The verdict that the call must get.
    pub verdict: Name,
    /// The tool called.
    pub tool: Name,
    /// What it is called with.
    pub argument: Argument,
    /// After `in`.
    pub mode: Option<Name>,
    /// After `as`.
    pub agent: Option<Name>,
    /// After `at`.
    pub project: Option<Text>,
    /// After `graded`.
    pub graded: Option<Name>,
    /// The statement.
    #[serde(serialize_with = "stored::span")]
    pub span: Span,
}

/// The arguments of a call in a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// The tool's main argument: a command, a path or a URL.
    Text(Text),
    /// All of them.
    Json {
        /// Always an object.
        #[serde(with = "stored")]
        value: serde_json::Value,
        /// From `{` to `}`.
        #[serde(serialize_with = "stored::span")]
        span: Span,
    },
}
