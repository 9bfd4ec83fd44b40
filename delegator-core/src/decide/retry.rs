//! A retry keeps its identity (R10).
//!
//! A command is compared with the first event that its id caused. No digest of its content is kept,
//! because one would let a short secret be guessed from the log.

use super::{Decided, Deciding, delivery::as_recorded};
use crate::{
    command::{
        Command,
        arguments::{Issuing, Skipping},
        progress::Exiting,
    },
    event::{CredentialChange, Entry, Event, LaunchChange, RecordChange, SessionChange},
    id::{CredentialId, Id, LaunchId, RecordId, SessionId},
    limits::shortened,
    model::{
        authority::Credential,
        circumstance::Circumstance,
        erasure::Erasure,
        evidence::Evidence,
        message::{Message, Party},
        moment::Moment,
        permission::Reach,
        record::{Body, NativeRequest, Opening, Reply},
        refusal::Refusal,
        session::{Liveness, Profile, Status},
        stage::Stage,
    },
    name::NativeSession,
    state::lookup::Halt,
};

impl Deciding<'_> {
    /// Decides a command whose id has already caused `first`.
    pub(super) fn retry(
        &mut self,
        command: &Command,
        first: &Entry,
        request_id: Option<Id>,
    ) -> Decided {
        if !self.caused(command, First(&first.event, first.seq))?
            && !self.is_past_comparing(first)?
        {
            return Err(Refusal::IdConflict.into());
        }
        let first = &first.event;
        match (command, first) {
            (Command::RevokeWithDependents(revoking), _) => Ok(Some(revoking.credential.0)),
            (Command::Attest(_), _) => Ok(self.access.bound_session().map(|session| session.0)),
            (Command::Tidy(_) | Command::RevokePerson(_), _) => Ok(None),
            // A repeated claim must be told what to write, and only if it still may.
            (Command::Claim { .. }, _) => self.route(command, request_id),
            (_, Event::Launch { change: LaunchChange::Used(transport), .. }) => {
                Ok(Some(transport.session.0))
            }
            _ => Ok(first.subject()),
        }
    }

    /// An erased text cannot be compared (R16). A bridge never gives an id to two commands, so its retry is
    /// taken as one. Anyone else is told of a conflict, since their other content would be lost in silence.
    fn is_past_comparing(&self, first: &Entry) -> Result<bool, Halt> {
        let is_erased = first.event.clone().texts_mut().iter().any(|text| *text == Erasure::MARKER);
        match self.access.own_channel() {
            Err(needs @ Halt::Needs(_)) if is_erased => Err(needs),
            own => Ok(is_erased && own.is_ok()),
        }
    }

    /// Whether a command has the same content as the one that caused `first`. The match has no
    /// wildcard, so a new command does not compile until it says how it is recognised.
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    fn caused(&self, command: &Command, first: First<'_>) -> Result<bool, Halt> {
        use RecordChange::{CancelRequested, Claimed, Moved, Replied, ReplyDropped};
        use SessionChange::{
            Became, Bound, Ended, Gap, InterruptRequested, Seen, Skipped, Spawned,
        };

        Ok(match command {
            Command::Answer { record, revision, answer } => {
                let Some(Replied(Reply::Answer(saved))) = first.on_record(*record) else {
                    return Ok(false);
                };
                let record = self.reader.record(*record)?;
                record.question().is_some_and(|question| question.conceal(answer) == *saved)
                    && revision.is_none_or(|revision| revision == record.revision())
            }
            Command::Decline { record } => {
                first.on_record(*record) == Some(&Replied(Reply::Decline))
            }
            Command::Allow { record, choice } => {
                let Some(Replied(Reply::Allow { choice: saved, reach })) = first.on_record(*record)
                else {
                    return Ok(false);
                };
                choice.map_or(*reach == Reach::Once, |choice| choice == *saved)
            }
            Command::Deny { record, reason } => {
                first.on_record(*record) == Some(&Replied(Reply::Deny { reason: reason.clone() }))
            }
            Command::Cancel { record } => first.on_record(*record).is_some_and(|change| {
                first.stage() == Some(Stage::Cancelled)
                    || matches!(
                        change,
                        Replied(Reply::Decline | Reply::Deny { reason: None })
                            | ReplyDropped
                            | CancelRequested
                    )
            }),
            Command::TakeBack(taking) => {
                let receipts = &self.reader.record(taking.record)?.receipts;
                // The reply that stood when the first event happened is the one that it took back.
                let stood = receipts.iter().rfind(|line| {
                    line.seq < first.1 && matches!(line.stage, Stage::Answered | Stage::Saved)
                });
                stood.is_some_and(|line| line.seq == taking.receipt)
                    && first.on_record(taking.record).is_some_and(|change| {
                        first.stage() == Some(Stage::Cancelled)
                            || matches!(change, ReplyDropped | CancelRequested)
                    })
            }
            Command::Reconcile { record, findings, .. } => {
                let Some(finding) = findings.first() else { return Ok(false) };
                self.observed(first, *record, finding)? && self.has_all(*record, findings)?
            }
            Command::Abandon { record, note } => {
                first.on_record(*record) == Some(&Moved(Some(note.clone())))
            }
            Command::Forward { record } => {
                first.sent().is_some_and(|(_, message)| message.forwards == Some(*record))
            }
            Command::Interrupt { session } => {
                first.on_session(*session) == Some(&InterruptRequested)
            }
            Command::End { session, force: false } => {
                first.on_session(*session) == Some(&Became(Liveness::Fenced))
            }
            Command::End { session, force: true } => {
                matches!(
                    first.on_session(*session),
                    Some(Ended { .. } | Seen { status: Status::Exited, .. })
                )
            }
            Command::IssueCredential { credential, terms } => {
                self.issued(first, &Issuing::new(*credential, terms.clone()))?
            }
            Command::IssueTo(issuing) => self.issued(first, issuing)?,
            Command::RevokeCredential { credential } => {
                first.on_credential(*credential) == Some(&CredentialChange::Revoked)
            }
            Command::IssueLogin(login) => {
                self.issued(first, login)? && self.reader.credential(login.credential)?.login
            }
            Command::RevokeWithDependents(revoking) => {
                self.reader.credential(revoking.credential)?.revoked && first.is_of_a_revocation()
            }
            Command::RevokePerson(revoking) => {
                let is_theirs = |it: &Credential| it.person.as_ref() == Some(&revoking.person);
                if let Event::Credential { id, .. } = first.0
                    && !is_theirs(self.reader.credential(*id)?)
                {
                    return Ok(false);
                }
                first.is_of_a_revocation()
            }
            Command::PresentWithSettings(presenting) => {
                let presented = LaunchChange::Presented(Box::new(presenting.identity.clone()));
                first.on_launch(presenting.launch) == Some(&presented)
                    && self.reader.launch(presenting.launch)?.settings.as_ref()
                        == Some(&presenting.settings)
            }
            Command::Present { launch, identity, .. } => {
                first.on_launch(*launch) == Some(&LaunchChange::Presented(identity.clone()))
            }
            Command::Grant { launch, scopes } => {
                matches!(first.on_launch(*launch), Some(LaunchChange::Granted(grant)) if grant.scopes == *scopes)
            }
            Command::Start { launch } => first.on_launch(*launch) == Some(&LaunchChange::Started),
            Command::RevokeGrant { launch } => {
                first.on_launch(*launch) == Some(&LaunchChange::Revoked)
            }
            Command::Begin { launch, identity, bridge, agent, .. } => {
                let Some(LaunchChange::Used(transport)) = first.on_launch(*launch) else {
                    return Ok(false);
                };
                // Only the process that holds the first token may be told that it began (R9).
                let charter = &self.reader.generation(*transport)?.1.charter;
                (*bridge, *agent) == (charter.bridge, charter.agent)
                    && **identity == self.reader.launch(*launch)?.identity
            }
            Command::Spawned { process } => {
                first.on_own_session() == Some(&Spawned(process.clone()))
            }
            Command::Bind { native, history } => {
                first.on_own_session()
                    == Some(&Bound { native: native.clone(), history: history.clone() })
            }
            Command::Ask { record, native, .. } => self.asked(first, *record, native, &[])?,
            Command::AskPermission(asking) => {
                self.asked(first, asking.record, &asking.native, &asking.circumstances)?
            }
            Command::Claim { record, claim } => first.on_record(*record) == Some(&Claimed(*claim)),
            Command::Observe { record, evidence } => self.observed(first, *record, evidence)?,
            Command::Activity { working } => {
                matches!(first.on_own_session(), Some(Seen { status, .. }) if *working == (*status == Status::Working))
            }
            Command::Gap { bytes } => first.on_own_session() == Some(&Gap { bytes: *bytes }),
            Command::SkipHistory(Skipping { texts, bytes }) => {
                first.on_own_session() == Some(&Skipped { texts: *texts, bytes: *bytes })
            }
            // Its events say only that the log had lost something, whichever line showed that.
            Command::Attest(_) => {
                first.stage() == Some(Stage::Uncertain)
                    || first.on_own_session() == Some(&Became(Liveness::Fenced))
            }
            Command::Exit { detail } | Command::ExitWithCause(Exiting { detail, .. }) => {
                matches!(first.on_own_session(), Some(Ended { ending, .. }) if ending.detail == shortened(detail))
            }
            Command::Presence { transport, reachable } => {
                let became = if *reachable { Liveness::Live } else { Liveness::Unreachable };
                // A bridge that was already fenced leaves only its deliveries to move.
                first.on_session(transport.session) == Some(&Became(became))
                    || (!reachable && first.stage() == Some(Stage::Uncertain))
            }
            Command::ProcessGone { transport, .. } => {
                matches!(first.on_session(transport.session), Some(Ended { generation, .. }) if *generation == transport.generation)
            }
            Command::Send { project, task, to, session, text, wake, reply_to } => {
                let Some((opening, message)) = first.sent() else { return Ok(false) };
                let same_recipient = if let Party::Session { id, name } = &message.to {
                    (to == name || self.correspondent(message.reply_to, to)? == Some(*id))
                        && session.is_none_or(|session| session == *id)
                        && *wake == message.wake
                } else {
                    to.as_str() == Party::OWNER && session.is_none()
                };
                let same_place =
                    *project == opening.project && (task.is_none() || *task == opening.task);
                let same_content = *text == message.text && *reply_to == message.reply_to;
                same_recipient && same_place && same_content && message.forwards.is_none()
            }
            Command::Read { record } => {
                first.on_record(*record).is_some() && first.stage() == Some(Stage::Read)
            }
            Command::ReadPart(part) => {
                let Some(change) = first.on_record(part.record) else { return Ok(false) };
                let text = self.reader.record(part.record)?.message().map_or("", |mail| &mail.text);
                let through = text.floor_char_boundary(part.from) + part.of(text).len();
                *change == RecordChange::PartRead(through as u64)
                    || (through == text.len() && first.stage() == Some(Stage::Read))
            }
            // Acknowledging unread mail marks it as read first.
            Command::Acknowledge { record } => {
                first.on_record(*record) == Some(&Moved(None))
                    && first.stage() != Some(Stage::Cancelled)
                    && !self.reader.record(*record)?.open
            }
            Command::Post { project, task, text } => {
                matches!(first.0, Event::Posted(note) if (project, task, text) == (&note.project, &note.task, &note.text))
            }
            Command::Report { profile, native, status, .. } => {
                self.reported(first, profile, native, *status)?
            }
            Command::ReportWithNews(report) => {
                self.reported(first, &report.profile, &report.native, report.status)?
            }
            Command::Tell(telling) => self
                .change_for(&telling.news)
                .is_some_and(|change| first.on_own_session() == Some(&change)),
            Command::Dismiss(about) => {
                matches!(first.on_session(about.session), Some(SessionChange::Dismissed { .. }))
            }
            Command::ImplementPlan(about) => {
                let (Some(id), Some((_, message))) = (first.0.subject(), first.sent()) else {
                    return Ok(false);
                };
                let record = self.reader.record(RecordId(id))?;
                record.ends_plan_mode
                    && record.session() == Some(about.session)
                    && message.forwards.is_none()
            }
            Command::ObservedGone(missing) => {
                matches!(
                    first.on_session(missing.session),
                    Some(Seen { status: Status::Exited, .. })
                )
            }
            Command::Tidy(_) => matches!(
                first.0,
                Event::Credential { change: CredentialChange::Expired, .. }
                    | Event::Launch { change: LaunchChange::Revoked, .. }
            ),
            Command::Erase(erasure) => {
                matches!(first.0, Event::Erased(saved) if **saved == *erasure)
            }
            Command::CreditTerminal(crediting) => {
                let record = self.reader.record(crediting.record)?;
                let reply = record.ask().and_then(|ask| crediting.reply.as_recorded_for(ask));
                self.observed(first, record.id, &crediting.evidence)?
                    && reply.is_some_and(|reply| record.in_terminal == Some(reply))
            }
            Command::Switch(switching) => {
                let (native, history) = (switching.native.clone(), switching.history.clone());
                first.on_own_session() == Some(&SessionChange::Switched { native, history })
            }
            Command::HandOver(handing) => {
                let generations = &self.reader.session(handing.session)?.generations;
                first.on_session(handing.session) == Some(&Became(Liveness::Fenced))
                    && generations.iter().any(|generation| generation.hands_over)
            }
            Command::CapturePrompt(prompting) => {
                matches!(first.moment_of(prompting.session), Some(Moment::Prompt(text)) if *text == prompting.text)
            }
            Command::CaptureAction(acting) => match first.moment_of(acting.session) {
                Some(Moment::Action(call)) => *call == acting.call && acting.end.is_none(),
                Some(Moment::Result { call, end, .. }) => {
                    *call == acting.call && acting.end.as_ref() == Some(end)
                }
                Some(Moment::Prompt(_)) | None => false,
            },
            Command::Capture { session, thread, text } => {
                *first.0
                    == Event::Captured {
                        session: *session,
                        thread: thread.clone(),
                        text: text.clone(),
                    }
            }
        })
    }

    fn reported(
        &self,
        first: First<'_>,
        profile: &Profile,
        native: &NativeSession,
        status: Status,
    ) -> Result<bool, Halt> {
        let Event::Session { id, change } = first.0 else { return Ok(false) };
        let fits = matches!(change, SessionChange::Opened { .. })
            || matches!(change, SessionChange::Seen { status: saved, .. } if *saved == status);
        Ok(fits && self.reader.session(*id)?.is_conversation(profile, native))
    }

    /// Whether `first` issued this credential, on these terms, to this person and for this device.
    fn issued(&self, first: First<'_>, issuing: &Issuing) -> Result<bool, Halt> {
        let issued = CredentialChange::Issued(issuing.terms.clone());
        if first.on_credential(issuing.credential) != Some(&issued) {
            return Ok(false);
        }
        let Credential { person, device, .. } = self.reader.credential(issuing.credential)?.clone();
        let saved = [person.map(CredentialChange::HeldBy), device.map(CredentialChange::BoundTo)];
        Ok(self.bonds(issuing).is_ok_and(|bonds| bonds == saved))
    }

    /// Whether `first` opened this record, for this request.
    fn asked(
        &self,
        first: First<'_>,
        id: RecordId,
        native: &NativeRequest,
        circumstances: &[Circumstance],
    ) -> Result<bool, Halt> {
        if !matches!(first.on_record(id), Some(RecordChange::Opened(_))) {
            return Ok(false);
        }
        Ok(self.reader.record(id)?.is_of(native, circumstances))
    }

    /// Whether `first` recorded this evidence about this record.
    fn observed(&self, first: First<'_>, id: RecordId, evidence: &Evidence) -> Result<bool, Halt> {
        let Some(RecordChange::Observed { evidence: saved, .. }) = first.on_record(id) else {
            return Ok(false);
        };
        Ok(as_recorded(self.reader.record(id)?, evidence) == *saved)
    }

    /// Whether a record's trail has every one of these findings.
    fn has_all(&self, id: RecordId, findings: &[Evidence]) -> Result<bool, Halt> {
        let record = self.reader.record(id)?;
        let is_saved = |finding: &Evidence| {
            let finding = Some(as_recorded(record, finding));
            record.trail().any(|line| line.evidence == finding)
        };
        Ok(findings.iter().all(is_saved))
    }
}

