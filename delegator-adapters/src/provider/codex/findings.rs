//! What an echo or a finished item shows. The stream and the rollout hold the same records.

use std::collections::BTreeMap;

use delegator_core::{Evidence, Fact, Reply};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    answers::Answers,
    ending::{Ending, State},
    frames::notifications::{ActionItem, OutputBody},
};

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
    let cite = |fact| Evidence::direct(fact, format!("{cited} {words}"));
    if granted != Some(allowed) {
        return vec![cite(outcome), cite(Fact::Discarded)];
    }
    let result = allowed.then(|| Evidence::direct(Fact::Succeeded, "the rights were granted"));
    let taken = [cite(Fact::Accepted), cite(outcome)];
    taken.into_iter().chain(result).chain([cite(Fact::Finished)]).collect()
}

/// What the end of an action's item shows about a decision.
///
/// `acknowledged` says that Codex is known to have taken the decision; `interrupted`, that
/// something else may have declined the item.
pub(super) fn action_end(
    end: &Ending,
    allowed: bool,
    acknowledged: bool,
    interrupted: bool,
    cited: &str,
) -> Vec<Evidence> {
    let was_tried = end.ran() || matches!(end.state, State::CouldNotStart | State::Failed);
    let fits = if allowed { was_tried } else { end.state == State::Declined };
    let accepted = fits && !acknowledged && (allowed || !interrupted);
    let facts: &[Fact] = match end.state {
        State::Succeeded => &[Fact::Ran, Fact::Succeeded, Fact::Finished],
        State::RanAndFailed => &[Fact::Ran, Fact::Failed, Fact::Finished],
        State::Ran => &[Fact::Ran, Fact::Finished],
        State::CouldNotStart => &[Fact::DidNotRun, Fact::Failed, Fact::Finished],
        State::Failed if allowed => &[Fact::Failed, Fact::Finished],
        State::Declined if !allowed => &[Fact::DidNotRun, Fact::Finished],
        State::Declined if acknowledged && interrupted => &[Fact::Aborted],
        State::Declined => &[Fact::DidNotRun, Fact::Discarded],
        State::Failed | State::Unclear => &[Fact::Aborted],
    };
    let evidence = |&fact| match fact {
        Fact::Succeeded | Fact::Failed => Evidence::direct(fact, end.detail()),
        _ => Evidence::direct(fact, cited),
    };
    let first = accepted.then(|| Evidence::inferred(Fact::Accepted, cited));
    first.into_iter().chain(facts.iter().map(evidence)).collect()
}
