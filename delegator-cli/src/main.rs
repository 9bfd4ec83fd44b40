//! The `delegator` command.

fn main() {}
