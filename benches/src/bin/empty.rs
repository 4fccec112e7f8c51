//! The least that a Rust program can do, to compare a hook with.

fn main() {}
