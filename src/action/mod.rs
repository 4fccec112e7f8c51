//! Reads a tool call into actions. Knows no policy.

mod effect;

pub use effect::{Effect, Grade, TargetKind};
