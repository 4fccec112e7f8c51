//! Turns what the grammar matched into statements.

use super::ast::{
    Argument, Comparison, Condition, ConditionKind, Expectation, Header, Let, Name, Operator, Outcome,
    Pattern, Rule, Subject, SubjectKind, Text, Use, Value, ValueKind,
};
use super::faults::{Fault, Faults};
use super::grammar::Rule as Part;
use super::literal;
use crate::finding::Span;

pub(super) type Pair<'a> = pest::iterators::Pair<'a, Part>;

/// One statement, before it is known which block it stands in.
pub(super) enum Statement {
    Use(Use),
    Let(Let),
    Rule(Rule),
    Autonomy(Name),
    Expectation(Box<Expectation>),
    /// A header and its `{`.
    Block(Header),
    /// `test`, its title and its `{`.
    Test(Text),
    Close,
}

/// Reads the pairs of a parse that began at `offset` in `text`. A method returns nothing when a literal has
/// a fault, and goes through all of a list first so that each bad literal is reported.
pub(super) struct Builder<'a> {
    pub(super) text: &'a str,
    pub(super) offset: usize,
    pub(super) faults: &'a mut Faults,
}

/// The children of a pair that mean something.
fn parts(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    pair.into_inner().filter(|part| {
        !matches!(part.as_rule(), Part::comment | Part::equals | Part::open | Part::close_list)
    })
}

