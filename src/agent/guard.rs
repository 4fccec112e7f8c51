//! Puts a call through the gate, and past a person if it pauses.

use std::path::PathBuf;

use super::{Answer, CallRecord, Console, Event, Fate, Pause};
use crate::action::{Call, RISK_ARGUMENT, path};
use crate::analysis::{Remedy, remedy, tried};
use crate::eval::RuleSource;
use crate::finding::Finding;
use crate::limits;
use crate::machine::checkpoint::Passage;
use crate::machine::edit::{Access, edit, line_end};
use crate::machine::gate::Gate;
use crate::machine::log::Outcome;
use crate::policy::Verdict;

/// The gate of one run, with what a person has said in it.
pub struct Guard<'a> {
    pub gate: Gate,
    pub console: &'a mut dyn Console,
    /// Every call so far.
    pub records: Vec<CallRecord>,
    /// Rules that hold for the rest of the run.
    lines: Vec<String>,
    /// Calls that may be repeated for the rest of the run, as long as they pause for the same reasons.
    repeatable: Vec<(Call, Vec<String>)>,
    /// Why the last call paused, if a person then let it run.
    just_approved: Option<Vec<String>>,
}

/// The strictest verdict on a call among an agent and its callers.
struct Strictest {
    verdict: Verdict,
    /// The call as each agent with that verdict would make it, the innermost first.
    calls: Vec<Call>,
    reasons: Vec<String>,
}

impl<'a> Guard<'a> {
    pub fn new(gate: Gate, console: &'a mut dyn Console) -> Self {
        Self {
            gate,
            console,
            records: Vec::new(),
            lines: Vec::new(),
            repeatable: Vec::new(),
            just_approved: None,
        }
    }

    /// The folder that calls are made in.
    pub fn folder(&self) -> String {
        path::join("/", &self.gate.options().folder.to_string_lossy())
    }

    /// The verdict on a call by the last agent of `chain`. Nobody is asked, and nothing is logged.
    pub fn verdict(&mut self, chain: &[String], call: &Call) -> Verdict {
        self.strictest(chain, call).verdict
    }

    /// Lets a call run, or gives what the model is told. `diff` is made only if a person is asked.
    pub fn admit(
        &mut self,
        chain: &[String],
        call: &Call,
        diff: &dyn Fn() -> Option<String>,
    ) -> Result<(), String> {
        self.just_approved = None;
        self.settle(chain, call, diff)
    }

    /// Admits a further step of the last call, at the same server. A yes to that call covers it if it pauses for
    /// the same reasons.
    pub fn admit_sequel(&mut self, chain: &[String], call: &Call) -> Result<(), String> {
        self.settle(chain, call, &|| None)
    }

    /// If the last call was left waiting for `apx approve` and `step` would pause too, leaves that waiting as well.
    pub fn leave_waiting_too(&mut self, chain: &[String], step: &Call) {
        if self.records.last().is_some_and(|last| last.outcome == Fate::Unattended) {
            let strictest = self.strictest(chain, step);
            if let Some(judged) = strictest.calls.first().filter(|_| strictest.verdict == Verdict::Ask) {
                let passage = self.gate.watch(judged);
                self.conclude(step, passage, Fate::Unattended).ok();
            }
        }
    }

    /// Notes a call that is too broken to judge, and gives what the model is told.
    pub fn reject(&mut self, call: Call, reason: String) -> String {
        let told = format!("This call did not run: {reason}.");
        self.note(CallRecord { call, verdict: None, reason, outcome: Fate::Invalid, approval: None });
        told
    }

    fn strictest(&mut self, chain: &[String], call: &Call) -> Strictest {
        self.gate.refresh(call);
        let mut strictest = Strictest { verdict: Verdict::Allow, calls: Vec::new(), reasons: Vec::new() };
        for agent in chain.iter().rev() {
            let call = Call { agent: Some(agent.clone()).filter(|agent| !agent.is_empty()), ..call.clone() };
            let decision = self.gate.decide(&call);
            if decision.verdict > strictest.verdict {
                strictest = Strictest { verdict: decision.verdict, calls: Vec::new(), reasons: Vec::new() };
            }
            if decision.verdict == strictest.verdict {
                strictest.calls.push(call);
                strictest.reasons.push(decision.reason);
            }
        }
        strictest
    }

    fn settle(
        &mut self,
        chain: &[String],
        call: &Call,
        diff: &dyn Fn() -> Option<String>,
    ) -> Result<(), String> {
        let strictest = self.strictest(chain, call);
        let judged = strictest.calls.first().unwrap_or(call);
        let passage = self.gate.pass(judged);
        let mut word = String::new();
        let fate = match passage.decision.verdict.max(strictest.verdict) {
            Verdict::Allow => Fate::Ran,
            Verdict::Deny => Fate::Denied,
            Verdict::Ask if passage.is_approved() || self.is_covered(call, &strictest) => Fate::Approved,
            Verdict::Ask if !self.console.can_ask() => Fate::Unattended,
            Verdict::Ask => match self.ask(call, &strictest, &passage, diff().as_deref()) {
                Answer::No(said) => {
                    word = if said.is_empty() { said } else { format!(" They said: {said}") };
                    Fate::Refused
                }
                _ => Fate::Approved,
            },
        };
        self.just_approved = (fate == Fate::Approved).then_some(strictest.reasons);
        self.conclude(call, passage, fate).map_err(|told| told + &word)
    }

