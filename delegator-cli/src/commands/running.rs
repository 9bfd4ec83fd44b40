//! A bridge in this process: starting it, and Ctrl-C.

use std::pin::pin;

use delegator_adapters::{
    bridge::{BridgeError, Notice},
    start::{Candidate, Reviewed},
};

use super::signals::{Signal, Signals};
use crate::{
    app::{App, Hub},
    hints::Done,
    output::running::{Event, Printer},
};

pub(super) async fn as_owner(app: &App, hub: &Hub, reviewed: Reviewed) -> Done {
    let has_prompt = reviewed.config().prompt.is_some();
    let candidate = app.installation.approve(hub, reviewed).await?;
    bridge(app, hub, candidate, has_prompt, Signals::catch()?).await
}

/// Starts a candidate that has its start signal, and bridges it until it ends. It fails if a signal
/// ends it with work undone.
pub(super) async fn bridge(
    app: &App,
    hub: &Hub,
    candidate: Candidate,
    has_prompt: bool,
    mut signals: Signals,
) -> Done {
    let started = app.installation.start(hub, candidate).await?;
    let (handle, printer) = (started.handle(), Printer::start(app.out, started.session()));
    printer.print(Event::Started { session: Box::new(started.session().clone()) });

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
                printer.print(Event::Interrupting);
                handle.interrupt();
            } else {
                is_cut_short |= has_work;
                handle.stop();
            },
            result = &mut running => break result,
        }
    };
    std::iter::from_fn(|| noticed.try_recv().ok()).for_each(|notice| printer.notice(notice));
    if result.is_ok() {
        printer.print(Event::Ended);
    }
    printer.finish();
    result?;
    if is_cut_short { Err(BridgeError::CutShort.into()) } else { Ok(()) }
}
