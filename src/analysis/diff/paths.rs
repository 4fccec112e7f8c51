//! What is sure about two path patterns, or two names with wildcards, wherever the project and the home folder lie.
//!
//! Every `true` here is a fact that a proof rests on. `false` only means that it is not known.

use std::iter;

use crate::action::{path, wildcard};
use crate::policy::pattern::{Anchor, PathPattern, Segment};

#[derive(Clone, Copy)]
enum Step<'p> {
    AnyDepth,
    Plain(&'p str),
    Glob(&'p str),
}

fn steps(pattern: &PathPattern) -> impl Iterator<Item = Step<'_>> + Clone {
    path::names(&pattern.fixed).map(Step::Plain).chain(pattern.rest.iter().map(|segment| match segment {
        Segment::AnyDepth => Step::AnyDepth,
        Segment::Name(name) if wildcard::is_glob(name) => Step::Glob(name),
        Segment::Name(name) => Step::Plain(name),
    }))
}

/// Whether `wide` matches every path that `narrow` does.
pub fn covers(wide: &PathPattern, narrow: &PathPattern) -> bool {
    if wide.anchor == narrow.anchor {
        path::beneath(&narrow.fixed, &wide.fixed).is_some() | wide.fixed.is_empty()
            && starts_with(steps(narrow), steps(wide))
    } else {
        wide.anchor == Anchor::Root
            && wide.fixed.is_empty()
            && starts_with(iter::once(Step::AnyDepth).chain(steps(narrow)), steps(wide))
    }
}

fn starts_with<'p>(
    mut narrow: impl Iterator<Item = Step<'p>> + Clone,
    mut wide: impl Iterator<Item = Step<'p>> + Clone,
) -> bool {
    let mut last_gap = None;
    loop {
        match wide.next() {
            None => return true,
            Some(Step::AnyDepth) => last_gap = Some((wide.clone(), narrow.clone())),
            Some(step) => match narrow.next() {
                None => return false,
                Some(name) if name_covers(step, name) => {}
                Some(_) => {
                    let Some((after_gap, from)) = &mut last_gap else { return false };
                    from.next();
                    (wide, narrow) = (after_gap.clone(), from.clone());
                }
            },
        }
    }
}

fn name_covers(wide: Step<'_>, narrow: Step<'_>) -> bool {
    match (wide, narrow) {
        (Step::Plain(wide), Step::Plain(narrow)) => wide == narrow,
        (Step::Glob(wide), Step::Plain(name)) => {
            wildcard::glob(wide, name, false) && wildcard::glob(wide, name, true)
        }
        (Step::Glob(wide), Step::Glob(narrow)) => {
            wide == narrow
                || wide == "*"
                || !wide.contains(['?', '[', '\\'])
                    && !narrow.contains(['[', '\\'])
                    && wildcard::star(wide, narrow)
        }
        _ => false,
    }
}

/// Whether no path matches both, even on a disk that ignores letter case.
pub fn are_apart(one: &PathPattern, other: &PathPattern) -> bool {
    let is_name = |step: &Step<'_>| !matches!(step, Step::AnyDepth);
    one.anchor == other.anchor
        && steps(one).take_while(is_name).zip(steps(other).take_while(is_name)).any(|pair| match pair {
            (Step::Plain(one), Step::Plain(other)) => !lower(one).eq(lower(other)),
            (Step::Glob(glob), Step::Plain(name)) | (Step::Plain(name), Step::Glob(glob)) => {
                !wildcard::glob(glob, name, false) && !wildcard::glob(glob, name, true)
            }
            (Step::Glob(one), Step::Glob(other)) => ends_differ(one, other, "*?[]\\"),
            _ => false,
        })
}

/// Whether no text matches both of two patterns in which only `*` is special.
pub fn names_are_apart(one: &str, other: &str) -> bool {
    match (one.contains('*'), other.contains('*')) {
        (_, false) => !wildcard::star(one, other),
        (false, true) => !wildcard::star(other, one),
        (true, true) => ends_differ(one, other, "*"),
    }
}

fn lower(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Whether two patterns differ before their first special character, or after their last.
fn ends_differ(one: &str, other: &str, special: &str) -> bool {
    let is_plain = |(one, other): &(char, char)| !special.contains(*one) && !special.contains(*other);
    lower(one).zip(lower(other)).take_while(is_plain).any(|(one, other)| one != other)
        || lower(one).rev().zip(lower(other).rev()).take_while(is_plain).any(|(one, other)| one != other)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::Place;

    #[test]
    fn every_fact_holds_for_every_path() {
        let names = ["a", "A", "b", "ab", "*", "a*", "*b", "?", "[!a]", "**"];
        let bodies: Vec<String> = names
            .iter()
            .flat_map(|one| names.map(|other| format!("{one}/{other}")))
            .chain(names.map(Into::into))
            .collect();
        let texts = bodies.iter().flat_map(|body| ["", "./", "**/"].map(|start| format!("{start}{body}")));
        let patterns: Vec<PathPattern> =
            texts.flat_map(|text| PathPattern::parse(&text).into_iter().flatten()).collect();
        let (place, mut paths) = (Place::imaginary(), vec![Place::imaginary().project, "/".into()]);
        for at in 0..42 {
            paths.extend(["a", "A", "b", "ab"].map(|name| path::join(&paths[at], name)));
        }
        let matched = |pattern: &PathPattern| -> Vec<bool> {
            paths
                .iter()
                .flat_map(|path| [false, true].map(|fold| pattern.covers(&place, path, fold)))
                .collect()
        };
        let (matched, mut facts): (Vec<_>, _) = (patterns.iter().map(matched).collect(), 0);
        for (wide, in_wide) in patterns.iter().zip(&matched) {
            for (narrow, in_narrow) in patterns.iter().zip(&matched) {
                let (is_wider, is_apart) = (covers(wide, narrow), are_apart(wide, narrow));
                let is_wrong =
                    |(wide, narrow): (&bool, &bool)| *narrow && if *wide { is_apart } else { is_wider };
                assert!(
                    !(is_wider || is_apart) || !in_wide.iter().zip(in_narrow).any(is_wrong),
                    "{wide:?} {narrow:?}"
                );
                facts += usize::from(is_wider || is_apart);
            }
        }
        assert!(facts > patterns.len() * 20);
    }
}
