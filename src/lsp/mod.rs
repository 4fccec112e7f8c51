//! The language server. It has no knowledge of its own: it asks the parser, the checker, the lints and the catalog.

mod commands;
mod completion;
mod definition;
mod diagnostics;
mod document;
mod expected;
mod fixes;
mod glossary;
mod hover;
mod inbox;
mod lines;
mod markdown;
mod patterns;
mod server;
mod workspace;

pub use server::{Ending, serve};
