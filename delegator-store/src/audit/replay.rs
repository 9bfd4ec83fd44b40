//! The state that a log gives at any position, in one pass.
//!
//! A record's entries are held only while it is open, or if it matches the search. They are folded
//! at the end, so the long closed past costs no more than reading and checking it.

use std::collections::{BTreeMap, HashMap, HashSet, hash_map};

use delegator_core::{
    AuditFilter, AuditRow, BlindSpot, Caller, Collected, Entry, Event, Halt, Listed, Listing,
    Lookup, Project, Query, RecordChange, RecordId, RecordView, Refusal, RowCollector,
    SessionChange, SessionId, SessionName, SessionView, Stage, Timestamp, View, Violation,
    WorkingSet,
};
use serde::Serialize;

use super::{judge::Judge, search::Search};
use crate::{error::Result, head::Head};

/// How far to replay, and what to look for. The default is the whole log.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Replay {
    /// The last position to apply.
    pub until: Option<u64>,
    /// Text to find, exactly, in any field; or the start of an id. Empty text finds everything.
    pub grep: Option<String>,
    /// Asks for the [`rows`](Replayed::rows) that pass this filter, and hold `grep` if that is set. The
    /// matches are then what those rows were made of.
    pub filter: Option<AuditFilter>,
}

impl Replay {
    /// The most matches that one replay holds.
    pub const MATCHES_MAX: usize = 10_000;
    /// The most violations that one replay lists.
    pub const VIOLATIONS_MAX: usize = 100;
}

/// The state at one position of a log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The last entry that was applied.
    #[serde(flatten)]
    pub head: Head,
    /// Its time; none for an empty log.
    pub at: Option<Timestamp>,
    /// The rules that the log breaks, in order. Later ones may only be consequences of the first.
    pub violations: Vec<Violation>,
    /// How many questions, permissions and messages stand at each stage.
    pub stages: BTreeMap<Stage, u64>,
    /// The open sessions.
    pub sessions: Vec<SessionView>,
    /// The open records, oldest first.
    pub open: Vec<RecordView>,
    /// The records that match, open or closed, each with its whole trail, oldest first.
    pub matches: Vec<RecordView>,
    /// Other entries that match: board notes, what agents were told, said and did, and what was added
    /// to a record that had closed without matching. `TimelineEntry::of` reads those of a timeline.
    pub matching_entries: Vec<Entry>,
    /// With a [`filter`](Replay::filter): one row for each action, question, message and erasure.
    pub rows: Vec<AuditRow>,
    /// Whether there were more than [`Replay::MATCHES_MAX`] matches, or with a filter more than
    /// [`AUDIT_ROWS_MAX`](delegator_core::limits::AUDIT_ROWS_MAX).
    pub truncated: bool,
    /// The sessions that those entries are about, oldest first.
    pub matching_sessions: Vec<SearchedSession>,
    /// After a search: the sessions for which the log cannot know everything, oldest first. That
    /// nothing matches proves nothing about these.
    pub unknown_sessions: Vec<SearchedSession>,
}

/// A session that a search names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SearchedSession {
    /// Its id.
    pub id: SessionId,
    /// Its name.
    pub name: SessionName,
    /// Its project.
    pub project: Project,
    /// Why its timeline may lack something that its agent did.
    pub blind_spots: Vec<BlindSpot>,
}

struct Trail {
    entries: Vec<Entry>,
    is_open: bool,
    is_match: bool,
}

pub(super) struct Replayer<'a> {
    search: Option<Search<'a>>,
    filter: AuditFilter,
    collector: Option<RowCollector>,
    judge: Judge,
    set: WorkingSet,
    trails: HashMap<RecordId, Trail>,
    /// The stage of each record whose trail was dropped, which late evidence may yet change.
    closed: HashMap<RecordId, Stage>,
    matching_entries: Vec<Entry>,
    match_count: usize,
    at: Option<Timestamp>,
}

