//! Decides whether an AI agent's tool call runs, pauses for a person or is refused.

pub mod finding;
pub mod limits;
pub mod text;

pub mod action;
pub mod syntax;

pub mod machine;

#[cfg(feature = "cli")]
pub mod cli;
