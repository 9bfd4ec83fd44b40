//! A retry keeps its identity (R10).
//!
//! A command is compared with the first event that its id caused. No digest of its content is kept,
//! because one would let a short secret be guessed from the log.

use super::{Decided, Deciding};
use crate::{
    Body, Command, CredentialChange, Event, Halt, Id, LaunchChange, Liveness, Opening, Party,
    RecordChange, RecordId, Refusal, Reply, Session, SessionChange, SessionId, Stage, Status, Step,
};

impl Deciding<'_> {
    pub(super) fn retry(
        &mut self,
        command: &Command,
        first: &Event,
        request_id: Option<Id>,
    ) -> Decided {
        let same = match first {
            Event::Record { id, change, step } => {
                self.repeats_record(command, *id, change, *step)?
            }
            Event::Session { id, change } => repeats_session(command, *id, change),
            Event::Launch { id, change } => match (command, change) {
                (Command::Present { launch, identity, .. }, LaunchChange::Presented(first)) => {
                    launch == id && identity == first
                }
                (Command::Grant { launch, scopes }, LaunchChange::Granted(grant)) => {
                    launch == id && *scopes == grant.scopes
                }
                (Command::Start { launch }, LaunchChange::Started)
                | (Command::RevokeGrant { launch }, LaunchChange::Revoked) => launch == id,
                (
                    Command::Begin { launch, identity, bridge, agent, .. },
                    LaunchChange::Used(transport),
                ) => {
                    let charter = &self.facts.generation(*transport)?.1.charter;
                    // Only the process that holds the first token may be told that it began (R9).
                    if launch == id
                        && (*bridge, *agent) == (charter.bridge, charter.agent)
                        && **identity == self.facts.launch(*id)?.identity
                    {
                        return Ok(Some(transport.session.0));
                    }
                    false
                }
                _ => false,
            },
            Event::Credential { id, change } => match (command, change) {
                (
                    Command::IssueCredential { credential, terms },
                    CredentialChange::Issued(first),
                ) => credential == id && terms == first,
                (Command::RevokeCredential { credential }, CredentialChange::Revoked) => {
                    credential == id
                }
                _ => false,
            },
            Event::Posted(note) => {
                matches!(command, Command::Post { project, task, text } if (project, task, text) == (&note.project, &note.task, &note.text))
            }
            Event::Captured { session: id, thread: by, text: said } => {
                matches!(command, Command::Capture { session, thread, text } if (session, thread, text) == (id, by, said))
            }
        };
        match command {
            _ if !same => Err(Refusal::IdConflict.into()),
            // A repeated claim must be told what to write, and only if it still may.
            Command::Claim { .. } => self.route(command, request_id),
            _ => Ok(first.subject()),
        }
    }

    fn repeats_record(
        &self,
        command: &Command,
        id: RecordId,
        change: &RecordChange,
        step: Option<Step>,
    ) -> Result<bool, Halt> {
        use RecordChange::{
            CancelRequested, Claimed, Moved, Observed, Opened, Replied, ReplyDropped,
        };
        let stage = step.map(|step| step.stage);
        let (target, same) = match (command, change) {
            (Command::Answer { record, revision, answer }, Replied(Reply::Answer(first))) => {
                let saved = self.facts.record(id)?;
                let same = saved.question().is_some_and(|form| form.conceal(answer) == *first);
                (record, same && revision.is_none_or(|revision| revision == saved.revision()))
            }
            (Command::Allow { record, choice }, Replied(Reply::Allow { choice: first, reach })) => {
                (record, choice.map_or(*reach == crate::Reach::Once, |choice| choice == *first))
            }
            (Command::Deny { record, reason }, Replied(Reply::Deny { reason: first })) => {
                (record, reason == first)
            }
            (Command::Decline { record }, Replied(Reply::Decline))
            | (
                Command::Cancel { record },
                Replied(Reply::Decline | Reply::Deny { reason: None })
                | ReplyDropped
                | CancelRequested,
            ) => (record, true),
            (Command::Cancel { record }, Moved(None)) => (record, stage == Some(Stage::Cancelled)),
            (Command::Read { record }, Moved(None)) => (record, stage == Some(Stage::Read)),
            (Command::Acknowledge { record }, Moved(None)) => {
                (record, stage != Some(Stage::Cancelled) && !self.facts.record(id)?.open)
            }
            (Command::Abandon { record, note }, Moved(Some(first))) => (record, note == first),
            (Command::Claim { record, claim }, Claimed(first)) => (record, claim == first),
            (Command::Observe { record, evidence }, Observed { evidence: first, .. }) => {
                (record, evidence == first)
            }
            (Command::Reconcile { record, findings, .. }, Observed { evidence, .. }) => {
                let saved = self.facts.record(id)?;
                let trail = || saved.receipts.iter().chain(&saved.remarks);
                let is_saved =
                    |finding| trail().any(|line| line.evidence.as_ref() == Some(finding));
                (record, findings.first() == Some(evidence) && findings.iter().all(is_saved))
            }
            (_, Opened(opening)) => return Ok(repeats_opening(command, id, opening)),
            _ => {
                return Ok(matches!(command, Command::Presence { reachable: false, .. })
                    && stage == Some(Stage::Uncertain));
            }
        };
        Ok(*target == id && same)
    }
}

