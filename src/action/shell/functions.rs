//! Functions: defining them, and reading their bodies at each call.

use std::rc::Rc;

use smallvec::SmallVec;

use super::run::{Outcome, Shell, repeated};
use super::tree::Statement;
use super::world::{Function, MOST_NAMES, World};
use super::worlds::Worlds;
use crate::action::Str;
use crate::action::value::Value;

/// Names for which bash does not simply call the function: it may prefer the builtin, or call it unasked.
const SPECIAL: [&str; 20] = [
    ".",
    ":",
    "break",
    "command_not_found_handle",
    "continue",
    "declare",
    "eval",
    "exec",
    "exit",
    "export",
    "local",
    "readonly",
    "return",
    "set",
    "shift",
    "source",
    "times",
    "trap",
    "typeset",
    "unset",
];

impl Shell<'_, '_> {
    pub(super) fn define(&mut self, name: &Str, body: &Rc<Statement>, worlds: &Worlds) -> Outcome {
        if SPECIAL.contains(&name.as_str()) {
            self.reader.unparsed(body.span, "it defines a function with a name that is special to the shell");
        }
        if self.defined.len() >= MOST_NAMES {
            self.reader.refuse(|| format!("the command defines more than {MOST_NAMES} functions"));
        } else if !self.defined.iter().any(|(known, _)| Rc::ptr_eq(known, body)) {
            self.defined.push((body.clone(), false));
        }
        let defined = worlds.changed(|world| {
            let functions = &mut world.scope_mut().functions;
            functions.retain(|function| function.name != name);
            functions.push(Function { name: name.clone(), body: body.clone(), sure: true });
        });
        Outcome::either_way(defined, "".into())
    }

    pub(super) fn call(
        &mut self,
        body: &Rc<Statement>,
        arguments: SmallVec<[Value; 1]>,
        world: &World,
    ) -> Outcome {
        self.defined
            .iter_mut()
            .filter(|(known, _)| Rc::ptr_eq(known, body))
            .for_each(|(_, called)| *called = true);
        if self.running.iter().any(|running| Rc::ptr_eq(running, body)) {
            self.reader.unparsed(body.span, "a function in it calls itself");
            return Outcome::either_way(world.clone().into(), Value::unknown());
        }
        let mut inside = world.clone();
        inside.enter_function(arguments);
        self.running.push(body.clone());
        let (jumped, aborted) = (std::mem::take(&mut self.jumped), std::mem::take(&mut self.aborted));
        let outcome = self.statement(body, &inside.into());
        let returned = std::mem::replace(&mut self.jumped, jumped);
        self.aborted = aborted.with(&self.aborted.changed(World::leave_function));
        self.running.pop();
        let after = outcome.worlds().with(&returned).changed(World::leave_function);
        Outcome::either_way(
            after,
            if returned.is_empty() { outcome.output } else { repeated(outcome.output) },
        )
    }

    /// Reads the functions that nothing called, with arguments that could be anything.
    pub(super) fn call_the_uncalled(&mut self, worlds: &Worlds) {
        while let Some(body) = self.defined.iter().find(|(_, called)| !called).map(|(body, _)| body.clone()) {
            for world in worlds.merged().iter() {
                self.call(&body, [Value::unknown().taken(true)].into(), world);
            }
        }
    }
}
