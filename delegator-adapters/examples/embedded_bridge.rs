//! A ledger and a real Codex inside your own program, with no hub.

use delegator_adapters::{Direct, start::*};
use delegator_core::{Answer, Caller, Command, Stage};
use delegator_store::{Ledger, SledStore};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ledger = Ledger::open(SledStore::open("ledger")?).await?;
    let me = Caller::host("my tool");
    let link = Direct::link(&ledger, me.clone());

    let mut config = Config::new("codex".parse()?, std::env::current_dir()?);
    config.prompt = Some("Ask me which database to use.".into());
    let candidate = Candidate::inspect(Reviewed::embedded(config)?, None, Environment::inherited());
    let agent = candidate.await?.start_as_owner(&link).await?;
    let handle = agent.handle();
    let mut bridge = tokio::spawn(agent.run(drop));

    let record = tokio::select! {
        asked = link.next_pending() => asked?.id,
        ended = &mut bridge => return Ok(ended??), // It left without asking.
    };
    let answer = Answer::of(["Postgres"]);
    ledger.execute(&me, Command::Answer { record, revision: None, answer }).await?;
    let settled = |now: &delegator_core::RecordView| !now.open || now.stage == Stage::Uncertain;
    println!(
        "{}",
        link.read_until(delegator_core::Query::Record { id: record }, settled).await?.stage
    );

    handle.stop(); // The agent is gone, and that is recorded, before the bridge returns.
    bridge.await??;
    Ok(ledger.close().await?)
}
