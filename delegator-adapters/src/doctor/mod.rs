//! Checking an installed agent against the scripted model, with no account and no tokens spent.

mod rehearsal;

use std::{path::Path, sync::Arc, time::Duration};

use delegator_core::{
    ActionOutcome, Answer, Caller, Command, Executable, Kind, Provider, Query, RecordView, Stage,
};
use delegator_store::{Ledger, MemoryStore};
pub use rehearsal::Rehearsal;
use serde::Serialize;

use crate::{
    link::{Link, LinkError, direct::Direct},
    problem::Problem,
    provider::registry::Providers,
    scripted_model::Step,
    start::StartError,
};

const DEADLINE: Duration = Duration::from_secs(90);
/// No option has these words, so finding them in a model request proves the answer arrived.
const ANSWER: &str = "the doctor's own answer";

/// What a check of one executable found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The kind of agent.
    pub provider: Provider,
    /// What was run.
    pub executable: Executable,
    /// Whether every check passed.
    pub passed: bool,
    /// The question, the allow and the deny.
    pub checks: Vec<Check>,
    /// Why the agent stopped, if it did not simply finish.
    pub failure: Option<String>,
}

impl Report {
    /// Why it did not pass: how the agent stopped, and what each failed check lacks.
    pub fn causes(&self) -> Vec<String> {
        let lacks = |check: &Check| Some(format!("{}: {}", check.name, check.missing.as_ref()?));
        self.failure.iter().cloned().chain(self.checks.iter().filter_map(lacks)).collect()
    }
}

/// One round trip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// `question`, `allow` or `deny`.
    pub name: &'static str,
    /// The first evidence that is missing; none if it passed.
    pub missing: Option<String>,
}

/// Drives an executable through a question, an allow and a deny, over a ledger in memory.
///
/// # Errors
///
/// If it cannot be started at all. A failed check is no error, but part of the report.
pub async fn check(provider: &Provider, executable: Option<&Path>) -> Result<Report, StartError> {
    check_among(Providers::built_in(), provider, executable).await
}

pub(crate) async fn check_among(
    providers: Providers,
    provider: &Provider,
    executable: Option<&Path>,
) -> Result<Report, StartError> {
    let rehearsal = Rehearsal::new(provider)?;
    let [allowed, denied] = ["allowed", "denied"].map(|name| rehearsal.sandbox.folder().join(name));
    let steps = [
        Step::ask("question", "Which one?", &["First", "Second"]),
        Step::run("allow", "touch allowed"),
        Step::run("deny", "touch denied"),
    ];
    rehearsal.model().play(steps);
    let candidate = rehearsal.candidate_among(providers, executable, "Run the checks.").await?;
    let executable = candidate.identity().executable.clone();

    let ledger = Ledger::open(MemoryStore::new()).await.map_err(LinkError::from)?;
    let link = Direct::link(&ledger, Caller::host("doctor"));
    let started = candidate.start_as_owner(&link).await?;
    let mut replied = Vec::new();
    let failure = tokio::select! {
        result = started.run(drop) => result.err().map(|error| Problem::from(error).message),
        Err(error) = reply_to_each(&link, &mut replied) => Some(error.to_string()),
        () = tokio::time::sleep(DEADLINE) => Some(format!("the agent had not finished after {} seconds", DEADLINE.as_secs())),
    };

    let mut records = Vec::new();
    for asked in replied {
        records.push(link.read::<RecordView>(Query::Record { id: asked.id }).await?);
    }
    let _ = ledger.close().await;
    let nth = |kind, index| records.iter().filter(|record| record.kind == kind).nth(index);
    let has_answer =
        rehearsal.model().result_of("question").is_some_and(|result| result.contains(ANSWER));
    let checks = vec![
        judge(
            "question",
            nth(Kind::Question, 0),
            None,
            (has_answer, "the answer is not in the next model request"),
        ),
        judge(
            "allow",
            nth(Kind::Permission, 0),
            Some(ActionOutcome::Ran),
            (allowed.exists(), "the allowed command made no file"),
        ),
        judge(
            "deny",
            nth(Kind::Permission, 1),
            Some(ActionOutcome::DidNotRun),
            (!denied.exists(), "the denied command made its file"),
        ),
    ];
    let passed = failure.is_none() && checks.iter().all(|check| check.missing.is_none());
    Ok(Report { provider: provider.clone(), executable, passed, checks, failure })
}

/// Answers every question, allows the first permission and denies the rest, for ever.
async fn reply_to_each(
    link: &Arc<dyn Link>,
    replied: &mut Vec<RecordView>,
) -> Result<std::convert::Infallible, LinkError> {
    loop {
        let asked = link.next_pending().await?;
        let record = asked.id;
        let command = match asked.kind {
            Kind::Question => {
                Command::Answer { record, revision: None, answer: Answer::of([ANSWER]) }
            }
            _ if replied.iter().all(|earlier| earlier.kind != Kind::Permission) => {
                Command::Allow { record, choice: None }
            }
            _ => Command::Deny { record, reason: None },
        };
        replied.push(asked);
        link.execute(command.into()).await?;
    }
}

fn judge(
    name: &'static str,
    record: Option<&RecordView>,
    outcome: Option<ActionOutcome>,
    (effect, lacking): (bool, &str),
) -> Check {
    let Some(record) = record else {
        return Check { name, missing: Some("the agent sent no native request for it".into()) };
    };
    let stages = [Stage::Submitted, Stage::NativeAcknowledged, Stage::Completed];
    let missing = if let Some(stage) = stages.iter().find(|stage| !record.has_reached(**stage)) {
        let last = record
            .receipts
            .last()
            .and_then(|receipt| receipt.evidence.as_ref())
            .map(|evidence| format!(" ({})", evidence.detail));
        Some(format!(
            "no evidence for {stage}; it stopped at {}{}",
            record.stage,
            last.unwrap_or_default()
        ))
    } else if record.permission.as_ref().map(|permission| permission.outcome) != outcome {
        outcome.map(|outcome| format!("no evidence for the outcome {outcome}"))
    } else {
        (!effect).then(|| lacking.into())
    };
    Check { name, missing }
}
