//! A question, an allow and a deny, over a ledger in memory.

use std::{sync::Arc, time::Duration};

use delegator_core::{ActionOutcome, Answer, Caller, Command, Kind, Query, RecordView, Stage};
use delegator_store::{Ledger, MemoryStore};

use super::{Check, rehearsal::Rehearsal};
use crate::{
    link::{Link, LinkError, direct::Direct},
    scripted_model::Step,
};

pub(super) const PROMPT: &str = "Run the checks.";
const DEADLINE: Duration = Duration::from_secs(90);
/// No option has these words, so finding them in a model request proves the answer arrived.
const ANSWER: &str = "the doctor's own answer";

pub(super) struct RoundTrips<'a> {
    rehearsal: &'a Rehearsal,
    ledger: Ledger,
    pub(super) link: Arc<dyn Link>,
}

impl<'a> RoundTrips<'a> {
    pub(super) async fn new(rehearsal: &'a Rehearsal) -> Result<Self, LinkError> {
        // On Windows Codex runs a command in PowerShell and Claude in Git Bash, and a working agent may
        // have neither. A change to a file needs no shell.
        let make = |call, name| match cfg!(windows) {
            true => Step::write(call, rehearsal.sandbox.folder().join(name), name),
            false => Step::run(call, format!("touch {name}")),
        };
        rehearsal.model().play([
            Step::ask("question", "Which one?", &["First", "Second"]),
            make("allow", "allowed"),
            make("deny", "denied"),
        ]);
        let ledger = Ledger::open(MemoryStore::new()).await?;
        Ok(Self { rehearsal, link: Direct::link(&ledger, Caller::host("doctor")), ledger })
    }

    /// Replies while the agent runs. `running` says why it stopped, if it did not simply finish, and that is
    /// given back beside the checks.
    pub(super) async fn judge(
        &self,
        running: impl Future<Output = Option<String>>,
    ) -> Result<(Vec<Check>, Option<String>), LinkError> {
        let Self { rehearsal, ledger, link } = self;
        let mut replied = Vec::new();
        let failure = tokio::select! {
            failure = running => failure,
            Err(error) = reply_to_each(link, &mut replied) => Some(error.to_string()),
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
        let exists = |name| rehearsal.sandbox.folder().join(name).exists();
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
                (exists("allowed"), "the allowed action made no file"),
            ),
            judge(
                "deny",
                nth(Kind::Permission, 1),
                Some(ActionOutcome::DidNotRun),
                (!exists("denied"), "the denied action made its file"),
            ),
        ];
        Ok((checks, failure))
    }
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
        let stages = format!("no evidence for {stage}; it stopped at {}", record.stage);
        Some(stages.replace('_', " ") + &last.unwrap_or_default())
    } else if record.permission.as_ref().map(|permission| permission.outcome) != outcome {
        outcome.map(|outcome| format!("no evidence for the outcome {outcome}").replace('_', " "))
    } else {
        (!effect).then(|| lacking.into())
    };
    Check { name, missing }
}
