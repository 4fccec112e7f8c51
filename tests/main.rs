//! The integration tests, one module a topic.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::new_without_default)]

mod format;
pub mod support;
mod syntax;
mod syntax_faults;
