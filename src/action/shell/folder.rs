//! `cd`, `pushd` and `popd`.

use std::rc::Rc;

use super::options::options;
use super::run::{Outcome, Shell};
use super::world::World;
use super::worlds::Worlds;
use crate::action::value::{Argument, Value};
use crate::action::{PathTarget, Str, path};

/// Bytes of the longest path that a system call takes.
const PATH_BYTES: usize = 4096;
/// Folders that are remembered for `popd`.
const MOST_PUSHED: usize = 64;

impl Shell<'_, '_> {
    pub(super) fn change_folder(&mut self, name: &str, words: &[Argument], world: &World) -> Outcome {
        let (letters, operands) = options(words, "");
        let mut moved = world.clone();
        let mut text_of =
            |name: &str| self.variable(name, world).first().and_then(Value::text).map(Str::from);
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
            (world.variable("CDPATH").is_some() || world.is_reconfigured())
                && !matches!(text.split('/').next(), Some("" | "." | ".."))
        };
        let wanted = wanted.filter(|text| {
            !searched(text) && letters.iter().all(|(letter, _)| matches!(letter, 'L' | 'P' | 'e'))
        });
        let base = |text: &str| world.folder.as_deref().or(text.starts_with('/').then_some("/"));
        moved.folder = wanted.and_then(|text| {
            let is_physical = letters.iter().any(|(letter, _)| *letter == 'P');
            let (place, disk, base) = (self.reader.around.place, self.reader.around.disk, base(&text)?);
            let target = PathTarget::new(base, &text);
            // If the path as spelt is not there, bash tries the real one.
            let climbs_elsewhere = target.climbing().is_some() && disk.kind(&target.written).is_none();
            let folder =
                if is_physical || climbs_elsewhere { target.real(place, disk) } else { &target.written };
            Some(Rc::from(folder))
                .filter(|_| folder.len() <= PATH_BYTES)
                .filter(|_| path::beneath(folder, "/proc").is_none_or(|rest| !rest.contains('/')))
        });
        if name == "pushd" {
            moved.scope_mut().pushed.push(world.folder.clone());
        }
        if moved.folder.is_none() || moved.scope().is_some_and(|scope| scope.pushed.len() > MOST_PUSHED) {
            moved.scope_mut().pushed.clear();
        }
        // Most lines never look back, and keeping their states equal keeps them few.
        if self.reader.line.len() > PATH_BYTES
            || self.reader.line.contains("OLDPWD")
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
        let mut failed = Worlds::from(world.clone());
        // It also fails, having moved, if it cannot say where it is.
        if world.is_fixed("PWD") || world.is_fixed("OLDPWD") || !letters.is_empty() {
            failed.add(&moved);
        }
        Outcome { succeeded: moved.into(), failed, output }
    }
}
