//! Why a run ended without a whole reply.

use crate::finding::Finding;

/// What stopped an agent.
#[derive(Debug)]
pub enum Stop {
    /// The policy, a config or its card has faults.
    Faults(Vec<Finding>),
    /// Something else.
    Failed {
        /// One lower-case line.
        message: String,
        /// What to do about it; may be empty.
        help: String,
    },
    /// The model ran out of tokens. This is what it had written.
    CutOff(String),
}

impl Stop {
    pub(super) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), help: help.into() }
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        match self {
            Self::Faults(faults) => faults.first().map_or("a file has a fault", |fault| &fault.message),
            Self::Failed { message, .. } => message,
            Self::CutOff(_) => "the reply was cut off at the model's token limit",
        }
    }
}

impl From<Vec<Finding>> for Stop {
    fn from(faults: Vec<Finding>) -> Self {
        Self::Faults(faults)
    }
}

impl From<Finding> for Stop {
    fn from(fault: Finding) -> Self {
        Self::Faults(vec![fault])
    }
}
