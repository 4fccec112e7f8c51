//! The narrowest lines that would let a call run. They are tried on the real evaluator before they are offered.

use serde::Serialize;

use super::narrow::{Narrow, narrow_subjects};
use crate::action::{Call, Grade, Reading};
use crate::eval::{Evaluator, Judgement, Ruled, Standing};
use crate::policy::{Outcome, Verdict};
use crate::text::quoted;

/// What would let a call run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Remedy {
    /// Lines to add to the policy. With them the call is allowed; there are none if no added rule could do that.
    pub lines: Vec<String>,
    /// Whether they allow much more than this call.
    pub is_wide: bool,
    /// Why no added rule can allow it, and what else would.
    pub obstacle: Option<String>,
}

/// One action's lines.
#[derive(Clone)]
struct Choice {
    subject: Narrow,
    allows: bool,
    grade: Option<Grade>,
}

/// The remedy for a call that `evaluator` has judged. It is empty for one that runs.
pub fn remedy(evaluator: &Evaluator<'_>, call: &Call, reading: &Reading, judgement: &Judgement) -> Remedy {
    let blocked = |why: String| Remedy { obstacle: Some(why), ..Remedy::default() };
    if let Some(limit) = &reading.past_limit {
        return blocked(format!("{limit}, and no rule lifts a limit"));
    } else if judgement.is_off_card {
        let agent = &evaluator.standing.agent;
        return blocked(format!(
            "the card decides which tools exist for this agent: add {} to them with `apx agent set {agent} --tools ...`",
            reading.tool
        ));
    }
    let stopped: Vec<usize> =
        (0..reading.actions.len()).filter(|at| judgement.rulings[*at].verdict() != Verdict::Allow).collect();
    let subjects: Vec<Vec<Narrow>> =
        stopped.iter().map(|at| narrow_subjects(&reading.actions[*at], call, reading, evaluator)).collect();
    let (mut choices, mut left): (Vec<Option<Choice>>, Vec<usize>) =
        (vec![None; stopped.len()], (0..stopped.len()).collect());
    let mut last = judgement.clone();
    let attempts = (0..subjects.iter().map(Vec::len).max().unwrap_or_default())
        .flat_map(|width| [Grade::Medium, Grade::Low].map(|grade| (width, grade)));
    for (width, grade) in attempts {
        for at in &left {
            let ruling = &judgement.rulings[stopped[*at]];
            let grade = (ruling.floor.verdict != Verdict::Allow).then_some(grade);
            let subject = subjects[*at].get(width).or(subjects[*at].last()).cloned();
            choices[*at] = subject.map(|subject| Choice {
                subject,
                allows: ruling.mode.verdict != Verdict::Allow,
                grade,
            });
        }
        let lines = lines(&choices, evaluator);
        let Some(tried) = tried(evaluator, &lines.join("\n"), call, reading) else { continue };
        if tried.verdict == Verdict::Allow {
            return Remedy {
                lines,
                is_wide: choices.iter().flatten().any(|choice| choice.subject.is_wide),
                obstacle: None,
            };
        }
        left.retain(|at| tried.rulings[stopped[*at]].verdict() != Verdict::Allow);
        last = tried;
    }
    let Some(at) = left.first() else { return Remedy::default() };
    blocked(obstacle(evaluator, call, reading, &last, stopped[*at], subjects[*at].first()))
}

/// The judgement of a call once `text` is added to the policy.
pub fn tried(evaluator: &Evaluator<'_>, text: &str, call: &Call, reading: &Reading) -> Option<Judgement> {
    let policy = evaluator.policy.with(text)?;
    let site = evaluator.site.for_policy(&policy, evaluator.disk);
    let standing = Standing { block: policy.agent(&evaluator.standing.agent), ..evaluator.standing.clone() };
    Some(
        Evaluator { policy: &policy, site: &site, standing: &standing, disk: evaluator.disk }
            .judge(call, reading),
    )
}

