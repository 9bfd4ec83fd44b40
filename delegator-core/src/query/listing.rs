//! Listings. Each is narrowed to its project or session first and limited afterwards, so a busy
//! project hides nothing of a quiet one.

use serde::{Deserialize, Serialize};

use super::{Reading, latest};
use crate::{
    event::{Entry, Event, RecordChange, SessionChange},
    id::{RecordId, SessionId},
    key::Key,
    limits::PAGE_ITEMS_MAX,
    model::{authority::Scope, session::Session},
    name::Project,
    query::{
        session::SessionView,
        view::{Page, View},
    },
    state::lookup::Halt,
};

crate::model::words! {
    /// What a [`Listing`] lists.
    Listed, "a listing" {
        /// [`View::Inbox`]: what needs the owner, oldest first. It is never paged.
        Inbox = "inbox",
        /// [`View::Page`]: the latest 200 questions and permissions, open or closed.
        Requests = "requests",
        /// [`View::Page`]: the latest 200 messages, open or closed.
        Messages = "messages",
        /// [`View::Sessions`]: the open sessions, by project and name. It is never paged.
        OpenSessions = "open_sessions",
        /// [`View::Sessions`]: the latest 200 ended sessions and, on the first page, all open ones.
        Sessions = "sessions",
        /// [`View::Inbox`]: the inbox, with each agent that has stopped. It is never paged.
        InboxWithStops = "inbox_with_stops",
        /// [`View::Inbox`]: the inbox with its stops, and what the owner has yet to see through: each reply
        /// that is on its way, each resumed agent that waits for work, and each answer or message that an
        /// agent's end has left to be forwarded. It is never paged.
        Queue = "queue",
    }
}

/// Which rows to list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Listing {
    /// What kind of row.
    pub what: Listed,
    /// Only this project's. With none, those of every project that the caller works in.
    pub project: Option<Project>,
    /// Only what this session asked, sent or was sent; or only this session.
    pub session: Option<SessionId>,
    /// Only rows whose `seq` is below this. For the page before, give a page's lowest.
    pub before: Option<u64>,
}

impl Listing {
    /// The latest of everything that the caller may see. Set its fields to narrow it.
    pub fn of(what: Listed) -> Self {
        Self { what, project: None, session: None, before: None }
    }

    pub(super) fn has_project(&self, project: &Project) -> bool {
        self.project.as_ref().is_none_or(|wanted| wanted == project)
    }
}

impl<'a> Reading<'a> {
    pub(super) fn list(&self, listing: &Listing) -> Result<View, Halt> {
        self.require_any(match listing.what {
            Listed::Inbox | Listed::InboxWithStops | Listed::Queue | Listed::Requests => &[],
            Listed::Messages => &[Scope::Message],
            Listed::OpenSessions | Listed::Sessions => &[Scope::Message, Scope::Bridge],
        })?;
        let project = listing.project.as_ref().or(self.access.project());
        self.access.within(project)?;
        let listing = &Listing { project: project.cloned(), ..*listing };
        Ok(match listing.what {
            Listed::Inbox | Listed::InboxWithStops | Listed::Queue => {
                View::Inbox(self.inbox(listing)?)
            }
            Listed::Requests => View::Page(self.records(Key::REQUESTS, listing)?),
            Listed::Messages => View::Page(self.records(Key::MESSAGES, listing)?),
            Listed::OpenSessions | Listed::Sessions => View::Sessions(self.sessions(listing)?),
        })
    }

    pub(super) fn records(&self, all: Key, listing: &Listing) -> Result<Page, Halt> {
        // Whoever may read only their own mail is given a page of that, not their share of everyone's.
        let me = (!self.access.reads_everything()).then(|| self.access.party()).transpose()?;
        let party = listing.session.map(|session| session.0).or(me.map(|me| me.identity()));
        let narrowed = match (party, &listing.project) {
            (Some(party), _) => all.of_party(party),
            (None, Some(project)) => all.in_project(project),
            (None, None) => all,
        };
        let entries = self.latest_page(narrowed, all, listing.before, |entry| {
            matches!(&entry.event, Event::Record { change: RecordChange::Opened(opening), .. }
                if listing.has_project(&opening.project)
                    && (party.is_none() || opening.parties().contains(&party)))
        })?;
        let ids = entries.iter().filter_map(|entry| entry.event.subject());
        self.reader.gather(ids.clone())?;
        let records =
            ids.map(|id| self.reader.record(RecordId(id))).collect::<Result<Vec<_>, _>>()?;
        Ok(Page { records: self.readable(records.into_iter())?, earlier: earlier(&entries) })
    }

