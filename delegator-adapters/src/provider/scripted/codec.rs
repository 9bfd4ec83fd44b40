//! The bridge's side of the scripted agent's protocol.

use std::collections::BTreeMap;

use delegator_core::{Ask, Evidence, Fact, NativeRequest, RecordId, Reply};

use super::frames::{FromAgent, ToAgent};
use crate::provider::codec::{Codec, Output, Undeliverable};

/// The scripted agent's codec.
#[derive(Debug, Default)]
pub struct ScriptedCodec {
    /// This turn's message and requests, each with the reply that was written for it.
    turn: BTreeMap<String, Option<Reply>>,
}

fn write(frame: &ToAgent) -> Vec<Output> {
    vec![Output::Write(serde_json::json!(frame).to_string())]
}

fn seen(key: &str, fact: Fact, detail: &str) -> Output {
    Output::Evidence { key: key.into(), evidence: Evidence::direct(fact, detail) }
}

impl Codec for ScriptedCodec {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        match serde_json::from_str(frame) {
            Ok(FromAgent::Hello(native)) => vec![Output::Bound { native, history: None }],
            Ok(FromAgent::TurnStarted(id)) => {
                self.turn.insert(id.clone(), None);
                vec![
                    Output::Working,
                    seen(&id, Fact::Accepted, "the scripted agent started a turn for this message"),
                ]
            }
            Ok(FromAgent::Request { id, ask }) => {
                let mut outputs = Vec::new();
                if matches!(ask, Ask::Unsupported { .. }) {
                    outputs = write(&ToAgent::Reply { id: id.clone(), reply: None });
                } else {
                    self.turn.insert(id.clone(), None);
                }
                outputs.push(Output::Asked(NativeRequest { key: id, thread: None, ask }));
                outputs
            }
            Ok(FromAgent::Echo { id, reply: Some(reply) })
                if self.turn.get(&id) == Some(&Some(reply.clone())) =>
            {
                let mut outputs =
                    vec![seen(&id, Fact::Accepted, "the scripted agent's echo equals the reply")];
                match reply {
                    Reply::Allow { .. } => outputs.push(seen(
                        &id,
                        Fact::Ran,
                        "the scripted agent went on past the action",
                    )),
                    Reply::Deny { .. } => outputs.push(seen(
                        &id,
                        Fact::DidNotRun,
                        "the scripted agent skipped the action",
                    )),
                    _ => {}
                }
                outputs
            }
            Ok(FromAgent::Said(text)) => vec![Output::Said { thread: None, text }],
            Ok(FromAgent::TurnEnded { completed }) => {
                let (fact, detail) = if completed {
                    (Fact::Finished, "its turn ended as completed")
                } else {
                    (Fact::Aborted, "its turn was interrupted")
                };
                std::mem::take(&mut self.turn)
                    .keys()
                    .map(|key| seen(key, fact, detail))
                    .chain([Output::Idle])
                    .collect()
            }
            Ok(FromAgent::Echo { .. }) | Err(_) => Vec::new(),
        }
    }

    fn reply(
        &mut self,
        key: &str,
        _record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let unanswered = self.turn.get_mut(key).filter(|written| written.is_none());
        *unanswered.ok_or(Undeliverable("its turn has ended".into()))? = Some(reply.clone());
        Ok(write(&ToAgent::Reply { id: key.into(), reply: Some(reply.clone()) }))
    }

    fn refuse(&mut self, key: &str, _reason: &str) -> Vec<Output> {
        if self.turn.get(key) != Some(&None) {
            return Vec::new();
        }
        self.turn.remove(key);
        write(&ToAgent::Reply { id: key.into(), reply: None })
    }

    fn accepts_messages(&self) -> bool {
        true
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        Ok(write(&ToAgent::Message { id: record.to_string(), text: text.into() }))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        write(&ToAgent::Interrupt)
    }
}
