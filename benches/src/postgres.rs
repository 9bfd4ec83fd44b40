//! Durable commits to PostgreSQL through the public `Ledger`, beside its peers on the same server.

use anyhow::{Result, ensure};
use delegator_store::{Ledger, postgres::Database, testing::ScriptedBridge};
use futures::future::try_join_all;

use crate::{
    cluster::Cluster,
    commits::{begin_bridges, complete, complete_together},
    peers::{Cqrs, Inserter},
    report::{Report, Samples},
};

pub async fn run(report: &mut Report) -> Result<()> {
    let cluster = Cluster::start();
    let url = cluster.url();
    // As a hub opens it. Each peer's connection is on the caller's runtime too.
    let mut standby = Database::new(&url.parse()?)?.standby().on_current_runtime();
    let ledger = standby.lead().await?.open_ledger().await?;
    cluster.sql("CREATE DATABASE apart OWNER hub");
    let mut standby = Database::new(&url.replace("/team", "/apart").parse()?)?.standby();
    let apart = standby.lead().await?.open_ledger().await?;
    one_question(&url, &ledger, &apart, report).await?;
    apart.close().await?;
    many_writers(&url, &ledger, report).await?;
    Ok(ledger.close().await?)
}

async fn one_question(
    url: &str,
    ledger: &Ledger,
    apart: &Ledger,
    report: &mut Report,
) -> Result<()> {
    // Long enough that every round pays for filing its events.
    const QUESTIONS: u64 = 103;
    const ROUNDS: u64 = 41;
    let bridge = ScriptedBridge::begin(ledger, "api").await?;
    let bridge_apart = ScriptedBridge::begin(apart, "api").await?;
    let (bare, cqrs) = (Inserter::connect(url).await?, Cqrs::connect(url).await?);
    let [mut ours, mut aparts, mut bares, mut cqrses] = [(); 4].map(|()| Samples::default());
    for round in 0..ROUNDS {
        let numbers = round * QUESTIONS..(round + 1) * QUESTIONS;
        bares.time(QUESTIONS, bare.insert(QUESTIONS * 5)).await?;
        ours.time(QUESTIONS, complete(ledger, &bridge, numbers.clone())).await?;
        aparts.time(QUESTIONS, complete(apart, &bridge_apart, numbers.clone())).await?;
        cqrses.time(QUESTIONS, cqrs.complete(numbers)).await?;
    }
    report.figure("one question's five commits", ours.median_ms(), "ms");
    report.figure("our rate from a thread of its own, to bare", bares.over(&aparts), "times");
    for (name, peer, target) in
        [("five bare INSERTs", bares, 0.8), ("cqrs-es on postgres-es", cqrses, 1.0)]
    {
        report.figure(name, peer.median_ms(), "ms");
        report.at_least("  our rate, to it", peer.over(&ours), "times", target);
    }
    Ok(())
}

async fn many_writers(url: &str, ledger: &Ledger, report: &mut Report) -> Result<()> {
    const ROUNDS: u64 = 21;
    const WRITERS: u64 = 64;
    const QUESTIONS: u64 = 20;
    let bridges = begin_bridges(ledger, "writer", WRITERS).await?;
    let mut inserters = Vec::new();
    for _ in 0..WRITERS {
        inserters.push(Inserter::connect(url).await?);
    }
    let [mut ours, mut bares] = [(); 2].map(|()| Samples::default());
    for round in 0..ROUNDS {
        let (before, events) = (ledger.head().seq, WRITERS * QUESTIONS * 5);
        bares
            .time(events, try_join_all(inserters.iter().map(|it| it.insert(QUESTIONS * 5))))
            .await?;
        let numbers = round * QUESTIONS..(round + 1) * QUESTIONS;
        ours.time(events, complete_together(ledger, &bridges, numbers)).await?;
        ensure!(ledger.head().seq == before + events, "each command must save one event");
    }
    report.figure("64 concurrent writers", 1.0 / ours.median(), "events/s");
    report.figure("64 bare inserters", 1.0 / bares.median(), "events/s");
    report.at_least("  our rate, to theirs", bares.over(&ours), "times", 1.0);
    Ok(())
}
