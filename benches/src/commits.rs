//! Durable commits through the public `Ledger`, beside the bare disk and the peers.

use std::path::Path;

use anyhow::{Result, ensure};
use delegator_store::{Ledger, SledStore, testing::ScriptedBridge};
use futures::future::try_join_all;

use crate::{
    peers::{Cqrs, LangGraph, Raw},
    report::{Report, Samples},
};

pub async fn one_question(scratch: &Path, report: &mut Report) -> Result<()> {
    const QUESTIONS: u64 = 100;
    const ROUNDS: u64 = 41;
    let ledger = Ledger::open(SledStore::open(scratch.join("commits"))?).await?;
    let as_task = Ledger::builder().spawn_with(|writer| drop(tokio::spawn(writer)));
    let as_task = as_task.open(SledStore::open(scratch.join("commits-as-task"))?).await?;
    let bridge = ScriptedBridge::begin(&ledger, "api").await?;
    ScriptedBridge::begin(&as_task, "api").await?;
    let mut raw = Raw::create(&scratch.join("commits.raw"))?;
    let mut filled = Raw::zero_filled(&scratch.join("commits.filled"), ROUNDS * QUESTIONS * 5)?;
    let cqrs = Cqrs::create(&scratch.join("cqrs.db")).await?;
    let mut langgraph = LangGraph::start(&scratch.join("langgraph.db"))?;

    let [mut ours, mut tasks, mut raws, mut floors, mut cqrses, mut langgraphs] =
        [(); 6].map(|()| Samples::default());
    for round in 0..ROUNDS {
        let numbers = round * QUESTIONS..(round + 1) * QUESTIONS;
        raws.time(QUESTIONS, async { raw.append(QUESTIONS * 5) }).await?;
        ours.time(QUESTIONS, complete(&ledger, &bridge, numbers.clone())).await?;
        cqrses.time(QUESTIONS, cqrs.complete(numbers.clone())).await?;
        tasks.time(QUESTIONS, complete(&as_task, &bridge, numbers)).await?;
        floors.time(QUESTIONS, async { filled.append(QUESTIONS * 5) }).await?;
        if let Some(langgraph) = &mut langgraph {
            langgraphs.0.push(langgraph.seconds_each(QUESTIONS / 10)?);
        }
    }
    ledger.close().await?;
    as_task.close().await?;

    report.figure("one question's five commits", ours.median_ms(), "ms");
    report.figure("the same, with the writer as the caller's task", tasks.median_ms(), "ms");
    report.figure("the floor: five syncs into a zero-filled file", floors.median_ms(), "ms");
    let peers = [
        ("five raw appends, each synced", raws, 0.9),
        ("cqrs-es on SQLite, synchronous=FULL", cqrses, 3.0),
        ("LangGraph's interrupt and resume on SQLite", langgraphs, 10.0),
    ];
    for (name, peer, target) in peers.iter().filter(|(_, peer, _)| !peer.0.is_empty()) {
        report.figure(name, peer.median_ms(), "ms");
        report.at_least("  our rate, to it", peer.over(&ours), "times", *target);
        report.figure("  with the writer as a task", peer.over(&tasks), "times");
        report.figure("  the floor's rate, to it", peer.over(&floors), "times");
    }
    Ok(())
}

pub async fn many_writers(scratch: &Path, report: &mut Report) -> Result<()> {
    const ROUNDS: u64 = 21;
    const WRITERS: u64 = 64;
    // Long enough that every round pays for filing its events in sled.
    const QUESTIONS: u64 = 40;
    const RAW_EVENTS: u64 = 1000;
    let ledger = Ledger::open(SledStore::open(scratch.join("writers"))?).await?;
    let bridges = begin_bridges(&ledger, "writer", WRITERS).await?;
    let mut raw = Raw::create(&scratch.join("writers.raw"))?;
    let [mut ours, mut raws] = [(); 2].map(|()| Samples::default());
    for round in 0..ROUNDS {
        let (before, events) = (ledger.head().seq, WRITERS * QUESTIONS * 5);
        raws.time(RAW_EVENTS, async { raw.append(RAW_EVENTS) }).await?;
        let numbers = round * QUESTIONS..(round + 1) * QUESTIONS;
        ours.time(events, complete_together(&ledger, &bridges, numbers)).await?;
        ensure!(ledger.head().seq == before + events, "each command must save one event");
    }
    ledger.close().await?;

    report.figure("64 concurrent writers", 1.0 / ours.median(), "events/s");
    report.figure("one raw writer", 1.0 / raws.median(), "events/s");
    report.at_least("rate, to raw", raws.over(&ours), "times", 8.0);
    Ok(())
}

pub async fn begin_bridges(ledger: &Ledger, name: &str, count: u64) -> Result<Vec<ScriptedBridge>> {
    let begin = async |number| ScriptedBridge::begin(ledger, &format!("{name}-{number}")).await;
    Ok(try_join_all((0..count).map(begin)).await?)
}

/// Each bridge works through these questions, waiting for one commit before it asks for the next.
pub async fn complete_together(
    ledger: &Ledger,
    bridges: &[ScriptedBridge],
    numbers: std::ops::Range<u64>,
) -> Result<()> {
    let work = bridges.iter().map(|bridge| complete(ledger, bridge, numbers.clone()));
    try_join_all(work).await.map(drop)
}

pub async fn complete(
    ledger: &Ledger,
    bridge: &ScriptedBridge,
    numbers: std::ops::Range<u64>,
) -> Result<()> {
    for number in numbers {
        bridge.complete(ledger, number).await?;
    }
    Ok(())
}
