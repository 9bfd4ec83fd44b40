//! The hub: the one process that holds the ledger, serving it over HTTP.

mod api;
mod connections;
mod extract;
mod gauge;
mod guard;
pub(crate) mod host;
mod layout;
mod logins;
mod openapi;
mod page;
mod presence;
#[cfg(feature = "proofs")]
mod proofs;
mod rejection;
mod roll_call;
mod telling;
mod upkeep;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use delegator_core::{Caller, Channel, Need, Query};
use delegator_store::Ledger;
use tokio::{
    net::TcpListener,
    sync::{Semaphore, watch},
};

#[cfg(feature = "push")]
use self::telling::push::Pusher;
use self::{
    gauge::Gauge,
    host::{Host, Starts},
    logins::Links,
    rejection::Rejection,
    telling::command::Notifier,
};
use crate::start::Machine;

/// How a hub serves. The default is a free port on loopback, for as long as it is left to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HubOptions {
    /// The address to listen on.
    pub listen: Option<SocketAddr>,
    /// With no `listen`, the loopback port to try first. A browser keeps its login for one port.
    pub preferred_port: Option<u16>,
    /// Whether it may listen beyond loopback, where tokens travel in clear.
    pub allow_plain_http: bool,
    /// The address under which a tunnel or TLS proxy offers it.
    pub public_url: Option<String>,
    /// Stops it once it has had no request, and so no bridge, for this long.
    pub idle_exit: Option<Duration>,
    /// A shell command to run for each new thing that needs the owner, with JSON on its input.
    pub notify: Option<String>,
    /// The kinds of thing that it is run for; none for all of them.
    pub notify_on: Option<Vec<Need>>,
    /// With the `push` feature: the private file that keeps its key and the browsers' subscriptions.
    /// With none, it sends no Web Push.
    pub push_file: Option<PathBuf>,
    /// For tests: a port on loopback that may be a push endpoint, over plain HTTP.
    pub push_stand_in: Option<u16>,
    /// With the `proofs` feature: the private file with the key that signs proofs, which is made when it
    /// is first needed. With none, it gives no proofs.
    pub key_file: Option<PathBuf>,
}

/// A hub that is listening, but not yet serving.
///
/// ```
/// use delegator_adapters::hub::{Hub, HubOptions};
/// use delegator_store::{Ledger, MemoryStore};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let ledger = Ledger::open(MemoryStore::new()).await?;
/// let hub = Hub::bind(ledger.clone(), HubOptions::default()).await?;
/// println!("Other programs reach the ledger at {}", hub.url());
///
/// let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
/// let serving = tokio::spawn(hub.serve(async { drop(stopped.await) }));
/// drop(stop);
/// serving.await?;
/// ledger.close().await?;
/// # Ok(()) }
/// ```
pub struct Hub {
    listener: TcpListener,
    idle_exit: Option<Duration>,
    notifier: Option<Notifier>,
    shared: Shared,
}

/// What every request may use.
struct Shared {
    ledger: Ledger,
    started: tokio::time::Instant,
    url: String,
    /// Where browsers reach it: the public URL, if there is one.
    page_url: String,
    links: Links,
    large_bodies: Semaphore,
    hosts: guard::Hosts,
    machine: Machine,
    host: Option<Arc<dyn Host>>,
    starts: Starts,
    #[cfg(feature = "push")]
    pusher: Option<Pusher>,
    #[cfg(feature = "proofs")]
    key_file: Option<PathBuf>,
    requests: Gauge,
    stopping: watch::Sender<bool>,
}

pub(crate) fn as_hub() -> Caller {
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
        let loopback = |port| TcpListener::bind(SocketAddr::from(([127, 0, 0, 1], port)));
        let listener = match options.listen {
            Some(address) => TcpListener::bind(address)
                .await
                .map_err(|error| io::Error::new(error.kind(), format!("{address}: {error}")))?,
            None => match loopback(options.preferred_port.unwrap_or(0)).await {
                Ok(listener) => listener,
                Err(_) => loopback(0).await?,
            },
        };
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        let url = format!("http://{address}");
        let page_url =
            options.public_url.as_deref().unwrap_or(&url).trim_end_matches('/').to_owned();
        #[cfg(feature = "push")]
        let pusher = Pusher::new(&ledger, &options).await;
        let notifier = match options.notify {
            Some(command) => {
                let needs = options.notify_on.unwrap_or(Need::ALL.into());
                Some(
                    Notifier::new(&ledger, command, needs, &page_url)
                        .await
                        .map_err(io::Error::other)?,
                )
            }
            None => None,
        };
        let shared = Shared {
            ledger,
            started: tokio::time::Instant::now(),
            url,
            page_url,
            links: Links::default(),
            large_bodies: Semaphore::new(extract::LARGE_BODIES_MAX),
            hosts,
            machine: Machine::default(),
            host: None,
            starts: Starts::new(),
            #[cfg(feature = "push")]
            pusher,
            #[cfg(feature = "proofs")]
            key_file: options.key_file,
            requests: Gauge::default(),
            stopping: watch::Sender::new(false),
        };
        Ok(Self { listener, idle_exit: options.idle_exit, notifier, shared })
    }

    /// Reconciles with this machine's providers and environment, rather than the default's.
    #[must_use]
    pub fn on(mut self, machine: Machine) -> Self {
        self.shared.machine = machine;
        self
    }

    #[cfg(feature = "home")]
    pub(crate) fn hosted_by(mut self, host: Arc<dyn Host>) -> Self {
        self.shared.host = Some(host);
        self
    }

    /// Where programs on this machine reach it.
    pub fn url(&self) -> String {
        self.shared.url.clone()
    }

    /// Serves until `shutdown` resolves, an owner asks it to stop, it has long been idle, or the
    /// ledger closes. It outlasts a store that fails, and leaves the ledger open.
    pub async fn serve(self, shutdown: impl Future<Output = ()>) {
        let Self { listener, idle_exit, notifier, shared } = self;
        let shared = Arc::new(shared);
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
                () = presence::supervise(&shared.ledger) => {}
                () = upkeep::keep_up(&shared.ledger) => {}
            }
            shared.stopping.send_replace(true);
        };
        let serve = async {
            upkeep::catch_up(&shared.ledger).await;
            tokio::join!(stop, connections::serve(listener, api::router(shared.clone()), &shared));
        };
        #[cfg(feature = "push")]
        let serve = async {
            match &shared.pusher {
                Some(pusher) => pusher.run_during(serve).await,
                None => serve.await,
            }
        };
        match notifier {
            Some(notifier) => notifier.run_during(serve).await,
            None => serve.await,
        }
    }
}

impl Shared {
    /// For routes that act before the core has seen a command. Only an owner may list credentials.
    async fn require_owner(&self, caller: &Caller) -> Result<(), Rejection> {
        Ok(self.ledger.query(caller, Query::Credentials).await.map(drop)?)
    }

    async fn stopped(&self) {
        // The sender is in `self`, so this cannot fail.
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}
