//! A start that is asked for from afar. It names a session, and never a program, a folder or an argument.

use delegator_core::{LaunchId, SessionId, SessionName};
use serde::{Deserialize, Serialize};

/// A request to resume a session, or to start another with its settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StartRequest {
    /// A random id, which its identity receipt takes. A retry under the same one starts nothing more.
    pub launch: LaunchId,
    /// The session to resume, or whose settings to take.
    pub session: SessionId,
    /// The new session to start; none to resume that one.
    pub another: Option<Another>,
}

/// What a new session does not take from the earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Another {
    /// Its first message.
    #[cfg_attr(feature = "hub", schemars(length(max = delegator_core::limits::TEXT_BYTES_MAX)))]
    pub prompt: String,
    /// Its name; none to name it after its provider.
    pub name: Option<SessionName>,
}

impl StartRequest {
    /// Resumes this session.
    pub fn resume(launch: LaunchId, session: SessionId) -> Self {
        Self { launch, session, another: None }
    }

    /// Starts a new session with this one's settings.
    pub fn another(launch: LaunchId, session: SessionId, prompt: String) -> Self {
        Self { launch, session, another: Some(Another { prompt, name: None }) }
    }
}
