//! The hub's routes. They establish who is calling and pass the call on.

use std::sync::Arc;

use axum::{Json, Router, extract::State, http::StatusCode, middleware};
use delegator_core::{Outcome, Query, RecordId, RecordView, Request, View};
use futures::{StreamExt, stream::FuturesUnordered};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Shared,
    guard::{self, Bearer, Body, Rejection},
    logins,
    openapi::Api,
    page,
};
use crate::{
    Direct, LinkError, Watched, bridge, os,
    start::Environment,
    wire::{self, Watch},
};

const WATCHES_MAX: usize = 64;

pub(super) fn router(shared: Arc<Shared>) -> Router {
    let no_route = async || {
        Rejection::new(
            StatusCode::NOT_FOUND,
            "no_route",
            "the hub has no such route",
            "See /v1/openapi.json.",
        )
    };
    Api::new()
        .post(wire::COMMANDS, "Carry out a command, and reply once it is durable", execute)
        .post(wire::QUERIES, "Read a view, or wait for it to change", watch)
        .post(
            "/v1/watches",
            "Wait for any of 1 to 64 views to change; the others are null",
            watch_several,
        )
        .post(
            "/v1/reconcile",
            "Read the agent's own history for a record, on the hub's device",
            reconcile,
        )
        .post(wire::LINKS, "Make a one-time link to the inbox page", logins::link)
        .post("/v1/logins", "Trade a link's code for a login", logins::redeem)
        .post(wire::STOP, "Stop the hub", stop)
        .described_at("/v1/openapi.json")
        .merge(page::router())
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(middleware::from_fn_with_state(shared.clone(), guard::admit))
        .with_state(shared)
}

async fn execute(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(request): Body<Request>,
) -> Result<Json<Outcome>, Rejection> {
    Ok(Json(shared.ledger.execute(&caller, request).await?))
}

async fn watch(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(watch): Body<Watch>,
) -> Result<Json<Watched>, Rejection> {
    let Watch { query, known } = watch;
    let current = Watched::from(shared.ledger.query(&caller, query.clone()).await?);
    let _present = match &current.view {
        View::Work(work) => shared.presence.attend(work).await,
        _ => None,
    };
    if known.as_ref() != Some(&current.fingerprint) {
        return Ok(Json(current));
    }
    let changed = tokio::select! {
        view = shared.ledger.changed(&caller, query, &current.fingerprint) => Some(view?.into()),
        () = tokio::time::sleep(wire::HOLD) => None,
        () = shared.stopped() => None,
    };
    Ok(Json(changed.unwrap_or(current)))
}

/// A browser has few connections, so the page waits for all of its views on one.
async fn watch_several(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(watches): Body<Vec<Watch>>,
) -> Result<Json<Vec<Option<Watched>>>, Rejection> {
    if !(1..=WATCHES_MAX).contains(&watches.len()) {
        return Err(LinkError::Rejected(format!("give 1 to {WATCHES_MAX} watches")).into());
    }
    {
        // No fingerprint is empty, so a watch that knows none resolves at once.
        let mut changes: FuturesUnordered<_> = watches
            .iter()
            .map(|Watch { query, known }| {
                shared.ledger.changed(&caller, query.clone(), known.as_deref().unwrap_or_default())
            })
            .collect();
        tokio::select! {
            _ = changes.next() => {}
            () = tokio::time::sleep(wire::HOLD) => {}
            () = shared.stopped() => {}
        }
    }
    let mut views = Vec::new();
    for Watch { query, known } in watches {
        let current = Watched::from(shared.ledger.query(&caller, query).await?);
        views.push((known.as_ref() != Some(&current.fingerprint)).then_some(current));
    }
    Ok(Json(views))
}

/// The record to reconcile.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reconcile {
    record: RecordId,
}

async fn reconcile(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(Reconcile { record }): Body<Reconcile>,
) -> Result<Json<RecordView>, Rejection> {
    // A bridge elsewhere names its own device and history, and must not have files read here.
    shared.require_owner(&caller).await?;
    let link = Direct::link(&shared.ledger, caller);
    Ok(Json(bridge::reconcile(&link, record, &os::device(), &Environment::inherited()).await?))
}

async fn stop(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
) -> Result<Json<View>, Rejection> {
    let done = shared.ledger.query(&caller, Query::Administer).await?;
    shared.stopping.send_replace(true);
    Ok(Json(done))
}
