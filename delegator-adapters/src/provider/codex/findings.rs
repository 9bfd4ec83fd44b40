//! What an echo or a finished item shows. The stream and the rollout hold the same records.

use std::collections::BTreeMap;

use delegator_core::{Evidence, Fact, Reply};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    answers::Answers,
    frames::notifications::{ActionItem, OutputBody},
};

/// How the item of a command, file change or MCP call ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemEnd {
    Ran,
    Declined,
    /// It failed in a way that does not show whether it started.
    Unclear,
}

impl ItemEnd {
    pub(super) fn of(item: &ActionItem) -> Self {
        let status = item.status.as_deref();
        let error = item.error.as_ref().map(|error| error.message.as_str());
        if status == Some("declined") || error == Some("user rejected MCP tool call") {
            Self::Declined
        } else if status == Some("completed") || item.exit_code.is_some() || item.result.is_some() {
            Self::Ran
        } else {
            Self::Unclear
        }
    }
}

pub(super) fn cite_item(item: &ActionItem) -> String {
    format!("{} with status {}", item.id, item.status.as_deref().unwrap_or("unknown"))
}

/// None if the model was given something else, such as the word "aborted".
fn echo<T: DeserializeOwned>(output: &OutputBody) -> Option<T> {
    match output {
        OutputBody::Text(text) => serde_json::from_str(text).ok(),
        OutputBody::Parts(_) => None,
    }
}

/// Whether a call's output is the reply to the questions with these ids. `cited` names where it
/// was seen.
pub(super) fn answer_echo(
    ids: &[String],
    reply: &Reply,
    output: &OutputBody,
    cited: &str,
) -> Evidence {
    let answer = if let Reply::Answer(answer) = reply { Some(answer) } else { None };
    let sent = Answers::new(ids, answer);
    match echo::<Answers>(output) {
        Some(echo) if echo == sent => {
            Evidence::direct(Fact::Accepted, format!("{cited} equals the reply"))
        }
        Some(echo) if sent.equal_but_for_secrets(&echo) => Evidence::inferred(
            Fact::Accepted,
            format!("{cited} fits the reply, whose secret is not kept"),
        ),
        _ => Evidence::direct(Fact::Discarded, format!("{cited} does not hold the reply")),
    }
}

/// The output of `request_permissions`. It respells the rights, so only their presence is compared.
#[derive(Deserialize)]
struct Grant {
    permissions: BTreeMap<String, Option<IgnoredAny>>,
}

/// What the output of `request_permissions` shows about a decision.
pub(super) fn grant_echo(allowed: bool, output: &OutputBody, cited: &str) -> Vec<Evidence> {
    let granted =
        echo::<Grant>(output).map(|grant| grant.permissions.values().any(Option::is_some));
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
