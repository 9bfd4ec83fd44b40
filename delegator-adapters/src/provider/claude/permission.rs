//! Any other `can_use_tool`: the exact action, and each way to allow it.

use delegator_core::{Action, Ask, FileChange, Reach};
use serde_json::{Map, Value, json};

use super::frames::{
    requests::{Change, Rule, Suggestion, ToolRequest},
    tools::KnownTool,
};
use crate::provider::shared::{
    choices::{NativeChoices, unshown},
    diff::diff,
    parse::{Verbatim, parse_named},
};

pub(super) fn read(request: ToolRequest) -> Result<(Ask, NativeChoices), String> {
    let name = request.tool_name;
    if name.is_empty() {
        return Err("the request names no tool".into());
    }
    let input = Value::Object(request.input);
    let known = parse_named(&name, &input).ok().flatten();
    let mut reasons = Vec::new();
    if let Some(KnownTool::Bash { description, .. }) = &known {
        reasons.extend(description.clone());
    }
    reasons.extend(request.decision_reason.as_deref().map(without_styles));
    let action = match known.and_then(known_action) {
        Some((action, rest)) => {
            reasons.extend(unshown(&rest));
            action
        }
        None => Action::Tool { name, input: input.to_string() },
    };
    let is_suppressed = request.suppress_always_allow_rule == Some(true);
    let offer =
        offer(request.permission_suggestions.filter(|_| !is_suppressed).unwrap_or_default());
    Ok((offer.ask(action, reasons, true), offer))
}

/// A known tool's action, and the inputs that it leaves out. None if it would show nothing.
fn known_action(tool: KnownTool) -> Option<(Action, Map<String, Value>)> {
    let file = |path, change: &str, diff| {
        Action::Files(vec![FileChange { path, change: change.into(), diff }])
    };
    match tool {
        KnownTool::Bash { command, rest, .. } if !command.is_empty() => {
            Some((Action::Command { command, folder: None }, rest))
        }
        KnownTool::Write { file_path, content, rest } if !file_path.is_empty() => {
            Some((file(file_path, "add or overwrite", diff("", &content)), rest))
        }
        KnownTool::Edit { file_path, old_string, new_string, replace_all, rest }
            if !file_path.is_empty() =>
        {
            let change = if replace_all == Some(true) { "update every match" } else { "update" };
            Some((file(file_path, change, diff(&old_string, &new_string)), rest))
        }
        KnownTool::ExitPlanMode { plan, rest, .. } if !plan.is_empty() => {
            Some((Action::Plan(plan), rest))
        }
        _ => None,
    }
}

/// Each suggestion is a choice of its own. Taken together they would also change the mode.
fn offer(suggestions: Vec<Verbatim<Suggestion>>) -> NativeChoices {
    let mut offer = NativeChoices::once(json!({"behavior": "allow"}));
    for Verbatim { parsed: suggestion, json } in suggestions {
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
        add(Reach::Lasting, format!("Allow, and from now on {effect} (saved in {file})"), &json);
    }
    offer
}

fn effect(change: &Change) -> Option<String> {
    match change {
        Change::AddRules { behavior, rules } if behavior == "allow" => {
            let rules: Vec<_> = rules.iter().map(rule).collect();
            Some(format!("stop asking about {}", rules.join(", ")))
        }
        Change::AddDirectories { directories } => {
            Some(format!("give access to {}", directories.join(", ")))
        }
        Change::SetMode { mode } => Some(format!("use the mode {mode}")),
        Change::AddRules { .. } | Change::Other => None,
    }
}

fn rule(Rule { tool_name, rule_content }: &Rule) -> String {
    match rule_content {
        Some(content) => format!("{tool_name}({content})"),
        None => tool_name.clone(),
    }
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
