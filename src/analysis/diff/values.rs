//! The agent, the client and a call's arguments as variables. The constants that one is compared with split its values into classes.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::circuit::{Bit, Circuit, Kleene};
use super::world::World;
use crate::action::Str;
use crate::policy::Term;
use crate::syntax::ast::Operator;

/// The name of the variable for the agent. That of an argument starts with [`ARGUMENTS`].
pub const AGENT: &str = "agent";
/// The name of the variable for the client.
pub const CLIENT: &str = "client";
/// The first name of the variable for an argument.
pub const ARGUMENTS: &str = "args";

/// A JSON value, which may be missing.
pub struct Variable {
    /// Its name, and for an argument the path to it.
    pub name: Vec<Str>,
    is_present: Bit,
    is_text: Bit,
    is_number: Bit,
    is_boolean: Bit,
    is_true: Bit,
    texts: BTreeMap<Str, Bit>,
    is_known_text: Bit,
    /// In order: that it is at least a number (`false`), or above it (`true`).
    bounds: Vec<((f64, bool), Bit)>,
    /// That it is a list which holds a constant.
    members: Vec<(Json, Kleene)>,
}

impl Variable {
    fn new(name: Vec<Str>, circuit: &mut Circuit) -> Self {
        let mut is_present = !circuit.yes;
        let [is_text, is_number, is_boolean, _other] = [(); 4].map(|()| circuit.alternative(&mut is_present));
        if name.len() == 1 {
            circuit.require([is_text]);
        }
        Self {
            name,
            is_present,
            is_text,
            is_number,
            is_boolean,
            is_true: circuit.input(),
            texts: BTreeMap::new(),
            is_known_text: !circuit.yes,
            bounds: Vec::new(),
            members: Vec::new(),
        }
    }

    /// That it is this text.
    pub fn is(&mut self, text: &str, circuit: &mut Circuit) -> Bit {
        *self.texts.entry(text.into()).or_insert_with(|| {
            let bit = circuit.alternative(&mut self.is_known_text);
            circuit.require([!bit, self.is_text]);
            bit
        })
    }

    fn reaches(&mut self, bound: (f64, bool), circuit: &mut Circuit) -> Bit {
        let at = self.bounds.partition_point(|(known, _)| *known < bound);
        let above = self.bounds.get(at).copied();
        if let Some((_, bit)) = above.filter(|(known, _)| *known == bound) {
            return bit;
        }
        let bit = circuit.input();
        circuit.require([!bit, at.checked_sub(1).map_or(self.is_number, |below| self.bounds[below].1)]);
        above.into_iter().for_each(|(_, above)| circuit.require([!above, bit]));
        self.bounds.insert(at, (bound, bit));
        bit
    }

    /// How it compares with a constant, for any operator but `!=` and `in`.
    pub fn compare(&mut self, operator: Operator, constant: &Term, circuit: &mut Circuit) -> Option<Kleene> {
        let (fits, holds) = match (constant, operator) {
            (Term::Text(text), Operator::Equal) => (self.is_text, self.is(text, circuit)),
            (Term::Boolean(truth), Operator::Equal) => {
                (self.is_boolean, if *truth { self.is_true } else { !self.is_true })
            }
            (Term::Number(number), _) => {
                let [at_least, above] =
                    [false, true].map(|strictly| self.reaches((*number, strictly), circuit));
                (self.is_number, by_order(operator, !at_least, above, circuit))
            }
            _ => return None,
        };
        let sure = circuit.all([fits, holds]);
        let is_odd = if self.name.len() == 1 { !circuit.yes } else { circuit.all([self.is_present, !fits]) };
        Some(circuit.or_maybe(sure.into(), is_odd))
    }

