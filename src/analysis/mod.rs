//! What can be worked out by asking the evaluator: explanations, remedies and lints.

pub mod diff;
mod explain;
mod first_policy;
pub mod import;
mod lints;
mod narrow;
mod past;
mod remedy;
mod replay;
mod suggest;
mod testing;
mod transcript;
mod trial;

pub use explain::{ExplainedAction, Explanation, HeldMode, NearMiss, QuotedRule, explain};
pub use first_policy::{first_policy, starters_for};
pub use lints::{lints, unknown_tool};
pub use narrow::{Narrow, narrow_subjects, path_pattern};
pub use past::{Calls, Origin, Sighting, Situation, Tally};
pub use remedy::{Remedy, remedy, tried};
pub use replay::{Change, replay};
pub use suggest::{Suggestion, Suggestions, Wanted, suggest};
pub use testing::{TestRun, Tested, Unmet, run_tests};
pub use transcript::{ToolUse, Transcript};
pub use trial::Trial;
