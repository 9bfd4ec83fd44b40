//! Becoming the one handle that is active.
//!
//! That is whichever holds an advisory lock, and it writes only through the session that holds it. So the
//! end of that session both frees the lock and fences its writer, with no clock to trust.

use std::{fmt, sync::Arc, time::Duration};

use futures_timer::Delay;
use tokio::runtime::Handle;

use super::{
    Database, schema,
    session::{Purpose, Session, shared_runtime},
    store::PostgresStore,
};
use crate::error::{Result, StoreError};

/// "delegato" in ASCII. Each database has advisory locks of its own.
pub(super) const LOCK: i64 = 0x6465_6c65_6761_746f;

/// How often a standby tries. Waiting in the database's queue instead could hand the lock to a paused one.
const PAUSE: Duration = Duration::from_millis(200);

/// A candidate to be the active handle, from [`Database::standby`].
pub struct Standby {
    database: Database,
    session: Option<Arc<Session>>,
    runtime: Option<Handle>,
}

impl Standby {
    pub(super) fn new(database: Database) -> Self {
        Self { database, session: None, runtime: None }
    }

    /// Runs the connection that holds the lock on the tokio runtime that this is called in, if any, rather
    /// than on a thread of its own.
    ///
    /// A program that hangs then loses its place to a standby after the [`LEASE`](super::LEASE), and so does
    /// one that merely blocks that runtime for as long. It also saves two hand-overs between threads for
    /// each commit. The runtime needs its I/O and time drivers.
    #[must_use]
    pub fn on_current_runtime(self) -> Self {
        Self { runtime: Handle::try_current().ok(), ..self }
    }

    /// Becomes the active handle, unless another is. It creates or migrates the tables first.
    ///
    /// # Errors
    ///
    /// If this could not serve even when its turn came: the database is out of reach, refuses the role,
    /// has a newer schema, or is set up so that a commit might not last. It can be called again.
    pub async fn try_lead(&mut self) -> Result<Option<PostgresStore>, StoreError> {
        let Some(session) = self.try_lock().await? else { return Ok(None) };
        let store = PostgresStore::new(self.database.clone(), Some(session));
        store.load_index().await?;
        Ok(Some(store))
    }

    /// Waits until it is the active handle.
    ///
    /// # Errors
    ///
    /// As [`try_lead`](Self::try_lead).
    pub async fn lead(&mut self) -> Result<PostgresStore, StoreError> {
        loop {
            match self.try_lead().await? {
                Some(store) => return Ok(store),
                None => Delay::new(PAUSE).await,
            }
        }
    }

    /// The session is taken out meanwhile, so that one which fails or is given up hangs up, and cannot be
    /// left holding the lock.
    async fn try_lock(&mut self) -> Result<Option<Arc<Session>>> {
        let session = match self.session.take().filter(|session| session.ended().now().is_none()) {
            Some(session) => session,
            None => {
                let runtime = self.runtime.as_ref().map_or_else(|| shared_runtime(), Ok)?;
                let session =
                    Session::connect_on(runtime, &self.database.server, Purpose::Leading).await?;
                schema::require_writable(&session).await?;
                session
            }
        };
        if session.value("SELECT pg_try_advisory_lock($1)", &[&LOCK]).await? != Some(true) {
            self.session = Some(session);
            return Ok(None);
        }
        schema::migrate(&session).await?;
        Ok(Some(session))
    }
}

impl fmt::Debug for Standby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Standby").field(&self.database).finish()
    }
}
