//! What an operator watches: the health route, Prometheus's metrics, and a line for each request.

use std::{
    net::SocketAddr,
    sync::{Arc, atomic::AtomicU64},
    time::Instant,
};

use axum::{
    Json,
    extract::{MatchedPath, Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use delegator_core::{Counts, Liveness, Query, Stage};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};
use serde::Serialize;

use super::{Shared, as_hub, extract::Bearer, rejection::Rejection};
use crate::{
    http::wire,
    link::{LinkError, mint, typed},
};

pub(super) const PATH: &str = "/metrics";
const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// Each is listed even at zero, so that an alert on one never lacks its series.
const OPEN_STAGES: [Stage; 7] = {
    use Stage::{Answered, NativeAcknowledged, Pending, Read, Saved, Submitted, Uncertain};
    [Pending, Answered, Saved, Submitted, NativeAcknowledged, Read, Uncertain]
};

/// What a hub has counted since its process started.
pub(super) struct Meters {
    requests: Family<[(&'static str, String); 2], Counter>,
    commands: Histogram,
    pub(super) connections: Gauge,
    pub(super) refused_connections: Counter,
    pub(super) terms: Counter,
}

impl Default for Meters {
    fn default() -> Self {
        let (requests, connections, refused_connections, terms) = Default::default();
        let commands = Histogram::new(exponential_buckets(0.001, 2.0, 14));
        Self { requests, commands, connections, refused_connections, terms }
    }
}

/// Where a hub stands, as its health route says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum Health {
    Active,
    #[cfg(feature = "postgres")]
    Standby,
    /// It cannot read its store or reach its database.
    NoStore,
}

impl IntoResponse for Health {
    fn into_response(self) -> Response {
        let status =
            if self == Self::Active { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        (status, Json(self)).into_response()
    }
}

/// It asks the ledger, so a hub that has been replaced and does not know it yet is not called active.
pub(super) async fn health(State(shared): State<Arc<Shared>>) -> Health {
    let answered = shared.ledger.query(&as_hub(), Query::Caller).await;
    answered.map_or(Health::NoStore, |_| Health::Active)
}

/// Counts and logs a request. Neither holds anything that its sender chose, such as its path or its body.
pub(super) async fn measure(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let route = request.extensions().get().map_or("other", MatchedPath::as_str).to_owned();
    let client =
        request.extensions().get::<SocketAddr>().map(|from| tracing::field::display(from.ip()));
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    let is_routine = [wire::QUERIES, wire::WATCHES, wire::HEALTH, PATH].contains(&&*route);
    match is_routine && response.status().is_success() {
        true => tracing::debug!(route, status, seconds, client, "request"),
        false => tracing::info!(route, status, seconds, client, "request"),
    }
    let meters = &shared.door.meters;
    if route == wire::COMMANDS {
        meters.commands.observe(seconds);
    }
    meters.requests.get_or_create(&[("route", route), ("status", status.to_string())]).inc();
    response
}

pub(super) async fn report(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
) -> Result<Response, Rejection> {
    let counts: Counts = typed(shared.ledger.query(&caller, Query::Counts).await?)?;
    let (meters, mut all) = (&shared.door.meters, Registry::with_prefix("delegator"));
    all.register("requests", "Requests, by route and status", meters.requests.clone());
    all.register_with_unit(
        "command",
        "Time until a command is saved or refused",
        Unit::Seconds,
        meters.commands.clone(),
    );
    all.register("connections", "Connections that are open", meters.connections.clone());
    all.register(
        "connections_max",
        "The most that may be",
        level(shared.door.limits.connections_max as f64),
    );
    all.register(
        "refused_connections",
        "Connections over their client's limit",
        meters.refused_connections.clone(),
    );
    all.register(
        "terms",
        "Times that this process has become the active hub",
        meters.terms.clone(),
    );
    all.register(
        "log_entries",
        "The position of the log's last entry",
        level(counts.entries as f64),
    );
    let records = OPEN_STAGES.map(|stage| (stage.as_str(), counts.records.get(&stage)));
    all.register(
        "open_records",
        "Open questions, permissions and messages",
        levels("stage", &records),
    );
    let bridges = [Liveness::Live, Liveness::Unreachable, Liveness::Fenced];
    let bridges = bridges.map(|state| (state.as_str(), counts.generations.get(&state)));
    all.register("bridges", "Bridges whose generation has not ended", levels("state", &bridges));
    let waited = counts.pending_since.map(|since| mint::now().since(since)).unwrap_or_default();
    all.register_with_unit(
        "oldest_pending",
        "How long the oldest request has waited",
        Unit::Seconds,
        level(waited.as_secs_f64()),
    );

    let mut text = String::new();
    encode(&mut text, &all).map_err(|error| LinkError::Unavailable(error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response())
}

type Level = Gauge<f64, AtomicU64>;

fn level(value: f64) -> Level {
    let level = Level::default();
    level.set(value);
    level
}

fn levels(
    label: &'static str,
    values: &[(&'static str, Option<&u64>)],
) -> Family<[(&'static str, &'static str); 1], Level> {
    let family = Family::<_, Level>::default();
    for (name, value) in values {
        family.get_or_create(&[(label, *name)]).set(value.map_or(0.0, |value| *value as f64));
    }
    family
}
