//! Carries out a plan: first the steps that set how the program looks at paths, then the ones that act.

use super::plan::{Compared, Job, Plan};
use super::{Launch, awk, jq, patch, sed};
use crate::action::catalog::{Act, Modifier, Role, Step};
use crate::action::reader::Reader;
use crate::action::shell::{Shell, is_secret_name};
use crate::action::value::{Argument, Value, either};
use crate::action::{Action, Added, Effect, Grade, Host, Target};

/// What a script in a small language does.
#[derive(Debug, PartialEq)]
pub(super) enum Deed {
    /// An effect on a path, if that is known.
    On(Effect, Option<String>),
    Moves(String),
    /// Shows a variable, or with `None` all of them.
    Shows(Option<String>),
    Runs(&'static str),
}

impl Reader<'_> {
    /// Records the plan's actions. Gives the output of the command that it wraps, if there is one.
    pub(in crate::action) fn carry_out(&mut self, plan: &mut Plan<'_>, launch: &Launch) -> Option<Value> {
        let mut jobs = std::mem::take(&mut plan.jobs);
        let last_cd = jobs
            .iter()
            .filter(|job| *job.step == Step::Role(Role::Cd))
            .filter_map(|job| Some(job.value.as_ref()?.span.start))
            .max();
        self.set_up(&jobs, plan);
        jobs.sort_by_key(|job| {
            job.operand.filter(|_| {
                matches!(job.step, Step::Act(_) | Step::As(_) | Step::Role(Role::Name | Role::Move))
            })
        });
        let mut output = None;
        let mut copies = Vec::new();
        for job in &jobs {
            // Programs differ on whether a path given before the new folder is relative to it.
            if job.value.as_ref().zip(last_cd).is_some_and(|(value, cd)| value.span.start < cd)
                && matches!(job.step, Step::Act(_))
            {
                let folder = std::mem::replace(&mut plan.folder, launch.world.folder.clone());
                self.job(job, &jobs, plan, launch, &mut copies);
                plan.folder = folder;
            }
            output = output.into_iter().chain(self.job(job, &jobs, plan, launch, &mut copies)).reduce(either);
        }
        copies.into_iter().for_each(|(destination, source)| self.remember_copy(destination, source));
        self.sed_script(&jobs, plan);
        if plan.is_unknown_subcommand {
            self.push(Action {
                remark: Some("apx has no entry for this subcommand".into()),
                ..plan.action(Effect::Exec, Target::Absent, None)
            });
        }
        if !plan.command.is_empty() {
            let is_xargs = jobs.iter().any(|job| *job.step == Step::Role(Role::Xargs));
            let mut inner = Launch {
                is_by_runner: super::plan::has_plain_exec(&jobs),
                is_piped: launch.is_piped && !is_xargs,
                ..plan.inner(launch)
            };
            let placeholder = jobs
                .iter()
                .rfind(|job| *job.step == Step::Role(Role::Placeholder))
                .and_then(|job| job.value.as_ref());
            let input = is_xargs.then(|| std::mem::replace(&mut inner.input, Value::unknown()));
            let input = input.map(|input| {
                if jobs.iter().any(|job| matches!(job.step, Step::Act(_))) { Value::unknown() } else { input }
            });
            let commands = input.map_or_else(
                || vec![plan.command.clone()],
                |input| super::xargs::commands(plan, placeholder, &input),
            );
            output = commands
                .iter()
                .map(|command| self.wrapped(command, inner.clone(), plan))
                .chain(output)
                .reduce(either);
        }
        plan.jobs = jobs;
        output
    }

    /// Reads the command that a wrapper runs, after any `NAME=value` words.
    pub(super) fn wrapped(&mut self, mut words: &[Argument], mut launch: Launch, plan: &Plan<'_>) -> Value {
        while let Some((name, _)) = words
            .first()
            .and_then(|word| word.value.prefix().split_once('='))
            .filter(|(name, _)| !name.is_empty() && !name.contains('/') && !words[0].value.is_many())
        {
            launch.variables.push((name.into(), words[0].value.after(name.len() + 1)));
            words = &words[1..];
        }
        if words.is_empty() {
            // With nothing to run, `env` prints all that is set.
            self.push(Action { span: Some(plan.span), command: plan.owner, ..self.environment() });
        }
        if !self.step(words.len()) || !self.enter() {
            return Value::unknown();
        }
        let output = self.program(words, &launch);
        self.depth -= 1;
        output
    }

