//! Waiting for a record or a session, with `--timeout`.

use std::time::{Duration, Instant};

use delegator_adapters::Code;
use delegator_core::{Query, View};

use crate::{
    app::Hub,
    hints::{Done, Failure},
};

/// Even `--timeout 0` looks once.
const FIRST_LOOK_WAIT: Duration = Duration::from_secs(2);

/// `first_look` finds the thing, and the query that reads it again. `is_awaited` says where it stands for
/// as long as it is worth waiting. That and `hint` are the error if time runs out.
pub(super) async fn until<T: TryFrom<View> + Clone>(
    first_look: impl Future<Output = Done<(Hub, Query, T)>>,
    is_awaited: impl Fn(&T) -> Option<String>,
    timeout: Option<Duration>,
    hint: &str,
) -> Done<T> {
    let timed_out = |cause: String| Failure::new(Code::TimedOut, cause, hint);
    let (started, timeout) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
    let looked = tokio::time::timeout(timeout.max(FIRST_LOOK_WAIT), first_look).await;
    let (hub, query, mut latest) =
        looked.map_err(|_| timed_out("the hub did not reply in time".into()))??;
    let waiting = async {
        while is_awaited(&latest).is_some() {
            let seen = |now: &T| {
                latest = now.clone();
                is_awaited(now).is_none()
            };
            match hub.read_until(query.clone(), seen).await {
                // A hub that was stopped is not started again by a wait alone, so ask anew.
                Err(error) if error.is_transient() => latest = hub.read(query.clone()).await?,
                other => drop(other?),
            }
        }
        Done::Ok(())
    };
    let waited = tokio::time::timeout(timeout.saturating_sub(started.elapsed()), waiting).await;
    waited.map_err(|_| timed_out(is_awaited(&latest).unwrap_or_default()))??;
    Ok(latest)
}
