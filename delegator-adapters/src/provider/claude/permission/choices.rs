//! The ways to allow a call, each in words that say how far it reaches.

use delegator_core::Reach;
use serde_json::{Value, json};

use crate::provider::{
    claude::frames::requests::{Change, ToolRequest},
    shared::{choices::NativeChoices, parse::Verbatim},
};

/// Each of Claude's suggestions is a choice of its own. Taken together they would also change the
/// mode.
pub(super) fn offer(request: &ToolRequest, is_network: bool) -> NativeChoices {
    let allow = json!({"behavior": "allow"});
    let mut offer = NativeChoices::default();
    // The sandbox remembers a host that was allowed, so there is no way to allow one just once.
    if is_network {
        offer.add(Reach::Session, "Allow this host for this session", allow);
    } else {
        offer = NativeChoices::once(allow);
    }
    // With the second of these, Claude drops any change that comes with the allow.
    if [request.suppress_always_allow_rule, request.auto_mode_unchecked].contains(&Some(true)) {
        return offer;
    }
    for Verbatim { parsed: suggestion, json } in request.permission_suggestions.iter().flatten() {
        let Some(effect) = effect(&suggestion.change) else { continue };
        let mut add = |reach, label: String, update: &Value| {
            offer.add(reach, label, json!({"behavior": "allow", "updatedPermissions": [update]}));
        };
        let mut for_session = json.clone();
        for_session["destination"] = "session".into();
        add(Reach::Session, format!("Allow, and for this session {effect}"), &for_session);
        let file = match suggestion.destination.as_deref() {
            Some("localSettings") => ".claude/settings.local.json",
            Some("projectSettings") => ".claude/settings.json",
            Some("userSettings") => "your Claude settings",
            _ => continue,
        };
        add(Reach::Lasting, format!("Allow, and from now on {effect} (saved in {file})"), json);
    }
    offer
}

fn effect(change: &Change) -> Option<String> {
    match change {
        Change::AddRules { behavior, rules } if behavior == "allow" => {
            let rules = rules.iter().map(|one| rule(&one.tool_name, one.rule_content.as_deref()));
            Some(format!("stop asking about {}", rules.collect::<Vec<_>>().join(", ")))
        }
        Change::AddDirectories { directories } => {
            Some(format!("give access to {}", directories.join(", ")))
        }
        Change::SetMode { mode } if mode == "acceptEdits" => Some(
            "stop asking about edits, and file commands such as rm, in its working folders \
             (the mode acceptEdits)"
                .into(),
        ),
        Change::SetMode { mode } => Some(format!("use the mode {mode}")),
        Change::AddRules { .. } | Change::Other => None,
    }
}

/// As Claude's settings spell it, except that a rule for a whole tool says so.
pub(super) fn rule(tool: &str, content: Option<&str>) -> String {
    match content {
        Some(content) => format!("{tool}({content})"),
        None => format!("{tool} with any input"),
    }
}