    fn job(
        &mut self,
        job: &Job<'_>,
        jobs: &[Job<'_>],
        plan: &mut Plan<'_>,
        launch: &Launch,
        copies: &mut Vec<(String, Option<String>)>,
    ) -> Option<Value> {
        let text = job.value.as_ref().and_then(Argument::text);
        let deeds = match job.step {
            Step::Act(act) => {
                self.act(act, job, jobs, plan, launch, copies);
                return None;
            }
            Step::As(template) => {
                let text = text.filter(|_| template != "?").map(|text| template.replace("{}", text).into());
                plan.compared.extend(job.operand.map(|at| (at, Compared::Text(text))));
                return None;
            }
            Step::Role(Role::Name) => {
                plan.compared.extend(job.operand.map(|at| (at, Compared::Name)));
                return None;
            }
            Step::Role(Role::Move) => {
                for effect in [Effect::Read, Effect::Write] {
                    let (first, act) = (
                        self.reading.actions.len(),
                        Act {
                            effect,
                            grade: None,
                            modifiers: vec![Modifier::Tree],
                            target: Some("{}".into()),
                        },
                    );
                    self.act(&act, job, jobs, plan, launch, copies);
                    self.reading.actions[first..]
                        .iter_mut()
                        .for_each(|action| action.moved = effect == Effect::Write);
                }
                return None;
            }
            Step::Role(Role::Shell) => {
                return Some(Shell::start(
                    self,
                    job.value.as_ref()?,
                    &plan.script_arguments,
                    &plan.inner(launch),
                ));
            }
            Step::Role(Role::ShellInput) => {
                let grade = if launch.input.is_fetched() { Grade::High } else { Grade::Medium };
                self.push(Action { grade, ..plan.action(Effect::Exec, Target::Absent, Some(job)) });
                if launch.input.text().is_none() && !self.is_pattern {
                    let input = Argument::new(launch.input.clone(), plan.span);
                    self.unknown_program(&input, plan.inner(launch).wrapper);
                }
                let script = Argument::new(launch.input.text()?, plan.span);
                return Some(Shell::start(
                    self,
                    &script,
                    &[],
                    &Launch { input: Value::unknown(), ..plan.inner(launch) },
                ));
            }
            Step::Role(Role::Urls) => {
                urls(text)
                    .into_iter()
                    .for_each(|target| self.push(plan.action(Effect::Fetch, target, Some(job))));
                return None;
            }
            Step::Role(Role::Opaque) => {
                self.unparsed(plan.span, "it is not in a language that apx reads");
                return None;
            }
            Step::Role(Role::Env) => vec![Deed::Shows(text.map(str::to_owned))],
            Step::Role(Role::Awk) => {
                plan.prints_fields = text.is_some_and(awk::only_prints_a_field);
                text.map_or_else(|| vec![Deed::Runs("its script cannot be told")], awk::deeds)
            }
            Step::Role(Role::Jq) => text.map_or_else(|| vec![Deed::Shows(None)], jq::deeds),
            Step::Role(Role::Patch) => {
                patch::deeds(if text == Some("-") { launch.input.text() } else { text })
            }
            Step::Role(_) => return None,
        };
        self.deeds(deeds, job, plan);
        None
    }

    /// sed joins all its `-e` pieces into one script.
    fn sed_script(&mut self, jobs: &[Job<'_>], plan: &Plan<'_>) {
        let pieces = || jobs.iter().filter(|job| *job.step == Step::Role(Role::Sed));
        let Some(first) = pieces().next() else { return };
        let script: Option<Vec<&str>> = pieces().map(|job| job.value.as_ref()?.text()).collect();
        self.deeds(
            script.map_or_else(
                || vec![Deed::Runs("its script cannot be told")],
                |pieces| sed::deeds(&pieces.join("\n")),
            ),
            first,
            plan,
        );
    }

    /// Records what a script does. A pattern that names the program alone does not cover that.
    fn deeds(&mut self, deeds: Vec<Deed>, job: &Job<'_>, plan: &Plan<'_>) {
        let is_script = matches!(job.step, Step::Role(Role::Sed | Role::Awk));
        for deed in deeds {
            let own = |effect, target| {
                let action = plan.action(effect, target, Some(job));
                Action {
                    added: if is_script && effect != Effect::Read {
                        Added::ByScript
                    } else {
                        action.added.clone()
                    },
                    ..action
                }
            };
            let target = |effect, path: Option<&str>| {
                path.map_or(Some(Target::Unknown), |path| {
                    self.path_target(effect, path, plan.folder.as_deref())
                })
            };
            let action = match deed {
                Deed::On(Effect::Delete, path) => target(Effect::Delete, path.as_deref())
                    .map(|target| Action { grade: Grade::Medium, ..own(Effect::Delete, target) }),
                Deed::On(effect, path) => target(effect, path.as_deref()).map(|target| own(effect, target)),
                Deed::Moves(path) => target(Effect::Write, Some(&path))
                    .map(|target| Action { moved: true, ..own(Effect::Write, target) }),
                Deed::Shows(name) => name
                    .is_none_or(|name| is_secret_name(&name))
                    .then(|| own(Effect::Read, self.environment().target)),
                Deed::Runs(why) => {
                    Some(Action { remark: Some(why.into()), ..own(Effect::Exec, Target::Absent) })
                }
            };
            action.into_iter().for_each(|action| self.push(action));
        }
    }
}

impl Plan<'_> {
    /// An action of this plan's command, at the place of the job's value if an option adds it.
    pub(super) fn action(&self, effect: Effect, target: Target, job: Option<&Job<'_>>) -> Action {
        let added = job.map(|job| job.added.clone()).unwrap_or_default();
        Action { span: Some(self.span), command: self.owner, added, ..Action::new(effect, target) }
    }

    /// What the command that it wraps is started with.
    pub(super) fn inner(&self, launch: &Launch) -> Launch {
        let mut inner = Launch { wrapper: self.owner, ..launch.clone() };
        inner.world.folder = self.folder.clone();
        inner
    }
}

/// The host of each URL in free text. With none, the program may make one up.
fn urls(text: Option<&str>) -> Vec<Target> {
    let words = text.into_iter().flat_map(str::split_whitespace).filter(|word| word.contains("://"));
    let urls = words.map(|word| {
        word.trim_start_matches(|c: char| !c.is_ascii_alphabetic())
            .trim_end_matches(|c: char| ".,;)>]\"'".contains(c))
    });
    let targets: Vec<Target> =
        urls.map(|url| Host::parse(url).map_or(Target::Unknown, Target::Host)).collect();
    if targets.is_empty() { vec![Target::Unknown] } else { targets }
}
