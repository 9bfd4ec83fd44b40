//! A hub that has just started does not yet know that its log is whole. If the log was restored from an
//! older copy, only a bridge can tell, and it does so before it next asks for work. A cancel promises
//! that something will never be delivered, so it gives that bridge a moment to speak first (R11).

use std::time::Duration;

use delegator_core::{Caller, Command, Liveness, Query, Transport, View};
use delegator_store::Ledger;
use futures::{StreamExt, future::ready};
use tokio::time::{Instant, timeout_at};

/// A bridge that is waiting for its hub tries once a second.
const ROLL_CALL: Duration = Duration::from_secs(3);

/// Returns once it is time to carry out this command.
pub(super) async fn wait(ledger: &Ledger, started: Instant, caller: &Caller, command: &Command) {
    let id = match command {
        _ if started.elapsed() >= ROLL_CALL => return,
        Command::Cancel { record } => *record,
        Command::TakeBack(taking) => taking.record,
        _ => return,
    };
    let Ok(View::Record(record)) = ledger.query(caller, Query::Record { id }).await else { return };
    let Some(session) = record
        .session
        .filter(|session| matches!(session.state, Some(Liveness::Live | Liveness::Unreachable)))
    else {
        return;
    };
    let transport =
        session.generation.map(|generation| Transport { session: session.id, generation });
    let arrives = ledger.attendance().any(|seen| ready(Some(seen.transport) == transport));
    let _ = timeout_at(started + ROLL_CALL, arrives).await;
}
