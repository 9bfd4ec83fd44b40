//! The hub's settings, kept in the data folder so that a hub which starts by itself uses them.

use std::{io, net::SocketAddr, time::Duration};

use delegator_adapters::{Problem, hub::HubOptions, os::private};
use serde::{Deserialize, Serialize};

use crate::{Done, app::failed_to, home::Home, output::text};

/// How long a hub that started by itself stays without a request or a bridge.
const IDLE_EXIT: Duration = Duration::from_secs(30 * 60);

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HubSettings {
    pub(crate) listen: Option<SocketAddr>,
    pub(crate) public_url: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) allow_plain_http: bool,
    pub(crate) notify: Option<String>,
}

impl HubSettings {
    /// The file names a command to run, so it has to be private.
    pub(crate) fn load(home: &Home) -> Done<Self> {
        let path = home.hub_settings();
        let settings = match private::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
            Ok(bytes) => private::parse_toml(&bytes),
        };
        settings.map_err(|why| {
            let hint = "Correct it, or forget it with `delegator serve --reset`.";
            Problem::new("invalid_settings", format!("{}: {why}", path.display()), hint)
        })
    }

    pub(crate) fn save(&self, home: &Home) -> Done {
        let text = toml::to_string(self).map_err(io::Error::other);
        text.and_then(|text| private::write(&home.hub_settings(), &text))
            .map_err(failed_to("keep the hub's settings"))
    }

    pub(crate) fn describe(&self) -> String {
        let lines = toml::to_string(self).unwrap_or_default();
        if lines.is_empty() {
            lines
        } else {
            format!("Its kept settings:\n{}", text::quoted(&lines))
        }
    }

    pub(crate) fn options(&self, home: &Home, background: bool) -> HubOptions {
        let mut options = HubOptions::default();
        (options.listen, options.allow_plain_http) = (self.listen, self.allow_plain_http);
        (options.public_url, options.notify) = (self.public_url.clone(), self.notify.clone());
        options.preferred_port =
            std::fs::read_to_string(home.hub_port()).ok().and_then(|port| port.parse().ok());
        // Another device cannot start it again.
        let serves_others = self.listen.is_some() || self.public_url.is_some();
        options.idle_exit = (background && !serves_others).then_some(IDLE_EXIT);
        options
    }
}

/// Lets the next hub take the same port, where open pages and their logins find it.
pub(crate) fn note_port(home: &Home, url: &str) {
    let _ = std::fs::write(home.hub_port(), url.rsplit(':').next().unwrap_or_default());
}
