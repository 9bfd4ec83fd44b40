//! A team's push subscriptions, which its hubs share through their database.

use std::{fmt, io};

use async_trait::async_trait;
use delegator_store::postgres::PostgresStore;

use super::database::PUSHES;
use crate::hub::keeping::Kept;

pub(super) struct SealedPushes {
    pub(super) store: PostgresStore,
    pub(super) has_teams_key: bool,
}

#[async_trait]
impl Kept for SealedPushes {
    async fn read(&self) -> io::Result<Option<Vec<u8>>> {
        // Otherwise it might start a list that the team's other hubs could not read.
        if !self.has_teams_key {
            return Err(io::Error::other("it lacks its team's store.key"));
        }
        self.store.sealed(PUSHES).await.map_err(io::Error::other)
    }

    async fn write(&self, text: &str) -> io::Result<()> {
        self.store.keep_sealed(PUSHES, text.as_bytes()).await.map_err(io::Error::other)
    }
}

impl fmt::Display for SealedPushes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the database's {PUSHES}")
    }
}
