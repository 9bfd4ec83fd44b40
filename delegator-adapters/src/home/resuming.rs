//! Bringing a session back, and finding out what it was waiting for.

use std::{sync::Arc, time::Duration};

use delegator_core::{
    Command, Listed, Listing, Next, Page, Query, RecordId, RecordView, Refusal, SessionId,
    SessionView, Stage, StopView, Timeline, TimelineEntry, TimelineKind,
};
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::{error::HomeError, installation::Installation, update::Update};
use crate::{
    bridge::recovery::is_in_use,
    link::{Link, LinkError},
};

/// Codex's server keeps a thread for a minute after its terminal has quit.
const RELEASE_WAIT: Duration = Duration::from_secs(90);
const RELEASE_PAUSE: Duration = Duration::from_millis(250);

/// A session that runs again. Its agent is idle until it is sent something.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resumed {
    /// The session. It is a new one under the same name, if the old one never had a turn.
    pub session: SessionView,
    /// The stop that it had.
    pub stop: Option<StopView>,
    /// The requests and messages that were open when it ended, as they stand now. Any that can be passed
    /// on has [`Offer::Forward`](delegator_core::Offer::Forward).
    pub unfinished: Vec<RecordView>,
    /// If it ended between turns: the words or the error that its last turn ended with.
    pub last_words: Option<String>,
    /// As [`Resumption::is_whole`](crate::start::Resumption::is_whole).
    pub is_whole: bool,
}

impl Installation {
    /// Recovers an ended session and starts its agent again, as
    /// [`run_in_background`](Self::run_in_background) does. It sends the agent nothing. With an
    /// `abandon_note`, it first closes each delivery that history cannot settle, under that note.
    ///
    /// # Errors
    ///
    /// If it is running, was only observed or ran elsewhere, if one of its deliveries stays
    /// Uncertain, or if its agent does not become ready.
    pub async fn resume_in_background(
        &self,
        link: &Arc<dyn Link>,
        session: SessionId,
        abandon_note: Option<&str>,
    ) -> Result<Resumed, HomeError> {
        let resumption = self.machine.resume(link, session).await?;
        let is_unsettled = |record: &&RecordView| record.next == Some(Next::Abandon);
        for record in resumption.reconciled.iter().filter(is_unsettled).map(|record| record.id) {
            let note = abandon_note.ok_or(Refusal::UncertainDelivery { record })?.into();
            link.submit::<RecordView>(Command::Abandon { record, note }).await?;
        }
        let before = link.session_by_id(session).await?;
        let last_words = last_words(link, &before).await?;
        let started = self.run_in_background(&resumption.config).await?;
        resumption.make_way(link).await?;
        let mut ids: Vec<_> = before.stop.iter().flat_map(|stop| stop.unfinished.clone()).collect();
        let settled = resumption.reconciled.iter().map(|record| record.id);
        for id in settled.chain(gone_stale(link, &before).await?) {
            ids.extend((!ids.contains(&id)).then_some(id));
        }
        let mut unfinished = Vec::new();
        for id in ids {
            unfinished.push(link.read(Query::Record { id }).await?);
        }
        Ok(Resumed {
            session: link.session_by_id(started.id).await?,
            stop: before.stop.map(|stop| *stop),
            unfinished,
            last_words,
            is_whole: resumption.is_whole,
        })
    }

    /// Waits up to 90 seconds while an observed session is held by its agent's own server, as it is for
    /// a while after its terminal has quit. Call it before adopting one.
    pub async fn await_release(&self, session: &SessionView) {
        let deadline = Instant::now() + RELEASE_WAIT;
        let is_held = || session.observed && is_in_use(session) == Some(true);
        if is_held() {
            (self.on_update)(Update::AwaitingRelease);
        }
        while is_held() && Instant::now() < deadline {
            sleep(RELEASE_PAUSE).await;
        }
    }
}

/// What its last generation left unsent. A session that was ended, or dismissed, has no stop to say that.
async fn gone_stale(
    link: &Arc<dyn Link>,
    session: &SessionView,
) -> Result<Vec<RecordId>, LinkError> {
    let mut ids = Vec::new();
    for what in [Listed::Requests, Listed::Messages] {
        let mut listing = Listing::of(what);
        listing.session = Some(session.id);
        let page: Page = link.read(Query::List(listing)).await?;
        let is_its_own = |record: &RecordView| {
            let to = record.session.as_ref();
            to.is_some_and(|to| (to.id, to.generation) == (session.id, session.generation))
        };
        let stale =
            page.records.into_iter().filter(|it| it.stage == Stage::Stale && is_its_own(it));
        ids.extend(stale.map(|record| record.id));
    }
    Ok(ids)
}

async fn last_words(
    link: &Arc<dyn Link>,
    session: &SessionView,
) -> Result<Option<String>, LinkError> {
    if session.last_turn.is_none() {
        return Ok(None);
    }
    let latest: Vec<TimelineEntry> =
        link.read(Query::Timeline(Timeline::new(session.id, None))).await?;
    let mut earlier =
        latest.into_iter().rev().skip_while(|entry| entry.kind != TimelineKind::TurnEnd);
    let error = earlier.next().map(|end| end.text).filter(|error| !error.is_empty());
    let mut its_turn = earlier.take_while(|entry| entry.kind != TimelineKind::TurnEnd);
    let said = its_turn.find(|entry| entry.kind == TimelineKind::Said && entry.thread.is_none());
    Ok(error.or(said.map(|said| said.text)))
}
