//! Running the owner's command for each new thing in their inbox.

use std::{collections::HashSet, pin::pin, time::Duration};

use delegator_core::{InboxItem, Listed, Listing, Need, Query, Stage, TurnOutcome, View};
use delegator_store::{Ledger, LedgerError};
use futures::{StreamExt, channel::mpsc};

use super::{as_hub, notice::Notice};
use crate::os::shell;

const RUNNING_MAX: usize = 4;
/// Notices beyond this many are dropped, with a warning. The inbox still has them.
const WAITING_MAX: usize = 1024;
const COMMAND_WAIT: Duration = Duration::from_secs(30);
/// How long a hub that is stopping waits for its last commands.
const LAST_WAIT: Duration = Duration::from_secs(2);
/// The inbox is read at most this often, however busy the ledger is.
const READ_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Notifier {
    ledger: Ledger,
    command: String,
    needs: Vec<Need>,
    url: String,
    inbox: View,
}

fn whole_inbox() -> Query {
    Query::List(Listing::of(Listed::InboxWithStops))
}

impl Notifier {
    /// What the inbox holds by now is not news, so a restart repeats nothing.
    pub(super) async fn new(
        ledger: &Ledger,
        command: String,
        needs: Vec<Need>,
        url: &str,
    ) -> Result<Self, LedgerError> {
        let inbox = ledger.query(&as_hub(), whole_inbox()).await?;
        Ok(Self { ledger: ledger.clone(), command, needs, url: url.into(), inbox })
    }

    /// Notifies while the hub serves, and then of whatever came last: to the next hub that is no news.
    pub(super) async fn run_during(mut self, serving: impl Future<Output = ()>) {
        let (mut waiting, notices) = mpsc::channel(WAITING_MAX);
        let command = self.command.clone();
        let mut telling = pin!(
            notices.for_each_concurrent(RUNNING_MAX, move |notice| tell(command.clone(), notice))
        );
        tokio::select! {
            () = serving => {}
            () = self.watch(&mut waiting) => {}
            () = &mut telling => {}
        }
        if let Ok(last) = self.ledger.query(&as_hub(), whole_inbox()).await {
            self.see(last, &mut waiting);
        }
        drop(waiting);
        let _ = tokio::time::timeout(LAST_WAIT, telling).await;
    }

    /// It never resolves.
    async fn watch(&mut self, waiting: &mut mpsc::Sender<Notice>) {
        loop {
            let known = self.inbox.fingerprint();
            if let Ok(changed) = self.ledger.changed(&as_hub(), whole_inbox(), &known).await {
                self.see(changed, waiting);
            }
            tokio::time::sleep(READ_PAUSE).await;
        }
    }

    fn see(&mut self, inbox: View, waiting: &mut mpsc::Sender<Notice>) {
        let before = std::mem::replace(&mut self.inbox, inbox);
        let known: HashSet<_> =
            items(&before).iter().map(|item| (item.id(), item.need())).collect();
        let is_news = |item: &&InboxItem| {
            self.needs.contains(&item.need())
                && !known.contains(&(item.id(), item.need()))
                && !is_owners_doing(item)
        };
        for notice in
            items(&self.inbox).iter().filter(is_news).filter_map(|item| Notice::of(item, &self.url))
        {
            if waiting.try_send(notice).is_err() {
                tracing::warn!("the notify command is too far behind, so a notice was dropped");
            }
        }
    }
}

fn items(inbox: &View) -> &[InboxItem] {
    if let View::Inbox(items) = inbox { items } else { &[] }
}

/// Whether the owner took a reply back, interrupted a turn or was typing as it ended, and so knows of it.
fn is_owners_doing(item: &InboxItem) -> bool {
    match item {
        InboxItem::Record(record) => {
            record.stage == Stage::Pending && record.has_reached(Stage::Answered)
        }
        InboxItem::Stop(stop) => {
            stop.attended
                || (stop.last_turn == Some(TurnOutcome::Interrupted) && item.need() == Need::Failed)
        }
        _ => false,
    }
}

/// It owns its command: a future that borrows from a closure cannot be shown to be `Send`.
async fn tell(command: String, notice: Notice) {
    let variables = [
        ("DELEGATOR_TITLE", &*notice.title),
        ("DELEGATOR_SUMMARY", &notice.summary),
        ("DELEGATOR_URL", &notice.url),
    ];
    let input = format!("{}\n", serde_json::json!(notice));
    match tokio::time::timeout(COMMAND_WAIT, shell::run(&command, &variables, input.as_bytes()))
        .await
    {
        Ok(Ok(status)) if status.success() => {}
        Ok(Ok(status)) => tracing::warn!("the notify command failed: {status}"),
        Ok(Err(error)) => tracing::warn!("the notify command cannot start: {error}"),
        Err(_) => tracing::warn!("the notify command was killed after {COMMAND_WAIT:?}"),
    }
}
