//! The owner's token file, which a data folder's hub makes and keeps working.

use std::time::Duration;

use delegator_core::{Caller, Command, Label, Query, Scope, Terms};
use delegator_store::{Ledger, LedgerError};

use super::{
    address::HubAddress,
    error::{HomeError, failed_to},
    folder::Home,
};
use crate::{hub::as_hub, link::mint, os::private};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Replaces the token whenever it is revoked, so the owner is never locked out. It never resolves.
pub(super) async fn keep_working(ledger: &Ledger, home: &Home, hub: &HubAddress) {
    loop {
        // Once the folder is another hub's, so is its token.
        if !hub.is_noted_in(home) || until_it_changes(ledger, home).await.is_err() {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}

async fn until_it_changes(ledger: &Ledger, home: &Home) -> Result<(), HomeError> {
    let owner = ensure(ledger, home).await?;
    let changed = async {
        let view = ledger.query(&owner, Query::Caller).await?;
        ledger.changed(&owner, Query::Caller, &view.fingerprint()).await
    };
    match changed.await {
        Ok(_) | Err(LedgerError::Refused(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Makes sure that the owner's token file holds a working credential with every scope.
pub(super) async fn ensure(ledger: &Ledger, home: &Home) -> Result<Caller, HomeError> {
    if let Ok(token) = home.owner_token() {
        let owner = Caller::bearer(&token);
        match ledger.query(&owner, Query::Caller).await {
            Err(LedgerError::Refused(_)) => {}
            result => return Ok(result.map(|_| owner)?),
        }
    }
    let token = mint::token();
    let terms = Terms {
        label: Label::lossy("owner"),
        scopes: Scope::ALL.iter().copied().collect(),
        project: None,
        session: None,
        expires: None,
    };
    private::write(&home.owner_token_file(), token.expose())
        .map_err(failed_to("save the owner's token"))?;
    ledger
        .execute(&as_hub(), Command::IssueCredential { credential: token.credential(), terms })
        .await?;
    Ok(Caller::bearer(&token))
}
