//! Signed heads, and proofs of one record that can be checked without the log.
//!
//! A signed head is a [C2SP checkpoint](https://c2sp.org/tlog-checkpoint) in a
//! [signed note](https://c2sp.org/signed-note), over the RFC 6962 tree whose leaves are the frames'
//! hashes. A proof is one record's entries, the path of each in that tree, and a signed head.
//!
//! ```
//! use delegator_store::{Ledger, MemoryStore, proof::{Proof, SigningKey}, testing::ScriptedBridge};
//!
//! # futures::executor::block_on(async {
//! # let ledger = Ledger::open(MemoryStore::new()).await?;
//! # let bridge = ScriptedBridge::begin(&ledger, "api").await?;
//! # bridge.complete(&ledger, 1).await?;
//! # let (owner, record) = (bridge.owner.clone(), bridge.record(1));
//! let key = SigningKey::generate()?; // Keep it privately.
//! let file = ledger.prove(&owner, record, &key).await?.to_string();
//!
//! // Someone else needs only that file, and the public key.
//! let proven = Proof::from_bytes(file.as_bytes())?.verify(key.public())?;
//! assert_eq!(proven.record.id, record);
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```

mod error;
mod file;
mod keys;
mod prover;
mod signed_head;
mod text;

pub use error::ProofError;
pub use file::{Proof, Proven};
pub use keys::{PublicKey, SigningKey};
pub use signed_head::{SignedHead, TrustedHead};
