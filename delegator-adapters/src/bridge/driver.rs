//! The I/O around a relay. Reading never waits for a write, nor either for a ledger that is out of reach.

use std::{path::Path, pin::pin, sync::Arc, time::Duration};

use delegator_core::{Evidence, Fact, Outcome, Query, Record, RecordId, SessionView};
use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, Fuse, FusedFuture},
};
use tokio::{
    select,
    sync::{mpsc, watch},
    time::{Instant, sleep, sleep_until},
};

use super::{
    Bridge, HistoryReader,
    error::BridgeError,
    handle::Control,
    lines::Line,
    notice::Notice,
    recovery,
    relay::{Effect, Job},
    wiring::{WRITES_WAITING_MAX, Wiring},
    work::{longer, watch_work},
};
use crate::{
    link::{Link, LinkError, mint},
    os::git,
    provider::Failure,
};

const HANDSHAKE_WAIT: Duration = Duration::from_secs(120);
/// How long an interrupted agent has to stop its commands before its input closes.
const INTERRUPT_WAIT: Duration = Duration::from_millis(400);
/// How long to read on after the process is gone, in case something else holds its output open.
const DRAIN_WAIT: Duration = Duration::from_millis(500);
/// How long to keep trying to record the end, after the last thing that was recorded.
const RECORD_WAIT: Duration = Duration::from_secs(30);
/// A provider saves its history a moment after its turn ends.
const HISTORY_TRIES: u32 = 20;
const HISTORY_PAUSE: Duration = Duration::from_millis(50);

enum Finished {
    Sent(Box<Outcome>),
    HistoryRead(Vec<Evidence>),
}

/// How far the driver has come in shutting down. Most steps give up at a deadline.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shutdown {
    NotBegun,
    Interrupting,
    Ending,
    Draining,
    Recording,
}

