//! Turns one action step and its value into actions on paths and hosts.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Launch;
use super::plan::{Compared, Job, Plan};
use crate::action::catalog::{Act, Modifier, Role, Step};
use crate::action::reader::Reader;
use crate::action::value::{Argument, Unknown, Value};
use crate::action::{Action, Effect, FileKind, Grade, Host, PathTarget, Target, TargetKind, Tree, path};

type Copies = Vec<(String, Option<String>)>;

impl Reader<'_> {
    pub(super) fn act(
        &mut self,
        act: &Act,
        job: &Job<'_>,
        jobs: &[Job<'_>],
        plan: &mut Plan<'_>,
        launch: &Launch,
        copies: &mut Copies,
    ) {
        let graded = |action: Action| Action { grade: act.grade.unwrap_or(action.grade), ..action };
        let Some(template) = act.target.as_deref() else {
            return self.push(graded(plan.action(act.effect, Target::Absent, Some(job))));
        };
        let value = self.filled(template, job.value.as_ref(), plan);
        match act.effect.target_kind() {
            Some(TargetKind::Path) => self.on_paths(act, &value, job, jobs, plan, copies),
            Some(_) => {
                let (effect, target) = match value.text().and_then(local_file) {
                    Some(file) => {
                        let effect = if act.effect == Effect::Fetch { Effect::Read } else { Effect::Write };
                        (
                            effect,
                            file.and_then(|file| self.path_target(effect, file, None))
                                .unwrap_or(Target::Unknown),
                        )
                    }
                    None => (act.effect, host(&value).map_or(Target::Unknown, Target::Host)),
                };
                self.push(graded(plan.action(effect, target, Some(job))));
            }
            None => {
                let script = self.path_targets(Effect::Exec, &value, plan.folder.as_deref());
                let is_input = matches!(value.text(), Some("-" | "/dev/stdin"));
                let is_fetched = value.is_fetched()
                    || is_input && launch.input.is_fetched()
                    || script.iter().any(|script| script.name().is_some_and(|path| self.is_downloaded(path)));
                if let (Some(at), Some(Target::Path(path))) = (job.operand, script.into_iter().next()) {
                    plan.compared.push((at, Compared::Path(path)));
                }
                let action = graded(plan.action(act.effect, Target::Absent, Some(job)));
                self.push(if is_fetched {
                    Action {
                        grade: Grade::High,
                        remark: Some("the code comes from the network".into()),
                        ..action
                    }
                } else {
                    action
                });
            }
        }
    }

    /// A target as the entry writes it, with its value filled in.
    fn filled<'v>(&self, template: &str, value: Option<&'v Argument>, plan: &Plan<'_>) -> Cow<'v, Value> {
        let value = value.map(|argument| &argument.value);
        if let Some(value) = value.filter(|_| template == "{}") {
            return Cow::Borrowed(value);
        }
        let rooted = match template.strip_prefix("$REPO") {
            Some(rest) => plan.folder.as_deref().map(|folder| format!("{}{rest}", self.checkout(folder))),
            None => {
                self.around.place.expand(template).or_else(|| (template != "?").then(|| template.to_owned()))
            }
        };
        Cow::Owned(match (rooted, value) {
            (Some(rooted), _) if !template.contains("{}") => rooted.as_str().into(),
            (Some(rooted), Some(Value::Text(text))) => rooted.replace("{}", text).as_str().into(),
            // `{}.gz` lies beside each file that was found.
            (Some(rooted), Some(files @ Value::Files(_)))
                if rooted.starts_with("{}") && !rooted.contains('/') =>
            {
                files.clone()
            }
            _ => Value::unknown(),
        })
    }

    fn on_paths(
        &mut self,
        act: &Act,
        value: &Value,
        job: &Job<'_>,
        jobs: &[Job<'_>],
        plan: &mut Plan<'_>,
        copies: &mut Copies,
    ) {
        if value.text() == Some("-") && (act.effect.only_looks() || act.is(Modifier::Dash)) {
            return;
        }
        let value = match value {
            Value::Text(text) if act.is(Modifier::Base) => &base_name(text),
            _ if act.is(Modifier::Base) => &Value::unknown(),
            value => value,
        };
        let is_operand = job.operand.is_some() && act.target.as_deref() == Some("{}");
        let recurses = act.is(Modifier::Tree) || plan.is_recursive && job.operand.is_some();
        let mut targets = self.path_targets(act.effect, value, plan.folder.as_deref());
        match (job.operand.filter(|_| is_operand), value, targets.first()) {
            (Some(at), Value::Text(_), Some(Target::Path(path))) => {
                plan.compared.push((at, Compared::Path(path.clone())))
            }
            (Some(at), Value::Text(_), Some(_)) => plan.compared.push((at, Compared::Text(None))),
            _ => {}
        }
        if act.is(Modifier::Into) {
            targets = targets
                .into_iter()
                .flat_map(|target| self.destinations(target, value, jobs, plan, copies))
                .collect();
        } else if let Some(bare) =
            job.value.as_ref().filter(|_| act.effect == Effect::Read && is_operand).and_then(Self::unstarred)
        {
            targets.extend(self.path_target(act.effect, &bare, plan.folder.as_deref()));
        }
        let by_pattern = self.glob_loops > 0 || job.value.as_ref().is_some_and(|argument| argument.globbed);
        let is_named = !recurses
            && !by_pattern
            && matches!(value, Value::Text(_) | Value::Unknown(Unknown { plain: true, .. }));
        for mut target in targets {
            if let Target::Path(path) = &mut target {
                if recurses && !act.is(Modifier::Into) {
                    self.make_tree(path, value, plan);
                }
                if is_operand {
                    plan.named.push(self.reading.actions.len());
                }
            }
            plan.has_unknown_operand |= target == Target::Unknown;
            let action = plan.action(act.effect, target, Some(job));
            let usual = if act.is(Modifier::Named) {
                if is_named { Grade::Medium } else { Grade::High }
            } else {
                action.grade
            };
            // Whatever a search hands over is deleted unseen.
            let is_by_search = act.effect == Effect::Delete && matches!(value, Value::Files(_));
            self.push(Action { grade: act.grade.filter(|_| !is_by_search).unwrap_or(usual), ..action });
        }
    }

    fn make_tree(&self, path: &mut PathTarget, value: &Value, plan: &Plan<'_>) {
        path.tree = Some(Arc::new(match &path.tree {
            // Only a folder that the first program hands over is walked by the second.
            Some(found) => {
                Tree { deep: true, follow: found.follow || plan.tree.follow, ..Tree::clone(found) }
            }
            None => Tree { shown: value.prefix().into(), ..plan.tree.clone() },
        }));
    }

    /// What a copy writes: its destination, or each source's name in it.
    fn destinations(
        &self,
        target: Target,
        value: &Value,
        jobs: &[Job<'_>],
        plan: &Plan<'_>,
        copies: &mut Copies,
    ) -> SmallVec<[Target; 1]> {
        let Target::Path(destination) = &target else { return [target].into() };
        let sources = jobs.iter().filter_map(|job| match job.step {
            Step::Role(Role::Move) => Some((job.value.as_ref()?, true)),
            Step::Act(act) if act.is(Modifier::Source) => {
                Some((job.value.as_ref()?, act.is(Modifier::Tree) || plan.is_recursive))
            }
            _ => None,
        });
        let sources: Vec<(&Argument, bool)> = sources.collect();
        if sources.is_empty() || destination.tree.is_some() {
            return [target].into();
        }
        let disk = self.around.disk;
        let is_folder = sources.len() > 1
            || value.prefix().ends_with('/')
            || matches!(path::file_name(value.prefix()), "." | "..")
            || path::is_folder(&destination.written, disk);
        let is_made_earlier = !is_folder
            && self.reading.actions.iter().any(|action| {
                action.effect == Effect::Write
                    && action
                        .path()
                        .is_some_and(|made| path::beneath(&made.written, &destination.written).is_some())
            });
        let mut targets = SmallVec::new();
        for (source, is_tree) in sources {
            for from in self
                .path_targets(Effect::Read, &source.value, plan.folder.as_deref())
                .into_iter()
                .map(Some)
                .chain(source.value.text().is_some_and(|text| text.starts_with("/dev/")).then_some(None))
            {
                let from = match from {
                    Some(Target::Path(from)) => from,
                    unknown => {
                        copies.extend(unknown.is_some().then(|| (destination.written.clone(), None)));
                        targets.extend(
                            [target.clone()]
                                .into_iter()
                                .chain((is_folder && unknown.is_some()).then_some(Target::Unknown)),
                        );
                        continue;
                    }
                };
                let text = source.value.prefix();
                let as_itself = !is_folder || from.tree.is_some() || is_tree && text.ends_with('/');
                let inside = (is_folder || is_made_earlier) && from.tree.is_none();
                let name = if path::file_name(text) == ".." { "." } else { path::file_name(text) };
                for name in as_itself.then_some("").into_iter().chain(inside.then_some(name)) {
                    let mut written = PathTarget::new(
                        "/",
                        &format!("{}/{name}", destination.climbing().unwrap_or(&destination.written)),
                    );
                    if from.tree.is_some() || is_tree && disk.kind(&from.written) != Some(FileKind::File) {
                        written.tree = Some(Arc::new(Tree {
                            copied_from: Some(from.written.clone()),
                            ..from.tree.as_deref().cloned().unwrap_or_default()
                        }));
                    }
                    copies.push((written.written.clone(), Some(from.written.clone())));
                    // A link's text is relative to the folder that holds it.
                    if !text.starts_with('/') && !is_tree && jobs.iter().any(|job| matches!(job.step, Step::Act(act) if act.is(Modifier::Source) && act.effect == Effect::List)) {
                        copies.push((written.written.clone(), Some(path::join(path::parent(&written.written), text))));
                    }
                    targets.push(Target::Path(written));
                }
            }
        }
        if targets.is_empty() { [target].into() } else { targets }
    }
}

/// The name under which a URL is saved. One with no name of its own gets what the program chooses.
fn base_name(url: &str) -> Value {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let path =
        url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("/", |slash| &rest[slash..]));
    if path.ends_with('/') && url.contains("://") || path.contains(['{', '[']) {
        Value::unknown()
    } else {
        path::file_name(path).into()
    }
}

/// For a `file:` URL, its path if that is plain.
fn local_file(url: &str) -> Option<Option<&str>> {
    let rest = url.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &url[5..])?;
    Some(Some(rest.strip_prefix("//localhost").unwrap_or(rest)).filter(|path| {
        !path.contains(['%', '{', '[', '?', '#']) && (path.starts_with("///") || !path.starts_with("//"))
    }))
}

/// The host of a value, which may be known even where the rest of a URL is not.
fn host(value: &Value) -> Option<Host> {
    let text = value.prefix();
    let is_complete = value.text().is_some()
        || !value.is_many() && text.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']));
    is_complete.then(|| Host::parse(text)).flatten()
}
