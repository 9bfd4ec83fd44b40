//! What a request must pass before a route sees it: its Host, its Origin, and its credential's limit.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use delegator_core::WireVersion;

use super::{
    HubOptions, Shared,
    extract::{self, Speaks},
    rejection::{self, Rejection},
};
use crate::{http::wire, problem::code::Code};

/// Only the hub's own files run, and no string can be made into markup. The page's one policy,
/// `worker`, gives the service worker's address and nothing else.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types worker";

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
    // A load balancer asks by whatever name it has for the hub, and is told nothing private.
    let is_health = request.uri().path() == wire::HEALTH;
    let _busy = (!is_health).then(|| shared.requests.hold());
    let version = Speaks::or_first(request.headers());
    let token = extract::token_in(request.headers());
    let response = if is_health || shared.door.hosts.admit(request.headers()) {
        match token.map(|token| shared.door.limits.admit_request(token.credential())).transpose() {
            Ok(_share) => next.run(request).await,
            Err(too_many) => too_many.into_response(),
        }
    } else {
        let hint = "Use the address in a link from the hub, or make this one the hub's public URL.";
        Rejection::new(
            StatusCode::FORBIDDEN,
            Code::ForeignOrigin,
            "the hub does not answer to this Host or Origin",
            hint,
        )
        .into_response()
    };
    finish(response, version)
}

/// What every reply has.
pub(super) fn finish(response: Response, version: WireVersion) -> Response {
    let mut response = rejection::write_body(response, version);
    if let Ok(own) = WireVersion::CURRENT.to_string().parse() {
        response.headers_mut().insert(wire::VERSION_HEADER, own);
    }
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
