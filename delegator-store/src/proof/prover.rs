//! Making a proof from a store. With its tiles' roots at hand, that reads a few hundred frames.

use std::collections::{BTreeMap, BTreeSet};

use delegator_core::{Caller, Key, Query, RecordId, Span};
use tlog_tiles::{Hash, HashReader};

use super::{
    file::{Included, Proof},
    keys::SigningKey,
    signed_head::TrustedHead,
};
use crate::{
    audit::line::Line,
    error::{Result, StoreError},
    hash::ChainHash,
    journal::Frame,
    ledger::{Ledger, LedgerError},
    store::EventStore,
    tree::{TILE_HEIGHT, TILE_LEAVES, Tiler},
};

impl Ledger {
    /// Proves that a question, permission or message is in the log as it now stands.
    ///
    /// # Errors
    ///
    /// If there is no such record, the caller may not audit the whole log, or the store
    /// [`lacks_frames`](StoreError::lacks_frames).
    pub async fn prove(
        &self,
        caller: &Caller,
        record: RecordId,
        key: &SigningKey,
    ) -> Result<Proof, LedgerError> {
        self.query(caller, Query::Audit).await?;
        self.query(caller, Query::Record { id: record }).await?;
        Ok(prove(&**self.store(), self.head().seq, record, key).await?)
    }
}

async fn prove(
    store: &dyn EventStore,
    records: u64,
    record: RecordId,
    key: &SigningKey,
) -> Result<Proof> {
    let span = Span { before: records + 1, ..Span::ALL };
    let seqs: Vec<_> =
        store.find(Key::Subject(record.0), span).await?.iter().map(|entry| entry.seq).collect();
    let tree = Tree::read(store, records, &seqs).await?;
    let (mut entries, mut last_path) = (Vec::new(), Vec::new());
    for seq in seqs {
        let mut frames = frames(store, seq.saturating_sub(2), seq).await?;
        let frame = frames.pop().ok_or_else(|| StoreError::missing(seq))?;
        let path = tlog_tiles::prove_record(records, seq - 1, &tree).map_err(StoreError::other)?;
        let pairs = path.iter().rev().zip(last_path.iter().rev());
        let path_shared = pairs.take_while(|(own, last)| own == last).count();
        entries.push(Included {
            line: Line::of(frame.borrowed()?, frame.entry()?)?,
            previous: frames.pop().map(|before| before.head().hash).unwrap_or_default(),
            path: path[..path.len() - path_shared].iter().map(Hash::to_string).collect(),
            path_shared,
        });
        last_path = path;
    }
    let root = tlog_tiles::tree_hash(records, &tree).map_err(StoreError::other)?;
    Proof::sign(record, entries, TrustedHead { records, root }, key)
}

/// The frames past one position, up to another.
async fn frames(store: &dyn EventStore, after: u64, last: u64) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    visit(store, after, last, |frame| frames.push(frame)).await.map(|()| frames)
}

async fn visit(
    store: &dyn EventStore,
    mut after: u64,
    last: u64,
    mut visit: impl FnMut(Frame),
) -> Result<()> {
    while after < last {
        let page = store.read_frames(after, (last - after) as usize).await?;
        if page.is_empty() {
            return Err(StoreError::missing(after + 1));
        }
        after += page.len() as u64;
        page.into_iter().for_each(&mut visit);
    }
    Ok(())
}

/// The part of the tree that some paths need. Each level of a subtree is a list, from its lowest up.
struct Tree {
    /// Everything from the tiles' roots up.
    upper: Vec<Vec<Hash>>,
    /// Everything below those, in the tiles that hold the entries and in the unfinished one.
    lower: BTreeMap<u64, Vec<Vec<Hash>>>,
}

impl Tree {
    async fn read(store: &dyn EventStore, records: u64, seqs: &[u64]) -> Result<Self> {
        let whole_tiles = records / TILE_LEAVES;
        let mut roots = store.tile_roots().await?;
        roots.truncate(whole_tiles as usize);
        let (mut tiler, covered) = (Tiler::default(), roots.len() as u64 * TILE_LEAVES);
        visit(store, covered, whole_tiles * TILE_LEAVES, |frame| {
            roots.extend(tiler.push(frame.head().hash))
        })
        .await?;

        let tiles: BTreeSet<_> =
            seqs.iter().map(|seq| (seq - 1) / TILE_LEAVES).chain([whole_tiles]).collect();
        let mut lower = BTreeMap::new();
        for tile in tiles {
            let (after, mut leaves) = (tile * TILE_LEAVES, Vec::new());
            let leaf = |ChainHash(hash)| tlog_tiles::record_hash(&hash);
            visit(store, after, records.min(after + TILE_LEAVES), |frame| {
                leaves.push(leaf(frame.head().hash))
            })
            .await?;
            lower.insert(tile, levels(leaves));
        }
        Ok(Self { upper: levels(roots.into_iter().map(|root| Hash(root.0)).collect()), lower })
    }

    /// The root of the whole subtree with this height and this number from the left.
    fn subtree(&self, height: u8, number: u64) -> Option<Hash> {
        let (levels, level, index) = match height.checked_sub(TILE_HEIGHT) {
            Some(level) => (&self.upper, level, number),
            None => {
                let per_tile = TILE_LEAVES >> height;
                (self.lower.get(&(number / per_tile))?, height, number % per_tile)
            }
        };
        levels.get(usize::from(level))?.get(index as usize).copied()
    }
}

fn levels(lowest: Vec<Hash>) -> Vec<Vec<Hash>> {
    let above = |level: &Vec<Hash>| {
        let pairs = level.as_chunks().0.iter();
        (level.len() > 1)
            .then(|| pairs.map(|&[left, right]| tlog_tiles::node_hash(left, right)).collect())
    };
    std::iter::successors(Some(lowest), above).collect()
}

impl HashReader for Tree {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let read = |index: &u64| {
            let (height, number) = tlog_tiles::split_stored_hash_index(*index);
            self.subtree(height, number).ok_or(tlog_tiles::Error::IndexesNotInTree)
        };
        indexes.iter().map(read).collect()
    }
}
