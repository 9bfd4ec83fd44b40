//! Any other `can_use_tool`: the exact action, and each way to allow it.

use delegator_core::{Action, Ask, FileChange, Reach};
use serde_json::{Value, json};

use crate::provider::shared::{Json, Offer, diff, unshown};

pub(super) fn read(request: &Value) -> Result<(Ask, Offer), String> {
    let name = request["tool_name"].words().ok_or("the request names no tool")?;
    let input = &request["input"];
    let mut reasons = Vec::from_iter(input["description"].words().filter(|_| name == "Bash"));
    reasons.extend(request["decision_reason"].words().map(|reason| without_styles(&reason)));
    let action = match known_action(&name, input) {
        Some((action, shown)) => {
            reasons.extend(unshown(input, shown));
            action
        }
        None => Action::Tool { name, input: input.to_string() },
    };
    let offer = offer(request);
    Ok((offer.ask(action, reasons, true), offer))
}

/// The action of a tool that has a better form than JSON, and the inputs which that form shows.
fn known_action(tool: &str, input: &Value) -> Option<(Action, &'static [&'static str])> {
    let file = |change: &str, old: &str, new: &Value| {
        let (path, diff) = (input["file_path"].words()?, diff(old, new.as_str()?));
        Some(Action::Files(vec![FileChange { path, change: change.into(), diff }]))
    };
    Some(match tool {
        "Bash" => (
            Action::Command { command: input["command"].words()?, folder: None },
            &["command", "description"],
        ),
        "Write" => (file("add or overwrite", "", &input["content"])?, &["file_path", "content"]),
        "Edit" => {
            let change = if input["replace_all"] == true { "update every match" } else { "update" };
            let action = file(change, input["old_string"].as_str()?, &input["new_string"])?;
            (action, &["file_path", "old_string", "new_string", "replace_all"])
        }
        "ExitPlanMode" => (Action::Plan(input["plan"].words()?), &["plan", "planFilePath"]),
        _ => return None,
    })
}

/// Each suggestion is a choice of its own. Taken together they would also change the mode.
fn offer(request: &Value) -> Offer {
    let mut offer = Offer::once(json!({"behavior": "allow"}));
    if request["suppress_always_allow_rule"] == true {
        return offer;
    }
    for suggestion in request["permission_suggestions"].list() {
        let Some(effect) = effect(suggestion) else { continue };
        let mut add = |reach, label: String, update: &Value| {
            offer.add(reach, label, json!({"behavior": "allow", "updatedPermissions": [update]}));
        };
        let mut for_session = suggestion.clone();
        for_session["destination"] = "session".into();
        add(Reach::Session, format!("Allow, and for this session {effect}"), &for_session);
        let file = match suggestion["destination"].text() {
            "localSettings" => ".claude/settings.local.json",
            "projectSettings" => ".claude/settings.json",
            "userSettings" => "your Claude settings",
            _ => continue,
        };
        add(
            Reach::Lasting,
            format!("Allow, and from now on {effect} (saved in {file})"),
            suggestion,
        );
    }
    offer
}

fn effect(suggestion: &Value) -> Option<String> {
    let each = |name: &str, show: fn(&Value) -> String| {
        suggestion[name].list().iter().map(show).collect::<Vec<_>>().join(", ")
    };
    match suggestion["type"].text() {
        "addRules" if suggestion["behavior"] == "allow" => {
            Some(format!("stop asking about {}", each("rules", rule)))
        }
        "addDirectories" => Some(format!("give access to {}", each("directories", Json::plain))),
        "setMode" => Some(format!("use the mode {}", suggestion["mode"].plain())),
        _ => None,
    }
}

fn rule(rule: &Value) -> String {
    let tool = rule["toolName"].text();
    rule["ruleContent"]
        .words()
        .map_or_else(|| tool.to_owned(), |content| format!("{tool}({content})"))
}

/// Claude colours its reasons for a terminal.
fn without_styles(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| {
        let rest = piece
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == ';');
        plain + rest.strip_prefix('m').unwrap_or(piece)
    })
}
