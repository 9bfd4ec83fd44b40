//! The data folder, and what is where in it.

use std::{
    fmt::Display,
    fs::File,
    path::{Path, PathBuf},
};

use delegator_core::Token;

use super::error::{HomeError, failed_to};
use crate::{os::private, start::Checks};

/// A data folder. Naming one creates nothing.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// The folder at this path.
    ///
    /// # Errors
    ///
    /// If the path cannot be made absolute.
    pub fn at(path: impl AsRef<Path>) -> Result<Self, HomeError> {
        let path = path.as_ref();
        std::path::absolute(path).map(Self).map_err(failed_to(format!("find {}", path.display())))
    }

    /// The user's own: `DELEGATOR_HOME`, or else `delegator` in the platform's data folder.
    ///
    /// # Errors
    ///
    /// If the user has neither.
    pub fn of_user() -> Result<Self, HomeError> {
        let platform = || Some(directories::BaseDirs::new()?.data_local_dir().join("delegator"));
        let named = std::env::var_os("DELEGATOR_HOME").map(PathBuf::from);
        Self::at(named.or_else(platform).ok_or(HomeError::NoHome)?)
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The owner's token, which has every scope. The folder's hub makes it.
    ///
    /// # Errors
    ///
    /// If no hub has run here, or the file is not private to this user.
    pub fn owner_token(&self) -> Result<Token, HomeError> {
        read_token(&self.owner_token_file())
    }

    /// The executables that have passed a check here.
    pub fn checks(&self) -> Checks {
        Checks::in_folder(self.0.join("checked"))
    }

    pub(super) fn create(&self) -> Result<(), HomeError> {
        private::create_folder(&self.0)
            .map_err(failed_to(format!("create the data folder {}", self.0.display())))
    }

    pub(super) fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    pub(super) fn owner_token_file(&self) -> PathBuf {
        self.0.join("owner.token")
    }

    /// Where the running hub is. A hub that stops cleanly removes it.
    pub(super) fn hub_address(&self) -> PathBuf {
        self.0.join("hub.json")
    }

    /// The note of the hub that stopped last, or is stopping now.
    pub(super) fn last_hub_address(&self) -> PathBuf {
        self.0.join("hub.last")
    }

    /// Held by a hub from before it opens the store until it has closed it.
    pub(super) fn hub_claim(&self) -> PathBuf {
        self.0.join("hub.claim")
    }

    /// Held by the hub while its note is true.
    pub(super) fn hub_lock(&self) -> PathBuf {
        self.0.join("hub.lock")
    }

    pub(super) fn hub_settings(&self) -> PathBuf {
        self.0.join("hub.toml")
    }

    /// The port that the last hub had. Open pages and their logins look for the next one there.
    #[cfg(feature = "hub")]
    pub(super) fn hub_port(&self) -> PathBuf {
        self.0.join("hub.port")
    }

    /// The hub's key for Web Push, and the browsers that it pushes to.
    #[cfg(feature = "hub")]
    pub(super) fn push_file(&self) -> PathBuf {
        self.0.join("push.json")
    }

    /// The key that signs the log's heads and proofs.
    #[cfg(any(feature = "hub", feature = "proofs"))]
    pub(super) fn key_file(&self) -> PathBuf {
        self.0.join("log.key")
    }

    /// The key under which a team's database has its secrets sealed.
    #[cfg(feature = "postgres")]
    pub(super) fn store_key_file(&self) -> PathBuf {
        self.0.join("store.key")
    }

    pub(super) fn hub_log(&self) -> PathBuf {
        self.0.join("hub.log")
    }

    /// Held by whoever is starting or replacing a hub.
    pub(super) fn start_lock(&self) -> PathBuf {
        self.0.join("start.lock")
    }

    pub(super) fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    pub(super) fn is_run_file(&self, path: &Path) -> bool {
        path.parent() == Some(&self.runs())
    }

    /// A file of one run: its config, which resuming restores, or its agent's token.
    pub(super) fn run_file(&self, name: impl Display, extension: &str) -> PathBuf {
        self.runs().join(format!("{name}.{extension}"))
    }
}

pub(super) fn read_token(file: &Path) -> Result<Token, HomeError> {
    private::read_token(file).map_err(failed_to(format!("read the token in {}", file.display())))
}

/// Waits until no one else holds this lock. It is held until the file is dropped.
pub(super) async fn lock(path: PathBuf) -> Result<File, HomeError> {
    let failed = failed_to(format!("lock {}", path.display()));
    let wait = move || File::create(path).and_then(|file| file.lock().map(|()| file));
    tokio::task::spawn_blocking(wait).await.map_err(std::io::Error::other).flatten().map_err(failed)
}
