//! Decides whether an AI agent's tool call runs, pauses for a person or is refused.
//!
//! Load a [`Gate`], build a [`Call`], and decide:
//!
//! ```
//! use apx::{Call, Gate, Home, Options, Verdict};
//!
//! # let home = tempfile::tempdir()?;
//! # let (home, project) = (home.path(), home.path().join("shop"));
//! // `Gate::load(project)` does the same with the home that the environment names.
//! let mut gate = Gate::open(Options::new(Home::of_user(home), project));
//! assert_eq!(gate.decide(&Call::shell("git status")).verdict, Verdict::Allow);
//!
//! let decision = gate.decide(&Call::shell("rm -rf build"));
//! assert_eq!(decision.verdict, Verdict::Ask);
//! assert_eq!(decision.reason, "deletes build: it changes files");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! What is exported here at the top is the stable interface. The modules are public for apx's own tests and
//! benchmarks, and may change; each imports only from those listed before it.

// The parser that pest generates names it.
extern crate alloc;

pub mod finding;
pub mod limits;
pub mod text;

pub mod action;

pub mod syntax;

pub mod policy;

pub mod eval;

pub mod analysis;

pub mod machine;

#[cfg(feature = "cli")]
pub mod hook;

#[cfg(feature = "cli")]
pub mod lsp;

#[cfg(feature = "cli")]
pub mod mcp;

#[cfg(feature = "cli")]
pub mod agent;

#[cfg(feature = "cli")]
pub mod cli;

pub use action::{Call, Effect, Grade};
pub use eval::{Decision, JudgedAction, RuleSource, Stage};
pub use machine::gate::{Gate, Options};
pub use machine::home::{Home, HomeError};
pub use policy::Verdict;
