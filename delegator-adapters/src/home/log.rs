//! The log itself, in the data folder or in a database: reading it, signing it, and replacing it whole.

use std::path::PathBuf;

use delegator_core::{Actor, Caller, Channel, Label, Refusal};
#[cfg(feature = "proofs")]
use delegator_store::proof::{PublicKey, SigningKey};
use delegator_store::{Head, Progress, Rechained, SledStore, audit::Log};

use super::{
    database::TeamLog,
    error::{HomeError, failed_to},
    installation::Installation,
    settings::HubSettings,
    update::Update,
};
use crate::link::mint;

/// Where a log is.
#[derive(Clone)]
pub(super) enum Place {
    Folder(PathBuf),
    Database(TeamLog),
}

impl Place {
    pub(super) fn log(&self) -> Result<Log<'static>, HomeError> {
        match self {
            Self::Folder(store) => Ok(Log::open(store)?),
            Self::Database(team) => team.log(),
        }
    }
}

impl Installation {
    /// The log, to verify, export or replay. It needs no hub.
    ///
    /// # Errors
    ///
    /// If there is none here, or the caller is neither the owner nor a holder of `audit`.
    pub fn log(&self) -> Result<Log<'static>, HomeError> {
        let place = self.existing_place()?;
        if let Some(token) = self.token_unless_owner()? {
            place.log()?.admit(&Caller::bearer(&token), mint::now())?;
        }
        place.log()
    }

    /// Fails unless there is a log. Connecting would start one, also in a mistyped folder.
    ///
    /// # Errors
    ///
    /// If there is none, or it is in the data folder of a hub on another machine.
    pub fn require_log(&self) -> Result<(), HomeError> {
        self.existing_place()?.log().map(drop)
    }

    pub(super) fn existing_place(&self) -> Result<Place, HomeError> {
        match self.place()? {
            Place::Folder(store) if store.try_exists().is_ok_and(|exists| !exists) => {
                Err(HomeError::NoLog { home: self.home.path().into() })
            }
            place => Ok(place),
        }
    }

    /// A folder whose hub has moved to a database may still have its old log, which must not pass for the
    /// present one.
    fn place(&self) -> Result<Place, HomeError> {
        let url = match self.store.clone().or_else(|| self.running_hub()?.store) {
            None => HubSettings::kept_store(&self.home)?,
            known => known,
        };
        match url {
            Some(url) => TeamLog::at(&url, &self.home).map(Place::Database),
            None if self.hub.is_some() => Err(HomeError::LogIsRemote),
            None => Ok(Place::Folder(self.home.store())),
        }
    }

    /// The key that signs the log's heads and proofs. It is made when it is first needed.
    ///
    /// # Errors
    ///
    /// If its file cannot be made or read, or the caller may not read the [`log`](Self::log).
    #[cfg(feature = "proofs")]
    pub fn log_key(&self) -> Result<SigningKey, HomeError> {
        let place = self.place()?;
        if self.token_unless_owner()?.is_some() {
            drop(self.log()?);
        }
        // A database that no hub has served has none yet. This folder's hub would give it this folder's.
        if let Place::Database(team) = place
            && let Some(key) = team.signing_key()?
        {
            return Ok(key);
        }
        let path = self.home.key_file();
        crate::os::log_key::read_or_create(&path)
            .map_err(|source| HomeError::UnusableKey { path, source })
    }

    /// The public half of [`log_key`](Self::log_key), if there is one yet. In a database, a role that can
    /// only read will do.
    ///
    /// # Errors
    ///
    /// As `log_key`.
    #[cfg(feature = "proofs")]
    pub fn public_log_key(&self) -> Result<Option<PublicKey>, HomeError> {
        match self.place() {
            Err(HomeError::LogIsRemote) => return Ok(None),
            Ok(Place::Database(team)) if let Some(key) = team.public_key()? => {
                return Ok(Some(key));
            }
            other => other?,
        };
        self.home.key_file().exists().then(|| Ok(self.log_key()?.public().clone())).transpose()
    }

    /// Fills the data folder's empty store, or an empty database, from a log, as [`SledStore::import`] does.
    ///
    /// # Errors
    ///
    /// As that; or if a token was given, since only the data folder's own user may do it.
    pub fn import(&self, log: Log<'_>) -> Result<Head, HomeError> {
        self.require_folders_user()?;
        match self.place()? {
            Place::Database(team) => team.import(log),
            Place::Folder(store) => {
                self.home.create().and_then(|()| Ok(SledStore::import(store, log)?))
            }
        }
    }

    /// Stores the whole log in format 2, as [`SledStore::rechain`] does. A background hub is stopped
    /// meanwhile. Its bridges keep their agents, and reconnect to the next.
    ///
    /// # Errors
    ///
    /// As that; if a hub runs in the foreground, or another of its team is active; or if a token was given.
    pub async fn rechain(&self, channel: Channel) -> Result<Rechained, HomeError> {
        self.require_folders_user()?;
        let place = self.existing_place()?;
        // Held throughout, or a bridge that misses its hub would start another.
        let starting = self.lock_start().await?;
        let earlier = self.stop_background_hub(&starting).await?;
        let (by, tell) = (
            Actor { label: Label::lossy("owner"), channel, credential: None },
            self.on_update.clone(),
        );
        let report = move |Progress { done, total, .. }| tell(Update::Rechaining { done, total });
        let rechain = move || match place {
            Place::Folder(store) => Ok(SledStore::rechain(store, by, mint::now(), report)?),
            Place::Database(team) => team.rechain(by, report),
        };
        let rechained = off_thread(rechain).await;
        if earlier.is_some() {
            self.start_hub_if_none(&starting).await?;
        }
        rechained?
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
