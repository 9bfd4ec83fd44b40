//! A codec for an in-house protocol, on the pipes of a child that the host owns.
//!
//! The agent says `HELLO name`, asks with `ASK id text`, repeats each reply as `GOT id text`, and
//! ends its turn with `DONE`. The host replies with `SAY id text`, or `SKIP id`.

use std::{collections::BTreeMap, process::Stdio};

use delegator_adapters::{
    Direct,
    bridge::{Bridge, Lease},
    os,
    provider::{Codec, Output, Undeliverable},
};
use delegator_core::{
    Answer, Ask, Caller, Command, Evidence, Fact, Identity, NativeRequest, NativeSession, Question,
    RecordId, Reply, Stage,
};
use delegator_store::{Ledger, MemoryStore};

#[derive(Default)]
struct LineCodec {
    /// This turn's requests, each with the text that was written for it.
    requests: BTreeMap<String, Option<String>>,
}

fn seen(key: &str, fact: Fact, frame: &str) -> Output {
    Output::Evidence { key: key.into(), evidence: Evidence::direct(fact, frame) }
}

impl Codec for LineCodec {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        match frame.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["HELLO", name] => {
                vec![Output::Bound { native: NativeSession::lossy(name), history: None }]
            }
            ["ASK", id, text] => {
                self.requests.insert(id.into(), None);
                vec![
                    Output::Working,
                    Output::Asked(NativeRequest::new(id, Ask::Question(Question::text(text)))),
                ]
            }
            // Only an echo of this very reply is evidence that it was accepted.
            ["GOT", id, text] => match self.requests.get(id) {
                Some(Some(written)) if written == text => vec![seen(id, Fact::Accepted, "GOT")],
                Some(Some(_)) => vec![seen(id, Fact::Discarded, "GOT, with other text")],
                _ => Vec::new(),
            },
            ["DONE"] => {
                let turn = std::mem::take(&mut self.requests);
                turn.keys()
                    .map(|id| seen(id, Fact::Finished, "DONE"))
                    .chain([Output::Idle])
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn reply(
        &mut self,
        key: &str,
        _: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let written = self
            .requests
            .get_mut(key)
            .filter(|written| written.is_none())
            .ok_or(Undeliverable("it takes no reply now".into()))?;
        let Reply::Answer(Answer(fields)) = reply else {
            *written = Some(String::new());
            return Ok(vec![Output::Write(format!("SKIP {key}"))]);
        };
        // As JSON, so that a line break in an answer cannot start a frame of its own.
        let text = written.insert(serde_json::json!(fields[0].values[0]).to_string());
        Ok(vec![Output::Write(format!("SAY {key} {text}"))])
    }

    fn refuse(&mut self, key: &str, _reason: &str) -> Vec<Output> {
        if self.requests.get(key) != Some(&None) {
            return Vec::new();
        }
        self.requests.remove(key);
        vec![Output::Write(format!("SKIP {key}"))]
    }
}

const AGENT: &str = r#"echo HELLO s1; echo ASK 1 Which database?; read -r _ id text; echo "GOT $id $text"; echo DONE; cat"#;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    if cfg!(windows) {
        println!("Not run: this example's agent is a Unix shell script.");
        return Ok(());
    }
    let ledger = Ledger::open(MemoryStore::new()).await?;
    let me = Caller::host("my tool");
    let link = Direct::link(&ledger, me.clone());
    let identity = Identity::embedded("shop".parse()?, "in-house".parse()?, os::device());
    let lease = Lease::open(&link, identity).await?;

    let mut command = tokio::process::Command::new("sh");
    let mut child =
        command.args(["-c", AGENT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (output, input) = child.stdout.take().zip(child.stdin.take()).ok_or("no pipes")?;
    let end_agent = async move { format!("killed by its host: {:?}", child.kill().await) };
    let bridge = Bridge::new(lease, Box::<LineCodec>::default()).once();
    let bridge = tokio::spawn(bridge.attach(output, input, end_agent));

    let record = link.next_pending().await?.id;
    let answer = Answer::of(["Postgres"]);
    ledger.execute(&me, Command::Answer { record, revision: None, answer }).await?;
    let receipt = ledger.wait(&me, record, Stage::Completed).await?;
    assert_eq!(receipt.stage, Stage::Completed);

    bridge.await??;
    Ok(ledger.close().await?)
}
