//! What a route takes from a request: its caller, its wire version and its body.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use delegator_core::{Caller, Channel, Query, Refusal, Token, WireVersion};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Shared, rejection::Rejection};
use crate::{http::wire, link::LinkError, problem::code::Code};

/// Room for the largest request that the rules take, however it is escaped.
const BODY_BYTES_MAX: usize = 8 * 1024 * 1024;
const BODY_WAIT: Duration = Duration::from_secs(10);
/// A body that may be longer than this waits its turn, which bounds the memory that bodies take.
const SMALL_BODY_BYTES_MAX: usize = 128 * 1024;
pub(super) const LARGE_BODIES_MAX: usize = 8;
/// The wire version that a client speaks. A newer one than the hub's gets all that the hub has.
#[derive(Clone, Copy)]
pub(super) struct Speaks(pub(super) WireVersion);

impl Speaks {
    /// For the reply to a request that may have named none that can be read.
    pub(super) fn or_first(headers: &HeaderMap) -> WireVersion {
        Self::of(headers).map_or(WireVersion::FIRST, |speaks| speaks.0)
    }

    pub(super) fn of(headers: &HeaderMap) -> Result<Self, Rejection> {
        let Some(named) = headers.get(wire::VERSION_HEADER) else {
            return Ok(Self(WireVersion::FIRST));
        };
        named.to_str().unwrap_or_default().parse().map(Self).map_err(|invalid| {
            let hint = format!("Nothing was saved. Correct the {} header.", wire::VERSION_HEADER);
            Rejection::new(StatusCode::BAD_REQUEST, Code::Malformed, invalid, &hint)
        })
    }
}

impl FromRequestParts<Arc<Shared>> for Speaks {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Shared>) -> Result<Self, Rejection> {
        Self::of(&parts.headers)
    }
}

pub(super) fn token_in(headers: &HeaderMap) -> Option<Token> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Token::new(token.trim()))
}

/// A caller whose token was once issued here. What it may do is for the core to decide.
pub(super) struct Bearer(pub(super) Caller);

impl FromRequestParts<Arc<Shared>> for Bearer {
    type Rejection = Rejection;

    async fn from_request_parts(
        parts: &mut Parts,
        shared: &Arc<Shared>,
    ) -> Result<Self, Rejection> {
        let token = token_in(&parts.headers).ok_or(Refusal::UnknownCredential)?;
        let channel = (parts.headers.get(wire::CHANNEL_HEADER))
            .and_then(|name| name.to_str().ok()?.parse().ok())
            .filter(|channel| ![Channel::Hub, Channel::Library].contains(channel));
        let caller = Caller::bearer(&token).via(channel.unwrap_or(Channel::Api));
        // Before the body is read, so that a stranger cannot make the hub hold one.
        match shared.ledger.query(&caller, Query::Caller).await.map_err(LinkError::from) {
            // A fenced bridge's token is revoked, and still gives evidence.
            Ok(_) | Err(LinkError::Refused(Refusal::CredentialRevoked)) => Ok(Self(caller)),
            Err(error) => Err(error.into()),
        }
    }
}

/// A JSON body of at most `LIMIT` bytes, which arrived in good time.
pub(super) struct Body<T, const LIMIT: usize = BODY_BYTES_MAX>(pub(super) T);

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest<Arc<Shared>> for Body<T, LIMIT> {
    type Rejection = Rejection;

    async fn from_request(request: Request, shared: &Arc<Shared>) -> Result<Self, Rejection> {
        let too_large = || {
            Rejection::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                Code::TooLarge,
                format!("the body is over {LIMIT} bytes"),
                "Nothing was saved. Send less.",
            )
        };
        let declared = request
            .headers()
            .get(header::CONTENT_LENGTH)
            .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        if declared.is_some_and(|declared| declared > LIMIT as u64) {
            return Err(too_large());
        }
        let stalled = |_| {
            Rejection::new(
                StatusCode::REQUEST_TIMEOUT,
                Code::Stalled,
                "the body did not arrive in time",
                "Nothing was saved. Send it again.",
            )
        };
        let read = async {
            let is_large = declared.unwrap_or(LIMIT as u64) > SMALL_BODY_BYTES_MAX as u64;
            let _turn = if is_large { shared.large_bodies.acquire().await.ok() } else { None };
            axum::body::to_bytes(request.into_body(), LIMIT).await
        };
        let bytes = tokio::time::timeout(BODY_WAIT, read).await.map_err(stalled)?;
        let malformed = |error: serde_json::Error| {
            Rejection::new(
                StatusCode::BAD_REQUEST,
                Code::Malformed,
                error,
                "Nothing was saved. The hub's /v1/openapi.json describes each body.",
            )
        };
        let mut body =
            serde_json::from_slice(&bytes.map_err(|_| too_large())?).map_err(malformed)?;
        write_whole_numbers_as_integers(&mut body);
        let parsed = serde_path_to_error::deserialize(body);
        parsed.map(Self).map_err(|error| malformed(serde::de::Error::custom(error)))
    }
}

/// To JSON Schema, and in some languages' JSON, `3.0` is the integer 3. Serde takes only `3`.
fn write_whole_numbers_as_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(write_whole_numbers_as_integers),
        Value::Object(fields) => fields.values_mut().for_each(write_whole_numbers_as_integers),
        Value::Number(number) if number.is_f64() => {
            let is_whole =
                |float: &f64| float.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(float);
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as u64).into();
            }
        }
        _ => {}
    }
}
