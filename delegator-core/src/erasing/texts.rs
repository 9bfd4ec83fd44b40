//! Which strings of an event are texts, which can be erased. All the others are facts.
//!
//! Format 2 stores an entry's texts by their index here, so the list of a released variant never
//! changes. No match has a wildcard, so a new variant does not compile until it has its list.

use crate::{
    event::{Entry, Event, LaunchChange, RecordChange, SessionChange},
    model::{
        circumstance::Circumstance,
        erasure::Erasure,
        launch::Setting,
        moment::Moment,
        record::{Body, Reply},
    },
};

impl Event {
    /// Its texts, in their stored order: whatever an agent or a person wrote.
    ///
    /// The strings that are left out are facts, on which routing and recovery rest: names and labels,
    /// the provider's ids, and the paths of a session's folder, history, executable and config.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Record { change, .. } => of_record(change),
            Self::Session { change, .. } => of_session(change),
            Self::Launch { change, .. } => of_launch(change),
            Self::Posted(note) => vec![&mut note.text],
            Self::Captured { text, .. } => vec![text],
            Self::Happened { moment, .. } => of_moment(moment),
            Self::Erased(erasure) => vec![&mut erasure.reason],
            Self::Credential { .. } | Self::Rechained(_) => Vec::new(),
        }
    }
}

impl Erasure {
    /// Makes an entry read as it will once a store has carried this erasure out.
    pub fn apply_to(&self, entry: &mut Entry) {
        let places = self.texts_of(entry.seq);
        for (index, text) in (0..).zip(entry.event.texts_mut()) {
            if !text.is_empty() && places.iter().any(|place| place.index == index) {
                *text = Self::MARKER.into();
            }
        }
    }
}

fn of_record(change: &mut RecordChange) -> Vec<&mut String> {
    use RecordChange::*;
    match change {
        Opened(opening) => match &mut opening.body {
            Body::Request { native, context, .. } => {
                let mut texts = native.ask.texts_mut();
                texts.extend(context);
                texts
            }
            Body::Message(message) => vec![&mut message.text],
        },
        Replied(Reply::Answer(answer)) => answer.texts_mut(),
        Replied(Reply::Deny { reason: words }) | Moved(words) => Vec::from_iter(words),
        Observed { evidence, .. } => vec![&mut evidence.detail],
        Described(said) => said.iter_mut().flat_map(Circumstance::texts_mut).collect(),
        RepliedInTerminal(reply) => reply.texts_mut(),
        Replied(Reply::Decline | Reply::Allow { .. })
        | ReplyDropped
        | Claimed(_)
        | CancelRequested
        | Forwarded(_)
        | DeclinedByCancel
        | Doubted
        | PartRead(_)
        | EndsPlanMode
        | ByPerson(_) => Vec::new(),
    }
}

fn of_session(change: &mut SessionChange) -> Vec<&mut String> {
    use SessionChange::*;
    match change {
        Ended { ending, .. } => vec![&mut ending.detail],
        TurnEnded(end) => Vec::from_iter(&mut end.text),
        Retrying(words) | OnBranch(words) => Vec::from_iter(words),
        AskedInTerminal(text) | Titled(text) => vec![text],
        Departed(departure) => vec![&mut departure.text],
        Opened { .. }
        | Began(_)
        | Spawned(_)
        | Bound { .. }
        | Seen { .. }
        | Became(_)
        | InterruptRequested
        | Gap { .. }
        | Woken { .. }
        | Skipped { .. }
        | Reverted(_)
        | Announced(_)
        | LeftPlanMode
        | Dismissed { .. }
        | StopDisplaced
        | Terminal(_)
        | Switched { .. }
        | Attended
        | HandsOver => Vec::new(),
    }
}

fn of_launch(change: &mut LaunchChange) -> Vec<&mut String> {
    use LaunchChange::*;
    match change {
        Described(settings) => settings.iter_mut().filter_map(of_setting).collect(),
        Presented(_) | Granted(_) | Started | Used(_) | Revoked | HeldBy(_) => Vec::new(),
    }
}

fn of_setting(setting: &mut Setting) -> Option<&mut String> {
    match setting {
        Setting::Argument(text) | Setting::Prompt(text) => Some(text),
        Setting::Model(_) | Setting::Plan | Setting::Once => None,
    }
}

fn of_moment(moment: &mut Moment) -> Vec<&mut String> {
    match moment {
        Moment::Prompt(text) => vec![text],
        Moment::Action(call) => call.action.texts_mut(),
        Moment::Result { call, end, .. } => {
            let mut texts = call.action.texts_mut();
            texts.extend([&mut end.detail, &mut end.output]);
            texts
        }
    }
}