    /// That it is a list which holds a constant.
    pub fn has(&mut self, constant: &Term, circuit: &mut Circuit) -> Option<Kleene> {
        let member = match constant {
            Term::Text(text) => json!(text.as_str()),
            Term::Number(number) => number_json(*number),
            Term::Boolean(truth) => json!(truth),
            _ => return None,
        };
        if let Some((_, known)) = self.members.iter().find(|(known, _)| *known == member) {
            return Some(*known);
        }
        let (is_scalar, [sure, doubt]) =
            (circuit.any([self.is_text, self.is_number, self.is_boolean]), [(); 2].map(|()| circuit.input()));
        [[!sure, self.is_present], [!sure, !is_scalar], [!doubt, self.is_present], [!is_scalar, doubt]]
            .into_iter()
            .for_each(|fact| circuit.require(fact));
        let truth = circuit.or_maybe(sure.into(), doubt);
        self.members.push((member, truth));
        Some(truth)
    }

    /// A value of its class in the last answer; `None` for a missing argument, or for no agent or client.
    pub fn value(&self, circuit: &Circuit) -> Option<Json> {
        let holds = |bit: &Bit| circuit.holds(*bit);
        if holds(&self.is_text) {
            let known = self.texts.iter().find(|(_, bit)| holds(bit)).map(|(text, _)| text.to_string());
            let fresh = (self.name.len() == 1)
                .then(String::new)
                .into_iter()
                .chain((1..).map(|count| "x".repeat(count)));
            let text = known
                .into_iter()
                .chain(fresh.filter(|text| !self.texts.contains_key(text.as_str())))
                .next()?;
            (self.name.len() > 1 || !text.is_empty()).then(|| json!(text))
        } else if holds(&self.is_number) {
            let reached = self.bounds.partition_point(|(_, bit)| holds(bit));
            let next = self.bounds.get(reached).map(|((next, _), _)| *next);
            Some(number_json(match (reached.checked_sub(1).map(|last| self.bounds[last].0), next) {
                (Some((low, false)), _) => low,
                (Some((low, true)), Some(next)) if low + 1.0 >= next => low.midpoint(next),
                (Some((low, true)), _) => low + 1.0,
                (None, next) => next.map_or(1.0, |next| next - 1.0),
            }))
        } else if holds(&self.is_boolean) {
            Some(json!(holds(&self.is_true)))
        } else {
            let members = self.members.iter().filter(|(_, truth)| holds(&truth.sure));
            holds(&self.is_present).then(|| members.map(|(member, _)| member.clone()).collect())
        }
    }

    /// That it has a type which none of its comparisons expects.
    pub fn is_odd(&self, circuit: &mut Circuit) -> Bit {
        let expected = [(self.is_text, self.texts.is_empty()), (self.is_number, self.bounds.is_empty())];
        let mut fitting: Vec<Bit> =
            expected.iter().filter(|(_, is_unused)| !is_unused).map(|(bit, _)| *bit).collect();
        if fitting.is_empty() {
            fitting.push(if self.members.is_empty() { self.is_boolean } else { self.is_present });
        }
        let fits = circuit.any(fitting);
        circuit.all([self.is_present, !fits])
    }
}

fn number_json(number: f64) -> Json {
    if number.fract() == 0.0 && number.abs() < 1e15 { json!(number as i64) } else { json!(number) }
}

impl World<'_> {
    /// The variable of this name, with the circuit to ask it in.
    pub fn variable(&mut self, name: Vec<Str>) -> (&mut Variable, &mut Circuit) {
        let id = *self.variable_ids.entry(name.clone()).or_insert(self.variables.len());
        if id == self.variables.len() {
            self.variables.push(Variable::new(name, &mut self.circuit));
        }
        (&mut self.variables[id], &mut self.circuit)
    }

    /// That the calling agent has this name.
    pub fn is_agent(&mut self, name: &str) -> Bit {
        let (agent, circuit) = self.variable(vec![AGENT.into()]);
        agent.is(name, circuit)
    }
}

/// That a comparison holds, given whether its left side is below the right one and whether it is above.
pub fn by_order(operator: Operator, below: Bit, above: Bit, circuit: &mut Circuit) -> Bit {
    match operator {
        Operator::Less => below,
        Operator::LessOrEqual => !above,
        Operator::Greater => above,
        Operator::GreaterOrEqual => !below,
        _ => circuit.all([!below, !above]),
    }
}
