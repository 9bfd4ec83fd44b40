//! Goes through a log once, and finds the texts that an erasure is about.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    selection::{Holder, HolderKind, Selection},
    sought::Sought,
    traces::{Copied, Traces},
};
use crate::{
    event::{Entry, Event, LaunchChange, RecordChange, SessionChange},
    id::{Id, RecordId, SessionId},
    limits::{SOUGHT_CHARACTERS_MIN, TEXT_BYTES_MAX},
    model::{
        erasure::{Erasure, ErasureTarget, TextPlace},
        launch::ConfigReview,
        record::{Ask, Body, Opening},
        refusal::{NotErasable, Refusal, within_limit},
    },
    name::SessionName,
    time::Timestamp,
};

/// Finds the texts to erase. [`take`](Self::take) each entry of a log, and then [`finish`](Self::finish).
///
/// ```
/// use delegator_core::{Caller, Command, Selector, State, Timestamp};
///
/// let (mut state, me, now) = (State::default(), Caller::host("me"), Timestamp::from_millis(0));
/// let post = Command::Post { project: "shop".parse()?, task: None, text: "Use hunter2".into() };
/// let mut entry = state.execute(&me, post, now)?.0.entries()[0].clone();
///
/// let mut selector = Selector::text("hunter2")?;
/// selector.take(entry.clone(), true);
/// for erasure in selector.finish().erasures("It is a password") {
///     state.execute(&me, Command::Erase(erasure.clone()), now)?;
///     erasure.apply_to(&mut entry); // With a `Ledger`, its store does this.
/// }
/// assert_eq!(entry.event.texts_mut(), ["[erased]"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Selector {
    target: ErasureTarget,
    sought: Sought,
    traces: Option<Box<Traces>>,
    records: HashMap<Id, Subject>,
    sessions: HashMap<SessionId, (SessionName, Vec<String>)>,
    launches: HashMap<Id, Launch>,
    /// The positions of the entries in format 1, as the first and last of each run.
    format_1: Vec<(u64, u64)>,
    found: BTreeMap<TextPlace, (HolderKind, Option<Id>)>,
}

/// What is kept of each record and identity receipt.
#[derive(Clone, Copy, Debug)]
struct Subject {
    kind: HolderKind,
    is_open: bool,
    /// The session that asks or receives, and the one that sends.
    sessions: [Option<SessionId>; 2],
}

#[derive(Clone, Debug)]
struct Launch {
    subject: Subject,
    presented_at: Timestamp,
    config: Option<String>,
    /// The entry with its settings, until it is known which session's they are.
    settings: Option<Entry>,
}

impl Selector {
    /// For a record, and for its copies: the message that forwards it, its action on the timeline,
    /// and whatever its agent later says or does that repeats what its owner typed.
    pub fn record(id: RecordId) -> Self {
        Self { traces: Some(Traces::of(id).into()), ..Self::of(ErasureTarget::Record(id)) }
    }

    /// For all that a session was told, said, did, asked, sent and posted.
    pub fn session(id: SessionId) -> Self {
        Self::of(ErasureTarget::Session(id))
    }

    /// For every text that was recorded before a time, except the reasons for earlier erasures.
    pub fn before(time: Timestamp) -> Self {
        Self::of(ErasureTarget::Before(time))
    }

    /// For every text that holds this one: as it is, quoted as in JSON or a shell, line by line, or in the part
    /// that is left where a text was cut. Space around it does not count.
    ///
    /// # Errors
    ///
    /// If it is too short or too long.
    pub fn text(text: &str) -> Result<Self, Refusal> {
        let (text, what) = (text.trim(), "the text to erase");
        within_limit(&format!("{what}, in bytes,"), text.len(), TEXT_BYTES_MAX)?;
        if text.is_empty() {
            return Err(Refusal::Blank { what: what.into() });
        }
        if text.chars().count() < SOUGHT_CHARACTERS_MIN {
            return Err(NotErasable::refusal(format!(
                "a text of fewer than {SOUGHT_CHARACTERS_MIN} characters is in too many others"
            )));
        }
        let mut selector = Self::of(ErasureTarget::Text);
        selector.sought.add(text);
        Ok(selector)
    }

