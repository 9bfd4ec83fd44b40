//! The frames of any [`EventStore`], verified as those of a journal are.

use std::{sync::Arc, thread, vec};

use futures::executor::block_on;

use crate::{
    error::{Result, StoreError},
    head::Head,
    journal::{Commit, Frame, FrameRef, Position},
    store::EventStore,
};

const PAGE_FRAMES: usize = 4096;

pub(super) struct Pages {
    store: Arc<dyn EventStore>,
    /// The page that is being read, and the frame of it that was last given out.
    page: vec::IntoIter<Frame>,
    frame: Option<Frame>,
    head: Head,
    is_within_commit: bool,
    /// Whether the store keeps only entries, which are then given a chain of their own.
    pub(super) lacks_frames: bool,
}

impl Pages {
    pub(super) fn new(store: Arc<dyn EventStore>) -> Self {
        let (page, frame, head, is_within_commit, lacks_frames) = Default::default();
        Self { store, page, frame, head, is_within_commit, lacks_frames }
    }

    /// How many frames the store has.
    pub(super) fn length(&self) -> u64 {
        wait_for(self.store.head()).map_or(0, |head| head.seq)
    }

    /// Its position's offset counts frames.
    pub(super) fn next_frame(&mut self) -> Result<Option<(FrameRef<'_>, Position)>> {
        if self.page.len() == 0 {
            self.page = self.fetch()?.into_iter();
        }
        let Some(frame) = self.page.next() else { return Ok(None) };
        let (seq, frame) = (self.head.seq + 1, self.frame.insert(frame).borrowed()?);
        if frame.seq != seq {
            return Err(StoreError::missing(seq));
        }
        if !frame.is_sound(self.head.hash) || frame.flags().first == self.is_within_commit {
            return Err(StoreError::unsound(seq));
        }
        (self.head, self.is_within_commit) = (frame.head(), !frame.flags().last);
        Ok(Some((frame, Position { head: self.head, offset: seq })))
    }

    fn fetch(&mut self) -> Result<Vec<Frame>> {
        // Read first, so that a live writer cannot put it past what is read next.
        let (reached, after) = (wait_for(self.store.head())?, self.head);
        let frames = match wait_for(self.store.read_frames(after.seq, PAGE_FRAMES)) {
            Err(error) if error.lacks_frames() => {
                self.lacks_frames = true;
                let entries = wait_for(self.store.read(after.seq, PAGE_FRAMES))?;
                let mut head = after;
                let frames = entries.chunks(1).map(|entry| {
                    let commit = Commit::of_format_1(head, head.seq, entry)?;
                    head = commit.head();
                    Ok(commit.frames().collect::<Vec<_>>())
                });
                frames.collect::<Result<Vec<_>>>()?.concat()
            }
            frames => frames?,
        };
        let is_other = reached.seq == after.seq && reached != after && !self.lacks_frames;
        if frames.is_empty() && (reached.seq > after.seq || is_other) {
            return Err(StoreError::missing(reached.seq.min(after.seq + 1)));
        }
        Ok(frames)
    }
}

/// On a thread of its own, because the caller's may be inside an executor already. A store that talks to
/// a server may need the runtime that it was made in.
pub(crate) fn wait_for<T: Send>(call: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let runtime = tokio::runtime::Handle::try_current().ok();
    thread::scope(|scope| {
        let run = move || {
            let _context = runtime.as_ref().map(tokio::runtime::Handle::enter);
            block_on(call)
        };
        let thread = thread::Builder::new().name("delegator-audit".into()).spawn_scoped(scope, run);
        thread
            .map_err(StoreError::other)?
            .join()
            .unwrap_or_else(|_| Err(StoreError::other("the store panicked")))
    })
}
