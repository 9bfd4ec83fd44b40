//! Encrypting a push for one browser (RFC 8291), and signing for it as this hub (RFC 8292).

use std::time::Duration;

use base64ct::{Base64UrlUnpadded, Encoding};
use delegator_core::Timestamp;
use p256::{
    PublicKey,
    ecdsa::{Signature, SigningKey, signature::Signer},
};
use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use web_push_native::Auth;

use crate::link::mint;

const SIGNATURE_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// The record size in RFC 8291's example, and where a message's header has it.
const RECORD_SIZE: u32 = 4096;
const RECORD_SIZE_AT: std::ops::Range<usize> = 16..20;

/// A browser's keys, in base64url, as its `PushSubscription` gives them.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BrowserKeys {
    #[schemars(length(max = 128))]
    p256dh: String,
    #[schemars(length(max = 128))]
    auth: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the browser's push keys are not a P-256 point and a 16-byte secret")]
pub(super) struct BadKeys;

impl BrowserKeys {
    pub(super) fn seal(&self, message: Vec<u8>) -> Result<Vec<u8>, BadKeys> {
        let public = PublicKey::from_sec1_bytes(&decode(&self.p256dh)?).map_err(|_| BadKeys)?;
        let auth = <[u8; 16]>::try_from(decode(&self.auth)?).map_err(|_| BadKeys)?;
        let sealed = web_push_native::encrypt(message, &public, &Auth::from(auth));
        let mut sealed = sealed.map_err(|_| BadKeys)?;
        // The crate gives the one record's exact length, where section 4 of the RFC wants a greater one.
        sealed[RECORD_SIZE_AT].copy_from_slice(&RECORD_SIZE.to_be_bytes());
        Ok(sealed)
    }
}

fn decode(text: &str) -> Result<Vec<u8>, BadKeys> {
    Base64UrlUnpadded::decode_vec(text).map_err(|_| BadKeys)
}

/// The key by which push services know this hub. Every subscription is tied to it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct HubKey(SigningKey);

impl HubKey {
    pub(super) fn generate() -> Self {
        // Nearly every 32 bytes are a key.
        loop {
            let bytes = [*mint::id().as_bytes(), *mint::id().as_bytes()].concat();
            if let Ok(key) = SigningKey::from_slice(&bytes) {
                return Self(key);
            }
        }
    }

    /// As a browser takes it, for `applicationServerKey`.
    pub(super) fn public(&self) -> String {
        Base64UrlUnpadded::encode_string(self.0.verifying_key().to_encoded_point(false).as_bytes())
    }

    /// The `Authorization` header of a push. `contact` tells the service whose hub this is.
    pub(super) fn authorization(&self, endpoint: &Url, contact: &str, now: Timestamp) -> String {
        let claims = json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": now.after(SIGNATURE_LIFETIME).millis() / 1000,
            "sub": contact,
        });
        let signed = [json!({ "typ": "JWT", "alg": "ES256" }), claims]
            .map(|part| Base64UrlUnpadded::encode_string(part.to_string().as_bytes()))
            .join(".");
        let signature: Signature = self.0.sign(signed.as_bytes());
        let signature = Base64UrlUnpadded::encode_string(&signature.to_bytes());
        format!("vapid t={signed}.{signature}, k={}", self.public())
    }
}

impl From<HubKey> for String {
    fn from(HubKey(key): HubKey) -> Self {
        Base64UrlUnpadded::encode_string(&key.to_bytes())
    }
}

impl TryFrom<String> for HubKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = decode(&text).ok().and_then(|bytes| SigningKey::from_slice(&bytes).ok());
        key.map(Self).ok_or("the key is no P-256 key")
    }
}
