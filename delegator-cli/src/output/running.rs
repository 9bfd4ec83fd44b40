//! What a running bridge prints.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread::JoinHandle,
};

use console::style;
use delegator_adapters::bridge::Notice;
use delegator_core::{LaunchView, RecordView, SessionView, Stage};
use serde::Serialize;

use super::{Output, launch, record, text};

/// The agent's text that may wait for a slow reader. Past it, its text alone is dropped, and counted.
const SAID_WAITING_BYTES_MAX: usize = 16 * 1024 * 1024;

/// One line of a bridge's output.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    Waiting { receipt: Box<LaunchView> },
    Started { session: Box<SessionView> },
    Ready,
    Record { record: Box<RecordView> },
    Said { thread: Option<String>, text: String },
    Working,
    Idle,
    TurnFailed { message: String },
    Gap { bytes: u64 },
    Disconnected { message: String },
    Reconnected,
    Dropped { count: usize },
    Interrupting,
    Ended,
}

/// Prints on a thread of its own, so that a paused terminal holds up no delivery.
pub(crate) struct Printer {
    events: mpsc::Sender<Event>,
    waiting_bytes: Arc<AtomicUsize>,
    dropped: AtomicUsize,
    thread: JoinHandle<()>,
}

impl Printer {
    pub(crate) fn start(out: Output, session: &SessionView) -> Self {
        let ((events, to_print), waiting_bytes) =
            (mpsc::channel::<Event>(), Arc::<AtomicUsize>::default());
        let (id, waiting) = (session.id.0.short(), waiting_bytes.clone());
        let thread = std::thread::spawn(move || {
            for event in to_print {
                out.show(&event, |event| describe(event, &id));
                waiting.fetch_sub(event.said_bytes(), Relaxed);
            }
        });
        Self { events, waiting_bytes, dropped: AtomicUsize::new(0), thread }
    }

    pub(crate) fn notice(&self, notice: Notice) {
        event(notice).into_iter().for_each(|event| self.print(event));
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
        if let Self::Said { text, .. } = self { text.len() + size_of::<Self>() } else { 0 }
    }
}

fn event(notice: Notice) -> Option<Event> {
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
        _ => return None,
    })
}

pub(crate) fn describe(event: &Event, id: &str) -> String {
    match event {
        Event::Waiting { receipt } => launch::full(receipt),
        Event::Started { session } => {
            let (profile, generation) = (&session.profile, text::or_dash(session.generation));
            let place = text::line(&format!(
                "{}, generation {generation}, project {}, in {}",
                profile.provider, profile.project, profile.folder
            ));
            let write = text::command(format!(
                "messages send --project {} --to {} --wake TEXT",
                text::word(&profile.project),
                text::word(&session.name)
            ));
            format!("Session {} ({place})\nTo write to it: {write}", style(&session.name).bold())
        }
        Event::Record { record } => {
            let mut line =
                format!("{} {}: {}", record.kind, record.id.0.short(), record::stage(record.stage));
            match (&record.permission, record.stage) {
                // Whole, because the next line offers to allow it.
                (Some(permission), Stage::Pending) => {
                    line += &format!("\n{}", super::permission::request(permission))
                }
                (_, Stage::Pending | Stage::Refused) => {
                    line += &format!("\n{}", text::quoted(&record::summary(record)))
                }
                _ => line += &format!("\n{}", record::outcome(record)),
            }
            format!("{}\n{}", line.trim_end(), record::advice(record))
        }
        Event::Said { thread: None, text } => text::quoted(text),
        Event::Said { thread: Some(_), text } => {
            format!("A sub-agent says:\n{}", text::quoted(text))
        }
        Event::Ready | Event::Working => String::new(),
        Event::Idle => style("The turn has ended.").dim().to_string(),
        Event::TurnFailed { message } => {
            format!("{} {}", style("The turn failed:").red(), text::line(message))
        }
        Event::Gap { bytes } => format!(
            "Skipped a line of {bytes} bytes from the agent, too long to read. The gap is recorded."
        ),
        Event::Disconnected { message } => format!(
            "The hub is out of reach ({}). The agent is kept, and its requests wait.",
            text::line(message)
        ),
        Event::Dropped { count } => format!(
            "{count} of its replies came too fast to print. `sessions log {id}` has those captured."
        ),
        Event::Reconnected => "The hub is back.".into(),
        Event::Interrupting => "\nInterrupting the turn. Ctrl-C again ends the session.".into(),
        Event::Ended => {
            style(format!("The session has ended. `--resume {id}` continues it.")).dim().to_string()
        }
    }
}
