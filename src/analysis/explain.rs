//! A decision with all that led to it.

use serde::Serialize;

use super::remedy::{Remedy, remedy};
use crate::action::{Action, Added, Call, Effect, FileKind, Grade, Reading, Target, Truth};
use crate::eval::{Decision, Evaluator, Held, Hold, ModeOrigin, RuleTrace, Ruled, Ruling, described};
use crate::finding::Span;
use crate::policy::{Location, Outcome, RuleId, Scope, Sort, Verdict};

/// Near misses that are reported for one call.
const MOST_NEAR_MISSES: usize = 3;

/// The JSON of `apx policy explain`: the decision, and then its trace.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// What `eval` gives.
    #[serde(flatten)]
    pub decision: Decision,
    /// The modes that the call was judged under.
    pub modes: Vec<HeldMode>,
    /// The shell line that the spans lie in.
    pub command: Option<String>,
    /// Every action, with the rule that decided at each gate.
    pub trace: Vec<ExplainedAction>,
    /// The place in `trace` of the action that decided.
    pub deciding: usize,
    /// The model's own grade.
    pub model_risk: Option<Grade>,
    /// Rules of the user's that come near to allowing it.
    pub near_misses: Vec<NearMiss>,
    /// Whether granting the agent's card would let it run.
    pub wants_grant: bool,
    /// What would let it run.
    pub fix: Remedy,
}

/// A mode, and what chose it.
#[derive(Clone, Debug, Serialize)]
pub struct HeldMode {
    /// Its name.
    pub mode: String,
    /// Where it came from, in words.
    pub from: String,
    /// Whether only its `deny` rules count.
    pub only_denies: bool,
    /// Whether the risk gate is on under it.
    pub risk_gate: bool,
}

/// One action at both gates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExplainedAction {
    /// What it does.
    pub effect: Effect,
    /// The same in words.
    pub does: String,
    /// Why apx says so, where the command does not make that plain.
    pub remark: Option<String>,
    /// Its bytes in the command.
    pub span: Option<Span>,
    /// Its grade, without the model's.
    pub risk: Grade,
    /// Its verdict.
    pub verdict: Verdict,
    /// The mode's verdict.
    pub mode_verdict: Verdict,
    /// The floor's.
    pub floor_verdict: Verdict,
    /// The mode that gave `mode_verdict`.
    pub mode: String,
    /// The rule that decided in the mode. With none, the mode asks.
    pub mode_rule: Option<QuotedRule>,
    /// The rule that decided in the floor.
    pub floor_rule: Option<QuotedRule>,
    /// The rule that set its grade, if that is not the catalog's.
    pub grade_rule: Option<QuotedRule>,
}

/// A rule in its source.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuotedRule {
    /// Its file.
    pub file: String,
    /// Its first line.
    pub line: usize,
    /// Its text.
    pub text: String,
    /// Whether it only maybe matches.
    pub maybe: bool,
}

/// A rule that would allow an action, but for one thing.
#[derive(Clone, Debug, Serialize)]
pub struct NearMiss {
    /// The rule.
    pub rule: QuotedRule,
    /// That thing.
    pub why: String,
}

/// Judges a call and says why.
pub fn explain(evaluator: &Evaluator<'_>, call: &Call) -> Explanation {
    let reading = evaluator.read(call);
    let judgement = evaluator.judge(call, &reading);
    let mut near_misses: Vec<NearMiss> = Vec::new();
    let stopped = reading
        .actions
        .iter()
        .zip(&judgement.rulings)
        .filter(|(_, ruling)| ruling.verdict() != Verdict::Allow);
    for (action, ruling) in stopped.take(16) {
        let Some(held) = evaluator.standing.modes.get(ruling.deciding().held) else { continue };
        for trace in evaluator.trace(call, &reading, action, held, 0..evaluator.policy.rules.len()) {
            let miss = near_miss(evaluator, action, ruling, held, trace)
                .map(|why| NearMiss { rule: quote(evaluator, trace.rule, false), why });
            let is_new = |miss: &NearMiss| {
                near_misses.len() < MOST_NEAR_MISSES
                    && near_misses.iter().all(|known| known.rule != miss.rule)
            };
            near_misses.extend(miss.filter(is_new));
        }
    }
    Explanation {
        decision: evaluator.decision(&reading, &judgement),
        modes: evaluator.standing.modes.iter().map(|held| HeldMode::of(evaluator, held)).collect(),
        command: reading.line(call).map(str::to_owned),
        trace: reading
            .actions
            .iter()
            .zip(&judgement.rulings)
            .map(|(action, ruling)| {
                let explained = explained(evaluator, action, &reading, ruling);
                ExplainedAction {
                    verdict: if judgement.is_off_card { Verdict::Deny } else { explained.verdict },
                    ..explained
                }
            })
            .collect(),
        deciding: judgement.deciding,
        model_risk: judgement.model_grade,
        near_misses,
        wants_grant: evaluator.wants_only_a_grant(&judgement),
        fix: remedy(evaluator, call, &reading, &judgement),
    }
}

