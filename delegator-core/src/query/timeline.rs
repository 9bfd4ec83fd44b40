//! One session in order: what it was told, what it said and did, and where something is missing.

use serde::{Deserialize, Serialize};

use super::{
    Reading,
    history::{HistoryEntry, page},
    permission::what_happened,
    record::RecordView,
};
use crate::{
    event::{Entry, Event, SessionChange},
    id::{RecordId, SessionId},
    key::Key,
    limits::PAGE_ITEMS_MAX,
    model::{
        authority::NamedActor,
        moment::{Call, CallEnd, Moment, Ruling},
        permission::{Action, ActionOutcome, ActionResult},
        record::Kind,
        stop::{EndCause, TurnOutcome},
        words,
    },
    state::lookup::Halt,
    time::Timestamp,
};

/// Which page of a session's timeline to read. A page has up to 200 entries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Timeline {
    /// The session.
    pub session: SessionId,
    /// Gives the first entries after this position. With none, the latest.
    pub after: Option<u64>,
    /// Gives only entries before this position, to page back.
    #[serde(default)]
    pub before: Option<u64>,
}

impl Timeline {
    /// The entries of this session after this position; with none, the latest.
    pub fn new(session: SessionId, after: Option<u64>) -> Self {
        Self { session, after, before: None }
    }
}

words! {
    /// What a [`TimelineEntry`] is, and so which of its fields are set.
    TimelineKind, "a kind of timeline entry" {
        /// A generation began.
        Started = "started",
        /// The agent was given `text` as a prompt.
        Prompt = "prompt",
        /// A message to or from it: `record`.
        Message = "message",
        /// It said `text`.
        Said = "said",
        /// It asked a question: `record`.
        Question = "question",
        /// It asked for a permission: `record`.
        Permission = "permission",
        /// It set about `action`.
        Action = "action",
        /// `action` came to an end. `text` is the end of a command's output.
        Result = "result",
        /// A turn ended, as `turn` says. `text` is the provider's error.
        TurnEnd = "turn_end",
        /// The session closed, as `cause` and `text` say.
        Ended = "ended",
        /// Something is missing here: `gap`.
        Gap = "gap",
        /// Its terminal moved on to another conversation, whose native id is `text`.
        Switched = "switched",
    }
}

/// One entry of a session's timeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TimelineEntry {
    /// Its position in the log.
    pub seq: u64,
    /// When it was recorded.
    pub at: Timestamp,
    /// What it is.
    pub kind: TimelineKind,
    /// The sub-agent; none for the main thread.
    pub thread: Option<String>,
    /// Its text, which may be empty.
    pub text: String,
    /// The action, and for a result what came of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Box<ActionView>>,
    /// The question, permission or message, as it stands now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Box<RecordView>>,
    /// How the turn ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnOutcome>,
    /// Why the session closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<EndCause>,
    /// What is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

words! {
    /// Who let an action go ahead.
    AllowedBy, "an authority" {
        /// A person, by replying to a permission.
        Person = "person",
        /// The provider's own rules and settings, with nobody asked. An earlier allow that reached
        /// beyond one action is such a rule.
        Provider = "provider",
        /// Someone in the agent's own terminal.
        Terminal = "terminal",
    }
}

/// An action on a timeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ActionView {
    /// The provider's id, which an action shares with its result.
    pub call: String,
    /// What it does.
    pub action: Action,
    /// Whether it started.
    pub outcome: ActionOutcome,
    /// How it ended, if the provider says.
    pub result: Option<ActionResult>,
    /// The provider's words or exit status.
    pub detail: String,
    /// Who allowed it; none if it was denied, or nothing shows who did.
    pub allowed_by: Option<AllowedBy>,
    /// The permission that was replied to.
    pub permission: Option<RecordId>,
    /// That person. If `allowed_by` is none, they denied it.
    pub decided_by: Option<NamedActor>,
    /// Whether it was decided in the agent's own terminal. If `allowed_by` is none, it was denied there.
    #[serde(default)]
    pub decided_in_terminal: bool,
}