    fn sessions(&self, listing: &Listing) -> Result<Vec<SessionView>, Halt> {
        let with_ended = listing.what == Listed::Sessions;
        let mut sessions = match listing.session {
            Some(id) => vec![self.reader.session(id)?],
            None if with_ended => self.ended_sessions(listing)?,
            None => Vec::new(),
        };
        if listing.session.is_none() && !(with_ended && listing.before.is_some()) {
            sessions.extend(self.reader.state.open_sessions());
        }
        sessions.retain(|session| {
            (with_ended || session.is_open())
                && listing.has_project(&session.profile.project)
                && self.access.may_list(session)
        });
        sessions.sort_by_key(|session| {
            let Session { profile, name, active_at, id, .. } = session;
            (!session.is_open(), &profile.project, name, active_at, id)
        });
        let view = |session| SessionView::new(self.reader.state, session, self.now);
        Ok(sessions.into_iter().map(view).collect())
    }

    /// A session is filed each time that it opens, and listed at the last. So one page of entries may
    /// hold few sessions to list, and this reads on until it has a page of them.
    fn ended_sessions(&self, listing: &Listing) -> Result<Vec<&'a Session>, Halt> {
        let all = Key::SESSIONS;
        let narrowed = listing.project.as_ref().map_or(all, |project| all.in_project(project));
        let (mut found, mut hidden, mut before) = (Vec::new(), 0, listing.before);
        loop {
            let entries = self.latest_page(narrowed, all, before, |entry| {
                opened_in(entry).is_some_and(|(_, project)| listing.has_project(project))
            })?;
            self.reader.gather(entries.iter().filter_map(|entry| entry.event.subject()))?;
            for entry in entries.iter().rev() {
                let Some((id, _)) = opened_in(entry) else { continue };
                let session = self.reader.session(id)?;
                if session.seq != entry.seq || session.is_open() {
                    continue;
                }
                match self.access.may_list(session) {
                    true => found.push(session),
                    false => hidden += 1,
                }
                // A bridge may list only what it started, and must not have the whole past read for it.
                if found.len().max(hidden) == PAGE_ITEMS_MAX {
                    return Ok(found);
                }
            }
            let Some(cursor) = earlier(&entries) else { return Ok(found) };
            before = Some(cursor);
        }
    }

    /// The latest page of a narrowed listing, oldest first.
    ///
    /// The first release filed entries only under `all`, and another program's store may still have
    /// its index. So whatever suits in the latest page of that is added.
    fn latest_page(
        &self,
        narrowed: Key,
        all: Key,
        before: Option<u64>,
        suits: impl Fn(&Entry) -> bool,
    ) -> Result<Vec<&'a Entry>, Halt> {
        self.reader.gather_listings(&[narrowed, all], latest(before))?;
        let [own, everyones] = [narrowed, all].map(|key| self.reader.listing(key, latest(before)));
        let mut entries: Vec<_> =
            own?.iter().chain(everyones?).filter(|entry| suits(entry)).collect();
        entries.sort_by_key(|entry| entry.seq);
        entries.dedup_by_key(|entry| entry.seq);
        Ok(entries.split_off(entries.len().saturating_sub(PAGE_ITEMS_MAX)))
    }
}

/// The session that an entry opens, and in which project.
pub(super) fn opened_in(entry: &Entry) -> Option<(SessionId, &Project)> {
    match &entry.event {
        Event::Session { id, change: SessionChange::Opened { profile, .. } } => {
            Some((*id, &profile.project))
        }
        _ => None,
    }
}

/// The cursor for the page before, unless this one is short and so the last.
fn earlier(page: &[&Entry]) -> Option<u64> {
    page.first().filter(|_| page.len() == PAGE_ITEMS_MAX).map(|entry| entry.seq)
}
