//! The subjects that may be suggested for one action: as wide as is safe, and no wider.

use super::commands::{command_offers, names_code};
use crate::action::{Action, Call, Effect, Grade, PathTarget, Reading, Target, Truth, path};
use crate::analysis::{Narrow, narrow_subjects, path_pattern};
use crate::eval::{Evaluator, Ruling};
use crate::policy::{Outcome, Verdict};
use crate::text::quoted;

/// Levels of folders beneath the project's root that are offered.
const FOLDER_LEVELS: usize = 4;
/// Outside the project and the home folder, a change is offered only beneath these.
const TEMPORARY: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];

/// An `allow` rule, but for where it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Offer {
    /// Its subject as policy text.
    pub subject: Box<str>,
    /// The effects of which an action must have one.
    pub effects: Vec<Effect>,
    /// What follows `unless`.
    pub unless: Option<Box<str>>,
}

impl Offer {
    pub fn plain(subject: &str) -> Self {
        Self { subject: subject.into(), effects: Vec::new(), unless: None }
    }
}

/// Whether no suggested rule may let this action through: it is HIGH, or it touches a secret or a control file.
/// Lowering its grade or switching the risk gate off does not change that.
pub(super) fn is_risky(
    action: &Action,
    ruling: &Ruling,
    call: &Call,
    reading: &Reading,
    evaluator: &Evaluator<'_>,
) -> bool {
    let policy = evaluator.policy;
    let built_in_grades = || {
        let built_in = policy.rules.iter().take_while(|rule| policy.is_built_in(rule.at));
        built_in.enumerate().filter(|(_, rule)| rule.outcome == Outcome::Grade(Grade::High)).map(|(id, _)| id)
    };
    let is_high_to = |effect: Effect| {
        let probe = Action::new(effect, action.target.clone());
        evaluator.standing.modes.first().is_some_and(|held| {
            let traces = evaluator.trace(call, reading, &probe, held, built_in_grades());
            traces.iter().any(|trace| trace.matches != Truth::No)
        })
    };
    action.grade.max(ruling.grade) == Grade::High
        || action.path().is_some() && (is_high_to(Effect::Read) || is_high_to(Effect::Write))
}

/// Whether only a default stops the action, so that an added `allow` can lift that.
pub(super) fn can_be_allowed(ruling: &Ruling, evaluator: &Evaluator<'_>) -> bool {
    ruling.floor.verdict == Verdict::Allow
        && ruling.mode.verdict == Verdict::Ask
        && ruling.mode.rule.is_none_or(|rule| evaluator.policy.rules[rule].default)
}

/// The offers for an action that is not risky, the narrowest first. Each covers all that those before it do.
pub(super) fn offers(
    action: &Action,
    call: &Call,
    reading: &Reading,
    evaluator: &Evaluator<'_>,
) -> Vec<Offer> {
    let narrowest = |is_safe: &dyn Fn(&str) -> bool| {
        // Without its command, an action is known by its target or its tool alone.
        let bare = Action { command: None, ..action.clone() };
        let narrow = narrow_subjects(&bare, call, reading, evaluator).into_iter().next();
        let is_fit = |narrow: &Narrow| {
            narrow.pattern.as_deref().is_some_and(is_safe)
                && (narrow.kind == "tool") == (action.target == Target::Absent)
        };
        Vec::from_iter(narrow.filter(is_fit).map(|narrow| Offer::plain(&narrow.text())))
    };
    match (&action.target, action.command) {
        _ if action.effect == Effect::None => vec![Offer::plain("none")],
        (Target::Unknown, _) => Vec::new(),
        (Target::Path(path), _) => path_offers(action, path, reading, evaluator),
        (Target::Host(_), _) => narrowest(&|_| true),
        // A bare server would be all of its tools.
        (Target::Mcp(_), _) => {
            narrowest(&|name| name.split_once('/').is_some_and(|(_, tool)| !names_code(tool)))
        }
        (Target::Absent, Some(_)) => command_offers(action, reading, evaluator),
        (Target::Absent, None) if matches!(action.effect, Effect::Exec | Effect::System | Effect::Delete) => {
            Vec::new()
        }
        (Target::Absent, None) => narrowest(&|_| true),
    }
}

/// The path itself, and then the project's folders that hold it.
fn path_offers(
    action: &Action,
    path: &PathTarget,
    reading: &Reading,
    evaluator: &Evaluator<'_>,
) -> Vec<Offer> {
    let (place, trusts_project, only_looks) =
        (&evaluator.site.place, evaluator.site.trusts_project, action.effect.only_looks());
    let real = path.real(place, evaluator.disk);
    let offer = |path: &str, is_folder: bool| Offer {
        unless: is_folder.then(|| "path secrets, controls".into()),
        ..Offer::plain(&format!("{} {}", action.effect, quoted(&path_pattern(path, place, trusts_project))))
    };
    let is_folder = path.tree.is_some() || path::is_folder(real, evaluator.disk);
    // Hidden files are settings, and settings can start code: a workflow, a git hook, an editor's task.
    let is_hidden = |rest: &str| path::names(rest).any(|name| name.starts_with('.'));
    let (inside, at_home) = (path::beneath(real, &place.project), path::beneath(real, &place.home));
    match inside.filter(|_| trusts_project) {
        // `rm -r` is HIGH, and a rule for a folder would cover it.
        _ if is_folder && action.effect == Effect::Delete => Vec::new(),
        Some(rest) if only_looks => Vec::from_iter(
            (!rest.is_empty())
                .then(|| offer(real, is_folder))
                .into_iter()
                .chain([offer(&place.project, true)]),
        ),
        Some("") => command_offers(action, reading, evaluator),
        Some(rest) if is_hidden(rest) => Vec::new(),
        Some(_) if action.effect == Effect::Delete => vec![offer(real, false)],
        Some(_) => {
            let mut folders: Vec<&str> = path::ancestors(real)
                .skip(1)
                .take_while(|folder| folder.len() > place.project.len())
                .collect();
            let folders = folders.split_off(folders.len().saturating_sub(FOLDER_LEVELS));
            [offer(real, is_folder)]
                .into_iter()
                .chain(folders.into_iter().map(|folder| offer(folder, true)))
                .collect()
        }
        None => {
            let beneath_temporary = || TEMPORARY.iter().find_map(|folder| path::beneath(real, folder));
            let rest = at_home.or_else(beneath_temporary).or(only_looks.then_some(real));
            let is_plain_file = !is_folder && rest.is_some_and(|rest| !rest.is_empty() && !is_hidden(rest));
            Vec::from_iter(is_plain_file.then(|| offer(real, false)))
        }
    }
}
