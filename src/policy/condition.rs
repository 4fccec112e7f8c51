//! A checked condition.

use super::{ModeId, Subject};
use crate::action::{Grade, Str};
use crate::syntax::ast::Operator;

/// What must hold for a rule to match.
#[derive(Clone, Debug)]
pub enum Condition {
    /// Every one of these.
    All(Vec<Condition>),
    /// At least one of these.
    Any(Vec<Condition>),
    /// The opposite, in which tightening and loosening swap.
    Not(Box<Condition>),
    /// The action is among these.
    Subject(Subject),
    /// Two terms of one type compare so. A boolean field alone is compared with `true`.
    Compare(Term, Operator, Term),
}

/// A side of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// Something about the call or the settings.
    Field(Field),
    /// `args.a.b`.
    Argument(Vec<Str>),
    /// A string.
    Text(Str),
    /// A number.
    Number(f64),
    /// `true` or `false`.
    Boolean(bool),
    /// A grade.
    Grade(Grade),
    /// A mode.
    Mode(ModeId),
    /// The folder at this place in [`Policy::folders`](super::Policy::folders).
    Folder(usize),
    /// Constants of one type.
    List(Vec<Term>),
}

/// What a condition can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// The tool's name.
    Tool,
    /// The agent's name.
    Agent,
    /// The client's name.
    Client,
    /// The project's folder.
    Project,
    /// The mode being judged under.
    Mode,
    /// The tools that `permiso` runs.
    AllowedTools,
    /// The higher of the action's grade and the model's.
    Risk,
    /// The grade from which the floor asks.
    ConfirmAt,
    /// A boolean.
    Flag(Flag),
}

/// A boolean that a floor can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    /// Whether the risk gate is on.
    RiskGate,
    /// Whether a call that lacks a grade asks.
    ConfirmUnknown,
    /// Whether the call lacks a grade that was asked for.
    Ungraded,
}

impl Field {
    /// Every field with its name.
    pub const ALL: [(&'static str, Self); 11] = [
        ("tool", Self::Tool),
        ("agent", Self::Agent),
        ("client", Self::Client),
        ("project", Self::Project),
        ("mode", Self::Mode),
        ("allowed_tools", Self::AllowedTools),
        ("risk", Self::Risk),
        ("confirm_at", Self::ConfirmAt),
        ("risk_gate", Self::Flag(Flag::RiskGate)),
        ("confirm_unknown", Self::Flag(Flag::ConfirmUnknown)),
        ("ungraded", Self::Flag(Flag::Ungraded)),
    ];

    /// The field with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(known, _)| *known == name).map(|(_, field)| field)
    }

    /// Whether only a floor may read it. That keeps a model's grade from ever letting a call through.
    pub fn is_for_floors(self) -> bool {
        matches!(self, Self::Risk | Self::ConfirmAt | Self::Flag(_))
    }
}

impl Condition {
    /// Hands each part to `visit`, with whether it lies under an odd number of `not`s.
    pub fn each<'a>(&'a self, negated: bool, visit: &mut impl FnMut(&'a Self, bool)) {
        visit(self, negated);
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.each(negated, visit)),
            Self::Not(inner) => inner.each(!negated, visit),
            Self::Subject(_) | Self::Compare(..) => {}
        }
    }
}
