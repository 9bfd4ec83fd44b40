//! `delegator codex`, `delegator claude` and `attach`, on the real UIs in a pseudo-terminal.

mod attach;
mod checks;
mod claude;
mod conversations;
mod faults;
mod feel;
mod races;
mod replies;
