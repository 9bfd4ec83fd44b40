//! The bodies of Claude's responses during the handshake.

use serde::Deserialize;

use crate::provider::shared::parse::tolerant_text;

/// Of `initialize`.
#[derive(Deserialize)]
pub(crate) struct Initialized {
    pub(crate) current_permission_mode: String,
}

/// Of `get_settings`. It parses only if the user has chosen a mode.
#[derive(Deserialize)]
pub(crate) struct Settings {
    pub(crate) effective: EffectiveSettings,
}

#[derive(Deserialize)]
pub(crate) struct EffectiveSettings {
    pub(crate) permissions: PermissionSettings,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PermissionSettings {
    pub(crate) default_mode: String,
}

/// Of `get_status`: a table that is meant for a person.
#[derive(Deserialize)]
pub(crate) struct Status {
    pub(crate) sections: Vec<StatusSection>,
}

#[derive(Deserialize)]
pub(crate) struct StatusSection {
    pub(crate) rows: Option<Vec<StatusRow>>,
}

/// Rows about other things may have any shape.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StatusRow {
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) label: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) value: Option<String>,
}
