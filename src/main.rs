//! The `apx` command.

fn main() {}
