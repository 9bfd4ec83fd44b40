//! What a replayed session shows. Only presence counts: a rejected call and a killed one look alike.

use delegator_core::{Evidence, Fact, Record, Reply};
use serde_json::Value;

use super::{prompt::heading, replay::replay, requests::call_of, translate::echo_fits};
use crate::provider::{HistoryPlace, shared::Json};

pub(super) fn read(record: &Record, place: &HistoryPlace) -> Result<Vec<Evidence>, String> {
    match (record.native().map(|native| call_of(&native.key)), &record.reply) {
        (None, _) => about_message(record, place),
        (Some(""), _) | (_, None) => {
            Err("there is no tool call and reply to look for in a replay".into())
        }
        (Some(call), Some(reply)) => about_call(call, record, reply, place),
    }
}

fn about_message(record: &Record, place: &HistoryPlace) -> Result<Vec<Evidence>, String> {
    let (heading, mut stored) = (heading(record.id), false);
    replay(place, |update| {
        stored |= update["sessionUpdate"] == "user_message_chunk"
            && update["content"]["text"].text().starts_with(&heading);
    })?;
    if !stored {
        return Err("session/load does not replay the message".into());
    }
    let detail = format!("session/load replays a user_message_chunk that names {}", record.id);
    Ok(vec![Evidence::inferred(Fact::Accepted, detail)])
}

fn about_call(
    call: &str,
    record: &Record,
    reply: &Reply,
    place: &HistoryPlace,
) -> Result<Vec<Evidence>, String> {
    let (mut completed, mut echo, mut announced) = (false, None, 0);
    replay(place, |update: &Value| {
        if update["toolCallId"] == call {
            announced += usize::from(update["sessionUpdate"] == "tool_call");
            completed |= update["status"] == "completed";
            echo = record.question().and_then(|asked| echo_fits(update, asked, reply)).or(echo);
        }
    })?;
    // Some agents use the model's own call ids, which may repeat.
    if announced > 1 || !completed || matches!(reply, Reply::Deny { .. }) {
        return Err(format!("session/load does not show what became of the reply for call {call}"));
    }
    // It got past its request, but may not have run: Gemini completes a cancelled command too.
    let fact = if echo == Some(false) { Fact::Discarded } else { Fact::Accepted };
    Ok(vec![Evidence::inferred(fact, format!("session/load replays call {call} as completed"))])
}
