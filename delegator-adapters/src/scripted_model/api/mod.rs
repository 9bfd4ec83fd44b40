//! The four model APIs, each with the tools of the agent that speaks it.

mod chat;
mod gemini;
mod messages;
mod responses;

use serde_json::{Value, json};

use super::{FormField, step::Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Api {
    Responses,
    Messages,
    Gemini,
    Chat,
}

pub(super) enum Part {
    Text(String),
    Call(String, Tool),
}

/// What the script asked for, and the agent has no tool to do.
type Missing = &'static str;

impl Api {
    pub(super) fn of(path: &str) -> Option<Self> {
        match path {
            "/v1/responses" => Some(Self::Responses),
            "/v1/messages" => Some(Self::Messages),
            "/v1/chat/completions" => Some(Self::Chat),
            _ => path.ends_with(":streamGenerateContent").then_some(Self::Gemini),
        }
    }

    /// Side requests offer no tools, or prescribe the form of their reply, as one for a title does. Codex may
    /// list its tools inside the conversation.
    pub(super) fn takes_step(self, body: &Value) -> bool {
        let has_tools = !list(&body["tools"]).is_empty()
            || list(self.conversation(body)).iter().any(|item| item["type"] == "additional_tools");
        has_tools && body["text"]["format"].is_null()
    }

    pub(super) fn conversation(self, body: &Value) -> &Value {
        &body[match self {
            Self::Responses => "input",
            Self::Messages | Self::Chat => "messages",
            Self::Gemini => "contents",
        }]
    }

    /// The entries in which a sub-agent is given its task.
    pub(super) fn tasks(self, body: &Value) -> impl Iterator<Item = &Value> {
        let entries = list(self.conversation(body)).iter().enumerate();
        entries.filter_map(move |(index, entry)| {
            let is_task =
                if self == Self::Responses { entry["type"] == "agent_message" } else { index == 0 };
            is_task.then_some(entry)
        })
    }

    pub(super) fn result_of<'a>(self, body: &'a Value, call: &str) -> Option<&'a Value> {
        list(self.conversation(body)).iter().rev().find_map(|entry| match self {
            Self::Responses => entry.get("output").filter(|_| entry["call_id"] == call),
            Self::Messages => messages::result_of(entry, call),
            Self::Gemini => gemini::result_of(entry, call),
            Self::Chat => entry.get("content").filter(|_| entry["tool_call_id"] == call),
        })
    }

    /// The response, as server-sent events.
    pub(super) fn stream(self, parts: Vec<Part>, model: &Value) -> Result<String, Missing> {
        let events = match self {
            Self::Responses => responses::events(parts),
            Self::Messages => messages::events(parts, model)?,
            Self::Gemini => gemini::events(parts)?,
            Self::Chat => chat::events(parts)?,
        };
        Ok(events.iter().map(encode).collect())
    }

    /// The response of a model that will not go on, as server-sent events.
    pub(super) fn refusal(self) -> Result<String, Missing> {
        match self {
            Self::Chat => Ok(encode(&chat::finish("content_filter"))),
            _ => Err("meet a refusal"),
        }
    }
}

fn encode(event: &Value) -> String {
    match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Agents merge responses that share an id, even across a resume.
fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", getrandom::u64().unwrap_or_default())
}

/// What Codex's and Claude's question tools have in common.
fn question(number: usize, field: &FormField) -> Value {
    let option = |label| json!({"label": label, "description": ""});
    let options: Vec<_> = field.options.iter().map(option).collect();
    json!({"header": format!("Question {number}"), "question": field.prompt, "options": options})
}
