//! `apx exec`: the real binary, against scripted servers on loopback.

mod agreement;
mod asking;
mod gating;
mod http;
mod mcp;
mod models;
mod real_server;
mod script;
mod server;
mod tools;
