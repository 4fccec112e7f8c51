//! Policy text into a tree with spans, and back into tidy text. It knows words, never what they mean.

pub mod ast;
pub mod draft;

mod build;
mod faults;
mod format;
mod grammar;
mod keyword;
mod literal;
mod outline;
mod parse;
mod recovery;
mod stored;
mod token;
mod tree;

pub use format::format;
pub use keyword::{CLAUSES, CONNECTIVES, KEYWORDS, OUTCOMES, SELECTORS, SETTINGS};
pub use parse::parse;
