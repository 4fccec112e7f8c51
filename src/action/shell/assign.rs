//! What an assignment gives its variable, and what giving it sets off.

use smallvec::SmallVec;

use super::arithmetic::sum_text;
use super::run::Shell;
use super::tree::{Assignee, Part, Word};
use super::world::{MOST_NAMES, World};
use crate::action::Str;
use crate::action::value::{Argument, MOST_FOLLOWED_BYTES, Value, either};
use crate::finding::Span;

/// Variables of the shell that take what is assigned to them for arithmetic.
const NUMERIC: [&str; 6] = ["BASHPID", "HISTCMD", "OPTIND", "RANDOM", "SECONDS", "SRANDOM"];

/// The right side of an assignment.
#[derive(Clone)]
pub(super) enum Assigned {
    /// For an array, that is its first element.
    One(Value),
    /// All the elements of an array.
    All(SmallVec<[Value; 1]>),
}

impl Shell<'_, '_> {
    pub(super) fn assign(&mut self, name: &str, assigned: Assigned, span: Span, world: &mut World) {
        if !self.reader.step(world.variables().len() / 16) {
            return;
        }
        let values = match &assigned {
            Assigned::One(value) => std::slice::from_ref(value),
            Assigned::All(values) => values,
        };
        if NUMERIC.contains(&name) {
            values.iter().for_each(|value| self.check_sum(sum_text(value), span, world));
        }
        // The prompt of `set -x` is expanded before each command, and an alias stands for any.
        let expands = |value: &Value| value.text().is_none_or(|text| text.contains(['$', '`', '\\']));
        if name == "BASH_ALIASES" || name == "PS4" && values.iter().any(expands) {
            self.reader.unknown_program(&Argument::new(Value::unknown(), span), self.wrapper);
        }
        if name == "DIRSTACK" {
            world.scope_mut().pushed.clear();
        }
        if world.is_fixed(name) {
            self.may_abort(world);
        }
        match assigned {
            Assigned::One(value) => world.set(name, value),
            Assigned::All(values) => world.set_all(name, values),
        }
        if world.variables().len() > MOST_NAMES {
            self.reader.refuse(|| format!("the command sets more than {MOST_NAMES} variables"));
        }
    }

    /// The same as [`Self::assigned`] for a word of `export` and its kin, where braces expand and `+=` may start afresh.
    pub(super) fn declared(&mut self, word: &Word, assignee: &Assignee, world: &mut World) -> Assigned {
        let has_braces = word
            .parts
            .iter()
            .any(|part| matches!(part, Part::Text { text, quoted: false } if text.contains('{')));
        match self.assigned(word, assignee, world) {
            Assigned::One(value) if has_braces || assignee.appends => Assigned::One(value.taken(false)),
            Assigned::All(values) if assignee.appends => any_of(values),
            assigned => assigned,
        }
    }

    pub(super) fn assigned(&mut self, word: &Word, assignee: &Assignee, world: &mut World) -> Assigned {
        if let Some(index) = &assignee.index {
            self.subscript(index, word.span, world);
        }
        if let Some(elements) = &assignee.elements {
            return self.elements(elements, assignee, world);
        }
        let value = self.single(word, world);
        if assignee.index.is_none() && !assignee.appends {
            return Assigned::One(value);
        }
        let earlier = self.variable(&assignee.name, world);
        match (earlier.as_slice(), value.text()) {
            _ if assignee.index.is_some() => any_of(earlier.into_iter().chain([value])),
            ([Value::Text(text)], Some(more)) if text.len() < MOST_FOLLOWED_BYTES => {
                Assigned::One(Value::Text(text.clone() + more))
            }
            _ => Assigned::One(earlier.into_iter().fold(value, either).taken(false)),
        }
    }

    fn elements(&mut self, elements: &[Word], assignee: &Assignee, world: &mut World) -> Assigned {
        let mut values = Vec::new();
        for element in elements {
            let first = values.len();
            self.expand(element, world, &mut values);
            // Unlike in an argument, `name=~` stays as it is here.
            if matches!(element.parts.first(), Some(Part::Text { text, .. }) if text.contains("=~")) {
                values[first..].iter_mut().for_each(|it| it.value = it.value.taken(false));
            }
        }
        let keyed = values.iter().filter(|value| value.value.prefix().starts_with('['));
        let keyed: Vec<_> = keyed.map(|value| (Str::from(sum_text(&value.value)), value.span)).collect();
        keyed.iter().for_each(|(key, span)| self.check_sum(key, *span, world));
        if !keyed.is_empty() {
            self.may_abort(world);
            return any_of([]);
        }
        let earlier = if assignee.appends { self.variable(&assignee.name, world) } else { SmallVec::new() };
        Assigned::All(earlier.into_iter().chain(values.into_iter().map(|value| value.value)).collect())
    }
}

/// An array of any number of these, in any order.
fn any_of(values: impl IntoIterator<Item = Value>) -> Assigned {
    Assigned::All([values.into_iter().reduce(either).unwrap_or_else(Value::unknown).taken(true)].into())
}
