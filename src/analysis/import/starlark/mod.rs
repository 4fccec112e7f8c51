//! Runs the plain part of Starlark: strings, lists, variables, `+`, `for`, and calls that stand alone.
//!
//! Anything else is refused, since code that is skipped could hold a rule.

use rustc_hash::FxHashMap;

use self::tokens::{Kind, Line, Token};
use super::Unreadable;
use crate::finding::Span;
use crate::{limits, text};

mod tokens;

const HELP: &str =
    "apx reads calls, strings, lists, variables, `+` and `for`; write these rules out in such terms";

#[derive(Clone)]
pub(super) enum Value {
    Text(String),
    List(Vec<Value>),
}

/// A call that the program makes.
pub(super) struct Call {
    pub function: String,
    pub span: Span,
    /// Each with its keyword, if it has one.
    pub arguments: Vec<(Option<String>, Value)>,
}

/// The calls of a program, in the order that it makes them.
pub(super) fn calls(text: &str) -> Result<Vec<Call>, Unreadable> {
    let mut program = Program { text, variables: FxHashMap::default(), calls: Vec::new(), spent: 0 };
    program.block(&tokens::lines(text)?, 0)?;
    Ok(program.calls)
}

pub(super) fn refusal(span: Span, message: impl Into<String>) -> Unreadable {
    Unreadable { span, message: message.into(), help: HELP }
}

impl Value {
    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len() + 1,
            Self::List(members) => members.iter().map(Self::size).sum::<usize>() + 1,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::List(members) => members.iter().map(Self::depth).max().unwrap_or_default() + 1,
        }
    }
}

/// The tokens that are left of a line, and the place of its last.
struct Rest<'a> {
    tokens: &'a [Token],
    end: Span,
}

impl<'a> Rest<'a> {
    fn span(&self) -> Span {
        self.tokens.first().map_or(self.end, |token| token.span)
    }

    fn take(&mut self, kind: &Kind) -> bool {
        let is_next = self.tokens.first().is_some_and(|token| token.kind == *kind);
        is_next && self.tokens.split_off_first().is_some()
    }

    fn mark(&mut self, mark: char) -> bool {
        self.take(&Kind::Mark(mark))
    }

    /// A name, if `mark` follows it. Both are taken.
    fn name_before(&mut self, mark: char) -> Option<&'a str> {
        match self.tokens {
            [Token { kind: Kind::Name(name), .. }, next, rest @ ..] if next.kind == Kind::Mark(mark) => {
                self.tokens = rest;
                Some(name)
            }
            _ => None,
        }
    }
}

struct Program<'a> {
    text: &'a str,
    variables: FxHashMap<String, Value>,
    calls: Vec<Call>,
    /// Statements run and bytes of values made.
    spent: usize,
}

