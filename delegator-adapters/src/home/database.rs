//! A team's database as a data folder sees it: its log, and the secrets that its hubs share.

use std::{io, path::Path};

use delegator_core::{Actor, Counts};
use delegator_store::{
    DatabaseFault, DatabaseUrl, EventStore, Head, Progress, Rechained, StoreError,
    audit::Log,
    postgres::{Database, PostgresStore, SealingKey},
    proof::{PublicKey, SigningKey},
};

use super::{error::HomeError, folder::Home};
use crate::{
    hub::Secrets,
    link::mint,
    os::{log_key, private},
};

/// The names under which the database has what a lone hub keeps in `log.key` and `push.json`.
const SIGNING_KEY: &str = "signing key";
pub(super) const PUSHES: &str = "list of push subscriptions";
/// In clear, since an auditor has no sealing key.
const PUBLIC_KEY: &str = "public key";

#[derive(Clone)]
pub(super) struct TeamLog {
    pub(super) database: Database,
    home: Home,
}

impl TeamLog {
    /// With the folder's sealing key, if it has one.
    pub(super) fn at(url: &DatabaseUrl, home: &Home) -> Result<Self, HomeError> {
        let (database, path) = (Database::new(url)?, home.store_key_file());
        let database = match path.exists() {
            true => database.with_key(read_key(&path).map_err(unusable(&path))?),
            false => database,
        };
        Ok(Self { database, home: home.clone() })
    }

    /// The same for a hub, which makes a key if its folder has none.
    pub(super) fn for_hub(url: &DatabaseUrl, home: &Home) -> Result<Self, HomeError> {
        let path = home.store_key_file();
        if !path.exists() {
            let line = format!("{}\n", SealingKey::generate()?.expose());
            private::create(&path, &line).map_err(unusable(&path))?;
        }
        Self::at(url, home)
    }

    pub(super) fn log(&self) -> Result<Log<'static>, HomeError> {
        Ok(Log::from_store(wait_for(self.database.open())?))
    }

    pub(super) fn import(&self, log: Log<'_>) -> Result<Head, HomeError> {
        Ok(self.database.import(log)?)
    }

    pub(super) fn rechain(
        &self,
        by: Actor,
        progress: impl FnMut(Progress),
    ) -> Result<Rechained, HomeError> {
        Ok(self.database.rechain(by, mint::now(), progress)?)
    }

    /// Whether the hub that gives these counts serves this very log, and not another or a copy.
    pub(super) async fn is_served_by(
        &self,
        counts: impl Future<Output = Result<Counts, HomeError>>,
    ) -> Result<bool, HomeError> {
        let store = self.database.open().await?;
        let (before, Counts { entries, latest_at, .. }) = (store.head().await?, counts.await?);
        let last = store.read(entries.saturating_sub(1), 1).await?.pop();
        Ok(before.seq <= entries && last.map(|last| last.at) == latest_at)
    }

    /// None until a hub has been active.
    pub(super) fn signing_key(&self) -> Result<Option<SigningKey>, HomeError> {
        Ok(wait_for(self.read_signing_key())?)
    }

    async fn read_signing_key(&self) -> Result<Option<SigningKey>, StoreError> {
        signing_key_in(&self.database.open().await?).await
    }

    pub(super) fn public_key(&self) -> Result<Option<PublicKey>, HomeError> {
        let noted = wait_for(async { self.database.open().await?.note(PUBLIC_KEY).await })?;
        Ok(noted.map(|text| PublicKey::from_bytes(&text)).transpose().map_err(StoreError::other)?)
    }

    /// Whether the database's secrets were sealed under another key than this folder's.
    pub(super) async fn has_other_key(&self) -> bool {
        let opened = self.read_signing_key().await;
        opened.is_err_and(|error| error.database_fault() == Some(DatabaseFault::OtherKey))
    }

    /// For a hub that has just become active. The very first gives the team its own key and subscriptions,
    /// so that a log which was moved here is signed as before, and pushes to the same browsers.
    pub(super) async fn secrets(&self, store: &PostgresStore) -> Result<Secrets, HomeError> {
        let key = match signing_key_in(store).await {
            Ok(Some(key)) => Ok(key),
            Ok(None) => {
                let path = self.home.key_file();
                let key = log_key::read_or_create(&path).map_err(unusable(&path))?;
                if let Ok(pushes) = private::read(&self.home.push_file()) {
                    store.keep_sealed(PUSHES, &pushes).await?;
                }
                store.keep_note(PUBLIC_KEY, key.public().to_string().as_bytes()).await?;
                store.keep_sealed(SIGNING_KEY, key.expose().as_bytes()).await?;
                Ok(key)
            }
            Err(error) if error.database_fault() == Some(DatabaseFault::OtherKey) => {
                Err(format!("the hub lacks its team's store.key: {error}"))
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Secrets {
            #[cfg(feature = "push")]
            pushes: Some(Box::new(super::sealed_pushes::SealedPushes {
                store: store.clone(),
                has_teams_key: key.is_ok(),
            })),
            key: Box::new(move || key.clone()),
        })
    }
}

async fn signing_key_in(store: &PostgresStore) -> Result<Option<SigningKey>, StoreError> {
    let text = store.sealed(SIGNING_KEY).await?;
    text.map(|text| SigningKey::from_bytes(&text)).transpose().map_err(StoreError::other)
}

fn read_key(path: &Path) -> io::Result<SealingKey> {
    private::read_token(path)?.expose().parse().map_err(io::Error::other)
}

fn unusable(path: &Path) -> impl FnOnce(io::Error) -> HomeError {
    |source| HomeError::UnusableKey { path: path.into(), source }
}

/// The database's connections run on a thread of their own, so blocking this one stops nothing that they
/// need. Tokio must not ask the call to yield to a scheduler that is waiting for it.
fn wait_for<T>(call: impl Future<Output = T>) -> T {
    futures::executor::block_on(tokio::task::unconstrained(call))
}
