//! Accepting connections, with bounds on how many there are and how long one may stall.

use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, task::JoinSet, time::timeout};

use super::Shared;

/// A bridge uses two.
const CONNECTIONS_MAX: usize = 900;
const HEADER_BYTES_MAX: usize = 32 * 1024;
/// How long a connection may take over a request's head, or sit idle.
const HEADER_WAIT: Duration = Duration::from_secs(10);
/// After this a connection takes no new request. It then gets `LAST_REPLY_WAIT`, which ends one
/// whose client has stopped reading.
const CONNECTION_AGE_MAX: Duration = Duration::from_secs(120);
const LAST_REPLY_WAIT: Duration = Duration::from_secs(60);
/// How long requests under way get to finish when the hub stops.
const DRAIN_WAIT: Duration = Duration::from_secs(2);

pub(super) async fn serve(listener: TcpListener, router: Router, shared: &Shared) {
    let mut connections = JoinSet::new();
    loop {
        let stream = tokio::select! {
            () = shared.stopped() => break,
            Some(_) = connections.join_next() => continue,
            accepted = listener.accept(), if connections.len() < CONNECTIONS_MAX => match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            },
        };
        let _ = stream.set_nodelay(true);
        let (service, mut stopping) =
            (TowerToHyperService::new(router.clone()), shared.stopping.subscribe());
        connections.spawn(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .header_read_timeout(HEADER_WAIT)
                .max_buf_size(HEADER_BYTES_MAX);
            let mut connection =
                std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
            tokio::select! {
                _ = &mut connection => return,
                _ = stopping.wait_for(|stopping| *stopping) => {}
                () = tokio::time::sleep(CONNECTION_AGE_MAX) => {}
            }
            connection.as_mut().graceful_shutdown();
            let _ = timeout(LAST_REPLY_WAIT, connection).await;
        });
    }
    drop(listener);
    let _ = timeout(DRAIN_WAIT, async { while connections.join_next().await.is_some() {} }).await;
}
