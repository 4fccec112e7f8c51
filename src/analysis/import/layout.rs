//! Writes a draft as a short policy, and checks it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Subject};
use super::meaning::statement;
use super::{Format, Imported, NoteKind, Unreadable};
use crate::analysis::{Trial, lints};
use crate::finding::{Finding, Source, Span};
use crate::policy::{Policy, Verdict};
use crate::syntax;
use crate::text::quoted;

pub(super) fn write(draft: Draft, format: Format) -> Result<Imported, Unreadable> {
    let Draft { rules, mut notes } = draft;
    let built_in = Policy::from_text("", "").map_err(unsound)?;
    let trial = Trial::new(&built_in, None, "", None);
    let prefixes: FxHashSet<(Verdict, &str)> = rules
        .iter()
        .filter_map(|rule| match &rule.subject {
            Subject::Command { glob, is_exact: false } if rule.exceptions.is_empty() => {
                Some((rule.verdict, &**glob))
            }
            _ => None,
        })
        .collect();
    // The patterns for each verdict, subject and ending, and the rule that each pattern came from.
    let mut lines: BTreeMap<(Verdict, &str, String), Vec<String>> = BTreeMap::new();
    let (mut origins, mut written) = (FxHashMap::default(), FxHashSet::default());
    for rule in &rules {
        if matches!(&rule.subject, Subject::Command { glob, is_exact: true } if prefixes.contains(&(rule.verdict, glob)))
        {
            continue;
        }
        let Some(statement) = statement(rule, format, trial.evaluator(), &mut notes) else { continue };
        let because =
            rule.because.as_deref().filter(|text| rule.verdict != Verdict::Allow && !text.trim().is_empty());
        let ending = statement.condition
            + &because.map(|text| format!(" because {}", quoted(text))).unwrap_or_default();
        let key = (rule.verdict, statement.subject, ending);
        let patterns = lines.entry(key.clone()).or_default();
        for pattern in statement.patterns.iter().map(|pattern| quoted(pattern)) {
            origins.entry(pattern.clone()).or_insert(&rule.origin);
            patterns.extend(written.insert((key.clone(), pattern.clone())).then_some(pattern));
        }
    }
    let mut text = format!(
        "# Imported from the rules of {}.\n",
        ["Claude Code", "Codex", "Gemini CLI"][format as usize]
    );
    let mut last = None;
    for ((verdict, subject, ending), patterns) in &lines {
        let gap = if last.replace(verdict) == Some(verdict) { "" } else { "\n" };
        text += &format!("{gap}{verdict} {subject} {}{ending}\n", patterns.join(", "));
    }
    let weakened: Vec<_> = notes.list().into_iter().filter(|note| note.kind == NoteKind::Weakened).collect();
    if !weakened.is_empty() {
        text += "\n# These stopped more than the rules above do. Write rules of your own for them.\n";
        text.extend(weakened.iter().map(|note| format!("# {note}\n")));
    }
    let text = syntax::format(&Source::new("the imported policy", text)).map_err(unsound)?;
    for lint in lints(&Policy::from_text("the imported policy", &text).map_err(unsound)?, true) {
        let pattern = lint.span.of(&text);
        notes.changed(
            origins.get(pattern).map_or(pattern, |origin| origin),
            format!("{}; {}", lint.message, lint.help),
        );
    }
    Ok(Imported { format, policy: text, notes: notes.list() })
}

/// No policy is better than one that denies every call.
fn unsound(faults: Vec<Finding>) -> Unreadable {
    let cause = faults.first().map_or("", |fault| &fault.message);
    let message = format!("the rules do not make a sound policy: {cause}");
    Unreadable {
        span: Span::default(),
        message,
        help: "take that rule out of the file, and write it by hand",
    }
}
