//! A client's rules in apx's terms, before the evaluator has looked at them.

use std::collections::BTreeMap;

use super::{Note, NoteKind, Unreadable};
use crate::policy::Verdict;
use crate::{limits, text};

/// Characters of a rule that a note quotes.
const LONGEST_ORIGIN: usize = 160;

/// What a rule is about.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Subject {
    /// Commands that start with `glob`, or with `is_exact` are all of it. In it, `*` is any text, spaces too.
    Command { glob: String, is_exact: bool },
    /// Effects, such as `read, write`, on what a pattern matches.
    Target { effects: &'static str, pattern: String },
    /// A tool, by apx's name or the client's.
    Tool(String),
    /// All that an agent calls.
    Agent(String),
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    /// How the client's file has it.
    pub origin: String,
    pub verdict: Verdict,
    pub subject: Subject,
    /// Whether it holds only where the client's did. If not, it is no exception to another.
    pub is_sure: bool,
    /// What outranks it.
    pub exceptions: Vec<Subject>,
    pub because: Option<String>,
}

#[derive(Default)]
pub(super) struct Draft {
    pub rules: Vec<Rule>,
    pub notes: Notes,
}

/// The rules that each message is about.
#[derive(Default)]
pub(super) struct Notes(BTreeMap<(NoteKind, String), Vec<String>>);

impl Subject {
    pub fn target(effects: &'static str, pattern: impl Into<String>) -> Self {
        Self::Target { effects, pattern: pattern.into() }
    }
}

impl Rule {
    pub fn new(origin: &str, verdict: Verdict, subject: Subject, because: Option<&str>) -> Self {
        let origin = text::shortened(origin, LONGEST_ORIGIN).into_owned();
        Self {
            origin,
            verdict,
            subject,
            is_sure: true,
            exceptions: Vec::new(),
            because: because.map(str::to_owned),
        }
    }
}

impl Draft {
    pub fn add(&mut self, rule: Rule) -> Result<(), Unreadable> {
        self.rules.push(rule);
        if self.rules.len() > limits::IMPORTED_RULES { Err(Unreadable::too_many()) } else { Ok(()) }
    }
}

impl Notes {
    pub fn add(&mut self, kind: NoteKind, origin: &str, message: impl Into<String>) {
        let origin = text::shortened(origin, LONGEST_ORIGIN).into_owned();
        let rules = self.0.entry((kind, message.into())).or_default();
        if rules.last() != Some(&origin) {
            rules.push(origin);
        }
    }

    pub fn changed(&mut self, origin: &str, message: impl Into<String>) {
        self.add(NoteKind::Changed, origin, message);
    }

    /// Notes a rule that has no equivalent.
    pub fn lost(&mut self, origin: &str, verdict: Verdict, why: &str) {
        match verdict {
            Verdict::Allow => self.add(NoteKind::LeftOut, origin, format!("left out: {why}")),
            _ => self.add(NoteKind::Weakened, origin, format!("this {verdict} is not imported: {why}")),
        }
    }

    pub fn list(&self) -> Vec<Note> {
        self.0
            .iter()
            .map(|((kind, message), rules)| Note {
                kind: *kind,
                rules: rules.clone(),
                message: message.clone(),
            })
            .collect()
    }
}
