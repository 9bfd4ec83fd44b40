//! Finding what is new in the inbox.

use std::{collections::HashSet, pin::pin, time::Duration};

use delegator_core::{InboxItem, Listed, Listing, Query, View};
use delegator_store::{Ledger, LedgerError};
use futures::{StreamExt, channel::mpsc};

use super::notice::Notice;
use crate::hub::as_hub;

const TELLING_MAX: usize = 4;
/// Notices beyond this many are dropped, with a warning. The inbox still has them.
const WAITING_MAX: usize = 1024;
/// How long a hub that is stopping waits for its last notices to go out.
const LAST_WAIT: Duration = Duration::from_secs(2);
/// The inbox is read at most this often, however busy the ledger is.
const READ_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct News {
    ledger: Ledger,
    inbox: View,
}

fn whole_inbox() -> Query {
    Query::List(Listing::of(Listed::InboxWithStops))
}

impl News {
    /// What the inbox holds by now is not news, so a restart repeats nothing.
    pub(super) async fn from_now(ledger: &Ledger) -> Result<Self, LedgerError> {
        Ok(Self { ledger: ledger.clone(), inbox: ledger.query(&as_hub(), whole_inbox()).await? })
    }

    /// Tells of each new item that `choose` makes a notice of while the hub serves, and then of whatever
    /// came last: to the next hub that is no news.
    pub(super) async fn tell_during<Told: Future<Output = ()>>(
        mut self,
        serving: impl Future<Output = ()>,
        choose: impl Fn(&InboxItem) -> Option<Notice>,
        tell: impl FnMut(Notice) -> Told,
    ) {
        let (mut waiting, notices) = mpsc::channel(WAITING_MAX);
        let mut telling = pin!(notices.for_each_concurrent(TELLING_MAX, tell));
        let mut pass_on = move |news: Vec<InboxItem>| {
            for notice in news.iter().filter_map(&choose) {
                if waiting.try_send(notice).is_err() {
                    tracing::warn!("notifications are too far behind, so one was dropped");
                }
            }
        };
        tokio::select! {
            () = serving => {}
            () = self.watch(&mut pass_on) => {}
            () = &mut telling => {}
        }
        if let Ok(last) = self.ledger.query(&as_hub(), whole_inbox()).await {
            pass_on(self.see(last));
        }
        drop(pass_on);
        let _ = tokio::time::timeout(LAST_WAIT, telling).await;
    }

    /// It never resolves.
    async fn watch(&mut self, pass_on: &mut impl FnMut(Vec<InboxItem>)) {
        loop {
            let known = self.inbox.fingerprint();
            if let Ok(changed) = self.ledger.changed(&as_hub(), whole_inbox(), &known).await {
                pass_on(self.see(changed));
            }
            tokio::time::sleep(READ_PAUSE).await;
        }
    }

    /// Gives what this inbox has that the last one did not.
    fn see(&mut self, inbox: View) -> Vec<InboxItem> {
        let before = std::mem::replace(&mut self.inbox, inbox);
        let known: HashSet<_> =
            items(&before).iter().map(|item| (item.id(), item.need())).collect();
        let is_news =
            |item: &&InboxItem| !known.contains(&(item.id(), item.need())) && !item.is_expected();
        items(&self.inbox).iter().filter(is_news).cloned().collect()
    }
}

fn items(inbox: &View) -> &[InboxItem] {
    if let View::Inbox(items) = inbox { items } else { &[] }
}
