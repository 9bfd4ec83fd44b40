//! What the terminal's result for a request says.

use delegator_core::{Reach, TerminalReply};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::provider::{
    codex::{answers::Answers, frames::requests::Decision, translate::translation::Replies},
    shared::parse::parse,
};

/// The result of any request but a question. Each kind has only some of these fields.
#[derive(Deserialize)]
struct Decided {
    /// Of a command or a file change.
    decision: Option<Decision>,
    /// Of an MCP server's request.
    action: Option<String>,
    content: Option<Map<String, Value>>,
    /// Of a grant.
    permissions: Option<std::collections::BTreeMap<String, Option<IgnoredAny>>>,
    scope: Option<String>,
}

/// None if it cannot be read.
pub(crate) fn read(replies: &Replies, result: &Value) -> Option<TerminalReply> {
    match replies {
        Replies::Answers { ids } => {
            let answer = parse::<Answers>(result).ok()?.as_typed(ids);
            Some(answer.map_or(TerminalReply::Decline, TerminalReply::Answer))
        }
        Replies::Form(form) => {
            let Decided { action, content, .. } = parse(result).ok()?;
            Some(match action?.as_str() {
                "accept" => TerminalReply::Answer(form.answer_in(&content.unwrap_or_default())),
                _ => TerminalReply::Decline,
            })
        }
        Replies::Decision { denial, .. } if result == denial => decided(false, None),
        Replies::Decision { offer, .. } => match offer.reach_of(result) {
            Some(reach) => decided(true, Some(reach)),
            None => unoffered(parse(result).ok()?),
        },
    }
}

/// The terminal has choices that the inbox does not offer, such as to deny and stop the turn.
fn unoffered(result: Decided) -> Option<TerminalReply> {
    if let Some(permissions) = result.permissions {
        let reach = result.scope.and_then(|scope| scope.parse().ok());
        return decided(permissions.values().any(Option::is_some), reach);
    }
    match result.decision.or(result.action.map(Decision::Named))? {
        Decision::Named(name) => match name.as_str() {
            "accept" => decided(true, None),
            "acceptForSession" => decided(true, Some(Reach::Session)),
            "decline" | "cancel" => decided(false, None),
            _ => None,
        },
        Decision::Amendment { accept_with_execpolicy_amendment: Some(_), .. } => {
            decided(true, Some(Reach::Lasting))
        }
        Decision::Amendment { apply_network_policy_amendment, .. } => {
            let rule = apply_network_policy_amendment?.network_policy_amendment;
            decided(rule.action == "allow", Some(Reach::Lasting))
        }
    }
}

fn decided(allowed: bool, reach: Option<Reach>) -> Option<TerminalReply> {
    Some(if allowed {
        TerminalReply::Allow { reach }
    } else {
        TerminalReply::Deny { reason: None }
    })
}

/// Whether this result also interrupts the turn that asked.
pub(crate) fn stops_turn(result: &Value) -> bool {
    let decision = parse::<Decided>(result).ok().and_then(|result| result.decision);
    matches!(decision, Some(Decision::Named(name)) if name == "cancel")
}
