//! The end of the hash chain.

use serde::{Deserialize, Serialize};

use crate::hash::ChainHash;

/// A log's last position, and the hash that vouches for everything up to it.
///
/// The default is the head of an empty log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Head {
    /// The last entry's position.
    pub seq: u64,
    /// The chain's hash at that entry.
    pub hash: ChainHash,
}
