//! The values of variables, and what `${name...}` makes of them.

use smallvec::SmallVec;

use super::arithmetic::position;
use super::assign::Assigned;
use super::run::{STEP_BYTES, Shell};
use super::tree::{Operation, Part, Word, name_length};
use super::world::World;
use crate::action::catalog::VARIABLES;
use crate::action::value::{Unknown, Value, either};
use crate::action::wildcard;
use crate::finding::Span;

/// Bytes of a value, and of a pattern, that are trimmed here. The work grows with the cube of it.
const MOST_TRIMMED: usize = 256;

/// Whether a variable is named like a key, a token or a password.
pub(in crate::action) fn is_secret_name(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    !VARIABLES.not_secret.iter().any(|pattern| wildcard::star(pattern, &upper))
        && upper
            .split('_')
            .any(|word| VARIABLES.secret_words.iter().any(|pattern| wildcard::star(pattern, word)))
}

impl Shell<'_, '_> {
    /// The elements of a variable.
    pub(super) fn variable(&mut self, name: &str, world: &World) -> SmallVec<[Value; 1]> {
        let position = name.parse::<usize>().ok().filter(|position| *position > 0);
        let key = if position.is_some() || name == "*" { "@" } else { name };
        let variable = world.variable(key);
        let values = variable.iter().flat_map(|variable| &variable.values);
        if !self.reader.step(values.map(|value| 16 + value.prefix().len()).sum::<usize>() / STEP_BYTES) {
            return [Value::unknown()].into();
        }
        let value = match (variable, position) {
            (Some(variable), None) => return variable.values.clone(),
            (Some(arguments), Some(position)) => {
                match arguments.values.iter().take(position).find(|argument| !argument.is_one()) {
                    Some(many) if arguments.values.len() == 1 => many.taken(false),
                    Some(_) => Value::unknown(),
                    None => arguments.values.get(position - 1).cloned().unwrap_or_else(|| "".into()),
                }
            }
            (None, _) => match (name, &world.folder) {
                ("HOME", _) => self.reader.around.place.home.as_str().into(),
                ("PWD", Some(folder)) => (**folder).into(),
                ("@" | "*", _) => Value::unknown().taken(true),
                _ if VARIABLES.plain.iter().any(|plain| plain == name) => Value::plain(),
                _ => Value::Unknown(Unknown { secret: is_secret_name(name), ..Unknown::default() }),
            },
        };
        [value].into()
    }

    pub(super) fn operation(
        &mut self,
        name: &str,
        values: SmallVec<[Value; 1]>,
        operation: &Operation,
        span: Span,
        world: &mut World,
    ) -> Value {
        let index = operation.index.as_ref();
        let is_all = matches!(index.map_or(Some(name), Word::literal), Some("@" | "*"));
        if let Some(index) = index.filter(|_| !is_all) {
            self.subscript(index, index.span, world);
        }
        if matches!(operation.operator, ":" | "@")
            || operation.operator.ends_with('=') && name_length(name) == 0
        {
            self.may_abort(world);
        }
        // An unknown element before it may be missing, or be several.
        let at = index
            .map_or(Some(0), position)
            .filter(|at| !is_all && values.iter().take(*at).all(|it| it.text().is_some()));
        let value = match at.and_then(|at| values.get(at)) {
            Some(value) => value.clone(),
            None => values.into_iter().reduce(either).unwrap_or_else(Value::unknown).taken(is_all),
        };
        let operand = match operation.operator {
            ":" => self.compute(&operation.operand, operation.operand.span, world),
            _ => self.single(&operation.operand, world),
        };
        self.reader.output_doubts += usize::from(operation.operator.ends_with('?'));
        let is_set = value.text().is_some_and(|text| !text.is_empty());
        match (operation.operator, value.text(), operand.text()) {
            ("keys", ..) if world.variable(name).is_some_and(|it| it.is_keyed) => {
                Value::unknown().taken(true)
            }
            ("length" | "keys", ..) => Value::plain(),
            ("" | ":?" | "?", ..) => value,
            (":-" | "-" | ":=" | "=", ..) if is_set => value,
            (":+" | "+", ..) => operand.taken(false),
            ("#" | "##" | "%" | "%%", Some(text), Some(glob))
                if operation.operand.parts.iter().all(
                    |part| matches!(part, Part::Text { text, quoted } if !quoted || !wildcard::is_glob(text)),
                ) && !glob.contains('(')
                    && text.len().max(glob.len()) <= MOST_TRIMMED =>
            {
                self.reader.step(text.len() * text.len() * glob.len() / (STEP_BYTES * STEP_BYTES / 16));
                trimmed(text, glob, operation.operator).into()
            }
            (operator, ..) => {
                let unknown =
                    Value::Unknown(Unknown { plain: false, ..value.blurred().joined(&operand.blurred()) });
                if operator.ends_with('=') {
                    self.assign(name, Assigned::One(unknown.clone()), span, world);
                }
                unknown
            }
        }
    }
}

/// `${text#glob}` and its kin.
fn trimmed<'t>(text: &'t str, glob: &str, operator: &str) -> &'t str {
    let cuts = || text.char_indices().map(|(at, _)| at).chain([text.len()]).map(|at| text.split_at(at));
    let found = match operator {
        "#" => cuts().find(|(start, _)| wildcard::glob(glob, start, false)).map(|(_, rest)| rest),
        "##" => cuts().rfind(|(start, _)| wildcard::glob(glob, start, false)).map(|(_, rest)| rest),
        "%" => cuts().rfind(|(_, end)| wildcard::glob(glob, end, false)).map(|(rest, _)| rest),
        _ => cuts().find(|(_, end)| wildcard::glob(glob, end, false)).map(|(rest, _)| rest),
    };
    found.unwrap_or(text)
}
