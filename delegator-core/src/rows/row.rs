//! One action, question, message or erasure, with who decided on it and what came of it.

use serde::Serialize;

use crate::{
    event::Entry,
    id::{RecordId, SessionId},
    model::{
        authority::NamedActor,
        erasure::{Erasure, ErasureTarget},
        evidence::Fact,
        permission::{Action, ActionResult, Reach},
        record::{Kind, Reply},
        session::Profile,
        stage::Stage,
        terminal::TerminalReply,
        words,
    },
    name::{Project, SessionName},
    query::{
        record::{RecordView, Resolution},
        timeline::{ActionView, AllowedBy},
    },
    time::Timestamp,
};

words! {
    /// What an [`AuditRow`] is about.
    RowKind, "a kind of row" {
        /// An action for which the agent asked a permission.
        Permission = "permission",
        /// An action on a timeline that no listed permission is about.
        Action = "action",
        /// A question.
        Question = "question",
        /// A message.
        Message = "message",
        /// An erasure.
        Erasure = "erasure",
    }
}

/// One line of an audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditRow {
    /// The position of its first entry.
    pub seq: u64,
    /// When it was replied to, here or in a terminal; with no such reply, when it began.
    pub at: Timestamp,
    /// What it is about.
    pub kind: RowKind,
    /// The question, permission or message.
    pub record: Option<RecordId>,
    /// Its project; none for an erasure.
    pub project: Option<Project>,
    /// Its session.
    pub session: Option<SessionId>,
    /// That session's name at the time.
    pub session_name: Option<SessionName>,
    /// The folder in which that session was started.
    pub folder: Option<String>,
    /// The action.
    pub action: Option<Action>,
    /// A question's prompts, a message's text, or an erasure's reason.
    pub text: String,
    /// What was decided, or replied. Only `stage` says whether that reached the agent.
    pub decision: Option<Resolution>,
    /// How far an allow reaches inside the provider, where that is known.
    pub reach: Option<Reach>,
    /// Whose decision that was, if anything shows.
    pub decider: Option<AllowedBy>,
    /// Who replied, sent or erased.
    pub by: Option<NamedActor>,
    /// Where its record stands.
    pub stage: Option<Stage>,
    /// How its action ended, if the provider says.
    pub result: Option<ActionResult>,
    /// What came of its action or its delivery, or how much was erased, in words.
    pub outcome: Option<String>,
}

/// A session as it stood when something happened in it.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) id: SessionId,
    pub(super) name: SessionName,
    pub(super) profile: Profile,
}

impl AuditRow {
    fn blank(seq: u64, at: Timestamp, kind: RowKind, place: Option<&Place>) -> Self {
        let (record, action, text, decision, decider, by, stage, result, outcome) =
            Default::default();
        Self {
            seq,
            at,
            kind,
            project: place.map(|place| place.profile.project.clone()),
            session: place.map(|place| place.id),
            session_name: place.map(|place| place.name.clone()),
            folder: place.map(|place| place.profile.folder.clone()),
            record,
            action,
            text,
            decision,
            reach: None,
            decider,
            by,
            stage,
            result,
            outcome,
        }
    }

    pub(super) fn of_record(record: RecordView, place: Option<&Place>) -> Self {
        let kind = match record.kind {
            Kind::Question => RowKind::Question,
            Kind::Permission => RowKind::Permission,
            Kind::Message => RowKind::Message,
        };
        let reply = record.receipts.iter().rfind(|receipt| receipt.stage == Stage::Answered);
        let reply = reply.filter(|_| record.resolved_by.is_some());
        let mut trail = record.receipts.iter().chain(&record.remarks);
        let there = trail.find(|line| {
            line.evidence.as_ref().is_some_and(|seen| seen.fact == Fact::AnsweredInTerminal)
        });
        let at = there.or(reply).map_or(record.created_at, |reply| reply.at);
        let mut row = Self {
            record: Some(record.id),
            project: Some(record.project),
            decision: record.resolution,
            decider: match (&record.in_terminal, reply) {
                (Some(_), _) => Some(AllowedBy::Terminal),
                (None, reply) => reply.map(|_| AllowedBy::Person),
            },
            by: record.resolved_by,
            stage: Some(record.stage),
            // Alone, that stage would read as on its way, or as a success.
            outcome: (record.stage == Stage::NativeAcknowledged && !record.open)
                .then(|| "the exchange was not seen to finish".into()),
            ..Self::blank(record.seq, at, kind, place)
        };
        if let Some(permission) = record.permission {
            (row.result, row.outcome) = (permission.result, Some(permission.what_happened()));
            row.reach = match (&record.in_terminal, &permission.decision) {
                (Some(TerminalReply::Allow { reach }), _) => *reach,
                (None, Some(Reply::Allow { reach, .. })) if row.by.is_some() => Some(*reach),
                _ => None,
            };
            row.action = Some(permission.request.action);
        } else if let Some(question) = record.question {
            let prompts = question.form.fields.into_iter().map(|field| field.prompt);
            row.text =
                question.form.title.into_iter().chain(prompts).collect::<Vec<_>>().join(" / ");
        } else if let Some(message) = record.message {
            row.text = message.text;
            row.by = record.receipts.into_iter().next().map(|sent| sent.author());
        } else if let Some(unsupported) = record.unsupported {
            row.text = unsupported.method;
        }
        row
    }

    /// `start` is the entry with which it began, and `view` the latest that is known of it.
    pub(super) fn of_action(start: &Entry, view: ActionView, place: Option<&Place>) -> Self {
        let decider = match view.decided_by {
            _ if view.decided_in_terminal => Some(AllowedBy::Terminal),
            Some(_) => Some(AllowedBy::Person),
            None => view.allowed_by,
        };
        let decision =
            if view.allowed_by.is_some() { Resolution::Allowed } else { Resolution::Denied };
        Self {
            record: view.permission,
            decision: decider.map(|_| decision),
            decider,
            result: view.result,
            outcome: Some(view.what_happened()),
            by: view.decided_by,
            action: Some(view.action),
            ..Self::blank(start.seq, start.at, RowKind::Action, place)
        }
    }

    pub(super) fn of_erasure(entry: &Entry, erasure: &Erasure) -> Self {
        let count = erasure.texts.len();
        Self {
            record: match erasure.target {
                ErasureTarget::Record(id) => Some(id),
                _ => None,
            },
            text: erasure.reason.clone(),
            by: Some(NamedActor::new(entry.by.clone(), None)),
            outcome: Some(format!("{count} text{} erased", if count == 1 { "" } else { "s" })),
            ..Self::blank(entry.seq, entry.at, RowKind::Erasure, None)
        }
    }
}
