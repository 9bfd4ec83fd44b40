//! The hub's settings, kept in the data folder so that a hub which starts by itself uses them.

use std::{fmt, io, net::SocketAddr, num::NonZeroUsize};

use delegator_core::Need;
use delegator_store::DatabaseUrl;
use serde::{Deserialize, Serialize};

use super::{error::HomeError, folder::Home};
use crate::os::private;

/// What a data folder's `hub.toml` holds. `Display` gives that file's text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HubSettings {
    /// The address to listen on; none for the last port on loopback, or else a free one.
    pub listen: Option<SocketAddr>,
    /// The address under which a tunnel or TLS proxy offers the hub.
    pub public_url: Option<String>,
    /// Whether those two may carry tokens in clear beyond loopback.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_plain_http: bool,
    /// A shell command to run for each new thing that needs the owner.
    pub notify: Option<String>,
    /// The kinds of thing that it is run for; none for all of them.
    pub notify_on: Option<Vec<Need>>,
    /// Whether an owner may have the hub resume a session that ran on its machine, or start another like it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_start: bool,
    /// For tests: a port on loopback that may be a push endpoint, over plain HTTP.
    pub push_stand_in: Option<u16>,
    /// The database that holds the log; none for the data folder's own store. Its password is never kept.
    pub store: Option<DatabaseUrl>,
    /// How many connections one address may have; none for a quarter of all that the hub can have.
    pub connections_per_client: Option<NonZeroUsize>,
}

impl HubSettings {
    /// The settings that a data folder keeps; the defaults if it keeps none.
    ///
    /// # Errors
    ///
    /// If the file cannot be understood, or is not private. It has to be, as it names a command to run.
    pub fn load(home: &Home) -> Result<Self, HomeError> {
        let path = home.hub_settings();
        let settings = match private::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
            Ok(bytes) => private::parse_toml(&bytes),
        };
        // The next change of any setting would drop it.
        let settings = settings.and_then(|settings: Self| match &settings.store {
            Some(url) if url.has_password() => {
                Err("`store` holds a password, which belongs in PGPASSWORD or ~/.pgpass".into())
            }
            _ => Ok(settings),
        });
        settings.map_err(|reason| HomeError::InvalidSettings { path, reason })
    }

    /// The defaults, with the kept `store`. Without that a hub would go back to the data folder's own log,
    /// in which whatever has been revoked since still works.
    ///
    /// # Errors
    ///
    /// If the file names a database, and cannot be read.
    pub fn reset(home: &Home) -> Result<Self, HomeError> {
        Ok(Self { store: Self::kept_store(home)?, ..Self::default() })
    }

    /// The kept `store`. A fault elsewhere in the file does not keep the folder's own log from being read.
    pub(super) fn kept_store(home: &Home) -> Result<Option<DatabaseUrl>, HomeError> {
        let names_one = || {
            let text = std::fs::read(home.hub_settings()).unwrap_or_default();
            String::from_utf8_lossy(&text).contains("postgres")
        };
        match Self::load(home) {
            Err(_) if !names_one() => Ok(None),
            settings => Ok(settings?.store),
        }
    }
}

impl fmt::Display for HubSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}
