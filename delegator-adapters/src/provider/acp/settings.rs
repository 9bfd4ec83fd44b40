//! Giving a session its mode and its model, and checking that the agent took them.

use serde_json::{Value, json};

use super::frames::responses::{ConfigOption, SessionList, SessionOpened};
use crate::provider::agent::RunSettings;

/// opencode lists no more sessions than this, however many there are.
const LISTED_SESSIONS_MAX: usize = 100;

/// One request that changes a session.
pub(super) enum Setting {
    Mode(String),
    Model(String),
    /// The newer form of both, whose response says what the agent took.
    Option {
        id: String,
        value: String,
    },
}

impl Setting {
    /// Those that a session needs, in order. A new model may reset the mode, so it comes first.
    pub(super) fn needed(run: &RunSettings, opened: &SessionOpened) -> Result<Vec<Self>, String> {
        let model = run.model.as_deref().map(|model| Self::model(model, opened)).transpose()?;
        let mode = match &run.mode {
            Some(mode) => Some(Self::mode(mode, opened)?),
            None => Self::leaving_auto(opened),
        };
        Ok(model.into_iter().chain(mode).collect())
    }

    fn model(model: &str, opened: &SessionOpened) -> Result<Self, String> {
        let older = opened.models.as_ref().map(|_| Self::Model(model.into()));
        let none = "this agent takes no model over ACP; name it in the agent's own arguments";
        Ok(opened
            .option("model")
            .map(|option| Self::option(option, model))
            .or(older)
            .ok_or(none)?)
    }

    fn mode(mode: &str, opened: &SessionOpened) -> Result<Self, String> {
        let (setting, known) = match (opened.mode_ids(), opened.option("mode")) {
            (known, _) if !known.is_empty() => (Self::Mode(mode.into()), known),
            (_, Some(option)) => (Self::option(option, mode), option.values()),
            (_, None) => return Err("this agent has no modes; leave the mode out".into()),
        };
        if known.is_empty() || known.contains(&mode) {
            return Ok(setting);
        }
        Err(format!("the agent has no mode {mode:?}; choose one of: {}", known.join(", ")))
    }

    /// In `auto` a model decides in the owner's place, and Claude's adapter starts in it.
    fn leaving_auto(opened: &SessionOpened) -> Option<Self> {
        let is_auto = opened.modes.as_ref().is_some_and(|modes| modes.current_mode_id == "auto");
        if is_auto && opened.mode_ids().contains(&"default") {
            return Some(Self::Mode("default".into()));
        }
        let option = opened.option("mode").filter(|option| option.current_value == "auto")?;
        let known = option.values();
        (known.is_empty() || known.contains(&"default")).then(|| Self::option(option, "default"))
    }

    fn option(option: &ConfigOption, value: &str) -> Self {
        Self::Option { id: option.id.clone(), value: value.into() }
    }

    /// Its method and parameters.
    pub(super) fn request(&self, session: &str) -> (&'static str, Value) {
        match self {
            Self::Mode(mode) => ("session/set_mode", json!({"sessionId": session, "modeId": mode})),
            Self::Model(model) => {
                ("session/set_model", json!({"sessionId": session, "modelId": model}))
            }
            Self::Option { id, value } => (
                "session/set_config_option",
                json!({"sessionId": session, "configId": id, "value": value}),
            ),
        }
    }

    /// Fails if the options, as the agent now reports them, have another value in its place.
    pub(super) fn check(&self, reported: &SessionOpened) -> Result<(), String> {
        let Self::Option { id, value } = self else { return Ok(()) };
        let option = reported.config_options.iter().flatten().find(|option| option.id == *id);
        match option.and_then(|option| option.current_value.as_str()) {
            // An agent may report a short name such as `opus` in full. opencode takes `MODEL/VARIANT`,
            // and reports the variant in an option of its own.
            Some(taken)
                if !taken.to_lowercase().contains(&value.to_lowercase())
                    && !value.starts_with(&format!("{taken}/")) =>
            {
                Err(format!(
                    "the agent was given the {id} {value:?} and took {taken:?}; name one that it \
                    offers, as it spells it"
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Fails if opencode's list of a folder's sessions shows that this one began in another. opencode
/// would load it all the same, report the new folder, and then never act on an allow.
pub(super) fn check_folder(
    listed: &SessionList,
    session: &str,
    folder: &str,
) -> Result<(), String> {
    let is_whole = listed.next_cursor.is_none() && listed.sessions.len() < LISTED_SESSIONS_MAX;
    let found = listed.sessions.iter().find(|listed| listed.session_id == session);
    if found.map_or(!is_whole, |found| found.cwd == folder) {
        return Ok(());
    }
    Err(format!(
        "opencode has no such session in {folder}, and cannot move one; resume it in the folder \
        where it began, or start a new session"
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Setting;

    #[test]
    fn a_short_name_may_be_reported_in_full() {
        let setting = Setting::Option { id: "model".into(), value: "opus".into() };
        for (taken, is_same) in [("opus[1m]", true), ("claude-opus-5", true), ("sonnet", false)] {
            let option = json!({"id": "model", "name": "Model", "currentValue": taken});
            let reported = serde_json::from_value(json!({"configOptions": [option]})).unwrap();
            assert_eq!(setting.check(&reported).is_ok(), is_same, "{taken}");
        }
    }
}
