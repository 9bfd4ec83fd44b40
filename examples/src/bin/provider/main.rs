//! Registers an in-house agent, which dies just as it takes an answer, and lets `reconcile` find
//! out from the agent's own history that the answer did arrive.

mod clerk;

use delegator_adapters::{
    Direct,
    provider::Providers,
    start::{Config, Environment, Machine},
};
use delegator_core::{Answer, Caller, Command, Query, RecordView};
use delegator_store::{Ledger, MemoryStore};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let link = Direct::link(&Ledger::open(MemoryStore::new()).await?, Caller::host("my tool"));
    let machine = Machine::new(Providers::built_in().with(clerk::Clerk), Environment::inherited());

    let config = Config::new("clerk".parse()?, std::env::current_dir()?);
    let bridge = tokio::spawn(machine.start(&link, config).await?.run(drop));

    let record = link.next_pending().await?.id;
    let answer = Answer::of(["Postgres"]);
    link.submit::<RecordView>(Command::Answer { record, revision: None, answer }).await?;
    bridge.await?.expect_err("the clerk always dies");

    let after_crash: RecordView = link.read(Query::Record { id: record }).await?;
    let reconciled = machine.reconcile(&link, record).await?;
    println!("{}, then {}", after_crash.stage, reconciled.stage);
    Ok(())
}
