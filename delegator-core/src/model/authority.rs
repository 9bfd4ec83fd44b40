//! Who is calling, and what they may do.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, Id, SessionId},
    name::{Label, Project},
    time::Timestamp,
};

super::words! {
    /// One kind of authority. Scopes do not imply each other (R8).
    Scope, "a scope" {
        /// Register an observed session and report its status.
        Report = "report",
        /// Capture history entries.
        History = "history",
        /// Own a transport: record questions, claim answers, record evidence.
        Bridge = "bridge",
        /// Relay the owner's permission decisions.
        Execute = "execute",
        /// Send and read mail and board notes.
        Message = "message",
        /// Have mail delivered into a session.
        Wake = "wake",
        /// Read and export the log.
        Audit = "audit",
        /// Answer, decide, cancel, reconcile, grant and revoke.
        Owner = "owner",
    }
}

impl Scope {
    /// The scopes that a grant can list: the bridge's own, and those of its agent's mail.
    pub const GRANTABLE: [Self; 5] =
        [Self::Bridge, Self::Execute, Self::History, Self::Message, Self::Wake];
}

/// A set of scopes.
pub type Scopes = BTreeSet<Scope>;

super::words! {
    /// The way that a command came in. Clients name it themselves, so it grants nothing.
    Channel, "a channel" {
        /// A call from a program that embeds the ledger.
        Library = "library",
        /// The `delegator` command.
        Cli = "cli",
        /// The inbox page.
        Page = "page",
        /// Any other client of the hub's API.
        Api = "api",
        /// A bridge.
        Bridge = "bridge",
        /// An agent's MCP tool call.
        Mcp = "mcp",
        /// An agent's hook.
        Hook = "hook",
        /// The hub itself.
        Hub = "hub",
    }
}

/// The secret behind a credential. It has no `Serialize`, and `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    /// Wraps a secret that the caller drew at random or was handed.
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    /// The secret itself, to hand to its holder.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// The hash under which the credential is stored.
    pub fn credential(&self) -> CredentialId {
        CredentialId(Id::derive(&[b"token", self.0.as_bytes()]))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

/// Who is calling. Adapters establish it; the core decides what it may do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub(crate) proof: Proof,
    pub(crate) channel: Channel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Proof {
    Host(Label),
    Bearer(CredentialId),
}

impl Caller {
    /// The program that holds the ledger. It has every scope, in every project.
    pub fn host(label: &str) -> Self {
        Self { proof: Proof::Host(Label::lossy(label)), channel: Channel::Library }
    }

    /// Whoever presents this token.
    pub fn bearer(token: &Token) -> Self {
        Self { proof: Proof::Bearer(token.credential()), channel: Channel::Library }
    }

    /// The same caller, on another channel.
    #[must_use]
    pub fn via(self, channel: Channel) -> Self {
        Self { channel, ..self }
    }
}

/// Who caused an event.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Actor {
    /// The credential's label, or the host's.
    pub label: Label,
    /// The way that the command came in.
    pub channel: Channel,
    /// The credential; none for the host.
    pub credential: Option<CredentialId>,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.label, self.channel)
    }
}

/// What a credential allows, where, and until when.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Terms {
    /// Says who holds it.
    pub label: Label,
    /// What it allows.
    pub scopes: Scopes,
    /// The one project that it works in; none for all.
    pub project: Option<Project>,
    /// The one session that it acts as, if any.
    pub session: Option<SessionId>,
    /// When it stops working, if ever.
    pub expires: Option<Timestamp>,
}

/// An issued credential.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Credential {
    /// The hash of its token.
    pub id: CredentialId,
    /// What it allows.
    pub terms: Terms,
    /// When it was issued.
    pub issued_at: Timestamp,
    /// Whether it has been revoked.
    pub revoked: bool,
    /// The credential that issued it; none for the host.
    #[serde(default)]
    pub issued_by: Option<CredentialId>,
    /// Whether it is a login of the inbox page. Revoking one also ends what it issued and granted.
    #[serde(default)]
    pub login: bool,
    /// Whether it has been closed because its time ran out.
    #[serde(default)]
    pub expired: bool,
}

impl Credential {
    pub(crate) fn is_open(&self) -> bool {
        !self.revoked && !self.expired
    }
}
