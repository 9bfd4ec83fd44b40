//! Who is calling, and what they may do.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, Id, SessionId},
    model::refusal::{OutsideDevice, Refusal},
    name::{Device, Label, Person, Project},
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
        /// Read the project, and answer or decline its questions.
        Answer = "answer",
        /// Read the project, and allow or deny its permissions.
        Decide = "decide",
        /// Count what is open, and read none of it.
        Metrics = "metrics",
    }
}

impl Scope {
    /// The scopes that a grant can list: the bridge's own, and those of its agent's mail.
    pub const GRANTABLE: [Self; 5] =
        [Self::Bridge, Self::Execute, Self::History, Self::Message, Self::Wake];

    /// The scopes that let a person reply to an agent. Each also lets them read what they reply to.
    pub(crate) const REPLYING: [Self; 3] = [Self::Owner, Self::Answer, Self::Decide];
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

/// An [`Actor`], with the person whose credential it held. It is shown, and never stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NamedActor {
    /// The credential's label, or the host's.
    pub label: Label,
    /// The way that the command came in.
    pub channel: Channel,
    /// The credential; none for the host.
    pub credential: Option<CredentialId>,
    /// Whose credential it is, if it is a person's.
    #[serde(default)]
    pub person: Option<Person>,
}

impl NamedActor {
    pub(crate) fn new(Actor { label, channel, credential }: Actor, person: Option<Person>) -> Self {
        Self { label, channel, credential, person }
    }

    /// The person, or else the label.
    pub fn name(&self) -> &str {
        self.person.as_ref().map_or(self.label.as_str(), Person::as_str)
    }
}

impl fmt::Display for NamedActor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            name if name == self.label.as_str() => write!(f, "{name} ({})", self.channel),
            name => write!(f, "{name} ({}, {})", self.label, self.channel),
        }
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
    /// The person whose it is. Receipts name them.
    #[serde(default)]
    pub person: Option<Person>,
    /// The one device for which it may start or report an agent; none for any.
    #[serde(default)]
    pub device: Option<Device>,
}

impl Credential {
    /// Whose a credential is that this one issues, if it is asked for in that name.
    ///
    /// # Errors
    ///
    /// If this is one person's, and the name is another's. They could otherwise reply in that name.
    pub fn person_of_issue(&self, named: Option<&Person>) -> Result<Option<Person>, Refusal> {
        inherit(self.person.as_ref(), named).map_err(|own| Refusal::InvalidTerms {
            reason: format!("whatever a credential of {own}'s issues is {own}'s too"),
        })
    }

    /// Checks that it may start or report an agent on this device.
    ///
    /// # Errors
    ///
    /// If it is bound to another.
    pub fn require_device(&self, given: &Device) -> Result<(), Refusal> {
        match self.device.clone().filter(|device| device != given) {
            Some(device) => {
                Err(Refusal::OutsideDevice(OutsideDevice { device, given: given.clone() }))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn device_of_issue(
        &self,
        named: Option<&Device>,
    ) -> Result<Option<Device>, Refusal> {
        inherit(self.device.as_ref(), named).map_err(|own| Refusal::InvalidTerms {
            reason: format!("whatever a credential for device {own} issues is for {own} too"),
        })
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.revoked && !self.expired
    }
}

/// The issuer's own value, or else the one that is named. If the two differ, the issuer's is the error.
fn inherit<'a, T: Clone + PartialEq>(
    own: Option<&'a T>,
    named: Option<&T>,
) -> Result<Option<T>, &'a T> {
    match (own, named) {
        (Some(own), Some(named)) if own != named => Err(own),
        _ => Ok(own.or(named).cloned()),
    }
}
