//! An explanation as a person reads it: on one screen, with the answer first.

use std::fmt::Write;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::action::{Effect, Grade, Place};
use crate::analysis::{ExplainedAction, Explanation, HeldMode, QuotedRule};
use crate::cli::output::{BOLD, CYAN, DIM, GREEN, RED, YELLOW};
use crate::eval::Stage;
use crate::finding::Span;
use crate::policy::Verdict;
use crate::text::{printable, shortened};

/// Actions that are shown; the ones that stop the call come first.
const MOST_ACTIONS: usize = 6;
/// Characters shown of a command's line, and of that before an underlined part which would not fit.
const LINE: usize = 96;
const LEAD: usize = 12;

/// The colour of a verdict.
pub fn style(verdict: Verdict) -> Style {
    [GREEN, YELLOW, RED][verdict as usize]
}

/// The verdict and its reason.
pub fn headline(verdict: Verdict, reason: &str) -> String {
    format!("{0}{verdict}{0:#}: {BOLD}{1}{BOLD:#}\n", style(verdict), printable(reason))
}

/// The modes that apply, and where each came from.
pub fn modes(modes: &[HeldMode]) -> String {
    let mut text = String::new();
    for (at, held) in modes.iter().enumerate() {
        let label = if at == 0 {
            "Mode:"
        } else if held.only_denies {
            "Also the deny rules of"
        } else {
            "Also held to"
        };
        let gate = if held.risk_gate || held.only_denies { "" } else { "; the risk gate is off" };
        _ = writeln!(
            text,
            "{label} {BOLD}{}{BOLD:#}, {}{gate}",
            printable(&held.mode),
            printable(&held.from)
        );
    }
    text
}

/// All of it. `policy` is the file that new lines would go in.
pub fn text(explained: &Explanation, place: &Place, agent: &str, policy: &str) -> String {
    let decision = &explained.decision;
    let mut text = headline(decision.verdict, &decision.reason);
    if decision.gate == Stage::Error {
        return text;
    }
    text += &format!("{}\n{}\n", modes(&explained.modes), actions(explained));
    if let Some(action) =
        explained.trace.get(explained.deciding).filter(|action| action.verdict == decision.verdict)
    {
        text += &gates(action, explained.model_risk, place);
    }
    for miss in explained.near_misses.iter().filter(|_| decision.verdict == Verdict::Ask) {
        text += &format!("Near miss: {}\n{}", printable(&miss.why), rule(&miss.rule, place));
    }
    let fix = &explained.fix;
    text += if text.ends_with("\n\n") || decision.verdict == Verdict::Allow { "" } else { "\n" };
    if explained.wants_grant {
        _ = writeln!(
            text,
            "It pauses only for want of a grant: {CYAN}apx agent trust {}{CYAN:#}",
            printable(agent)
        );
    }
    if let Some(obstacle) = &fix.obstacle {
        _ = writeln!(text, "No added rule can allow it: {}.", printable(obstacle));
    } else if !fix.lines.is_empty() {
        let caution = if fix.is_wide { " (mind that this allows much more than this call)" } else { "" };
        _ = writeln!(text, "To allow it, add to {}{caution}:\n", printable(policy));
        fix.lines.iter().for_each(|line| _ = writeln!(text, "  {CYAN}{line}{CYAN:#}"));
    }
    text
}

fn rule(rule: &QuotedRule, place: &Place) -> String {
    let written = rule.text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    format!(
        "  {DIM}{}:{} │{DIM:#} {}\n",
        printable(&place.shorten(&rule.file)),
        rule.line,
        printable(&shortened(&written, 2 * LINE))
    )
}