fn lines(choices: &[Option<Choice>], evaluator: &Evaluator<'_>) -> Vec<String> {
    // Each start of a rule, such as `allow write`, with its patterns.
    let mut rules: Vec<(String, Vec<String>)> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    let allows =
        choices.iter().flatten().filter(|choice| choice.allows).map(|choice| ("allow".to_owned(), choice));
    let grades =
        choices.iter().flatten().filter_map(|choice| Some((format!("grade {}", choice.grade?), choice)));
    for (outcome, Choice { subject, .. }) in allows
        .chain(grades)
        .filter(|(outcome, choice)| seen.insert((outcome.clone(), choice.subject.clone())))
    {
        let (start, pattern) =
            (format!("{outcome} {}", subject.kind), subject.pattern.as_deref().map(quoted));
        match rules.iter_mut().find(|(known, _)| *known == start) {
            Some((_, patterns)) => patterns.extend(pattern),
            None => rules.push((start, pattern.into_iter().collect())),
        }
    }
    let (agent, modes) = (&evaluator.standing.agent, &evaluator.policy.modes);
    let strict = evaluator
        .standing
        .modes
        .iter()
        .map(|held| &modes[held.mode])
        .filter(|mode| mode.strict)
        .map(|mode| format!("mode {} {{ ", mode.name));
    let mut blocks: Vec<String> =
        if agent.is_empty() { strict.collect() } else { vec![agent_block(agent) + " { "] };
    if agent.is_empty() && evaluator.standing.modes.iter().any(|held| !modes[held.mode].strict) {
        blocks.push(String::new());
    }
    let rules = rules
        .iter()
        .map(|(start, patterns)| format!("{start} {}", patterns.join(", ")).trim_end().to_owned());
    rules
        .flat_map(|rule| {
            blocks
                .iter()
                .map(move |block| format!("{block}{rule}{}", if block.is_empty() { "" } else { " }" }))
        })
        .collect()
}

/// What comes before the `{` of an agent's block.
pub(super) fn agent_block(agent: &str) -> String {
    let is_name = agent.starts_with(|c: char| c.is_ascii_alphabetic())
        && agent.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    format!("agent {}", if is_name { agent.to_owned() } else { quoted(agent) })
}

/// Why the action at `at` still stops, with every line that could help already added.
fn obstacle(
    evaluator: &Evaluator<'_>,
    call: &Call,
    reading: &Reading,
    judgement: &Judgement,
    at: usize,
    subject: Option<&Narrow>,
) -> String {
    let (policy, action, ruling) = (evaluator.policy, &reading.actions[at], &judgement.rulings[at]);
    let rule_of = |ruled: &Ruled| {
        ruled
            .rule
            .and_then(|rule| policy.rules.get(rule))
            .filter(|rule| !rule.default && rule.outcome != Outcome::Verdict(Verdict::Allow))
    };
    let raised = ruling.grade_rule.and_then(|rule| policy.rules.get(rule)).filter(|rule| {
        !rule.default && ruling.floor.verdict != Verdict::Allow && ruling.grade == Grade::High
    });
    let own = [rule_of(&ruling.mode), rule_of(&ruling.floor), raised]
        .into_iter()
        .flatten()
        .find(|rule| !policy.is_built_in(rule.at));
    let without_grade = Call {
        graded: false,
        args: call
            .args
            .iter()
            .filter(|(name, _)| *name != crate::action::RISK_ARGUMENT)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect(),
        ..call.clone()
    };
    let is_the_models = (call.graded || judgement.model_grade.is_some())
        && (ruling.grade < Grade::High || judgement.model_grade == Some(Grade::High))
        && remedy(evaluator, &without_grade, reading, &evaluator.judge(&without_grade, reading))
            .obstacle
            .is_none();
    match (own, judgement.model_grade) {
        _ if action.unparsed => {
            "no pattern can name a line that cannot be read; write the command more plainly".into()
        }
        (_, Some(grade)) if is_the_models => {
            format!("the model itself graded the call {grade}, and no rule lowers a model's grade")
        }
        (_, None) if is_the_models => {
            "the model gave the call no grade; `confirm_unknown` in the config decides what happens then"
                .into()
        }
        (Some(rule), _) => {
            let (source, place) = (policy.source(rule.at), &evaluator.site.place);
            let exception = subject
                .filter(|_| policy.is_users(rule.at) && !ruling.deciding().is_doubt)
                .map(|subject| format!(", such as by `unless {}`", subject.text()));
            format!(
                "the strictest rule always wins, so change the one at {}:{}{}",
                place.shorten(&source.name),
                source.line(rule.at.span.start),
                exception.unwrap_or_default()
            )
        }
        (None, _)
            if subject.is_none() || ruling.deciding().is_doubt || ruling.mode.verdict != Verdict::Allow =>
        {
            "what it does depends on a value that cannot be told; spell that out in the command".into()
        }
        (None, _)
            if evaluator
                .standing
                .modes
                .get(ruling.floor.held)
                .is_some_and(|held| held.settings.risk_gate && held.settings.confirm_at == Grade::Low) =>
        {
            "`confirm_at` is LOW, so every call asks".into()
        }
        (None, _) => {
            "it changes what controls the gate itself, which the floor always asks about outside total".into()
        }
    }
}