fn repeats_opening(command: &Command, id: RecordId, opening: &Opening) -> bool {
    match (command, &opening.body) {
        (Command::Ask { record, native, .. }, Body::Request { native: first, .. }) => {
            *record == id && **native == *first
        }
        (Command::Forward { record }, Body::Message(first)) => first.forwards == Some(*record),
        (
            Command::Send { project, task, to, session, text, wake, reply_to },
            Body::Message(first),
        ) => {
            let same_recipient = match &first.to {
                Party::Session { id, name } => {
                    to == name
                        && session.is_none_or(|session| session == *id)
                        && *wake == first.wake
                }
                _ => to.as_str() == Party::OWNER && session.is_none(),
            };
            let same_place =
                *project == opening.project && (task.is_none() || *task == opening.task);
            same_recipient
                && same_place
                && (text, reply_to, None) == (&first.text, &first.reply_to, first.forwards)
        }
        _ => false,
    }
}

fn repeats_session(command: &Command, id: SessionId, change: &SessionChange) -> bool {
    use SessionChange::{Became, Bound, Ended, Gap, InterruptRequested, Opened, Seen, Spawned};
    match (command, change) {
        (Command::Spawned { process }, Spawned(first)) => process == first,
        (Command::Bind { native, history }, Bound { native: first, history: place }) => {
            (native, history) == (first, place)
        }
        (Command::Activity { working }, Seen { status, .. }) => {
            *working == (*status == Status::Working)
        }
        (Command::Gap { bytes }, Gap { bytes: first }) => bytes == first,
        (Command::Exit { detail }, Ended { ending, .. }) => *detail == ending.detail,
        (Command::ProcessGone { transport, .. }, Ended { generation, .. }) => {
            (transport.session, transport.generation) == (id, *generation)
        }
        (Command::Presence { transport, reachable }, Became(liveness)) => {
            transport.session == id && *reachable == (*liveness == Liveness::Live)
        }
        (Command::Interrupt { session }, InterruptRequested)
        | (Command::End { session, force: false }, Became(Liveness::Fenced))
        | (
            Command::End { session, force: true },
            Ended { .. } | Seen { status: Status::Exited, .. },
        ) => *session == id,
        (Command::Report { profile, native, status, .. }, Opened { .. } | Seen { .. }) => {
            let same_status = !matches!(change, Seen { status: first, .. } if first != status);
            same_status && Session::observed_id(&profile.device, &profile.provider, native) == id
        }
        _ => false,
    }
}
