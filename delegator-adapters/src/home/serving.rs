//! Being a data folder's hub.

use std::time::Instant;

use delegator_store::{Ledger, Progress, SledStore};

use super::{
    address::HubAddress,
    claim::{self, HANDOVER_PAUSE, HANDOVER_WAIT},
    error::{HomeError, failed_to},
    installation::Installation,
    local_hub::StartLock,
    owner_token,
    seat::{Seat, cannot_listen, options},
    settings::HubSettings,
    update::Update,
};
use crate::{hub::Hub, os::private};

/// A hub in this process, which holds its data folder's store and has noted its address there.
pub struct Serving {
    hub: Hub,
    ledger: Ledger,
    seat: Seat,
}

impl Installation {
    /// Makes this process the data folder's hub, in place of a background one. The settings are kept
    /// for every later hub.
    ///
    /// # Errors
    ///
    /// If another foreground hub is running, or this one cannot open the store or listen. The kept
    /// settings are then unchanged, and a background hub that was stopped is started again. Settings with a
    /// `store` are for `join_team`.
    pub async fn serve(&self, settings: &HubSettings) -> Result<Serving, HomeError> {
        self.take_over(settings, &self.lock_start().await?, self.open_hub(settings, false)).await
    }

    /// Starts a background hub with these settings, in place of one that is running.
    ///
    /// # Errors
    ///
    /// As [`serve`](Self::serve).
    pub async fn restart_hub(&self, settings: &HubSettings) -> Result<HubAddress, HomeError> {
        let starting = self.lock_start().await?;
        // Serving for a moment shows that the settings work, before they are kept.
        let trial = match &settings.store {
            #[cfg(feature = "postgres")]
            Some(_) => {
                let joining = self.open_team_hub(settings, false);
                self.take_over(settings, &starting, joining).await?.until(async {}).await
            }
            _ => {
                let opening = self.open_hub(settings, false);
                self.take_over(settings, &starting, opening).await?.until(async {}).await
            }
        };
        match trial {
            // The next hub can serve reads all the same.
            Err(HomeError::Store(error)) if error.is_full() => {}
            closed => closed?,
        }
        let mut starter = self.clone();
        starter.store.clone_from(&settings.store);
        starter.start_hub_if_none(&starting).await
    }

    /// Makes this process the hub that another has started on demand, and is waiting for. That one
    /// holds the start lock meanwhile. It is what the installation's `program` has to call.
    ///
    /// # Errors
    ///
    /// If the kept settings are wrong, another hub came to serve first, or it cannot open the store or
    /// listen.
    pub async fn serve_in_background(&self) -> Result<Serving, HomeError> {
        self.open_hub(&self.hub_settings()?, true).await
    }

    /// The data folder's kept settings, with this installation's `store` if it has one.
    ///
    /// # Errors
    ///
    /// As [`HubSettings::load`].
    pub fn hub_settings(&self) -> Result<HubSettings, HomeError> {
        let kept = HubSettings::load(&self.home)?;
        Ok(HubSettings { store: self.store.clone().or(kept.store), ..kept })
    }

    pub(super) async fn take_over<T>(
        &self,
        settings: &HubSettings,
        starting: &StartLock,
        opening: impl Future<Output = Result<T, HomeError>>,
    ) -> Result<T, HomeError> {
        let earlier = self.stop_background_hub(starting).await?;
        let store_before = earlier.as_ref().and_then(|hub| hub.store.clone());
        let serving = match opening.await {
            // A mistyped setting must not leave other devices without their hub.
            Err(error) if earlier.is_some() => {
                let mut as_before = self.clone();
                as_before.store.take_if(|url| Some(url.without_password()) != store_before);
                return as_before.start_hub_if_none(starting).await.and(Err(error));
            }
            serving => serving?,
        };
        // Only now, so that settings which cannot work are never kept.
        if !HubSettings::load(&self.home).is_ok_and(|kept| kept.to_string() == settings.to_string())
        {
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
        if settings.store.is_some() {
            return Err(HomeError::LogIsInDatabase);
        }
        let home = &self.home;
        home.create()?;
        let claim = claim::take(home).await?;
        let ledger = Ledger::open(self.open_store().await?).await?;
        let hub = match Hub::bind(ledger.clone(), options(settings, home, background)).await {
            Ok(hub) => self.host(hub, settings),
            Err(source) => {
                let _ = ledger.close().await;
                return Err(cannot_listen(home)(source));
            }
        };
        owner_token::ensure(&ledger, home).await?;
        let seat = self.take_seat(claim, hub.url(), settings, background).await?;
        Ok(Serving { hub, ledger, seat })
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
        &self.seat.address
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
        let Self { hub, ledger, seat } = self;
        seat.serve(hub, &ledger, shutdown).await;
        let _claim = seat.leave();
        Ok(ledger.close().await?)
    }
}
