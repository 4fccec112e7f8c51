//! What the loop, the hooks and the proxy all do with a call: decide it, honour an approval, and log what came of it.

use super::approvals::{Approvals, ExactCall};
use super::digest;
use super::gate::Gate;
use super::home::Home;
use super::log::{Log, Outcome, Record};
use crate::action::Call;
use crate::eval::{Decision, Evaluator};
use crate::finding::Finding;
use crate::policy::{BUILT_INS, Verdict};

/// A decided call that is not yet logged.
#[derive(Debug)]
#[must_use = "a decision is logged by `record` or `unattended`"]
pub struct Passage {
    /// The decision.
    pub decision: Decision,
    is_approved: bool,
    record: Record,
    home: Home,
}

impl Gate {
    /// Decides a call. If it would pause and a person has approved it, that approval is spent.
    pub fn pass(&mut self, call: &Call) -> Passage {
        let mut passage = self.watch(call);
        passage.is_approved = passage.decision.verdict == Verdict::Ask
            && Approvals::of(&passage.home).spend(&passage.exact_call(), passage.record.time);
        passage
    }

    /// Decides a call for the log, and leaves any approval where it is.
    pub fn watch(&mut self, call: &Call) -> Passage {
        let judged = self.with_evaluator(call, |evaluator, call| {
            let project = evaluator.site.place.project.clone();
            (
                evaluator.decide(call),
                call.cwd.clone().unwrap_or_else(|| project.clone()),
                project,
                fingerprint(evaluator),
            )
        });
        let options = self.options();
        let (decision, cwd, project, fingerprint) = judged.unwrap_or_else(|faults| {
            let cwd = call.cwd.clone().unwrap_or_else(|| options.folder.to_string_lossy().into_owned());
            let project = options
                .project
                .as_ref()
                .map_or_else(|| cwd.clone(), |project| project.to_string_lossy().into_owned());
            (Decision::broken(&faults), cwd, project, String::new())
        });
        let agent = call.agent.clone().filter(|agent| !agent.is_empty()).or_else(|| options.agent.clone());
        let record = Record {
            pinned_mode: options.mode.clone(),
            policy: options
                .policy
                .as_ref()
                .and_then(|path| Some(std::path::absolute(path).ok()?.to_string_lossy().into_owned())),
            ..Record::new(Call { agent, cwd: Some(cwd), ..call.clone() }, &decision, project, fingerprint)
        };
        Passage { decision, is_approved: false, record, home: options.home.clone() }
    }
}

/// Tells apart the policies and settings that decisions are made under.
pub fn fingerprint(evaluator: &Evaluator<'_>) -> String {
    let (policy, standing) = (evaluator.policy, evaluator.standing);
    let mut settings =
        standing.tools.iter().flat_map(|(tools, _)| tools).fold(String::new(), |all, tool| all + tool + ",");
    for held in &standing.modes {
        let switches = [
            held.hold as u8,
            held.settings.risk_gate.into(),
            held.settings.confirm_at as u8,
            held.settings.confirm_unknown.into(),
        ];
        settings.extend([";", &policy.modes[held.mode].name, ";"]);
        settings.extend(switches.map(|switch| char::from(b'0' + switch)));
        settings.extend(held.settings.allowed_tools.iter().flat_map(|tool| [",", tool]));
    }
    let files =
        policy.files.iter().skip(BUILT_INS.len()).map(|file| &file.source).chain(policy.catalog.files());
    digest::short(
        [env!("CARGO_PKG_VERSION"), &settings].into_iter().chain(files.map(|source| source.text.as_str())),
    )
}

impl Passage {
    /// Whether the call is allowed, or paused and has been approved.
    pub fn may_run(&self) -> bool {
        self.decision.verdict == Verdict::Allow || self.is_approved
    }

    /// Whether it runs only because a person approved it.
    pub fn is_approved(&self) -> bool {
        self.is_approved
    }

    /// The id under which it is logged, for `apx policy explain --id`.
    pub fn id(&self) -> &str {
        &self.record.id
    }

    /// The id under which it would wait for `apx approve`.
    pub fn approval_id(&self) -> String {
        self.exact_call().id()
    }

    /// What a model is told of a denial.
    pub fn refusal(&self) -> String {
        let reason = &self.decision.reason;
        format!(
            "apx refused this call, so it did not run: {reason}. Do not try it again or reach the same end another way; go on without it."
        )
    }

    /// Logs the call. There is no outcome for a denial, or where the client does the asking.
    pub fn record(self, outcome: Option<Outcome>) -> Result<(), Finding> {
        Log::of(&self.home).append(Record { outcome, ..self.record })
    }

    /// For a call that pauses with nobody to ask: keeps it for `apx approve` and logs it. Gives what the model is told,
    /// and what could not be written, which changes no verdict.
    pub fn unattended(self) -> (String, Vec<Finding>) {
        let reason = &self.decision.reason;
        let offered = Approvals::of(&self.home).offer(self.exact_call(), reason, self.record.time);
        let way = offered.as_ref().map(|id| {
            format!(
                " A person can let this exact call through once by running `apx approve {id}` in a terminal."
            )
        });
        let text = format!(
            "apx paused this call and nobody can be asked, so it did not run: {reason}.{} Go on without it, and say that it was left undone.",
            way.unwrap_or_default()
        );
        (text, offered.err().into_iter().chain(self.record(Some(Outcome::Unattended)).err()).collect())
    }

    fn exact_call(&self) -> ExactCall {
        let Call { tool, args, agent, cwd, .. } = self.record.call.clone();
        ExactCall { tool, args, agent, cwd: cwd.unwrap_or_default(), project: self.record.project.clone() }
    }
}
