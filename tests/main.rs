//! The integration tests, one module a topic.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::new_without_default)]

mod agent_command;
mod approvals;
mod cards;
mod completions;
mod config;
mod decision_log;
mod editors;
mod files;
mod format;
mod lsp;
mod masking;
mod permission_command;
mod policy_fmt;
mod policy_test;
mod project;
pub mod support;
mod syntax;
mod syntax_faults;
mod terminal;
