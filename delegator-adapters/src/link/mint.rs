//! The randomness and the clock that the core does without.

use std::time::SystemTime;

use delegator_core::{Id, RequestKey, Timestamp, Token};

/// A random id.
///
/// # Panics
///
/// If the operating system has no source of randomness.
pub fn id() -> Id {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("every supported system has a source of randomness");
    Id::from_bytes(bytes)
}

/// A random id for one command.
pub fn key() -> RequestKey {
    RequestKey::lossy(&id().to_string())
}

/// A random 256-bit token.
pub fn token() -> Token {
    Token::new(format!("dlg_{}{}", id(), id()))
}

/// The time by this machine's clock.
pub fn now() -> Timestamp {
    SystemTime::now().into()
}
