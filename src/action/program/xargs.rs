//! The commands that `xargs` makes of its input.

use super::plan::Plan;
use crate::action::value::{Argument, Unknown, Value};

/// Lines of known input that are followed one by one.
const MOST_LINES: usize = 64;

/// The plan's command with the input added, or put in place of `placeholder`.
pub(super) fn commands(plan: &Plan<'_>, placeholder: Option<&Argument>, input: &Value) -> Vec<Vec<Argument>> {
    let handed = |value: Value| Argument { value, span: plan.span, globbed: true };
    let known = input.text().filter(|text| {
        plan.is_plain_xargs
            && !text.contains(['\'', '"', '\\'])
            && text.lines().count() <= MOST_LINES
            && !text.trim().is_empty()
    });
    let Some(placeholder) = placeholder else {
        let added = known.map_or_else(
            || vec![input.taken(true)],
            |text| text.split_whitespace().map(Value::from).collect(),
        );
        return vec![plan.command.iter().cloned().chain(added.into_iter().map(handed)).collect()];
    };
    let Some(mark) = placeholder.text().map(|mark| if mark.is_empty() { "{}" } else { mark }) else {
        return vec![vec![handed(Value::unknown())]];
    };
    let lines = known.map_or_else(
        || vec![input.taken(false)],
        |text| text.lines().map(|line| line.trim().into()).collect(),
    );
    lines.iter().map(|line| plan.command.iter().map(|word| replaced(word, mark, line)).collect()).collect()
}

/// `word` with `value` in place of each `mark`.
pub(super) fn replaced(word: &Argument, mark: &str, value: &Value) -> Argument {
    let Some((before, after)) = word.value.prefix().split_once(mark) else { return word.clone() };
    let value = match (word.text(), value) {
        (Some(text), Value::Text(line)) => text.replace(mark, line).as_str().into(),
        (Some(_), value) if before.is_empty() && after.is_empty() => value.clone(),
        (_, Value::Files(_)) if before.is_empty() => {
            Value::Unknown(Unknown { prefix: "./".into(), ..Unknown::default() })
        }
        (_, value) => Value::Unknown(Unknown {
            prefix: before.into(),
            plain: false,
            ..value.blurred().joined(&word.value.blurred())
        }),
    };
    Argument { value, span: word.span, globbed: true }
}