impl<'a> Replayer<'a> {
    pub(super) fn new(replay: &'a Replay) -> Result<Self> {
        Ok(Self {
            search: replay.grep.as_deref().map(Search::new),
            filter: replay.filter.clone().unwrap_or_default(),
            collector: replay.filter.clone().map(RowCollector::new),
            judge: Judge::start()?,
            set: WorkingSet::default(),
            trails: HashMap::new(),
            closed: HashMap::new(),
            matching_entries: Vec::new(),
            match_count: 0,
            at: None,
        })
    }

    pub(super) fn take(&mut self, entry: Entry, frame: &[u8]) -> Result<()> {
        self.at = Some(entry.at);
        let is_found = self.search.as_ref().map(|search| search.finds(&entry, frame));
        let is_match = match &mut self.collector {
            Some(collector) => {
                collector.take(&entry, is_found.unwrap_or(true));
                false
            }
            None => is_found.unwrap_or(false),
        };
        if self.judge.add(entry, is_match, frame.len()) { self.keep_judged() } else { Ok(()) }
    }

    /// Makes matches of the entries that rows were made of.
    fn match_collected(&mut self, entries: Vec<Entry>) {
        let mut collected = HashMap::<RecordId, Vec<Entry>>::new();
        for entry in entries {
            match entry.event {
                Event::Record { id, .. } => collected.entry(id).or_default().push(entry),
                _ => self.matching_entries.push(entry),
            }
        }
        for (id, entries) in collected {
            let is_open = self.closed.remove(&id).is_none();
            self.trails.insert(id, Trail { entries, is_open, is_match: true });
        }
    }

    fn keep_judged(&mut self) -> Result<()> {
        self.judge.exchange()?.into_iter().for_each(|(entry, is_match)| self.keep(entry, is_match));
        Ok(())
    }

    fn keep(&mut self, entry: Entry, is_match: bool) {
        let Some(entry) = self.add_to_trail(entry, is_match) else { return };
        // A title only repeats the start of a prompt.
        let is_copy =
            matches!(entry.event, Event::Session { change: SessionChange::Titled(_), .. });
        if is_match && !is_copy && admit(&mut self.match_count) {
            self.matching_entries.push(entry.clone());
        }
        if let Event::Session { .. } = entry.event {
            fold(&mut self.set, entry);
        }
    }

    /// Gives the entry back if it belongs to no trail that is held.
    fn add_to_trail(&mut self, entry: Entry, is_match: bool) -> Option<Entry> {
        let Event::Record { id, ref change, step } = entry.event else { return Some(entry) };
        let mut slot = match self.trails.entry(id) {
            hash_map::Entry::Occupied(slot) => slot,
            vacant if matches!(change, RecordChange::Opened(_)) => {
                let entries = Vec::with_capacity(USUAL_TRAIL_ENTRIES);
                vacant.insert_entry(Trail { entries, is_open: true, is_match: false })
            }
            _ => {
                self.closed.extend(step.map(|step| (id, step.stage)));
                return Some(entry);
            }
        };
        let trail = slot.get_mut();
        trail.entries.push(entry);
        trail.is_match = trail.is_match || (is_match && admit(&mut self.match_count));
        if let Some(step) = step {
            trail.is_open = step.open;
            if !step.open && !trail.is_match {
                slot.remove();
                self.closed.insert(id, step.stage);
            }
        }
        None
    }

