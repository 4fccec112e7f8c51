//! Whether a rule matches an action, in Kleene's logic.

use std::cmp::Ordering;

use serde_json::Value as Json;

use super::hits::Matched;
use super::{Evaluator, Settings};
use crate::action::{Call, Grade, RISK_ARGUMENT, Reading, Truth};
use crate::policy::{Condition, Field, Flag, ModeId, Outcome, Rule, Sort, Subject, Term};
use crate::syntax::ast::Operator;

/// All that a rule can ask about.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub call: &'a Call,
    pub reading: &'a Reading,
    pub matched: &'a Matched<'a>,
    pub mode: ModeId,
    pub settings: &'a Settings,
    pub risk: Grade,
    pub ungraded: bool,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Text(&'a str),
    /// The tool's own name and the client's for it.
    Tool(&'a str, Option<&'a str>),
    Number(f64),
    Boolean(bool),
    Grade(Grade),
    CurrentMode,
    Mode(ModeId),
    CurrentProject,
    Folder(usize),
    Array(&'a [Json]),
    /// An argument that is not there, which equals nothing.
    Missing,
    /// An argument of a shape that cannot be compared.
    Other,
}

impl<'a> From<&'a Json> for Value<'a> {
    fn from(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Missing,
            Json::Bool(truth) => Self::Boolean(*truth),
            Json::Number(number) => number.as_f64().map_or(Self::Other, Self::Number),
            Json::String(text) => Self::Text(text),
            Json::Array(members) => Self::Array(members),
            Json::Object(_) => Self::Other,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn matches(&self, rule: &Rule, facts: &Facts<'_>, tightens: bool) -> Truth {
        let is_verdict = matches!(rule.outcome, Outcome::Verdict(_));
        let subject = self.subject(&rule.subject, facts, tightens, is_verdict);
        match &rule.condition {
            Some(condition) if subject != Truth::No => {
                subject.min(self.holds(condition, facts, tightens, is_verdict))
            }
            _ => subject,
        }
    }

    fn subject(&self, subject: &Subject, facts: &Facts<'_>, tightens: bool, is_verdict: bool) -> Truth {
        let truth = self.is_among(facts.matched, subject, tightens);
        let is_passed_over = facts.matched.in_passing
            && tightens
            && is_verdict
            && subject.parts.first().is_some_and(|part| self.policy.lists[part.list].sort == Sort::Path);
        if is_passed_over { truth.min(Truth::Maybe) } else { truth }
    }

    fn holds(&self, condition: &Condition, facts: &Facts<'_>, tightens: bool, is_verdict: bool) -> Truth {
        match condition {
            Condition::All(parts) => {
                Truth::all(parts.iter().map(|part| self.holds(part, facts, tightens, is_verdict)))
            }
            Condition::Any(parts) => {
                Truth::any(parts.iter().map(|part| self.holds(part, facts, tightens, is_verdict)))
            }
            Condition::Not(inner) => !self.holds(inner, facts, !tightens, is_verdict),
            Condition::Subject(subject) => self.subject(subject, facts, tightens, is_verdict),
            Condition::Compare(left, operator, right) => {
                self.compare(self.value(left, facts), *operator, right, facts)
            }
        }
    }

    fn compare(&self, left: Value<'_>, operator: Operator, right: &Term, facts: &Facts<'_>) -> Truth {
        let equals = |right: Value<'_>| self.equal(left, right, facts);
        let order = match (operator, right, self.value(right, facts)) {
            (Operator::Equal, _, right) => return equals(right),
            (Operator::NotEqual, _, right) => return !equals(right),
            (Operator::In, Term::List(members), _) => {
                return Truth::any(members.iter().map(|member| equals(self.value(member, facts))));
            }
            (Operator::In, Term::Field(_), _) => {
                return Truth::any(facts.settings.allowed_tools.iter().map(|tool| equals(Value::Text(tool))));
            }
            (Operator::In, _, Value::Array(members)) => {
                return Truth::any(members.iter().map(|member| equals(member.into())));
            }
            (_, _, Value::Missing) => return Truth::No,
            (_, _, right) => match (left, right) {
                (Value::Missing, _) => return Truth::No,
                (Value::Number(left), Value::Number(right)) if operator != Operator::In => {
                    left.partial_cmp(&right)
                }
                (Value::Grade(left), Value::Grade(right)) => Some(left.cmp(&right)),
                _ => None,
            },
        };
        order.map_or(Truth::Maybe, |order| match order {
            Ordering::Less => matches!(operator, Operator::Less | Operator::LessOrEqual).into(),
            Ordering::Equal => matches!(operator, Operator::LessOrEqual | Operator::GreaterOrEqual).into(),
            Ordering::Greater => matches!(operator, Operator::Greater | Operator::GreaterOrEqual).into(),
        })
    }

    fn equal(&self, left: Value<'_>, right: Value<'_>, facts: &Facts<'_>) -> Truth {
        use Value::{Boolean, CurrentMode, CurrentProject, Folder, Missing, Mode, Number, Text, Tool};
        Truth::from(match (left, right) {
            (Missing, _) | (_, Missing) => false,
            (Text(left), Text(right)) => left == right,
            (Tool(own, theirs), Text(name)) | (Text(name), Tool(own, theirs)) => {
                if theirs == Some(name) && facts.call.client_alias().is_none() {
                    return Truth::Maybe;
                }
                own == name || theirs == Some(name)
            }
            (Number(left), Number(right)) => left == right,
            (Boolean(left), Boolean(right)) => left == right,
            (Value::Grade(left), Value::Grade(right)) => left == right,
            (Mode(left), Mode(right)) => left == right,
            (CurrentMode, Mode(mode)) | (Mode(mode), CurrentMode) => {
                self.policy.modes[facts.mode].chain.contains(&mode)
            }
            (CurrentProject, Folder(folder)) | (Folder(folder), CurrentProject) => {
                self.site.is_folder[folder]
            }
            (CurrentMode, CurrentMode) | (CurrentProject, CurrentProject) | (Tool(..), Tool(..)) => true,
            _ => return Truth::Maybe,
        })
    }

    fn value<'a>(&'a self, term: &'a Term, facts: &Facts<'a>) -> Value<'a> {
        match term {
            Term::Field(Field::Tool) => Value::Tool(&facts.reading.tool, facts.call.client_tool.as_deref()),
            Term::Field(Field::Agent) => Value::Text(&self.standing.agent),
            Term::Field(Field::Client) => Value::Text(facts.call.client.as_deref().unwrap_or_default()),
            Term::Field(Field::Project) => Value::CurrentProject,
            Term::Field(Field::Mode) => Value::CurrentMode,
            Term::Field(Field::Risk) => Value::Grade(facts.risk),
            Term::Field(Field::ConfirmAt) => Value::Grade(facts.settings.confirm_at),
            Term::Field(Field::Flag(Flag::RiskGate)) => Value::Boolean(facts.settings.risk_gate),
            Term::Field(Field::Flag(Flag::ConfirmUnknown)) => Value::Boolean(facts.settings.confirm_unknown),
            Term::Field(Field::Flag(Flag::Ungraded)) => Value::Boolean(facts.ungraded),
            Term::Field(Field::AllowedTools) | Term::List(_) => Value::Other,
            Term::Argument(path) => argument(facts, path),
            Term::Text(text) => Value::Text(text),
            Term::Number(number) => Value::Number(*number),
            Term::Boolean(truth) => Value::Boolean(*truth),
            Term::Grade(grade) => Value::Grade(*grade),
            Term::Mode(mode) => Value::Mode(*mode),
            Term::Folder(folder) => Value::Folder(*folder),
        }
    }
}

fn argument<'a>(facts: &Facts<'a>, path: &'a [crate::action::Str]) -> Value<'a> {
    let mut names = facts.reading.inner_arguments.iter().chain(path);
    let mut found = names
        .next()
        .filter(|first| *first != RISK_ARGUMENT)
        .and_then(|first| facts.call.args.get(first.as_str()));
    for name in names {
        found = match (found, name.parse::<usize>()) {
            (Some(Json::Object(members)), _) => members.get(name.as_str()),
            (Some(Json::Array(members)), Ok(at)) => members.get(at),
            (None | Some(Json::Null), _) => None,
            (Some(_), _) => return Value::Other,
        };
    }
    found.map_or(Value::Missing, Value::from)
}
