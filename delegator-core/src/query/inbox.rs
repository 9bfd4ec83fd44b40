//! What needs the owner.

use super::Reading;
use crate::{
    id::RecordId,
    model::{
        launch::LaunchStage,
        record::{Kind, Record},
        session::Session,
    },
    offer::record::awaits_forwarding,
    query::{
        launch::LaunchView,
        listing::{Listed, Listing},
        stop::StopView,
        view::InboxItem,
    },
    state::lookup::Halt,
};

impl<'a> Reading<'a> {
    pub(super) fn inbox(&self, listing: &Listing) -> Result<Vec<InboxItem>, Halt> {
        let state = self.reader.state;
        let is_queue = listing.what == Listed::Queue;
        let is_listed = |record: &&Record| {
            (record.needs_owner() || (is_queue && record.kind() != Kind::Message))
                && listing.has_project(&record.opening.project)
                && listing.session.is_none_or(|wanted| record.session() == Some(wanted))
        };
        let sessions = || {
            state.sessions().filter(|session| {
                listing.has_project(&session.profile.project)
                    && listing.session.is_none_or(|wanted| session.id == wanted)
            })
        };
        let mut records: Vec<_> = state.open_records().filter(is_listed).collect();
        if is_queue {
            self.reader.gather(sessions().flat_map(unfinished).map(|id| id.0))?;
            for session in sessions() {
                records.extend(self.left_to_forward(session)?);
            }
        }
        let records = self.readable(records.into_iter())?;
        let waiting = state.open_launches().filter(|launch| {
            let resumes = launch.identity.resume.map(|resume| resume.session);
            launch.stage != LaunchStage::Started
                && listing.has_project(&launch.identity.profile.project)
                && listing.session.is_none_or(|wanted| resumes == Some(wanted))
                && self.may_read_launch(launch)
        });
        let stops: Vec<_> = match listing.what {
            Listed::InboxWithStops => sessions().filter_map(|it| StopView::of(state, it)).collect(),
            Listed::Queue => sessions().filter_map(|it| StopView::in_queue(state, it)).collect(),
            _ => Vec::new(),
        };
        let mut items = Vec::new();
        items.extend(records.into_iter().map(Box::new).map(InboxItem::Record));
        let waiting = waiting.map(|launch| LaunchView::new(launch, self.now));
        items.extend(waiting.map(Box::new).map(InboxItem::Bridge));
        items.extend(stops.into_iter().map(Box::new).map(InboxItem::Stop));
        items.sort_by_key(InboxItem::created_at);
        Ok(items)
    }

    /// Of the records that were open when a session's agent went, those that can still be passed on. They
    /// are closed, so each is looked up.
    fn left_to_forward(&self, session: &Session) -> Result<Vec<&'a Record>, Halt> {
        let mut left = Vec::new();
        for id in unfinished(session) {
            let record = self.reader.record(*id)?;
            left.extend(awaits_forwarding(record, Some(session)).then_some(record));
        }
        Ok(left)
    }
}

/// The records that were open when a session's agent went.
fn unfinished(session: &Session) -> &[RecordId] {
    let stop = session.progress.resumed_from.as_ref().or(session.progress.stop.as_ref());
    stop.map_or(&[], |stop| &stop.unfinished)
}
