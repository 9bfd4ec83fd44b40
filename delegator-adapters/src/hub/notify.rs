//! Running the owner's command for each new thing in their inbox.

use std::{collections::HashSet, time::Duration};

use delegator_core::{
    Action, FileChange, Id, InboxItem, Kind, Query, RecordView, Stage, TextKind, View,
};
use delegator_store::{Ledger, LedgerError};
use futures::{StreamExt, channel::mpsc};
use serde_json::{Value, json};

use super::as_hub;
use crate::os::shell;

const RUNNING_MAX: usize = 4;
/// Notices beyond this many are dropped, with a warning. The inbox still has them.
const WAITING_MAX: usize = 1024;
const COMMAND_WAIT: Duration = Duration::from_secs(30);
const SUMMARY_CHARS_MAX: usize = 200;
/// The inbox is read at most this often, however busy the ledger is.
const READ_PAUSE: Duration = Duration::from_millis(100);

/// A record that turns Uncertain needs the owner a second time.
type Need = (Id, bool);

pub(super) struct Notifier {
    ledger: Ledger,
    command: String,
    url: String,
    inbox: View,
}

impl Notifier {
    /// What the inbox holds by now is not news, so a restart repeats nothing.
    pub(super) async fn new(
        ledger: &Ledger,
        command: String,
        url: &str,
    ) -> Result<Self, LedgerError> {
        let inbox = ledger.query(&as_hub(), Query::Inbox).await?;
        Ok(Self { ledger: ledger.clone(), command, url: url.into(), inbox })
    }

    /// Resolves only if the ledger closes.
    pub(super) async fn run(self) {
        let Self { ledger, command, url, mut inbox } = self;
        let (mut waiting, notices) = mpsc::channel(WAITING_MAX);
        let watch = async move {
            loop {
                let known: HashSet<_> = items(&inbox).iter().filter_map(need).collect();
                inbox = match ledger.changed(&as_hub(), Query::Inbox, &inbox.fingerprint()).await {
                    Ok(changed) => changed,
                    Err(LedgerError::Closed) => return,
                    Err(_) => inbox,
                };
                for notice in new_notices(&inbox, &known, &url) {
                    if waiting.try_send(notice).is_err() {
                        tracing::warn!(
                            "the notify command is too far behind, so a notice was dropped"
                        );
                    }
                }
                tokio::time::sleep(READ_PAUSE).await;
            }
        };
        tokio::join!(
            watch,
            notices.for_each_concurrent(RUNNING_MAX, |notice| tell(command.clone(), notice))
        );
    }
}

fn new_notices(inbox: &View, known: &HashSet<Need>, url: &str) -> Vec<Value> {
    let is_new = |item: &&InboxItem| need(item).is_some_and(|need| !known.contains(&need));
    items(inbox).iter().filter(is_new).filter_map(|item| notice(item, url)).collect()
}

fn items(inbox: &View) -> &[InboxItem] {
    if let View::Inbox(items) = inbox { items } else { &[] }
}

fn need(item: &InboxItem) -> Option<Need> {
    match item {
        // The owner took a reply back, and so knows of it.
        InboxItem::Record(record)
            if record.stage == Stage::Pending && record.has_reached(Stage::Answered) =>
        {
            None
        }
        InboxItem::Record(record) => Some((record.id.0, record.stage == Stage::Uncertain)),
        InboxItem::Bridge(launch) => Some((launch.id.0, false)),
        _ => None,
    }
}

fn notice(item: &InboxItem, url: &str) -> Option<Value> {
    Some(match item {
        InboxItem::Record(record) => json!({
            "id": record.id, "kind": record.kind, "stage": record.stage,
            "project": record.project, "task": record.task,
            "session": record.session.as_ref().map(|session| &session.name),
            "title": title(record), "summary": one_line(&gist(record).unwrap_or_default()), "url": url,
        }),
        InboxItem::Bridge(launch) => {
            let profile = &launch.identity.profile;
            json!({
                "id": launch.id, "kind": "bridge", "stage": launch.stage,
                "project": profile.project, "task": profile.task, "session": launch.identity.name,
                "title": format!("Bridge waiting on {}", profile.device),
                "summary": one_line(&format!("{} in {}", profile.provider, profile.folder)), "url": url,
            })
        }
        _ => return None,
    })
}

/// It starts with our own words, so that no program takes it for an option or a file's name.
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

/// It owns its command: a future that borrows from a closure cannot be shown to be `Send`.
async fn tell(command: String, notice: Value) {
    let variables =
        [("DELEGATOR_TITLE", "title"), ("DELEGATOR_SUMMARY", "summary"), ("DELEGATOR_URL", "url")]
            .map(|(name, key)| (name, notice[key].as_str().unwrap_or_default()));
    let input = format!("{notice}\n");
    match tokio::time::timeout(COMMAND_WAIT, shell::run(&command, &variables, input.as_bytes()))
        .await
    {
        Ok(Ok(status)) if status.success() => {}
        Ok(Ok(status)) => tracing::warn!("the notify command failed: {status}"),
        Ok(Err(error)) => tracing::warn!("the notify command cannot start: {error}"),
        Err(_) => tracing::warn!("the notify command was killed after {COMMAND_WAIT:?}"),
    }
}
