//! What a handle knows of the log without asking, so that a commit is one row and one round trip.
//!
//! Frames are filed in the database a tile at a time. The keys of those that follow the last tile are only
//! here, and the next handle reads them again from the frames.

use std::collections::{BTreeSet, VecDeque};

use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, Span};

use super::{
    reading::{self, Fetch},
    session::{Session, column, signed},
};
use crate::{
    error::{Result, StoreError},
    fingerprints::{Fingerprints, fingerprint},
    hash::ChainHash,
    head::Head,
    journal::Frame,
    segment::{PAGE_BYTES_MAX, select},
    tree::{TILE_LEAVES, TileRoot, Tiler},
};

/// Subscribers read each commit as it is made, and a record is mostly asked about soon after it closes.
const RECENT_FRAMES_MAX: usize = 4096;
const TILES_AT_ONCE_MAX: i64 = 1024;

const FILE: &str = "WITH tile AS (INSERT INTO delegator.tiles VALUES ($1, $2, $3))
    INSERT INTO delegator.postings SELECT * FROM unnest($4::bytea[], $5::int8[])";
const TILES: &str =
    "SELECT fingerprints FROM delegator.tiles WHERE number >= $1 ORDER BY number LIMIT $2";

pub(super) struct Index {
    head: Head,
    /// The position up to which frames are filed, which is the end of a tile.
    filed: u64,
    /// Of the filed subjects and requests. Requests have no postings, and are found by these alone.
    fingerprints: Fingerprints,
    /// The hash and the keys of each frame past `filed`.
    unfiled: VecDeque<(ChainHash, Vec<Key>)>,
    recent: VecDeque<Frame>,
    recent_bytes: usize,
}

/// One tile's part of the index, to be saved.
pub(super) struct Tile {
    number: u64,
    root: TileRoot,
    fingerprints: Vec<u8>,
    postings: BTreeSet<(Key, u64)>,
}

impl Index {
    /// One that knows of the filed tiles, and of no frame past them.
    pub(super) async fn load(session: &Session) -> Result<Self> {
        let mut index = Self::default();
        while let tiles =
            session.rows(TILES, &[&signed(index.filed / TILE_LEAVES), &TILES_AT_ONCE_MAX]).await?
            && !tiles.is_empty()
        {
            for tile in &tiles {
                index.fingerprints.extend(column::<&[u8]>(tile, 0)?.as_chunks().0);
                index.filed += TILE_LEAVES;
            }
        }
        if index.filed > 0 {
            let last = reading::frames_at(session, &[signed(index.filed)]).await?.pop();
            index.head = last.ok_or_else(|| StoreError::missing(index.filed))?.head();
        }
        Ok(index)
    }

    pub(super) fn head(&self) -> Head {
        self.head
    }

    /// Takes a frame that was read from the database, which must follow its head.
    pub(super) fn add_next(&mut self, frame: Frame) -> Result<()> {
        let seq = self.head.seq + 1;
        if frame.head().seq != seq {
            return Err(StoreError::missing(seq));
        }
        if !frame.borrowed()?.is_sound(self.head.hash) {
            return Err(StoreError::unsound(seq));
        }
        let entry = frame.entry()?;
        self.add(frame, &entry);
        Ok(())
    }

    /// Takes a frame that is known to follow its head.
    pub(super) fn add(&mut self, frame: Frame, entry: &Entry) {
        self.head = frame.head();
        self.unfiled.push_back((self.head.hash, entry.keys().collect()));
        self.recent_bytes += frame.as_bytes().len();
        self.recent.push_back(frame);
        while (self.recent.len() > RECENT_FRAMES_MAX || self.recent_bytes as u64 > PAGE_BYTES_MAX)
            && let Some(oldest) = self.recent.pop_front()
        {
            self.recent_bytes -= oldest.as_bytes().len();
        }
    }

    pub(super) fn erase(&mut self, erasure: &Erasure) {
        self.recent.iter_mut().for_each(|frame| _ = frame.erase(erasure));
    }

    /// The frames past a position, if they are all at hand.
    pub(super) fn frames_after(&self, after: u64) -> Option<impl Iterator<Item = &Frame>> {
        let count = usize::try_from(self.head.seq.saturating_sub(after)).ok()?;
        Some(self.recent.range(self.recent.len().checked_sub(count)?..))
    }

