//! Being a data folder's hub.

use std::{
    fs::{self, File},
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use delegator_core::WireVersion;
use delegator_store::{Ledger, Progress, SledStore};

use super::{
    address::HubAddress,
    claim::{self, Claim, HANDOVER_PAUSE, HANDOVER_WAIT},
    error::{HomeError, failed_to},
    folder::{Home, lock},
    host::FolderHost,
    installation::Installation,
    leftovers,
    local_hub::StartLock,
    owner_token,
    settings::HubSettings,
    update::Update,
};
use crate::{
    hub::{Hub, HubOptions},
    os::{private, process},
};

/// How long a hub that started by itself stays without a request or a bridge.
const IDLE_EXIT: Duration = Duration::from_secs(30 * 60);

/// A hub in this process, which holds its data folder's store and has noted its address there.
pub struct Serving {
    hub: Hub,
    ledger: Ledger,
    home: Home,
    address: HubAddress,
    hub_lock: File,
    claim: Claim,
}

impl Installation {
    /// Makes this process the data folder's hub, in place of a background one. The settings are kept
    /// for every later hub.
    ///
    /// # Errors
    ///
    /// If another foreground hub is running, or this one cannot open the store or listen. The kept
    /// settings are then unchanged, and a background hub that was stopped is started again.
    pub async fn serve(&self, settings: &HubSettings) -> Result<Serving, HomeError> {
        self.take_over(settings, &self.lock_start().await?).await
    }

    /// Starts a background hub with these settings, in place of one that is running.
    ///
    /// # Errors
    ///
    /// As [`serve`](Self::serve).
    pub async fn restart_hub(&self, settings: &HubSettings) -> Result<HubAddress, HomeError> {
        let starting = self.lock_start().await?;
        // Serving for a moment shows that the settings work, before they are kept.
        match self.take_over(settings, &starting).await?.until(async {}).await {
            // The next hub can serve reads all the same.
            Err(HomeError::Store(error)) if error.is_full() => {}
            closed => closed?,
        }
        self.start_hub_if_none(&starting).await
    }

    /// Makes this process the hub that another has started on demand, and is waiting for. That one
    /// holds the start lock meanwhile. It is what the installation's `program` has to call.
    ///
    /// # Errors
    ///
    /// If the kept settings are wrong, another hub came to serve first, or it cannot open the store or
    /// listen.
    pub async fn serve_in_background(&self) -> Result<Serving, HomeError> {
        self.open_hub(&HubSettings::load(&self.home)?, true).await
    }

    async fn take_over(
        &self,
        settings: &HubSettings,
        starting: &StartLock,
    ) -> Result<Serving, HomeError> {
        let earlier = self.stop_background_hub(starting).await?;
        let serving = match self.open_hub(settings, false).await {
            // A mistyped setting must not leave other devices without their hub.
            Err(error) if earlier.is_some() => {
                return self.start_hub_if_none(starting).await.and(Err(error));
            }
            serving => serving?,
        };
        // Only now, so that settings which cannot work are never kept.
        if HubSettings::load(&self.home).ok().as_ref() != Some(settings) {
            private::write(&self.home.hub_settings(), &settings.to_string())
                .map_err(failed_to("keep the hub's settings"))?;
        }
        Ok(serving)
    }

    async fn open_hub(
        &self,
        settings: &HubSettings,
        background: bool,
    ) -> Result<Serving, HomeError> {
        let home = self.home.clone();
        home.create()?;
        let claim = claim::take(&home).await?;
        let ledger = Ledger::open(self.open_store().await?).await?;
        let hub = match Hub::bind(ledger.clone(), options(settings, &home, background)).await {
            Ok(hub) => {
                let host =
                    FolderHost { installation: self.clone(), allows_start: settings.allow_start };
                hub.on(self.machine.clone()).hosted_by(Arc::new(host))
            }
            Err(source) => {
                let _ = ledger.close().await;
                return Err(HomeError::CannotListen { source, settings: home.hub_settings() });
            }
        };
        owner_token::ensure(&ledger, &home).await?;
        let process = process::identify(std::process::id())
            .ok_or(io::Error::other("it is not in the process table"))
            .map_err(failed_to("identify this process"))?;
        let address =
            HubAddress { url: hub.url(), process, background, wire: WireVersion::CURRENT };
        note_port(&home, &address);
        let hub_lock = lock(home.hub_lock()).await?;
        address.note_in(&home).map_err(failed_to("note the hub's address"))?;
        (self.on_update)(Update::Ready(address.clone()));
        Ok(Serving { hub, ledger, home, address, hub_lock, claim })
    }

    /// Waits for whoever holds the store without a claim: a hub of an older release, or a program.
    async fn open_store(&self) -> Result<SledStore, HomeError> {
        let (home, on_update) = (self.home.clone(), self.on_update.clone());
        let open = move || {
            let deadline = Instant::now() + HANDOVER_WAIT;
            let mut report =
                |Progress { done, total, .. }| on_update(Update::Rebuilding { done, total });
            loop {
                match SledStore::open_with_progress(home.store(), &mut report) {
                    Err(error) if error.is_locked() && Instant::now() < deadline => {
                        if let Some(error) = claim::rival(&home) {
                            return Err(error);
                        }
                        std::thread::sleep(HANDOVER_PAUSE);
                    }
                    result => return Ok(result?),
                }
            }
        };
        let opened = tokio::task::spawn_blocking(open).await;
        let store = opened.map_err(|error| failed_to("open the store")(error.into()))??;
        for repair in store.repairs() {
            (self.on_update)(Update::Repaired { message: repair.to_string() });
        }
        Ok(store)
    }
}

impl Serving {
    /// Where it is, as its data folder notes it.
    pub fn address(&self) -> &HubAddress {
        &self.address
    }

    /// Its ledger, for a [`Direct`](crate::Direct) link or a subscription in this process.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Serves as [`Hub::serve`] does, and then withdraws its address and closes the store.
    ///
    /// # Errors
    ///
    /// If the store could not close cleanly, or the ledger died under it. No saved event is lost by
    /// either.
    pub async fn until(self, shutdown: impl Future<Output = ()>) -> Result<(), HomeError> {
        let Self { hub, ledger, home, address, hub_lock, claim } = self;
        tokio::select! {
            () = hub.serve(shutdown) => {}
            () = owner_token::keep_working(&ledger, &home, &address) => {}
            () = leftovers::keep_removing(&home, &ledger) => {}
        }
        address.withdraw_from(&home);
        drop(hub_lock);
        let closed = ledger.close().await;
        drop(claim);
        Ok(closed?)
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

fn options(settings: &HubSettings, home: &Home, background: bool) -> HubOptions {
    let HubSettings {
        listen,
        public_url,
        allow_plain_http,
        notify,
        notify_on,
        push_stand_in,
        allow_start: _,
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
        key_file: Some(home.key_file()),
        preferred_port: fs::read_to_string(home.hub_port()).ok().and_then(|port| port.parse().ok()),
        idle_exit: (background && !serves_others).then_some(IDLE_EXIT),
    }
}
