//! A judgement in words, as callers and the log see it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Evaluator, Judgement, ModeOrigin, Ruled, Ruling};
use crate::action::{Action, Added, Command, Effect, Grade, Place, Reading, Target};
use crate::finding::Finding;
use crate::policy::{Outcome, Verdict};
use crate::text;

/// What happens to a call, and why. Its JSON is a line of `apx policy eval`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    /// Whether the call runs, pauses or is refused.
    pub verdict: Verdict,
    /// What decided.
    pub gate: Stage,
    /// The mode that it was judged under. `None` on a fault.
    pub mode: Option<String>,
    /// The highest grade of its actions, or the model's if that is higher.
    pub risk: Grade,
    /// One printable line for a person or a model.
    pub reason: String,
    /// The rule that decided, or the place of the fault.
    pub rule: Option<RuleSource>,
    /// Each action once.
    pub actions: Vec<JudgedAction>,
}

/// What decided a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The mode.
    Mode,
    /// The floor, which was stricter than the mode.
    Risk,
    /// A fault, for which the call is denied.
    Error,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleSource {
    /// Its path, or a name such as `built-in floor.apxp`.
    pub file: String,
    /// From 1.
    pub line: usize,
}

/// An action with its verdict.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct JudgedAction {
    /// What it does.
    pub effect: Effect,
    /// Its absolute path, host or `server/tool`; `None` if it has none or that is unknown.
    pub target: Option<String>,
    /// Whether it has a target that cannot be told.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
    /// Whether it reaches beneath its path.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub recursive: bool,
    /// Its grade, or the model's if that is higher.
    pub risk: Grade,
    /// Its own verdict.
    pub verdict: Verdict,
}

impl Decision {
    /// The denial of a call that could not be judged.
    pub fn fault(reason: &str) -> Self {
        let reason = text::printable(reason).into_owned();
        Self {
            verdict: Verdict::Deny,
            gate: Stage::Error,
            mode: None,
            risk: Grade::High,
            reason,
            rule: None,
            actions: Vec::new(),
        }
    }

    /// The denial of every call while a file has an error.
    pub fn broken(faults: &[Finding]) -> Self {
        let Some(first) = faults.first() else { return Self::fault("a file has a fault") };
        let rule = RuleSource { file: first.source.name.clone(), line: first.line() };
        let place = if first.source.text.is_empty() {
            String::new()
        } else {
            format!("{}:{}: ", rule.file, rule.line)
        };
        let reason = format!(
            "{place}{}; every call is denied until that is mended (`apx policy check`)",
            text::shortened(&first.message, 500)
        );
        Self { rule: Some(rule), ..Self::fault(&reason) }
    }
}

/// What an action does, as the start of a sentence with no subject: `deletes build`.
pub fn described(action: &Action, reading: &Reading, place: &Place) -> String {
    let command = action.command.and_then(|at| reading.commands.get(at));
    let name = command
        .map_or(Some(&reading.tool), |command: &Command| command.entry.as_ref().or(command.program.as_ref()));
    let verb = ["", "lists", "reads", "", "writes", "deletes", "fetches from", "sends to", "", "", "calls"]
        [action.effect as usize];
    match (&action.target, name) {
        _ if action.unparsed => "cannot be read".into(),
        (Target::Path(path), _) => {
            let within =
                if path.tree.as_ref().is_some_and(|tree| !tree.is_whole()) { " files in " } else { " " };
            let name = place.shorten(&path.written);
            [
                if action.moved { "moves" } else { verb },
                within,
                if name == "." { "the project" } else { &name },
            ]
            .concat()
        }
        (Target::Unknown, _) => format!(
            "{verb} an unknown {}",
            ["path", "host", "MCP tool"][action.effect.target_kind().map_or(0, |kind| kind as usize)]
        ),
        (Target::Host(_) | Target::Mcp(_), _) => {
            format!("{verb} {}", action.target.name().unwrap_or_default())
        }
        (Target::Absent, None) => "runs an unknown command".into(),
        (Target::Absent, Some(name)) => {
            let verb = if command.is_some() || reading.line_argument.is_some() { "runs" } else { "calls" };
            let added = if let Added::By(options) = &action.added { options.first() } else { None };
            let option = added
                .map(|option| option.name.as_str())
                .filter(|name| name.starts_with('-') && action.remark.is_none());
            [verb, " ", name, option.map_or("", |_| " "), option.unwrap_or_default()].concat()
        }
    }
}

