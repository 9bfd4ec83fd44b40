//! Finding past requests and messages by what they say, whose they were, when, and how they were decided.

use serde::{Deserialize, Serialize};

use super::Reading;
use crate::{
    key::Key,
    limits::NOTE_BYTES_MAX,
    model::{
        authority::Scope,
        question::Answer,
        record::Reply,
        refusal::{Refusal, within_limit},
    },
    name::{Project, SessionName},
    query::{
        listing::{Listed, Listing},
        record::{RecordView, Resolution},
        view::Page,
    },
    state::lookup::Halt,
    time::Timestamp,
};

/// Which closed requests, or which messages, to find. The default finds every closed request.
///
/// One query looks through 200 records, so that a long log holds no commit up. Its page may therefore be
/// short or empty and yet not be the last: go on from [`Page::earlier`] until that is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Search {
    /// Messages, open or closed, rather than closed questions and permissions.
    pub messages: bool,
    /// Words that it must all hold, in any case and order: in what was asked, replied or came of it, or
    /// in its id, stage, resolution, project, task or session, or the name of whoever replied.
    #[cfg_attr(feature = "schema", schemars(length(max = NOTE_BYTES_MAX)))]
    pub text: String,
    /// Only this project's.
    pub project: Option<Project>,
    /// Only those of sessions with this name, in any case.
    pub session: Option<SessionName>,
    /// Only those that were asked or sent at this time or later.
    pub since: Option<Timestamp>,
    /// Only those that were asked or sent before this time.
    pub until: Option<Timestamp>,
    /// Only those with this reply.
    pub resolution: Option<Resolution>,
    /// An earlier page's cursor.
    pub before: Option<u64>,
}

impl Search {
    fn finds(&self, record: &RecordView) -> bool {
        let has_words = || {
            let all = texts(record).join("\n").to_lowercase();
            self.text.to_lowercase().split_whitespace().all(|word| all.contains(word))
        };
        let is_of_session = |wanted: &SessionName| {
            let wanted = wanted.as_str().to_lowercase();
            let sender = record.message.as_ref().map(|message| message.from.to_string());
            let own = record.session.as_ref().map(|session| session.name.to_string());
            [own, sender].into_iter().flatten().any(|name| name.to_lowercase() == wanted)
        };
        (self.messages || !record.open)
            && self.since.is_none_or(|since| record.created_at >= since)
            && self.until.is_none_or(|until| record.created_at < until)
            && self.resolution.is_none_or(|wanted| record.resolution == Some(wanted))
            && self.session.as_ref().is_none_or(is_of_session)
            && (self.text.is_empty() || has_words())
    }
}

fn texts(record: &RecordView) -> Vec<String> {
    let mut texts =
        vec![record.id.to_string(), record.project.to_string(), record.stage.to_string()];
    texts.extend(record.session.as_ref().map(|session| session.name.to_string()));
    texts.extend(record.resolution.map(|resolution| resolution.to_string()));
    texts.extend(record.task.as_ref().map(ToString::to_string));
    texts.extend(record.resolved_by.iter().flat_map(|by| [by.label.to_string(), by.name().into()]));
    texts.extend(record.context.clone());
    texts.extend(record.message.as_ref().map(|message| message.text.clone()));
    if let Some(mut reply) = record.in_terminal.clone() {
        texts.extend(reply.texts_mut().into_iter().map(std::mem::take));
    }
    if let Some(unsupported) = record.unsupported.clone() {
        texts.extend([unsupported.method, unsupported.reason]);
    }
    if let Some(question) = record.question.clone() {
        texts.extend(question.form.title);
        for field in question.form.fields {
            texts.extend([field.header, field.prompt]);
            texts.extend(field.options.into_iter().map(|option| option.label));
        }
        for given in question.answer.into_iter().flat_map(|Answer(fields)| fields) {
            texts.extend(given.values.into_iter().chain(given.note));
        }
    }
    if let Some(mut permission) = record.permission.clone() {
        texts.extend(permission.lines().into_iter().map(|(_, text)| text));
        texts.extend(permission.request.action.texts_mut().into_iter().map(std::mem::take));
        texts.extend(permission.request.reason.into_iter().chain(permission.result_detail));
        if let Some(Reply::Deny { reason }) = permission.decision {
            texts.extend(reason);
        }
    }
    texts
}

impl Reading<'_> {
    pub(super) fn search(&self, search: &Search) -> Result<Page, Halt> {
        // A recipient may not see a message before it is read (R11), which a search for words would reveal.
        if !self.access.reads_everything() {
            return Err(Refusal::MissingScope { scope: Scope::Owner }.into());
        }
        within_limit("the text to find, in bytes,", search.text.len(), NOTE_BYTES_MAX)?;
        let project = search.project.as_ref().or(self.access.project());
        self.access.within(project)?;
        let (what, key) = match search.messages {
            true => (Listed::Messages, Key::MESSAGES),
            false => (Listed::Requests, Key::REQUESTS),
        };
        let listing =
            Listing { project: project.cloned(), before: search.before, ..Listing::of(what) };
        let Page { mut records, mut earlier } = self.records(key, &listing)?;
        // The clock may have been set back a little, so it takes a whole page to show that the rest is older.
        let is_too_old =
            |record: &RecordView| search.since.is_some_and(|it| record.created_at < it);
        earlier.take_if(|_| records.iter().all(is_too_old));
        records.retain(|record| search.finds(record));
        Ok(Page { records, earlier })
    }
}
