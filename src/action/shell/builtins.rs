//! What the builtins do to the shell itself. What they do to anything else is in the catalog, like any program.

use super::arithmetic::sum_text;
use super::options::options;
use super::run::{Outcome, Shell};
use super::simple::{Expanded, forgetting};
use super::world::{MOST_NAMES, World};
use super::worlds::Worlds;
use crate::action::program::Launch;
use crate::action::value::{Argument, Value};

impl Shell<'_, '_> {
    /// Reads a simple command. `world` is the shell's state with the command's own variables set.
    pub(super) fn builtin_or_program(
        &mut self,
        command: &Expanded,
        mut world: World,
        mut launch: Launch,
    ) -> Outcome {
        let mut words = command.arguments.as_slice();
        while let Some((first, rest)) = words.split_first()
            && let Some(name @ ("command" | "builtin" | "jobs")) = first.text()
            && let (letters, inner) = options(rest, "")
            && if name == "jobs" {
                letters.iter().any(|(letter, _)| *letter == 'x')
            } else {
                letters.iter().all(|(letter, _)| *letter == 'p')
            }
        {
            words = inner;
        }
        let (name, rest) =
            words.split_first().map_or(("", words), |(first, rest)| (first.text().unwrap_or_default(), rest));
        let keeps_variables = matches!(
            name,
            "echo" | "printf" | "read" | "mapfile" | "readarray" | "test" | "[" | "true" | "false" | "pwd"
        );
        if keeps_variables {
            world = launch.world.clone();
        }
        let mut outcome = match name {
            "cd" | "pushd" | "popd" => Some(self.change_folder(name, rest, &world)),
            "eval" => Some(self.eval(rest, &world)),
            "exit"
                if rest
                    .first()
                    .is_none_or(|code| !code.value.may_be_option() && code.text() != Some("--help")) =>
            {
                Some(Outcome::either_way(Worlds::default(), "".into()))
            }
            _ => None,
        };
        let is_jump = matches!(name, "break" | "continue" | "return" | "exit");
        if (is_jump || name == "shift") && rest.len() > 1 {
            self.may_abort(&world);
        }
        launch.is_builtin = true;
        match name {
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declare(name, rest, command, &mut world)
            }
            "read" | "mapfile" | "readarray" | "printf" | "getopts" | "unset" | "wait" => {
                self.set_named(name, rest, &mut world)
            }
            "let" => rest.iter().for_each(|sum| self.check_sum(sum_text(&sum.value), sum.span, &mut world)),
            "test" | "[" => {
                for pair in rest.windows(2).filter(|pair| {
                    pair[0].text() == Some("-v")
                        || pair[0].text().is_none() && pair[1].value.prefix().contains('[')
                }) {
                    self.check_name(&pair[1], &mut world);
                }
            }
            "set" => self.set(rest, &mut world),
            "shopt" => self.shopt(rest, &mut world),
            "shift" => self.shift(rest, &mut world),
            "trap" => self.set_trap(rest),
            "alias" => rest.iter().for_each(|word| self.alias(word, &mut world)),
            _ if is_jump => self.jumped.add(&world),
            _ => launch.is_builtin = keeps_variables || outcome.is_some() || name == ":",
        }
        let output = self.reader.program(&command.arguments, &launch);
        match name {
            // What it prints comes later.
            "trap" => outcome = Some(Outcome::either_way(world.clone().into(), Value::unknown())),
            // A glob that matches nothing now may match what the line makes, so it is also read as standing for itself.
            "shopt" => {
                let mut keeping = world.clone();
                keeping.scope_mut().globbing.drops =
                    launch.world.globbing().drops.min(world.globbing().drops);
                outcome = Some(Outcome::either_way(
                    Worlds::from(keeping).with(&world.clone().into()),
                    output.clone(),
                ));
            }
            _ => {}
        }
        match outcome {
            Some(outcome) => forgetting(outcome, &launch.variables),
            None if !launch.is_builtin => Outcome::either_way(launch.world.into(), output),
            None if keeps_variables => Outcome::either_way(world.into(), output),
            None => forgetting(Outcome::either_way(world.into(), output), &launch.variables),
        }
    }

    fn shift(&mut self, words: &[Argument], world: &mut World) {
        let count = words.first().map_or(Some(1), |count| count.text()?.parse().ok());
        let values = self.variable("@", world);
        let known = count.filter(|count| *count <= values.len() && values.iter().all(Value::is_one));
        let left = known.map(|count| values.into_iter().skip(count).collect());
        world.set_all("@", left.unwrap_or_else(|| [Value::unknown().taken(true)].into()));
    }

    fn alias(&mut self, word: &Argument, world: &mut World) {
        match word.value.prefix().split_once('=') {
            Some(_) if world.scope().is_some_and(|scope| scope.aliases.len() >= MOST_NAMES) => {
                self.reader.refuse(|| format!("the command defines more than {MOST_NAMES} aliases"));
            }
            Some((alias, _)) => {
                if !world.scope_mut().aliases.iter().any(|known| known == alias) {
                    world.scope_mut().aliases.push(alias.into());
                }
                let (text, worlds) = (word.with(word.value.after(alias.len() + 1)), world.clone().into());
                self.subshell(|shell| shell.script(&text, &worlds));
            }
            None if word.text().is_none() => {
                self.hidden_code(word.span, "it defines an alias that cannot be told")
            }
            None => {}
        }
    }

    fn eval(&mut self, words: &[Argument], world: &World) -> Outcome {
        let words = if words.first().and_then(Argument::text) == Some("--") { &words[1..] } else { words };
        let worlds = Worlds::from(world.clone());
        match Argument::joined(words) {
            Some(script) => self.script(&script, &worlds),
            None => Outcome::either_way(worlds, "".into()),
        }
    }
}
