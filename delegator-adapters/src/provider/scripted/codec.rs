//! The bridge's side of the scripted agent's protocol.

use std::collections::BTreeMap;

use delegator_core::{
    ActionOutcome, Ask, Call, CallEnd, Evidence, Fact, NativeRequest, RecordId, Reply, TurnOutcome,
};

use super::frames::{FromAgent, ToAgent};
use crate::provider::codec::{Act, AskedBy, Codec, Failure, Output, Undeliverable};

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

impl ScriptedCodec {
    fn end_turn(&mut self, fact: Fact, detail: &str, end: Output) -> Vec<Output> {
        let turn = std::mem::take(&mut self.turn);
        turn.keys().map(|key| seen(key, fact, detail)).chain([end, Output::Idle]).collect()
    }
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
            Ok(FromAgent::Did(action)) => {
                let (call, end) =
                    (Call::new("scripted", action), CallEnd::new(ActionOutcome::Ran, None, ""));
                let acts = [Act::began(call.clone()), Act::ended(call, end, AskedBy::Nothing)];
                acts.map(|act| Output::Acted(Box::new(act))).into()
            }
            Ok(FromAgent::TurnEnded { completed: true }) => self.end_turn(
                Fact::Finished,
                "its turn ended as completed",
                Output::TurnEnded(TurnOutcome::Finished),
            ),
            Ok(FromAgent::TurnEnded { completed: false }) => self.end_turn(
                Fact::Aborted,
                "its turn was interrupted",
                Output::TurnEnded(TurnOutcome::Interrupted),
            ),
            Ok(FromAgent::TurnFailed(error)) => self.end_turn(
                Fact::Aborted,
                "its turn failed",
                Output::TurnFailed(Failure::Other(error)),
            ),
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

    /// It only ever says that it acts.
    fn reports_every_action(&self) -> bool {
        true
    }

    fn interrupt(&mut self) -> Vec<Output> {
        write(&ToAgent::Interrupt)
    }
}
