//! Checks the types of a condition.

use super::Checker;
use super::names::elements;
use crate::action::{Effect, Grade, RISK_ARGUMENT};
use crate::finding::Span;
use crate::policy::{Condition, Field, Subject, Term};
use crate::syntax::ast::{self, Operator};
use crate::text;

/// Members that the lists within one list may add up to.
const MOST_MEMBERS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Text,
    Number,
    Boolean,
    Grade,
    Mode,
    Folder,
    List,
    /// An argument, whose type is seen only in a call.
    Any,
}

impl Type {
    fn of(term: &Term) -> Self {
        match term {
            Term::Text(_) | Term::Field(Field::Tool | Field::Agent | Field::Client) => Self::Text,
            Term::Number(_) => Self::Number,
            Term::Boolean(_) | Term::Field(Field::Flag(_)) => Self::Boolean,
            Term::Grade(_) | Term::Field(Field::Risk | Field::ConfirmAt) => Self::Grade,
            Term::Mode(_) | Term::Field(Field::Mode) => Self::Mode,
            Term::Folder(_) | Term::Field(Field::Project) => Self::Folder,
            Term::List(_) | Term::Field(Field::AllowedTools) => Self::List,
            Term::Argument(_) => Self::Any,
        }
    }

    fn name(self) -> &'static str {
        ["text", "a number", "true or false", "a grade", "a mode", "a folder", "a list", "an argument"]
            [self as usize]
    }

    fn fits(self, other: Self) -> bool {
        let is_json = |kind| matches!(kind, Self::Text | Self::Number | Self::Boolean | Self::Any);
        self == other && self != Self::List
            || (self == Self::Any || other == Self::Any) && is_json(self) && is_json(other)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn condition(&mut self, condition: &'a ast::Condition, in_floor: bool) -> Option<Condition> {
        // Every part is checked, also after one has failed.
        let mut each = |parts: &'a [ast::Condition]| {
            parts
                .iter()
                .map(|part| self.condition(part, in_floor))
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Option<_>>()
        };
        match &condition.kind {
            ast::ConditionKind::Or(parts) => each(parts).map(Condition::Any),
            ast::ConditionKind::And(parts) => each(parts).map(Condition::All),
            ast::ConditionKind::Not(inner) => {
                Some(Condition::Not(Box::new(self.condition(inner, in_floor)?)))
            }
            ast::ConditionKind::Subject(subject) => self.subject(subject).map(Condition::Subject),
            ast::ConditionKind::Comparison(comparison) => self.comparison(comparison, in_floor),
            ast::ConditionKind::Name(name) => {
                if let Some(effect) = Effect::named(&name.text) {
                    return Some(Condition::Subject(Subject {
                        effects: [effect].into_iter().collect(),
                        parts: Default::default(),
                    }));
                }
                let term = self.name(&name.text, name.span, None, in_floor, 0)?;
                if !Type::of(&term).fits(Type::Boolean) {
                    self.error(
                        "type-mismatch",
                        name.span,
                        format!("`{}` is {}, not true or false", name.text, Type::of(&term).name()),
                        "compare it with `==` or `in`",
                    );
                    return None;
                }
                Some(Condition::Compare(term, Operator::Equal, Term::Boolean(true)))
            }
        }
    }

    fn written(&self, span: Span) -> String {
        text::shortened(span.of(&self.policy.files[self.file].source.text), 60).into_owned()
    }

    fn comparison(&mut self, comparison: &'a ast::Comparison, in_floor: bool) -> Option<Condition> {
        let ast::Comparison { left, operator, right, operator_span } = comparison;
        // A field says what the word on the other side should be.
        let field = |value: &ast::Value| {
            if let ast::ValueKind::Name(name) = &value.kind { Field::named(name) } else { None }
        };
        let is_argument = matches!(&left.kind, ast::ValueKind::Name(name) if name.starts_with("args."));
        let one = self.term(left, field(right).map(Term::Field).as_ref(), in_floor, 0);
        let other = self.term(
            right,
            field(left).map(Term::Field).or(is_argument.then(|| Term::Argument(Vec::new()))).as_ref(),
            in_floor,
            0,
        );
        let (one, other) = (one?, other?);
        let (kind, is_in) = (Type::of(&one), *operator == Operator::In);
        let odd = match &other {
            Term::List(members) if is_in => members.iter().map(Type::of).find(|member| !kind.fits(*member)),
            Term::Field(Field::AllowedTools) if is_in => {
                Some(Type::Text).filter(|member| !kind.fits(*member))
            }
            Term::Argument(_) if is_in => Some(Type::Any).filter(|member| !kind.fits(*member)),
            _ if is_in => {
                self.error(
                    "type-mismatch",
                    right.span,
                    format!(
                        "`in` needs a list, and `{}` is {}",
                        self.written(right.span),
                        Type::of(&other).name()
                    ),
                    "use `==`, or put it in [brackets]",
                );
                return None;
            }
            other => Some(Type::of(other)).filter(|other| !kind.fits(*other)),
        };
        if let Some(odd) = odd {
            let help = match (kind, odd) {
                (_, Type::List) => "to look in a list, use `in`".into(),
                (Type::Grade, _) => {
                    format!("a grade is {}, with no quotes", text::one_of(Grade::ALL.map(Grade::name)))
                }
                (Type::Mode, _) => {
                    format!("a mode is {}, with no quotes", text::one_of(self.policy.mode_names().take(8)))
                }
                _ => "both sides must have one type; text goes in quotes".into(),
            };
            let message = format!(
                "`{}` is {}, but `{}` {} {}",
                self.written(left.span),
                kind.name(),
                self.written(right.span),
                if is_in { "holds" } else { "is" },
                odd.name()
            );
            self.error("type-mismatch", right.span, message, help);
            return None;
        }
        let unordered = [kind, Type::of(&other)]
            .into_iter()
            .find(|kind| !matches!(kind, Type::Number | Type::Grade | Type::Any));
        if let Some(unordered) =
            unordered.filter(|_| !matches!(operator, Operator::Equal | Operator::NotEqual | Operator::In))
        {
            self.error(
                "type-mismatch",
                *operator_span,
                format!("`{}` cannot order {}", operator.symbol(), unordered.name()),
                "only numbers and grades have an order; use `==`, `!=` or `in`",
            );
            return None;
        }
        let is_turned = matches!(operator, Operator::Equal | Operator::NotEqual)
            && matches!(other, Term::Field(_))
            && !matches!(one, Term::Field(_));
        Some(if is_turned {
            Condition::Compare(other, *operator, one)
        } else {
            Condition::Compare(one, *operator, other)
        })
    }

    /// A side of a comparison. `beside` is the field or argument on the other side.
    fn term(
        &mut self,
        value: &'a ast::Value,
        beside: Option<&Term>,
        in_floor: bool,
        depth: usize,
    ) -> Option<Term> {
        Some(match (&value.kind, beside) {
            (ast::ValueKind::Text(folder), Some(Term::Field(Field::Project))) => {
                if self.folders(folder, value.span).iter().any(|pattern| !pattern.rest.is_empty())
                    || folder.contains('{')
                {
                    self.error(
                        "bad-pattern",
                        value.span,
                        format!("`{folder}` is not one folder"),
                        format!("for a pattern, use a block: `project \"{folder}\" {{ ... }}`"),
                    );
                }
                self.policy.folders.push(folder.clone());
                Term::Folder(self.policy.folders.len() - 1)
            }
            (ast::ValueKind::Text(tool), Some(Term::Field(Field::Tool | Field::AllowedTools))) => {
                Term::Text(self.policy.catalog.own_tool_name(tool).into())
            }
            (ast::ValueKind::Text(text), _) => Term::Text(text.as_str().into()),
            (ast::ValueKind::Number(number), _) => Term::Number(number.as_f64()?),
            (ast::ValueKind::Boolean(truth), _) => Term::Boolean(*truth),
            (ast::ValueKind::Name(name), _) => self.name(name, value.span, beside, in_floor, depth)?,
            (ast::ValueKind::List(_), _) => {
                let (mut members, mut is_sound) = (Vec::new(), true);
                for element in elements(value) {
                    match self.term(element, beside, in_floor, depth) {
                        Some(Term::List(inner)) => members.extend(inner),
                        Some(member) => members.push(member),
                        None if depth > 0 => return None,
                        None => is_sound = false,
                    }
                    if members.len() > MOST_MEMBERS {
                        self.error(
                            "let-cycle",
                            value.span,
                            format!("this list has more than {MOST_MEMBERS} members"),
                            "make it shorter",
                        );
                        return None;
                    }
                }
                is_sound.then_some(Term::List(members))?
            }
        })
    }

    fn name(
        &mut self,
        name: &str,
        span: Span,
        beside: Option<&Term>,
        in_floor: bool,
        depth: usize,
    ) -> Option<Term> {
        if let Some(path) = name.strip_prefix("args.") {
            if path.split('.').next() == Some(RISK_ARGUMENT) {
                self.error(
                    "security-risk-argument",
                    span,
                    format!("`{name}` is taken out of the arguments before any rule sees them"),
                    "a model's grade can only tighten: read it as `risk`, in a floor",
                );
                return None;
            }
            return Some(Term::Argument(path.split('.').map(Into::into).collect()));
        } else if let Some(field) = Field::named(name) {
            if field.is_for_floors() && !in_floor {
                self.error(
                    "floor-only-field",
                    span,
                    format!("`{name}` can be read only in a floor"),
                    "move the rule into `floor { ... }`, where it may `ask` or `deny`",
                );
                return None;
            }
            return Some(Term::Field(field));
        } else if let Some((file, statement)) = self.find_let(name) {
            if self.is_cycle(name, span, depth, false) {
                return None;
            }
            let user = std::mem::replace(&mut self.file, file);
            let term = self.term(&statement.value, beside, in_floor, depth + 1);
            self.file = user;
            return term;
        }
        let known = self.policy.mode(name).map(Term::Mode).or_else(|| Grade::named(name).map(Term::Grade));
        let word = ast::Name { text: name.to_owned(), span };
        match beside.map(Type::of) {
            _ if known.is_some() => {}
            Some(Type::Grade) => drop(self.grade(&word)),
            Some(Type::Mode) => self.unknown_mode("unknown-mode", "mode", &word, None),
            Some(_) => {
                self.unknown_name("unknown-name", "name", name, span, &Field::ALL.map(|(name, _)| name))
            }
            None => self.unknown_name(
                "unknown-field",
                "field",
                name,
                span,
                &[Field::ALL.map(|(name, _)| name), Effect::ALL.map(Effect::name)].concat(),
            ),
        }
        known
    }
}
