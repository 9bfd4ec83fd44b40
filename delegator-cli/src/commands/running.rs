//! A bridge in this process: starting it, typed lines, and Ctrl-C.

use std::pin::pin;

use delegator_adapters::{
    bridge::{BridgeError, Notice},
    start::{Candidate, Reviewed},
};

use delegator_core::SessionView;

use super::{
    signals::{Signal, Signals, TOLD_TO_LEAVE},
    typing::{self, Typed},
};
use crate::{
    app::{App, Hub},
    hints::Done,
    output::{
        Output,
        running::{Event, Printer},
    },
};

pub(super) async fn as_owner(app: &App, hub: &Hub, reviewed: Reviewed, takes_typing: bool) -> Done {
    let has_prompt = reviewed.config().prompt.is_some();
    let candidate = app.installation.approve(hub, reviewed).await?;
    let typed = takes_typing.then(Typed::start).flatten();
    bridge(app, hub, candidate, has_prompt, typed, Signals::catch()?).await
}

const NOTHING_TO_INTERRUPT: &str = "It has no turn to interrupt. Ctrl-C again ends the session.";

/// Starts a candidate that has its start signal, and bridges it until it ends. It fails if a signal
/// ends it with work undone.
pub(super) async fn bridge(
    app: &App,
    hub: &Hub,
    candidate: Candidate,
    has_prompt: bool,
    typed: Option<Typed>,
    mut signals: Signals,
) -> Done {
    let started = app.installation.start(hub, candidate).await?;
    let (handle, session) = (started.handle(), started.session().clone());
    let printer = Printer::start(app.out, &session, typed.is_some());
    printer.print(Event::Started { session: Box::new(session.clone()) });
    let mut sending = Box::pin(send_typed(hub, &session, typed, &printer));

    let (notices, mut noticed) = tokio::sync::mpsc::unbounded_channel();
    let mut running = pin!(started.run(move |notice| drop(notices.send(notice))));
    let mut interrupted = false;
    // A prompt is work from the start, before the agent has said that it is working.
    let mut has_work = has_prompt;
    let mut is_cut_short = false;
    let result = loop {
        tokio::select! {
            biased;
            Some(notice) = noticed.recv() => {
                interrupted &= notice != Notice::Working(true);
                match notice {
                    Notice::Working(is_working) => has_work = is_working,
                    Notice::TurnFailed(_) => has_work = false,
                    _ => {}
                }
                printer.notice(notice);
            }
            signal = signals.next() => if signal == Signal::CtrlC && !std::mem::replace(&mut interrupted, true) {
                printer.print(match has_work || app.out.json {
                    true => Event::Interrupting,
                    false => Event::Note { words: NOTHING_TO_INTERRUPT.into() },
                });
                handle.interrupt();
            } else {
                is_cut_short |= has_work;
                match signal {
                    Signal::CtrlC => handle.stop(),
                    Signal::Leave => handle.leave(TOLD_TO_LEAVE),
                }
            },
            () = &mut sending => {}
            result = &mut running => break result,
        }
    };
    drop(sending);
    std::iter::from_fn(|| noticed.try_recv().ok()).for_each(|notice| printer.notice(notice));
    if result.is_ok() {
        printer.print(Event::Ended);
    }
    printer.finish();
    result?;
    if is_cut_short { Err(BridgeError::CutShort.into()) } else { Ok(()) }
}

/// It never resolves.
async fn send_typed(hub: &Hub, session: &SessionView, mut typed: Option<Typed>, printer: &Printer) {
    while let Some(lines) = &mut typed
        && let Some(text) = lines.next().await
    {
        printer.print(Event::Typed { text: text.clone() });
        super::run::warn_of_slash_command(Output::new(false), &text);
        if let Some(words) = typing::send(hub, session, text).await {
            printer.print(Event::Note { words });
        }
    }
    if typed.is_some() {
        printer.print(Event::Note {
            words: "Typed lines are no longer read. Ctrl-C twice ends the session.".into(),
        });
    }
    std::future::pending().await
}