/// The first event that a request id caused, and its position. Each `on_` method gives its change, if it is about
/// that subject.
#[derive(Clone, Copy)]
struct First<'a>(&'a Event, u64);

impl<'a> First<'a> {
    fn on_record(self, record: RecordId) -> Option<&'a RecordChange> {
        match self.0 {
            Event::Record { id, change, .. } if *id == record => Some(change),
            _ => None,
        }
    }

    fn on_session(self, session: SessionId) -> Option<&'a SessionChange> {
        self.on_own_session().filter(|_| self.0.subject() == Some(session.0))
    }

    /// For a bridge's commands, which name no session. Request ids are kept apart by sender, so the
    /// first event was that same bridge's.
    fn on_own_session(self) -> Option<&'a SessionChange> {
        match self.0 {
            Event::Session { change, .. } => Some(change),
            _ => None,
        }
    }

    fn moment_of(self, id: SessionId) -> Option<&'a Moment> {
        match self.0 {
            Event::Happened { session, moment } if *session == id => Some(moment),
            _ => None,
        }
    }

    fn on_launch(self, launch: LaunchId) -> Option<&'a LaunchChange> {
        match self.0 {
            Event::Launch { id, change } if *id == launch => Some(change),
            _ => None,
        }
    }

    fn on_credential(self, credential: CredentialId) -> Option<&'a CredentialChange> {
        match self.0 {
            Event::Credential { id, change } if *id == credential => Some(change),
            _ => None,
        }
    }

    /// If a credential was revoked before, the first event is about one of its dependents.
    fn is_of_a_revocation(self) -> bool {
        matches!(
            self.0,
            Event::Credential { change: CredentialChange::Revoked, .. }
                | Event::Launch { change: LaunchChange::Revoked, .. }
                | Event::Session { change: SessionChange::Became(Liveness::Fenced), .. }
        )
    }

    /// The stage that it moved a record to.
    fn stage(self) -> Option<Stage> {
        match self.0 {
            Event::Record { step, .. } => step.map(|step| step.stage),
            _ => None,
        }
    }

    /// The message that it saved.
    fn sent(self) -> Option<(&'a Opening, &'a Message)> {
        let Event::Record { change: RecordChange::Opened(opening), .. } = self.0 else {
            return None;
        };
        match &opening.body {
            Body::Message(message) => Some((opening, message)),
            Body::Request { .. } => None,
        }
    }
}
