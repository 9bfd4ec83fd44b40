//! The log in PostgreSQL 14 or later, for several hubs of which one is active.
//!
//! It has the same frames as any other store, so a log moves in and out with its head unchanged.
//! docs/storage.md has the tables, and why the election is safe.
//!
//! ```no_run
//! use delegator_store::postgres::{Database, SealingKey};
//!
//! # async fn example(key: SealingKey) -> Result<(), Box<dyn std::error::Error>> {
//! let database = Database::new(&"postgres://hub@db.example.com/team".parse()?)?.with_key(key);
//! let store = database.standby().lead().await?; // It waits for as long as another is active.
//! let ledger = store.open_ledger().await?;
//!
//! let why = store.deposed().await; // From here on the ledger saves and shows nothing.
//! # Ok(()) }
//! ```
//!
//! By default its connections run on a thread of their own, so it works under any executor.

mod appending;
mod election;
mod failure;
mod index;
mod passfile;
mod reading;
mod rewrite;
mod schema;
mod sealing;
mod server;
mod session;
mod store;
mod tls;

use std::{fmt, sync::Arc};

pub use election::Standby;
pub use sealing::SealingKey;
pub use session::LEASE;
pub use store::PostgresStore;

use self::server::Server;
use crate::{database_url::DatabaseUrl, error::StoreError};

/// The way to a database. Making one connects to nothing.
#[derive(Clone)]
pub struct Database {
    server: Arc<Server>,
    key: Option<SealingKey>,
}

impl Database {
    /// Reads a URL as libpq would. Where the URL is silent, `PGPASSWORD`, `PGPASSFILE` or `~/.pgpass`,
    /// `PGSSLMODE`, `PGSSLROOTCERT`, `PGSSLCERT` and `PGSSLKEY` count.
    ///
    /// # Errors
    ///
    /// If it has a setting that is not known, or names a file that cannot be read.
    pub fn new(url: &DatabaseUrl) -> Result<Self, StoreError> {
        Ok(Self { server: Arc::new(Server::at(url)?), key: None })
    }

    /// Seals secret answers under this key. With none, a secret answer cannot be saved.
    #[must_use]
    pub fn with_key(self, key: SealingKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// A handle beside the active one, for [`Log::from_store`](crate::audit::Log::from_store). A role that
    /// can only read will do. It can append only while no handle is active, and no ledger runs on it.
    ///
    /// # Errors
    ///
    /// If the database is out of reach, refuses the role, has no log, or has a newer release's schema.
    pub async fn open(&self) -> Result<PostgresStore, StoreError> {
        let store = PostgresStore::new(self.clone(), None);
        schema::require_readable(&*store.reading().await?).await?;
        Ok(store)
    }

    /// A candidate to be the one handle that is active.
    pub fn standby(&self) -> Standby {
        Standby::new(self.clone())
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Database").field(&self.server.url).finish()
    }
}
