//! Lines that are typed at a foreground `run`, and go to its agent as messages.

use std::io::{self, BufRead, IsTerminal};

use delegator_core::{FieldKind, InboxItem, Listed, Listing, Query, SessionView, Stage};
use tokio::sync::mpsc;

use crate::{
    app::Hub,
    hints::Failure,
    output::{record, text},
};

/// A terminal cuts a longer line, with no sign of it.
const LINE_BYTES_MAX: usize = if cfg!(target_os = "macos") { 1023 } else { 4095 };

/// What was typed, or pasted at once.
pub(super) struct Typed(mpsc::Receiver<String>);

impl Typed {
    /// None without a terminal, where standard input may well be a script's own.
    pub(super) fn start() -> Option<Self> {
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return None;
        }
        let (typed, receiver) = mpsc::channel(1);
        std::thread::spawn(move || {
            while let Some(text) = read() {
                if !text.trim().is_empty() && typed.blocking_send(text).is_err() {
                    return;
                }
            }
        });
        Some(Self(receiver))
    }

    pub(super) async fn next(&mut self) -> Option<String> {
        self.0.recv().await
    }
}

/// A line, and those that came with it. None once the terminal is gone, or has been given Ctrl-D.
fn read() -> Option<String> {
    let mut bytes = Vec::new();
    terminal::await_line();
    loop {
        if io::stdin().lock().read_until(b'\n', &mut bytes).ok()? == 0 {
            return None;
        }
        if !terminal::has_another_line() {
            return Some(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).into());
        }
    }
}

/// Sends a typed line, and gives whatever its typist must be told.
pub(super) async fn send(hub: &Hub, session: &SessionView, typed: String) -> Option<String> {
    if typed.lines().any(|line| line.len() >= LINE_BYTES_MAX) {
        return Some("Not sent: the terminal cut that line short. `delegator messages send --wake` takes a longer one.".into());
    }
    let mut own = Listing::of(Listed::Inbox);
    own.session = Some(session.id);
    let inbox: Vec<InboxItem> = hub.read(Query::List(own)).await.unwrap_or_default();
    let pending = inbox.iter().filter_map(|item| match item {
        InboxItem::Record(asked) if asked.stage == Stage::Pending => Some(asked),
        _ => None,
    });
    let mut note = None;
    for asked in pending {
        let (id, next) = (asked.id.0.short(), record::next(asked).unwrap_or_default());
        let mut fields = asked.question.iter().flat_map(|question| &question.form.fields);
        if fields.any(|field| field.kind == FieldKind::Secret) {
            return Some(format!(
                "Not sent: question {id} asks for a secret, and the log keeps a message in clear. Next: {next}"
            ));
        }
        note = Some(format!(
            "That is saved as a message, and is no reply to {} {id}. Next: {next}",
            asked.kind
        ));
    }
    match hub.wake(session, typed).await.map_err(Failure::from) {
        Ok(_) => note,
        Err(Failure(problem)) => {
            Some(text::line(&format!("Your message: {}. {}", problem.message, problem.hint)))
        }
    }
}

#[cfg(unix)]
mod terminal {
    use std::{io, thread::sleep, time::Duration};

    use rustix::{
        event::{PollFd, PollFlags, Timespec, poll},
        process::getpgrp,
        termios::tcgetpgrp,
    };

    /// The lines of one paste come closer together than this.
    const PASTE_PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 30_000_000 };

    /// A job that reads its terminal from the background is stopped, and its agent's answers with it.
    pub(super) fn await_line() {
        while !is_readable(None) || tcgetpgrp(io::stdin()).is_ok_and(|group| group != getpgrp()) {
            sleep(Duration::from_millis(200));
        }
    }

    pub(super) fn has_another_line() -> bool {
        is_readable(Some(&PASTE_PAUSE))
    }

    fn is_readable(wait: Option<&Timespec>) -> bool {
        poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], wait).is_ok_and(|ready| ready > 0)
    }
}

#[cfg(not(unix))]
mod terminal {
    pub(super) fn await_line() {}

    pub(super) fn has_another_line() -> bool {
        false
    }
}
