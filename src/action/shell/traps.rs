//! Traps, whose commands may run between any two others.

use super::options::options;
use super::run::{Outcome, Shell};
use super::worlds::Worlds;
use crate::action::value::Argument;

/// The traps that the line has set so far.
#[derive(Default)]
pub(super) struct Traps {
    set: Vec<Trap>,
    /// The states that they were last read in, with those that they leave.
    sprung_in: Worlds,
}

#[derive(Clone)]
struct Trap {
    script: Argument,
    /// Whether it runs only as the shell ends, so that nothing sees what it changes.
    is_last: bool,
    /// Whether a subshell may keep it.
    is_inherited: bool,
}

impl Traps {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// Those of a subshell.
    pub fn inherited(&self) -> Self {
        Self { set: self.set.iter().filter(|trap| trap.is_inherited).cloned().collect(), ..Self::default() }
    }
}

impl Shell<'_, '_> {
    /// The builtin `trap`.
    pub(super) fn set_trap(&mut self, words: &[Argument]) {
        let (letters, operands) = options(words, "");
        let Some((script, signals)) = operands.split_first() else { return };
        if !letters.is_empty() || script.text() == Some("-") || signals.is_empty() && !script.value.is_many()
        {
            return;
        }
        let may_be = |signal: &Argument, names: &[&str]| {
            signal.text().is_none_or(|text| names.iter().any(|name| name.eq_ignore_ascii_case(text)))
        };
        self.traps.set.push(Trap {
            script: script.clone(),
            is_last: signals.iter().all(|signal| signal.text().is_some() && may_be(signal, &["EXIT", "0"])),
            is_inherited: signals.iter().any(|signal| may_be(signal, &["DEBUG", "ERR", "RETURN"])),
        });
        self.traps.sprung_in = Worlds::default();
    }

    /// Reads the traps in states that they have not just seen, and gives these with the states that they may leave.
    pub(super) fn spring_traps(&mut self, worlds: &Worlds) -> Option<Worlds> {
        if self.traps.is_empty() || worlds.is_empty() || *worlds == self.traps.sprung_in {
            return None;
        }
        // A trap may call the function that it interrupts, and does not interrupt itself.
        let (mut traps, running) = (std::mem::take(&mut self.traps.set), std::mem::take(&mut self.running));
        let (last, others): (Vec<&Trap>, Vec<&Trap>) = traps.iter().partition(|trap| trap.is_last);
        let jumped = std::mem::take(&mut self.jumped);
        let turn = |shell: &mut Self, worlds: &Worlds| {
            let each = others.iter().map(|trap| shell.script(&trap.script, worlds));
            each.reduce(Outcome::or).unwrap_or_else(|| Outcome::either_way(worlds.clone(), "".into()))
        };
        let after = self.repeat(worlds, turn).succeeded;
        self.jumped.add_all(&jumped);
        for trap in last {
            self.subshell(|shell| shell.script(&trap.script, &after));
        }
        traps.append(&mut self.traps.set);
        (self.traps, self.running) = (Traps { set: traps, sprung_in: after.clone() }, running);
        Some(after)
    }
}
