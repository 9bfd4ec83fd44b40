//! A second opinion on a log. It shares no code with deciding, judging or applying, so that one
//! mistake cannot hide in both.

mod authority;
mod erasures;
mod evidence;
mod people;
mod records;
mod rule;
mod sessions;
mod stops;
mod terminal;

use std::{collections::HashSet, mem};

pub use self::rule::{Rule, Violation};
use self::{
    authority::Authority, erasures::Erasures, people::People, records::Records, sessions::Sessions,
    stops::Stops,
};
use crate::{
    event::{Entry, Event, RecordChange},
    id::{Id, RecordId},
    model::authority::Scope,
};

/// A reused request id is found if the two uses are at most this many ids apart.
const REQUESTS_KEPT: usize = 1 << 15;

/// Judges a log against each [`Rule`], entry by entry, from its first.
///
/// It finds what a log can show. It cannot see what an agent was sent, or when a disk was synced.
/// It keeps 16 bytes for each closed record, and the latest 32,768 request ids; a message saved
/// twice is found at any distance.
///
/// ```
/// use delegator_core::{Caller, Checker, Command, Rule, State, Timestamp};
///
/// let post = Command::Post { project: "shop".parse()?, task: None, text: "Hello".into() };
/// let decision = State::default().decide(&Caller::host("me"), &post.into(), Timestamp::from_millis(0))?;
/// let entry = &decision.entries()[0];
///
/// let mut checker = Checker::default();
/// checker.check(entry)?;
/// assert_eq!(checker.check(entry).unwrap_err().rule, Rule::R12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    head: u64,
    requests: [HashSet<Id>; 2],
    authority: Authority,
    people: People,
    sessions: Sessions,
    records: Records,
    stops: Stops,
    erasures: Erasures,
}

/// A rule and what is wrong, before it is tied to an entry.
type Checked<T = ()> = Result<T, (Rule, &'static str)>;

fn ensure(holds: bool, rule: Rule, words: &'static str) -> Checked {
    if holds { Ok(()) } else { Err((rule, words)) }
}

impl Checker {
    /// Judges the next entry.
    ///
    /// # Errors
    ///
    /// The first rule that it breaks. Later violations may only be consequences of that one.
    pub fn check(&mut self, entry: &Entry) -> Result<(), Violation> {
        self.judge(entry).map_err(|(rule, words)| Violation {
            rule,
            seq: entry.seq,
            words: match entry.event.subject() {
                Some(id) => format!("{words} ({})", id.short()),
                None => words.into(),
            },
        })
    }

    fn judge(&mut self, entry: &Entry) -> Checked {
        let follows = mem::replace(&mut self.head, entry.seq).checked_add(1) == Some(entry.seq);
        ensure(follows, Rule::R12, "it does not follow the entry before it")?;
        if let Some(request) = entry.request {
            self.note_request(request)?;
        }
        if !matches!(entry.event, Event::Record { change: RecordChange::Moved(_), .. }) {
            self.sessions.finish_ending()?;
        }
        self.authority.finish_issuing(&entry.event)?;
        let author = self.authority.author(entry)?;
        self.people.check(&author, entry)?;
        match &entry.event {
            Event::Record { id, change, step } => {
                self.records.check(&mut self.sessions, &author, *id, change, *step)
            }
            Event::Session { id, change } => self.sessions.check(&author, *id, change),
            Event::Launch { id, change } => {
                self.sessions.check_launch(&author, entry.at, *id, change)
            }
            Event::Credential { id, change } => {
                self.authority.check(&self.sessions, &author, entry.at, *id, change)
            }
            Event::Posted(note) => {
                author.needs(Scope::Message)?;
                author.works_in(&note.project)?;
                author.is(&note.from)
            }
            Event::Captured { session, .. } | Event::Happened { session, .. } => {
                author.needs(Scope::History)?;
                author.works_in(self.sessions.project_of(*session)?)?;
                author.acts_for(*session)
            }
            Event::Erased(erasure) => self.erasures.check(&author, entry.seq, erasure),
            Event::Rechained(_) => author.needs(Scope::Owner).and(author.covers(None)),
        }?;
        self.erasures.follow(entry, |id| self.records.is_open(RecordId(id)));
        self.stops.check(entry)
    }

    fn note_request(&mut self, request: Id) -> Checked {
        let [newer, older] = &mut self.requests;
        if newer.len() == REQUESTS_KEPT {
            mem::swap(newer, older);
            newer.clear();
        }
        let is_new = !older.contains(&request) && newer.insert(request);
        ensure(is_new, Rule::R10, "its request id had already been carried out")
    }
}