impl ActionView {
    /// The outcome and the result as one phrase, so that a failure never reads as a plain "ran".
    pub fn what_happened(&self) -> String {
        what_happened(self.outcome, self.result, &self.detail)
    }
}

impl CallEnd {
    /// As [`ActionView::what_happened`].
    pub fn what_happened(&self) -> String {
        what_happened(self.outcome, self.result, &self.detail)
    }
}

/// Something that an agent wrote, and the log does not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gap {
    /// Why it is missing.
    pub cause: GapCause,
    /// How many lines or entries.
    pub count: u64,
    /// Their length.
    pub bytes: u64,
}

words! {
    /// Why something is missing from a timeline.
    GapCause, "a cause of a gap" {
        /// A line of the agent's output was too long to read.
        LineTooLong = "line_too_long",
        /// Its bridge could not have it recorded, or not all of it.
        NotCaptured = "not_captured",
    }
}

impl TimelineEntry {
    /// What a log's entry puts on a timeline by itself, and on whose. A record needs more than one entry,
    /// and so does the `person` of whoever decided on an action.
    pub fn of(Entry { seq, at, event, .. }: &Entry) -> Option<(SessionId, Self)> {
        let blank = |kind| Self::blank(*seq, *at, kind);
        let gap = |gap| Self { gap: Some(gap), ..blank(TimelineKind::Gap) };
        Some(match event.clone() {
            Event::Captured { session, thread, text } => {
                (session, Self { thread, text, ..blank(TimelineKind::Said) })
            }
            Event::Happened { session, moment } => (session, Self::of_moment(*seq, *at, *moment)),
            Event::Session { id, change } => {
                let entry = match change {
                    SessionChange::Began(_) => blank(TimelineKind::Started),
                    SessionChange::TurnEnded(end) => {
                        // Last words are on the timeline already, as what the agent said.
                        let error = end.text.filter(|_| end.outcome == TurnOutcome::Failed);
                        let text = error.unwrap_or_default();
                        Self { text, turn: Some(end.outcome), ..blank(TimelineKind::TurnEnd) }
                    }
                    SessionChange::Departed(departure) => {
                        let (text, cause) = (departure.text, Some(departure.cause));
                        Self { text, cause, ..blank(TimelineKind::Ended) }
                    }
                    SessionChange::Switched { native, .. } => {
                        Self { text: native.to_string(), ..blank(TimelineKind::Switched) }
                    }
                    SessionChange::Gap { bytes } => {
                        gap(Gap { cause: GapCause::LineTooLong, count: 1, bytes })
                    }
                    SessionChange::Skipped { texts, bytes } => {
                        gap(Gap { cause: GapCause::NotCaptured, count: texts, bytes })
                    }
                    _ => return None,
                };
                (id, entry)
            }
            _ => return None,
        })
    }

    /// It as [`Query::History`](crate::Query::History) would give it, if it is something that was said.
    pub fn said(&self) -> Option<HistoryEntry> {
        let Self { seq, at, kind: TimelineKind::Said, ref thread, ref text, .. } = *self else {
            return None;
        };
        Some(HistoryEntry { seq, at, thread: thread.clone(), text: text.clone() })
    }

