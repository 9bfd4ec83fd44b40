//! From an answer to the bytes on the agent's standard input, through a hub in another process.
//!
//! The clock starts before the answer is sent, so each figure includes saving it, and is an upper
//! bound on the time from "saved".

use std::{
    io::{self, BufReader, Read},
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use delegator_adapters::{
    Link,
    bridge::{Bridge, Lease, Notice},
    client::HubClient,
    provider::scripted::{self, ScriptedCodec, Step},
};
use delegator_core::{
    Answer, Ask, Channel, Command, Field, FieldKind, NativeSession, Question, RecordId, RecordView,
    Stage,
};
use delegator_store::testing::ScriptedBridge;
use tokio::{net::unix::pipe, sync::mpsc, task::JoinSet};

use crate::{
    hub::Hub,
    report::{Report, Samples},
};

/// Lets the receipts of one answer be recorded before the next is given.
const PAUSE: Duration = Duration::from_millis(5);

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    let one = measure_in(&scratch.join("one-bridge"), 1, 150).await?;
    report.at_most("one bridge, median", one.median_ms(), "ms", 5.0);
    let many = measure_in(&scratch.join("many-bridges"), 200, 5).await?;
    report.figure("200 bridges, median", many.median_ms(), "ms");
    report.at_most("200 bridges, 99th percentile", many.quantile(0.99) * 1e3, "ms", 25.0);
    Ok(())
}

async fn measure_in(home: &Path, bridges: usize, questions: usize) -> Result<Samples> {
    let hub = Hub::start(home)?;
    let owner: Arc<dyn Link> =
        Arc::new(HubClient::remote(&hub.url, false, hub.owner()?, Channel::Api)?);
    let samples = measure(&owner, bridges, questions).await?;
    hub.stop().map(|()| samples)
}

pub async fn measure(owner: &Arc<dyn Link>, bridges: usize, questions: usize) -> Result<Samples> {
    let (asked, mut pending) = mpsc::unbounded_channel();
    let (arrived, mut arrivals) = mpsc::unbounded_channel();
    let mut running = JoinSet::new();
    for number in 0..bridges {
        let lease = Lease::open(owner, ScriptedBridge::identity(&format!("s{number}"))).await?;
        let bridge = bridge(lease, questions, asked.clone())?;
        let (output, input) = start_agent(number, arrived.clone())?;
        running.spawn(bridge.attach(output, input, async { "its input closed".into() }));
    }
    // If the bridges stop early, that is then an error and not a wait.
    drop((asked, arrived));

    let mut samples = Samples::default();
    // Every bridge is connected and waiting before the first answer.
    while pending.len() < bridges {
        tokio::time::sleep(PAUSE).await;
    }
    for _ in 0..bridges * questions {
        let record = pending.recv().await.context("the bridges stopped")?;
        tokio::time::sleep(PAUSE).await;
        let answer = Command::Answer { record, revision: None, answer: Answer::of(["Postgres"]) };
        let start = Instant::now();
        owner.submit::<RecordView>(answer).await?;
        let arrival = arrivals.recv().await.context("the agents stopped")?;
        samples.0.push((arrival - start).as_secs_f64());
    }
    while let Some(ended) = running.join_next().await {
        ended??;
    }
    Ok(samples)
}

fn bridge(
    lease: Lease,
    questions: usize,
    asked: mpsc::UnboundedSender<RecordId>,
) -> Result<Bridge> {
    let question = Question::new(vec![Field::new(FieldKind::Text, "Which database?")]);
    let script = vec![Step::Ask(vec![Ask::Question(question)]); questions];
    let bridge = Bridge::new(lease, Box::<ScriptedCodec>::default());
    Ok(bridge.prompt(serde_json::to_string(&script)?).once().on_notice(move |notice| {
        if let Notice::Record(record) = notice
            && record.stage == Stage::Pending
        {
            let _ = asked.send(record.id);
        }
    }))
}

/// The scripted agent, on a thread of its own and real pipes.
fn start_agent(
    number: usize,
    arrived: mpsc::UnboundedSender<Instant>,
) -> Result<(pipe::Receiver, pipe::Sender)> {
    let ((stdin, to_agent), (from_agent, stdout)) = (io::pipe()?, io::pipe()?);
    let session = NativeSession::lossy(&format!("native-{number}"));
    thread::spawn(move || {
        scripted::serve(session, BufReader::new(Timed { stdin, arrived }), stdout)
    });
    Ok((
        pipe::Receiver::from_owned_fd(from_agent.into())?,
        pipe::Sender::from_owned_fd(to_agent.into())?,
    ))
}

/// Notes the moment at which the agent reads a reply.
struct Timed {
    stdin: io::PipeReader,
    arrived: mpsc::UnboundedSender<Instant>,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stdin.read(buffer)?;
        if buffer[..length].starts_with(b"{\"reply\"") {
            let _ = self.arrived.send(Instant::now());
        }
        Ok(length)
    }
}
