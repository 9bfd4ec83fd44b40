//! The browsers that asked for pushes. They are kept privately and not in the log, because an
//! endpoint and its keys let anyone push to that browser, and a log is exported and never forgets.

use std::io;

use delegator_core::{CredentialId, Need};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    endpoint::ENDPOINT_BYTES_MAX,
    sealing::{BrowserKeys, HubKey},
};
use crate::hub::{keeping::Kept, telling::notice::Notice};

pub(super) const SUBSCRIPTIONS_MAX: usize = 64;

/// How much a push says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum PushDetail {
    /// Only that something needs the owner.
    Nothing,
    /// Which session, and what kind of thing.
    Title,
    /// That, and the start of the agent's own text.
    Summary,
}

/// What an owner has chosen for one browser.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PushChoices {
    pub(super) detail: PushDetail,
    /// The kinds of thing to push.
    #[schemars(length(max = 64))]
    pub(super) needs: Vec<Need>,
}

/// A browser's subscription.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::hub) struct Subscription {
    /// A public https URL.
    #[schemars(length(max = ENDPOINT_BYTES_MAX))]
    pub(super) endpoint: String,
    pub(super) keys: BrowserKeys,
    pub(super) choices: PushChoices,
}

/// What the service worker is sent.
#[derive(Serialize)]
pub(super) struct PushMessage {
    /// The id of the card that it opens, which is random and so says nothing.
    pub(super) card: String,
    pub(super) title: String,
    pub(super) body: String,
}

impl PushChoices {
    pub(super) fn message_for(&self, notice: &Notice) -> Option<PushMessage> {
        let (title, body) = match self.detail {
            PushDetail::Nothing => ("Something needs you", ""),
            PushDetail::Title => (&*notice.title, ""),
            PushDetail::Summary => (&*notice.title, &*notice.summary),
        };
        let message =
            PushMessage { card: notice.id.to_string(), title: title.into(), body: body.into() };
        self.needs.contains(&notice.need).then_some(message)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Subscriber {
    pub(super) login: CredentialId,
    pub(super) subscription: Subscription,
    /// Why the last push to it failed, if it did.
    #[serde(skip)]
    pub(super) failure: Option<String>,
}

/// What is kept.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Subscribers {
    pub(super) key: HubKey,
    pub(super) all: Vec<Subscriber>,
}

impl Subscribers {
    /// None if there have never been any.
    pub(super) async fn load(kept: &dyn Kept) -> io::Result<Option<Self>> {
        Ok(kept.read().await?.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    pub(super) async fn save(&self, kept: &dyn Kept) -> io::Result<()> {
        kept.write(&serde_json::to_string(self)?).await
    }

    pub(super) fn of(&self, login: CredentialId) -> Option<&Subscriber> {
        self.all.iter().find(|subscriber| subscriber.login == login)
    }
}
