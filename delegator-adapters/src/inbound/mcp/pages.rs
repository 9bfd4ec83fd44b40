//! Fits mail and notes into one tool result. An agent cuts or drops a result that is too long, and
//! tells nobody, so a message that was in it would be called read though no model was given it.

use std::sync::Arc;

use delegator_core::{
    Command, NoteView, Query, ReadingPart, RecordView, Refusal, Stage,
    limits::{escaped_bytes, fitting},
};
use rmcp::{RoleServer, service::RequestContext};
use serde_json::{Value, json};

use crate::link::{Link, LinkError};

/// Messages or notes in one result, so that a full mailbox cannot flood a model's context.
const RESULT_ITEMS_MAX: usize = 20;
/// Codex cuts the middle out of a long result, at a length that depends on its model. The least that
/// has been seen is about 12,000 bytes, and no other agent is known to take less.
const RESULT_BYTES_MAX: usize = 9_500;
/// Claude Code puts a result of more than 25,000 tokens in a file, and no token is shorter than a byte.
const CLAUDE_RESULT_BYTES_MAX: usize = 24_500;
/// For what a page of mail holds beside its messages.
const PAGE_OVERHEAD_BYTES: usize = 1_000;

/// The room that is left in one result.
pub(super) struct Pager {
    bytes: usize,
    items: Vec<Value>,
}

impl Pager {
    pub(super) fn for_agent(call: &RequestContext<RoleServer>) -> Self {
        let is_claude = call.client_info().is_some_and(|agent| agent.name == "claude-code");
        let bytes = if is_claude { CLAUDE_RESULT_BYTES_MAX } else { RESULT_BYTES_MAX };
        Self { bytes: bytes - PAGE_OVERHEAD_BYTES, items: Vec::new() }
    }

    /// Unread mail goes first, so that calling again always gets further. What was read before and is
    /// still unacknowledged fills whatever room is left.
    pub(super) async fn mail(mut self, link: &Arc<dyn Link>) -> Result<Value, LinkError> {
        let waiting: Vec<RecordView> = link.read(Query::Mail).await?;
        let (unread, read): (Vec<_>, Vec<_>) =
            waiting.iter().partition(|mail| mail.stage == Stage::Saved);
        let mut more = unread.len();
        for mail in unread {
            let fits = mail.read_bytes == 0 && self.has_room(&message(mail, ""), size(mail));
            let given = match fits {
                true => self.give_whole(link, mail).await,
                false if self.items.is_empty() => self.give_part(link, mail, mail.read_bytes).await,
                false => break,
            };
            match given {
                Ok(Stage::Saved) => break,
                // It was cancelled a moment ago.
                Ok(_) | Err(LinkError::Refused(Refusal::WrongStage { .. })) => more -= 1,
                // Those before it are read by now, so they must reach the agent.
                Err(_) if !self.items.is_empty() => break,
                Err(error) => return Err(error),
            }
        }
        let mut left_out = Vec::new();
        for mail in read {
            match self.has_room(&message(mail, ""), size(mail)) {
                true => self.add(message(mail, text(mail))),
                false => left_out.push(mail.id),
            }
        }
        let age = |item: &Value| waiting.iter().position(|mail| item["id"] == json!(mail.id));
        self.items.sort_by_cached_key(age);
        left_out.truncate(RESULT_ITEMS_MAX);
        Ok(
            json!({ "messages": self.items, "more": more, "read_before_and_unacknowledged": left_out }),
        )
    }

    pub(super) async fn one_message(
        mut self,
        link: &Arc<dyn Link>,
        id: &str,
        from: usize,
    ) -> Result<Value, LinkError> {
        self.give_part(link, &link.record(id).await?, from).await?;
        Ok(json!({ "messages": self.items }))
    }

    /// The latest of these notes. `from` is where to go on in a long one.
    pub(super) fn board(mut self, notes: &[NoteView], from: usize) -> Value {
        for NoteView { seq, at, note, .. } in notes.iter().rev() {
            let mut item = json!({ "seq": seq, "at": at, "from": note.from, "task": note.task });
            let from = note.text.floor_char_boundary(from);
            if !self.items.is_empty() && !self.has_room(&item, escaped_bytes(&note.text)) {
                break;
            }
            let part = fitting(&note.text[from..], self.room_beside(&item));
            set_text(&mut item, &note.text, from, part);
            self.add(item);
        }
        self.items.into_iter().rev().collect()
    }

    async fn give_whole(
        &mut self,
        link: &Arc<dyn Link>,
        mail: &RecordView,
    ) -> Result<Stage, LinkError> {
        let read: RecordView = link.submit(Command::Read { record: mail.id }).await?;
        self.add(message(&read, text(&read)));
        Ok(read.stage)
    }

    async fn give_part(
        &mut self,
        link: &Arc<dyn Link>,
        mail: &RecordView,
        from: usize,
    ) -> Result<Stage, LinkError> {
        let mut item = message(mail, "");
        let part = ReadingPart::new(mail.id, from, self.room_beside(&item));
        let read: RecordView = match mail.stage {
            Stage::Read | Stage::Acknowledged => mail.clone(),
            _ => link.submit(Command::ReadPart(part.clone())).await?,
        };
        let whole = text(&read);
        set_text(&mut item, whole, whole.floor_char_boundary(from), part.of(whole));
        self.add(item);
        Ok(read.stage)
    }

    fn room_beside(&self, item: &Value) -> usize {
        const TEXT_FIELDS_BYTES: usize = 100;
        self.bytes.saturating_sub(measure(item) + TEXT_FIELDS_BYTES)
    }

    fn has_room(&self, item: &Value, text_bytes: usize) -> bool {
        self.items.len() < RESULT_ITEMS_MAX && text_bytes < self.room_beside(item)
    }

    fn add(&mut self, item: Value) {
        self.bytes = self.bytes.saturating_sub(measure(&item));
        self.items.push(item);
    }
}

/// Its size in a result that the agent escapes once more.
fn measure(item: &Value) -> usize {
    Value::from(item.to_string()).to_string().len()
}

fn set_text(item: &mut Value, whole: &str, from: usize, part: &str) {
    item["text"] = part.into();
    if from > 0 {
        item["starts_at"] = from.into();
    }
    if from + part.len() < whole.len() {
        item["continues_from"] = (from + part.len()).into();
    }
}

fn message(mail: &RecordView, text: &str) -> Value {
    let (from, reply_to) = mail.message.as_ref().map(|one| (&one.from, one.reply_to)).unzip();
    json!({ "id": mail.id, "at": mail.created_at, "from": from, "reply_to": reply_to.flatten(), "text": text })
}

fn text(mail: &RecordView) -> &str {
    mail.message.as_ref().map_or("", |message| &message.text)
}

fn size(mail: &RecordView) -> usize {
    mail.withheld_bytes.unwrap_or_else(|| escaped_bytes(text(mail)))
}
