//! What the built-in codecs have in common.

// Each provider uses its own share of these.
#![cfg_attr(
    not(all(feature = "acp", feature = "claude", feature = "codex")),
    allow(dead_code, unused_imports)
)]

mod diff;
mod form;
mod frame;
mod json;
mod offer;
mod outbox;
mod recent;
mod rows;
pub(super) mod rpc;

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, Fact, Source};

pub(super) use self::{
    diff::diff,
    form::Form,
    frame::parse_frame,
    json::Json,
    offer::{Offer, unshown},
    outbox::{Activity, Outbox},
    recent::Recent,
    rows::{read_rows, scan_rows},
};
use super::{AgentError, Undeliverable};

/// The name under which agents know Delegator's MCP server, and Delegator as their client.
pub(super) const CLIENT_NAME: &str = "delegator";
/// Requests, or messages, that a codec follows at once. More are refused.
pub(super) const OPEN_MAX: usize = 1024;
/// Why a request over [`OPEN_MAX`] is refused.
pub(super) const TOO_MANY: &str = "too many requests are open at once";
/// Agents retry a rejected key for minutes. The first rejection may only be a token to refresh.
pub(super) const REJECTIONS_MAX: u64 = 2;

pub(super) fn gone() -> Undeliverable {
    Undeliverable("the agent no longer waits for this reply".into())
}

pub(super) fn wrong_kind() -> Undeliverable {
    Undeliverable("this kind of reply does not fit the agent's request".into())
}

pub(super) fn not_now() -> Undeliverable {
    Undeliverable("the agent takes no message now".into())
}

/// What a provider's history showed, or else why it showed nothing.
pub(super) fn from_history(found: Result<Vec<Evidence>, String>) -> Vec<Evidence> {
    let found = found.unwrap_or_else(|why| vec![Evidence::direct(Fact::Inconclusive, why)]);
    found.into_iter().map(|evidence| evidence.seen_in(Source::History)).collect()
}

/// The absolute path of an executable, given its path or its name on `PATH`.
pub(super) fn find_executable(name: &Path, remedy: &str) -> Result<PathBuf, AgentError> {
    which::which(name).ok().and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        AgentError::NotFound { name: name.display().to_string(), remedy: remedy.into() }
    })
}

/// The entries of a folder; none if it cannot be read.
pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
