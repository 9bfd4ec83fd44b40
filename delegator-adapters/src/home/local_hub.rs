//! Finding this machine's hub, and starting, stopping and replacing it.

use std::fs::File;

use async_trait::async_trait;
use delegator_core::{Channel, WireVersion};
use tokio::time::{Instant, sleep};

use super::{
    address::HubAddress,
    claim::{self, HANDOVER_PAUSE, HANDOVER_WAIT},
    error::{HomeError, failed_to},
    folder::lock,
    installation::Installation,
    program::start_and_read,
    settings::HubSettings,
    update::Update,
};
use crate::{
    http::client::{HubClient, Locate},
    link::LinkError,
    os::environment::STORE_VARIABLE,
    problem::code::Code,
};

/// The hub's log starts afresh once it is this long.
const LOG_BYTES_MAX: u64 = 1024 * 1024;

/// Proof that nobody else is starting a hub for this data folder, until it is dropped.
pub(super) struct StartLock {
    _held: File,
}

impl Installation {
    /// The data folder's hub, if one is running. It starts none.
    pub fn running_hub(&self) -> Option<HubAddress> {
        HubAddress::running_in(&self.home)
    }

    /// Stops the hub, and says whether there was one. For the data folder's own, it waits until the
    /// process is gone, also if it was still starting or already stopping. Bridges keep their agents,
    /// and reconnect to the next hub.
    ///
    /// # Errors
    ///
    /// If the caller is not an owner of every project, or the hub is still there after a minute.
    pub async fn stop_hub(&self) -> Result<bool, HomeError> {
        if self.hub.is_some() {
            self.client(Channel::Api).await?.stop_hub().await?;
            return Ok(true);
        }
        let was_there = claim::is_held(&self.home);
        let Some(address) = claim::settled_hub(&self.home).await? else { return Ok(was_there) };
        self.stop_local_hub(&address).await.map(|()| true)
    }

    /// Frees the store, and gives the hub that held it. One in the foreground is its user's to stop.
    pub(super) async fn stop_background_hub(
        &self,
        _: &StartLock,
    ) -> Result<Option<HubAddress>, HomeError> {
        match claim::settled_hub(&self.home).await? {
            Some(hub) if hub.background => self.stop_local_hub(&hub).await.map(|()| Some(hub)),
            Some(hub) => Err(HomeError::HubRunning { url: hub.url }),
            None => Ok(None),
        }
    }

    async fn stop_local_hub(&self, address: &HubAddress) -> Result<(), HomeError> {
        self.ask_to_stop(address).await?;
        wait_until_gone(address).await
    }

    async fn ask_to_stop(&self, address: &HubAddress) -> Result<(), HomeError> {
        let token = self.token_unless_owner()?.map_or_else(|| self.home.owner_token(), Ok)?;
        // It is on this machine, whichever of the machine's addresses it listens on.
        Ok(HubClient::remote(&address.url, true, token, Channel::Api)?.stop_hub().await?)
    }

    pub(super) async fn find_or_start_hub(&self) -> Result<HubAddress, HomeError> {
        match self.running_hub().filter(|hub| hub.is_seen_running() || hub.is_listening()) {
            Some(address) => Ok(address),
            None => self.start_hub_if_none(&self.lock_start().await?).await,
        }
    }

    /// An older hub still serves this release's clients, so it stays unless a new one can follow it.
    pub(super) async fn replace_older_hub(&self) -> Result<(), HomeError> {
        let older_hub = || {
            let is_older = |hub: &HubAddress| hub.background && hub.wire < WireVersion::CURRENT;
            self.running_hub().filter(|hub| is_older(hub) && hub.is_seen_running())
        };
        if older_hub().is_none() || HubSettings::load(&self.home).is_err() {
            return Ok(());
        }
        // Held throughout, or an older bridge that misses its hub would start another of its own.
        let starting = self.lock_start().await?;
        let Some(older) = older_hub() else { return Ok(()) };
        if self.ask_to_stop(&older).await.is_err() {
            return Ok(());
        }
        (self.on_update)(Update::Replacing);
        wait_until_gone(&older).await?;
        self.start_hub_if_none(&starting).await.map(drop)
    }

    pub(super) async fn lock_start(&self) -> Result<StartLock, HomeError> {
        self.home.create()?;
        Ok(StartLock { _held: lock(self.home.start_lock()).await? })
    }

    pub(super) async fn start_hub_if_none(&self, _: &StartLock) -> Result<HubAddress, HomeError> {
        if let Some(address) = self.running_hub().filter(HubAddress::is_listening) {
            return Ok(address);
        }
        let log = self.home.hub_log();
        let is_long = log.metadata().is_ok_and(|log| log.len() > LOG_BYTES_MAX);
        let errors =
            File::options().create(true).write(true).append(!is_long).truncate(is_long).open(&log);
        let mut command = self.program_command()?;
        command
            .args(["serve", "--background"])
            .envs(self.store.iter().map(|url| (STORE_VARIABLE, url.expose())))
            .current_dir(self.home.path())
            .stderr(errors.map_err(failed_to(format!("open {}", log.display())))?);
        let on_update = self.on_update.clone();
        let until_ready = move |update: Update| {
            on_update(update.clone());
            if let Update::Ready(address) = update { Some(address) } else { None }
        };
        match start_and_read(command, &[], until_ready).await {
            // A hub whose own starter was interrupted got there first.
            Err(HomeError::Reported(problem)) if problem.is(Code::HubRunning) => self
                .running_hub()
                .filter(HubAddress::is_listening)
                .ok_or(HomeError::Reported(problem)),
            ready => ready?.ok_or(HomeError::HubDied { log }),
        }
    }
}

async fn wait_until_gone(hub: &HubAddress) -> Result<(), HomeError> {
    let deadline = Instant::now() + HANDOVER_WAIT;
    while hub.is_seen_running() {
        if Instant::now() > deadline {
            return Err(HomeError::HubStopping { pid: hub.process.pid });
        }
        sleep(HANDOVER_PAUSE).await;
    }
    Ok(())
}

/// Finds the data folder's hub for each call, wherever it is by then.
pub(super) struct LocalHub(pub(super) Installation);

#[async_trait]
impl Locate for LocalHub {
    async fn url(&self, needed: bool) -> Result<String, LinkError> {
        // Mere waiting brings back a hub that crashed, but not one that the owner stopped.
        if !needed && !self.0.home.hub_address().exists() {
            return Err(LinkError::Unavailable("the hub has been stopped".into()));
        }
        // A task of its own, so that the start lock is kept until the hub is up even if this call is
        // given up, as a bridge gives up its wait for work.
        let installation = self.0.clone();
        let found = match self.0.running_hub().filter(HubAddress::is_seen_running) {
            Some(address) => Ok(address),
            None => tokio::spawn(async move { installation.find_or_start_hub().await })
                .await
                .map_err(|error| LinkError::Unavailable(error.to_string()))?,
        };
        found.map(|address| address.url).map_err(|error| LinkError::Unavailable(error.to_string()))
    }
}
