//! Joins the user's own hub, answers the oldest question there, and follows its receipts.
//!
//! Usage: answer VALUE...     (one for each of the question's fields)

use delegator_adapters::home::Installation;
use delegator_core::{Answer, Command, Offer, Query, RecordView, Stage};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The same data folder, hub and token as the `delegator` command would use here.
    let link = Installation::from_env()?.connect().await?;

    let takes_answer = |record: &RecordView| record.is_offered(Offer::Answer);
    let open: Vec<RecordView> =
        link.read_until(Query::Open, |open: &Vec<_>| open.iter().any(takes_answer)).await?;
    let asked = open.into_iter().find(takes_answer).ok_or("no question is waiting")?;

    let answer = Answer::of(std::env::args().skip(1));
    let revision = asked.question.map(|question| question.revision);
    link.submit::<RecordView>(Command::Answer { record: asked.id, revision, answer }).await?;

    // Saved is not delivered, so wait until the receipts have no more to say.
    let is_over = |now: &RecordView| !now.open || now.stage == Stage::Uncertain;
    for receipt in link.read_until(Query::Record { id: asked.id }, is_over).await?.receipts {
        println!("{}", receipt.stage);
    }
    Ok(())
}