    /// Whether a person has already said yes to this.
    fn is_covered(&mut self, call: &Call, strictest: &Strictest) -> bool {
        let lines = self.lines.join("\n");
        let allowed_by_lines = |call: &Call| {
            let judged = self.gate.with_evaluator(call, |it, call| tried(it, &lines, call, &it.read(call)));
            judged.is_ok_and(|judged| judged.is_some_and(|judged| judged.verdict == Verdict::Allow))
        };
        self.just_approved.as_ref() == Some(&strictest.reasons)
            || self.repeatable.contains(&(ungraded(call), strictest.reasons.clone()))
            || !lines.is_empty() && strictest.calls.iter().all(allowed_by_lines)
    }

    fn ask(&mut self, call: &Call, strictest: &Strictest, passage: &Passage, diff: Option<&str>) -> Answer {
        let remedy = self.remedy(&strictest.calls);
        let options = self.gate.options();
        let file = options.policy.clone().unwrap_or_else(|| options.home.policy());
        let caller = strictest.calls.first().filter(|judged| judged.agent != call.agent);
        let pause = Pause {
            call,
            decision: &passage.decision,
            rule: passage.decision.rule.as_ref().and_then(|rule| rule_text(&self.gate, rule)),
            caller: caller.map(|judged| judged.agent.as_deref().unwrap_or("the default agent")),
            diff,
            remedy: &remedy,
            policy: &options.home.abbreviate(&file),
        };
        let answer = self.console.confirm(&pause);
        match answer {
            Answer::ThisRun => {
                self.lines.extend_from_slice(pause.lines_for_this_run());
                self.repeatable.push((ungraded(call), strictest.reasons.clone()));
            }
            Answer::Always => self.warn(append(file, &remedy.lines).err()),
            Answer::Once | Answer::No(_) => {}
        }
        answer
    }

    /// The lines that would allow each of these calls.
    fn remedy(&mut self, calls: &[Call]) -> Remedy {
        let mut all = Remedy::default();
        for call in calls {
            let own = self.gate.with_evaluator(call, |evaluator, call| {
                let reading = evaluator.read(call);
                remedy(evaluator, call, &reading, &evaluator.judge(call, &reading))
            });
            let own = own.unwrap_or_default();
            if own.lines.is_empty() {
                return own;
            }
            all.is_wide |= own.is_wide;
            let new: Vec<String> = own.lines.into_iter().filter(|line| !all.lines.contains(line)).collect();
            all.lines.extend(new);
        }
        all
    }

    /// Logs and shows what became of a call. Unless it runs, gives what the model is told.
    fn conclude(&mut self, call: &Call, passage: Passage, outcome: Fate) -> Result<(), String> {
        let (verdict, reason) = (Some(passage.decision.verdict), passage.decision.reason.clone());
        let mut record = CallRecord { call: call.clone(), verdict, reason, outcome, approval: None };
        let (told, logged) = match outcome {
            Fate::Ran => (Ok(()), passage.record(Some(Outcome::Ran))),
            Fate::Approved => (Ok(()), passage.record(Some(Outcome::Approved))),
            Fate::Denied | Fate::Invalid => (Err(passage.refusal()), passage.record(None)),
            Fate::Refused => {
                let told =
                    "The user refused this call, so it did not run. Do not reach the same end another way.";
                (Err(told.to_owned()), passage.record(Some(Outcome::Refused)))
            }
            Fate::Unattended => {
                let id = passage.approval_id();
                let (told, faults) = passage.unattended();
                record.approval = Some(id).filter(|id| told.contains(id));
                self.warn(faults);
                (Err(told), Ok(()))
            }
        };
        self.warn(logged.err());
        self.note(record);
        told
    }

    fn note(&mut self, record: CallRecord) {
        self.console.show(Event::Settled(&record));
        self.records.push(record);
    }

    fn warn(&mut self, faults: impl IntoIterator<Item = Finding>) {
        faults.into_iter().for_each(|fault| self.console.show(Event::Warning(&fault)));
    }
}

fn ungraded(call: &Call) -> Call {
    let mut call = call.clone();
    call.args.remove(RISK_ARGUMENT);
    call
}

/// The line on which a rule starts.
fn rule_text<'g>(gate: &'g Gate, rule: &RuleSource) -> Option<&'g str> {
    let file = gate.policy().0.files.iter().find(|file| file.source.name == rule.file)?;
    file.source.text.lines().nth(rule.line.checked_sub(1)?).map(str::trim)
}

fn append(policy: PathBuf, lines: &[String]) -> Result<bool, Finding> {
    edit(&policy, limits::FILE_BYTES, Access::Private, |old| {
        let old = old.map_or("", |old| &old.text);
        let end = line_end(old);
        let last = if old.is_empty() || old.ends_with('\n') { "" } else { end };
        Ok(format!("{old}{last}{}{end}", lines.join(end)))
    })
}
