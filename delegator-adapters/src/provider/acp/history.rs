//! What a replayed session shows. Only presence counts: a rejected call and a killed one look alike.

use delegator_core::{Evidence, Fact, Record, Reply};

use super::{
    findings::echo_fits,
    frames::{notifications::Update, requests::Block},
    prompt::heading,
    replay::replay,
    requests::call_of,
};
use crate::provider::agent::HistoryPlace;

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
    let heading = heading(record.id);
    let mut stored = false;
    replay(place, |update| {
        if let Update::UserMessageChunk { content: Block::Text { text } } = update {
            stored |= text.starts_with(&heading);
        }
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
    let mut completed = false;
    let mut echo = None;
    let mut announced = 0;
    let whole = replay(place, |update| {
        if let Update::CallStarted(seen) | Update::CallChanged(seen) = update
            && seen.tool_call_id == call
        {
            announced += usize::from(matches!(update, Update::CallStarted(_)));
            completed |= seen.is_completed();
            echo = record.question().and_then(|asked| echo_fits(seen, asked, reply)).or(echo);
        }
    })?;
    // Some agents use the model's own call ids, which may repeat, and an update that could not be
    // read may have been such a repeat.
    if announced > 1 || !whole || !completed || matches!(reply, Reply::Deny { .. }) {
        return Err(format!("session/load does not show what became of the reply for call {call}"));
    }
    // It got past its request, but may not have run: Gemini completes a cancelled command too.
    let fact = if echo == Some(false) { Fact::Discarded } else { Fact::Accepted };
    Ok(vec![Evidence::inferred(fact, format!("session/load replays call {call} as completed"))])
}
