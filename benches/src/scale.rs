//! The `Ledger`'s everyday calls, in a long log.

use anyhow::Result;
use delegator_core::Query;
use delegator_store::testing::ScriptedBridge;

use crate::{
    history::{Histories, OPEN_SESSION},
    report::{Report, Samples},
};

const ROUNDS: u64 = 1000;

/// These have no target, since each takes far less than a person can feel. The `hub` group holds the
/// commands that make these calls against their time in a short log.
pub async fn run(histories: &mut Histories, report: &mut Report) -> Result<()> {
    let history = histories.of(1_000_000).await?;
    let (ledger, bridge) = (history.open().await?, ScriptedBridge::new(OPEN_SESSION));
    let owner = &bridge.owner;
    let [mut inbox, mut show, mut answer] = [(); 3].map(|()| Samples::default());
    for round in 0..ROUNDS {
        inbox.time(1, async { Ok(ledger.query(owner, Query::Inbox).await?) }).await?;

        let prefix = history.closed_record(round).to_string()[..12].parse()?;
        let find = Query::Find { prefix, among: None };
        show.time(1, async { Ok(ledger.query(owner, find).await?) }).await?;

        let [(asker, ask), (_, reply), (_, claim), (_, accept), (_, finish)] =
            bridge.lifecycle(1000 + round);
        ledger.execute(asker, ask).await?;
        answer.time(1, async { Ok(ledger.execute(owner, reply).await?) }).await?;
        for request in [claim, accept, finish] {
            ledger.execute(asker, request).await?;
        }
    }
    for (name, times) in [("inbox", inbox), ("show", show), ("answer", answer)] {
        report.figure(&format!("{name} in process, at 1M events"), times.median_ms(), "ms");
    }
    Ok(ledger.close().await?)
}
