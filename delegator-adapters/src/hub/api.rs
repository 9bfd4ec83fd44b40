//! The hub's routes. They establish who is calling and pass the call on.

use std::{collections::BTreeMap, sync::Arc};

use axum::{Json, Router, extract::State, http::StatusCode, middleware, routing::get};
use delegator_core::{Command, Outcome, Query, RecordId, RecordView, Request, View, WireVersion};
use futures::{StreamExt, stream::FuturesUnordered};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Shared,
    extract::{Bearer, Body, Speaks},
    guard, host,
    layout::{self, Piece},
    logins, metrics,
    openapi::Api,
    page,
    rejection::Rejection,
    roll_call,
};
use crate::{
    http::wire::{self, Watch},
    link::{LinkError, Watched, direct::Direct, typed},
    problem::code::Code,
};

const WATCHES_MAX: usize = 64;

pub(super) fn router(shared: Arc<Shared>) -> Router {
    let no_route = async || {
        Rejection::new(
            StatusCode::NOT_FOUND,
            Code::NoRoute,
            "the hub has no such route",
            "See /v1/openapi.json.",
        )
    };
    let api = Api::new()
        .post(wire::COMMANDS, "Carry out a command, and reply once it is durable", execute)
        .post(wire::QUERIES, "Read a view, or wait for it to change", watch)
        .post(
            wire::WATCHES,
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
        .post(
            "/v1/machine",
            "Say what the hub's machine is called, and what it allows",
            host::describe,
        )
        .post(
            "/v1/start",
            "Resume a session on the hub's machine, or start another like it",
            host::start,
        )
        .post(wire::STOP, "Stop the hub", stop);
    #[cfg(feature = "push")]
    let api = api.post(
        "/v1/push",
        "Turn the caller's Web Push on or off",
        super::telling::push::route::manage,
    );
    #[cfg(feature = "proofs")]
    let api = api.post(wire::PROOFS, "Prove that a record is in the log", super::proofs::prove);
    api.described_at("/v1/openapi.json")
        .route(wire::HEALTH, get(metrics::health))
        .route(metrics::PATH, get(metrics::report))
        .merge(page::router())
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(middleware::from_fn_with_state(shared.clone(), guard::admit))
        .layer(middleware::from_fn_with_state(shared.clone(), metrics::measure))
        .with_state(shared)
}

async fn execute(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Speaks(version): Speaks,
    Body(request): Body<Request>,
) -> Result<Json<Outcome>, Rejection> {
    roll_call::wait(&shared.ledger, shared.started, &caller, &request.command).await;
    if let Command::RevokePerson(revoking) = &request.command {
        logins::void_links_of(&shared, &caller, &revoking.person).await;
    }
    let mut outcome = shared.ledger.execute(&caller, request).await?;
    version.restrict(&mut outcome.view);
    Ok(Json(outcome))
}

async fn watch(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Speaks(version): Speaks,
    Body(watch): Body<Watch>,
) -> Result<Json<Shown>, Rejection> {
    let Watch { query, known, lay_out } = watch;
    if let Some(known) = known {
        tokio::select! {
            view = shared.ledger.changed(&caller, query.clone(), &known) => return Ok(Json(Shown::new(view?.into(), version, lay_out))),
            () = tokio::time::sleep(wire::HOLD) => {}
            () = shared.stopped() => {}
        }
    }
    Ok(Json(Shown::new(shared.ledger.query(&caller, query).await?.into(), version, lay_out)))
}

/// A view, and what to give as `known` to wait for the next.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Watched")]
struct Shown {
    #[serde(flatten)]
    watched: Watched,
    /// If `lay_out` was asked for: the layout of each text in the view that is an agent's Markdown.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    layouts: BTreeMap<String, Vec<Piece>>,
}

impl Shown {
    /// The fingerprint stays the whole view's, because that is what the ledger compares the next one with.
    fn new(mut watched: Watched, version: WireVersion, lay_out: bool) -> Self {
        version.restrict(&mut watched.view);
        let layouts = if lay_out { layout::of(&watched.view) } else { BTreeMap::new() };
        Self { watched, layouts }
    }
}

/// Several queries.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct Watches(#[schemars(length(min = 1, max = WATCHES_MAX))] Vec<Watch>);

/// A browser has few connections, so the page waits for all of its views on one.
async fn watch_several(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Speaks(version): Speaks,
    Body(Watches(watches)): Body<Watches>,
) -> Result<Json<Vec<Option<Shown>>>, Rejection> {
    if !(1..=WATCHES_MAX).contains(&watches.len()) {
        return Err(LinkError::Rejected(format!("give 1 to {WATCHES_MAX} watches")).into());
    }
    {
        // No fingerprint is empty, so a watch that knows none resolves at once.
        let mut changes: FuturesUnordered<_> = watches
            .iter()
            .map(|Watch { query, known, .. }| {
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
    for Watch { query, known, lay_out } in watches {
        let current = Watched::from(shared.ledger.query(&caller, query).await?);
        let has_changed = known.as_ref() != Some(&current.fingerprint);
        views.push(has_changed.then(|| Shown::new(current, version, lay_out)));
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
    Speaks(version): Speaks,
    Body(Reconcile { record }): Body<Reconcile>,
) -> Result<Json<RecordView>, Rejection> {
    // A bridge elsewhere names its own device and history, and must not have files read here.
    shared.require_owner(&caller).await?;
    let link = Direct::link(&shared.ledger, caller);
    let mut view = View::Record(Box::new(shared.machine.reconcile(&link, record).await?));
    version.restrict(&mut view);
    Ok(Json(typed(view)?))
}

async fn stop(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
) -> Result<Json<View>, Rejection> {
    let done = shared.ledger.query(&caller, Query::Administer).await?;
    shared.stopping.send_replace(true);
    Ok(Json(done))
}
