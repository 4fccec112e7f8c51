//! Runs the examples that entries carry.

use std::collections::BTreeSet;

use super::Catalog;
use crate::action::{Action, Call, Effect, EmptyDisk, Place, Surroundings, Target, read_call};
use crate::finding::Finding;

impl Catalog {
    /// An error for each example in the user's files that gives other actions than it says.
    pub fn failed_examples(&self) -> Vec<Finding> {
        let place = Place::imaginary();
        let around = Surroundings { catalog: self, place: &place, disk: &EmptyDisk };
        let failed = self.examples.iter().filter_map(|(source, span, line, wanted)| {
            let got = summary(&read_call(&Call::shell(line), around).actions, &place);
            let same =
                got.split(", ").collect::<BTreeSet<_>>() == wanted.split(", ").map(str::trim).collect();
            let help = "mend the entry or the example";
            (!same).then(|| {
                Finding::error("failed-example", source, *span, format!("`{line}` gives `{got}`"), help)
            })
        });
        failed.collect()
    }
}

/// Actions in the notation of an example: `read src/**, delete MEDIUM a.txt`.
pub fn summary(actions: &[Action], place: &Place) -> String {
    let mut shown: Vec<String> = Vec::new();
    for action in actions.iter().filter(|action| action.effect != Effect::None) {
        let usual = Action::new(action.effect, action.target.clone()).grade;
        let grade = if action.grade == usual { String::new() } else { format!(" {}", action.grade) };
        let target = match &action.target {
            Target::Absent => String::new(),
            Target::Path(path) if path.tree.is_some() => {
                format!(" {}/**", place.shorten(&path.written).trim_end_matches('/'))
            }
            Target::Path(path) => format!(" {}", place.shorten(&path.written)),
            other => format!(" {}", other.name().unwrap_or("?")),
        };
        let text =
            if action.unparsed { "unparsed".to_owned() } else { format!("{}{grade}{target}", action.effect) };
        if !shown.contains(&text) {
            shown.push(text);
        }
    }
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
