//! Follows a shell line as bash would run it, as far as that can be told without running anything.

mod builtins;
mod expand;
mod extent;
mod glob;
mod parse;
mod pattern;
mod redirect;
mod run;
mod tree;
mod word;
mod world;

pub(super) use expand::is_secret_name;
pub(super) use extent::unescaped;
pub use parse::here_documents;
pub use pattern::{PATTERN_HOME, check_pattern, read_pattern, shell_quoted};
pub(super) use run::Shell;
pub(super) use world::World;
