//! A checked rule.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Condition, ListId, Location, ModeId};
use crate::action::{Effect, Grade};

/// What happens to a call. A later one is stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It runs.
    Allow,
    /// It pauses for a person.
    Ask,
    /// It is refused.
    Deny,
}

impl Verdict {
    /// Every verdict, loosest first.
    pub const ALL: [Self; 3] = [Self::Allow, Self::Ask, Self::Deny];

    /// Its word in a policy.
    pub fn name(self) -> &'static str {
        ["allow", "ask", "deny"][self as usize]
    }

    /// The verdict with this word.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verdict| verdict.name() == name)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A rule's place in [`Policy::rules`](super::Policy::rules).
pub type RuleId = usize;

/// One `allow`, `ask`, `deny` or `grade` statement.
#[derive(Debug)]
pub struct Rule {
    /// What it decides.
    pub outcome: Outcome,
    /// Whether it decides only where no other rule does.
    pub default: bool,
    /// The block that it stands in.
    pub scope: Scope,
    /// The actions that it is about.
    pub subject: Subject,
    /// Its `when`, and the opposite of its `unless`.
    pub condition: Option<Box<Condition>>,
    /// The author's reason.
    pub because: Option<String>,
    /// The statement.
    pub at: Location,
}

/// What a rule decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A verdict.
    Verdict(Verdict),
    /// A grade.
    Grade(Grade),
}

impl Outcome {
    /// Whether it is `ask` or `deny`.
    pub fn stops(self) -> bool {
        matches!(self, Self::Verdict(Verdict::Ask | Verdict::Deny))
    }
}

/// Where a rule stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// Outside any block.
    Top,
    /// In a `floor`.
    Floor,
    /// In a mode.
    Mode(ModeId),
    /// In the block at this place in [`Policy::agents`](super::Policy::agents).
    Agent(usize),
    /// In the block at this place in [`Policy::projects`](super::Policy::projects).
    Project(usize),
}

/// A set of actions.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Their effects. All of them for `any`, `run` and `tool`.
    pub effects: Effects,
    /// The patterns of which one must match; none if the effect is enough.
    pub parts: SmallVec<[Part; 1]>,
}

/// One list of a subject's patterns: its own strings, or those of a `let`.
#[derive(Clone, Debug)]
pub struct Part {
    /// The list.
    pub list: ListId,
    /// The lists whose `!` patterns take something out of it when tightening: itself, those that name it, and those that
    /// hold nothing else. So the exceptions inside `secrets` never undo a path that stands beside it. When loosening,
    /// every `!` of the subject counts.
    pub cut_by: SmallVec<[ListId; 2]>,
}

/// A set of effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    /// Every effect.
    pub const ALL: Self = Self((1 << Effect::ALL.len()) - 1);

    /// Whether `effect` is in it.
    pub fn contains(self, effect: Effect) -> bool {
        self.0 & 1 << effect as u16 != 0
    }

    /// Those in either.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Those in both.
    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Its members.
    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |effect| self.contains(*effect))
    }

    /// The effects of all actions that it can match when tightening: a write covers a delete, and a move is a write that deletes.
    pub fn widened(self) -> Self {
        let changes = Self::from_iter([Effect::Write, Effect::Delete]);
        if self.0 & changes.0 == 0 { self } else { self.union(changes) }
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<T: IntoIterator<Item = Effect>>(effects: T) -> Self {
        Self(effects.into_iter().fold(0, |all, effect| all | 1 << effect as u16))
    }
}
