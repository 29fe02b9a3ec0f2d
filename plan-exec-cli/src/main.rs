//! The `plan-exec` command.

fn main() {}
