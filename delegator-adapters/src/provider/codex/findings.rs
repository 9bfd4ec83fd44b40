//! What an echo or a finished item shows. The stream and the rollout hold the same records.

use delegator_core::{Answer, Evidence, Fact};
use serde_json::Value;

use crate::provider::shared::Json;

/// How the item of a command, file change or MCP call ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemEnd {
    Ran,
    Declined,
    /// It failed in a way that does not show whether it started.
    Unclear,
}

impl ItemEnd {
    pub(super) fn of(item: &Value) -> Self {
        let status = item["status"].text();
        let has = |name: &str| !item[name].is_null();
        if status == "declined" || item["error"]["message"] == "user rejected MCP tool call" {
            Self::Declined
        } else if status == "completed" || has("exitCode") || has("exit_code") || has("result") {
            Self::Ran
        } else {
            Self::Unclear
        }
    }
}

fn parse(output: &Value) -> Value {
    serde_json::from_str(output.text()).unwrap_or_default()
}

/// Whether a call's output is the result that was sent. `cited` names where it was seen.
pub(super) fn answer_echo(sent: &Value, output: &Value, cited: &str) -> Evidence {
    let echo = parse(output);
    if echo["answers"] == sent["answers"] {
        Evidence::direct(Fact::Accepted, format!("{cited} equals the reply"))
    } else if equal_but_for_secrets(&sent["answers"], &echo["answers"]) {
        Evidence::inferred(
            Fact::Accepted,
            format!("{cited} fits the reply, whose secret is not kept"),
        )
    } else {
        Evidence::direct(Fact::Discarded, format!("{cited} does not hold the reply"))
    }
}

fn equal_but_for_secrets(sent: &Value, echo: &Value) -> bool {
    match (sent, echo) {
        (Value::Object(sent), Value::Object(echo)) => {
            sent.len() == echo.len()
                && sent.iter().all(|(id, value)| {
                    echo.get(id).is_some_and(|echoed| equal_but_for_secrets(value, echoed))
                })
        }
        (Value::Array(sent), Value::Array(echo)) => {
            sent.len() == echo.len()
                && sent.iter().zip(echo).all(|(a, b)| equal_but_for_secrets(a, b))
        }
        _ => sent == echo || (sent == Answer::SECRET && !echo.text().trim().is_empty()),
    }
}

/// What the output of `request_permissions` shows about a decision. It respells the rights.
pub(super) fn grant_echo(allowed: bool, output: &Value, cited: &str) -> Vec<Evidence> {
    let echo = parse(output);
    let granted =
        echo["permissions"].as_object().map(|rights| rights.values().any(|right| !right.is_null()));
    let (outcome, words) = match granted {
        Some(true) => (Fact::Ran, "grants rights"),
        _ => (Fact::DidNotRun, "grants nothing"),
    };
    let facts = if granted == Some(allowed) {
        vec![Fact::Accepted, outcome, Fact::Finished]
    } else {
        vec![outcome, Fact::Discarded]
    };
    facts.into_iter().map(|fact| Evidence::direct(fact, format!("{cited} {words}"))).collect()
}

/// What the end of an action's item shows about a decision.
///
/// `acknowledged` says that Codex is known to have taken the decision; `interrupted`, that
/// something else may have declined the item.
pub(super) fn action_end(
    end: ItemEnd,
    allowed: bool,
    acknowledged: bool,
    interrupted: bool,
    cited: &str,
) -> Vec<Evidence> {
    let fits = end == if allowed { ItemEnd::Ran } else { ItemEnd::Declined };
    let accepted = fits && !acknowledged && (allowed || !interrupted);
    let facts: &[Fact] = match end {
        ItemEnd::Ran => &[Fact::Ran, Fact::Finished],
        ItemEnd::Declined if !allowed => &[Fact::DidNotRun, Fact::Finished],
        ItemEnd::Declined if acknowledged && interrupted => &[Fact::Aborted],
        ItemEnd::Declined => &[Fact::DidNotRun, Fact::Discarded],
        ItemEnd::Unclear => &[Fact::Aborted],
    };
    let first = accepted.then(|| Evidence::inferred(Fact::Accepted, cited));
    first.into_iter().chain(facts.iter().map(|fact| Evidence::direct(*fact, cited))).collect()
}
