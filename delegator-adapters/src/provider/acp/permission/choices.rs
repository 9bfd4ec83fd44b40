//! A request's options as the ways to allow it, and the way to deny it.

use delegator_core::{Action, Reach};
use serde_json::{Value, json};

use crate::provider::{
    acp::{dialect::Dialect, frames::requests::PermissionOption},
    shared::choices::NativeChoices,
};

/// The results that a permission request takes.
pub(crate) struct Decisions {
    pub(crate) offer: NativeChoices,
    pub(crate) denial: Value,
}

impl Decisions {
    pub(super) fn new(
        options: &[PermissionOption],
        action: &Action,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let mut offer = NativeChoices::default();
        for option in options {
            let name = option.name.as_ref().unwrap_or(&option.option_id);
            match option.kind.as_str() {
                "allow_once" => offer.add(Reach::Once, name, selected(option)),
                "allow_always" => {
                    let reach = reach_of_always(name, dialect);
                    let label = format!("{name} ({})", breadth(action, reach, dialect));
                    offer.add(reach, label, selected(option));
                }
                _ => {}
            }
        }
        if offer.is_empty() {
            return Err("the request offers no way to allow it".into());
        }
        let rejection = options.iter().find(|option| option.kind == "reject_once");
        Ok(Self { offer, denial: rejection.map_or_else(cancelled, selected) })
    }
}

/// The protocol does not say how long "always" lasts, so it is lasting unless the agent's own words
/// shorten it. Those end the name, whose middle may quote the model. opencode saves no such rule.
fn reach_of_always(name: &str, dialect: Dialect) -> Reach {
    let says_session = name.trim_end_matches(['.', ')']).ends_with("this session");
    if says_session || dialect == Dialect::Opencode { Reach::Session } else { Reach::Lasting }
}

/// What else an "always" choice lets through.
fn breadth(action: &Action, reach: Reach, dialect: Dialect) -> &'static str {
    match (action, reach, dialect) {
        (Action::Files(_), Reach::Session, Dialect::Gemini | Dialect::Opencode) => {
            "later edits, of other files too, go unasked"
        }
        _ => "later actions may go unasked",
    }
}

fn selected(option: &PermissionOption) -> Value {
    json!({"outcome": {"outcome": "selected", "optionId": option.option_id}})
}

pub(crate) fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}
