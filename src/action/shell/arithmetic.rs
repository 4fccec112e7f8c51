//! Arithmetic. Its result is only ever a number, but the shell takes the value of each name in it for more
//! arithmetic, in which an index runs commands.

use super::run::{STEP_BYTES, Shell};
use super::tree::{Part, Word, name_length};
use super::world::{MOST_NAMES, World};
use crate::action::Str;
use crate::action::value::{Unknown, Value, either};
use crate::finding::Span;

/// Stands in a sum for an unknown number or name. No text can spell it.
const PLAIN: &str = "\0";
/// Variables that the shell fills with text of the line's choosing, as it does most that start with `BASH_`.
const ECHOES: [&str; 7] = ["_", "DIRSTACK", "FUNCNAME", "OLDPWD", "OPTARG", "PWD", "READLINE_LINE"];

impl Shell<'_, '_> {
    pub(super) fn compute(&mut self, sum: &Word, span: Span, world: &mut World) -> Value {
        let mut text = Str::default();
        for part in &sum.parts {
            match part {
                Part::Text { text: more, .. } => text.push_str(more),
                // A variable from outside the line is the user's own, but may be empty.
                Part::Variable { name, operation: None, .. }
                    if world.variable(name).is_none() && name_length(name) > 0 && !is_echo(name) =>
                {
                    self.may_abort(world);
                    text.push_str(PLAIN);
                }
                part => {
                    self.values(part, span, world).0.iter().for_each(|value| text.push_str(sum_text(value)))
                }
            }
        }
        self.check_sum(&text, span, world);
        Value::plain()
    }

    /// Follows the index of an array, which may be out of range.
    pub(super) fn subscript(&mut self, index: &Word, span: Span, world: &mut World) {
        if position(index).is_none() {
            self.may_abort(world);
            self.compute(index, span, world);
        }
    }

    /// Follows the text of arithmetic, or of a name with an index.
    pub(super) fn check_sum(&mut self, text: &str, span: Span, world: &mut World) {
        let (mut texts, mut seen, mut assigned) = (vec![Str::from(text)], Vec::new(), Vec::new());
        while let Some(text) = texts.pop().filter(|text| self.reader.step(1 + text.len() / 16)) {
            let text = text.replace('"', "");
            // What is put in may finish a name, or be one.
            let is_unsure =
                |word: &str| word.contains(PLAIN) && name_length(word.trim_start_matches(PLAIN)) > 0;
            if text.contains(['$', '`'])
                || operands(&text).any(|word| is_echo(word) || is_unsure(word))
                || text.contains(PLAIN) && self.holds_code(world)
            {
                return self.reader.unparsed(span, "its arithmetic takes in text that could run a command");
            }
            if !is_sound(&text) {
                self.may_abort(world);
            }
            let bare = text.replace("==", "").replace("!=", "").replace(" <=", "").replace(" >=", "");
            let assigns = bare.contains('=') || bare.contains("++") || bare.contains("--");
            for name in operands(&text).filter(|name| name_length(name) > 0) {
                self.reader.step(world.variables().len() / 64);
                assigned.extend(assigns.then(|| Str::from(name)));
                if let Some(variable) = world.variable(name).filter(|_| !seen.iter().any(|it| it == name)) {
                    texts.extend(variable.values.iter().map(|value| sum_text(value).into()));
                    seen.push(Str::from(name));
                }
            }
        }
        assigned.sort_unstable();
        assigned.dedup();
        if assigned.len() + world.variables().len() > 2 * MOST_NAMES {
            return self.reader.refuse(|| format!("the command sets more than {MOST_NAMES} variables"));
        }
        for name in &assigned {
            let earlier = world.variable(name).and_then(|variable| variable.values.first().cloned());
            world.set(name, earlier.map_or_else(Value::plain, |earlier| either(earlier, Value::plain())));
        }
    }

    /// Whether the line has put an index with a substitution in it into some variable.
    fn holds_code(&mut self, world: &World) -> bool {
        let mut texts =
            world.variables().iter().flat_map(|variable| &variable.values).filter_map(Value::text);
        let is_code = |text: &str| text.split_once('[').is_some_and(|(_, index)| index.contains(['$', '`']));
        texts.any(|text| !self.reader.step(1 + text.len() / STEP_BYTES) || is_code(text))
    }
}

/// A value as arithmetic, with `$` for what could be anything.
pub(super) fn sum_text(value: &Value) -> &str {
    match value {
        Value::Text(text) => text,
        Value::Unknown(Unknown { plain: true, .. }) => PLAIN,
        _ => "$",
    }
}

/// The element that an index names, if it is a decimal number.
pub(super) fn position(index: &Word) -> Option<usize> {
    index.literal().filter(|text| is_decimal(text))?.parse().ok()
}

fn is_decimal(text: &str) -> bool {
    text == "0"
        || !text.starts_with('0') && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_echo(name: &str) -> bool {
    ECHOES.contains(&name)
        || name.starts_with("BASH_") && !matches!(name, "BASH_VERSINFO" | "BASH_SUBSHELL" | "BASH_LINENO")
}

fn is_in_operand(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || PLAIN.contains(letter)
}

fn operands(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_operand(letter)).filter(|word| !word.is_empty())
}

/// Whether a sum is of the everyday kind that cannot fail: it adds, multiplies, and divides by a number that is not zero.
fn is_sound(text: &str) -> bool {
    let (mut rest, mut open, mut last) = (text.trim_ascii(), 0_usize, '+');
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|letter| !is_in_operand(letter)).unwrap_or(rest.len()).max(first.len_utf8());
        let (token, after) = rest.split_at(length);
        let fits = match (last, first) {
            ('/' | '%', _) => is_decimal(token) && token != "0",
            ('+' | '-' | '*' | '(', '(' | '+' | '-') => first != last || first == '(',
            ('+' | '-' | '*' | '(', _) => is_decimal(token) || name_length(token) > 0 || token == PLAIN,
            (_, ')') => open > 0,
            (_, _) => "+-*/%".contains(first),
        };
        if !fits {
            return false;
        }
        open = open + usize::from(first == '(') - usize::from(first == ')');
        (rest, last) = (after.trim_ascii_start(), first);
    }
    open == 0 && (text.trim_ascii().is_empty() || last == ')' || is_in_operand(last))
}
