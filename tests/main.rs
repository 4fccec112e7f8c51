//! The integration tests, one module a topic.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::new_without_default, missing_docs)]

mod agent_command;
mod approvals;
mod cards;
mod catalog;
mod check;
mod completions;
mod config;
mod decision_log;
mod docs;
mod editors;
mod eval;
mod exec;
mod explain;
mod files;
mod format;
mod hook_answers;
mod hook_install;
mod hook_tools;
mod import;
mod invariants;
mod judge;
mod limits;
mod lsp;
mod masking;
mod mcp_proxy;
mod modes;
mod permission_command;
mod policy_fmt;
mod policy_test;
mod project;
mod rules;
mod starters;
pub mod support;
mod syntax;
mod syntax_faults;
mod terminal;