pub(super) async fn run(
    bridge: Bridge,
    wiring: Wiring<'_>,
    end_agent: impl Future<Output = String> + Send,
) -> Result<(), BridgeError> {
    let Bridge { lease, mut relay, history, mut notify, controls: (_keep_open, mut controls) } =
        bridge;
    let (frames, waiting) = mpsc::channel(WRITES_WAITING_MAX);
    let mut frames = Some(frames);
    let (mut lines, mut last_key) = (Some(wiring.lines), wiring.last_key);
    let mut writer = (wiring.carry)(waiting).fuse();
    let mut end_agent = pin!(end_agent);
    let witness = watch::Sender::new(None);
    let mut work = pin!(watch_work(lease.link.clone(), witness.subscribe()));
    let mut job: Fuse<BoxFuture<'static, _>> = Fuse::terminated();
    let mut shutdown = Shutdown::NotBegun;
    let mut deadline = Instant::now() + HANDSHAKE_WAIT;
    // How long to wait before trying a job again, and why the ledger is out of reach, if it is.
    let mut pause = Duration::ZERO;
    let mut outage = None;
    let mut exit = String::new();

    relay.open();
    loop {
        if shutdown == Shutdown::Draining && lines.is_none() {
            relay.exited(std::mem::take(&mut exit));
            shutdown = Shutdown::Recording;
            deadline = Instant::now() + RECORD_WAIT;
        }
        let mut is_not_reading = false;
        for effect in relay.take_effects() {
            match effect {
                Effect::Write(frame) => {
                    is_not_reading |=
                        frames.as_ref().is_some_and(|frames| frames.try_send(frame).is_err())
                }
                Effect::Notice(notice) => {
                    // The agent may have changed its branch.
                    if matches!(
                        notice,
                        Notice::Ready | Notice::TurnEnded(_) | Notice::Acted { end: Some(_), .. }
                    ) {
                        relay.on_branch(git::branch(Path::new(&lease.session.profile.folder)));
                    }
                    notify(notice);
                }
                Effect::Stop => {
                    shutdown = Shutdown::Interrupting;
                    deadline = Instant::now() + INTERRUPT_WAIT;
                }
            }
        }
        if is_not_reading && shutdown == Shutdown::NotBegun {
            relay.agent_left();
            continue;
        }
        if shutdown == Shutdown::Interrupting
            && (!relay.is_working() || lines.is_none() || Instant::now() >= deadline)
        {
            shutdown = Shutdown::Ending;
            frames = None;
        }
        if let Some(result) = relay.result() {
            return result;
        }
        if let Some(next) = relay.job().filter(|_| job.is_terminated()) {
            job = perform(lease.link.clone(), next.clone(), history.clone(), pause).boxed().fuse();
        }

        witness.send_replace(relay.witness);
        // An agent that outruns a healthy ledger is made to wait. It never waits for an absent one.
        let holds_back = relay.is_behind() && outage.is_none() && shutdown == Shutdown::NotBegun;
        let has_deadline =
            (shutdown == Shutdown::NotBegun && relay.awaits_handshake() && outage.is_none())
                || !matches!(shutdown, Shutdown::NotBegun | Shutdown::Ending);
        // Set if this pass learns whether the ledger is in reach: to the error if it is not.
        let mut trouble = None;
        select! {
            () = &mut writer, if !writer.is_terminated() => {}
            Some(control) = controls.recv() => match control {
                Control::Interrupt => relay.interrupt(),
                Control::Stop => relay.end(),
                Control::Leave(why) => relay.leave(why),
                Control::AgentLeft => relay.agent_left(),
            },
            line = async { lines.as_mut()?.next().await }, if lines.is_some() && !holds_back => match line {
                Some(Line::Frame(frame)) => {
                    if relay.has_terminal() && let Some(at) = last_key() {
                        relay.typed_at(at);
                    }
                    relay.frame(&frame, mint::now());
                }
                Some(Line::TooLong(bytes)) => relay.gap(bytes),
                None => {
                    lines = None;
                    relay.agent_left();
                }
            },
            result = &mut job, if !job.is_terminated() => {
                trouble = Some(result.as_ref().err().filter(|error| error.is_transient()).cloned());
                pause = if matches!(trouble, Some(Some(_))) { longer(pause) } else { Duration::ZERO };
                if shutdown == Shutdown::Recording && pause.is_zero() {
                    deadline = Instant::now() + RECORD_WAIT;
                }
                match result {
                    Err(error) if error.is_transient() => {}
                    Ok(Finished::HistoryRead(findings)) => relay.history_read(findings),
                    Ok(Finished::Sent(outcome)) => relay.job_done(Ok(*outcome)),
                    Err(error) => relay.job_done(Err(error)),
                }
            }
            Some(result) = work.next(), if shutdown == Shutdown::NotBegun => match result {
                Ok(work) => {
                    trouble = pause.is_zero().then_some(None);
                    relay.work(work);
                }
                Err(error) if error.is_transient() => trouble = Some(Some(error)),
                Err(LinkError::Refused(refusal)) => relay.stop(Some(refusal.into())),
                Err(error) => relay.stop(Some(Failure::Other(error.to_string()).into())),
            },
            how = &mut end_agent, if shutdown == Shutdown::Ending => {
                exit = how;
                shutdown = Shutdown::Draining;
                deadline = Instant::now() + DRAIN_WAIT;
            }
            () = sleep_until(deadline), if has_deadline => match shutdown {
                Shutdown::NotBegun => relay.stop(Some(Failure::Other("the agent did not finish its handshake in two minutes".into()).into())),
                Shutdown::Draining => lines = None,
                Shutdown::Recording => return Err(BridgeError::Unrecorded(outage.unwrap_or(LinkError::Unknown("no reply came".into())))),
                Shutdown::Interrupting | Shutdown::Ending => {}
            },
        }
        if let Some(trouble) = trouble {
            match (&outage, &trouble) {
                (None, Some(error)) => notify(Notice::Disconnected(error.to_string())),
                (Some(_), None) => {
                    notify(Notice::Reconnected);
                    if shutdown == Shutdown::NotBegun {
                        deadline = Instant::now() + HANDSHAKE_WAIT;
                    }
                }
                _ => {}
            }
            outage = trouble;
        }
    }
}

async fn perform(
    link: Arc<dyn Link>,
    job: Job,
    history: Option<HistoryReader>,
    pause: Duration,
) -> Result<Finished, LinkError> {
    if !pause.is_zero() {
        sleep(pause).await;
    }
    match (job, history) {
        (Job::Send(request), _) => Ok(Finished::Sent(Box::new(link.execute(request).await?))),
        (Job::ReadHistory { .. }, None) => Ok(Finished::HistoryRead(Vec::new())),
        (Job::ReadHistory { record, .. }, Some(history)) => {
            match read_history(link, record, history).await {
                Err(error) if error.is_transient() => Err(error),
                findings => Ok(Finished::HistoryRead(findings.unwrap_or_default())),
            }
        }
    }
}

async fn read_history(
    link: Arc<dyn Link>,
    id: RecordId,
    history: HistoryReader,
) -> Result<Vec<Evidence>, LinkError> {
    let record: Record = link.read(Query::Trail { id }).await?;
    let session: SessionView = recovery::session_of(&link, &record).await?;
    let Some(native) = session.native else { return Ok(Vec::new()) };
    let read = move || {
        let mut findings = Vec::new();
        for _ in 0..HISTORY_TRIES {
            findings = history(&record, native.clone(), session.history.clone());
            if findings
                .iter()
                .any(|finding| !matches!(finding.fact, Fact::Absent | Fact::Inconclusive))
            {
                break;
            }
            std::thread::sleep(HISTORY_PAUSE);
        }
        recovery::discounted(&record, findings)
    };
    Ok(tokio::task::spawn_blocking(read).await.unwrap_or_default())
}
