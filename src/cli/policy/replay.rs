//! `apx policy replay`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use super::explanation::style;
use super::past::{LeftOut, Past};
use crate::action::Call;
use crate::analysis::{Change, replay};
use crate::cli::deciding::Deciding;
use crate::cli::failure::Outcome;
use crate::cli::log::summary;
use crate::cli::output::{DIM, Format};
use crate::machine::gate::Gate;
use crate::policy::Verdict;
use crate::text::{counted, printable, shortened};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "A logged call is compared with the verdict that it got, and one from a transcript with \
    today's policy. Nothing is run.\n\n\
    Examples:\n  apx policy replay draft.apxp\n  apx policy replay --from claude-code draft.apxp"
)]
pub struct Arguments {
    /// The draft, which stands in place of the whole policy
    #[arg(value_name = "FILE")]
    draft: PathBuf,
    #[command(flatten)]
    past: Past,
    /// List at most so many calls for each kind of change; --json lists all
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Replayed<'a> {
    calls: usize,
    changed: usize,
    changes: Vec<Change<'a>>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let draft = Deciding { policy: Some(self.draft), ..self.deciding.clone() }.gate()?;
        let today = Gate::open(self.deciding.options()?);
        let ((draft_policy, faults), (policy, todays_faults)) = (draft.policy(), today.policy());
        // The draft may be what mends today's policy, and a log has its own verdicts to compare with.
        let needed = if self.past.has_verdicts() { &[] } else { todays_faults };
        if let Some(faults) = [faults, needed].into_iter().find(|faults| !faults.is_empty()) {
            return Err(faults.to_vec().into());
        }
        let (history, mut left_out) = (self.past.read(draft.options())?, LeftOut::default());
        let mut replayed = Replayed::default();
        for (draft, today) in history.situations(draft_policy).zip(history.situations(policy)) {
            let today = if self.past.has_verdicts() { today.ok() } else { left_out.kept(today) };
            let can_compare = today.is_some() || self.past.has_verdicts();
            let Some(draft) = left_out.kept(draft).filter(|_| can_compare) else { continue };
            replayed.calls += draft.calls.count();
            replayed.changes.extend(replay(&draft, today.as_ref().filter(|_| todays_faults.is_empty())));
        }
        replayed.changed = replayed.changes.iter().map(|change| change.count).sum();
        // What would newly run comes first.
        replayed.changes.sort_by_key(|it| (it.new, std::cmp::Reverse((it.old, it.count))));
        self.format.print(&replayed, || human(&replayed, self.limit))?;
        Ok(if replayed.calls == 0 && history.count > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn human(replayed: &Replayed<'_>, limit: usize) -> String {
    let (mut text, calls) = (String::new(), counted(replayed.calls, "call"));
    for changes in replayed.changes.chunk_by(|one, other| (one.old, one.new) == (other.old, other.new)) {
        text += &section(changes, limit);
    }
    text + &match replayed.changed {
        0 => format!("The draft changes no verdict in {calls}.\n"),
        changed => format!("The draft decides {changed} of {calls} differently.\n"),
    }
}

/// The calls that go from one verdict to another, the most frequent first. Those that look the same share a line.
fn section(changes: &[Change<'_>], limit: usize) -> String {
    let mut lines: BTreeMap<String, (usize, &Change<'_>)> = BTreeMap::new();
    for change in changes {
        let Ok(call) = serde_json::from_str::<Call>(change.call.get()) else { continue };
        let shown = shortened(&summary(&call.tool, &call.args), 100).into_owned();
        lines.entry(shown).or_insert((0, change)).0 += change.count;
    }
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    let Some((_, (most, Change { old, new, .. }))) = lines.first() else { return String::new() };
    let styled = |verdict: Verdict| format!("{0}{verdict}{0:#}", style(verdict));
    let all = counted(changes.iter().map(|change| change.count).sum(), "call");
    let (mut text, width) = (format!("{} → {}: {all}\n", styled(*old), styled(*new)), most.to_string().len());
    for (shown, (count, change)) in lines.iter().take(limit) {
        let known = if change.today == Some(change.new) { " (today's policy does so too)" } else { "" };
        _ = writeln!(text, "  {count:>width$}  {}", printable(shown));
        _ = writeln!(text, "  {:width$}  {DIM}{}{known}{DIM:#}", "", change.reason);
    }
    if lines.len() > limit {
        _ = writeln!(text, "  and {} more (--limit lists them)", lines.len() - limit);
    }
    text + "\n"
}
