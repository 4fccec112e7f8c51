//! A simple command, in the order of bash: its words, its assignments, its redirections, and then what it names.

use smallvec::SmallVec;

use super::assign::Assigned;
use super::run::{Outcome, Shell};
use super::tree::{Redirect, Word};
use super::world::{Function, World};
use super::worlds::Worlds;
use crate::action::Str;
use crate::action::program::Launch;
use crate::action::value::{Argument, Value};

/// A command once its words have been expanded.
pub(super) struct Expanded {
    pub arguments: Vec<Argument>,
    /// The values of the `name=value` words of `export` and its kin, by their place among the arguments.
    pub declared: Vec<(usize, Assigned)>,
    /// The variables that are set for it alone.
    variables: Vec<(Str, Value)>,
}

/// An outcome in which the variables that were set for one command are unknown: some shells keep them.
pub(super) fn forgetting(outcome: Outcome, variables: &[(Str, Value)]) -> Outcome {
    if variables.is_empty() {
        return outcome;
    }
    let forget = |world: &mut World| variables.iter().for_each(|(name, _)| world.set(name, Value::unknown()));
    Outcome {
        succeeded: outcome.succeeded.changed(forget),
        failed: outcome.failed.changed(forget),
        output: outcome.output,
    }
}

impl Shell<'_, '_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Word],
        words: &[Word],
        redirects: &[Redirect],
        mut world: World,
    ) -> Outcome {
        let (mut arguments, mut declared) = (Vec::with_capacity(words.len()), Vec::new());
        for word in words {
            match &word.assigns {
                Some(assignee) => {
                    declared.push((arguments.len(), self.declared(word, assignee, &mut world)));
                    arguments.push(Argument::new(Value::Text(assignee.name.clone() + "="), word.span));
                }
                None => self.expand(word, &mut world, &mut arguments),
            }
        }
        self.reader.step(arguments.len() + world.variables().len() / 16);
        if !arguments.is_empty() {
            let variables = self.set_for_one(assignments, &mut world);
            return self.with_redirects(Expanded { arguments, declared, variables }, redirects, world);
        }
        // With no command, bash assigns before it redirects, and other shells after.
        let mut worlds = if redirects.is_empty() { Worlds::default() } else { world.clone().into() };
        for (word, assignee) in assignments.iter().filter_map(|word| Some((word, word.assigns.as_deref()?))) {
            let value = self.assigned(word, assignee, &mut world);
            self.assign(&assignee.name, value, word.span, &mut world);
        }
        worlds.add(&world);
        self.redirected(redirects, &worlds, |_, worlds| Outcome::either_way(worlds.clone(), "".into()))
    }

    /// The variables before a command. Each sees the ones before it, and only the side effects of their words last.
    fn set_for_one(&mut self, assignments: &[Word], world: &mut World) -> Vec<(Str, Value)> {
        let (mut variables, mut hidden) = (Vec::new(), Vec::new());
        for (word, assignee) in assignments.iter().filter_map(|word| Some((word, word.assigns.as_deref()?))) {
            let (name, assigned) = (&assignee.name, self.assigned(word, assignee, world));
            let value = if let Assigned::One(value) = &assigned { value.clone() } else { Value::unknown() };
            variables.push((name.clone(), value));
            hidden.push((name, world.shared(name)));
            self.assign(name, assigned, word.span, world);
        }
        hidden.into_iter().rev().for_each(|(name, earlier)| world.restore(name, earlier));
        variables
    }

    fn with_redirects(&mut self, command: Expanded, redirects: &[Redirect], world: World) -> Outcome {
        if redirects.is_empty() {
            return self.invoke(&command, world);
        }
        let (first, mut own) = (self.reader.reading.actions.len(), 0);
        let outcome = self.redirected(redirects, &world.into(), |shell, worlds| {
            own = shell.reader.reading.actions.len() - first;
            shell.in_each(worlds, |shell, world| shell.invoke(&command, world))
        });
        // In the order of the line, a command comes before its redirections.
        self.reader.reading.actions[first..].rotate_left(own);
        if command.arguments.last().and_then(Argument::text) == Some("exec")
            && redirects.iter().any(|it| it.descriptor() == 0)
        {
            (self.input, self.is_piped) = (Value::unknown(), false);
        }
        outcome
    }

    fn invoke(&mut self, command: &Expanded, world: World) -> Outcome {
        let Expanded { arguments, variables, .. } = command;
        let mut assigned = world.clone();
        for (name, value) in variables.iter().take_while(|_| self.reader.step(1)) {
            assigned.set(name, value.clone());
        }
        let name = arguments.first().and_then(Argument::text).unwrap_or_default();
        if world.scope().is_some_and(|scope| scope.aliases.iter().any(|alias| alias == name)) {
            self.reader.unknown_program(&arguments[0].with(Value::unknown()), self.wrapper);
        }
        let functions: SmallVec<[Function; 1]> =
            world.functions().iter().filter(|function| function.name == name).cloned().collect();
        let mut outcomes: SmallVec<[Outcome; 1]> = SmallVec::new();
        for function in &functions {
            let values = arguments.iter().skip(1).map(|argument| argument.value.clone()).collect();
            outcomes.push(forgetting(self.call(&function.body, values, &assigned), variables));
        }
        if !functions.iter().any(|function| function.sure) {
            let launch = Launch {
                world,
                variables: variables.clone(),
                input: self.input.clone(),
                is_piped: self.is_piped,
                wrapper: self.wrapper,
                is_builtin: false,
                is_by_runner: false,
            };
            outcomes.push(self.builtin_or_program(command, assigned, launch));
        }
        outcomes
            .into_iter()
            .reduce(Outcome::or)
            .unwrap_or_else(|| Outcome::either_way(Worlds::default(), "".into()))
    }
}
