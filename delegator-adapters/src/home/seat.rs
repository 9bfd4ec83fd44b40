//! A hub's place in its data folder: the note by which it is found, and what it does for the folder.

use std::{
    fs::{self, File},
    io,
    sync::Arc,
    time::Duration,
};

use delegator_core::WireVersion;
use delegator_store::Ledger;

use super::{
    address::HubAddress,
    claim::Claim,
    error::{HomeError, failed_to},
    folder::{Home, lock},
    host::FolderHost,
    installation::Installation,
    leftovers, owner_token,
    settings::HubSettings,
    update::Update,
};
use crate::{
    hub::{Hub, HubOptions},
    os::process,
};

/// How long a hub that started by itself stays without a request or a bridge.
const IDLE_EXIT: Duration = Duration::from_secs(30 * 60);

pub(super) struct Seat {
    home: Home,
    pub(super) address: HubAddress,
    hub_lock: File,
    claim: Claim,
}

impl Installation {
    /// Notes a hub's address, once it can take requests there.
    pub(super) async fn take_seat(
        &self,
        claim: Claim,
        url: String,
        settings: &HubSettings,
        background: bool,
    ) -> Result<Seat, HomeError> {
        let home = self.home.clone();
        let process = process::identify(std::process::id())
            .ok_or(io::Error::other("it is not in the process table"))
            .map_err(failed_to("identify this process"))?;
        let store = settings.store.as_ref().map(|url| url.without_password());
        let address = HubAddress { url, process, background, wire: WireVersion::CURRENT, store };
        note_port(&home, &address);
        let hub_lock = lock(home.hub_lock()).await?;
        address.note_in(&home).map_err(failed_to("note the hub's address"))?;
        (self.on_update)(Update::Ready(address.clone()));
        Ok(Seat { home, address, hub_lock, claim })
    }

    /// Lets a hub reconcile and start agents on this machine.
    pub(super) fn host(&self, hub: Hub, settings: &HubSettings) -> Hub {
        let host = FolderHost { installation: self.clone(), allows_start: settings.allow_start };
        hub.on(self.machine.clone()).hosted_by(Arc::new(host))
    }
}

impl Seat {
    /// Serves as [`Hub::serve`] does, and looks after the folder meanwhile.
    pub(super) async fn serve(
        &self,
        hub: Hub,
        ledger: &Ledger,
        shutdown: impl Future<Output = ()>,
    ) {
        tokio::select! {
            () = hub.serve(shutdown) => {}
            () = owner_token::keep_working(ledger, &self.home, &self.address) => {}
            () = leftovers::keep_removing(&self.home, ledger) => {}
        }
    }

    /// Withdraws the address. Hold the claim until the store is closed.
    pub(super) fn leave(self) -> Claim {
        self.address.withdraw_from(&self.home);
        drop(self.hub_lock);
        self.claim
    }
}

/// If this fails, the next hub merely takes another port.
fn note_port(home: &Home, address: &HubAddress) {
    let port = address.url.rsplit(':').next().unwrap_or_default();
    // On a full disk, writing it again would only lose it.
    if !fs::read_to_string(home.hub_port()).is_ok_and(|noted| noted == port) {
        let _ = fs::write(home.hub_port(), port);
    }
}

pub(super) fn cannot_listen(home: &Home) -> impl FnOnce(io::Error) -> HomeError {
    let settings = home.hub_settings();
    |source| HomeError::CannotListen { source, settings }
}

pub(super) fn options(settings: &HubSettings, home: &Home, background: bool) -> HubOptions {
    let HubSettings {
        listen,
        public_url,
        allow_plain_http,
        notify,
        notify_on,
        push_stand_in,
        connections_per_client,
        allow_start: _,
        store: _,
    } = settings.clone();
    // Another device cannot start it again.
    let serves_others = listen.is_some() || public_url.is_some();
    HubOptions {
        listen,
        public_url,
        allow_plain_http,
        notify,
        notify_on,
        push_file: Some(home.push_file()),
        push_stand_in,
        connections_per_client,
        key_file: Some(home.key_file()),
        preferred_port: fs::read_to_string(home.hub_port()).ok().and_then(|port| port.parse().ok()),
        idle_exit: (background && !serves_others).then_some(IDLE_EXIT),
    }
}
