//! The RFC 6962 tree whose leaves are the frames' hashes, as far as a store's index keeps it.

use std::mem;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::hash::ChainHash;

/// A tile is a whole subtree of this height, and so of 256 leaves.
pub(crate) const TILE_HEIGHT: u8 = 8;
pub(crate) const TILE_LEAVES: u64 = 1 << TILE_HEIGHT;

/// The root of a subtree of 256 frames. With those of a log's tiles at hand, a proof reads only a few
/// hundred frames. [`Tiler`] computes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileRoot(pub(crate) [u8; 32]);

impl TileRoot {
    /// One that a store has kept.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes to keep.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// Computes the root of each tile, from the hash of each frame in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tiler(Frontier);

impl Tiler {
    /// Takes the next frame's hash. If that frame is the last of a tile, it gives the tile's root.
    pub fn push(&mut self, hash: ChainHash) -> Option<TileRoot> {
        self.0.push(hash);
        (self.0.leaves == TILE_LEAVES).then(|| TileRoot(mem::take(&mut self.0).root()))
    }
}

/// All that a growing tree has to remember in order to give its root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Frontier {
    leaves: u64,
    /// The roots of its whole subtrees, largest first.
    subtrees: Vec<[u8; 32]>,
}

impl Frontier {
    pub(crate) fn push(&mut self, hash: ChainHash) {
        let leaf = Sha256::new_with_prefix([0]).chain_update(hash.0).finalize().into();
        let joined = self.subtrees.len().saturating_sub(self.leaves.trailing_ones() as usize);
        let subtree = self.subtrees.drain(joined..).rfold(leaf, node);
        self.subtrees.push(subtree);
        self.leaves += 1;
    }

    pub(crate) fn root(&self) -> [u8; 32] {
        self.subtrees
            .iter()
            .copied()
            .rev()
            .reduce(node)
            .unwrap_or_else(|| Sha256::digest([]).into())
    }
}

fn node(right: [u8; 32], left: [u8; 32]) -> [u8; 32] {
    Sha256::new_with_prefix([1]).chain_update(left).chain_update(right).finalize().into()
}
