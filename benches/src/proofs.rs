//! Proving one record, and erasing one text, in a long log.

use anyhow::{Result, ensure};
use delegator_core::{Command, Selector};
use delegator_store::{
    proof::{Proof, SigningKey},
    testing::ScriptedBridge,
};

use crate::{
    history::{Histories, OPEN_SESSION},
    report::{Report, Samples},
};

const PROOFS: u64 = 200;
/// Just short of what the index files at once, which is when a proof has the most frames to read.
const UNFILED_QUESTIONS: u64 = 800;

pub async fn run(histories: &mut Histories, report: &mut Report) -> Result<()> {
    let history = histories.of(1_000_000).await?;
    let (ledger, key) = (history.open().await?, SigningKey::generate()?);
    let bridge = ScriptedBridge::new(OPEN_SESSION);
    for number in 0..UNFILED_QUESTIONS {
        bridge.complete(&ledger, 1 << 20 | number).await?;
    }
    let [mut proving, mut checking, mut sizes, mut finding, mut erasing] =
        [(); 5].map(|()| Samples::default());
    for draw in 0..PROOFS {
        let record = history.closed_record(draw);
        let prove = async { Ok(ledger.prove(&bridge.owner, record, &key).await?.to_string()) };
        let file = proving.time(1, prove).await?;
        let check = async { Ok(Proof::from_bytes(file.as_bytes())?.verify(key.public())?) };
        ensure!(checking.time(1, check).await?.record.id == record, "it must prove that record");
        sizes.0.push(file.len() as f64 / 1024.0);
    }
    report.figure("a proof at 1M events, median", proving.median_ms(), "ms");
    report.at_most("  the slowest of 200", proving.quantile(1.0) * 1e3, "ms", 50.0);
    report.at_most("  the largest", sizes.quantile(1.0), "KiB", 16.0);
    report.figure("checking one", checking.median_ms(), "ms");

    for round in 0..3 {
        let text = format!("a secret, number {round}");
        let note = Command::Post { project: "shop".parse()?, task: None, text: text.clone() };
        ledger.execute(&bridge.owner, note).await?;
        let found =
            finding.time(1, async { Ok(ledger.log().select(Selector::text(&text)?)?) }).await?;
        ensure!(found.selection.texts.len() == 1, "it must find that note");
        for erasure in found.selection.erasures("A leak") {
            erasing
                .time(1, async {
                    Ok(ledger.execute(&bridge.owner, Command::Erase(erasure)).await?)
                })
                .await?;
        }
    }
    report.figure("finding a text at 1M events", finding.median(), "s");
    report.figure("erasing it, during which commands wait", erasing.median_ms(), "ms");
    Ok(ledger.close().await?)
}
