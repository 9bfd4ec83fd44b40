//! Closing what nobody else is left to close: the sessions and identity receipts of processes that have
//! died on this machine, and whatever has expired.

use std::{sync::Arc, time::Duration};

use delegator_core::{
    Command, Credential, CredentialChange, Event, LaunchChange, LaunchView, Presence, Query,
    SessionChange, SessionView, Status, Tidying,
};
use delegator_store::Ledger;
use futures::{
    StreamExt, TryStreamExt,
    future::{join_all, ready},
};
use tokio::time::{sleep, timeout};

use super::as_hub;
use crate::{
    bridge::{reap, recovery::has_died},
    link::{Link, direct::Direct, mint},
    os::process,
};

/// How long a new hub keeps its first callers waiting, at most.
const CATCH_UP_WAIT: Duration = Duration::from_secs(3);
/// How often a process is looked at whose death the owner should hear of soon. No chore runs more often.
const SOON: Duration = Duration::from_secs(1);
/// How often each chore runs in any case. A clock may have been set meanwhile.
const SELDOM: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
enum Chore {
    WaitingBridges,
    ObservedSessions,
    Expiries,
}

const CHORES: [Chore; 3] = [Chore::WaitingBridges, Chore::ObservedSessions, Chore::Expiries];

/// Deals with all that died while there was no hub. It comes before the first request, or the first
/// inbox after a reboot would say that nothing is wrong (R14).
pub(super) async fn catch_up(ledger: &Ledger) {
    let link = Direct::link(ledger, as_hub());
    let all = async {
        let mut sessions = open_sessions(&link).await;
        sessions.retain(|session| !session.observed);
        join_all(sessions.iter().map(|session| reap(&link, session))).await;
        join_all(CHORES.map(|chore| chore.run(&link))).await;
    };
    // What is left over is met again while it serves.
    let _ = timeout(CATCH_UP_WAIT, all).await;
}

/// It never resolves.
pub(super) async fn keep_up(ledger: &Ledger) {
    join_all(CHORES.map(|chore| chore.repeat(ledger))).await;
}

impl Chore {
    async fn repeat(self, ledger: &Ledger) {
        let link = Direct::link(ledger, as_hub());
        loop {
            let entries = ledger.subscribe(ledger.head().seq);
            let pause = self.run(&link).await;
            let mut news =
                entries.try_filter(|entry| ready(self.is_woken_by(&entry.event))).boxed();
            let _ = tokio::join!(sleep(SOON), timeout(pause, news.next()));
        }
    }

    fn is_woken_by(self, event: &Event) -> bool {
        match (self, event) {
            (Self::WaitingBridges, Event::Launch { change: LaunchChange::HeldBy(_), .. })
            | (
                Self::ObservedSessions,
                Event::Session { change: SessionChange::Seen { process: Some(_), .. }, .. },
            ) => true,
            (Self::Expiries, Event::Credential { change: CredentialChange::Issued(terms), .. }) => {
                terms.expires.is_some()
            }
            _ => false,
        }
    }

    /// It gives how long it may rest. Whatever fails is tried again then.
    async fn run(self, link: &Arc<dyn Link>) -> Duration {
        match self {
            Self::WaitingBridges => withdraw_dead_bridges(link).await,
            Self::ObservedSessions => close_missing_sessions(link).await,
            Self::Expiries => close_expired(link).await,
        }
    }
}

async fn withdraw_dead_bridges(link: &Arc<dyn Link>) -> Duration {
    let mut pause = SELDOM;
    for launch in link.read::<Vec<LaunchView>>(Query::Launches).await.unwrap_or_default() {
        let Some(bridge) = launch.process.filter(|_| launch.transport.is_none()) else { continue };
        if has_died(link, &bridge, launch.id, &launch.identity.profile.device).await {
            let _ = link.execute(Command::RevokeGrant { launch: launch.id }.into()).await;
        } else if process::is_running(&bridge).is_some() {
            pause = SOON;
        }
    }
    pause
}

async fn close_missing_sessions(link: &Arc<dyn Link>) -> Duration {
    let mut pause = SELDOM;
    for session in open_sessions(link).await {
        if Presence::is_overdue(&session, mint::now())
            && !reap(link, &session).await.unwrap_or(false)
        {
            let is_here = session.agent_process.as_ref().and_then(process::is_running).is_some();
            if is_here && session.status != Status::Idle {
                pause = SOON;
            }
        }
    }
    pause
}

async fn close_expired(link: &Arc<dyn Link>) -> Duration {
    let _ = link.execute(Command::Tidy(Tidying::default()).into()).await;
    let credentials: Vec<Credential> = link.read(Query::Credentials).await.unwrap_or_default();
    let expiries = credentials.iter().filter_map(|credential| credential.terms.expires);
    expiries.map(|at| at.since(mint::now())).fold(SELDOM, Duration::min)
}

async fn open_sessions(link: &Arc<dyn Link>) -> Vec<SessionView> {
    link.read(Query::Sessions { ended: false }).await.unwrap_or_default()
}
