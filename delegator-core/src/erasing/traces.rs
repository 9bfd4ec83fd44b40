//! The copies that one record leaves elsewhere in the log: in the message that forwards it, in its
//! action on the timeline, and wherever its agent repeats what its owner told it.

use std::collections::{HashMap, HashSet};

use super::sought::Sought;
use crate::{
    event::{Entry, Event, RecordChange},
    id::{RecordId, SessionId},
    model::{
        erasure::Erasure,
        message::Party,
        moment::{Call, Moment, Ruling},
        permission::Action,
        question::{Answer, Question},
        record::{Ask, Body, Opening, Reply},
        terminal::TerminalReply,
    },
};

/// The owner's words are looked for from this length. Shorter ones, such as `yes`, are anywhere.
const WORDS_BYTES_MIN: usize = 6;
/// Single words that are looked for, of one text. Each is sought in all that its session holds.
const WORDS_MAX: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Traces {
    /// The record, and the messages that pass it on.
    records: HashSet<RecordId>,
    session: Option<SessionId>,
    question: Option<Question>,
    /// Its action, while the record is open.
    action: Option<Action>,
    /// The provider's ids for its action.
    calls: HashSet<String>,
    owners_words: Sought,
    /// Each action that has no result yet. A permission comes after the start of its action.
    started: HashMap<(SessionId, String), Entry>,
}

/// How much of an entry is a copy.
pub(super) enum Copied<'a> {
    Whole,
    /// Its texts that hold these words.
    Quoting(&'a Sought),
    No,
}

impl Traces {
    pub(super) fn of(record: RecordId) -> Self {
        let (session, question, action, calls, owners_words, started) = Default::default();
        Self { records: [record].into(), session, question, action, calls, owners_words, started }
    }

    /// Judges the next entry, which belongs to this session. Any earlier entry that it shows to be a
    /// copy is added to `earlier`.
    pub(super) fn follow(
        &mut self,
        entry: &Entry,
        session: Option<SessionId>,
        earlier: &mut Vec<Entry>,
    ) -> Copied<'_> {
        let is_whole = match &entry.event {
            Event::Record { id, change, step } => {
                let is_own = self.is_own(*id, change);
                if is_own {
                    self.session = self.session.or(session);
                    self.learn(change, earlier);
                    self.action.take_if(|_| step.is_some_and(|step| !step.open));
                }
                is_own
            }
            Event::Happened { session, moment } => {
                self.is_its_action(entry, *session, moment, earlier)
            }
            _ => false,
        };
        match is_whole {
            true => Copied::Whole,
            false if session.is_some() && session == self.session && !is_owners(entry) => {
                Copied::Quoting(&self.owners_words)
            }
            false => Copied::No,
        }
    }

    fn is_own(&mut self, id: RecordId, change: &RecordChange) -> bool {
        if let RecordChange::Opened(opening) = change
            && let Body::Message(message) = &opening.body
            && message.forwards.is_some_and(|source| self.records.contains(&source))
        {
            self.records.insert(id);
        }
        self.records.contains(&id)
    }

    fn learn(&mut self, change: &RecordChange, earlier: &mut Vec<Entry>) {
        match change {
            RecordChange::Opened(opening) => self.learn_opening(opening, earlier),
            RecordChange::Replied(Reply::Answer(answer))
            | RecordChange::RepliedInTerminal(TerminalReply::Answer(answer)) => {
                self.learn_answer(answer)
            }
            RecordChange::Replied(Reply::Deny { reason: Some(reason) })
            | RecordChange::RepliedInTerminal(TerminalReply::Deny { reason: Some(reason) }) => {
                self.learn_words(reason)
            }
            _ => {}
        }
    }

    fn learn_opening(&mut self, opening: &Opening, earlier: &mut Vec<Entry>) {
        match &opening.body {
            Body::Message(message) if message.forwards.is_none() => self.learn_words(&message.text),
            Body::Message(_) => {}
            Body::Request { native, .. } => match &native.ask {
                Ask::Question(question) => self.question = Some(question.clone()),
                Ask::Permission(permission) => {
                    self.action = Some(permission.action.clone());
                    for ((session, id), start) in &self.started {
                        if let Event::Happened { moment, .. } = &start.event
                            && let Moment::Action(call) = &**moment
                            && self.is_same_action(*session, call)
                        {
                            self.calls.insert(id.clone());
                            earlier.push(start.clone());
                        }
                    }
                }
                Ask::Unsupported { .. } => {}
            },
        }
    }

    /// An option is the agent's own word, which it may use for other reasons.
    fn learn_answer(&mut self, answer: &Answer) {
        let fields = self.question.clone().map(|question| question.fields).unwrap_or_default();
        for (field, given) in fields.iter().zip(&answer.0) {
            field.typed(given).for_each(|words| self.learn_words(words));
        }
    }

    /// Of single words, only those with both letters and digits count, as most secrets have. An agent
    /// would use any other for its own reasons.
    fn learn_words(&mut self, typed: &str) {
        let words = typed
            .split_whitespace()
            .map(|word| word.trim_matches(|end: char| !end.is_alphanumeric()));
        let is_unusual =
            |word: &&str| word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
        for sought in [typed.trim()].into_iter().chain(words.filter(is_unusual).take(WORDS_MAX)) {
            if sought.len() >= WORDS_BYTES_MIN
                && ![Answer::SECRET, Erasure::MARKER].contains(&sought)
            {
                self.owners_words.add(sought);
            }
        }
    }

    fn is_its_action(
        &mut self,
        entry: &Entry,
        session: SessionId,
        moment: &Moment,
        earlier: &mut Vec<Entry>,
    ) -> bool {
        let (call, ruled_by) = match moment {
            Moment::Prompt(_) => return false,
            Moment::Action(call) => {
                self.started.insert((session, call.id.clone()), entry.clone());
                if self.is_same_action(session, call) {
                    self.calls.insert(call.id.clone());
                }
                return self.session == Some(session) && self.calls.contains(&call.id);
            }
            Moment::Result { call, ruling: Ruling::Person { record, .. }, .. } => {
                (call, Some(*record))
            }
            Moment::Result { call, ruling: Ruling::Terminal { record, .. }, .. } => (call, *record),
            Moment::Result { call, .. } => (call, None),
        };
        let start = self.started.remove(&(session, call.id.clone()));
        let is_known = self.session == Some(session) && self.calls.remove(&call.id);
        let is_ruled = ruled_by.is_some_and(|record| self.records.contains(&record));
        earlier.extend(start.filter(|_| is_ruled && !is_known));
        is_known || is_ruled
    }

    fn is_same_action(&self, session: SessionId, call: &Call) -> bool {
        self.session == Some(session) && self.action.as_ref().is_some_and(|asked| call.does(asked))
    }
}

/// The owner's other replies and messages are no copies, even if they say the same.
fn is_owners(entry: &Entry) -> bool {
    match &entry.event {
        Event::Record { change: RecordChange::Opened(opening), .. } => {
            matches!(&opening.body, Body::Message(message) if message.from == Party::Owner)
        }
        Event::Record { change, .. } => {
            matches!(change, RecordChange::Replied(_) | RecordChange::RepliedInTerminal(_))
        }
        _ => false,
    }
}
