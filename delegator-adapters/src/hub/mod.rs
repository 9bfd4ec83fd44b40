//! The hub: the one process that holds the ledger, serving it over HTTP.

mod api;
mod connections;
mod gauge;
mod guard;
mod presence;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use delegator_core::{Caller, Channel};
use delegator_store::Ledger;
use tokio::{net::TcpListener, sync::watch};

use self::{gauge::Gauge, presence::Presence};

/// How a hub serves. The default is a free port on loopback, for as long as it is left to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HubOptions {
    /// The address to listen on.
    pub listen: Option<SocketAddr>,
    /// Whether it may listen beyond loopback, where tokens travel in clear.
    pub allow_plain_http: bool,
    /// The address under which a tunnel or TLS proxy offers it.
    pub public_url: Option<String>,
    /// Stops it once it has had no request, and so no bridge, for this long.
    pub idle_exit: Option<Duration>,
}

/// A hub that is listening, but not yet serving.
pub struct Hub {
    listener: TcpListener,
    address: SocketAddr,
    idle_exit: Option<Duration>,
    shared: Arc<Shared>,
}

/// What every request may use.
struct Shared {
    ledger: Ledger,
    hosts: guard::Hosts,
    presence: Presence,
    requests: Gauge,
    stopping: watch::Sender<bool>,
}

fn as_hub() -> Caller {
    Caller::host("hub").via(Channel::Hub)
}

impl Hub {
    /// Starts listening.
    ///
    /// # Errors
    ///
    /// If the address is taken, or the options would expose plain HTTP without allowing it.
    pub async fn bind(ledger: Ledger, options: HubOptions) -> io::Result<Self> {
        let hosts = guard::Hosts::new(&options)
            .map_err(|why| io::Error::new(io::ErrorKind::InvalidInput, why))?;
        let listener =
            TcpListener::bind(options.listen.unwrap_or(([127, 0, 0, 1], 0).into())).await?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        let presence = Presence::new(&ledger);
        let shared = Arc::new(Shared {
            ledger,
            hosts,
            presence,
            requests: Gauge::default(),
            stopping: watch::Sender::new(false),
        });
        Ok(Self { listener, address, idle_exit: options.idle_exit, shared })
    }

    /// Where programs on this machine reach it.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until `shutdown` resolves, an owner asks it to stop, or it has long been idle. The
    /// ledger stays open.
    pub async fn serve(self, shutdown: impl Future<Output = ()>) {
        let Self { listener, idle_exit, shared, .. } = self;
        let idle = async {
            match idle_exit {
                Some(wait) => shared.requests.empty_for(wait).await,
                None => std::future::pending().await,
            }
        };
        let stop = async {
            tokio::select! {
                () = shutdown => {}
                () = idle => {}
                () = shared.stopped() => {}
                () = shared.presence.supervise() => {}
            }
            shared.stopping.send_replace(true);
        };
        tokio::join!(stop, connections::serve(listener, api::router(shared.clone()), &shared));
    }
}

impl Shared {
    async fn stopped(&self) {
        // The sender is in `self`, so this cannot fail.
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}
