//! Finding what to erase.

use delegator_core::{Selection, Selector};

use super::Log;
use crate::error::StoreError;

/// What [`Log::select`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Erasable {
    /// The texts.
    pub selection: Selection,
    /// The positions of the entries of format 2 that hold the sought text in a fact, such as a name or
    /// a session's folder. A fact cannot be erased.
    pub in_facts: Vec<u64>,
}

impl Log<'_> {
    /// Finds the texts that an erasure is about. Commanding each of its
    /// [`erasures`](Selection::erasures) then erases them:
    ///
    /// ```
    /// use delegator_core::{Caller, Command, Selector};
    /// use delegator_store::{Ledger, MemoryStore};
    ///
    /// # futures::executor::block_on(async {
    /// let (ledger, me) = (Ledger::open(MemoryStore::new()).await?, Caller::host("my tool"));
    /// let note = Command::Post { project: "shop".parse()?, task: None, text: "Use hunter2".into() };
    /// ledger.execute(&me, note).await?;
    /// let before = ledger.head();
    ///
    /// let found = ledger.log().select(Selector::text("hunter2")?)?;
    /// for erasure in found.selection.erasures("It is a password") {
    ///     ledger.execute(&me, Command::Erase(erasure)).await?;
    /// }
    /// assert_eq!(ledger.log().verify(Some(before.hash))?.erased, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn select(mut self, mut selector: Selector) -> Result<Erasable, StoreError> {
        let mut in_facts = Vec::new();
        self.scan_all(|frame, entry| {
            if frame.is_split() && selector.finds_in(frame.payload()) {
                in_facts.push(frame.seq);
            }
            selector.take(entry, frame.is_split());
            Ok(())
        })?;
        Ok(Erasable { selection: selector.finish(), in_facts })
    }
}
