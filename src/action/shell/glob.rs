//! Expands a glob on the disk.

use std::rc::Rc;
use std::sync::Arc;

use super::run::Shell;
use super::world::{Globbing, World};
use crate::action::tree::Test;
use crate::action::value::{Argument, Files, Unknown, Value};
use crate::action::{Effect, FileKind, PathTarget, Str, Tree, Truth, path, wildcard};
use crate::finding::Span;
use crate::limits;

impl Shell<'_, '_> {
    /// Adds what `glob` matches, or if that is nothing its `text`.
    pub(super) fn glob(
        &mut self,
        glob: &str,
        text: Str,
        span: Span,
        world: &World,
        arguments: &mut Vec<Argument>,
    ) {
        // A lone `[`, as the command `test` is spelt, is no glob.
        let Globbing { is_off, drops } = world.globbing();
        if !glob.contains(['*', '?', ']']) || is_off == Truth::Yes {
            return arguments.push(Argument::new(Value::Text(text), span));
        }
        let mut add = |value| arguments.push(Argument { value, span, globbed: true });
        if is_off == Truth::Maybe {
            return add(Value::unknown().taken(true));
        }
        let Some(folder) = world.folder.as_deref().or(glob.starts_with('/').then_some("/")) else {
            return add(Value::Unknown(Unknown { prefix: "./".into(), ..Unknown::default() }));
        };
        let loose = world.is_reconfigured() || world.variable("GLOBIGNORE").is_some();
        // `failglob` may be among what was changed.
        if loose {
            self.may_abort(world);
        }
        match self.matches(glob, folder, loose) {
            Some(found) if found.is_empty() => match drops {
                Truth::No => add(Value::Text(text)),
                Truth::Maybe => add(Value::unknown().taken(true)),
                Truth::Yes => {}
            },
            Some(mut found) => {
                found.sort_unstable();
                found.dedup();
                self.reader.step(found.len());
                found.iter().for_each(|name| add(name.as_str().into()));
            }
            // Too many to name: they stand as a walk, which is made only if a rule could care.
            None => {
                let fixed = glob
                    .find(['*', '?', '[', '\\'])
                    .and_then(|wild| glob[..wild].rfind('/'))
                    .map_or("", |slash| &glob[..=slash]);
                if path::names(&glob[fixed.len()..]).any(|name| name == "..") {
                    return add(Value::Unknown(Unknown { prefix: "./".into(), ..Unknown::default() }));
                }
                let depth = (!glob.contains("**")).then(|| path::names(&glob[fixed.len()..]).count());
                let keep = Some(Test::Name { glob: path::file_name(glob).into(), fold: loose });
                let mut root = PathTarget::new(folder, fixed);
                root.tree =
                    Some(Arc::new(Tree { keep, depth, follow: true, handed: true, ..Tree::default() }));
                add(Value::Files(Rc::new(Files {
                    roots: vec![root],
                    relative_to: world.folder.clone(),
                    many: true,
                })));
            }
        }
    }

    /// The matches as they would be spelt; `None` past a limit.
    fn matches(&mut self, glob: &str, folder: &str, loose: bool) -> Option<Vec<String>> {
        let disk = self.reader.around.disk;
        let on_disk =
            |spelt: &str| if spelt.starts_with('/') { spelt.to_owned() } else { format!("{folder}/{spelt}") };
        let mut found = vec![String::from(if glob.starts_with('/') { "/" } else { "" })];
        let mut names = path::names(glob).peekable();
        while let Some(name) = names.next() {
            let is_last = names.peek().is_none();
            let ending = if is_last && !glob.ends_with('/') { "" } else { "/" };
            let mut next = if name == "**" && !is_last { found.clone() } else { Vec::new() };
            while let Some(start) = found.pop() {
                let parent = on_disk(&start);
                if !wildcard::is_glob(name) {
                    let entry = path::join("/", &format!("{parent}{name}"));
                    let made = self
                        .reader
                        .copies
                        .iter()
                        .any(|(destination, _)| path::beneath(&entry, destination).is_some());
                    next.extend(
                        (!is_last || made || disk.kind(&format!("{parent}{name}")).is_some())
                            .then(|| format!("{start}{name}{ending}")),
                    );
                    continue;
                }
                let mut consider = |entry: &str, kind: FileKind| {
                    let is_hidden =
                        entry.starts_with('.') && !loose && !name.trim_start_matches('\\').starts_with('.');
                    if !is_hidden && wildcard::glob(name, entry, loose) {
                        if name == "**" && kind == FileKind::Folder {
                            found.push(format!("{start}{entry}/"));
                        }
                        if ending.is_empty() || matches!(kind, FileKind::Folder | FileKind::Link) {
                            next.push(format!("{start}{entry}{ending}"));
                        }
                    }
                    next.len() <= limits::EXPANSION
                };
                // Before bash 5.2, and in other shells, `.*` matches the folder above.
                if !is_last && name.starts_with('.') {
                    consider("..", FileKind::Folder);
                }
                let left = &mut self.reader.entries_left;
                disk.list(&parent, &mut |entry, kind| {
                    *left = left.saturating_sub(1);
                    *left > 0 && consider(entry, kind)
                });
                // What an earlier command of the line puts there is not on the disk yet.
                let plain_parent = path::join("/", &parent);
                let written =
                    self.reader.reading.actions.iter().filter(|action| action.effect == Effect::Write);
                for file in written.filter_map(|action| action.path()).map(|path| &path.written) {
                    if path::file_name(file).starts_with('-') && path::parent(file) == plain_parent {
                        consider(path::file_name(file), FileKind::File);
                    }
                }
                for (destination, source) in &self.reader.copies {
                    if path::parent(destination) == plain_parent {
                        consider(path::file_name(destination), FileKind::Link);
                    } else if let Some((source, rest)) =
                        source.as_ref().zip(path::beneath(&plain_parent, destination))
                    {
                        disk.list(&path::join(source, rest), &mut consider);
                    }
                }
                let looked_at = self.reader.reading.actions.len() / 256;
                if !self.reader.step(looked_at)
                    || self.reader.entries_left == 0
                    || next.len() > limits::EXPANSION
                {
                    return None;
                }
            }
            found = next;
        }
        Some(found)
    }
}