impl Evaluator<'_> {
    /// Puts a judgement into words.
    pub fn decision(&self, reading: &Reading, judgement: &Judgement) -> Decision {
        let deciding = reading.actions.get(judgement.deciding).zip(judgement.rulings.get(judgement.deciding));
        let Some((action, ruling)) = deciding.filter(|_| reading.past_limit.is_none()) else {
            return Decision::fault(reading.past_limit.as_deref().unwrap_or("the call has no action"));
        };
        let risk = |ruling: &Ruling| ruling.grade.max(judgement.model_grade.unwrap_or(Grade::Low));
        let mut actions = Vec::with_capacity(reading.actions.len());
        for (action, ruling) in reading.actions.iter().zip(&judgement.rulings) {
            let (unknown, recursive) =
                (action.target == Target::Unknown, action.path().is_some_and(|path| path.tree.is_some()));
            let verdict = if judgement.is_off_card { Verdict::Deny } else { ruling.verdict() };
            let judged = JudgedAction {
                effect: action.effect,
                target: action.target.name().map(str::to_owned),
                unknown,
                recursive,
                risk: risk(ruling),
                verdict,
            };
            if !actions.iter().rev().take(32).any(|earlier| *earlier == judged) {
                actions.push(judged);
            }
        }
        let ruled = ruling.deciding();
        let off_card = self.standing.tools.as_ref().filter(|_| judgement.is_off_card);
        let (reason, rule) = match off_card {
            Some((_, card)) => (
                format!("{} is not among the tools in {}", reading.tool, self.site.place.shorten(card)),
                None,
            ),
            None => (
                self.reason(action, reading, ruling, judgement),
                ruled.rule.map(|rule| self.policy.rules[rule].at),
            ),
        };
        Decision {
            verdict: judgement.verdict,
            gate: if ruled.verdict > ruling.mode.verdict && off_card.is_none() {
                Stage::Risk
            } else {
                Stage::Mode
            },
            mode: self
                .standing
                .modes
                .get(ruled.held)
                .map(|held| self.policy.modes[held.mode].name.to_string()),
            risk: judgement.rulings.iter().map(risk).max().unwrap_or(Grade::Low),
            reason: match text::printable(&reason) {
                Cow::Borrowed(_) => reason,
                Cow::Owned(spelt_out) => spelt_out,
            },
            rule: rule.map(|at| RuleSource {
                file: self.policy.source(at).name.clone(),
                line: self.policy.source(at).line(at.span.start),
            }),
            actions,
        }
    }

    fn reason(&self, action: &Action, reading: &Reading, ruling: &Ruling, judgement: &Judgement) -> String {
        let ruled = ruling.deciding();
        let mut reason = String::with_capacity(128);
        reason.push_str(&text::shortened(&described(action, reading, &self.site.place), 300));
        match ruled.about.and_then(|at| ruling.beneath.get(at)) {
            Some(Target::Path(path)) => {
                reason.extend([", which reaches ", &self.site.place.shorten(&path.written)])
            }
            Some(_) => reason.push_str(", which is too large to look through"),
            None => {}
        }
        if let Some(remark) = action.remark.as_ref().filter(|_| ruled.verdict != Verdict::Allow) {
            reason.extend([" (", &text::shortened(remark, 200), ")"]);
        }
        reason.push_str(": ");
        self.add_why(ruled, &mut reason);
        if let Some(grade) =
            judgement.model_grade.filter(|grade| *grade > ruling.grade && ruled.verdict > ruling.mode.verdict)
        {
            reason.extend([" (the model graded it ", grade.name(), ")"]);
        }
        if self.wants_only_a_grant(judgement) {
            reason.extend([
                "; its card asks for more than this machine has granted (`apx agent trust ",
                &self.standing.agent,
                "`)",
            ]);
        }
        reason
    }

    /// Whether the call pauses under the baseline alone, and not under the mode that the agent's card asks for.
    pub fn wants_only_a_grant(&self, judgement: &Judgement) -> bool {
        let is_baselines = |ruled: &Ruled| {
            ruled.verdict == Verdict::Allow
                || ruled.held > 0
                    && ruled
                        .rule
                        .is_none_or(|rule| self.policy.rules[rule].outcome != Outcome::Verdict(Verdict::Deny))
        };
        judgement.verdict == Verdict::Ask
            && matches!(self.standing.modes.first(), Some(held) if matches!(held.origin, ModeOrigin::Card(_, false)))
            && self.standing.modes.iter().all(|held| held.origin != ModeOrigin::Flag)
            && judgement
                .rulings
                .iter()
                .all(|ruling| is_baselines(&ruling.mode) && is_baselines(&ruling.floor))
    }

    /// Adds a rule's own reason, or else the rule.
    pub fn add_why(&self, ruled: &Ruled, text: &mut String) {
        let mode = self.standing.modes.get(ruled.held).map_or("", |held| &self.policy.modes[held.mode].name);
        let Some(rule) = ruled.rule.map(|rule| &self.policy.rules[rule]) else {
            return text.extend(["nothing in ", mode, " allows it"]);
        };
        match &rule.because {
            Some(because) if !ruled.is_doubt || self.policy.is_built_in(rule.at) && rule.default => {
                text.push_str(because)
            }
            None if rule.default && ruled.verdict == Verdict::Allow => text.extend([mode, " allows it"]),
            _ => {
                let written = self.policy.text(rule.at);
                let first_line = written.lines().next().unwrap_or_default();
                let shown = text::shortened(first_line.split(" because ").next().unwrap_or(first_line), 80);
                text.extend([
                    if ruled.is_doubt { "it may match `" } else { "it matches `" },
                    &shown,
                    if first_line.len() < written.len() { " …`" } else { "`" },
                ]);
            }
        }
    }
}
