//! Deciding: from state, a caller and a command to events or a refusal.

mod capture;
mod credentials;
mod delivery;
mod erase;
mod generation;
mod launch;
mod mail;
mod observed;
mod progress;
mod recovery;
mod reply;
mod retry;
mod room;
mod terminal;
mod tidy;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    access::{Access, Powers},
    command::{
        Command, Request,
        arguments::{Asking, Issuing, Skipping},
        progress::Reporting,
    },
    event::{Entry, Event, RecordChange, SessionChange},
    id::{Id, RecordId, SessionId},
    limits::NOTE_BYTES_MAX,
    model::{
        authority::{Caller, Scope},
        question::{Answer, is_blank},
        record::{Record, Reply},
        refusal::{Refusal, within_limit},
        session::Session,
        stage::{Stage, Step},
    },
    state::{lookup::Halt, reader::StateReader},
    time::Timestamp,
};

/// What a command comes to: the entries to append, all or none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    entries: Vec<Entry>,
    secret: Option<(RecordId, Answer)>,
    /// What to show the caller afterwards.
    pub(crate) subject: Option<Id>,
    /// The entry of the board note that it posts. A note has no id, so it cannot be the subject.
    pub(crate) note: Option<Entry>,
    pub(crate) payload: Option<Payload>,
    /// Whether its caller may be shown a session's words.
    pub(crate) shows_words: bool,
    pub(crate) powers: Powers,
}

impl Decision {
    /// The entries, numbered from the state's head. There are none if it had all been done before.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// An answer with a secret in it. Keep it privately, beside the log, before appending.
    pub fn secret(&self) -> Option<&(RecordId, Answer)> {
        self.secret.as_ref()
    }
}

/// What a claim entitles its bridge to write, once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Payload {
    /// The owner's reply to a request.
    Reply(Reply),
    /// A wake message, headed by who sent it.
    Message(String),
    /// An answer with a secret in it, which only its keeper can fill in. It must not be written.
    Concealed(RecordId),
    /// A wake message with which the agent is to leave plan mode.
    MessageEndingPlanMode(String),
}

/// One command, being decided.
struct Deciding<'a> {
    reader: StateReader<'a>,
    access: Access<'a>,
    now: Timestamp,
    events: Vec<Event>,
    secret: Option<(RecordId, Answer)>,
    payload: Option<Payload>,
}

/// The subject to show the caller.
type Decided = Result<Option<Id>, Halt>;

pub(crate) fn decide(
    reader: StateReader<'_>,
    caller: &Caller,
    request: &Request,
    now: Timestamp,
) -> Result<Decision, Halt> {
    let command = &request.command;
    let outlasts_revocation = matches!(
        command,
        Command::Observe { .. }
            | Command::CreditTerminal(_)
            | Command::Exit { .. }
            | Command::ExitWithCause(_)
    );
    let access = Access::establish(reader, caller, now, outlasts_revocation)?;
    let request_id = request.id.as_ref().map(|key| access.request_id(key));
    let first = request_id.map(|id| reader.request(id)).transpose()?.flatten();
    let mut deciding =
        Deciding { reader, access, now, events: Vec::new(), secret: None, payload: None };
    let subject = match first {
        Some(first) => deciding.retry(command, first, request_id)?,
        None => deciding.route(command, request_id)?,
    };

    deciding.name_person();

    let Deciding { access, events, secret, payload, .. } = deciding;
    let mut request = request_id;
    let number = |(seq, event)| Entry {
        seq,
        at: now,
        by: access.actor.clone(),
        request: request.take(),
        event,
    };
    let entries: Vec<_> = (reader.state.head() + 1..).zip(events).map(number).collect();
    let note =
        first.or(entries.first()).filter(|entry| matches!(entry.event, Event::Posted(_))).cloned();
    Ok(Decision {
        entries,
        secret,
        subject,
        note,
        payload,
        shows_words: access.reads_everything(),
        powers: access.powers(),
    })
}

