//! The route that proves a record. Only the hub has the index that makes that quick.

use std::sync::Arc;

use axum::{Json, extract::State};
use delegator_core::Query;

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

pub(super) async fn prove(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(ProofRequest { record }): Body<ProofRequest>,
) -> Result<Json<ProofReply>, Rejection> {
    // Before the key is touched, so that a stranger learns nothing of it.
    shared.ledger.query(&caller, Query::Audit).await?;
    let file = shared.key_file.as_ref();
    let file =
        file.ok_or_else(|| LinkError::Rejected("this hub has no key to sign with".into()))?;
    let key = log_key::read_or_create(file).map_err(|error| {
        LinkError::Rejected(format!("the hub cannot use its key in {}: {error}", file.display()))
    })?;
    Ok(Json(ProofReply { proof: shared.ledger.prove(&caller, record, &key).await?.to_string() }))
}
