//! What the hub's server and client agree on.

use delegator_core::{Label, Person, Query, Refusal, Scopes, Timestamp};
use serde::{Deserialize, Serialize};

use crate::problem::Problem;

pub(crate) const COMMANDS: &str = "/v1/commands";
pub(crate) const QUERIES: &str = "/v1/queries";
#[cfg(feature = "hub")]
pub(crate) const WATCHES: &str = "/v1/watches";
pub(crate) const LINKS: &str = "/v1/links";
#[cfg(feature = "proofs")]
pub(crate) const PROOFS: &str = "/v1/proofs";
/// It replies 200 only while the hub serves. It needs no token, for a load balancer's sake.
pub(crate) const HEALTH: &str = "/health";
pub(crate) const STOP: &str = "/v1/stop";
/// A request's `WireVersion`, and on a reply the hub's own.
pub(crate) const VERSION_HEADER: &str = "delegator-wire";
pub(crate) const CHANNEL_HEADER: &str = "delegator-channel";
/// The longest that the hub holds a query open. A bridge's next query shows that it is still there.
pub(crate) const HOLD: std::time::Duration = std::time::Duration::from_secs(20);

/// A query, and perhaps a wait for its view to change.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Watch {
    /// What to read.
    pub(crate) query: Query,
    /// An earlier reply's fingerprint. The hub then waits up to 20 seconds for another.
    pub(crate) known: Option<String>,
    /// Whether the reply is to have `layouts`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) lay_out: bool,
}

/// The record to prove.
#[cfg(feature = "proofs")]
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ProofRequest {
    /// A question, permission or message.
    pub(crate) record: delegator_core::RecordId,
}

/// A proof.
#[cfg(feature = "proofs")]
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
pub(crate) struct ProofReply {
    /// The text of its file.
    pub(crate) proof: String,
}

/// What the login behind a one-time link will be.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[cfg_attr(not(feature = "client"), allow(unreachable_pub, reason = "the client exports it"))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LinkRequest {
    /// Who holds it, as receipts will say.
    pub label: Label,
    /// How long it lasts. It never outlasts the credential that asks for it.
    pub seconds: u64,
    /// Whether the link names the hub's own address, even if it has a public URL.
    #[serde(default)]
    pub local: bool,
    /// Whose it is. With none, it is the asker's person's, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// What it allows. With none, `owner`, `message` and `wake`.
    #[serde(default, skip_serializing_if = "Scopes::is_empty")]
    pub scopes: Scopes,
}

#[cfg(feature = "client")]
impl LinkRequest {
    /// For an owner's login with this label and lifetime.
    pub fn new(label: Label, lifetime: std::time::Duration) -> Self {
        Self {
            label,
            seconds: lifetime.as_secs(),
            local: false,
            person: None,
            scopes: Scopes::new(),
        }
    }
}

/// A link to the inbox page that signs one browser in.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[cfg_attr(not(feature = "client"), allow(unreachable_pub, reason = "the client exports it"))]
#[non_exhaustive]
pub struct PageLink {
    /// The page's address, with the one-time code in its fragment.
    pub url: String,
    /// When the link stops working, if it has not been used.
    pub expires: Timestamp,
}

/// The body of every reply whose status is not 200.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
pub(crate) struct ErrorBody {
    /// The code, the cause and the next step.
    pub(crate) error: Problem,
    /// The same with its typed details, if it is the rules that refuse.
    #[serde(default, deserialize_with = "known_refusal")]
    pub(crate) refusal: Option<Refusal>,
}

/// A newer hub's refusal may be one that this release does not know. It is still no reason to retry.
fn known_refusal<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<Refusal>, D::Error> {
    Ok(Refusal::deserialize(serde_json::Value::deserialize(json)?).ok())
}

/// Whether a URL's host, without its port, is this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host
            .trim_matches(['[', ']'])
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}
