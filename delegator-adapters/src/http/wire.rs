//! What the hub's server and client agree on.

use delegator_core::{Label, Query, Refusal, Timestamp};
use serde::{Deserialize, Serialize};

use crate::problem::Problem;

pub(crate) const COMMANDS: &str = "/v1/commands";
pub(crate) const QUERIES: &str = "/v1/queries";
pub(crate) const LINKS: &str = "/v1/links";
#[cfg(feature = "proofs")]
pub(crate) const PROOFS: &str = "/v1/proofs";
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
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkRequest {
    /// Who holds it, as receipts will say.
    pub(crate) label: Label,
    /// How long it lasts. It never outlasts the credential that asks for it.
    pub(crate) seconds: u64,
    /// Whether the link names the hub's own address, even if it has a public URL.
    #[serde(default)]
    pub(crate) local: bool,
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
