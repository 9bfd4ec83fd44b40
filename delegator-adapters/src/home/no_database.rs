//! Stands in for `database.rs` in a build without the `postgres` feature, where no [`TeamLog`] can be made.

use delegator_core::{Actor, Counts};
use delegator_store::{DatabaseUrl, Head, Progress, Rechained, audit::Log};

use super::{error::HomeError, folder::Home};

#[derive(Clone)]
pub(super) enum TeamLog {}

impl TeamLog {
    pub(super) fn at(_: &DatabaseUrl, _: &Home) -> Result<Self, HomeError> {
        Err(HomeError::LogIsInDatabase)
    }

    pub(super) fn log(&self) -> Result<Log<'static>, HomeError> {
        match *self {}
    }

    pub(super) fn import(&self, _: Log<'_>) -> Result<Head, HomeError> {
        match *self {}
    }

    pub(super) fn rechain(
        &self,
        _: Actor,
        _: impl FnMut(Progress),
    ) -> Result<Rechained, HomeError> {
        match *self {}
    }

    pub(super) async fn is_served_by(
        &self,
        _: impl Future<Output = Result<Counts, HomeError>>,
    ) -> Result<bool, HomeError> {
        match *self {}
    }

    #[cfg(feature = "proofs")]
    pub(super) fn signing_key(
        &self,
    ) -> Result<Option<delegator_store::proof::SigningKey>, HomeError> {
        match *self {}
    }

    #[cfg(feature = "proofs")]
    pub(super) fn public_key(
        &self,
    ) -> Result<Option<delegator_store::proof::PublicKey>, HomeError> {
        match *self {}
    }
}
