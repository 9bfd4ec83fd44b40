//! The clock and the I/O around the core's [`Presence`], which decides when a bridge counts as gone.

use std::{sync::Arc, time::Duration};

use delegator_core::{Command, Presence, Query, SessionView, Timestamp, Transport, Whereabouts};
use delegator_store::{Attendance, Ledger, LedgerError};
use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, OptionFuture},
    stream::FuturesUnordered,
};
use tokio::time::{Instant, sleep, sleep_until};

use super::as_hub;
use crate::{
    bridge::reap,
    link::{Link, LinkError, direct::Direct},
    os::process,
};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// What a piece of I/O came to.
enum Finished {
    Looked(Transport, Box<SessionView>),
    Failed(Transport),
    Nothing,
}

struct Supervisor {
    link: Arc<dyn Link>,
    presence: Presence,
    /// Times count from here on a monotonic clock, so a laptop's sleep is nobody's absence.
    started: Instant,
    under_way: FuturesUnordered<BoxFuture<'static, Finished>>,
}

/// Follows every generation that has not ended. It resolves only if the ledger closes.
pub(super) async fn supervise(ledger: &Ledger) {
    // What a failed read missed cannot be known, so it starts afresh, as a new hub would.
    while let Err(error) = follow(ledger).await
        && !matches!(error, LedgerError::Closed)
    {
        tracing::warn!(%error, "cannot read the log to follow bridges; trying again");
        sleep(RETRY_PAUSE).await;
    }
}

async fn follow(ledger: &Ledger) -> Result<(), LedgerError> {
    let mut entries = ledger.subscribe(ledger.head().seq).boxed();
    let mut attendance = ledger.attendance();
    let mut supervisor = Supervisor {
        link: Direct::link(ledger, as_hub()),
        presence: Presence::default(),
        started: Instant::now(),
        under_way: FuturesUnordered::new(),
    };
    let open = ledger.query(&as_hub(), Query::Sessions { ended: false }).await?;
    for session in Vec::<SessionView>::try_from(open).unwrap_or_default() {
        if let Some(transport) = session.transport() {
            supervisor.presence.expect(transport, supervisor.now());
        }
    }
    loop {
        let deadline = supervisor.next_deadline();
        tokio::select! {
            // Arrivals come first, so that a bridge which is back is never judged absent.
            biased;
            Some(change) = attendance.next() => supervisor.attended(change),
            Some(finished) = supervisor.under_way.next() => supervisor.finished(finished),
            Some(()) = OptionFuture::from(deadline.map(sleep_until)) => supervisor.look_at_those_due(),
            entry = entries.next() => match entry {
                Some(entry) => supervisor.presence.saved(&entry?, supervisor.now()),
                None => return Ok(()),
            },
        }
    }
}

impl Supervisor {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(0).after(self.started.elapsed())
    }

    fn next_deadline(&self) -> Option<Instant> {
        Some(self.started + Duration::from_millis(self.presence.next_deadline()?.millis()))
    }

    fn attended(&mut self, Attendance { transport, state, arrived, .. }: Attendance) {
        if !arrived {
            self.presence.left(transport, self.now());
        } else if let Some(command) = self.presence.arrived(transport, state) {
            self.carry_out(transport, command);
        }
    }

    fn look_at_those_due(&mut self) {
        while let Some(transport) = self.presence.take_due(self.now()) {
            let looked = look(self.link.clone(), transport).map(move |session| match session {
                Ok(session) => Finished::Looked(transport, Box::new(session)),
                Err(_) => Finished::Failed(transport),
            });
            self.under_way.push(looked.boxed());
        }
    }

    fn finished(&mut self, finished: Finished) {
        let now = self.now();
        match finished {
            Finished::Looked(transport, session) => {
                let whereabouts =
                    match session.bridge_process.as_ref().and_then(process::is_running) {
                        Some(_) => Whereabouts::Here,
                        None => Whereabouts::Elsewhere,
                    };
                if let Some(command) = self.presence.looked(transport, &session, whereabouts, now) {
                    self.carry_out(transport, command);
                }
            }
            Finished::Failed(transport) => self.presence.look_failed(transport, now),
            Finished::Nothing => {}
        }
    }

    fn carry_out(&mut self, transport: Transport, command: Command) {
        let link = self.link.clone();
        self.under_way.push(Box::pin(async move {
            match link.execute(command.into()).await {
                Ok(_) => Finished::Nothing,
                Err(_) => Finished::Failed(transport),
            }
        }));
    }
}

/// Ends a generation whose bridge has died here, and gives its session as it then stands.
async fn look(link: Arc<dyn Link>, transport: Transport) -> Result<SessionView, LinkError> {
    let session = link.session_by_id(transport.session).await?;
    if session.transport() == Some(transport) && reap(&link, &session).await? {
        return link.session_by_id(transport.session).await;
    }
    Ok(session)
}
