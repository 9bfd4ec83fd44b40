//! What the agents' hooks and Codex's `notify` send, and what each event says of the session.

use delegator_core::{NativeSession, Status, TurnEnd, TurnOutcome};
use serde::Deserialize;
use serde_json::Value;

/// How the prompt starts with which Codex's terminal has a second thread think of a title.
const TITLE_PROMPT: &str = "Generate a concise, single-line task title";

#[derive(Deserialize)]
pub(super) struct Payload {
    #[serde(alias = "thread-id")]
    pub(super) session_id: NativeSession,
    pub(super) cwd: String,
    hook_event_name: Option<String>,
    #[serde(rename = "type")]
    notify_type: Option<String>,
    notification_type: Option<String>,
    pub(super) permission_mode: Option<String>,
    pub(super) transcript_path: Option<String>,
    #[serde(alias = "last-assistant-message")]
    last_assistant_message: Option<String>,
    /// Only Codex has it.
    #[serde(alias = "turn-id")]
    turn_id: Option<String>,
    prompt_id: Option<String>,
    prompt: Option<String>,
    #[serde(default, rename = "input-messages")]
    input_messages: Vec<String>,
    /// Why a session started. Other events give it other meanings.
    source: Option<Value>,
    error: Option<Value>,
    error_details: Option<Value>,
    is_interrupt: Option<bool>,
    tool_name: Option<String>,
    tool_input: Option<Value>,
    message: Option<Value>,
}

/// What one event says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Happening {
    /// Nothing but this.
    Became(Status),
    /// A turn began, with this prompt.
    Prompted(Option<String>),
    /// The terminal shows a prompt, about this if the event says.
    Asks(Option<String>),
    TurnEnded(TurnEnd),
}

impl Happening {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Became(status) => *status,
            Self::Prompted(_) => Status::Working,
            Self::Asks(_) => Status::Waiting,
            Self::TurnEnded(_) => Status::Idle,
        }
    }
}

impl Payload {
    pub(super) fn event(&self) -> Option<&str> {
        self.hook_event_name.as_deref().or(self.notify_type.as_deref())
    }

    /// Codex's hooks send what Claude's do, apart from a turn's id and the name of the history file.
    pub(super) fn is_from_codex(&self) -> bool {
        let file = self.transcript_path.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        self.hook_event_name.is_none()
            || self.turn_id.is_some()
            || file.is_some_and(|file| file.starts_with("rollout-"))
    }

    /// None for an event that says nothing of the session's status.
    pub(super) fn happening(&self) -> Option<Happening> {
        let ended = |outcome, text: Option<String>| {
            let mut end = TurnEnd::new(outcome, text.filter(|text| !text.trim().is_empty()));
            end.turn = self.turn_id.clone().or(self.prompt_id.clone());
            Happening::TurnEnded(end)
        };
        Some(match (self.event()?, self.notification_type.as_deref()) {
            _ if self
                .input_messages
                .first()
                .is_some_and(|first| first.starts_with(TITLE_PROMPT)) =>
            {
                return None;
            }
            // History is also compacted in the middle of a turn.
            ("SessionStart", _) if text(&self.source) == Some("compact") => return None,
            ("SessionStart", _) | ("Notification", Some("idle_prompt")) => {
                Happening::Became(Status::Idle)
            }
            ("UserPromptSubmit", _) => Happening::Prompted(self.prompt.clone()),
            ("Stop" | "agent-turn-complete", _) => {
                ended(TurnOutcome::Finished, self.last_assistant_message.clone())
            }
            ("StopFailure", _) => ended(TurnOutcome::Failed, self.failure()),
            ("Interrupt", _) => ended(TurnOutcome::Interrupted, None),
            ("PostToolUseFailure", _) if self.is_interrupt == Some(true) => {
                ended(TurnOutcome::Interrupted, None)
            }
            (
                "PreToolUse" | "PostToolUse" | "PostToolUseFailure" | "PostToolBatch"
                | "PermissionDenied" | "ElicitationResult",
                _,
            ) => Happening::Became(Status::Working),
            ("PermissionRequest", _) => Happening::Asks(self.request()),
            ("Elicitation", _) => Happening::Asks(text(&self.message).map(Into::into)),
            // It comes some seconds after the request, and says less.
            ("Notification", Some("permission_prompt" | "elicitation_dialog")) => {
                Happening::Asks(None)
            }
            ("SessionEnd", _) => Happening::Became(Status::Exited),
            _ => return None,
        })
    }

    /// Claude puts its own words about the error where the model's would be.
    fn failure(&self) -> Option<String> {
        let words = self.last_assistant_message.as_deref().or(text(&self.error_details));
        words.or(text(&self.error)).map(Into::into)
    }

    fn request(&self) -> Option<String> {
        let input = self.tool_input.as_ref().map(|input| format!(" {input}")).unwrap_or_default();
        Some(format!("{}{input}", self.tool_name.as_ref()?))
    }
}

fn text(value: &Option<Value>) -> Option<&str> {
    value.as_ref()?.as_str()
}
