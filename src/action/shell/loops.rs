//! Loops: each value of a `for`, or turns until the state settles.

use super::assign::Assigned;
use super::run::{Outcome, Shell, repeated};
use super::tree::{Statement, Word};
use super::world::World;
use super::worlds::Worlds;
use crate::action::Truth;
use crate::action::value::{Argument, Value, either};
use crate::finding::Span;

/// Values of a `for` that are followed one by one.
const MOST_TURNS: usize = 1024;

impl Shell<'_, '_> {
    /// Reads a loop's turn until another could show nothing new.
    pub(super) fn repeat(
        &mut self,
        worlds: &Worlds,
        mut turn: impl FnMut(&mut Self, &Worlds) -> Outcome,
    ) -> Outcome {
        let mut worlds = worlds.clone();
        for turns in 0.. {
            let copies = self.reader.copies.len();
            let outcome = turn(self, &worlds);
            let next = worlds.clone().with(&outcome.worlds()).with(&self.jumped);
            let next = if turns > 0 && next != worlds { next.merged() } else { next };
            if next == worlds && copies == self.reader.copies.len() || !self.reader.step(turns) {
                return Outcome::either_way(next, repeated(outcome.output));
            }
            worlds = next;
        }
        Outcome::either_way(worlds, Value::unknown())
    }

    pub(super) fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &[Statement],
        chosen: bool,
        mut world: World,
    ) -> Outcome {
        let mut values = Vec::new();
        match words {
            Some(words) => words.iter().for_each(|word| self.expand(word, &mut world, &mut values)),
            None => values.extend(
                self.variable("@", &world).into_iter().map(|value| Argument::new(value, Span::default())),
            ),
        }
        // The state without `nullglob` reads the body.
        if values.is_empty() && world.globbing().drops == Truth::Yes {
            return Outcome::either_way(world.into(), "".into());
        }
        if chosen {
            world.set("REPLY", Value::unknown());
        }
        let by_glob = usize::from(values.iter().any(|value| value.globbed));
        if chosen || values.is_empty() || values.len() > MOST_TURNS {
            let any = values.drain(..).map(|value| value.value).reduce(either).filter(|_| !chosen);
            values.push(Argument::new(any.unwrap_or_else(Value::unknown).taken(true), Span::default()));
        }
        self.reader.glob_loops += by_glob;
        let mut all = Outcome::either_way(world.into(), "".into());
        for Argument { value, span, .. } in values {
            let is_known = value.text().is_some();
            let one = if is_known { value } else { value.taken(false) };
            let turn = |shell: &mut Self, worlds: &Worlds| {
                let set = worlds.changed(|world| shell.assign(name, Assigned::One(one.clone()), span, world));
                shell.list(body, &set)
            };
            let outcome =
                if is_known { turn(self, &all.succeeded) } else { self.repeat(&all.succeeded, turn) };
            let worlds = outcome.worlds().with(&self.jumped).or(&all.succeeded);
            all = Outcome::either_way(worlds, self.in_turn(all.output, outcome.output));
        }
        self.reader.glob_loops -= by_glob;
        all
    }
}
