//! Posting to push services (RFC 8030).

use std::{error::Error, sync::OnceLock, time::Duration};

use reqwest::{Client, StatusCode, Url, header, redirect};

use super::{
    endpoint::{self, Barred, PublicOnly},
    sealing::{BadKeys, HubKey},
    subscriptions::{PushMessage, Subscription},
};
use crate::{http::client::install_tls, hub::HubOptions, link::mint};

const REPLY_WAIT: Duration = Duration::from_secs(15);
/// How long a service keeps a push for a browser that is offline.
const KEPT_SECONDS: u32 = 12 * 60 * 60;
/// A service wants to know whose hub pushes. One with no public URL has nothing true to say.
const NO_CONTACT: &str = "mailto:nobody@example.com";

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Barred(#[from] Barred),
    #[error(transparent)]
    BadKeys(#[from] BadKeys),
    #[error("the push service no longer knows that browser")]
    Gone,
    #[error("the push service replied {0}")]
    Refused(StatusCode),
    #[error("the push service is out of reach: {0}")]
    Unreachable(String),
}

/// It leaves the URL out, which is enough for anyone to push to that browser.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
        Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

pub(super) struct Services {
    /// It is made at the first push, since loading the system's certificates would slow the hub's start.
    client: OnceLock<Client>,
    contact: String,
    stand_in: Option<u16>,
}

impl Services {
    pub(super) fn new(options: &HubOptions) -> Self {
        let public = options.public_url.as_deref().filter(|url| url.starts_with("https://"));
        Self {
            client: OnceLock::new(),
            contact: public.unwrap_or(NO_CONTACT).into(),
            stand_in: options.push_stand_in,
        }
    }

    /// The URL and the body of a push, if it may and can be sent.
    pub(super) fn prepare(
        &self,
        to: &Subscription,
        message: Vec<u8>,
    ) -> Result<(Url, Vec<u8>), Failure> {
        Ok((endpoint::check(&to.endpoint, self.stand_in)?, to.keys.seal(message)?))
    }

    pub(super) async fn post(
        &self,
        key: &HubKey,
        to: &Subscription,
        message: &PushMessage,
    ) -> Result<(), Failure> {
        let (url, body) = self.prepare(to, serde_json::json!(message).to_string().into_bytes())?;
        let request = (self.client()?.post(url.clone()))
            .header(header::AUTHORIZATION, key.authorization(&url, &self.contact, mint::now()))
            .header(header::CONTENT_ENCODING, "aes128gcm")
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header("ttl", KEPT_SECONDS)
            .header("urgency", "high");
        match request.body(body).send().await?.status() {
            status if status.is_success() => Ok(()),
            StatusCode::NOT_FOUND | StatusCode::GONE => Err(Failure::Gone),
            status => Err(Failure::Refused(status)),
        }
    }

    fn client(&self) -> Result<&Client, reqwest::Error> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        install_tls();
        // A redirect or a proxy would take the push to an address that nothing here has checked.
        let builder = Client::builder().redirect(redirect::Policy::none()).no_proxy();
        let client = builder.dns_resolver(PublicOnly).timeout(REPLY_WAIT).build()?;
        Ok(self.client.get_or_init(|| client))
    }
}
