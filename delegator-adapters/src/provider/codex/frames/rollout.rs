//! The rows of a rollout file.

use serde::{Deserialize, de::IgnoredAny};

use super::notifications::{ActionItem, RawItem};

/// Rows are matched by type, because those of other types hold copies of answers that were lost.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Row {
    ResponseItem {
        payload: RawItem,
    },
    EventMsg {
        payload: Event,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Event {
    ItemCompleted {
        turn_id: String,
        item: SavedItem,
    },
    TaskComplete {
        turn_id: Option<String>,
        error: Option<IgnoredAny>,
    },
    TurnAborted {
        turn_id: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum SavedItem {
    /// A message that its sender gave an id.
    Message {
        client_id: String,
    },
    Action(ActionItem),
}

/// The arguments of a call of the question tool.
#[derive(Deserialize)]
pub(crate) struct QuestionArguments {
    pub(crate) questions: Vec<QuestionId>,
}

#[derive(Deserialize)]
pub(crate) struct QuestionId {
    pub(crate) id: String,
}
