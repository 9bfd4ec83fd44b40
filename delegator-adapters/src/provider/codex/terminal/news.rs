//! What the proxy tells the codec about the terminal. It travels among the server's frames, so the codec
//! learns of a reply before any frame that follows from it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::async_replies::AsyncReply;

/// The method of the notification that carries it. Codex has none of this name.
pub(crate) const METHOD: &str = "delegator/terminal";

/// That of the one notification that goes the other way, as a terminal joins. It lists the calls of the async
/// questions that the inbox has answered, since with no terminal the proxy cannot tell such an answer by its form.
pub(crate) const ANSWERED_METHOD: &str = "delegator/answered";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TerminalNews {
    Attached,
    Detached,
    /// One that was started with the server has had the time to open its first conversation.
    HasHadTime,
    /// The terminal's conversation is the thread in this result of Codex's.
    Entered {
        result: Value,
        /// Whether it was started just now, and so sends the model's raw calls.
        is_new: bool,
    },
    /// It has opened a side conversation in this thread.
    OpenedSide {
        thread: String,
    },
    /// Its reply to this request was the first, and the only one that the server was given.
    Replied {
        id: Value,
        result: Value,
    },
    /// It is not shown this request, which follows, since it has left that thread.
    NotShown {
        id: Value,
    },
    /// This request is over, and the server was given no reply to it.
    Unanswered {
        id: Value,
    },
    /// Its answer to an async question was the first, likewise.
    RepliedAsync {
        replies: Vec<AsyncReply>,
    },
    /// It has had this turn interrupted, which ends the turn's requests whatever their replies were.
    Interrupted {
        turn: String,
    },
}

impl TerminalNews {
    pub(super) fn frame(&self) -> String {
        json!({"method": METHOD, "params": self}).to_string()
    }
}