    fn of(target: ErasureTarget) -> Self {
        let (sought, traces, records, sessions, launches, format_1, found) = Default::default();
        Self { target, sought, traces, records, sessions, launches, format_1, found }
    }

    /// What it is for.
    pub fn target(&self) -> ErasureTarget {
        self.target
    }

    /// Whether some bytes, such as a file's, hold the [text](Self::text) that it looks for.
    pub fn finds_in(&self, bytes: &[u8]) -> bool {
        self.target == ErasureTarget::Text
            && self.sought.is_whole_in(&String::from_utf8_lossy(bytes))
    }

    /// Looks at the next entry. One that is stored in format 1 is not erasable.
    pub fn take(&mut self, mut entry: Entry, is_erasable: bool) {
        if !is_erasable {
            match self.format_1.last_mut() {
                Some((_, last)) if last.checked_add(1) == Some(entry.seq) => *last = entry.seq,
                _ => self.format_1.push((entry.seq, entry.seq)),
            }
        }
        self.note(&entry);
        let (holder, sessions) = self.holder_of(&entry);
        let mut earlier = Vec::new();
        let copied = match (self.target, &mut self.traces) {
            (_, Some(traces)) => traces.follow(&entry, sessions[0], &mut earlier),
            (ErasureTarget::Session(id), _) if sessions.contains(&Some(id)) => {
                let launch = holder.1.and_then(|launch| self.launches.get_mut(&launch));
                earlier.extend(launch.and_then(|launch| launch.settings.take()));
                Copied::Whole
            }
            (ErasureTarget::Before(time), _)
                if entry.at < time && holder.0 != HolderKind::Erasure =>
            {
                Copied::Whole
            }
            (ErasureTarget::Text, _) => Copied::Quoting(&self.sought),
            _ => Copied::No,
        };
        self.found.extend(places(&mut entry, &copied).map(|place| (place, holder)));
        for mut entry in earlier {
            let holder = self.holder_of(&entry).0;
            self.found.extend(places(&mut entry, &Copied::Whole).map(|place| (place, holder)));
        }
    }

