//! A bridge's standing query for its work, across lost connections and restarted hubs.

use std::{sync::Arc, time::Duration};

use delegator_core::{Command, Query, View, Witness, Work};
use futures::Stream;
use tokio::{sync::watch, time::sleep};

use crate::link::{Link, LinkError, typed};

const RETRY_FIRST: Duration = Duration::from_millis(20);
const RETRY_LONGEST: Duration = Duration::from_secs(1);

/// The pause before the next try.
pub(super) fn longer(pause: Duration) -> Duration {
    (pause * 2).clamp(RETRY_FIRST, RETRY_LONGEST)
}

struct Watcher {
    link: Arc<dyn Link>,
    witness: watch::Receiver<Option<Witness>>,
    known: Option<String>,
    pause: Duration,
    /// Set when a query ends with no news, as it does when its hub stops. The next hub may have an
    /// older copy of the log, whose list of work must not be believed.
    doubts_log: bool,
}

pub(super) fn watch_work(
    link: Arc<dyn Link>,
    witness: watch::Receiver<Option<Witness>>,
) -> impl Stream<Item = Result<Work, LinkError>> {
    let watcher = Watcher { link, witness, known: None, pause: Duration::ZERO, doubts_log: false };
    futures::stream::unfold(watcher, |mut watcher| async move {
        if !watcher.pause.is_zero() {
            sleep(watcher.pause).await;
        }
        let work = watcher.next().await;
        watcher.pause = if work.is_ok() { Duration::ZERO } else { longer(watcher.pause) };
        Some((work, watcher))
    })
}

impl Watcher {
    async fn next(&mut self) -> Result<Work, LinkError> {
        let known = self.known.take();
        if std::mem::replace(&mut self.doubts_log, true) {
            self.attest().await?;
        }
        let watched = self.link.watch(Query::Work, known.clone()).await?;
        self.doubts_log = known.as_ref() == Some(&watched.fingerprint);
        self.known = Some(watched.fingerprint);
        typed(watched.view)
    }

    async fn attest(&self) -> Result<(), LinkError> {
        let Some(witness) = *self.witness.borrow() else { return Ok(()) };
        match self.link.execute(Command::Attest(witness).into()).await {
            Ok(outcome) if outcome.view != View::Done => Err(LinkError::Rejected(
                "the hub's log has lost what this bridge recorded, as if restored from an older copy, so the session is ended".into(),
            )),
            Err(error) if error.is_transient() => Err(error),
            // An older hub cannot read it, and a refusal is for the query that follows to explain.
            Ok(_) | Err(_) => Ok(()),
        }
    }
}
