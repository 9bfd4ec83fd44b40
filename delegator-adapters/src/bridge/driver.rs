//! The I/O around a relay. Reading never waits for a write, nor either for the ledger.

use std::{pin::pin, sync::Arc, time::Duration};

use delegator_core::{Evidence, Fact, Outcome, Query, Record, RecordId, SessionView, Work};
use futures::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, Fuse, FusedFuture},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    select,
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Bridge, BridgeError, Control, HistoryReader, Notice,
    lines::{Line, Lines},
    relay::{Effect, Errand},
};
use crate::{Link, LinkError, link::typed, mint, provider::Failure};

const HANDSHAKE_WAIT: Duration = Duration::from_secs(120);
/// How long an interrupted agent has to stop its commands before its input closes.
const INTERRUPT_WAIT: Duration = Duration::from_millis(400);
/// How long to read on after the process is gone, in case something else holds its output open.
const DRAIN_WAIT: Duration = Duration::from_millis(500);
/// How long to keep trying to record the end.
const RECORD_WAIT: Duration = Duration::from_secs(30);
const RETRY_FIRST: Duration = Duration::from_millis(20);
const RETRY_LONGEST: Duration = Duration::from_secs(1);
/// A provider saves its history a moment after its turn ends.
const HISTORY_TRIES: u32 = 20;
const HISTORY_PAUSE: Duration = Duration::from_millis(50);
/// Frames that may wait for an agent that does not read. Past it, the agent is stopped.
const WRITES_WAITING_MAX: usize = 4096;

enum Finished {
    Sent(Box<Outcome>),
    Consulted(Vec<Evidence>),
}

/// What the driver is waiting for, and gives up on at a deadline.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Running,
    Interrupting,
    Ending,
    Draining,
    Recording,
}

pub(super) async fn run(
    bridge: Bridge,
    output: impl AsyncRead + Unpin + Send,
    input: impl AsyncWrite + Unpin + Send,
    end_agent: impl Future<Output = String> + Send,
) -> Result<(), BridgeError> {
    let Bridge { lease, mut relay, history, mut notify, controls: (_keep_open, mut controls) } =
        bridge;
    let (frames, waiting) = mpsc::channel(WRITES_WAITING_MAX);
    let mut frames = Some(frames);
    let mut lines = Some(Lines::new(output));
    let mut writer = pin!(write_frames(input, waiting).fuse());
    let mut end_agent = pin!(end_agent);
    let mut work = pin!(watch_work(lease.link.clone()));
    let mut errand: Fuse<BoxFuture<'static, _>> = Fuse::terminated();
    let (mut step, mut deadline) = (Step::Running, Instant::now() + HANDSHAKE_WAIT);
    let (mut pause, mut outage, mut exit) = (Duration::ZERO, None, String::new());

    relay.open();
    loop {
        if step == Step::Draining && lines.is_none() {
            relay.exited(std::mem::take(&mut exit));
            (step, deadline) = (Step::Recording, Instant::now() + RECORD_WAIT);
        }
        let mut jammed = false;
        for effect in relay.take_effects() {
            match effect {
                Effect::Write(frame) => {
                    jammed |= frames.as_ref().is_some_and(|frames| frames.try_send(frame).is_err())
                }
                Effect::Notice(notice) => notify(notice),
                Effect::Stop => {
                    (step, deadline) = (Step::Interrupting, Instant::now() + INTERRUPT_WAIT)
                }
            }
        }
        if jammed && step == Step::Running {
            relay.agent_left();
            continue;
        }
        if step == Step::Interrupting
            && (!relay.is_working() || lines.is_none() || Instant::now() >= deadline)
        {
            (step, frames) = (Step::Ending, None);
        }
        if let Some(result) = relay.result() {
            return result;
        }
        if let Some(next) = relay.errand().filter(|_| errand.is_terminated()) {
            errand =
                perform(lease.link.clone(), next.clone(), history.clone(), pause).boxed().fuse();
        }

        let has_deadline = (step == Step::Running && relay.is_binding() && outage.is_none())
            || !matches!(step, Step::Running | Step::Ending);
        let mut trouble = None;
        select! {
            () = &mut writer, if !writer.is_terminated() => {}
            Some(control) = controls.recv() => match control {
                Control::Interrupt => relay.interrupt(),
                Control::Stop => relay.end(),
                Control::AgentLeft => relay.agent_left(),
            },
            line = async { lines.as_mut()?.next().await }, if lines.is_some() => match line {
                Some(Line::Frame(frame)) => relay.frame(&frame, mint::now()),
                Some(Line::TooLong(bytes)) => relay.gap(bytes),
                None => {
                    lines = None;
                    relay.agent_left();
                }
            },
            result = &mut errand, if !errand.is_terminated() => {
                trouble = Some(result.as_ref().err().filter(|error| error.is_passing()).cloned());
                pause = if matches!(trouble, Some(Some(_))) { longer(pause) } else { Duration::ZERO };
                match result {
                    Err(error) if error.is_passing() => {}
                    Ok(Finished::Consulted(findings)) => relay.consulted(findings),
                    Ok(Finished::Sent(outcome)) => relay.settled(Ok(*outcome)),
                    Err(error) => relay.settled(Err(error)),
                }
            }
            Some(result) = work.next(), if step == Step::Running => match result {
                Ok(work) => {
                    trouble = pause.is_zero().then_some(None);
                    relay.work(work);
                }
                Err(error) if error.is_passing() => trouble = Some(Some(error)),
                Err(LinkError::Refused(refusal)) => relay.stop(Some(refusal.into())),
                Err(error) => relay.stop(Some(Failure::Other(error.to_string()).into())),
            },
            how = &mut end_agent, if step == Step::Ending => (exit, step, deadline) = (how, Step::Draining, Instant::now() + DRAIN_WAIT),
            () = sleep_until(deadline), if has_deadline => match step {
                Step::Running => relay.stop(Some(Failure::Other("the agent did not finish its handshake in two minutes".into()).into())),
                Step::Draining => lines = None,
                Step::Recording => return Err(BridgeError::Unrecorded(outage.unwrap_or(LinkError::Unknown("no reply came".into())))),
                Step::Interrupting | Step::Ending => {}
            },
        }
        if let Some(trouble) = trouble {
            match (&outage, &trouble) {
                (None, Some(error)) => notify(Notice::Disconnected(error.to_string())),
                (Some(_), None) => {
                    notify(Notice::Reconnected);
                    if step == Step::Running {
                        deadline = Instant::now() + HANDSHAKE_WAIT;
                    }
                }
                _ => {}
            }
            outage = trouble;
        }
    }
}

