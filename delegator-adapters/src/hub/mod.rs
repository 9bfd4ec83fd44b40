//! The hub: the one process that holds the ledger, serving it over HTTP.

mod api;
mod connections;
pub(crate) mod door;
mod extract;
mod gauge;
mod guard;
pub(crate) mod host;
#[cfg(feature = "push")]
pub(crate) mod keeping;
mod layout;
mod limits;
mod logins;
pub(crate) mod metrics;
mod openapi;
mod page;
mod presence;
#[cfg(feature = "proofs")]
pub(crate) mod proofs;
mod rejection;
mod roll_call;
#[cfg(feature = "postgres")]
pub(crate) mod standby;
mod telling;
mod upkeep;

use std::{io, net::SocketAddr, num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration};

use delegator_core::{Caller, Channel, Need, Query};
use delegator_store::Ledger;
use tokio::sync::{Semaphore, watch};

#[cfg(feature = "push")]
use self::telling::push::Pusher;
use self::{
    door::Door,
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
    /// How many connections one address may have; none for a quarter of all that the hub can have.
    pub connections_per_client: Option<NonZeroUsize>,
}

/// What a hub keeps beside its log.
pub(crate) struct Secrets {
    #[cfg(feature = "push")]
    pub(crate) pushes: Option<Box<dyn keeping::Kept>>,
    #[cfg(feature = "proofs")]
    pub(crate) key: proofs::Key,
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
    idle_exit: Option<Duration>,
    notifier: Option<Notifier>,
    shared: Shared,
}

/// What every request may use.
struct Shared {
    ledger: Ledger,
    started: tokio::time::Instant,
    door: Arc<Door>,
    links: Links,
    large_bodies: Semaphore,
    machine: Machine,
    host: Option<Arc<dyn Host>>,
    starts: Starts,
    #[cfg(feature = "push")]
    pusher: Option<Pusher>,
    #[cfg(feature = "proofs")]
    key: proofs::Key,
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
        let secrets = Secrets {
            #[cfg(feature = "push")]
            pushes: options.push_file.clone().map(|file| Box::new(keeping::InFile(file)) as _),
            #[cfg(feature = "proofs")]
            key: proofs::in_file(options.key_file.clone()),
        };
        Self::at(Arc::new(Door::open(&options)?), ledger, options, secrets).await
    }

    #[cfg_attr(
        not(any(feature = "push", feature = "proofs")),
        allow(unused_variables, reason = "it has none")
    )]
    pub(crate) async fn at(
        door: Arc<Door>,
        ledger: Ledger,
        options: HubOptions,
        secrets: Secrets,
    ) -> io::Result<Self> {
        #[cfg(feature = "push")]
        let pusher = match secrets.pushes {
            Some(kept) => Some(Pusher::new(&ledger, kept, &options).await),
            None => None,
        };
        let notifier = match options.notify {
            Some(command) => {
                let needs = options.notify_on.unwrap_or(Need::ALL.into());
                Some(
                    Notifier::new(&ledger, command, needs, &door.page_url)
                        .await
                        .map_err(io::Error::other)?,
                )
            }
            None => None,
        };
        let shared = Shared {
            ledger,
            started: tokio::time::Instant::now(),
            door,
            links: Links::default(),
            large_bodies: Semaphore::new(extract::LARGE_BODIES_MAX),
            machine: Machine::default(),
            host: None,
            starts: Starts::new(),
            #[cfg(feature = "push")]
            pusher,
            #[cfg(feature = "proofs")]
            key: secrets.key,
            requests: Gauge::default(),
            stopping: watch::Sender::new(false),
        };
        Ok(Self { idle_exit: options.idle_exit, notifier, shared })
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
        self.shared.door.url.clone()
    }

    /// Serves until `shutdown` resolves, an owner asks it to stop, it has long been idle, or the
    /// ledger closes. It outlasts a store that fails, and leaves the ledger open.
    pub async fn serve(self, shutdown: impl Future<Output = ()>) {
        let Self { idle_exit, notifier, shared } = self;
        shared.door.meters.terms.inc();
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
            let (router, stopping) = (api::router(shared.clone()), shared.stopping.subscribe());
            tokio::join!(stop, connections::serve(&shared.door, router, stopping));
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
