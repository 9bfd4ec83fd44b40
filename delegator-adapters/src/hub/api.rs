//! The hub's routes. They establish who is calling and pass the call on.

use std::sync::Arc;

use axum::{Json, Router, extract::State, http::StatusCode, middleware, routing::post};
use delegator_core::{Outcome, Query, Request, View};

use super::{
    Shared,
    guard::{self, Bearer, Body, Rejection},
};
use crate::{
    Watched,
    wire::{self, Watch},
};

pub(super) fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route(wire::COMMANDS, post(execute))
        .route(wire::QUERIES, post(watch))
        .route(wire::STOP, post(stop))
        .fallback(async || {
            Rejection::new(
                StatusCode::NOT_FOUND,
                "no_route",
                "the hub has no such route",
                "See /v1/openapi.json.",
            )
        })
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

async fn stop(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
) -> Result<Json<View>, Rejection> {
    let done = shared.ledger.query(&caller, Query::Administer).await?;
    shared.stopping.send_replace(true);
    Ok(Json(done))
}
