//! Noticing that a bridge is gone. A connected bridge always has a query for its work open, so the
//! hub looks at its process only while it has none.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use delegator_core::{
    Channel, Command, Entry, Event, LaunchChange, Liveness, Query, SessionChange, SessionView,
    Subject, Transport, Work,
};
use delegator_store::Ledger;
use futures::{StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, timeout};

use super::{
    as_hub,
    gauge::{Gauge, Held},
};
use crate::{Direct, Link, LinkError, bridge::reap, mint, os::process};

/// How often an absent bridge's process is looked at, if it is on this machine.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How often the generation of a bridge that cannot be looked at is read again.
const REREAD_EVERY: Duration = Duration::from_secs(60);
/// How long a bridge may be absent before it counts as unreachable.
const ABSENCE_MAX: Duration = Duration::from_secs(10);

/// How long an observed session stays listed after its last report, if its process is gone.
const OBSERVED_KEPT: Duration = Duration::from_secs(10 * 60);

pub(super) struct Presence {
    ledger: Ledger,
    link: Arc<dyn Link>,
    queries: Mutex<HashMap<Transport, Gauge>>,
}

impl Presence {
    pub(super) fn new(ledger: &Ledger) -> Self {
        Self {
            ledger: ledger.clone(),
            link: Direct::link(ledger, as_hub()),
            queries: Mutex::default(),
        }
    }

    fn queries(&self) -> MutexGuard<'_, HashMap<Transport, Gauge>> {
        self.queries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a bridge as present until the result is dropped.
    pub(super) async fn attend(&self, work: &Work) -> Option<Held> {
        let held = (work.state != Liveness::Ended)
            .then(|| self.queries().entry(work.transport).or_default().hold());
        if work.state == Liveness::Unreachable {
            // If this fails, the bridge's next query tries again.
            let _ = self
                .link
                .execute(Command::Presence { transport: work.transport, reachable: true }.into())
                .await;
        }
        held
    }

    /// Watches every generation that has not ended. It resolves only if the ledger closes.
    pub(super) async fn supervise(&self) {
        let head = self.ledger.head();
        let mut entries = Box::pin(self.ledger.subscribe(head.seq));
        let sessions: Vec<SessionView> =
            self.link.read(Query::Sessions { ended: false }).await.unwrap_or_default();
        let mut watching: FuturesUnordered<_> = sessions
            .iter()
            .filter_map(SessionView::transport)
            .map(|transport| self.watch(transport))
            .collect();
        loop {
            tokio::select! {
                entry = entries.next() => {
                    let Some(Ok(Entry { by, event, .. })) = entry else { return };
                    match event {
                        // A bridge inside this process makes no queries over HTTP, and dies with the hub.
                        Event::Launch { change: LaunchChange::Used(transport), .. } if by.channel != Channel::Library => watching.push(self.watch(transport)),
                        Event::Session { change: SessionChange::Opened { observed: true, .. }, .. } => self.close_forgotten().await,
                        _ => {}
                    }
                }
                Some(()) = watching.next() => {}
            }
        }
    }

    /// Codex reports no exit, so each new observed session clears away old ones that are gone.
    async fn close_forgotten(&self) {
        let sessions: Vec<SessionView> =
            self.link.read(Query::Sessions { ended: false }).await.unwrap_or_default();
        for session in sessions.iter().filter(|session| {
            session.observed && mint::now().since(session.active_at) > OBSERVED_KEPT
        }) {
            let _ = reap(&self.link, session).await;
        }
    }

    async fn watch(&self, transport: Transport) {
        let queries = self.queries().entry(transport).or_default().clone();
        'present: loop {
            queries.empty_for(LOOK_EVERY).await;
            let (absent_since, mut returned) = (Instant::now(), Box::pin(queries.changed()));
            loop {
                let pause = match self.look(transport, absent_since.elapsed()).await {
                    Ok(None) => break 'present,
                    Ok(Some(pause)) => pause,
                    Err(_) => Duration::from_secs(1),
                };
                if timeout(pause, &mut returned).await.is_ok() {
                    continue 'present;
                }
            }
        }
        self.queries().remove(&transport);
    }

    /// Records what can be told about an absent bridge, and says when to look again, if ever.
    async fn look(
        &self,
        transport: Transport,
        absent: Duration,
    ) -> Result<Option<Duration>, LinkError> {
        let session: SessionView = self
            .link
            .read(Query::Find { prefix: transport.session.0.into(), among: Some(Subject::Session) })
            .await?;
        if session.transport() != Some(transport) || reap(&self.link, &session).await? {
            return Ok(None);
        }
        let is_here = session.bridge_process.as_ref().and_then(process::is_running).is_some();
        if !is_here && session.ending.is_some() {
            return Ok(None);
        }
        if absent >= ABSENCE_MAX {
            self.link.execute(Command::Presence { transport, reachable: false }.into()).await?;
        }
        Ok(Some(if is_here {
            LOOK_EVERY
        } else {
            ABSENCE_MAX.checked_sub(absent).unwrap_or(REREAD_EVERY)
        }))
    }
}
