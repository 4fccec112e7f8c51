//! What a command prints, as far as the next one can use it.

use std::rc::Rc;
use std::sync::Arc;

use super::arguments::Arguments;
use super::{Launch, Plan};
use crate::action::catalog::Prints;
use crate::action::reader::Reader;
use crate::action::value::{Argument, Files, Unknown, Value};
use crate::action::{PathTarget, Str, Tree, path};

impl Reader<'_> {
    pub(super) fn output(
        &self,
        prints: Prints,
        words: &[Argument],
        arguments: &Arguments<'_, '_>,
        plan: Plan<'_>,
        launch: &Launch,
    ) -> Value {
        let folder = plan.folder.as_deref();
        match prints {
            _ if arguments.open.is_some() && prints != Prints::Nothing => Value::unknown(),
            Prints::Nothing => "".into(),
            // A format such as that of `date` can spell an option after all.
            Prints::Word
                if !words.iter().any(|word| {
                    word.text().is_some_and(|text| {
                        ["+-", " -", "/-", "=-", "%n", "%t", "$", "`"]
                            .iter()
                            .any(|spelt| text.contains(spelt))
                    })
                }) =>
            {
                Value::plain()
            }
            Prints::Input
                if plan.named.is_empty() && !plan.has_unknown_operand && launch.input.text().is_none() =>
            {
                launch.input.clone()
            }
            Prints::Part
                if plan.named.is_empty()
                    && !plan.has_unknown_operand
                    && matches!(launch.input, Value::Unknown(_)) =>
            {
                Value::Unknown(launch.input.blurred())
            }
            Prints::Data
                if plan.prints_fields
                    && plan.named.is_empty()
                    && matches!(launch.input, Value::Unknown(_)) =>
            {
                Value::Unknown(launch.input.blurred())
            }
            Prints::Arguments => match words {
                [only] if only.text().is_none() => only.value.clone(),
                _ => Argument::joined(words).map_or("\n".into(), |line| match line.text() {
                    Some(text) if !text.starts_with('-') && !text.contains('\\') => {
                        Value::Text(Str::from(text) + "\n")
                    }
                    _ => Value::Unknown(Unknown { plain: false, ..line.value.blurred() }),
                }),
            },
            Prints::Folder => {
                folder.map_or_else(Value::unknown, |folder| Value::Text(Str::from(folder) + "\n"))
            }
            Prints::Checkout => folder
                .map_or_else(Value::unknown, |folder| Value::Text(Str::from(self.checkout(folder)) + "\n")),
            Prints::Files if !plan.has_unknown_operand => {
                let Some(folder) = folder else { return Value::unknown() };
                let mut roots: Vec<PathTarget> = plan
                    .named
                    .iter()
                    .filter_map(|at| self.reading.actions.get(*at)?.path().cloned())
                    .collect();
                if roots.is_empty() {
                    roots.push(PathTarget::new(self.checkout(folder), ""));
                }
                let mut names_only = Vec::new();
                for root in &mut roots {
                    let is_listed = root.tree.is_none();
                    let tree = Tree {
                        handed: true,
                        ..root.tree.as_deref().cloned().unwrap_or_else(|| plan.tree.clone())
                    };
                    // `ls dir` prints bare names, which the next command looks for in its own folder.
                    if is_listed && root.written != folder && path::is_folder(&root.written, self.around.disk)
                    {
                        let mut here = PathTarget::new(folder, "");
                        here.tree =
                            Some(Arc::new(Tree { copied_from: Some(root.written.clone()), ..tree.clone() }));
                        names_only.push(here);
                    }
                    root.tree = Some(Arc::new(tree));
                }
                roots.extend(names_only);
                Value::Files(Rc::new(Files { roots, relative_to: plan.folder, many: true }))
            }
            _ => Value::unknown(),
        }
    }

    /// The top of the checkout that `folder` lies in. Where the disk shows none, the project stands for it.
    pub(super) fn checkout<'p>(&'p self, folder: &'p str) -> &'p str {
        let project = &self.around.place.project;
        path::checkout(folder, self.around.disk).unwrap_or(if path::beneath(folder, project).is_some() {
            project
        } else {
            folder
        })
    }
}
