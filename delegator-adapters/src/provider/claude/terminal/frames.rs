//! The frames between the codec and the switchboard that does its I/O.

use std::path::PathBuf;

use delegator_core::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::provider::{codec::Output, shared::outputs::Outputs};

/// Hooks are numbered in the order in which they call.
pub(crate) type Hook = u64;

/// To the codec.
#[derive(Serialize, Deserialize)]
pub(crate) struct Frame {
    pub(crate) at: Timestamp,
    pub(crate) sign: Sign,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    /// A hook has called. Every row that was written before it has been passed on.
    Hook {
        number: Hook,
        payload: Value,
        /// How long the transcript that it names was by then.
        transcript_bytes: u64,
        /// Whether it is of the process that the bridge started. Claude starts spare ones too.
        is_of_agent: bool,
        /// Whether its Claude has an inbox socket.
        has_inbox: bool,
    },
    /// A hook that was waiting has been ended.
    HookLeft(Hook),
    /// A new line of the transcript of this sub-agent, or else of the main thread.
    Row { agent: Option<String>, line: String },
    /// A line of a transcript could not be read.
    RowMissed,
    /// Nothing was written for the message with this key.
    Unsent { key: String, why: String },
    /// No hook has called, though Claude has had time to start.
    Unconfirmed,
    /// Only time has passed. These come for some seconds after any other frame, either way.
    Tick,
}

/// From the codec.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order {
    /// Have this hook print this, and exit.
    Print {
        hook: Hook,
        output: Value,
    },
    /// Have it exit with nothing said.
    Release(Hook),
    /// Pass on the rows of this sub-agent, or of the main thread, from this position in this file. A new
    /// file for the main thread takes the place of every other.
    Follow {
        agent: Option<String>,
        path: PathBuf,
        from: u64,
    },
    Unfollow {
        agent: String,
    },
    /// Write this text to the inbox socket of the Claude that has this session.
    Message {
        key: String,
        session: String,
        text: String,
    },
}

impl Order {
    pub(super) fn give(&self, out: &mut Outputs) {
        out.push(Output::Write(serde_json::json!(self).to_string()));
    }
}
