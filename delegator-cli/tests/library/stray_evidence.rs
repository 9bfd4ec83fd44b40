//! Whatever evidence a codec gives before a reply is written, its agent is not left waiting (R12).

use std::{sync::Arc, time::Duration};

use delegator_adapters::{
    Direct, Link, LinkError, Watched,
    bridge::{Bridge, Lease},
    provider::{Codec, Output, Undeliverable},
};
use delegator_core::{
    Answer, Caller, Channel, Command, Evidence, Fact, NativeRequest, Outcome, Query, RecordId,
    RecordView, Reply, Request, Stage, Token, testing,
};
use delegator_store::{Ledger, MemoryStore};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    time::{sleep, timeout},
};

/// It asks once, passes any fact on, and keeps its request alive all the same.
struct Careless;

impl Codec for Careless {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        vec![match frame {
            "hello" => Output::Bound { native: "1".parse().unwrap(), history: None },
            "ask" => Output::Asked(NativeRequest::new("1", testing::question())),
            fact => Output::Evidence {
                key: "1".into(),
                evidence: Evidence::direct(fact.parse().unwrap(), ""),
            },
        }]
    }

    fn reply(&mut self, _: &str, _: RecordId, _: &Reply) -> Result<Vec<Output>, Undeliverable> {
        Ok(vec![Output::Write("reply".into())])
    }

    fn refuse(&mut self, _: &str, _: &str) -> Vec<Output> {
        vec![Output::Write("refusal".into())]
    }
}

/// A link on which a claim takes two seconds.
struct SlowClaims(Arc<dyn Link>);

#[async_trait::async_trait]
impl Link for SlowClaims {
    async fn execute(&self, request: Request) -> Result<Outcome, LinkError> {
        if matches!(request.command, Command::Claim { .. }) {
            sleep(Duration::from_secs(2)).await;
        }
        self.0.execute(request).await
    }

    async fn watch(&self, query: Query, known: Option<String>) -> Result<Watched, LinkError> {
        self.0.watch(query, known).await
    }

    fn acting_as(&self, token: &Token, channel: Channel) -> Arc<dyn Link> {
        Arc::new(Self(self.0.acting_as(token, channel)))
    }
}

/// What the agent is sent if it shows this fact, and where the record then stands.
async fn heard(fact: Fact, during_claim: bool) -> (Option<String>, Stage) {
    let builder = Ledger::builder().spawn_with(|writer| drop(tokio::spawn(writer)));
    let ledger = builder.open(MemoryStore::new()).await.unwrap();
    let link: Arc<dyn Link> = Arc::new(SlowClaims(Direct::link(&ledger, Caller::host("my tool"))));
    let lease = Lease::open(&link, testing::identity("ada")).await.unwrap();
    let (ours, mut agent) = tokio::io::duplex(4096);
    let (output, input) = tokio::io::split(ours);
    tokio::spawn(
        Bridge::new(lease, Box::new(Careless)).attach(output, input, async { "gone".into() }),
    );
    agent.write_all(b"hello\nask\n").await.unwrap();
    let record = link.next_pending().await.unwrap().id;
    for is_evidence in [!during_claim, during_claim] {
        if is_evidence {
            agent.write_all(format!("{fact}\n").as_bytes()).await.unwrap();
        } else {
            let answer =
                Command::Answer { record, revision: None, answer: Answer::of(["Postgres"]) };
            // It is refused if the evidence has already closed the request.
            let _ = link.execute(answer.into()).await;
        }
        sleep(Duration::from_secs(1)).await;
    }
    sleep(Duration::from_secs(5)).await;
    let mut lines = BufReader::new(agent).lines();
    let heard = timeout(Duration::from_secs(5), lines.next_line())
        .await
        .ok()
        .map(|line| line.unwrap().unwrap());
    let view: RecordView = link.read(Query::Record { id: record }).await.unwrap();
    (heard, view.stage)
}

#[tokio::test(start_paused = true)]
async fn an_agent_gets_its_reply_or_a_refusal_wherever_the_evidence_falls() {
    use Fact::{Absent, Accepted, AnsweredInTerminal, Inconclusive, NotWritten, RequestGone};
    for &fact in Fact::ALL {
        for (during_claim, closed) in [(false, Stage::Withdrawn), (true, Stage::NotDelivered)] {
            let (sent, stage) = match fact {
                Accepted | NotWritten | Absent | Inconclusive => (Some("reply"), Stage::Submitted),
                RequestGone | AnsweredInTerminal => (None, closed),
                _ => (Some("refusal"), closed),
            };
            assert_eq!(heard(fact, during_claim).await, (sent.map(Into::into), stage), "{fact}");
        }
    }
}
