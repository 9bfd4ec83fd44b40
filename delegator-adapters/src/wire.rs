//! What the hub's server and client agree on.

use delegator_core::{Query, Refusal};
use serde::{Deserialize, Serialize};

use crate::Problem;

pub(crate) const COMMANDS: &str = "/v1/commands";
pub(crate) const QUERIES: &str = "/v1/queries";
pub(crate) const STOP: &str = "/v1/stop";
pub(crate) const CHANNEL_HEADER: &str = "delegator-channel";
/// The longest that the hub holds a query open. A bridge's next query shows that it is still there.
pub(crate) const HOLD: std::time::Duration = std::time::Duration::from_secs(20);

/// A query, and perhaps a wait for its view to change.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Watch {
    /// What to read.
    pub(crate) query: Query,
    /// An earlier reply's fingerprint. The hub then waits up to 20 seconds for another.
    pub(crate) known: Option<String>,
}

/// The body of every reply whose status is not 200.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ErrorBody {
    /// The code, the cause and the next step.
    pub(crate) error: Problem,
    /// The same with its typed details, if it is the rules that refuse.
    pub(crate) refusal: Option<Refusal>,
}

/// Whether a URL's host, without its port, is this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host
            .trim_matches(['[', ']'])
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}
