//! What a request must pass before a route sees it: its Host, its Origin, its token and its size.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{FromRequest, FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header, request::Parts, uri::Authority,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use delegator_core::{Caller, Channel, Query, Refusal, Token};
use serde::de::DeserializeOwned;

use super::{HubOptions, Shared};
use crate::{
    LinkError, Problem,
    wire::{self, ErrorBody},
};

/// Room for the largest request that the rules take, however it is escaped.
const BODY_BYTES_MAX: usize = 8 * 1024 * 1024;
const BODY_WAIT: Duration = Duration::from_secs(10);
/// A body that may be longer than this waits its turn, which bounds the memory that bodies take.
const SMALL_BODY_BYTES_MAX: usize = 128 * 1024;
pub(super) const LARGE_BODIES_MAX: usize = 8;
/// Only the hub's own files run, and no string can be made into markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// The names that the hub answers to. Any other could be a page that rebound its own name to it.
pub(super) struct Hosts {
    public: Option<Uri>,
    /// Whether it listens beyond loopback. An address, unlike a name, cannot be rebound.
    any_address: bool,
}

impl Hosts {
    pub(super) fn new(options: &HubOptions) -> Result<Self, String> {
        let any_address = options.listen.is_some_and(|listen| !listen.ip().is_loopback());
        let parse = |url: &String| {
            let is_origin = |uri: &Uri| {
                matches!(uri.scheme_str(), Some("http" | "https"))
                    && uri.path() == "/"
                    && uri.query().is_none()
            };
            url.parse().ok().filter(is_origin).ok_or(format!(
                "the public URL {url} must be like https://hub.example.com, with no path"
            ))
        };
        let public = options.public_url.as_ref().map(parse).transpose()?;
        let is_exposed = |uri: &Uri| {
            uri.scheme_str() == Some("http") && !uri.host().is_some_and(wire::is_loopback)
        };
        if !options.allow_plain_http && (any_address || public.as_ref().is_some_and(is_exposed)) {
            return Err("that would carry tokens in clear beyond loopback; use a tunnel or TLS proxy, or allow plain HTTP explicitly".into());
        }
        Ok(Self { public, any_address })
    }

    fn admit(&self, headers: &HeaderMap) -> bool {
        let text =
            |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let Some(host) = text(header::HOST).and_then(|host| host.parse::<Authority>().ok()) else {
            return false;
        };
        let is_address = host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_public = self
            .public
            .as_ref()
            .and_then(Uri::host)
            .is_some_and(|public| public.eq_ignore_ascii_case(host.host()));
        let is_direct = wire::is_loopback(host.host()) || (self.any_address && is_address);
        let is_own_origin = |origin: &str| {
            let is_public_origin =
                |public: &Uri| origin.parse().is_ok_and(|origin| is_same_origin(&origin, public));
            self.public.as_ref().is_some_and(is_public_origin)
                || (is_direct && origin == format!("http://{host}"))
        };
        (is_direct || is_public) && text(header::ORIGIN).is_none_or(is_own_origin)
    }
}

/// Browsers leave a scheme's usual port out.
fn is_same_origin(one: &Uri, other: &Uri) -> bool {
    let parts = |uri: &Uri| {
        let usual = if uri.scheme_str() == Some("https") { 443 } else { 80 };
        (
            uri.scheme().cloned(),
            uri.host().map(str::to_ascii_lowercase),
            uri.port_u16().unwrap_or(usual),
        )
    };
    parts(one) == parts(other)
}

pub(super) async fn admit(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let _busy = shared.requests.hold();
    let mut response = if shared.hosts.admit(request.headers()) {
        next.run(request).await
    } else {
        let hint =
            "Use the address from `delegator open`, or name this one with `serve --public-url`.";
        Rejection::new(
            StatusCode::FORBIDDEN,
            "foreign_origin",
            "the hub does not answer to this Host or Origin",
            hint,
        )
        .into_response()
    };
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A reply whose status is not 200.
pub(super) struct Rejection(StatusCode, Box<ErrorBody>);

impl Rejection {
    pub(super) fn new(status: StatusCode, code: &str, message: impl ToString, hint: &str) -> Self {
        Self(
            status,
            Box::new(ErrorBody { error: Problem::new(code, message, hint), refusal: None }),
        )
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
        Self(status, Box::new(ErrorBody { error: error.into(), refusal }))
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
        | NotOwningChannel
        | HostOnly => StatusCode::FORBIDDEN,
        UnknownId { .. } | UnknownSession { .. } => StatusCode::NOT_FOUND,
        _ => StatusCode::CONFLICT,
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

/// A caller whose token was once issued here. What it may do is for the core to decide.
pub(super) struct Bearer(pub(super) Caller);

impl FromRequestParts<Arc<Shared>> for Bearer {
    type Rejection = Rejection;

    async fn from_request_parts(
        parts: &mut Parts,
        shared: &Arc<Shared>,
    ) -> Result<Self, Rejection> {
        let text =
            |name| parts.headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
        let token = text("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = Token::new(token.ok_or(Refusal::UnknownCredential)?.1.trim());
        let channel = text(wire::CHANNEL_HEADER)
            .and_then(|name| name.parse().ok())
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
                "too_large",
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
                "stalled",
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
        let malformed = |error| {
            Rejection::new(
                StatusCode::BAD_REQUEST,
                "malformed",
                error,
                "Nothing was saved. The hub's /v1/openapi.json describes each body.",
            )
        };
        serde_json::from_slice(&bytes.map_err(|_| too_large())?).map(Self).map_err(malformed)
    }
}
