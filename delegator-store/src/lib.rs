//! Delegator's durable, hash-chained event log, and the ledger that writes it.
//!
//! - A [`Ledger`] decides commands, saves their events and only then shows or announces them.
//! - An [`EventStore`] keeps the events: [`SledStore`] on disk, [`MemoryStore`] in memory, or your own.
//! - [`audit`] verifies, exports and replays a log without opening its store.
//! - With the `postgres` feature, `postgres` keeps them in a database that several hubs share.
//! - With the `proofs` feature, `proof` signs heads and proves one record to someone who has no log.
//!
//! ```
//! use delegator_core::{Caller, Command, Query, View};
//! use delegator_store::{Ledger, SledStore};
//!
//! # futures::executor::block_on(async {
//! # let folder = tempfile::tempdir()?;
//! let ledger = Ledger::open(SledStore::open(&folder)?).await?;
//! let me = Caller::host("my tool");
//!
//! let note = Command::Post { project: "shop".parse()?, task: None, text: "Use Postgres".into() };
//! ledger.execute(&me, note).await?; // It is on disk now.
//!
//! let board = Query::Board { project: "shop".parse()?, task: None, before: None };
//! assert!(matches!(ledger.query(&me, board).await?, View::Board(notes) if notes.len() == 1));
//! ledger.close().await?;
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```

pub mod audit;
mod database_url;
mod error;
mod files;
mod fingerprints;
mod hash;
mod head;
mod journal;
mod ledger;
mod memory;
// The adapters make their private files with this too. It is no part of the promised API.
#[doc(hidden)]
pub mod os;
#[cfg(feature = "postgres")]
pub mod postgres;
mod progress;
#[cfg(feature = "proofs")]
pub mod proof;
mod segment;
mod sled_store;
mod store;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tree;

pub use audit::rechain::Rechained;
pub use database_url::DatabaseUrl;
pub use error::{DatabaseFault, StoreError};
pub use hash::{ChainHash, InvalidHash};
pub use head::Head;
pub use journal::{Commit, Frame};
pub use ledger::{Attendance, Ledger, LedgerBuilder, LedgerError};
pub use memory::MemoryStore;
pub use progress::Progress;
pub use sled_store::{Repair, SledStore};
pub use store::EventStore;
pub use tree::{TileRoot, Tiler};
