//! The data folder's log, as files: reading it, signing it, and replacing it whole.

use std::path::PathBuf;

use delegator_core::{Actor, Caller, Channel, Label, Refusal};
#[cfg(feature = "proofs")]
use delegator_store::proof::SigningKey;
use delegator_store::{Head, Progress, Rechained, SledStore, audit::Log};

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    update::Update,
};
use crate::link::mint;

impl Installation {
    /// The data folder's log, to verify, export or replay. It needs no hub.
    ///
    /// # Errors
    ///
    /// If there is none here, or the caller is neither the owner nor a holder of `audit`.
    pub fn log(&self) -> Result<Log<'static>, HomeError> {
        let store = self.existing_store()?;
        if let Some(token) = self.token_unless_owner()? {
            Log::open(&store)?.admit(&Caller::bearer(&token), mint::now())?;
        }
        Ok(Log::open(&store)?)
    }

    /// Fails unless the data folder has a log. Connecting would start one, also in a mistyped folder.
    ///
    /// # Errors
    ///
    /// If it has none, or the hub is on another machine.
    pub fn require_log(&self) -> Result<(), HomeError> {
        self.existing_store().map(drop)
    }

    pub(super) fn existing_store(&self) -> Result<PathBuf, HomeError> {
        let store = self.local_store()?;
        if store.try_exists().is_ok_and(|exists| !exists) {
            return Err(HomeError::NoLog { home: self.home.path().into() });
        }
        Ok(store)
    }

    fn local_store(&self) -> Result<PathBuf, HomeError> {
        if self.hub.is_some() { Err(HomeError::LogIsRemote) } else { Ok(self.home.store()) }
    }

    /// The key that signs the log's heads and proofs. It is made when it is first needed.
    ///
    /// # Errors
    ///
    /// If its file cannot be made or read, or the caller may not read the [`log`](Self::log).
    #[cfg(feature = "proofs")]
    pub fn log_key(&self) -> Result<SigningKey, HomeError> {
        self.local_store()?;
        if self.token_unless_owner()?.is_some() {
            drop(self.log()?);
        }
        let path = self.home.key_file();
        crate::os::log_key::read_or_create(&path)
            .map_err(|source| HomeError::UnusableKey { path, source })
    }

    /// Like [`log_key`](Self::log_key), but it makes none.
    ///
    /// # Errors
    ///
    /// As `log_key`.
    #[cfg(feature = "proofs")]
    pub fn existing_log_key(&self) -> Result<Option<SigningKey>, HomeError> {
        (self.hub.is_none() && self.home.key_file().exists()).then(|| self.log_key()).transpose()
    }

    /// Fills the data folder's empty store from a log, as [`SledStore::import`] does.
    ///
    /// # Errors
    ///
    /// As that; or if a token was given, since only the data folder's own user may do it.
    pub fn import(&self, log: Log<'_>) -> Result<Head, HomeError> {
        self.require_folders_user()?;
        let store = self.local_store()?;
        self.home.create()?;
        Ok(SledStore::import(store, log)?)
    }

    /// Stores the whole log in format 2, as [`SledStore::rechain`] does. A background hub is stopped
    /// meanwhile. Its bridges keep their agents, and reconnect to the next.
    ///
    /// # Errors
    ///
    /// As that; if a hub runs in the foreground; or if a token was given.
    pub async fn rechain(&self, channel: Channel) -> Result<Rechained, HomeError> {
        self.require_folders_user()?;
        let store = self.existing_store()?;
        // Held throughout, or a bridge that misses its hub would start another.
        let starting = self.lock_start().await?;
        let earlier = self.stop_background_hub(&starting).await?;
        let (by, tell) = (
            Actor { label: Label::lossy("owner"), channel, credential: None },
            self.on_update.clone(),
        );
        let report = move |Progress { done, total, .. }| tell(Update::Rechaining { done, total });
        let rechained =
            off_thread(move || SledStore::rechain(store, by, mint::now(), report)).await;
        if earlier.is_some() {
            self.start_hub_if_none(&starting).await?;
        }
        Ok(rechained??)
    }

    fn require_folders_user(&self) -> Result<(), HomeError> {
        self.token_unless_owner()?.map_or(Ok(()), |_| Err(Refusal::HostOnly.into()))
    }
}

/// For work that reads the whole log.
pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, HomeError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| failed_to("read the log")(error.into()))
}
