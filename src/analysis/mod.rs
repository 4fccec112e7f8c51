//! What can be worked out by asking the evaluator: explanations, remedies and lints.

pub mod diff;
mod explain;
mod first_policy;
pub mod import;
mod lints;
mod narrow;
mod remedy;
mod testing;
mod trial;

pub use explain::{ExplainedAction, Explanation, HeldMode, NearMiss, QuotedRule, explain};
pub use first_policy::starters_for;
pub use lints::{lints, unknown_tool};
pub use narrow::{Narrow, narrow_subjects, path_pattern};
pub use remedy::{Remedy, remedy, tried};
pub use testing::{TestRun, Tested, Unmet, run_tests};
pub use trial::Trial;
