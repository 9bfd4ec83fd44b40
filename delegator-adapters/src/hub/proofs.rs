//! The route that proves a record. Only the hub has the index that makes that quick.

use std::{path::PathBuf, sync::Arc};

use axum::{Json, extract::State};
use delegator_core::Query;
use delegator_store::proof::SigningKey;

use super::{
    Shared,
    extract::{Bearer, Body},
    rejection::Rejection,
};
use crate::{
    http::wire::{ProofReply, ProofRequest},
    link::LinkError,
    os::log_key,
};

/// Gives the key that signs proofs, or says why it cannot.
pub(crate) type Key = Box<dyn Fn() -> Result<SigningKey, String> + Send + Sync>;

pub(super) fn in_file(file: Option<PathBuf>) -> Key {
    Box::new(move || {
        let file = file.as_ref().ok_or("this hub has no key to sign with")?;
        log_key::read_or_create(file)
            .map_err(|error| format!("the hub cannot use its key in {}: {error}", file.display()))
    })
}

pub(super) async fn prove(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(ProofRequest { record }): Body<ProofRequest>,
) -> Result<Json<ProofReply>, Rejection> {
    // Before the key is touched, so that a stranger learns nothing of it.
    shared.ledger.query(&caller, Query::Audit).await?;
    let key = (shared.key)().map_err(LinkError::Rejected)?;
    Ok(Json(ProofReply { proof: shared.ledger.prove(&caller, record, &key).await?.to_string() }))
}