    pub(super) fn finish(mut self, head: Head) -> Result<Replayed> {
        // The batch that is out, and then the last.
        self.keep_judged()?;
        self.keep_judged()?;
        let is_search = self.search.is_some() || self.collector.is_some();
        let Collected { rows, entries, is_truncated, .. } =
            self.collector.take().map(RowCollector::finish).unwrap_or_default();
        self.match_collected(entries);
        let (auditor, now) = (Caller::host("audit"), self.at.unwrap_or(Timestamp::from_millis(0)));
        let mut replayed = Replayed {
            head,
            at: self.at,
            violations: self.judge.violations,
            stages: BTreeMap::new(),
            sessions: Vec::new(),
            open: Vec::new(),
            matches: Vec::new(),
            matching_entries: self.matching_entries,
            rows,
            truncated: is_truncated || self.match_count > Replay::MATCHES_MAX,
            matching_sessions: Vec::new(),
            unknown_sessions: Vec::new(),
        };
        if is_search {
            name_sessions(&mut self.set, &auditor, now, &self.filter, &mut replayed);
        }
        let mut trails: Vec<_> = self.trails.into_iter().collect();
        trails.sort_by_key(|(_, trail)| trail.entries[0].seq);
        for (id, trail) in trails {
            trail.entries.into_iter().for_each(|entry| fold(&mut self.set, entry));
            // Only a log that breaks the rules has a record that cannot be shown.
            let Ok(View::Record(record)) = ask(&mut self.set, &auditor, &Query::Record { id }, now)
            else {
                continue;
            };
            *replayed.stages.entry(record.stage).or_default() += 1;
            replayed.open.extend(trail.is_open.then(|| (*record).clone()));
            replayed.matches.extend(trail.is_match.then_some(*record));
        }
        for stage in self.closed.into_values() {
            *replayed.stages.entry(stage).or_default() += 1;
        }
        let sessions = ask(&mut self.set, &auditor, &Query::Sessions { ended: false }, now);
        if let Ok(View::Sessions(sessions)) = sessions {
            replayed.sessions = sessions;
        }
        Ok(replayed)
    }
}

fn name_sessions(
    set: &mut WorkingSet,
    auditor: &Caller,
    now: Timestamp,
    filter: &AuditFilter,
    replayed: &mut Replayed,
) {
    let about = |entry: &Entry| match entry.event {
        Event::Session { id: session, .. }
        | Event::Captured { session, .. }
        | Event::Happened { session, .. } => Some(session),
        _ => None,
    };
    let matching: HashSet<_> = replayed.matching_entries.iter().filter_map(about).collect();
    let mut all: Vec<_> = set.state().sessions().map(|session| (session.seq, session.id)).collect();
    all.sort_unstable();
    for (_, id) in all {
        let mut listing = Listing::of(Listed::Sessions);
        listing.session = Some(id);
        let Ok(View::Sessions(found)) = ask(set, auditor, &Query::List(listing), now) else {
            continue;
        };
        for view in found {
            let is_unknown = !view.blind_spots.is_empty() && filter.concerns(&view);
            let SessionView { name, profile, blind_spots, .. } = view;
            let session = SearchedSession { id, name, project: profile.project, blind_spots };
            replayed.matching_sessions.extend(matching.contains(&id).then(|| session.clone()));
            replayed.unknown_sessions.extend(is_unknown.then_some(session));
        }
    }
}

/// Pending, Answered, Submitted, NativeAcknowledged and Completed.
const USUAL_TRAIL_ENTRIES: usize = 5;

/// Counts a match, and says whether there is room to hold it.
fn admit(count: &mut usize) -> bool {
    *count += 1;
    *count <= Replay::MATCHES_MAX
}

/// Applies an entry without remembering its request id, which only deciding needs.
pub(super) fn fold(set: &mut WorkingSet, entry: Entry) {
    set.apply(&Entry { request: None, ..entry });
}

/// Queries a set that holds all there is to know.
pub(super) fn ask(
    set: &mut WorkingSet,
    caller: &Caller,
    query: &Query,
    now: Timestamp,
) -> Result<View, Refusal> {
    loop {
        match set.query(caller, query, now) {
            Ok(view) => return Ok(view),
            Err(Halt::Refused(refusal)) => return Err(refusal),
            Err(Halt::Needs(Lookup::Filed { key, span })) => set.supply(key, span, Vec::new()),
            Err(Halt::Needs(Lookup::Prefix { prefix, .. })) => set.supply_ids(&prefix, Vec::new()),
        }
    }
}
