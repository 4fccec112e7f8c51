//! Suggestions as policy text. Logged text reaches it only through `quoted`, and a comment holds only numbers.

use std::fmt::Write;

use super::evidence::Candidate;
use super::{Suggestion, Suggestions, Wanted};
use crate::analysis::{Situation, path_pattern};
use crate::finding::Source;
use crate::syntax;
use crate::text::{counted, quoted};

/// The candidate as a rule that holds only for the project and the agent that needed it, if one alone did.
pub(super) fn placed(candidate: &Candidate, situations: &[Situation<'_>]) -> Suggestion {
    let (offer, first) = (&candidate.offer, candidate.situation.and_then(|at| situations.get(at)));
    let project = first
        .filter(|_| candidate.is_one_projects)
        .and_then(|first| Some(quoted(&path_pattern(first.checkout.as_ref()?, &first.site.place, false))));
    let agent =
        first.map(|first| &first.standing.agent).filter(|agent| candidate.is_one_agents && !agent.is_empty());
    let (block, only) = match &candidate.block {
        Some(block) => (Some(block.to_string()), project.map(|project| format!("project == {project}"))),
        None => (
            project.map(|project| format!("project {project}")),
            agent.map(|agent| format!("agent == {}", quoted(agent))),
        ),
    };
    let effects = offer.effects.iter().map(|effect| effect.name()).collect::<Vec<_>>().join(" or ");
    let when = match (offer.effects.len(), only) {
        (0, only) => only,
        (_, None) => Some(effects),
        (1, Some(only)) => Some(format!("{effects} and {only}")),
        (_, Some(only)) => Some(format!("({effects}) and {only}")),
    };
    let mut rule = format!("allow {}", offer.subject);
    rule.extend(when.map(|when| format!(" when {when}")));
    rule.extend(offer.unless.as_ref().map(|unless| format!(" unless {unless}")));
    Suggestion { block, rule, prompts: 0 }
}

/// A rule with its block, on one line.
pub(super) fn line(Suggestion { block, rule, .. }: &Suggestion) -> String {
    block.as_ref().map_or_else(|| rule.clone(), |block| format!("{block} {{ {rule} }}"))
}

/// A heading, the rules for everywhere, and then each block.
pub(super) fn text(suggestions: &Suggestions, wanted: Wanted) -> String {
    let Suggestions { saved, withheld, rules, .. } = suggestions;
    let (calls, prompts) = (counted(suggestions.calls, "call"), counted(suggestions.prompts, "prompt"));
    let mut text = match (rules.len(), suggestions.prompts) {
        (_, 0) => format!("# Nothing to suggest: today's policy gives no prompt in {calls}.\n"),
        (0, _) => format!(
            "# Nothing to suggest: no safe rule would have saved {} or more of the {prompts} in {calls}.\n",
            wanted.prompts
        ),
        (all, _) => {
            format!("# {} would have saved {saved} of the {prompts} in {calls}.\n", counted(all, "rule"))
        }
    };
    if *withheld > 0 {
        let why = "refused, risky, arbitrary code, or what a rule of yours asks about";
        _ = writeln!(text, "# Left to you: {} ({why}).", counted(*withheld, "prompt"));
    }
    let mut blocks = vec![&None];
    for block in rules.iter().map(|rule| &rule.block) {
        blocks.extend((!blocks.contains(&block)).then_some(block));
    }
    for block in blocks {
        let inside = rules.iter().filter(|rule| rule.block == *block);
        let lines: String =
            inside.map(|it| format!("{} # {}\n", it.rule, counted(it.prompts, "prompt"))).collect();
        text += &block
            .as_ref()
            .map_or_else(|| format!("\n{lines}"), |block| format!("\n{block} {{\n{lines}}}\n"));
    }
    syntax::format(&Source::new("", text.as_str())).unwrap_or(text)
}
