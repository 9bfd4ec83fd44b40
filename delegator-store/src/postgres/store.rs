//! The [`EventStore`] itself.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};

use super::{
    Database, appending,
    index::{self, Index},
    reading::{self, Fetch},
    session::{Ended, Purpose, Session, column, signed},
};
use crate::{
    error::{Cause, DatabaseFault, Result, StoreError},
    head::Head,
    journal::{Commit, Frame},
    ledger::{Ledger, LedgerError},
    segment::select,
    store::EventStore,
    tree::TileRoot,
};

const CATCH_UP_FRAMES: usize = 4096;
/// A frame may be megabytes long, so this bounds memory.
const ERASED_AT_ONCE_MAX: usize = 256;
const CHECKPOINT: &str = "checkpoint";
const SECRET: &str = "secret ";

const OVERWRITE: &str = "UPDATE delegator.frames f SET frame = erased.frame
    FROM unnest($1::int8[], $2::bytea[]) erased(seq, frame) WHERE f.seq = erased.seq";
const KEEP_NOTE: &str =
    "INSERT INTO delegator.notes VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";
const KEEP_SEALED: &str =
    "INSERT INTO delegator.sealed VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";

/// A log in PostgreSQL: the active handle from a [`Standby`](super::Standby), or one beside it from
/// [`Database::open`]. Clones are the same handle.
///
/// An active handle stays so until its connection ends, and never becomes so again.
#[derive(Clone)]
pub struct PostgresStore(Arc<Handle>);

struct Handle {
    database: Database,
    /// None once it is closed.
    sessions: Mutex<Option<Sessions>>,
    /// The end of the session that holds the lock; none for a handle that was never active.
    deposed: Option<Ended>,
    /// Only the active handle keeps this up to date.
    index: Mutex<Index>,
    /// Held from checking that a commit follows the head until the index has it.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Sessions {
    leading: Option<Arc<Session>>,
    /// Apart from the other, because the lease does not run while the server waits to send a long reply.
    reading: Option<Arc<Session>>,
}

impl PostgresStore {
    pub(super) fn new(database: Database, leading: Option<Arc<Session>>) -> Self {
        Self(Arc::new(Handle {
            database,
            deposed: leading.as_ref().map(|session| session.ended().clone()),
            sessions: Mutex::new(Some(Sessions { leading, reading: None })),
            index: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
        }))
    }

    /// Opens a ledger whose writer runs beside its connection, which saves two hand-overs between
    /// threads for each commit. [`Ledger::open`] works too.
    ///
    /// # Errors
    ///
    /// As `Ledger::open`; or if this is not the active handle.
    pub async fn open_ledger(&self) -> Result<Ledger, LedgerError> {
        let runtime = self.leading()?.runtime.clone();
        Ledger::builder()
            .spawn_with(move |writer| drop(runtime.spawn(writer)))
            .open(self.clone())
            .await
    }

    /// Waits until this is not the active handle, and says why.
    pub async fn deposed(&self) -> StoreError {
        match self.0.deposed.clone() {
            Some(ended) => ended.wait().await,
            None => self.never_active(),
        }
    }

    /// Keeps a value for every later hub, sealed under the database's [key](Database::with_key).
    ///
    /// # Errors
    ///
    /// If this is not the active handle, or has no key.
    pub async fn keep_sealed(&self, name: &str, value: &[u8]) -> Result<(), StoreError> {
        let sealed = self.key()?.seal(name, value)?;
        self.leading()?.rows(KEEP_SEALED, &[&name, &sealed]).await.map(drop)
    }

    /// What was sealed under this name.
    ///
    /// # Errors
    ///
    /// [`DatabaseFault::OtherKey`], if this handle lacks the key that sealed it.
    pub async fn sealed(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let sql = "SELECT value FROM delegator.sealed WHERE name = $1";
        let sealed: Option<Vec<u8>> = self.reading().await?.value(sql, &[&name]).await?;
        sealed.map(|sealed| self.key()?.open(name, &sealed)).transpose()
    }

    /// Keeps a value in clear, for whoever can read the log.
    ///
    /// # Errors
    ///
    /// If this is not the active handle.
    pub async fn keep_note(&self, name: &str, value: &[u8]) -> Result<(), StoreError> {
        self.leading()?.rows(KEEP_NOTE, &[&name, &value]).await.map(drop)
    }

