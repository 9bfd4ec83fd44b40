//! Streams: a view as it changes, and a session's timeline, in bounded memory.

use std::time::Duration;

use delegator_core::{
    Query, SessionId, SessionView, Subject, Timeline, TimelineEntry, View, limits::PAGE_ITEMS_MAX,
};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};

use super::{Link, LinkError, typed};

const RETRY_PAUSE: Duration = Duration::from_millis(500);

impl dyn Link {
    /// A view as it stands, and again after each change. While the ledger is out of reach it gives
    /// [transient](LinkError::is_transient) errors and goes on trying. Any other error is its last item.
    pub fn follow<T: TryFrom<View> + Send + 'static>(
        &self,
        query: Query,
    ) -> BoxStream<'_, Result<T, LinkError>> {
        // No view has an empty fingerprint, so that one is answered at once. Unlike a plain read, it
        // does not start a hub that the owner has stopped.
        let first = Some((String::new(), Duration::ZERO));
        let next = move |state: Option<(String, Duration)>| {
            let query = query.clone();
            async move {
                let (known, pause) = state?;
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                loop {
                    return Some(match self.watch(query.clone(), Some(known.clone())).await {
                        Ok(same) if same.fingerprint == known => continue,
                        Ok(new) => (typed(new.view), Some((new.fingerprint, Duration::ZERO))),
                        Err(error) => {
                            let again = error.is_transient().then(|| (String::new(), RETRY_PAUSE));
                            (Err(error), again)
                        }
                    });
                }
            }
        };
        stream::unfold(first, next).boxed()
    }

    /// A session's timeline after a position, oldest first, to its present end. From 0 that is all of it.
    ///
    /// It holds one page at a time. An error is its last item.
    pub fn timeline(
        &self,
        session: SessionId,
        after: u64,
    ) -> BoxStream<'_, Result<TimelineEntry, LinkError>> {
        self.timeline_pages(session, after, false)
    }

    /// Like `timeline`, and it goes on giving new entries until the session closes.
    pub fn follow_timeline(
        &self,
        session: SessionId,
        after: u64,
    ) -> BoxStream<'_, Result<TimelineEntry, LinkError>> {
        self.timeline_pages(session, after, true)
    }

    /// The position after which a timeline has only its last `count` entries; 0 if it has no more than
    /// that. Its cost depends on `count`, and not on the timeline's length.
    ///
    /// # Errors
    ///
    /// As `read`.
    pub async fn timeline_start(&self, session: SessionId, count: usize) -> Result<u64, LinkError> {
        let (mut page_of, mut left) = (Timeline::new(session, None), count);
        loop {
            let page: Vec<TimelineEntry> = self.read(Query::Timeline(page_of.clone())).await?;
            if let Some(earlier) = page.iter().rev().nth(left) {
                return Ok(earlier.seq);
            }
            if page.len() < PAGE_ITEMS_MAX {
                return Ok(0);
            }
            left -= page.len();
            page_of.before = page.first().map(|first| first.seq);
        }
    }

    fn timeline_pages(
        &self,
        session: SessionId,
        after: u64,
        follows: bool,
    ) -> BoxStream<'_, Result<TimelineEntry, LinkError>> {
        let next = move |(after, mut waits): (u64, bool)| async move {
            let page = loop {
                let has_any = move |page: &Vec<TimelineEntry>| !waits || !page.is_empty();
                let whole = Query::Find { prefix: session.0.into(), among: Some(Subject::Session) };
                tokio::select! {
                    page = self.read_until(Query::Timeline(Timeline::new(session, Some(after))), has_any) => break page?,
                    closed = self.read_until(whole, |now: &SessionView| !now.open), if waits => waits = closed?.open,
                }
            };
            let last = page.last().map(|last| last.seq);
            Ok::<_, LinkError>(last.map(|last| (stream::iter(page).map(Ok), (last, waits))))
        };
        stream::try_unfold((after, follows), next).try_flatten().boxed()
    }
}
