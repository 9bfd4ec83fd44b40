//! The pretend agents' frames, and a codec for them. Unlike a real codec it would write a second
//! reply if asked to, so that the relay alone is what prevents one.

use std::collections::BTreeMap;

use delegator_core::{
    Action, ActionOutcome, Ask, Call, CallEnd, Circumstance, Evidence, Fact, NativeRequest,
    NativeSession, Record, RecordId, Reply, TerminalReply, TerminalRoute, TurnOutcome, testing,
};
use serde::{Deserialize, Serialize};

use crate::provider::codec::{Act, AskedBy, Codec, Failure, Output, Undeliverable};

/// Names one request, or one revision of it, in the whole run. Native keys repeat; these do not.
pub(super) type Serial = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Want {
    Answer,
    Secret,
    Permission,
    Unsupported,
    /// A form that the ledger will not record.
    Malformed,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum FromAgent {
    Terminal(TerminalRoute),
    AnsweredInTerminal {
        key: String,
        reply: TerminalReply,
    },
    Hello(NativeSession),
    Working,
    Asks {
        key: String,
        serial: Serial,
        want: Want,
    },
    Shows {
        key: String,
        fact: Fact,
    },
    Said(String),
    /// It ran this command, after asking with this key or unasked.
    Did {
        key: Option<String>,
        command: String,
    },
    /// A failed turn's error quotes whatever the agent last heard.
    TurnEnded {
        outcome: TurnOutcome,
        error: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToAgent {
    Reply { serial: Serial, record: RecordId, reply: Reply },
    Refuse { serial: Serial },
    Message { record: RecordId, text: String },
    Interrupt,
}

/// A request carries its serial where its thread's name would be.
fn request(key: String, serial: Serial, want: Want) -> NativeRequest {
    let mut ask = match want {
        Want::Answer | Want::Malformed => testing::question(),
        Want::Secret => testing::secret_question(),
        Want::Permission => testing::permission(),
        Want::Unsupported => Ask::Unsupported { method: "novel".into(), reason: "unknown".into() },
    };
    if let (Want::Malformed, Ask::Question(question)) = (want, &mut ask) {
        question.fields[0].kind = delegator_core::FieldKind::One;
    }
    NativeRequest { key, thread: Some(serial.to_string()), ask }
}

pub(super) fn circumstances_of(serial: Serial) -> Vec<Circumstance> {
    vec![Circumstance::Environment(format!("machine {serial}"))]
}

pub(super) fn serial_of(record: &Record) -> Option<Serial> {
    record.native()?.thread.as_ref()?.parse().ok()
}

#[derive(Default)]
pub(super) struct PretendCodec {
    /// Whether it takes a message only between turns.
    waits_for_idle: bool,
    /// Whether the end of a turn sends the bridge to the agent's history.
    consults: bool,
    busy: bool,
    alive: BTreeMap<String, Serial>,
    /// The keys that this turn's end says something about, and whether each was written.
    turn: BTreeMap<String, bool>,
}

fn write(frame: &ToAgent) -> Vec<Output> {
    vec![Output::Write(serde_json::to_string(frame).unwrap())]
}

impl PretendCodec {
    pub(super) fn new(waits_for_idle: bool, consults: bool) -> Self {
        Self { waits_for_idle, consults, ..Self::default() }
    }

    fn end_turn(&mut self, outcome: TurnOutcome, error: String) -> Vec<Output> {
        let completed = outcome == TurnOutcome::Finished;
        let end = match outcome {
            TurnOutcome::Failed => Output::TurnFailed(Failure::Other(error)),
            other => Output::TurnEnded(other),
        };
        self.busy = false;
        self.alive.clear();
        let fact = if completed { Fact::Finished } else { Fact::Aborted };
        let ending = |(key, written)| match Evidence::direct(fact, "the turn ended") {
            then if written && self.consults => Output::ConsultHistory { key, then },
            evidence => Output::Evidence { key, evidence },
        };
        let turn = std::mem::take(&mut self.turn);
        turn.into_iter().map(ending).chain([end, Output::Idle]).collect()
    }
}

impl Codec for PretendCodec {
    fn open(&mut self) -> Vec<Output> {
        Vec::new()
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        match serde_json::from_str(frame).unwrap() {
            FromAgent::Terminal(route) => vec![Output::Terminal(Some(route))],
            FromAgent::AnsweredInTerminal { key, reply } => {
                let evidence = Evidence::direct(Fact::AnsweredInTerminal, "a frame");
                vec![Output::AnsweredInTerminal { key, evidence, reply }]
            }
            FromAgent::Hello(native) => vec![Output::Bound { native, history: None }],
            FromAgent::Working => {
                self.busy = true;
                vec![Output::Working]
            }
            FromAgent::Asks { key, serial, want } => {
                let mut outputs = Vec::new();
                if want == Want::Unsupported {
                    outputs = write(&ToAgent::Refuse { serial });
                } else {
                    self.alive.insert(key.clone(), serial);
                    self.turn.insert(key.clone(), false);
                }
                if want == Want::Permission {
                    let circumstances = circumstances_of(serial);
                    outputs.push(Output::Circumstances { key: key.clone(), circumstances });
                }
                outputs.push(Output::Asked(request(key, serial, want)));
                outputs
            }
            FromAgent::Shows { key, fact } => {
                self.alive.remove(&key);
                self.turn.entry(key.clone()).or_insert(true);
                vec![Output::Evidence { key, evidence: Evidence::direct(fact, "a frame") }]
            }
            FromAgent::Said(text) => vec![Output::Said { thread: None, text }],
            FromAgent::Did { key, command } => {
                let call = Call::new("call", Action::Command { command, folder: None });
                let end = CallEnd::new(ActionOutcome::Ran, None, "");
                let asked = key.map_or(AskedBy::Nothing, AskedBy::Request);
                vec![Output::Acted(Box::new(Act::ended(call, end, asked)))]
            }
            FromAgent::TurnEnded { outcome, error } => self.end_turn(outcome, error),
        }
    }

    fn reply(
        &mut self,
        key: &str,
        record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let serial = *self.alive.get(key).ok_or(Undeliverable("the request is gone".into()))?;
        self.turn.insert(key.into(), true);
        Ok(write(&ToAgent::Reply { serial, record, reply: reply.clone() }))
    }

    fn refuse(&mut self, key: &str, _reason: &str) -> Vec<Output> {
        self.turn.remove(key);
        self.alive.remove(key).map(|serial| write(&ToAgent::Refuse { serial })).unwrap_or_default()
    }

    fn accepts_messages(&self) -> bool {
        !(self.waits_for_idle && self.busy)
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        if !self.accepts_messages() {
            return Err(Undeliverable("the agent is in a turn".into()));
        }
        self.busy = true;
        Ok(write(&ToAgent::Message { record, text: text.into() }))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        write(&ToAgent::Interrupt)
    }
}
