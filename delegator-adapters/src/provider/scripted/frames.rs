//! The scripted agent's protocol: one of these on each line, as JSON.

use delegator_core::{Action, Ask, NativeSession, Reply};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ToAgent {
    Message { id: String, text: String },
    Reply { id: String, reply: Option<Reply> },
    Interrupt,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FromAgent {
    Hello(NativeSession),
    TurnStarted(String),
    Request { id: String, ask: Ask },
    Echo { id: String, reply: Option<Reply> },
    Said(String),
    TurnEnded { completed: bool },
    Did(Action),
    TurnFailed(String),
}
