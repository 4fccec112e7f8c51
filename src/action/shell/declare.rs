//! The builtins that take the names of variables: `export`, `local`, `read`, `unset` and their kin.

use super::assign::Assigned;
use super::options::options;
use super::run::Shell;
use super::simple::Expanded;
use super::tree::name_length;
use super::world::World;
use crate::action::Str;
use crate::action::value::{Argument, Unknown, Value};

impl Shell<'_, '_> {
    /// The variable that a word names. Its index, if it has one, is arithmetic.
    pub(super) fn check_name(&mut self, word: &Argument, world: &mut World) -> Option<Str> {
        let Some(text) = word.text() else {
            self.reader.unparsed(word.span, "it names a variable that cannot be told");
            return None;
        };
        let (name, index) = text.split_at(name_length(text));
        if !index.is_empty() {
            self.check_sum(index, word.span, world);
        }
        Some(name.into()).filter(|name: &Str| !name.is_empty())
    }

    pub(super) fn declare(
        &mut self,
        builtin: &str,
        words: &[Argument],
        command: &Expanded,
        world: &mut World,
    ) {
        let (letters, operands) = options(words, "");
        let has = |wanted: char| letters.iter().any(|(letter, _)| *letter == wanted);
        if has('f') || has('F') {
            if let Some(word) = operands.first().filter(|_| builtin == "readonly" || has('r')) {
                self.reader.unparsed(word.span, "it keeps a function from being defined again");
            }
            return;
        } else if has('p') && command.declared.is_empty() && !matches!(builtin, "export" | "readonly") {
            return;
        }
        let usual = match builtin {
            "export" => "np",
            "readonly" => "aAp",
            _ => "aAgrx",
        };
        for (word, at) in operands.iter().zip(command.arguments.len() - operands.len()..) {
            if letters.iter().any(|(letter, _)| !usual.contains(*letter))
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
            let parsed = command.declared.binary_search_by_key(&at, |(place, _)| *place);
            let assigned = match (parsed, value) {
                (Ok(found), _) => Some(command.declared[found].1.clone()),
                (_, Some(value)) if written.text() == Some(&name) => Some(Assigned::One(value)),
                (_, value) => value.map(|value| Assigned::All([value.taken(true)].into())),
            };
            // `declare -a 'a=($(x))'` reads its value as shell text once more.
            let reread = |value: &Value| {
                value.prefix().starts_with('(')
                    || value.text().is_none()
                        && (has('a') || has('A'))
                        && !word.span.of(self.reader.line).contains("=(")
            };
            let is_text = match &assigned {
                Some(Assigned::One(value)) => reread(value),
                Some(Assigned::All(values)) => {
                    values.iter().any(reread) || word.value.prefix().contains("=(")
                }
                None => false,
            };
            if builtin != "export" && is_text || word.value.is_many() {
                self.reader.unparsed(word.span, "it declares a variable from text that could run a command");
            }
            // Exporting a variable from outside the line changes nothing that is followed.
            if assigned.is_none() && world.variable(&name).is_none() && builtin == "export" {
                continue;
            }
            if !has('g') && world.is_in_function() && matches!(builtin, "local" | "declare" | "typeset") {
                world.make_local(&name);
            }
            if let Some(assigned) = assigned {
                self.assign(&name, assigned, word.span, world);
            }
            // `-g` reaches past a local of that name. Outside a function, `local` fails and assigns nothing.
            if has('g') && world.lose_hidden(&name) || builtin == "local" && !world.is_in_function() {
                world.set(&name, Value::unknown());
            }
            if !self.reader.step(world.variables().len() / 16) {
                return;
            }
            let variable = world.variable_mut(&name);
            variable.exported = (variable.exported || builtin == "export" || has('x')) && !has('n');
            variable.read_only |= builtin == "readonly" || has('r');
            variable.is_array |= has('a') || has('A');
            if has('A') {
                (variable.is_keyed, variable.values) = (true, [Value::unknown().taken(true)].into());
            }
        }
    }

    /// The builtins that take the names of variables and set them.
    pub(super) fn set_named(&mut self, builtin: &str, words: &[Argument], world: &mut World) {
        let with_value = match builtin {
            "read" => "adinNptu",
            "printf" => "v",
            "wait" => "p",
            "mapfile" | "readarray" => "dnOsuCc",
            _ => "",
        };
        let (letters, operands) = options(words, with_value);
        let has = |wanted: &str| letters.iter().any(|(letter, _)| wanted.contains(*letter));
        let mut names: Vec<Argument> = letters
            .iter()
            .filter(|(letter, _)| matches!(letter, 'a' | 'v') || builtin == "wait")
            .filter_map(|(_, name)| name.clone())
            .collect();
        match builtin {
            // With a format after it, an unknown word may be `-v` and a name.
            "printf" => {
                let may_name = |first: &&Argument| {
                    first.value.may_be_option() && (operands.len() > 1 || first.value.is_many())
                };
                if let Some(first) = operands.first().filter(may_name) {
                    self.reader.unknown_program(first, self.wrapper);
                }
            }
            "wait" => {}
            "getopts" => names.extend(operands.get(1).cloned()),
            _ => names.extend_from_slice(operands),
        }
        if builtin == "unset" {
            return names.iter().for_each(|word| self.unset(word, world));
        } else if names.is_empty() && matches!(builtin, "read" | "mapfile" | "readarray") {
            names
                .push(Argument::new(if builtin == "read" { "REPLY" } else { "MAPFILE" }, Default::default()));
        }
        let takes_lines =
            matches!(builtin, "read" | "mapfile" | "readarray") && !has("unNaO") && names.len() == 1;
        let many = matches!(builtin, "mapfile" | "readarray") || has("a");
        let secret = words
            .iter()
            .map(|word| word.value.blurred())
            .fold(self.input.blurred(), |all, word| all.joined(&word));
        let value = if takes_lines {
            self.input.taken(many)
        } else {
            Value::Unknown(Unknown { plain: false, many, ..secret })
        };
        for word in names {
            if let Some(name) = self.check_name(&word, world) {
                let assigned =
                    if many { Assigned::All([value.clone()].into()) } else { Assigned::One(value.clone()) };
                self.assign(&name, assigned, word.span, world);
            }
        }
    }

    /// What is left may be a variable that a local hid, so it is unknown and not empty.
    fn unset(&mut self, word: &Argument, world: &mut World) {
        let Some(name) = self.check_name(word, world) else { return };
        world.scope_mut().functions.iter_mut().for_each(|function| function.sure &= function.name != name);
        if self.reader.step(1 + world.variables().len() / 16) {
            world.lose_hidden(&name);
            world.set(&name, Value::unknown());
            world.variable_mut(&name).exported = false;
        }
    }
}