impl HeldMode {
    /// Says where a mode came from.
    pub fn of(evaluator: &Evaluator<'_>, held: &Held) -> Self {
        let (policy, place) = (evaluator.policy, &evaluator.site.place);
        let line = |at: &Location| {
            format!("{}:{}", place.shorten(&policy.source(*at).name), policy.source(*at).line(at.span.start))
        };
        let from = match &held.origin {
            ModeOrigin::Default => "the default".into(),
            ModeOrigin::Config(file, line) => format!("set in {}:{line}", place.shorten(file)),
            ModeOrigin::ProjectBlock(at) => format!("set by the project block at {}", line(at)),
            ModeOrigin::Flag => "set by --mode".into(),
            ModeOrigin::Card(card, true) => format!("asked for in {} and granted", place.shorten(card)),
            ModeOrigin::Card(card, false) => {
                format!("asked for in {} and not granted, so it only tightens", place.shorten(card))
            }
            ModeOrigin::AgentBlock(at) => format!("set by the agent block at {}", line(at)),
        };
        Self {
            mode: policy.modes[held.mode].name.to_string(),
            from,
            only_denies: held.hold == Hold::ToDenials,
            risk_gate: held.settings.risk_gate,
        }
    }
}

fn quote(evaluator: &Evaluator<'_>, rule: RuleId, maybe: bool) -> QuotedRule {
    let (policy, at) = (evaluator.policy, evaluator.policy.rules[rule].at);
    QuotedRule {
        file: policy.source(at).name.clone(),
        line: policy.source(at).line(at.span.start),
        text: policy.text(at).to_owned(),
        maybe,
    }
}

fn explained(
    evaluator: &Evaluator<'_>,
    action: &Action,
    reading: &Reading,
    ruling: &Ruling,
) -> ExplainedAction {
    let place = &evaluator.site.place;
    let mut does = described(action, reading, place);
    match (
        action.path(),
        ruling.deciding().about.or(ruling.floor.about).and_then(|at| ruling.beneath.get(at)),
    ) {
        (_, Some(Target::Path(path))) => does += &format!(", reaching {}", place.shorten(&path.written)),
        (_, Some(_)) => does += ", which is too large to look through",
        (Some(path), None)
            if path.tree.as_ref().is_some_and(|tree| tree.is_whole())
                && evaluator.disk.kind(&path.written) != Some(FileKind::File) =>
        {
            does += " recursively"
        }
        _ => {}
    }
    if let Some(real) = action.path().and_then(|path| path.known_real().filter(|real| *real != path.written))
    {
        does += &format!(" (really {})", place.shorten(real));
    }
    let rule = |ruled: &Ruled| ruled.rule.map(|rule| quote(evaluator, rule, ruled.is_doubt));
    ExplainedAction {
        effect: action.effect,
        does,
        remark: action.remark.as_deref().map(str::to_owned),
        span: action.span,
        risk: ruling.grade,
        verdict: ruling.verdict(),
        mode_verdict: ruling.mode.verdict,
        floor_verdict: ruling.floor.verdict,
        mode: evaluator
            .standing
            .modes
            .get(ruling.mode.held)
            .map(|held| evaluator.policy.modes[held.mode].name.to_string())
            .unwrap_or_default(),
        mode_rule: rule(&ruling.mode),
        floor_rule: rule(&ruling.floor),
        grade_rule: ruling.grade_rule.map(|rule| quote(evaluator, rule, false)),
    }
}

/// What keeps a rule from letting a stopped action through, if it was written to do that.
fn near_miss(
    evaluator: &Evaluator<'_>,
    action: &Action,
    ruling: &Ruling,
    held: &Held,
    trace: RuleTrace,
) -> Option<String> {
    let (policy, rule) = (evaluator.policy, &evaluator.policy.rules[trace.rule]);
    let would_help = match rule.outcome {
        Outcome::Verdict(verdict) => {
            verdict == Verdict::Allow && ruling.mode.verdict != Verdict::Allow && !rule.default
        }
        Outcome::Grade(grade) => grade < ruling.grade && ruling.floor.verdict != Verdict::Allow,
    };
    if !would_help || policy.is_built_in(rule.at) || trace.widely != Truth::Yes {
        return None;
    }
    let is_run = rule.subject.parts.first().is_some_and(|part| policy.lists[part.list].sort == Sort::Run);
    Some(match (trace.subject, &action.added) {
        (Truth::Yes, _) if !trace.is_in_force => match rule.scope {
            Scope::Mode(mode) => format!("it holds only in the mode {}", policy.modes[mode].name),
            Scope::Agent(agent) => format!("it holds only for the agent {}", policy.agents[agent].name),
            Scope::Project(project) if evaluator.site.projects.iter().all(|(id, _)| *id != project) => {
                format!("it holds only in {}", policy.projects[project].name)
            }
            _ => format!(
                "{} is strict, so only allows in a mode or agent block count",
                policy.modes[held.mode].name
            ),
        },
        _ if !trace.is_in_force => return None,
        (Truth::Yes, _) if trace.matches == Truth::Yes => "it matches, but a stricter rule wins".into(),
        (Truth::Yes, _) => "its `when` or `unless` rules this call out".into(),
        (Truth::Maybe, _) => "it needs a sure match, and part of the command is unknown".into(),
        (_, Added::By(names)) if is_run => {
            format!("it does not cover what `{}` adds", names.first().map_or("", |name| &name.name))
        }
        (_, Added::ByScript) if is_run => "it does not cover what a script adds".into(),
        _ if is_run => "the command has other operands, another path or a wrapper".into(),
        _ if !rule.subject.effects.contains(action.effect) => format!("it does not name `{}`", action.effect),
        _ if !evaluator.site.trusts_project => {
            "outside a project, a pattern from its root only tightens".into()
        }
        _ => "a link leads out of what it covers".into(),
    })
}