    /// What was noted under this name.
    ///
    /// # Errors
    ///
    /// If the database cannot be read.
    pub async fn note(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.reading()
            .await?
            .value("SELECT value FROM delegator.notes WHERE name = $1", &[&name])
            .await
    }

    fn key(&self) -> Result<&super::SealingKey> {
        let lacking =
            || DatabaseFault::OtherKey.error("no key was given for the database's secrets");
        self.0.database.key.as_ref().ok_or_else(lacking)
    }

    fn is_active(&self) -> bool {
        self.0.deposed.is_some()
    }

    fn never_active(&self) -> StoreError {
        self.0
            .database
            .server
            .fault(DatabaseFault::NotActive, "takes that only from its active hub")
    }

    fn with_sessions<T>(&self, take: impl FnOnce(&mut Sessions) -> T) -> Result<T> {
        lock(&self.0.sessions).as_mut().map(take).ok_or_else(|| Cause::Closed.into())
    }

    pub(super) fn leading(&self) -> Result<Arc<Session>> {
        let leading = self.with_sessions(|sessions| sessions.leading.clone())?;
        match self.0.deposed.as_ref().and_then(Ended::now) {
            Some(why) => Err(why),
            None => leading.ok_or_else(|| self.never_active()),
        }
    }

    /// It connects again if the last connection has ended.
    pub(super) async fn reading(&self) -> Result<Arc<Session>> {
        let kept = self.with_sessions(|sessions| sessions.reading.clone())?;
        if let Some(session) = kept.filter(|session| session.ended().now().is_none()) {
            return Ok(session);
        }
        let purpose = if self.is_active() { Purpose::Reading } else { Purpose::Auditing };
        let session = Session::connect(&self.0.database.server, purpose).await?;
        self.with_sessions(|sessions| Arc::clone(sessions.reading.insert(session)))
    }

    /// Reads the index from the database, and for the active handle files whatever is due.
    pub(super) async fn load_index(&self) -> Result<()> {
        let session = self.reading().await?;
        let mut index = Index::load(&session).await?;
        while let page = reading::page(&session, index.head().seq, CATCH_UP_FRAMES).await?
            && !page.is_empty()
        {
            for frame in page {
                index.add_next(frame)?;
            }
            while let Some(tile) = index.tile_to_file().filter(|_| self.is_active()) {
                tile.save(&*self.leading()?).await?;
                index.note_filed(&tile);
            }
        }
        *lock(&self.0.index) = index;
        Ok(())
    }

    /// Reads the index as it stands. Any handle but the active one has to load it for that.
    async fn with_index<T>(&self, read: impl FnOnce(&Index) -> T) -> Result<T> {
        match self.is_active() {
            true => self.with_sessions(|_| ())?,
            false => self.load_index().await?,
        }
        Ok(read(&lock(&self.0.index)))
    }

