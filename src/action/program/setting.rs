//! The steps that set where a program works and how it walks, before any of them acts.

use std::rc::Rc;

use super::plan::{Job, Plan};
use crate::action::catalog::{Role, Step};
use crate::action::reader::Reader;
use crate::action::tree::Test;
use crate::action::value::Argument;
use crate::action::{Effect, FileKind, Str, Target, Truth, path};

/// Filters on one walk that are followed; with more, it takes in everything.
const MOST_FILTERS: usize = 64;

impl Reader<'_> {
    pub(super) fn set_up(&self, jobs: &[Job<'_>], plan: &mut Plan<'_>) {
        let mut filters = 0;
        jobs.iter().for_each(|job| self.prepare(job, plan, &mut filters));
        if filters > MOST_FILTERS {
            (plan.tree.keep, plan.tree.prune, plan.tree.force) = (None, None, Some(Test::Fixed(Truth::Yes)));
        }
    }

    fn prepare(&self, job: &Job<'_>, plan: &mut Plan<'_>, filters: &mut usize) {
        let Step::Role(role) = job.step else { return };
        if *filters > MOST_FILTERS && matches!(role, Role::Glob | Role::ExcludeDir) {
            return;
        }
        *filters += usize::from(*role == Role::ExcludeDir);
        let (tree, text) = (&mut plan.tree, job.value.as_ref().and_then(Argument::text));
        let mut filter = |keeps: bool, test: Test| {
            *filters += 1;
            let earlier = tree.keep.take().filter(|_| *filters <= MOST_FILTERS);
            tree.keep = Some(if keeps {
                Test::Any(earlier.into_iter().chain([test]).collect())
            } else {
                Test::All(earlier.into_iter().chain([test.negated()]).collect())
            });
        };
        let also = |tests: &mut Option<Test>, test: Test| {
            *tests = Some(match tests.take() {
                Some(Test::Any(all)) => Test::Any(all.into_iter().chain([test]).collect()),
                earlier => Test::Any(earlier.into_iter().chain([test]).collect()),
            });
        };
        match (role, text) {
            (Role::Cd, Some("")) => {}
            (Role::Cd, text) => {
                plan.folder =
                    match text.and_then(|text| self.path_target(Effect::List, text, plan.folder.as_deref())) {
                        Some(Target::Path(path)) if path.climbing().is_some() && !self.is_pattern => {
                            Some(Rc::from(path.real(self.around.place, self.around.disk)))
                        }
                        Some(Target::Path(path)) => Some(path.written.into()),
                        _ => None,
                    }
            }
            (Role::Recursive, _) => plan.is_recursive = true,
            (Role::Follow, _) => tree.follow = true,
            (Role::SkipHidden, _) => tree.skip_hidden |= !plan.shows_hidden,
            (Role::SkipIgnored, _) => tree.skip_ignored |= !plan.shows_ignored,
            (Role::Hidden, _) => (tree.skip_hidden, plan.shows_hidden) = (false, true),
            (Role::Ignored, _) => (tree.skip_ignored, plan.shows_ignored) = (false, true),
            (Role::Depth, depth) => tree.depth = depth.and_then(|depth| depth.parse().ok()),
            (Role::Include, glob) => filter(true, wide(glob)),
            (Role::Extension, ending) => filter(
                true,
                ending.map_or(Test::Fixed(Truth::Maybe), |ending| Test::Name {
                    glob: format!("*.{}", ending.trim_start_matches('.')).into(),
                    fold: true,
                }),
            ),
            (Role::Exclude, Some(glob)) => {
                filter(false, Test::All(vec![Test::name(glob), Test::Kind(FileKind::File)]))
            }
            (Role::ExcludeDir, Some(glob)) => also(&mut tree.prune, Test::name(glob.trim_end_matches('/'))),
            (Role::Glob, glob) => match glob
                .and_then(|glob| glob.strip_prefix('!'))
                .map(|glob| glob.trim_start_matches("**/"))
            {
                Some(folder)
                    if folder.ends_with('/')
                        || glob.is_some_and(|glob| glob.starts_with("!**/")) && folder.ends_with("/**") =>
                {
                    also(&mut tree.prune, Test::name(folder.trim_end_matches("**").trim_end_matches('/')))
                }
                Some(name) => {
                    filter(false, Test::name(name));
                    also(&mut tree.prune, Test::name(name));
                }
                None => {
                    filter(true, wide(glob));
                    also(&mut tree.force, wide(glob));
                    tree.prune = None;
                }
            },
            _ => {}
        }
    }
}

/// A test that holds for at least the names that an include filter keeps.
fn wide(glob: Option<&str>) -> Test {
    let Some(glob) = glob else { return Test::Fixed(Truth::Maybe) };
    match glob.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((_, (choices, after))) if choices.contains('{') || after.contains('{') => {
            Test::Fixed(Truth::Maybe)
        }
        Some((before, (choices, after))) => Test::Any(
            choices.split(',').map(|choice| wide(Some(&format!("{before}{choice}{after}")))).collect(),
        ),
        None if glob.trim_start_matches("**/").contains('/') => {
            let within: Str = ["*", &glob.trim_start_matches(['.', '/']).replace("**/", "*")].concat().into();
            Test::All(vec![
                Test::Path { glob: within, fold: true },
                Test::Name { glob: path::file_name(glob).into(), fold: true },
            ])
        }
        None => Test::Name { glob: path::file_name(glob).into(), fold: true },
    }
}
