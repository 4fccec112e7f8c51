//! Commands that hold others: chains, pipelines, groups and branches.

use super::run::{Outcome, Shell, repeated};
use super::tree::{Kind, Statement, Word};
use super::worlds::Worlds;
use crate::action::value::{Value, concatenated};

impl Shell<'_, '_> {
    pub(super) fn compound(&mut self, kind: &Kind, worlds: &Worlds) -> Outcome {
        match kind {
            Kind::Simple { assignments, words } => {
                self.in_each(worlds, |shell, world| shell.simple(assignments, words, &[], world))
            }
            Kind::Chain(first, rest) => self.chain(first, rest, worlds),
            Kind::Pipeline(statements) => self.pipeline(statements, worlds),
            Kind::Group(body) => self.list(body, worlds),
            Kind::Subshell(body) => {
                Outcome::either_way(worlds.clone(), self.subshell(|shell| shell.list(body, worlds)).output)
            }
            Kind::If { branches, otherwise } => self.branches(branches, otherwise, worlds),
            Kind::Loop { condition, body } => self.repeat(worlds, |shell, worlds| {
                let tested = shell.list(condition, worlds);
                let turn = shell.list(body, &tested.worlds().or(worlds));
                Outcome::either_way(
                    tested.worlds().with(&turn.worlds()),
                    concatenated(tested.output, turn.output),
                )
            }),
            Kind::For { name, words, body, chosen } => self
                .in_each(worlds, |shell, world| shell.for_loop(name, words.as_deref(), body, *chosen, world)),
            Kind::Case { words, bodies } => self.case(words, bodies, worlds),
            Kind::Test(words) => self.test(words, worlds),
            Kind::Function { name, body } => self.define(name, body, worlds),
        }
    }

    fn chain(&mut self, first: &Statement, rest: &[(bool, Statement)], worlds: &Worlds) -> Outcome {
        let mut outcome = self.statement(first, worlds);
        for (after_success, statement) in rest {
            let Outcome { succeeded, failed, output } = outcome;
            let (taken, passed) = if *after_success { (succeeded, failed) } else { (failed, succeeded) };
            let mut next = self.statement(statement, &taken.or(&passed).or(worlds));
            (if *after_success { &mut next.failed } else { &mut next.succeeded }).add_all(&passed);
            outcome = Outcome { output: concatenated(output, repeated(next.output)), ..next };
        }
        outcome
    }

    fn pipeline(&mut self, statements: &[Statement], worlds: &Worlds) -> Outcome {
        let (fetches, mut input, mut last) = (self.reader.fetches, None, Worlds::default());
        for (at, statement) in statements.iter().enumerate() {
            let read =
                |shell: &mut Self| shell.with_input(input, true, |shell| shell.statement(statement, worlds));
            let outcome = if at + 1 < statements.len() { self.subshell(read) } else { read(self) };
            last = outcome.worlds();
            input = Some(self.tainted(outcome.output, fetches));
        }
        // zsh, and bash with `lastpipe`, run the last command in the shell itself.
        Outcome::either_way(worlds.clone().with(&last), input.unwrap_or_else(Value::unknown))
    }

    fn branches(
        &mut self,
        branches: &[(Vec<Statement>, Vec<Statement>)],
        otherwise: &[Statement],
        worlds: &Worlds,
    ) -> Outcome {
        let (mut left, mut all) = (worlds.clone(), Outcome::either_way(Worlds::default(), "".into()));
        for (condition, body) in branches {
            let tested = self.list(condition, &left);
            let taken = self.list(body, &tested.succeeded.or(&left));
            all = all.or(Outcome { output: concatenated(tested.output, taken.output), ..taken });
            left = tested.failed.or(&left);
        }
        all.or(self.list(otherwise, &left))
    }

    /// With `;&` one body runs on into the next, and with `;;&` into the next patterns. So each may start where the others end.
    fn case(&mut self, words: &[Word], bodies: &[Vec<Statement>], worlds: &Worlds) -> Outcome {
        let mut all = self.test(words, worlds);
        for body in bodies {
            let taken = self.list(body, &all.worlds());
            all = all.or(taken);
        }
        match words.split_first() {
            Some((_, patterns))
                if all.succeeded != *worlds && patterns.iter().any(|it| it.literal().is_none()) =>
            {
                let again = self.test(patterns, &all.worlds());
                Outcome { output: all.output, ..again }
            }
            _ => all,
        }
    }

    fn test(&mut self, words: &[Word], worlds: &Worlds) -> Outcome {
        self.in_each(worlds, |shell, mut world| {
            words.iter().for_each(|word| drop(shell.single(word, &mut world)));
            Outcome::either_way(world.into(), "".into())
        })
    }
}
