//! The hub's client: a [`Link`] over HTTP.

use std::{error::Error, sync::Arc, time::Duration};

use async_trait::async_trait;
use delegator_core::{Channel, Command, Label, Outcome, Query, Request, Token, View, WireVersion};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use super::hubs::Locate;
pub use super::wire::{LinkRequest, PageLink};
use super::{
    hubs::Hubs,
    wire::{self, ErrorBody, Watch},
};
use crate::{
    link::{Link, LinkError, Watched},
    problem::code::Code,
};

const CONNECT_WAIT: Duration = Duration::from_secs(5);
const REPLY_WAIT: Duration = Duration::from_secs(15);
/// Shorter than the hub keeps a silent connection, so that a closed one is not reused.
const POOL_IDLE: Duration = Duration::from_secs(5);

/// Gives this process its TLS, unless the embedding program has chosen one.
#[cfg(feature = "tls")]
pub(crate) fn install_tls() {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A connection to a hub, as one caller. For the user's own hub, the `home` feature makes one.
///
/// ```no_run
/// use std::sync::Arc;
///
/// use delegator_adapters::{Link, client::HubClient};
/// use delegator_core::{Channel, InboxItem, Query, Token};
///
/// # async fn example(token: Token) -> Result<(), Box<dyn std::error::Error>> {
/// let client = HubClient::remote("https://hub.example.com", false, token, Channel::Api)?;
/// let link: Arc<dyn Link> = Arc::new(client);
/// let inbox: Vec<InboxItem> = link.read(Query::Inbox).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct HubClient {
    http: reqwest::Client,
    hubs: Arc<Hubs>,
    token: Token,
    channel: Channel,
}

impl HubClient {
    /// Connects to the hub at this URL. For a team, give up to eight with commas between them: each call
    /// goes to whichever is active.
    ///
    /// # Errors
    ///
    /// If it is no HTTP URL, or would send the token in clear beyond loopback without
    /// `allow_plain_http`.
    pub fn remote(
        url: &str,
        allow_plain_http: bool,
        token: Token,
        channel: Channel,
    ) -> Result<Self, LinkError> {
        Self::new(Hubs::at(url, allow_plain_http)?, token, channel)
    }

    /// Connects to a hub on loopback, wherever it is at each call.
    ///
    /// # Errors
    ///
    /// If no HTTP client can be made.
    pub fn local(hub: Arc<dyn Locate>, token: Token, channel: Channel) -> Result<Self, LinkError> {
        Self::new(Hubs::local(hub), token, channel)
    }

    fn new(hubs: Hubs, token: Token, channel: Channel) -> Result<Self, LinkError> {
        let mut http = reqwest::Client::builder()
            .connect_timeout(CONNECT_WAIT)
            .pool_idle_timeout(POOL_IDLE)
            .redirect(reqwest::redirect::Policy::none());
        if hubs.has_plain {
            // A proxy from the environment would see the token.
            http = http.no_proxy();
        }
        #[cfg(feature = "tls")]
        {
            install_tls();
            if !hubs.has_secure {
                // Loading the system's certificates would take longer than the whole command.
                http = http.tls_certs_only([]);
            }
        }
        Ok(Self {
            http: http.build().map_err(|error| LinkError::Rejected(cause(&error)))?,
            hubs: Arc::new(hubs),
            token,
            channel,
        })
    }

    /// Asks the hub to stop. It needs `owner`, in every project.
    ///
    /// # Errors
    ///
    /// If the hub refuses or is out of reach.
    pub async fn stop_hub(&self) -> Result<(), LinkError> {
        self.post::<serde_json::Value>(wire::STOP, &(), false).await.map(drop)
    }

    /// Asks for a one-time link to the inbox page, which becomes a login with this label and
    /// lifetime. It names the hub's public URL, if there is one, unless `local` is set.
    ///
    /// # Errors
    ///
    /// If the caller lacks `owner`, or the hub is out of reach.
    pub async fn page_link(
        &self,
        label: Label,
        lifetime: Duration,
        local: bool,
    ) -> Result<PageLink, LinkError> {
        self.page_link_for(&LinkRequest { local, ..LinkRequest::new(label, lifetime) }).await
    }

    /// Like [`page_link`](Self::page_link), for a login that may be a person's, or have other scopes.
    ///
    /// # Errors
    ///
    /// As `page_link`; or if the caller is one person, and the login is to be another's.
    pub async fn page_link_for(&self, login: &LinkRequest) -> Result<PageLink, LinkError> {
        self.post(wire::LINKS, login, false).await
    }

    /// Has the hub prove that a question, permission or message is in its log.
    ///
    /// # Errors
    ///
    /// If the caller lacks `audit` in every project, the hub has no key, or it is out of reach.
    #[cfg(feature = "proofs")]
    pub async fn prove(
        &self,
        record: delegator_core::RecordId,
    ) -> Result<delegator_store::proof::Proof, LinkError> {
        let reply = self.post(wire::PROOFS, &wire::ProofRequest { record }, false).await;
        let wire::ProofReply { proof } = reply.map_err(as_reading)?;
        delegator_store::proof::Proof::from_bytes(proof.as_bytes())
            .map_err(|error| LinkError::Rejected(format!("cannot read the hub's proof: {error}")))
    }

