//! What the loop shows to a person and asks of them. How that looks is the caller's business.

use std::time::Duration;

use serde::Serialize;

use crate::action::Call;
use crate::analysis::Remedy;
use crate::eval::Decision;
use crate::finding::Finding;
use crate::policy::Verdict;

/// The person at a run, if there is one.
pub trait Console {
    /// Reports progress.
    fn show(&mut self, event: Event<'_>);
    /// Whether anybody is there to answer.
    fn can_ask(&self) -> bool;
    /// Asks whether a call may run.
    fn confirm(&mut self, pause: &Pause<'_>) -> Answer;
    /// Passes on a question of the model's, with the answers that it suggests.
    fn inquire(&mut self, question: &str, options: &[&str]) -> Option<String>;
}

/// Something that happened.
#[derive(Debug)]
pub enum Event<'a> {
    /// This agent, or the default one, starts to work with this model.
    Started(Option<&'a str>, &'a str),
    /// The model wrote this beside its calls.
    Said(&'a str),
    /// A call is about to run, or will not.
    Settled(&'a CallRecord),
    /// A tool failed.
    Failed(&'a str),
    /// A request to the model failed for this reason, and is tried again after this wait.
    Retrying(&'a str, Duration),
    /// A fault that does not stop the run.
    Warning(&'a Finding),
}

/// A call that waits for a person.
#[derive(Debug)]
pub struct Pause<'a> {
    /// The call, with the agent that makes it.
    pub call: &'a Call,
    /// Why it waits.
    pub decision: &'a Decision,
    /// The text of the rule that decided.
    pub rule: Option<&'a str>,
    /// The agent whose verdict this is, if that is one of the callers.
    pub caller: Option<&'a str>,
    /// What it would change in a file, as a unified diff.
    pub diff: Option<&'a str>,
    /// The lines that [`Answer::Always`] adds.
    pub remedy: &'a Remedy,
    /// The file that it adds them to.
    pub policy: &'a str,
}

impl Pause<'_> {
    /// The lines that [`Answer::ThisRun`] applies. With none, it covers only the very same call.
    pub fn lines_for_this_run(&self) -> &[String] {
        if self.remedy.is_wide { &[] } else { &self.remedy.lines }
    }
}

/// What a person says to a paused call.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// Run it.
    Once,
    /// Run it, and do not ask again in this run.
    ThisRun,
    /// Run it, and add the remedy to the policy.
    Always,
    /// Do not run it, with a word to the model, which may be empty.
    No(String),
}

/// A call and what became of it.
#[derive(Clone, Debug, Serialize)]
pub struct CallRecord {
    /// The call.
    #[serde(flatten)]
    pub call: Call,
    /// The gate's verdict; `None` for a call too broken to judge.
    pub verdict: Option<Verdict>,
    /// Why.
    pub reason: String,
    /// What became of it.
    pub outcome: Fate,
    /// What `apx approve` takes, for a call that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
}

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// The policy allowed it.
    Ran,
    /// A person let it run.
    Approved,
    /// A person said no.
    Refused,
    /// It paused with nobody to ask.
    Unattended,
    /// The policy denied it.
    Denied,
    /// Its tool does not exist, or its arguments were wrong.
    Invalid,
}
