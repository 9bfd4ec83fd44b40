//! Whether much open work, and someone watching it, slows everything else down.

use std::{path::Path, sync::Arc, thread};

use anyhow::Result;
use delegator_adapters::{Link, client::HubClient};
use delegator_core::{Caller, Channel, Command, FieldKind, Query, Status};
use delegator_store::{Ledger, SledStore, testing::ScriptedBridge};

use crate::{
    hub::Hub,
    report::{Report, Samples},
};

const OPEN_RECORDS: u64 = 2000;
const RECORDS_PER_BRIDGE: u64 = 100;
const ROUNDS: u64 = 21;
/// Enough for a round to span several readings of the inbox, so that their cost is in its time.
const QUESTIONS_PER_ROUND: u64 = 500;
const OPEN_SESSIONS: [usize; 2] = [20, 2000];
const SESSIONS_PER_ROUND: u64 = 50;

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    commits(scratch, report).await?;
    hooks(scratch, report).await
}

async fn commits(scratch: &Path, report: &mut Report) -> Result<()> {
    let mut sides = Vec::new();
    for name in ["nothing-open", "much-open"] {
        let ledger = Ledger::open(SledStore::open(scratch.join(name))?).await?;
        let bridge = ScriptedBridge::begin(&ledger, "measured").await?;
        sides.push((ledger, bridge, [Samples::default(), Samples::default()]));
    }
    let busy = sides[1].0.clone();
    for number in 0..OPEN_RECORDS / RECORDS_PER_BRIDGE {
        let bridge = ScriptedBridge::begin(&busy, &format!("waiting-{number}")).await?;
        for number in 0..RECORDS_PER_BRIDGE {
            busy.execute(&bridge.caller, bridge.question(number, FieldKind::Text)).await?;
        }
    }
    let watcher = thread::spawn(move || futures::executor::block_on(watch_inbox(busy)));

    for round in 0..ROUNDS {
        for (ledger, bridge, [unseen, seen]) in &mut sides {
            let statuses = async {
                for number in 0..QUESTIONS_PER_ROUND {
                    let working = number % 2 == 0;
                    ledger.execute(&bridge.caller, Command::Activity { working }).await?;
                }
                Ok(())
            };
            unseen.time(QUESTIONS_PER_ROUND, statuses).await?;
            let questions = async {
                for number in 0..QUESTIONS_PER_ROUND {
                    bridge.complete(ledger, round * QUESTIONS_PER_ROUND + number).await?;
                }
                Ok(())
            };
            seen.time(5 * QUESTIONS_PER_ROUND, questions).await?;
        }
    }
    let kinds =
        ["a commit that leaves the inbox as it is", "a question's commits, which change it"];
    for (index, kind) in kinds.into_iter().enumerate() {
        let ratio = sides[1].2[index].over(&sides[0].2[index]);
        report.at_most(&format!("{kind}, 2,000 open to 0"), ratio, "times", 1.3);
    }
    for (ledger, ..) in sides {
        ledger.close().await?;
    }
    let readings = watcher.join().map_err(|_| anyhow::anyhow!("the watcher panicked"))?;
    report.figure("new inboxes that the watcher was given", readings as f64, "");
    Ok(())
}

/// Waits for each change of the inbox, as a page does, until the ledger closes. It gives their number.
async fn watch_inbox(ledger: Ledger) -> u64 {
    let (owner, mut known, mut readings) = (Caller::host("owner"), String::new(), 0);
    while let Ok(inbox) = ledger.changed(&owner, Query::Inbox, &known).await {
        known = inbox.fingerprint();
        readings += 1;
    }
    readings
}

/// Through a hub, since it too acts on each new session.
async fn hooks(scratch: &Path, report: &mut Report) -> Result<()> {
    let mut sides = Vec::new();
    for open in OPEN_SESSIONS {
        let hub = Hub::start(&scratch.join(format!("sessions-{open}")))?;
        let link: Arc<dyn Link> =
            Arc::new(HubClient::remote(&hub.url, false, hub.owner()?, Channel::Hook)?);
        for number in 0..open {
            link.execute(hook(&format!("open-{number}"), Status::Idle)?.into()).await?;
        }
        sides.push((hub, link, Samples::default()));
    }
    let life = [Status::Idle, Status::Working, Status::Idle, Status::Exited];
    for round in 0..ROUNDS {
        for (_, link, times) in &mut sides {
            let reports = async {
                for number in 0..SESSIONS_PER_ROUND {
                    for status in life {
                        link.execute(hook(&format!("{round}-{number}"), status)?.into()).await?;
                    }
                }
                Ok(())
            };
            times.time(SESSIONS_PER_ROUND * life.len() as u64, reports).await?;
        }
    }
    report.figure("a hook's report, with 2,000 sessions open", sides[1].2.median_ms(), "ms");
    report.at_most(
        "its time, 2,000 open sessions to 20",
        sides[1].2.over(&sides[0].2),
        "times",
        1.15,
    );
    sides.into_iter().try_for_each(|(hub, ..)| hub.stop())
}

fn hook(native: &str, status: Status) -> Result<Command> {
    let profile = Box::new(ScriptedBridge::identity("observed").profile);
    Ok(Command::Report { profile, native: native.parse()?, history: None, status, process: None })
}
