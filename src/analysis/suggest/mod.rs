//! The fewest narrow rules that would have saved the most prompts.
//!
//! Each action that paused offers a few subjects. The choice among them goes by those offers alone, which is quick.
//! The real evaluator then tries the choice, and has the last word on what is printed and on every count.

mod choose;
mod commands;
mod confirm;
mod evidence;
mod layout;
mod offers;

use serde::Serialize;

use self::confirm::Draft;
use self::evidence::Evidence;
use super::Situation;
use crate::policy::Policy;

/// Times that the choice is made anew to fill the places of rules that failed.
const MOST_CHOICES: usize = 16;

/// How much to suggest.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// At most so many rules.
    pub rules: usize,
    /// Each of which has a part in saving at least so many prompts.
    pub prompts: usize,
}

/// One rule.
#[derive(Debug, Serialize)]
pub struct Suggestion {
    /// The start of the block that it stands in, such as `project "~/shop"`.
    pub block: Option<String>,
    /// The statement.
    pub rule: String,
    /// The prompts that it has a part in saving. One that takes two rules counts for both.
    pub prompts: usize,
}

/// The JSON of `apx policy suggest`.
#[derive(Debug, Default, Serialize)]
pub struct Suggestions {
    /// How many calls were looked at.
    pub calls: usize,
    /// How many of them pause under today's policy.
    pub prompts: usize,
    /// How many of those run with the rules.
    pub saved: usize,
    /// How many of those are for something that is never suggested.
    pub withheld: usize,
    /// The rules.
    pub rules: Vec<Suggestion>,
    /// The same as policy text, with the counts in comments.
    pub text: String,
}

/// Suggests rules to add to `policy`, which is that of every situation. `mask` is the word that stands for a credential.
pub fn suggest(policy: &Policy, situations: &[Situation<'_>], mask: &str, wanted: Wanted) -> Suggestions {
    let mut evidence = Evidence::gather(situations, mask);
    let (mut chosen, mut choices) = (Vec::new(), 0);
    let (rules, saved) = loop {
        if choices < MOST_CHOICES {
            chosen = choose::choose(&evidence, wanted);
            choices += 1;
        }
        chosen.retain(|id| !evidence.candidates[*id].is_banned);
        let failed =
            match Draft::new(policy, situations, &evidence, &chosen).and_then(Draft::heeding_refusals) {
                Err(failed) => failed,
                Ok(draft) => {
                    // Counting judges every call, so from here on rules are only taken out.
                    choices = MOST_CHOICES;
                    match draft.counted(wanted.prompts) {
                        Ok(counted) => break counted,
                        Err(failed) => failed,
                    }
                }
            };
        failed.into_iter().for_each(|id| evidence.candidates[id].is_banned = true);
    };
    let (calls, prompts, withheld) = (evidence.calls, evidence.prompts, evidence.withheld());
    let mut suggestions = Suggestions { calls, prompts, saved, withheld, rules, text: String::new() };
    suggestions.rules.sort_by_key(|rule| std::cmp::Reverse(rule.prompts));
    suggestions.text = layout::text(&suggestions, wanted);
    suggestions
}
