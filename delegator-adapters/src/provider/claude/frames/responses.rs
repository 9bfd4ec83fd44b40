//! The bodies of Claude's responses during the handshake.

use serde::Deserialize;

use crate::provider::shared::parse::{tolerant, tolerant_text};

/// Of `initialize`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Initialized {
    pub(crate) current_permission_mode: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) models: Option<Vec<ListedModel>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedModel {
    /// The name by which it is chosen.
    pub(crate) value: String,
    pub(crate) resolved_model: Option<String>,
}

/// Of `get_settings`: what the session will use, once flags and policies have had their say.
#[derive(Deserialize)]
pub(crate) struct AppliedSettings {
    pub(crate) applied: Applied,
}

#[derive(Deserialize)]
pub(crate) struct Applied {
    pub(crate) model: String,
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
    sections: Vec<StatusSection>,
}

impl Status {
    pub(crate) fn value(&self, label: &str) -> Option<&str> {
        let mut rows = self.sections.iter().filter_map(|section| section.rows.as_ref()).flatten();
        rows.find(|row| row.label.as_deref() == Some(label))?.value.as_deref()
    }
}

#[derive(Deserialize)]
struct StatusSection {
    rows: Option<Vec<StatusRow>>,
}

/// Rows about other things may have any shape.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusRow {
    #[serde(deserialize_with = "tolerant_text")]
    label: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    value: Option<String>,
}
