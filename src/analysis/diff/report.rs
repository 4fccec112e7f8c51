//! The result of a comparison. Its JSON is that of `apx policy diff --json`.

use serde::Serialize;

use crate::action::{Call, Grade};
use crate::eval::Settings;
use crate::policy::{DEFAULT_MODE, Location, ModeId, Policy, Verdict};

/// What a new policy loosens and tightens. A direction that is in none of the lists is proved not to occur.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diff {
    /// The loosenings.
    pub wider: Vec<Difference>,
    /// The tightenings.
    pub narrower: Vec<Difference>,
    /// What could be neither shown nor ruled out.
    pub undecided: Vec<Undecided>,
    /// The modes that only the new policy has. Each is compared with the nearest old one that it extends.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_modes: Vec<String>,
}

impl Diff {
    /// Whether it is not proved that the new policy lets nothing more through, or something else is unsettled.
    pub fn needs_review(&self) -> bool {
        !self.wider.is_empty() || !self.undecided.is_empty()
    }
}

/// A call whose verdict changes, as the evaluator has confirmed.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The call.
    pub call: Call,
    /// The value for `--mode`. `None` where that flag would hide the change, as it does most changes of `autonomy`.
    pub mode: Option<String>,
    /// Its old verdict.
    pub old: Verdict,
    /// Its new one.
    pub new: Verdict,
    /// The settings that it needs, if they are not the default ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Config>,
    /// Modes in which it has these two verdicts.
    pub modes: Vec<String>,
    /// Whether the old verdict is `deny` only because the old policy has no such mode.
    #[serde(skip)]
    pub is_new_mode: bool,
    /// The line that it is an example of.
    pub change: Option<Changed>,
    /// The rule that gave the old verdict.
    pub old_rule: Option<Line>,
    /// The rule that gives the new one.
    pub new_rule: Option<Line>,
}

/// A change that may move verdicts in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Undecided {
    /// The direction.
    pub direction: Direction,
    /// The line, if it comes down to one.
    pub change: Option<Changed>,
    /// Why it is not settled.
    pub reason: &'static str,
}

/// The way in which verdicts move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Towards `allow`.
    Wider,
    /// Towards `deny`.
    Narrower,
}

/// A line that only one of the policies has, at least in that form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Changed {
    /// Whether it is the new policy's.
    pub added: bool,
    /// The line.
    #[serde(flatten)]
    pub line: Line,
}

/// A statement of a policy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Line {
    /// Its file's path, or a name such as `starter:rust`.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// Its start, on one line.
    pub text: String,
}

/// Characters of a statement that are kept.
const MOST_CHARACTERS: usize = 200;

impl Line {
    /// The statement at a location.
    pub(super) fn at(policy: &Policy, at: Location) -> Self {
        let source = policy.source(at);
        let lines: Vec<&str> = policy.text(at).lines().take(MOST_CHARACTERS).map(str::trim).collect();
        let text = crate::text::shortened(&lines.join(" "), MOST_CHARACTERS).into_owned();
        Self { file: source.name.clone(), line: source.line(at.span.start), text }
    }

    /// The head of the block that shapes a mode.
    pub(super) fn of_mode(policy: &Policy, mode: ModeId) -> Self {
        let (mode, head) = (&policy.modes[mode], Self::at(policy, policy.modes[mode].at));
        let above = mode.chain.get(1).map(|above| &policy.modes[*above]);
        let strict = if mode.strict && above.is_none_or(|above| !above.strict) { "strict " } else { "" };
        let extends = above.map(|above| format!(" extends {}", above.name)).unwrap_or_default();
        Self { text: format!("{strict}mode {}{extends}", mode.name), ..head }
    }
}

/// A `super_agent` object.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Config {
    /// The built-in mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<String>,
    /// The custom mode that extends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_mode: Option<String>,
    /// The tools that `permiso` runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed_tools: Vec<String>,
    /// The risk gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_risk: Option<RiskGate>,
}

/// A `security_risk` object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RiskGate {
    /// Whether the gate is on.
    pub enabled: bool,
    /// The grade from which it asks.
    pub confirm_at: Grade,
    /// Whether it asks about a call that lacks a grade.
    pub confirm_unknown: bool,
}

impl Config {
    /// The config that gives these settings, and a mode after its root. `None` if no config does the same.
    pub(super) fn new(baseline: Option<(&str, &str)>, settings: &Settings) -> Option<Self> {
        let Settings { allowed_tools, risk_gate: enabled, confirm_at, confirm_unknown } = settings.clone();
        let is_usual = *settings == Settings { allowed_tools: allowed_tools.clone(), ..Settings::default() };
        let config = Self {
            permission_mode: baseline.filter(|(_, mode)| *mode != DEFAULT_MODE).map(|(root, _)| root.into()),
            policy_mode: baseline.filter(|(root, mode)| root != mode).map(|(_, mode)| mode.into()),
            allowed_tools: allowed_tools.iter().map(ToString::to_string).collect(),
            security_risk: (!is_usual).then_some(RiskGate { enabled, confirm_at, confirm_unknown }),
        };
        (config != Self::default()).then_some(config)
    }
}