    fn note(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Record { id, change, step } => {
                if let RecordChange::Opened(opening) = change {
                    self.records.insert(id.0, Subject::of(opening));
                }
                if let Some((record, step)) = self.records.get_mut(&id.0).zip(*step) {
                    record.is_open = step.open;
                }
            }
            Event::Session { id, change: SessionChange::Opened { name, .. } } => {
                self.sessions.entry(*id).or_insert_with(|| (name.clone(), Vec::new())).0 =
                    name.clone();
            }
            Event::Session {
                id,
                change:
                    SessionChange::Bound { history, .. } | SessionChange::Switched { history, .. },
            } => {
                self.sessions.entry(*id).and_modify(|(_, files)| files.extend(history.clone()));
            }
            Event::Launch { id, change } => self.note_launch(entry, id.0, change),
            _ => {}
        }
    }

    fn note_launch(&mut self, entry: &Entry, id: Id, change: &LaunchChange) {
        match (change, self.launches.get_mut(&id)) {
            (LaunchChange::Presented(identity), _) => {
                let sessions = [identity.resume.map(|resume| resume.session), None];
                let config = match &identity.config {
                    ConfigReview::Private { path, .. } => Some(path.clone()),
                    ConfigReview::Embedded | ConfigReview::Failed(_) => None,
                };
                let subject = Subject { kind: HolderKind::Bridge, is_open: true, sessions };
                self.launches
                    .insert(id, Launch { subject, presented_at: entry.at, config, settings: None });
            }
            (LaunchChange::Described(_), Some(launch)) => {
                let is_wanted = matches!(self.target, ErasureTarget::Session(_));
                launch.settings = is_wanted.then(|| entry.clone());
            }
            (LaunchChange::Used(transport), Some(Launch { subject, .. })) => {
                (subject.is_open, subject.sessions) = (false, [Some(transport.session), None]);
            }
            (LaunchChange::Revoked, Some(launch)) => launch.subject.is_open = false,
            _ => {}
        }
    }

    fn subject(&self, id: Id) -> Option<Subject> {
        self.records.get(&id).or(self.launches.get(&id).map(|launch| &launch.subject)).copied()
    }

    /// Whose texts an entry has, and the sessions that they belong to.
    fn holder_of(&self, entry: &Entry) -> ((HolderKind, Option<Id>), [Option<SessionId>; 2]) {
        match &entry.event {
            Event::Session { id: session, .. }
            | Event::Captured { session, .. }
            | Event::Happened { session, .. } => {
                ((HolderKind::Session, Some(session.0)), [Some(*session), None])
            }
            Event::Posted(note) => ((HolderKind::Note, None), [note.from.session(), None]),
            other => match other.subject().and_then(|id| self.subject(id)) {
                Some(subject) => ((subject.kind, other.subject()), subject.sessions),
                None => ((HolderKind::Erasure, None), [None; 2]),
            },
        }
    }

    /// What it has found.
    pub fn finish(self) -> Selection {
        let (texts, holders, open, in_format_1, sessions) = Default::default();
        let (target, configs, namesakes) = (self.target, self.configs(), self.namesakes());
        let mut selection =
            Selection { target, texts, holders, open, in_format_1, sessions, namesakes, configs };
        let mut counted = HashMap::new();
        for (&place, &(kind, id)) in &self.found {
            let subject = id.and_then(|id| self.subject(id));
            let is_open = subject.is_some_and(|subject| subject.is_open);
            if !is_open && self.is_in_format_1(place.seq) {
                selection.in_format_1 += 1;
                continue;
            }
            selection.texts.extend((!is_open).then_some(place));
            let list = if is_open { &mut selection.open } else { &mut selection.holders };
            let index = *counted.entry(id.ok_or(place.seq)).or_insert_with(|| {
                let session = subject.map_or(id.map(SessionId), |subject| subject.sessions[0]);
                let session = session.and_then(|session| self.sessions.get_key_value(&session));
                selection.sessions.extend(session.map(|(id, (_, files))| (*id, files.clone())));
                let session = session.map(|(_, (name, _))| name.clone());
                list.push(Holder { kind, id, seq: place.seq, session, texts: 0 });
                list.len() - 1
            });
            list[index].texts += 1;
        }
        selection
    }

    fn namesakes(&self) -> Vec<SessionId> {
        let ErasureTarget::Session(own) = self.target else { return Vec::new() };
        let own_name = self.sessions.get(&own).map(|(name, _)| name);
        let others =
            self.sessions.iter().filter(|(id, (name, _))| **id != own && Some(name) == own_name);
        others.map(|(id, _)| *id).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn configs(&self) -> Vec<String> {
        let is_meant = |Launch { subject, presented_at, .. }: &&Launch| match self.target {
            _ if subject.is_open => false,
            ErasureTarget::Session(id) => subject.sessions[0] == Some(id),
            ErasureTarget::Before(time) => *presented_at < time,
            ErasureTarget::Record(_) | ErasureTarget::Text => false,
        };
        let configs =
            self.launches.values().filter(is_meant).filter_map(|launch| launch.config.clone());
        configs.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn is_in_format_1(&self, seq: u64) -> bool {
        let run = self.format_1.get(self.format_1.partition_point(|(_, last)| *last < seq));
        run.is_some_and(|(first, _)| *first <= seq)
    }
}

impl Subject {
    fn of(opening: &Opening) -> Self {
        let (kind, sender) = match &opening.body {
            Body::Message(message) => (HolderKind::Message, message.from.session()),
            Body::Request { native, .. } if matches!(native.ask, Ask::Permission(_)) => {
                (HolderKind::Permission, None)
            }
            Body::Request { .. } => (HolderKind::Question, None),
        };
        Self { kind, is_open: true, sessions: [opening.session(), sender] }
    }
}

/// The places of an entry's texts that are copies, and have not been erased already.
fn places(entry: &mut Entry, copied: &Copied<'_>) -> impl Iterator<Item = TextPlace> {
    let is_copy = move |text: &str| match copied {
        _ if text.is_empty() || text == Erasure::MARKER => false,
        Copied::Whole => true,
        Copied::Quoting(sought) => sought.is_in(text),
        Copied::No => false,
    };
    let seq = entry.seq;
    let numbered = (0..).zip(entry.event.texts_mut());
    numbered.filter(move |(_, text)| is_copy(text)).map(move |(index, _)| TextPlace { seq, index })
}