impl Program<'_> {
    fn unexpected(&self, rest: &Rest<'_>) -> Unreadable {
        let word = text::shortened(rest.span().of(self.text), 40);
        let place = if rest.tokens.is_empty() { "what ends with " } else { "" };
        refusal(rest.span(), format!("cannot follow {place}`{word}` here, and it might hide a `forbidden`"))
    }

    fn spend(&mut self, amount: usize, span: Span) -> Result<(), Unreadable> {
        self.spent += amount;
        if self.spent > limits::FILE_BYTES {
            Err(refusal(span, "the program does too much work"))
        } else {
            Ok(())
        }
    }

    fn block(&mut self, mut lines: &[Line], depth: usize) -> Result<(), Unreadable> {
        while let Some(line) = lines.split_off_first() {
            let (body, after) =
                lines.split_at(lines.iter().take_while(|next| next.indent > line.indent).count());
            lines = after;
            let end = line.tokens.last().map(|token| token.span).unwrap_or_default();
            self.spend(body.len(), end)?;
            self.statement(Rest { tokens: &line.tokens, end }, body, depth)?;
        }
        Ok(())
    }

    fn statement(&mut self, mut rest: Rest<'_>, body: &[Line], depth: usize) -> Result<(), Unreadable> {
        let span = rest.span();
        self.spend(rest.tokens.len(), span)?;
        if depth < limits::NESTING && rest.take(&Kind::Name("for".into())) {
            return self.each(rest, body, depth + 1);
        }
        if let Some(name) = rest.name_before('=') {
            let value = self.sum(&mut rest, 0)?;
            self.variables.insert(name.into(), value);
        } else if let Some(function) = rest.name_before('(') {
            let arguments = self.members(&mut rest, ')', |program, rest| {
                Ok((rest.name_before('=').map(str::to_owned), program.sum(rest, 0)?))
            })?;
            self.calls.push(Call { function: function.into(), span, arguments });
        } else if matches!(rest.tokens, [Token { kind: Kind::Text(_), .. }]) {
            rest.tokens = &[];
        }
        match body.first().and_then(|line| line.tokens.first()) {
            _ if !rest.tokens.is_empty() => Err(self.unexpected(&rest)),
            Some(token) => Err(refusal(token.span, "this line is indented, but is in no loop")),
            None => Ok(()),
        }
    }

    /// A `for` loop, from after its keyword.
    fn each(&mut self, mut rest: Rest<'_>, body: &[Line], depth: usize) -> Result<(), Unreadable> {
        let (span, mut names) = (rest.span(), Vec::new());
        while let Some(name) = rest.name_before(',') {
            names.push(name);
        }
        match rest.tokens {
            [Token { kind: Kind::Name(name), .. }, next, after @ ..]
                if next.kind == Kind::Name("in".into()) =>
            {
                names.push(name);
                rest.tokens = after;
            }
            _ => return Err(self.unexpected(&rest)),
        }
        let (Value::List(turns), true) = (self.sum(&mut rest, 0)?, rest.mark(':')) else {
            return Err(self.unexpected(&rest));
        };
        for turn in turns {
            let values = match turn {
                turn if names.len() == 1 => vec![turn],
                Value::List(values) if values.len() == names.len() => values,
                _ => {
                    return Err(refusal(span, format!("the loop needs {} values in each turn", names.len())));
                }
            };
            self.variables.extend(names.iter().map(|name| (*name).to_owned()).zip(values));
            match rest.tokens {
                [] => self.block(body, depth)?,
                tokens => self.statement(Rest { tokens, ..rest }, body, depth)?,
            }
        }
        Ok(())
    }

    /// What stands between commas, up to the closing bracket.
    fn members<T>(
        &mut self,
        rest: &mut Rest<'_>,
        close: char,
        mut member: impl FnMut(&mut Self, &mut Rest<'_>) -> Result<T, Unreadable>,
    ) -> Result<Vec<T>, Unreadable> {
        let mut members = Vec::new();
        while !rest.mark(close) {
            members.push(member(self, rest)?);
            if !rest.mark(',') {
                return if rest.mark(close) { Ok(members) } else { Err(self.unexpected(rest)) };
            }
        }
        Ok(members)
    }

    fn sum(&mut self, rest: &mut Rest<'_>, depth: usize) -> Result<Value, Unreadable> {
        let mut sum = self.term(rest, depth)?;
        while rest.mark('+') {
            let span = rest.span();
            match (&mut sum, self.term(rest, depth)?) {
                (Value::Text(text), Value::Text(more)) => text.push_str(&more),
                (Value::List(members), Value::List(more)) => members.extend(more),
                _ => return Err(refusal(span, "a string and a list cannot be added")),
            }
        }
        Ok(sum)
    }

    fn term(&mut self, rest: &mut Rest<'_>, depth: usize) -> Result<Value, Unreadable> {
        let (span, whole) = (rest.span(), rest.tokens);
        let too_deep = || refusal(span, format!("lists are nested more than {} deep", limits::NESTING));
        let value = match rest.tokens.split_off_first().map(|token| &token.kind) {
            Some(Kind::Text(text)) => Value::Text(text.clone()),
            Some(Kind::Name(name)) if let Some(value) = self.variables.get(name) => value.clone(),
            Some(Kind::Mark('[' | '(')) if depth > limits::NESTING => return Err(too_deep()),
            Some(Kind::Mark(open @ ('[' | '('))) => {
                let close = if *open == '[' { ']' } else { ')' };
                let mut members = self.members(rest, close, |program, rest| program.sum(rest, depth + 1))?;
                let last = whole.len().checked_sub(rest.tokens.len() + 2).and_then(|at| whole.get(at));
                // One value in round brackets is a tuple only with a comma after it.
                let is_group = close == ')'
                    && members.len() == 1
                    && last.is_some_and(|last| last.kind != Kind::Mark(','));
                members.pop_if(|_| is_group).unwrap_or(Value::List(members))
            }
            _ => return Err(self.unexpected(&Rest { tokens: whole, ..*rest })),
        };
        self.spend(value.size(), span)?;
        if value.depth() > limits::NESTING { Err(too_deep()) } else { Ok(value) }
    }
}
