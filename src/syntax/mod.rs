//! Policy text into a tree with spans, and back into tidy text. It knows words, never what they mean.

pub mod ast;

mod build;
mod faults;
mod grammar;
mod keyword;
mod literal;
mod parse;
mod tree;

pub use keyword::KEYWORDS;
pub use parse::parse;