fn only(pair: Pair<'_>) -> Option<Pair<'_>> {
    parts(pair).next()
}

/// Every value, if none is missing. Unlike `collect`, it never stops early.
fn all<T>(values: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    // Most lists have one member.
    let (mut whole, mut all) = (true, Vec::with_capacity(1));
    values.inspect(|value| whole &= value.is_some()).flatten().for_each(|value| all.push(value));
    whole.then_some(all)
}

/// One condition as itself, and more as a chain.
fn chain(mut links: Vec<Condition>, kind: fn(Vec<Condition>) -> ConditionKind) -> Option<Condition> {
    let span = Span { start: links.first()?.span.start, end: links.last()?.span.end };
    if links.len() == 1 { links.pop() } else { Some(Condition { kind: kind(links), span }) }
}

impl Builder<'_> {
    /// The statement, or nothing and at least one fault: a statement is never dropped in silence.
    pub(super) fn statement(&mut self, pair: Pair<'_>) -> Option<Statement> {
        let (span, before) = (self.span(&pair), self.faults.count());
        let statement = self.any_statement(pair, span);
        if statement.is_none() && self.faults.count() == before {
            self.faults.push(Fault::unreadable(span, self.text));
        }
        statement
    }

    fn any_statement(&mut self, pair: Pair<'_>, span: Span) -> Option<Statement> {
        Some(match pair.as_rule() {
            Part::rule => Statement::Rule(self.rule(pair, span)?),
            Part::use_file => Statement::Use(Use { path: self.string(&only(pair)?)?, span }),
            Part::binding => {
                let mut parts = parts(pair);
                let name = self.name(&parts.next()?)?;
                Statement::Let(Let { name, value: self.value(parts.next()?)?, span })
            }
            Part::mode => {
                let mut parts = parts(pair).peekable();
                let strict = parts.next_if(|part| part.as_rule() == Part::strict).is_some();
                let name = self.name(&parts.next()?)?;
                let extends = parts.next().and_then(|parent| self.name(&parent));
                Statement::Block(Header::Mode { strict, name, extends })
            }
            Part::floor => Statement::Block(Header::Floor),
            Part::agent => Statement::Block(Header::Agent(self.name(&only(pair)?)?)),
            Part::project => Statement::Block(Header::Project(self.string(&only(pair)?)?)),
            Part::test => Statement::Test(self.string(&only(pair)?)?),
            Part::autonomy => Statement::Autonomy(self.name(&only(pair)?)?),
            Part::expectation => Statement::Expectation(Box::new(self.expectation(pair, span)?)),
            Part::close => Statement::Close,
            _ => return None,
        })
    }

    fn rule(&mut self, pair: Pair<'_>, span: Span) -> Option<Rule> {
        let mut parts = parts(pair).peekable();
        let default = parts.next_if(|part| part.as_rule() == Part::default).is_some();
        let word = parts.next()?;
        let outcome = match word.as_str() {
            "allow" => Outcome::Allow,
            "ask" => Outcome::Ask,
            "deny" => Outcome::Deny,
            _ => Outcome::Grade(self.name(&parts.next()?)?),
        };
        let subject = self.subject(parts.next()?)?;
        let (mut when, mut unless, mut because) = (None, None, None);
        for clause in parts {
            match clause.as_rule() {
                Part::when => when = Some(Box::new(self.condition(only(clause)?)?)),
                Part::unless => unless = Some(Box::new(self.condition(only(clause)?)?)),
                _ => because = Some(self.string(&only(clause)?)?),
            }
        }
        Some(Rule { default, outcome, outcome_span: self.span(&word), subject, when, unless, because, span })
    }

    fn subject(&mut self, pair: Pair<'_>) -> Option<Subject> {
        let span = self.span(&pair);
        let mut parts = parts(pair).peekable();
        let first = parts.next()?;
        let kind = match first.as_str() {
            "any" => SubjectKind::Any,
            "run" => SubjectKind::Run,
            "tool" => SubjectKind::Tool,
            "path" => SubjectKind::Path,
            _ => {
                let mut effects = vec![self.name(&first)?];
                while let Some(effect) = parts.next_if(|part| part.as_rule() == Part::effect) {
                    effects.push(self.name(&effect)?);
                }
                SubjectKind::Effects(effects)
            }
        };
        let patterns = all(parts.map(|pattern| match pattern.as_rule() {
            Part::string => self.string(&pattern).map(Pattern::Text),
            _ => self.name(&pattern).map(Pattern::Name),
        }))?;
        Some(Subject { kind, patterns, span })
    }

    fn condition(&mut self, pair: Pair<'_>) -> Option<Condition> {
        let (mut alternatives, mut terms) = (Vec::new(), Vec::new());
        for part in parts(pair) {
            match part.as_rule() {
                Part::or => alternatives.push(chain(std::mem::take(&mut terms), ConditionKind::And)?),
                _ => terms.push(self.term(part)?),
            }
        }
        alternatives.push(chain(terms, ConditionKind::And)?);
        chain(alternatives, ConditionKind::Or)
    }

    fn term(&mut self, pair: Pair<'_>) -> Option<Condition> {
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Part::negation => ConditionKind::Not(Box::new(self.term(only(pair)?)?)),
            Part::group => self.condition(only(pair)?)?.kind,
            Part::comparison => {
                let mut parts = parts(pair);
                let (left, symbol, right) = (parts.next()?, parts.next()?, parts.next()?);
                ConditionKind::Comparison(Box::new(Comparison {
                    left: self.value(left)?,
                    operator: Operator::ALL
                        .into_iter()
                        .find(|operator| operator.symbol() == symbol.as_str())?,
                    operator_span: self.span(&symbol),
                    right: self.value(right)?,
                }))
            }
            Part::subject => match self.subject(pair)? {
                Subject { kind: SubjectKind::Effects(mut names), patterns, .. }
                    if names.len() == 1 && patterns.is_empty() =>
                {
                    ConditionKind::Name(names.pop()?)
                }
                subject => ConditionKind::Subject(subject),
            },
            _ => ConditionKind::Name(self.name(&pair)?),
        };
        Some(Condition { kind, span })
    }

    fn value(&mut self, pair: Pair<'_>) -> Option<Value> {
        let span = self.span(&pair);
        let kind = match (pair.as_rule(), pair.as_str()) {
            (Part::list, _) => ValueKind::List(all(parts(pair).map(|part| self.value(part)))?),
            (Part::string, _) => ValueKind::Text(self.literal(literal::string, span)?),
            (Part::number, _) => ValueKind::Number(self.literal(literal::number, span)?),
            (_, "true") => ValueKind::Boolean(true),
            (_, "false") => ValueKind::Boolean(false),
            (_, name) => ValueKind::Name(name.to_owned()),
        };
        Some(Value { kind, span })
    }

    fn expectation(&mut self, pair: Pair<'_>, span: Span) -> Option<Expectation> {
        let mut parts = parts(pair);
        let (verdict, tool, argument) =
            (self.name(&parts.next()?)?, self.name(&parts.next()?)?, parts.next()?);
        let argument = if argument.as_rule() == Part::json {
            let span = self.span(&argument);
            Argument::Json { value: self.literal(literal::json, span)?, span }
        } else {
            Argument::Text(self.string(&argument)?)
        };
        let (mut mode, mut agent, mut project, mut graded) = (None, None, None, None);
        for clause in parts {
            match (clause.as_rule(), only(clause)?) {
                (Part::in_mode, name) => mode = Some(self.name(&name)?),
                (Part::as_agent, name) => agent = Some(self.name(&name)?),
                (Part::at_project, folder) => project = Some(self.string(&folder)?),
                (_, level) => graded = Some(self.name(&level)?),
            }
        }
        Some(Expectation { verdict, tool, argument, mode, agent, project, graded, span })
    }

    fn name(&mut self, pair: &Pair<'_>) -> Option<Name> {
        match pair.as_rule() {
            Part::string => self.string(pair).map(|Text { value, span }| Name { text: value, span }),
            _ => Some(Name { text: pair.as_str().to_owned(), span: self.span(pair) }),
        }
    }

    fn string(&mut self, pair: &Pair<'_>) -> Option<Text> {
        let span = self.span(pair);
        Some(Text { value: self.literal(literal::string, span)?, span })
    }

    fn literal<T>(&mut self, read: fn(Span, &str) -> Result<T, Fault>, span: Span) -> Option<T> {
        read(span, self.text).map_err(|fault| self.faults.push(fault)).ok()
    }

    pub(super) fn span(&self, pair: &Pair<'_>) -> Span {
        let span = pair.as_span();
        Span { start: self.offset + span.start(), end: self.offset + span.end() }
    }
}
