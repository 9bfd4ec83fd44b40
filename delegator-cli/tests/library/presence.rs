//! A hub beside a bridge in its own process, on a paused clock.

use std::{sync::Arc, time::Duration};

use delegator_adapters::{
    Direct, Link,
    bridge::{Bridge, BridgeError, Lease},
    hub::{Hub, HubOptions},
    provider::scripted::ScriptedCodec,
};
use delegator_core::{
    Answer, Caller, Channel, Command, Identity, Liveness, Query, RecordView, Stage,
};
use delegator_store::{Ledger, MemoryStore};
use serde_json::json;
use tokio::{
    io::{AsyncWriteExt, DuplexStream},
    task::JoinHandle,
    time::sleep,
};

use crate::scripts::question;

const LONG: Duration = Duration::from_secs(120);

struct Host {
    ledger: Ledger,
    link: Arc<dyn Link>,
}

/// A bridge that has written a reply, to an agent that gives no sign of it.
struct Waiting {
    bridge: JoinHandle<Result<(), BridgeError>>,
    record: Query,
    _agent: DuplexStream,
}

impl Host {
    async fn new(channel: Channel) -> Self {
        let builder = Ledger::builder().spawn_with(|writer| drop(tokio::spawn(writer)));
        let ledger = builder.open(MemoryStore::new()).await.unwrap();
        Self { link: Direct::link(&ledger, Caller::host("my tool").via(channel)), ledger }
    }

    async fn serve(&self) {
        let hub = Hub::bind(self.ledger.clone(), HubOptions::default()).await.unwrap();
        tokio::spawn(hub.serve(std::future::pending()));
        sleep(Duration::from_millis(1)).await;
    }

    async fn submit_an_answer(&self) -> Waiting {
        let [project, provider, device] = ["shop", "scripted", "desk"];
        let identity = Identity::embedded(
            project.parse().unwrap(),
            provider.parse().unwrap(),
            device.parse().unwrap(),
        );
        let lease = Lease::open(&self.link, identity).await.unwrap();
        let (ours, mut agent) = tokio::io::duplex(4096);
        let (output, input) = tokio::io::split(ours);
        let bridge = Bridge::new(lease, Box::<ScriptedCodec>::default());
        let bridge = tokio::spawn(bridge.attach(output, input, async { "it was ended".into() }));
        let asks = json!({ "request": { "id": "1", "ask": question("Which?") } });
        agent
            .write_all(format!("{}\n{asks}\n", json!({ "hello": "s1" })).as_bytes())
            .await
            .unwrap();

        let id = self.link.next_pending().await.unwrap().id;
        let answer =
            Command::Answer { record: id, revision: None, answer: Answer::of(["Postgres"]) };
        self.link.submit::<RecordView>(answer).await.unwrap();
        let is_submitted = |record: &RecordView| record.stage == Stage::Submitted;
        self.link.read_until(Query::Record { id }, is_submitted).await.unwrap();
        Waiting { bridge, record: Query::Record { id }, _agent: agent }
    }

    async fn much_later(&self, waiting: &Waiting) -> (Stage, Option<Liveness>) {
        sleep(LONG).await;
        let record: RecordView = self.link.read(waiting.record.clone()).await.unwrap();
        (record.stage, record.session.unwrap().state)
    }
}

#[tokio::test(start_paused = true)]
async fn a_direct_bridge_is_present_whether_it_or_the_hub_came_first() {
    for channel in [Channel::Library, Channel::Api] {
        for is_hub_first in [false, true] {
            let host = Host::new(channel).await;
            if is_hub_first {
                host.serve().await;
            }
            let waiting = host.submit_an_answer().await;
            if !is_hub_first {
                host.serve().await;
            }
            let standing = host.much_later(&waiting).await;
            assert_eq!(
                standing,
                (Stage::Submitted, Some(Liveness::Live)),
                "{channel} {is_hub_first}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_direct_bridge_that_was_dropped_is_missed() {
    let host = Host::new(Channel::Library).await;
    let waiting = host.submit_an_answer().await;
    host.serve().await;
    waiting.bridge.abort();
    assert_eq!(host.much_later(&waiting).await, (Stage::Uncertain, Some(Liveness::Unreachable)));
}