    /// For one lookup: gives the frames that are at hand, and adds the rest to `fetch`. Together they are
    /// all that it wants, and perhaps more.
    pub(super) fn plan(
        &self,
        lookup: usize,
        key: Key,
        span: Span,
        fetch: &mut Fetch,
    ) -> Vec<Frame> {
        let unfiled = self.unfiled.iter().zip(self.filed + 1..);
        let unfiled: Vec<_> =
            unfiled.filter(|((_, keys), _)| keys.contains(&key)).map(|it| it.1).collect();
        let mut seqs = select(&unfiled, span).to_vec();
        let has_enough = span.newest && seqs.len() == span.limit;
        match key {
            _ if has_enough || span.after >= self.filed => {}
            Key::Request(_) => seqs.extend(self.fingerprints.candidates(key)),
            Key::Subject(_) if self.fingerprints.candidates(key).next().is_none() => {}
            _ => fetch.postings.push((
                lookup,
                key,
                Span { before: span.before.min(self.filed + 1), ..span },
            )),
        }
        let at_hand = |seq: u64| {
            let frame =
                self.frames_after(seq.saturating_sub(1)).and_then(|mut frames| frames.next());
            fetch.positions.extend(frame.is_none().then_some((lookup, seq)));
            frame.cloned()
        };
        seqs.into_iter().filter_map(at_hand).collect()
    }

    pub(super) fn unfiled_subjects(&self, prefix: &IdPrefix) -> BTreeSet<Id> {
        let keys = self.unfiled.iter().flat_map(|(_, keys)| keys);
        keys.filter_map(|key| match key {
            Key::Subject(id) if (prefix.first()..=prefix.last()).contains(id) => Some(*id),
            _ => None,
        })
        .collect()
    }

    /// The next tile, once it is whole.
    pub(super) fn tile_to_file(&self) -> Option<Tile> {
        let leaves = self
            .unfiled
            .len()
            .checked_sub(TILE_LEAVES as usize)
            .map(|_| self.unfiled.range(..TILE_LEAVES as usize))?;
        let (mut tiler, mut root) = (Tiler::default(), None);
        let (mut fingerprints, mut postings, mut subjects) =
            (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for ((hash, keys), seq) in leaves.zip(self.filed + 1..) {
            root = tiler.push(*hash);
            for &key in keys {
                let is_request = matches!(key, Key::Request(_));
                if is_request || (matches!(key, Key::Subject(_)) && subjects.insert(key)) {
                    fingerprints.extend(fingerprint(key, seq));
                }
                postings.extend((!is_request).then_some((key, seq)));
            }
        }
        Some(Tile { number: self.filed / TILE_LEAVES, root: root?, fingerprints, postings })
    }

    pub(super) fn note_filed(&mut self, tile: &Tile) {
        self.fingerprints.extend(tile.fingerprints.as_chunks().0);
        self.unfiled.drain(..TILE_LEAVES as usize);
        self.filed += TILE_LEAVES;
    }
}

impl Default for Index {
    fn default() -> Self {
        let (head, filed, unfiled, recent, recent_bytes) = Default::default();
        Self { head, filed, fingerprints: Fingerprints::new(), unfiled, recent, recent_bytes }
    }
}

impl Tile {
    pub(super) async fn save(&self, session: &Session) -> Result<()> {
        let (keys, seqs): (Vec<_>, Vec<_>) =
            self.postings.iter().map(|(key, seq)| (key.to_bytes(), signed(*seq))).unzip();
        let number = signed(self.number);
        session
            .rows(FILE, &[&number, self.root.as_bytes(), &self.fingerprints, &keys, &seqs])
            .await
            .map(drop)
    }
}

pub(super) async fn tile_roots(session: &Session) -> Result<Vec<TileRoot>> {
    let rows = session.rows("SELECT root FROM delegator.tiles ORDER BY number", &[]).await?;
    let root = |row| column::<&[u8]>(row, 0).ok()?.try_into().ok().map(TileRoot::from_bytes);
    Ok(rows.iter().map_while(root).collect())
}