impl<'a> Deciding<'a> {
    fn route(&mut self, command: &Command, request_id: Option<Id>) -> Decided {
        match command {
            Command::Answer { record, revision, answer } => self.answer(*record, *revision, answer),
            Command::Decline { record } => self.decline(*record),
            Command::Allow { record, choice } => self.allow(*record, *choice),
            Command::Deny { record, reason } => self.deny(*record, reason.as_deref()),
            Command::Cancel { record } => self.cancel(*record),
            Command::TakeBack(taking) => self.take_back(taking.record, taking.receipt),
            Command::Reconcile { record, device, after_exit, findings } => {
                self.reconcile(*record, device, *after_exit, findings)
            }
            Command::Abandon { record, note } => self.abandon(*record, note),
            Command::Forward { record } => self.forward(*record),
            Command::Interrupt { session } => self.interrupt(*session),
            Command::End { session, force } => self.end(*session, *force),
            Command::IssueCredential { credential, terms } => {
                self.issue_credential(&Issuing::new(*credential, terms.clone()))
            }
            Command::IssueLogin(login) => self.issue_login(login),
            Command::IssueTo(issuing) => self.issue_credential(issuing),
            Command::RevokePerson(revoking) => self.revoke_person(&revoking.person),
            Command::RevokeCredential { credential } => self.revoke_credential(*credential),
            Command::RevokeWithDependents(revoking) => {
                self.revoke_with_dependents(revoking.credential)
            }
            Command::PresentWithSettings(presenting) => self.present_with_settings(presenting),
            Command::Present { launch, identity, approve } => {
                self.present(*launch, identity, approve.as_ref())
            }
            Command::Grant { launch, scopes } => self.grant(*launch, scopes),
            Command::Start { launch } => self.start(*launch),
            Command::RevokeGrant { launch } => self.revoke_grant(*launch),
            Command::Begin { launch, identity, bridge, agent, process } => {
                self.begin(*launch, identity, [*bridge, *agent], process.as_ref())
            }
            Command::Spawned { process } => self.spawned(process),
            Command::Bind { native, history } => self.bind(native, history.as_deref()),
            Command::Ask { record, native, context } => {
                self.ask(*record, native, context.as_deref(), &[])
            }
            Command::AskPermission(asking) => {
                let Asking { record, native, context, circumstances } = &**asking;
                self.ask(*record, native, context.as_deref(), circumstances)
            }
            Command::Claim { record, claim } => self.claim(*record, *claim),
            Command::Observe { record, evidence } => self.observe(*record, evidence),
            Command::Activity { working } => self.activity(*working),
            Command::Gap { bytes } => self.gap(*bytes),
            Command::SkipHistory(Skipping { texts, bytes }) => self.skip_history(*texts, *bytes),
            Command::Attest(witness) => self.attest(witness),
            Command::Exit { detail } => self.exit_without_cause(detail),
            Command::ExitWithCause(exiting) => self.exit(exiting),
            Command::Tell(telling) => self.tell(&telling.news),
            Command::Dismiss(about) => self.dismiss(about),
            Command::ImplementPlan(about) => self.implement_plan(about, request_id),
            Command::ObservedGone(missing) => self.observed_gone(missing.session),
            Command::Tidy(_) => self.tidy(),
            Command::Erase(erasure) => self.erase(erasure),
            Command::CreditTerminal(crediting) => self.credit_terminal(crediting),
            Command::Switch(switching) => self.switch(switching),
            Command::HandOver(handing) => self.hand_over(handing.session),
            Command::CapturePrompt(prompting) => self.capture_prompt(prompting),
            Command::CaptureAction(acting) => self.capture_action(acting),
            Command::ReportWithNews(reporting) => self.report(reporting),
            Command::Presence { transport, reachable } => self.presence(*transport, *reachable),
            Command::ProcessGone { transport, device } => self.process_gone(*transport, device),
            Command::Send { project, task, to, session, text, wake, reply_to } => {
                let address =
                    mail::Address { project, task: task.as_ref(), name: to, session: *session };
                self.send(request_id, &address, text, *wake, *reply_to)
            }
            Command::Read { record } => self.receive(*record, Stage::Read),
            Command::ReadPart(part) => self.read_part(part),
            Command::Acknowledge { record } => self.receive(*record, Stage::Acknowledged),
            Command::Post { project, task, text } => self.post(project, task.as_ref(), text),
            Command::Report { profile, native, history, status, process } => {
                let plain = Reporting::new((**profile).clone(), native.clone(), *status);
                self.report(&Reporting {
                    history: history.clone(),
                    process: process.clone(),
                    ..plain
                })
            }
            Command::Capture { session, thread, text } => {
                self.capture(*session, thread.as_deref(), text)
            }
        }
    }

    /// Says, of each record that a person's command changes, who they are (R15).
    fn name_person(&mut self) {
        let Some(person) = self.access.person() else { return };
        let changed = self.events.iter().filter_map(|event| match event {
            Event::Record { id, .. } => Some(*id),
            _ => None,
        });
        for id in changed.collect::<BTreeSet<_>>() {
            let change = RecordChange::ByPerson(person.clone());
            self.events.push(Event::Record { id, change, step: None });
        }
    }

    /// A record that the caller may act on as its owner.
    fn owned_record(&self, id: RecordId) -> Result<&'a Record, Halt> {
        self.access.require(Scope::Owner)?;
        let record = self.reader.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        Ok(record)
    }

    fn session_of(&self, record: &Record) -> Result<Option<&'a Session>, Halt> {
        record.session().map(|id| self.reader.session(id)).transpose()
    }

    /// Ids of every kind share one space, so a new one must be unused by all.
    fn require_unused(&self, id: Id) -> Result<(), Halt> {
        if self.reader.exists(id)? { Err(Refusal::IdConflict.into()) } else { Ok(()) }
    }

    fn change_record(&mut self, id: RecordId, change: RecordChange, step: Option<Step>) -> Decided {
        self.events.push(Event::Record { id, change, step });
        Ok(Some(id.0))
    }

    fn move_record(&mut self, id: RecordId, step: Option<Step>, why: &str) {
        self.events.push(Event::Record { id, change: RecordChange::Moved(Some(why.into())), step });
    }

    fn change_session(&mut self, id: SessionId, change: SessionChange) {
        self.events.push(Event::Session { id, change });
    }
}

fn check_text(what: &str, text: &str, limit: usize) -> Result<(), Refusal> {
    if is_blank(text) {
        return Err(Refusal::Blank { what: what.into() });
    }
    within_limit(&format!("{what}, in bytes,"), text.len(), limit)
}

/// Bounds paths, versions and other incidental text.
fn check_short<'t>(texts: impl IntoIterator<Item = Option<&'t str>>) -> Result<(), Refusal> {
    texts.into_iter().flatten().try_for_each(|text| {
        within_limit("a path or detail, in bytes,", text.len(), NOTE_BYTES_MAX)
    })
}