    fn of_moment(seq: u64, at: Timestamp, moment: Moment) -> Self {
        let (Call { id, thread, action }, end, ruling) = match moment {
            Moment::Prompt(text) => {
                return Self { text, ..Self::blank(seq, at, TimelineKind::Prompt) };
            }
            Moment::Action(call) => (call, None, Ruling::Unknown),
            Moment::Result { call, end, ruling } => (call, Some(end), ruling),
        };
        let decided_in_terminal = matches!(ruling, Ruling::Terminal { .. });
        let (allowed_by, permission, decided_by) = match ruling {
            Ruling::Terminal { record, allowed } => {
                (allowed.then_some(AllowedBy::Terminal), record, None)
            }
            Ruling::Unknown => (None, None, None),
            Ruling::Provider => (Some(AllowedBy::Provider), None, None),
            Ruling::Person { record, by, allowed } => (
                allowed.then_some(AllowedBy::Person),
                Some(record),
                Some(NamedActor::new(by, None)),
            ),
        };
        let (kind, outcome, result, detail, text) = match end {
            Some(end) => (TimelineKind::Result, end.outcome, end.result, end.detail, end.output),
            None => {
                (TimelineKind::Action, ActionOutcome::Unknown, None, String::new(), String::new())
            }
        };
        let action = ActionView {
            call: id,
            action,
            outcome,
            result,
            detail,
            allowed_by,
            permission,
            decided_by,
            decided_in_terminal,
        };
        Self { thread, text, action: Some(Box::new(action)), ..Self::blank(seq, at, kind) }
    }

    fn of_record(record: RecordView) -> Self {
        let kind = match record.kind {
            Kind::Question => TimelineKind::Question,
            Kind::Permission => TimelineKind::Permission,
            Kind::Message => TimelineKind::Message,
        };
        Self {
            thread: record.thread.clone(),
            text: record.message.as_ref().map(|message| message.text.clone()).unwrap_or_default(),
            record: Some(Box::new(record.clone())),
            ..Self::blank(record.seq, record.created_at, kind)
        }
    }

    fn blank(seq: u64, at: Timestamp, kind: TimelineKind) -> Self {
        let (thread, text, action, record, turn, cause, gap) = Default::default();
        Self { seq, at, kind, thread, text, action, record, turn, cause, gap }
    }
}

impl From<HistoryEntry> for TimelineEntry {
    fn from(HistoryEntry { seq, at, thread, text }: HistoryEntry) -> Self {
        Self { thread, text, ..Self::blank(seq, at, TimelineKind::Said) }
    }
}

impl Reading<'_> {
    pub(super) fn timeline(&self, timeline: &Timeline) -> Result<Vec<TimelineEntry>, Halt> {
        let Timeline { session, after, before } = *timeline;
        self.require_history_of(session)?;
        let [asked, mail] = [Key::REQUESTS, Key::MESSAGES].map(|all| all.of_party(session.0));
        let mut entries: Vec<&Entry> = Vec::new();
        let keys = [Key::history(session), Key::moments(session), Key::gaps(session), asked, mail];
        self.reader.gather_listings(&keys, page(after, before))?;
        for key in keys {
            entries.extend(self.reader.listing(key, page(after, before))?);
        }
        entries.sort_by_key(|entry| entry.seq);
        entries.dedup_by_key(|entry| entry.seq);
        // Beyond one page, any of the listings may have entries that were not read.
        match after {
            Some(_) => entries.truncate(PAGE_ITEMS_MAX),
            None => drop(entries.drain(..entries.len().saturating_sub(PAGE_ITEMS_MAX))),
        }
        let records = entries.iter().filter_map(|entry| match entry.event {
            Event::Record { id, .. } => Some(id),
            _ => None,
        });
        self.reader.gather(records.clone().map(|id| id.0))?;
        let records = records.map(|id| self.reader.record(id));
        let records = self.readable(records.collect::<Result<Vec<_>, _>>()?.into_iter())?;
        let others = entries.into_iter().filter_map(TimelineEntry::of).map(|(_, entry)| entry);
        let mut page: Vec<_> =
            others.chain(records.into_iter().map(TimelineEntry::of_record)).collect();
        page.sort_by_key(|entry| entry.seq);
        for by in page.iter_mut().filter_map(|entry| entry.action.as_mut()?.decided_by.as_mut()) {
            by.person = self.reader.person_of(by.credential)?;
        }
        Ok(page)
    }
}