/// The rule that decided at each gate.
fn gates(action: &ExplainedAction, model_risk: Option<Grade>, place: &Place) -> String {
    let verb = |verdict: Verdict| {
        format!("{0}{1}{0:#}", style(verdict), ["allows it", "asks", "denies it"][verdict as usize])
    };
    let doubt = |rule: &QuotedRule| if rule.maybe { ", since this rule may match" } else { "" };
    let mut text = match &action.mode_rule {
        Some(quoted) => {
            format!("The mode {}{}:\n{}", verb(action.mode_verdict), doubt(quoted), rule(quoted, place))
        }
        None => format!(
            "The mode {}: no rule of {} allows it.\n",
            verb(action.mode_verdict),
            printable(&action.mode)
        ),
    };
    if let Some(quoted) = &action.floor_rule {
        let joint = if action.mode_verdict == Verdict::Allow { "But the floor" } else { "The floor also" };
        text += &format!("{joint} {}{}:\n{}", verb(action.floor_verdict), doubt(quoted), rule(quoted, place));
    }
    match (&action.grade_rule, model_risk) {
        (_, Some(grade)) if grade > action.risk => {
            text += &format!("Its risk is {grade} by the model's own grade.\n")
        }
        (Some(quoted), _) => text += &format!("Its risk is {} by:\n{}", action.risk, rule(quoted, place)),
        _ => {}
    }
    text
}

/// Each action, underlined in the command if there is one.
fn actions(explained: &Explanation) -> String {
    let mut all: Vec<&ExplainedAction> = explained.trace.iter().collect();
    all.sort_by_key(|action| (std::cmp::Reverse(action.verdict), action.span, &action.remark, &action.does));
    all.dedup_by(|later, first| {
        (later.span, &later.remark) == (first.span, &first.remark)
            && (later.does == first.does && later.effect == first.effect || later.remark.is_some())
    });
    if all.iter().any(|action| action.effect != Effect::None) {
        all.retain(|action| action.effect != Effect::None || action.verdict != Verdict::Allow);
    }
    let hidden = all.split_off(all.len().min(MOST_ACTIONS));
    all.sort_by_key(|action| action.span.map(|span| span.start));
    let (mut text, mut shown, mut marked) = (String::new(), None, None);
    for action in all {
        let remark = action.remark.as_ref().map(|remark| format!(": {remark}")).unwrap_or_default();
        let label = format!(
            "{0}{1}{0:#}: {2} {DIM}({3}, {4}){DIM:#}",
            style(action.verdict),
            action.verdict,
            printable(&shortened(&(action.does.clone() + &remark), 2 * LINE)),
            action.effect,
            action.risk
        );
        let Some((command, span)) = explained.command.as_deref().zip(action.span) else {
            _ = writeln!(text, "  {label}");
            continue;
        };
        let (line, indent, width) = underlined(command, span);
        if shown.replace(line.clone()).is_none_or(|earlier| earlier != line) {
            _ = writeln!(text, "  {line}");
        }
        let (carets, style) = ("^".repeat(width), style(action.verdict));
        let is_wide = indent + width > LINE / 2;
        let column = if is_wide { indent.min(LINE / 2) } else { indent + width + 1 };
        _ = match (marked.replace(span) == Some(span), is_wide) {
            (true, _) => writeln!(text, "  {:column$}{label}", ""),
            (false, true) => {
                writeln!(text, "  {:indent$}{style}{carets}{style:#}\n  {:column$}{label}", "", "")
            }
            (false, false) => writeln!(text, "  {:indent$}{style}{carets}{style:#} {label}", ""),
        };
    }
    if !hidden.is_empty() {
        let stopped = hidden.iter().filter(|action| action.verdict != Verdict::Allow).count();
        _ = writeln!(
            text,
            "  {DIM}and {} more, of which {stopped} would stop it too (--json lists all){DIM:#}",
            hidden.len()
        );
    }
    text
}

/// The line of `command` that `span` starts on, with the column and the width of the span in it.
fn underlined(command: &str, span: Span) -> (String, usize, usize) {
    let start = command.floor_char_boundary(span.start);
    let line_start = command[..start].rfind('\n').map_or(0, |end| end + 1);
    let line_end = command[start..].find('\n').map_or(command.len(), |length| start + length);
    let end = command.floor_char_boundary(span.end.clamp(start, line_end));
    let shown = |text: &str| printable(&text.replace('\t', " ")).into_owned();
    let before = &command[line_start..start];
    let before = match before.char_indices().nth_back(LEAD).filter(|_| before.len() > LINE - LEAD) {
        Some((cut, _)) => format!("…{}", shown(&before[cut..])),
        None => shown(before),
    };
    let room = LINE.saturating_sub(before.width()).max(LEAD);
    let part = shown(&shortened(&command[start..end], room)).width().max(1);
    (before.clone() + &shown(&shortened(&command[start..line_end], room)), before.width(), part)
}
