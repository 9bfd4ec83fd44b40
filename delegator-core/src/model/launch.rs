//! The five conditions for starting a bridge.

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, LaunchId, SessionId},
    limits::GRANT_LIFETIME,
    model::{
        authority::{Scope, Scopes},
        record::Transport,
        refusal::Refusal,
        session::{Process, Profile},
    },
    name::{Device, Project, Provider, SessionName},
    time::Timestamp,
};

super::words! {
    /// Why an executable may be trusted to speak the protocol that its codec expects.
    Compatibility, "a compatibility" {
        /// Delegator's own suite runs against this version.
        Tested = "tested",
        /// It passed `doctor` on this device.
        Checked = "checked",
        /// The owner chose to run it anyway.
        AllowedUntested = "allowed_untested",
        /// None of these. No bridge starts.
        Unknown = "unknown",
    }
}

/// The program that a bridge would run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Executable {
    /// Its absolute path.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub path: String,
    /// The version that it gives.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub version: String,
    /// The SHA-256 of the file, in hex.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub digest: String,
    /// Why it may be trusted.
    pub compatibility: Compatibility,
}

impl Executable {
    /// The first start condition.
    ///
    /// # Errors
    ///
    /// [`Refusal::IncompatibleExecutable`], if nothing vouches for it.
    pub fn check(&self) -> Result<(), Refusal> {
        match self.compatibility {
            Compatibility::Unknown => {
                Err(Refusal::IncompatibleExecutable { version: self.version.clone() })
            }
            Compatibility::Tested | Compatibility::Checked | Compatibility::AllowedUntested => {
                Ok(())
            }
        }
    }
}

/// Where a bridge's settings come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConfigReview {
    /// A file that is the user's own, private and fully understood.
    Private {
        /// Its absolute path.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
        path: String,
        /// The SHA-256 of the file, in hex.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
        digest: String,
    },
    /// The code of the program that embeds the bridge.
    Embedded,
    /// A file that failed review, and why. No bridge starts.
    Failed(String),
}

/// The session that a bridge would continue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Resume {
    /// The session.
    pub session: SessionId,
    /// Whether the owner means to take over one that was only observed (R9).
    pub adopt: bool,
}

/// Everything that a grant is bound to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Identity {
    /// Where the session would run.
    pub profile: Profile,
    /// The name that it asks for. With none, it is named after its provider.
    pub name: Option<SessionName>,
    /// The program.
    pub executable: Executable,
    /// The settings.
    pub config: ConfigReview,
    /// The scopes that it asks for. The grant decides.
    pub scopes: Scopes,
    /// The session to continue, if any.
    pub resume: Option<Resume>,
}

impl Identity {
    /// An agent that the embedding program starts and vouches for itself. It asks for every scope
    /// that a grant can list; change the fields to say more, or to ask for less.
    pub fn embedded(project: Project, provider: Provider, device: Device) -> Self {
        let [path, version, digest, folder] = Default::default();
        Self {
            profile: Profile { project, task: None, provider, device, folder, mode: None },
            name: None,
            executable: Executable {
                path,
                version,
                digest,
                compatibility: Compatibility::AllowedUntested,
            },
            config: ConfigReview::Embedded,
            scopes: Scope::GRANTABLE.into(),
            resume: None,
        }
    }
}

/// One way in which a bridge would run its agent, beyond what its [`Identity`] says. An argument can
/// turn a sandbox off, so the owner is shown these before granting anything (R13).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// The next of the further arguments for the executable.
    Argument(String),
    /// The model.
    Model(String),
    /// The first message.
    Prompt(String),
    /// Turns run in the provider's plan mode.
    Plan,
    /// It stops when the first turn's work is done.
    Once,
}

super::words! {
    /// How far a bridge has come towards starting.
    LaunchStage, "a launch stage" {
        /// It has shown its identity receipt, and waits for a grant.
        Waiting = "waiting",
        /// It has a grant, and waits for the start signal.
        Granted = "granted",
        /// It may begin.
        Started = "started",
        /// It began. The grant is used up.
        Used = "used",
        /// The owner revoked it, or the bridge gave up waiting.
        Revoked = "revoked",
    }
}

/// The owner's leave for one identity receipt to begin one generation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Grant {
    /// What the generation may do.
    pub scopes: Scopes,
    /// When it can no longer be used.
    pub expires: Timestamp,
}

/// An identity receipt, with its grant and start signal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Launch {
    /// Its id.
    pub id: LaunchId,
    /// What would start.
    pub identity: Identity,
    /// The credential that presented it; none for the host.
    pub presenter: Option<CredentialId>,
    /// When it was presented.
    pub created_at: Timestamp,
    /// How far it has come.
    pub stage: LaunchStage,
    /// Its latest grant.
    pub grant: Option<Grant>,
    /// The generation that used it.
    pub transport: Option<Transport>,
    /// How its agent would be run; none if the bridge did not say.
    #[serde(default)]
    pub settings: Option<Vec<Setting>>,
    /// The credential that gave its latest grant; none for the host.
    #[serde(default)]
    pub granted_by: Option<CredentialId>,
    /// The credential that gave the start signal; none for the host.
    #[serde(default)]
    pub started_by: Option<CredentialId>,
    /// The process of the bridge that waits, if it named one.
    #[serde(default)]
    pub process: Option<Process>,
    /// The log position of its settings; 0 if it has none.
    #[serde(default)]
    pub(crate) settings_seq: u64,
}

impl Launch {
    /// Whether it could still begin a generation.
    pub fn is_open(&self) -> bool {
        !matches!(self.stage, LaunchStage::Used | LaunchStage::Revoked)
    }

    pub(crate) fn require_unspent(&self) -> Result<(), Refusal> {
        match self.stage {
            LaunchStage::Used => Err(Refusal::GrantUsed),
            LaunchStage::Revoked => Err(Refusal::GrantRevoked),
            LaunchStage::Waiting | LaunchStage::Granted | LaunchStage::Started => Ok(()),
        }
    }

    pub(crate) fn fresh_grant(&self, now: Timestamp) -> Result<&Grant, Refusal> {
        self.require_unspent()?;
        let grant = self.grant.as_ref().ok_or(Refusal::NoGrant)?;
        // One that was given while the clock ran far ahead would otherwise stay fresh for as long.
        if grant.expires <= now || grant.expires.since(now) > 2 * GRANT_LIFETIME {
            Err(Refusal::GrantExpired { at: grant.expires })
        } else {
            Ok(grant)
        }
    }
}
