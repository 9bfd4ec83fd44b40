//! Replies whose status is not 200.

use std::sync::Arc;

use axum::{
    Extension, Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use delegator_core::{Refusal, WireVersion};

use crate::{
    http::wire::ErrorBody,
    link::LinkError,
    problem::{Problem, code::Code},
};

/// A reply whose status is not 200.
#[derive(Clone)]
pub(super) struct Rejection(StatusCode, Arc<ErrorBody>);

impl Rejection {
    pub(super) fn new(status: StatusCode, code: Code, message: impl ToString, hint: &str) -> Self {
        Self(status, Arc::new(ErrorBody { error: Problem::of(code, message, hint), refusal: None }))
    }

    /// For a problem that another process has put into words.
    pub(super) fn of(error: Problem) -> Self {
        let status = match error.is(Code::OutcomeUnknown) {
            true => StatusCode::INTERNAL_SERVER_ERROR,
            false => StatusCode::CONFLICT,
        };
        Self(status, Arc::new(ErrorBody { error, refusal: None }))
    }
}

impl<E: Into<LinkError>> From<E> for Rejection {
    fn from(error: E) -> Self {
        let error = error.into();
        let (status, refusal) = match &error {
            LinkError::Refused(refusal) => (status_of(refusal), Some(refusal.clone())),
            LinkError::Rejected(_) => (StatusCode::BAD_REQUEST, None),
            LinkError::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, None),
            LinkError::Unknown(_) => (StatusCode::INTERNAL_SERVER_ERROR, None),
        };
        Self(status, Arc::new(ErrorBody { error: error.into(), refusal }))
    }
}

fn status_of(refusal: &Refusal) -> StatusCode {
    use Refusal::*;
    match refusal {
        UnknownCredential | CredentialRevoked | CredentialExpired { .. } => {
            StatusCode::UNAUTHORIZED
        }
        MissingScope { .. }
        | OutsideProject { .. }
        | OutsideSession
        | OutsideDevice(_)
        | NotOwningChannel
        | HostOnly => StatusCode::FORBIDDEN,
        UnknownId { .. } | UnknownSession { .. } => StatusCode::NOT_FOUND,
        _ => StatusCode::CONFLICT,
    }
}

/// It has no body until [`write_body`], which is where the client's wire version is known.
impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.0, Extension(self.1)).into_response()
    }
}

/// Gives a rejection its body, with typed details only if the client has them.
pub(super) fn write_body(response: Response, version: WireVersion) -> Response {
    let Some(body) = response.extensions().get::<Arc<ErrorBody>>() else { return response };
    let refusal = body.refusal.clone().filter(|refusal| version.has(refusal));
    (response.status(), Json(ErrorBody { error: body.error.clone(), refusal })).into_response()
}