    async fn save(&self, commit: &Commit) -> Result<Head> {
        commit.check_follows(self.head().await?)?;
        if commit.entries().is_empty() {
            return Ok(commit.head());
        }
        let server = &self.0.database.server;
        if !self.is_active() {
            let session = self.reading().await?;
            session.require_durable().await?;
            return appending::append(server, &session, commit).await.map(|()| commit.head());
        }
        let session = self.leading()?;
        if let Err(error) = appending::append(server, &session, commit).await {
            // Someone has written behind its back, so what it knows is no longer the log.
            if error.is_conflict() || error.is_locked() {
                self.with_sessions(|sessions| sessions.leading = None)?;
            }
            return Err(error);
        }
        commit
            .frames()
            .zip(commit.entries())
            .for_each(|(frame, entry)| lock(&self.0.index).add(frame, entry));
        // The commit is saved, whatever becomes of this. The next one tries again.
        while let Some(tile) = { lock(&self.0.index).tile_to_file() } {
            if let Err(error) = tile.save(&session).await {
                tracing::warn!(%error, "a part of the index was not saved");
                break;
            }
            lock(&self.0.index).note_filed(&tile);
        }
        Ok(commit.head())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[async_trait]
impl EventStore for PostgresStore {
    async fn head(&self) -> Result<Head> {
        match self.is_active() {
            true => self.with_index(Index::head).await,
            false => reading::head(&*self.reading().await?).await,
        }
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        let _turn = self.0.turn.lock().await;
        self.save(&Commit::of_format_1(self.head().await?, expected, entries)?).await
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head> {
        let _turn = self.0.turn.lock().await;
        self.save(commit).await
    }

    async fn confirm_sole_writer(&self) -> Result<()> {
        // Only the session that holds the lock can reply, and it never lets go of it.
        self.leading()?.ping().await
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.read_frames(after, limit).await?.iter().map(Frame::entry).collect()
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>> {
        let at_hand =
            |index: &Index| Some(index.frames_after(after)?.take(limit).cloned().collect());
        if self.is_active()
            && let Some(frames) = self.with_index(at_hand).await?
        {
            return Ok(frames);
        }
        reading::page(&*self.reading().await?, after, limit).await
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        Ok(self.find_each(&[(key, span)]).await?.pop().unwrap_or_default())
    }

    async fn find_each(&self, wanted: &[(Key, Span)]) -> Result<Vec<Vec<Entry>>> {
        let mut fetch = Fetch::default();
        let plan = |index: &Index| {
            let plan = |(lookup, &(key, span))| index.plan(lookup, key, span, &mut fetch);
            Vec::from_iter(wanted.iter().enumerate().map(plan))
        };
        let mut found = self.with_index(plan).await?;
        if !fetch.is_empty() {
            for (lookup, frame) in fetch.run(&*self.reading().await?).await? {
                found[lookup].push(frame);
            }
        }
        found
            .iter()
            .zip(wanted)
            .map(|(frames, &(key, span))| entries_wanted(frames, key, span))
            .collect()
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        // These first, since a tile that is filed meanwhile takes its subjects from here to there.
        let mut ids = self.with_index(|index| index.unfiled_subjects(prefix)).await?;
        ids.extend(reading::subjects(&*self.reading().await?, prefix, limit).await?);
        Ok(ids.into_iter().take(limit).collect())
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<()> {
        for seqs in Vec::from_iter(erasure.seqs().map(signed)).chunks(ERASED_AT_ONCE_MAX) {
            let mut frames = reading::frames_at(&*self.reading().await?, seqs).await?;
            frames.retain_mut(|frame| frame.erase(erasure));
            let (seqs, bytes): (Vec<_>, Vec<_>) =
                frames.iter().map(|frame| (signed(frame.head().seq), frame.as_bytes())).unzip();
            self.leading()?.rows(OVERWRITE, &[&seqs, &bytes]).await?;
        }
        lock(&self.0.index).erase(erasure);
        Ok(())
    }

    async fn tile_roots(&self) -> Result<Vec<TileRoot>> {
        index::tile_roots(&*self.reading().await?).await
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        self.keep_sealed(&format!("{SECRET}{record}"), secret).await
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        self.sealed(&format!("{SECRET}{record}")).await
    }

    async fn erase_secret(&self, record: RecordId) -> Result<()> {
        let sql = "DELETE FROM delegator.sealed WHERE name = $1";
        self.leading()?.rows(sql, &[&format!("{SECRET}{record}")]).await.map(drop)
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>> {
        let rows = self.reading().await?.rows("SELECT name FROM delegator.sealed", &[]).await?;
        let names: Vec<&str> = rows.iter().map(|row| column(row, 0)).collect::<Result<_>>()?;
        Ok(names
            .iter()
            .filter_map(|name| name.strip_prefix(SECRET)?.parse().ok())
            .map(RecordId)
            .collect())
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<()> {
        self.keep_note(CHECKPOINT, checkpoint).await
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>> {
        self.note(CHECKPOINT).await
    }

    async fn close(&self) -> Result<()> {
        let _turn = self.0.turn.lock().await;
        let leading = lock(&self.0.sessions).take().and_then(|sessions| sessions.leading);
        // Hanging up frees the lock too, but not by the time that this returns. If this fails, it is free.
        if let Some(session) = leading {
            let _ = session.run("SELECT pg_advisory_unlock_all()").await;
        }
        Ok(())
    }
}

/// A fingerprint is only a hint, and the database and memory each give up to the span's limit.
fn entries_wanted(frames: &[Frame], key: Key, span: Span) -> Result<Vec<Entry>> {
    let mut entries: Vec<_> = frames.iter().map(Frame::entry).collect::<Result<_>>()?;
    entries.retain(|entry| entry.keys().any(|filed| filed == key));
    entries.sort_by_key(|entry| entry.seq);
    entries.dedup_by_key(|entry| entry.seq);
    let seqs = Vec::from_iter(entries.iter().map(|entry| entry.seq));
    let kept = select(&seqs, span);
    entries.retain(|entry| kept.binary_search(&entry.seq).is_ok());
    Ok(entries)
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&self.0.database).finish()
    }
}
