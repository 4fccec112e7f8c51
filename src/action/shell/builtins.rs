//! What the builtins do to the shell itself. What they do to anything else is in the catalog, like any program.

use std::rc::Rc;

use smallvec::SmallVec;

use super::expand::sum_text;
use super::run::{Outcome, Shell};
use super::tree::name_length;
use super::world::{World, Worlds};
use crate::action::program::Launch;
use crate::action::value::{Argument, Value};
use crate::action::{Str, path};

/// The values of the `name=value` words of `export` and its kin, by their place among the arguments.
type Declared = [(usize, SmallVec<[Value; 1]>)];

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

/// The letters of the leading options, and the other words. `with_value` names the letters that take one.
fn options<'w>(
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
    /// Reads a simple command. `world` is the shell's state with the command's own variables set.
    pub(super) fn builtin_or_program(
        &mut self,
        arguments: &[Argument],
        declared: &Declared,
        mut world: World,
        mut launch: Launch,
    ) -> Outcome {
        let mut words = arguments;
        while let Some((first, rest)) = words.split_first()
            && matches!(first.text(), Some("command" | "builtin"))
            && let (letters, inner) = options(rest, "")
            && letters.iter().all(|(letter, _)| *letter == 'p')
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
            "exit" => Some(Outcome::either_way(Worlds::default(), "".into())),
            _ => None,
        };
        launch.is_builtin = true;
        match name {
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declare(name, rest, declared, arguments.len(), &mut world)
            }
            "read" | "mapfile" | "readarray" | "printf" | "getopts" | "unset" => {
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
            "shift" => {
                let count = rest.first().map_or(Some(1), |count| count.text()?.parse().ok());
                let values = self.variable("@", &world);
                let known =
                    count.filter(|count| *count <= values.len() && !values.iter().any(Value::is_many));
                world.set_all(
                    "@",
                    known.map_or_else(
                        || [Value::unknown().taken(true)].into(),
                        |count| values.into_iter().skip(count).collect(),
                    ),
                );
            }
            "shopt" => {
                world.scope_mut().reconfigured |= rest.iter().any(|word| {
                    !matches!(
                        word.text(),
                        Some("-s" | "-u" | "-q" | "-p" | "nullglob" | "failglob" | "globstar" | "extglob")
                    )
                })
            }
            "trap" => {
                if let Some(trap) =
                    options(rest, "").1.first().filter(|trap| rest.len() > 1 && trap.text() != Some("-"))
                {
                    // It may run at any time, so what it changes may be changed from here on.
                    let after = self.script(trap, &world.clone().into()).worlds().with(&world.clone().into());
                    world = after.merged().iter().next().cloned().unwrap_or(world);
                    self.traps.push(trap.clone());
                }
            }
            "alias" => {
                for word in rest {
                    match word.value.prefix().split_once('=') {
                        Some((alias, _)) => {
                            world.scope_mut().aliases.push(alias.into());
                            self.script(&word.with(word.value.after(alias.len() + 1)), &world.clone().into());
                        }
                        None if word.text().is_none() => {
                            self.hidden_code(word.span, "it defines an alias that cannot be told")
                        }
                        None => {}
                    }
                }
            }
            "break" | "continue" | "return" | "exit" => self.jumped.add(&world),
            _ => launch.is_builtin = keeps_variables || outcome.is_some() || matches!(name, ":" | "wait"),
        }
        let output = self.reader.program(arguments, &launch);
        match outcome.take() {
            Some(outcome) => forgetting(outcome, &launch.variables),
            None if !launch.is_builtin => Outcome::either_way(launch.world.into(), output),
            None if keeps_variables => Outcome::either_way(world.into(), output),
            None => forgetting(Outcome::either_way(world.into(), output), &launch.variables),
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

    fn change_folder(&mut self, name: &str, words: &[Argument], world: &World) -> Outcome {
        let (letters, operands) = options(words, "");
        let mut moved = world.clone();
        let text_of = |name: &str| self.variable(name, world).first().and_then(Value::text).map(Str::from);
        let wanted = match (name, operands) {
            ("popd", []) => moved.scope_mut().pushed.pop().flatten().map(|folder| Str::from(&*folder)),
            ("cd", []) => text_of("HOME"),
            ("cd" | "pushd", [operand]) if operand.text() == Some("-") => text_of("OLDPWD"),
            ("cd" | "pushd", [operand]) => {
                operand.text().filter(|text| !text.starts_with('+')).map(Str::from)
            }
            _ => None,
        };
        let searched = |text: &str| {
            (world.variable("CDPATH").is_some() || world.is_reconfigured()) && !text.starts_with(['/', '.'])
        };
        let wanted = wanted.filter(|text| {
            !searched(text) && letters.iter().all(|(letter, _)| matches!(letter, 'L' | 'P' | 'e'))
        });
        let base = |text: &str| world.folder.as_deref().or(text.starts_with('/').then_some("/"));
        moved.folder = wanted.and_then(|text| {
            let is_physical = letters.iter().any(|(letter, _)| *letter == 'P');
            let (place, disk, base) = (self.reader.around.place, self.reader.around.disk, base(&text)?);
            let target = crate::action::PathTarget::new(base, &text);
            // If the path as spelt is not there, bash tries the real one.
            let climbs_elsewhere = target.climbing().is_some() && disk.kind(&target.written).is_none();
            let folder =
                if is_physical || climbs_elsewhere { target.real(place, disk) } else { &target.written };
            Some(Rc::from(folder))
                .filter(|_| path::beneath(folder, "/proc").is_none_or(|rest| !rest.contains('/')))
        });
        if name == "pushd" {
            moved.scope_mut().pushed.push(world.folder.clone());
        }
        if moved.folder.is_none() {
            moved.scope_mut().pushed.clear();
        }
        // Most lines never look back, and keeping their states equal keeps them few.
        if self.reader.line.contains("OLDPWD")
            || self.reader.line.contains("cd -")
            || world.variable("OLDPWD").is_some()
        {
            moved.set("OLDPWD", world.folder.as_deref().map_or_else(Value::unknown, Value::from));
        }
        if world.variable("PWD").is_some() {
            moved.set("PWD", moved.folder.as_deref().map_or_else(Value::unknown, Value::from));
        }
        let output = if name == "cd" && operands.first().and_then(Argument::text) != Some("-") {
            "".into()
        } else {
            Value::unknown()
        };
        Outcome { succeeded: moved.into(), failed: world.clone().into(), output }
    }

    /// The variable that a word names. Its index, if it has one, is arithmetic.
    fn check_name(&mut self, word: &Argument, world: &mut World) -> Option<Str> {
        let Some(text) = word.text() else {
            self.reader.unparsed(word.span, "it names a variable that cannot be told");
            return None;
        };
        let (name, index) = text.split_at(name_length(text));
        self.check_sum(index, word.span, world);
        Some(name.into()).filter(|name: &Str| !name.is_empty())
    }

    fn declare(
        &mut self,
        builtin: &str,
        words: &[Argument],
        declared: &Declared,
        count: usize,
        world: &mut World,
    ) {
        let (letters, operands) = options(words, "");
        let has = |wanted: char| letters.iter().any(|(letter, _)| *letter == wanted);
        if has('f') || has('F') || has('p') && declared.is_empty() {
            return;
        }
        for (word, at) in operands.iter().zip(count - operands.len()..) {
            if builtin != "export" && letters.iter().any(|(letter, _)| !"aAgrx".contains(*letter))
                || word.value.prefix().starts_with('+')
            {
                return self
                    .reader
                    .unparsed(word.span, "it declares a variable that changes what is assigned to it");
            }
            let (written, value) = match word.value.prefix().split_once('=') {
                Some((name, _)) => (word.with(name), Some(word.value.after(name.len() + 1))),
                None => (word.clone(), None),
            };
            let Some(name) = self.check_name(&written, world) else { continue };
            let parsed = declared.iter().find(|(place, _)| *place == at).map(|(_, values)| values.clone());
            // `declare -a 'a=($(x))'` reads its value as shell text once more.
            let reread = |value: &Value| {
                value.prefix().starts_with('(')
                    || value.text().is_none()
                        && (has('a') || has('A'))
                        && !word.span.of(self.reader.line).contains("=(")
            };
            if builtin != "export"
                && parsed
                    .as_deref()
                    .or(value.as_ref().map(std::slice::from_ref))
                    .is_some_and(|values| values.iter().any(reread))
                || word.value.is_many()
            {
                self.reader.unparsed(word.span, "it declares a variable from text that could run a command");
            }
            let is_local = !has('g') && matches!(builtin, "local" | "declare" | "typeset");
            if let Some(locals) = self.locals.last_mut().filter(|_| is_local) {
                locals.push(name.clone());
                world.set(&name, Value::unknown());
            }
            match (parsed, value) {
                (Some(values), _) => world.set_all(&name, values),
                (None, Some(value)) => {
                    world.set(&name, if written.text() == Some(&name) { value } else { value.taken(true) })
                }
                // Exporting a variable from outside the line changes nothing that is followed.
                (None, None) if world.variable(&name).is_none() && builtin == "export" => continue,
                (None, None) => {}
            }
            // Outside a function, `local` fails and assigns nothing.
            if builtin == "local" && self.locals.is_empty() {
                world.set(&name, Value::unknown());
            }
            let variable = world.variable_mut(&name);
            variable.exported = (variable.exported || builtin == "export" || has('x')) && !has('n');
            variable.read_only |= builtin == "readonly" || has('r');
        }
    }

    /// The builtins that take the names of variables and set them.
    fn set_named(&mut self, builtin: &str, words: &[Argument], world: &mut World) {
        let with_value = match builtin {
            "read" => "adinNptu",
            "printf" => "v",
            "mapfile" | "readarray" => "dnOsuCc",
            _ => "",
        };
        let (letters, operands) = options(words, with_value);
        let has = |wanted: &str| letters.iter().any(|(letter, _)| wanted.contains(*letter));
        let mut names: Vec<Argument> = letters
            .iter()
            .filter(|(letter, _)| matches!(letter, 'a' | 'v'))
            .filter_map(|(_, name)| name.clone())
            .collect();
        match builtin {
            "printf" => {}
            "getopts" => names.extend(operands.get(1).cloned()),
            _ => names.extend_from_slice(operands),
        }
        if builtin == "unset" {
            let unset = |name: &Str| names.iter().any(|word| word.text().is_none_or(|text| text == name));
            world
                .scope_mut()
                .functions
                .iter_mut()
                .for_each(|function| function.sure &= !unset(&function.name));
        } else if let Some(word) = words.last().filter(|_| names.is_empty() && builtin != "printf") {
            names.push(word.with(if builtin == "read" { "REPLY" } else { "MAPFILE" }));
        }
        let takes_lines =
            matches!(builtin, "read" | "mapfile" | "readarray") && !has("unNa") && names.len() == 1;
        let many = builtin != "read" && builtin != "printf" || has("a");
        let secret = words
            .iter()
            .map(|word| word.value.blurred())
            .fold(self.input.blurred(), |all, word| all.joined(&word));
        let value = if takes_lines {
            self.input.taken(many)
        } else {
            Value::Unknown(crate::action::value::Unknown { plain: false, many, ..secret })
        };
        for word in names {
            if let Some(name) = self.check_name(&word, world) {
                world.set(&name, value.clone());
            }
        }
        if words.is_empty() && world.variable("REPLY").is_some() {
            world.set("REPLY", Value::unknown());
        }
    }

    fn set(&mut self, mut words: &[Argument], world: &mut World) {
        while let Some((first, rest)) = words.split_first()
            && let Some(bundle) = first.text().filter(|text| text.starts_with(['-', '+']))
        {
            words = rest;
            if matches!(bundle, "--" | "-") {
                return world.set_all("@", words.iter().map(|word| word.value.clone()).collect());
            }
            let named = bundle.ends_with('o').then(|| words.split_off_first()).flatten();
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
            if !usual_name || !bundle[1..].chars().all(|letter| "euxvoECfmhaT".contains(letter)) {
                self.reader.unparsed(first.span, "it changes how the shell reads the rest of the line");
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
