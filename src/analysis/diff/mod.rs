//! Proves what a change of policy loosens and tightens. `docs/diff.md` says exactly what is proved.
//!
//! A call's verdict is the strictest of its actions', so it is enough to reason about one action. Both policies become
//! formulas over the same unknown action, and a SAT solver asks where they differ. The formulas allow more actions than
//! there are, so "nowhere" is a proof; any other answer is only a hint, from which calls are built for the real evaluator.

mod atoms;
mod calls;
mod changes;
mod circuit;
mod commands;
mod confirm;
mod folders;
mod futile;
mod gates;
mod model;
mod paths;
mod report;
mod rules;
mod search;
mod sketch;
mod slice;
mod targets;
mod values;
mod wishes;
mod world;
mod wrapped;

pub(super) use futile::{Futility, Prover};
pub use report::{Changed, Config, Diff, Difference, Direction, Line, RiskGate, Undecided};

use super::Trial;
use crate::action::Call;
use crate::policy::{Policy, Verdict};
use search::Search;
use slice::Slice;

/// Compares two policies that loaded without errors, with one catalog.
pub fn diff(old: &Policy, new: &Policy) -> Diff {
    let mut search = Search::new([old, new], [old, new].map(Slice::whole));
    let (wider, mut undecided) = search.run(Direction::Wider);
    let (mut narrower, open) = search.run(Direction::Narrower);
    undecided.extend(open);
    narrower.extend(
        (0..old.modes.len())
            .filter(|id| new.mode(&old.modes[*id].name).is_none())
            .filter_map(|id| lost_mode(old, id)),
    );
    let new_modes = new.mode_names().filter(|name| old.mode(name).is_none()).map(str::to_owned).collect();
    Diff { wider, narrower, undecided, new_modes }
}

/// A call that a removed mode did not deny. Whoever still names that mode is denied every call.
fn lost_mode(old: &Policy, mode: usize) -> Option<Difference> {
    let (trial, name) = (Trial::new(old, Some(mode), "", None), old.modes[mode].name.to_string());
    let calls = [Call::shell("ls")].into_iter().chain(old.catalog.tool_names().map(Call::new));
    let (verdict, call) = calls
        .map(|call| (trial.evaluator().decide(&call).verdict, call))
        .find(|(verdict, _)| *verdict != Verdict::Deny)?;
    Some(Difference {
        call,
        mode: Some(name.clone()),
        old: verdict,
        new: Verdict::Deny,
        config: None,
        modes: vec![name],
        is_new_mode: false,
        change: Some(Changed { added: false, line: Line::of_mode(old, mode) }),
        old_rule: None,
        new_rule: None,
    })
}
