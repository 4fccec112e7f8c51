//! How a command ends.

use std::io;
use std::process::ExitCode;

use super::{output, render};
use crate::finding::Finding;
use crate::machine::files::cause;
use crate::machine::home::HomeError;

/// What a command returns. An exit code other than success means that it has already said why.
pub type Outcome = Result<ExitCode, Failure>;

/// Why a command stopped.
#[derive(Debug)]
pub enum Failure {
    /// It could not do what was asked: exit 1.
    Error {
        /// One lower-case line, with input in backticks.
        message: String,
        /// What to do about it; may be empty.
        help: String,
    },
    /// It was called wrongly: exit 2.
    Usage {
        /// One lower-case line, with input in backticks.
        message: String,
        /// What to do about it; may be empty.
        help: String,
    },
    /// Files have faults: exit 1.
    Findings(Vec<Finding>),
    /// Whoever read the output has gone, as `head` does. Nothing is printed.
    ClosedPipe,
}

impl Failure {
    /// The command could not do what was asked.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Error { message: message.into(), help: help.into() }
    }

    /// The command was called wrongly.
    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), help: help.into() }
    }

    /// Says what happened on stderr, and gives the exit code.
    pub fn report(self) -> ExitCode {
        match &self {
            Self::Error { message, help } | Self::Usage { message, help } => output::error(message, help),
            Self::Findings(findings) => render::report(findings),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        }
        if matches!(self, Self::Usage { .. }) { ExitCode::from(2) } else { ExitCode::FAILURE }
    }
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self::Findings(vec![finding])
    }
}

impl From<Vec<Finding>> for Failure {
    fn from(findings: Vec<Finding>) -> Self {
        Self::Findings(findings)
    }
}

impl From<HomeError> for Failure {
    fn from(error: HomeError) -> Self {
        Self::new(error.to_string(), "apx keeps its settings in `$APX_HOME`, or else in `$HOME/.apx`")
    }
}

/// For the standard streams. An error about a file should name the file instead.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("input or output failed: {}", cause(&error)), ""),
        }
    }
}
