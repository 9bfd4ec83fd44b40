//! What a running bridge prints.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread::JoinHandle,
};

use delegator_adapters::bridge::Notice;
use delegator_core::{
    Call, CallEnd, LaunchView, RecordView, SessionView, TurnEnd, limits::TEXT_BYTES_MAX,
};
use serde::Serialize;

use super::{Output, conversation::Conversation};

/// The agent's text that may wait for a slow reader. Past it, its text and actions alone are dropped, and counted.
const SAID_WAITING_BYTES_MAX: usize = 16 * 1024 * 1024;

/// One line of a bridge's output.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    Waiting {
        receipt: Box<LaunchView>,
    },
    Started {
        session: Box<SessionView>,
    },
    Ready,
    Record {
        record: Box<RecordView>,
    },
    Said {
        thread: Option<String>,
        text: String,
    },
    Working,
    Idle,
    TurnFailed {
        message: String,
    },
    Gap {
        bytes: u64,
    },
    Disconnected {
        message: String,
    },
    Reconnected,
    Dropped {
        count: usize,
    },
    Interrupting,
    Ended,
    // The rest are for people alone: a script that reads these lines expects no other kind.
    #[serde(skip)]
    Acted {
        call: Call,
        end: Option<CallEnd>,
    },
    #[serde(skip)]
    TurnEnded {
        end: TurnEnd,
    },
    #[serde(skip)]
    Retrying {
        why: String,
    },
    #[serde(skip)]
    Typed {
        text: String,
    },
    #[serde(skip)]
    Note {
        words: String,
    },
}

/// Prints on a thread of its own, so that a paused terminal holds up no delivery.
pub(crate) struct Printer {
    events: mpsc::Sender<Event>,
    waiting_bytes: Arc<AtomicUsize>,
    dropped: AtomicUsize,
    thread: JoinHandle<()>,
    is_for_people: bool,
}

impl Printer {
    pub(crate) fn start(out: Output, session: &SessionView, takes_typing: bool) -> Self {
        let ((events, to_print), waiting_bytes) =
            (mpsc::channel::<Event>(), Arc::<AtomicUsize>::default());
        let (mut conversation, waiting) =
            (Conversation::new(session, takes_typing), waiting_bytes.clone());
        let thread = std::thread::spawn(move || {
            for event in to_print {
                out.show(&event, |event| conversation.tell(event));
                waiting.fetch_sub(event.said_bytes(), Relaxed);
            }
        });
        Self {
            events,
            waiting_bytes,
            dropped: AtomicUsize::new(0),
            thread,
            is_for_people: !out.json,
        }
    }

    pub(crate) fn notice(&self, notice: Notice) {
        event(notice, self.is_for_people).into_iter().for_each(|event| self.print(event));
    }

    pub(crate) fn print(&self, event: Event) {
        let bytes = event.said_bytes();
        if bytes > 0 && self.waiting_bytes.load(Relaxed) > SAID_WAITING_BYTES_MAX {
            self.dropped.fetch_add(1, Relaxed);
            return;
        }
        if let count @ 1.. = self.dropped.swap(0, Relaxed) {
            let _ = self.events.send(Event::Dropped { count });
        }
        self.waiting_bytes.fetch_add(bytes, Relaxed);
        let _ = self.events.send(event);
    }

    pub(crate) fn finish(self) {
        drop(self.events);
        let _ = self.thread.join();
    }
}

impl Event {
    fn said_bytes(&self) -> usize {
        match self {
            Self::Said { text, .. } => text.len() + size_of::<Self>(),
            // Few are this long, and none is much longer.
            Self::Acted { .. } => TEXT_BYTES_MAX,
            _ => 0,
        }
    }
}

fn event(notice: Notice, is_for_people: bool) -> Option<Event> {
    Some(match notice {
        Notice::Ready => Event::Ready,
        Notice::Record(record) => Event::Record { record },
        Notice::Said { thread, text, .. } => Event::Said { thread, text },
        Notice::Working(true) => Event::Working,
        Notice::Working(false) => Event::Idle,
        Notice::TurnFailed(failure) => Event::TurnFailed { message: failure.to_string() },
        Notice::Gap(bytes) => Event::Gap { bytes },
        Notice::Disconnected(message) => Event::Disconnected { message },
        Notice::Reconnected => Event::Reconnected,
        _ if !is_for_people => return None,
        Notice::Acted { call, end, .. } => Event::Acted { call, end },
        Notice::TurnEnded(end) => Event::TurnEnded { end },
        Notice::Retrying(Some(why)) => Event::Retrying { why },
        _ => return None,
    })
}
