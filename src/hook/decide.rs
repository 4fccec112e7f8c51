//! From the gate's decision to what the client is told.

use std::env;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::answer::Answer;
use super::request::Request;
use super::{Event, Hook, guard, terminal};
use crate::action::{Call, Effect};
use crate::eval::{Decision, Ruled, Stage};
use crate::finding::Finding;
use crate::machine::checkpoint::Passage;
use crate::machine::files::cause;
use crate::machine::gate::{Gate, Options};
use crate::machine::home::Home;
use crate::machine::log::Outcome;
use crate::policy::Verdict;

impl Hook {
    /// Decides and logs a request. An error is the reason to block it.
    pub(super) fn decide(self, request: &Request) -> Result<Answer, String> {
        let defer = self.defer;
        // The process ends next, which frees it faster.
        let mut gate = ManuallyDrop::new(Gate::open(self.options(request)?));
        let call = strictest_call(&mut gate, request);
        let call = call.as_ref().unwrap_or(&request.call);
        if defer && ruled_by_user(&mut gate, call).is_none() {
            if request.event == Event::BeforeTool {
                report(gate.watch(call).record(None).err());
            }
            return Ok(Answer::Nothing);
        }
        // An approval is for the call to run, which is settled before the client asks anything itself.
        let passage = if request.event == Event::BeforeTool { gate.pass(call) } else { gate.watch(call) };
        if passage.decision.gate == Stage::Error {
            let reason = passage.decision.reason.clone();
            report(passage.record(None).err());
            return Err(reason);
        }
        Ok(answer(request, passage))
    }

    fn options(self, request: &Request) -> Result<Options, String> {
        let Self { policy, mode, agent, .. } = self;
        let home = Home::from_env().map_err(|error| error.to_string())?;
        let folder = match request.call.cwd.as_ref().map(PathBuf::from).filter(|cwd| cwd.is_absolute()) {
            Some(cwd) => cwd,
            None => env::current_dir()
                .map_err(|error| format!("cannot find the working folder: {}", cause(&error)))?,
        };
        Ok(Options { project: request.project.clone(), policy, mode, agent, ..Options::new(home, folder) })
    }
}

fn answer(request: &Request, passage: Passage) -> Answer {
    let reason = format!("apx: {}", passage.decision.reason);
    let (answer, outcome) = match passage.decision.verdict {
        Verdict::Deny => (Answer::Says(Verdict::Deny, passage.refusal()), None),
        _ if passage.may_run() && vouches(request, &passage.decision) => {
            (Answer::Says(Verdict::Allow, reason), Some(ran(&passage)))
        }
        // The call was logged when it was about to run, and now the client asks.
        _ if request.event == Event::PermissionRequest => return Answer::Nothing,
        _ if passage.may_run() => (Answer::Nothing, Some(ran(&passage))),
        _ if terminal::can_ask(request.client) => (Answer::Says(Verdict::Ask, reason), None),
        _ => {
            let (text, faults) = passage.unattended();
            report(faults);
            return Answer::Says(Verdict::Deny, text);
        }
    };
    report(passage.record(outcome).err());
    answer
}

fn ran(passage: &Passage) -> Outcome {
    if passage.is_approved() { Outcome::Approved } else { Outcome::Ran }
}

/// Whether a call that may run should also skip the client's own question.
fn vouches(request: &Request, decision: &Decision) -> bool {
    let actions = || decision.actions.iter();
    let is_unseen = actions().any(|action| action.effect == Effect::Exec || action.unknown);
    let only_looks = actions().all(|action| {
        matches!(action.effect, Effect::None | Effect::List | Effect::Read | Effect::Note | Effect::Fetch)
    });
    !(request.confirms || request.leaves_sandbox && is_unseen || request.is_planning && !only_looks)
}

/// The call to decide in place of the request's own, because it is held to more: the same call by the agent that
/// started this subagent, or another meaning of it that a rule speaks against.
fn strictest_call(gate: &mut Gate, request: &Request) -> Option<Call> {
    let call = &request.call;
    let has_caller = gate.options().agent.is_some() && call.agent.is_some();
    let by_caller = has_caller.then(|| Call { agent: None, ..call.clone() });
    let by_caller = by_caller.map(|call| (gate.decide(&call).verdict, call));
    let doubles = request.doubles.iter().filter_map(|double| {
        Some((ruled_by_user(gate, double).filter(|verdict| *verdict != Verdict::Allow)?, double.clone()))
    });
    let (verdict, strictest) = doubles.chain(by_caller).max_by_key(|(verdict, _)| *verdict)?;
    (verdict > gate.decide(call).verdict).then_some(strictest)
}

/// The call's verdict, unless only the defaults of a built-in mode give it.
fn ruled_by_user(gate: &mut Gate, call: &Call) -> Option<Verdict> {
    let ruled = gate.with_evaluator(call, |evaluator, call| {
        let judgement = evaluator.judge(call, &evaluator.read(call));
        let (policy, verdict) = (evaluator.policy, judgement.verdict);
        let is_own =
            |ruled: &Ruled| ruled.rule.is_some_and(|rule| !policy.is_built_in(policy.rules[rule].at));
        // The floor counts also where the mode agrees with it, and a rule on any action that has the call's verdict.
        let is_ruled = judgement.rulings.iter().any(|ruling| {
            ruling.mode.verdict == verdict && is_own(&ruling.mode)
                || verdict == Verdict::Ask && ruling.floor.verdict == verdict
        });
        (is_ruled || verdict == Verdict::Deny).then_some(verdict)
    });
    ruled.unwrap_or(Some(Verdict::Deny))
}

/// What could not be written changes no verdict.
fn report(faults: impl IntoIterator<Item = Finding>) {
    faults.into_iter().for_each(|fault| guard::report(&format!("apx: warning: {}", fault.message)));
}
