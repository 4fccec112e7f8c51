//! What the config says that rules can read.

use crate::action::{Grade, Str};

/// The settings under `super_agent`, but for the mode. The default is that of a machine with no config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The tools that `permiso` runs unasked.
    pub allowed_tools: Vec<Str>,
    /// Whether the floor looks at risk.
    pub risk_gate: bool,
    /// The grade from which it asks, outside `total`.
    pub confirm_at: Grade,
    /// Whether it asks about a call that lacks a grade.
    pub confirm_unknown: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { allowed_tools: Vec::new(), risk_gate: true, confirm_at: Grade::High, confirm_unknown: true }
    }
}
