//! Whether the `Ledger`'s everyday calls slow down as history grows.

use anyhow::Result;
use delegator_core::Query;
use delegator_store::{Ledger, testing::ScriptedBridge};

use crate::{
    history::{Histories, History, OPEN_SESSION},
    report::{Report, Samples},
};

const ROUNDS: u64 = 1000;

struct Side {
    history: History,
    ledger: Ledger,
    /// For the inbox, a closed record, and an answer.
    times: [Samples; 3],
}

pub async fn run(histories: &mut Histories, report: &mut Report) -> Result<()> {
    let mut sides = Vec::new();
    for events in [10_000, 1_000_000] {
        let history = histories.of(events).await?;
        sides.push(Side { ledger: history.open().await?, history, times: Default::default() });
    }
    for round in 0..ROUNDS {
        for side in &mut sides {
            side.measure(round).await?;
        }
    }
    for (index, name) in ["inbox", "show", "answer"].into_iter().enumerate() {
        let (short, long) = (&sides[0].times[index], &sides[1].times[index]);
        report.figure(&format!("{name} in process, at 1M events"), long.median_ms(), "ms");
        report.at_most(&format!("{name}'s time, 1M to 10k"), long.over(short), "times", 1.5);
    }
    for side in sides {
        side.ledger.close().await?;
    }
    Ok(())
}

impl Side {
    async fn measure(&mut self, round: u64) -> Result<()> {
        let Self { history, ledger, times: [inbox, show, answer] } = self;
        let bridge = ScriptedBridge::new(OPEN_SESSION);
        let owner = &bridge.owner;
        inbox.time(1, async { Ok(ledger.query(owner, Query::Inbox).await?) }).await?;

        let prefix = history.closed_record(round).to_string()[..12].parse()?;
        let find = Query::Find { prefix, among: None };
        show.time(1, async { Ok(ledger.query(owner, find).await?) }).await?;

        let number = 1000 + round;
        let [(asker, ask), (_, reply), (_, claim), (_, accept), (_, finish)] =
            bridge.lifecycle(number);
        ledger.execute(asker, ask).await?;
        answer.time(1, async { Ok(ledger.execute(owner, reply).await?) }).await?;
        for request in [claim, accept, finish] {
            ledger.execute(asker, request).await?;
        }
        Ok(())
    }
}
