//! Reads a tool call into actions, each one effect on one target. Knows no policy.

mod call;
pub mod catalog;
mod command;
mod disk;
mod effect;
mod host;
pub mod path;
mod program;
mod reader;
mod reading;
mod shell;
mod tool;
mod tree;
mod truth;
mod value;
pub mod wildcard;

pub use call::{Call, RISK_ARGUMENT};
pub use catalog::Catalog;
pub use command::{Command, CommandOption, CommandWord, OptionName, WordKind};
pub use disk::{Disk, EmptyDisk, FileKind};
pub use effect::{Effect, Grade, TargetKind};
pub use host::Host;
pub use path::Place;
pub use reader::Surroundings;
pub use reading::{Action, Added, PathTarget, Reading, Target};
pub use shell::{PATTERN_HOME, check_pattern, here_documents, read_pattern, shell_quoted};
pub use tool::read_call;
pub use tree::{Found, Tree};
pub use truth::Truth;

/// Short text, kept off the heap.
pub type Str = compact_str::CompactString;
