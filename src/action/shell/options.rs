//! The options of builtins, and those of the shell that `set` and `shopt` change.

use super::run::Shell;
use super::world::World;
use crate::action::Truth;
use crate::action::value::Argument;

const CHANGES_READING: &str = "it changes how the shell reads the rest of the line";

/// The letters of the leading options, and the other words. `with_value` names the letters that take one.
pub(super) fn options<'w>(
    mut words: &'w [Argument],
    with_value: &str,
) -> (Vec<(char, Option<Argument>)>, &'w [Argument]) {
    let mut letters = Vec::new();
    while let Some((first, rest)) = words.split_first()
        && let Some(bundle) =
            first.text().and_then(|text| text.strip_prefix('-')).filter(|bundle| !bundle.is_empty())
    {
        words = rest;
        if bundle == "-" {
            break;
        }
        for (at, letter) in bundle.char_indices() {
            if !with_value.contains(letter) {
                letters.push((letter, None));
                continue;
            }
            let attached = Some(&bundle[at + 1..]).filter(|attached| !attached.is_empty());
            letters.push((
                letter,
                attached.map(|attached| first.with(attached)).or_else(|| words.split_off_first().cloned()),
            ));
            break;
        }
    }
    (letters, words)
}

impl Shell<'_, '_> {
    pub(super) fn shopt(&mut self, words: &[Argument], world: &mut World) {
        let (letters, names) = options(words, "");
        let has = |wanted: char| letters.iter().any(|(letter, _)| *letter == wanted);
        let scope = world.scope_mut();
        // Whichever option the first word is, with a setting of globs after it that is all it can change.
        if let [first, name] = words
            && first.text().is_none()
            && first.value.is_one()
            && name.text().is_some_and(|name| name.contains("glob") && name != "noglob")
        {
            (scope.globbing.drops, scope.reconfigured) = (Truth::Maybe, true);
            return;
        }
        for name in names.iter().filter(|name| has('s') || has('u') || name.text().is_none()) {
            match name.text().filter(|_| !has('o')) {
                Some("nullglob") if letters.len() == 1 => scope.globbing.drops = has('s').into(),
                Some("nullglob") => scope.globbing.drops = Truth::Maybe,
                Some("globstar" | "extglob") => {}
                Some(_) => scope.reconfigured = true,
                None => self.reader.unparsed(name.span, CHANGES_READING),
            }
        }
    }

    pub(super) fn set(&mut self, mut words: &[Argument], world: &mut World) {
        while let Some((first, rest)) = words.split_first()
            && let Some(bundle) = first.text().filter(|text| text.starts_with(['-', '+']))
        {
            words = rest;
            if bundle == "-" && words.is_empty() {
                return;
            } else if matches!(bundle, "--" | "-") {
                return world.set_all("@", words.iter().map(|word| word.value.clone()).collect());
            }
            let named = bundle.contains('o').then(|| words.split_off_first()).flatten();
            let usual_name = named.is_none_or(|name| {
                matches!(
                    name.text(),
                    Some(
                        "pipefail"
                            | "errexit"
                            | "nounset"
                            | "xtrace"
                            | "verbose"
                            | "noclobber"
                            | "errtrace"
                            | "noglob"
                    )
                )
            });
            if bundle.contains('f') || named.and_then(Argument::text) == Some("noglob") {
                world.scope_mut().globbing.is_off = bundle.starts_with('-').into();
            }
            if !usual_name
                || bundle.matches('o').count() > 1
                || !bundle[1..].chars().all(|letter| "euxvoECfmhaT".contains(letter))
            {
                self.reader.unparsed(first.span, CHANGES_READING);
            }
        }
        match words.first() {
            Some(first) if first.value.may_be_option() => {
                self.reader.unparsed(first.span, "it may change how the shell reads the rest of the line")
            }
            Some(_) => world.set_all("@", words.iter().map(|word| word.value.clone()).collect()),
            None => {}
        }
    }
}