fn longer(pause: Duration) -> Duration {
    (pause * 2).clamp(RETRY_FIRST, RETRY_LONGEST)
}

/// One writer and whole lines: a torn line kills some agents.
async fn write_frames(mut input: impl AsyncWrite + Unpin, mut waiting: mpsc::Receiver<String>) {
    while let Some(mut frame) = waiting.recv().await {
        frame.push('\n');
        if input.write_all(frame.as_bytes()).await.is_err() || input.flush().await.is_err() {
            return;
        }
    }
    let _ = input.shutdown().await;
}

fn watch_work(link: Arc<dyn Link>) -> impl Stream<Item = Result<Work, LinkError>> {
    futures::stream::unfold((link, None, Duration::ZERO), |(link, known, pause)| async move {
        if !pause.is_zero() {
            sleep(pause).await;
        }
        Some(match link.watch(Query::Work, known).await {
            Ok(watched) => (typed(watched.view), (link, Some(watched.fingerprint), Duration::ZERO)),
            Err(error) => (Err(error), (link, None, longer(pause))),
        })
    })
}

async fn perform(
    link: Arc<dyn Link>,
    errand: Errand,
    history: Option<HistoryReader>,
    pause: Duration,
) -> Result<Finished, LinkError> {
    if !pause.is_zero() {
        sleep(pause).await;
    }
    match (errand, history) {
        (Errand::Send(request), _) => Ok(Finished::Sent(Box::new(link.execute(request).await?))),
        (Errand::Consult { .. }, None) => Ok(Finished::Consulted(Vec::new())),
        (Errand::Consult { record, .. }, Some(history)) => {
            match consult(link, record, history).await {
                Err(error) if error.is_passing() => Err(error),
                findings => Ok(Finished::Consulted(findings.unwrap_or_default())),
            }
        }
    }
}

async fn consult(
    link: Arc<dyn Link>,
    id: RecordId,
    history: HistoryReader,
) -> Result<Vec<Evidence>, LinkError> {
    let record: Record = link.read(Query::Trail { id }).await?;
    let session: SessionView = super::recovery::session_of(&link, &record).await?;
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
        super::scrub::discount_mismatch(&record, findings)
    };
    Ok(tokio::task::spawn_blocking(read).await.unwrap_or_default())
}