    async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &(impl Serialize + Sync),
        waits: bool,
    ) -> Result<T, LinkError> {
        self.exchange(path, body, waits).await?.1
    }

    /// If an older hub cannot read the body, it is sent what `older` gives for its version instead.
    async fn post_or_older<T: DeserializeOwned, B: Serialize + Sync>(
        &self,
        path: &str,
        body: &B,
        waits: bool,
        older: impl FnOnce(WireVersion) -> Option<B>,
    ) -> Result<T, LinkError> {
        let (version, reply) = self.exchange(path, body, waits).await?;
        match matches!(reply, Err(LinkError::Rejected(_))).then(|| older(version)).flatten() {
            Some(older) => self.exchange(path, &older, waits).await?.1,
            None => reply,
        }
    }

    /// The hub's version and its reply, or else why none came.
    async fn exchange<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &(impl Serialize + Sync),
        waits: bool,
    ) -> Result<(WireVersion, Result<T, LinkError>), LinkError> {
        let saves = [wire::COMMANDS, wire::STOP].contains(&path);
        let ask = |base: String| self.exchange_with(base, path, body, waits);
        self.hubs.call(&self.http, !waits, saves, ask).await
    }

    async fn exchange_with<T: DeserializeOwned>(
        &self,
        base: String,
        path: &str,
        body: &(impl Serialize + Sync),
        waits: bool,
    ) -> Result<(WireVersion, Result<T, LinkError>), LinkError> {
        let request = self
            .http
            .post(format!("{}{path}", base.trim_end_matches('/')))
            .bearer_auth(self.token.expose());
        let request = request
            .header(wire::CHANNEL_HEADER, self.channel.as_str())
            .header(wire::VERSION_HEADER, WireVersion::CURRENT.to_string())
            .json(body);
        let lost = |error: reqwest::Error| match cause(&error) {
            why if error.is_builder() => {
                LinkError::Rejected(format!("the token or the request cannot be sent: {why}"))
            }
            why if error.is_connect() => {
                LinkError::Unavailable(format!("cannot reach the hub at {base}: {why}"))
            }
            why => LinkError::Unknown(format!("no reply from the hub at {base}: {why}")),
        };
        let response = request
            .timeout(if waits { wire::HOLD + REPLY_WAIT } else { REPLY_WAIT })
            .send()
            .await
            .map_err(lost)?;
        let status = response.status();
        let spoken = response.headers().get(wire::VERSION_HEADER);
        let version = spoken.and_then(|version| version.to_str().ok()?.parse().ok());
        let version = version.unwrap_or_default();
        let bytes = response.bytes().await.map_err(lost)?;
        let reply = match status {
            StatusCode::OK => serde_json::from_slice(&bytes).map_err(|error| {
                LinkError::Unknown(format!("cannot read the reply from {base}: {error}"))
            }),
            _ => match failure(&base, version, status, &bytes) {
                // Another hub may do better.
                error if error.is_transient() => return Err(error),
                error => Err(error),
            },
        };
        Ok((version, reply))
    }
}

/// What a reply other than 200 means. It says that nothing was saved only where the reply does.
fn failure(hub: &str, version: WireVersion, status: StatusCode, body: &[u8]) -> LinkError {
    let Ok(ErrorBody { error, refusal }) = serde_json::from_slice(body) else {
        // A proxy spoke. Unless it turned the body away, it may have passed the request on.
        let why = format!("{hub} replied {status}");
        return match status {
            StatusCode::PAYLOAD_TOO_LARGE => LinkError::Rejected(why),
            _ => LinkError::Unknown(why),
        };
    };
    match (refusal, status) {
        (Some(refusal), _) => LinkError::Refused(refusal),
        _ if error.is(Code::OutcomeUnknown) => LinkError::Unknown(error.message),
        (_, StatusCode::SERVICE_UNAVAILABLE | StatusCode::REQUEST_TIMEOUT) => {
            LinkError::Unavailable(error.message)
        }
        _ if !status.is_client_error() => LinkError::Unknown(error.message),
        _ if error.is(Code::Malformed) && version < WireVersion::CURRENT => {
            LinkError::Rejected(format!(
                "the hub at {hub} is an older release, and has to be upgraded to read this request: {}",
                error.message
            ))
        }
        _ => LinkError::Rejected(error.message),
    }
}

/// A call that only reads has saved nothing, whatever became of it.
fn as_reading(error: LinkError) -> LinkError {
    match error {
        LinkError::Unknown(why) => LinkError::Unavailable(why),
        other => other,
    }
}

fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}

#[async_trait]
impl Link for HubClient {
    async fn execute(&self, request: Request) -> Result<Outcome, LinkError> {
        // This is part of a bridge's waiting for work, which never starts a hub that was stopped.
        let waits = matches!(request.command, Command::Attest(_));
        let older = |version: WireVersion| {
            let command = version.older_command(&request.command)?;
            Some(Request { id: request.id.clone(), command })
        };
        let mut outcome: serde_json::Value =
            self.post_or_older(wire::COMMANDS, &request, waits, older).await?;
        // A newer hub's view may be beyond this release, and the command is saved all the same.
        if let Some(view) =
            outcome.get_mut("view").filter(|view| View::deserialize(&**view).is_err())
        {
            *view = "done".into();
        }
        Outcome::deserialize(outcome)
            .map_err(|error| LinkError::Unknown(format!("cannot read the hub's reply: {error}")))
    }

    async fn watch(&self, query: Query, known: Option<String>) -> Result<Watched, LinkError> {
        let waits = known.is_some() || query == Query::Work;
        let watch = Watch { query, known, lay_out: false };
        let older = |version: WireVersion| {
            Some(Watch {
                query: version.older_query(&watch.query)?,
                known: watch.known.clone(),
                lay_out: false,
            })
        };
        self.post_or_older(wire::QUERIES, &watch, waits, older).await.map_err(as_reading)
    }

    fn acting_as(&self, token: &Token, channel: Channel) -> Arc<dyn Link> {
        Arc::new(Self { token: token.clone(), channel, ..self.clone() })
    }
}
