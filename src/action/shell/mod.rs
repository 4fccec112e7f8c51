//! Follows a shell line as bash would run it, as far as that can be told without running anything.

mod arithmetic;
mod assign;
mod braces;
mod builtins;
mod compound;
mod declare;
mod expand;
mod extent;
mod folder;
mod functions;
mod glob;
mod loops;
mod options;
mod parameter;
mod parse;
mod pattern;
mod redirect;
mod run;
mod simple;
mod traps;
mod tree;
mod word;
mod world;
mod worlds;

pub(super) use extent::unescaped;
pub(super) use parameter::is_secret_name;
pub use parse::here_documents;
pub use pattern::{PATTERN_HOME, check_pattern, read_pattern, shell_quoted};
pub(super) use run::Shell;
pub(super) use world::World;
