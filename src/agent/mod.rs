//! The loop behind `apx exec`: asks a model, and puts each tool call that it makes through the gate.

mod console;
mod guard;
mod keys;
pub mod limits;
mod model;
mod network;
mod process;
mod profile;
mod runtime;
mod session;
mod stop;
mod tools;

pub use console::{Answer, CallRecord, Console, Event, Fate, Pause};
pub use session::{Choices, Session};
pub use stop::Stop;
