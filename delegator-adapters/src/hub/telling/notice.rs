//! What the owner is told of a thing in their inbox.

use delegator_core::{
    Action, FileChange, Id, InboxItem, Kind, LaunchStage, Need, Project, RecordView, SessionName,
    Stage, StopReason, StopView, Task, TextKind,
};
use serde::Serialize;

const SUMMARY_CHARS_MAX: usize = 200;

#[derive(Serialize)]
pub(super) struct Notice {
    pub(super) id: Id,
    #[serde(skip)]
    pub(super) need: Need,
    #[serde(flatten)]
    about: About,
    pub(super) project: Project,
    task: Option<Task>,
    session: Option<SessionName>,
    /// It starts with our own words, so that no program takes it for an option or a file's name.
    pub(super) title: String,
    pub(super) summary: String,
    pub(super) url: String,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum About {
    Bridge {
        stage: LaunchStage,
    },
    /// Its `stage` repeats its reason, for a command that was written before there were stops.
    Stop {
        stage: StopReason,
        reason: StopReason,
    },
    #[serde(untagged)]
    Record {
        kind: Kind,
        stage: Stage,
    },
}

impl Notice {
    pub(super) fn of(item: &InboxItem, url: &str) -> Option<Self> {
        let (id, need, url) = (item.id(), item.need(), url.to_owned());
        Some(match item.clone() {
            InboxItem::Record(record) => Self {
                id,
                need,
                about: About::Record { kind: record.kind, stage: record.stage },
                title: title(&record),
                summary: one_line(&gist(&record).unwrap_or_default()),
                session: record.session.map(|session| session.name),
                project: record.project,
                task: record.task,
                url,
            },
            InboxItem::Bridge(launch) => {
                let profile = launch.identity.profile;
                Self {
                    id,
                    need,
                    about: About::Bridge { stage: launch.stage },
                    title: format!("Bridge waiting on {}", profile.device),
                    summary: one_line(&format!("{} in {}", profile.provider, profile.folder)),
                    session: launch.identity.name,
                    project: profile.project,
                    task: profile.task,
                    url,
                }
            }
            InboxItem::Stop(stop) => Self {
                id,
                need,
                about: About::Stop { stage: stop.reason, reason: stop.reason },
                title: title_of_stop(&stop),
                summary: one_line(stop.gist().unwrap_or_default()),
                session: Some(stop.session.name),
                project: stop.project,
                task: stop.task,
                url,
            },
            _ => return None,
        })
    }
}

fn title_of_stop(stop: &StopView) -> String {
    format!("Session {} {}", stop.session.name, stop.headline)
}

fn title(record: &RecordView) -> String {
    let session = record.session.as_ref().map(|session| session.name.as_str()).unwrap_or_default();
    match &record.message {
        _ if record.stage == Stage::Uncertain => format!("Uncertain delivery to {session}"),
        Some(message) => format!("Message from {}", message.from),
        None if record.kind == Kind::Permission => format!("Permission for {session}"),
        None => format!("Question from {session}"),
    }
}

fn gist(record: &RecordView) -> Option<String> {
    if let Some(question) = &record.question {
        let prompt = &question.form.fields.first()?.prompt;
        return Some(question.form.title.as_ref().unwrap_or(prompt).clone());
    }
    let Some(permission) = &record.permission else {
        return Some(record.message.as_ref()?.text.clone());
    };
    let action = match &permission.request.action {
        Action::Command { command: text, .. }
        | Action::Plan(text)
        | Action::Access(text)
        | Action::Tool { name: text, .. } => text.clone(),
        Action::Files(files) => {
            files.iter().map(FileChange::headline).collect::<Vec<_>>().join(", ")
        }
        _ => return None,
    };
    let environment = permission.circumstances.elsewhere();
    Some(environment.map(|name| format!("(in {name}) ")).unwrap_or_default() + &action)
}

fn one_line(text: &str) -> String {
    let mut characters = text
        .chars()
        .map(|character| if TextKind::Prose.is_invisible(character) { ' ' } else { character });
    let mut line: String = characters.by_ref().take(SUMMARY_CHARS_MAX).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}
