//! The Model Context Protocol.

pub mod client;
pub mod proxy;
pub mod servers;
