//! Moving a log into an empty store, with the same head.

use super::{Log, pages::wait_for};
use crate::{
    error::{Cause, Result, StoreError},
    head::Head,
    journal::Commit,
    store::EventStore,
};

impl Log<'_> {
    /// Verifies the log, and saves it to an empty store commit by commit. It gives the head, which is the
    /// same in both. It blocks, as [`from_store`](Self::from_store) does.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify), and the store then keeps what came before the fault. One that
    /// [`is_unimportable`](StoreError::is_unimportable) if the store has any record, or the log is an
    /// export without its texts. One that [`lacks_frames`](StoreError::lacks_frames) if the store
    /// keeps none.
    pub fn import_into(self, store: &dyn EventStore) -> Result<Head, StoreError> {
        wait_for(store.read_frames(0, 1))?;
        match wait_for(store.head())?.seq {
            0 => self.for_each_commit(|commit| wait_for(store.append_commit(commit)).map(drop)),
            records => Err(Cause::NotEmpty { records }.into()),
        }
    }

    pub(crate) fn for_each_commit(
        mut self,
        mut save: impl FnMut(&Commit) -> Result<()>,
    ) -> Result<Head> {
        let mut commit = Commit::after(Head::default());
        let head = self.scan_all(|frame, entry| {
            if frame.lacks_texts() {
                return Err(Cause::TextsLeftOut { seq: frame.seq }.into());
            }
            commit.push(frame, entry)?;
            if frame.flags().last {
                save(&commit)?;
                commit = Commit::after(commit.head());
            }
            Ok(())
        })?;
        if !commit.entries().is_empty() {
            let reason = "it is missing, and the log ends in the middle of a commit";
            return Err(StoreError::damaged(head.seq + 1, reason));
        }
        Ok(head)
    }
}
