//! An agent's own terminal UI, in which its owner can answer too (R15).

use serde::{Deserialize, Serialize};

use crate::{
    limits::{LIST_ITEMS_MAX, NOTE_BYTES_MAX, TEXT_BYTES_MAX, start_of},
    model::{permission::Reach, question::Answer, record::Ask},
};

super::words! {
    /// How a bridge stands beside its agent's terminal UI, which decides what it can do there.
    TerminalRoute, "a route to a terminal" {
        /// The UI talks to the agent through the bridge, which lets the first reply through. The agent's
        /// history does not say whose that was.
        Proxy = "proxy",
        /// The UI is the agent, and calls the bridge from its hooks. It takes no interrupt, and takes a
        /// message only as a peer's, without its owner's authority. Its history says who replied.
        Hooks = "hooks",
    }
}

/// A reply that was given in the agent's own terminal. In JSON it reads as a [`Reply`](crate::Reply) does, less the
/// number of a choice: a terminal may offer other choices than the inbox.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TerminalReply {
    /// Answers a question.
    Answer(Answer),
    /// Gives no answer.
    Decline,
    /// Allows a permission.
    Allow {
        /// How far that reaches, if the provider says.
        reach: Option<Reach>,
    },
    /// Denies a permission.
    Deny {
        /// The reason that was typed.
        reason: Option<String>,
    },
}

impl TerminalReply {
    /// Every text in it, to mask.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Answer(answer) => answer.texts_mut(),
            Self::Deny { reason } => reason.iter_mut().collect(),
            Self::Decline | Self::Allow { .. } => Vec::new(),
        }
    }

    /// It as the log may hold it for this request: with no secret, and cut to size, since a refusal
    /// would lose who answered. None if it is no reply to such a request (R6).
    pub fn as_recorded_for(&self, ask: &Ask) -> Option<Self> {
        let (mut kept, room) = match (self, ask) {
            (Self::Answer(answer), Ask::Question(question)) => {
                let mut answer = question.conceal(answer);
                answer.0.truncate(question.fields.len());
                answer.0.iter_mut().for_each(|field| field.values.truncate(LIST_ITEMS_MAX));
                (Self::Answer(answer), TEXT_BYTES_MAX)
            }
            (Self::Decline, Ask::Question(_))
            | (Self::Allow { .. } | Self::Deny { .. }, Ask::Permission(_)) => {
                (self.clone(), NOTE_BYTES_MAX)
            }
            _ => return None,
        };
        let texts = kept.texts_mut();
        if texts.iter().map(|text| text.len()).sum::<usize>() > room {
            let share = room / texts.len();
            texts.into_iter().for_each(|text| *text = start_of(text, share));
        }
        Some(kept)
    }

    pub(crate) fn is_for_a_question(&self) -> bool {
        matches!(self, Self::Answer(_) | Self::Decline)
    }

    /// Whether it allows a permission.
    pub fn allows(&self) -> bool {
        matches!(self, Self::Allow { .. })
    }
}
