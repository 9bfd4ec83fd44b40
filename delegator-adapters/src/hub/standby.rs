//! What a team's hub replies while another is active. It has no ledger, so it can check no credential.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use delegator_core::{CredentialId, View};
use tokio::sync::watch;

use super::{
    connections,
    door::Door,
    extract::{self, Speaks},
    guard,
    metrics::Health,
    rejection::Rejection,
};
use crate::{http::wire, problem::code::Code};

#[derive(Clone)]
struct Waiting {
    health: watch::Receiver<Health>,
    /// That of the data folder's owner, who may stop the hub.
    owner: Option<CredentialId>,
    stopping: watch::Sender<bool>,
}

/// Turns requests away until `election` resolves, and gives its result; none if it is asked to stop first.
pub(crate) async fn stand_by<T>(
    door: &Arc<Door>,
    health: watch::Receiver<Health>,
    owner: Option<CredentialId>,
    election: impl Future<Output = T>,
) -> Option<T> {
    let (stopping, mut stopped) = watch::channel(false);
    let router = Router::new().fallback(turn_away).with_state(Waiting {
        health,
        owner,
        stopping: stopping.clone(),
    });
    let (door, until) = (Arc::clone(door), stopped.clone());
    // A task, so that a client which dawdles over its last request does not hold a takeover up.
    let serving = tokio::spawn(async move { connections::serve(&door, router, until).await });
    let _stop_serving = StopOnDrop(stopping);
    tokio::select! {
        elected = election => return Some(elected),
        _ = stopped.wait_for(|stopped| *stopped) => {}
    }
    let _ = serving.await;
    None
}

struct StopOnDrop(watch::Sender<bool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.send_replace(true);
    }
}

async fn turn_away(State(waiting): State<Waiting>, request: Request) -> Response {
    let health = *waiting.health.borrow();
    let caller = extract::token_in(request.headers()).map(|token| token.credential());
    let mut response = match request.uri().path() {
        wire::HEALTH => {
            return guard::finish(health.into_response(), Speaks::or_first(request.headers()));
        }
        wire::STOP if caller.is_some() && caller == waiting.owner => {
            waiting.stopping.send_replace(true);
            Json(View::Done).into_response()
        }
        _ => {
            let why = match health {
                Health::Standby => "this hub stands by, and another is its team's active one",
                _ => "this hub cannot use its database; its own log says why",
            };
            let hint =
                "Nothing was saved. Use all of the team's addresses, or its load balancer's.";
            Rejection::new(StatusCode::SERVICE_UNAVAILABLE, Code::Standby, why, hint)
                .into_response()
        }
    };
    // A command that was sent just as a takeover closed this connection would have an unknown outcome.
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    guard::finish(response, Speaks::or_first(request.headers()))
}
