//! Accepting connections, with bounds on how many there are and how long one may stall.

use std::{convert::Infallible, future::ready, net::SocketAddr, time::Duration};

use axum::{Router, response::IntoResponse};
use delegator_core::WireVersion;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpStream, sync::watch, task::JoinSet, time::timeout};

use super::{door::Door, guard, rejection::Rejection};

const HEADER_BYTES_MAX: usize = 32 * 1024;
/// How long a connection may take over a request's head, or sit idle.
const HEADER_WAIT: Duration = Duration::from_secs(10);
/// After this a connection takes no new request. It then gets `LAST_REPLY_WAIT`, which ends one
/// whose client has stopped reading.
const CONNECTION_AGE_MAX: Duration = Duration::from_secs(120);
const LAST_REPLY_WAIT: Duration = Duration::from_secs(60);
/// How long requests under way get to finish when the hub stops.
const DRAIN_WAIT: Duration = Duration::from_secs(2);

/// A connection over its client's limit is told so, if it asks within this time and few others are being told.
const TELLING_WAIT: Duration = Duration::from_secs(1);
const TELLING_MAX: usize = 16;

pub(super) async fn serve(door: &Door, router: Router, stopping: watch::Receiver<bool>) {
    let (mut connections, mut refused, mut stopped) =
        (JoinSet::new(), JoinSet::new(), stopping.clone());
    loop {
        door.meters.connections.set(connections.len() as i64);
        let accepted = tokio::select! {
            biased;
            _ = stopped.wait_for(|stopping| *stopping) => break,
            Some(_) = connections.join_next() => continue,
            Some(_) = refused.join_next() => continue,
            accepted = door.listener.accept(), if connections.len() < door.limits.connections_max => accepted,
        };
        let (stream, from) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        match door.limits.admit_connection(from.ip()) {
            Ok(share) => {
                let serving = serve_one(stream, from, router.clone(), stopping.clone());
                connections.spawn(async move { (serving.await, drop(share)) });
            }
            Err(rejection) => {
                door.meters.refused_connections.inc();
                tracing::info!(client = %from.ip(), "a connection was over its client's limit");
                if refused.len() < TELLING_MAX {
                    refused.spawn(timeout(TELLING_WAIT, refuse(stream, rejection)));
                }
            }
        }
    }
    let _ = timeout(DRAIN_WAIT, async { while connections.join_next().await.is_some() {} }).await;
}

async fn serve_one(
    stream: TcpStream,
    from: SocketAddr,
    router: Router,
    mut stopping: watch::Receiver<bool>,
) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(from);
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_WAIT).max_buf_size(HEADER_BYTES_MAX);
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = &mut connection => return,
        _ = stopping.wait_for(|stopping| *stopping) => {}
        () = tokio::time::sleep(CONNECTION_AGE_MAX) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(LAST_REPLY_WAIT, connection).await;
}

async fn refuse(stream: TcpStream, rejection: Rejection) {
    let reply = || guard::finish(rejection.clone().into_response(), WireVersion::FIRST);
    let service = service_fn(|_| ready(Ok::<_, Infallible>(reply())));
    let mut http = http1::Builder::new();
    let _ = http
        .keep_alive(false)
        .max_buf_size(HEADER_BYTES_MAX)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}
