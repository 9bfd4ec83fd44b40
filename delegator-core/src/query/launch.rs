//! An identity receipt as people and programs are shown it.

use serde::{Deserialize, Serialize};

use crate::{
    id::LaunchId,
    model::{
        launch::{Grant, Identity, Launch, LaunchStage, Setting},
        record::Transport,
        session::Process,
    },
    offer::launch::{LaunchOffer, offers},
    time::Timestamp,
};

/// An identity receipt and its grant. In JSON, its `kind` is `bridge`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(transform = crate::schema::add_bridge_kind))]
#[serde(tag = "kind", rename = "bridge")]
#[non_exhaustive]
pub struct LaunchView {
    /// Its id.
    pub id: LaunchId,
    /// How far it has come.
    pub stage: LaunchStage,
    /// When it was presented.
    pub created_at: Timestamp,
    /// What would start.
    pub identity: Identity,
    /// Its latest grant.
    pub grant: Option<Grant>,
    /// The generation that used it.
    pub transport: Option<Transport>,
    /// How its agent would be run; none if the bridge did not say.
    #[serde(default)]
    pub settings: Option<Settings>,
    /// The process of the bridge that waits, if it named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<Process>,
    /// What its owner can do about it now.
    #[serde(default)]
    pub offers: Vec<LaunchOffer>,
}

/// How a bridge would run its agent, beyond what its identity says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Settings {
    /// Further arguments for the executable. They can override anything else, the sandbox too.
    pub args: Vec<String>,
    /// The model; none for the user's own default.
    pub model: Option<String>,
    /// The first message.
    pub prompt: Option<String>,
    /// Whether turns run in the provider's plan mode.
    pub plan: bool,
    /// Whether it stops when the first turn's work is done.
    pub once: bool,
}

impl LaunchView {
    pub(crate) fn new(launch: &Launch, now: Timestamp) -> Self {
        let Launch { id, stage, created_at, identity, grant, transport, process, .. } =
            launch.clone();
        let settings = launch.settings.as_deref().map(Settings::gather);
        let offers = offers(launch, now);
        Self { id, stage, created_at, identity, grant, transport, settings, process, offers }
    }
}

impl Settings {
    fn gather(given: &[Setting]) -> Self {
        let mut settings = Self::default();
        for setting in given.iter().cloned() {
            match setting {
                Setting::Argument(argument) => settings.args.push(argument),
                Setting::Model(model) => settings.model = Some(model),
                Setting::Prompt(prompt) => settings.prompt = Some(prompt),
                Setting::Plan => settings.plan = true,
                Setting::Once => settings.once = true,
            }
        }
        settings
    }
}
