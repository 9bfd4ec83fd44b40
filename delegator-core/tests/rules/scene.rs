//! Short ways to say common commands, and to walk a story.

use std::fmt::Debug;

use delegator_core::{
    Answer, Caller, ClaimId, Command, CredentialId, Crediting, Decision, Entry, Evidence, Fact, Id,
    Identity, InboxItem, Listed, Listing, News, Outcome, Query, RecordId, RecordView, Refusal,
    Request, Resume, Scope, Source, State, Status, StopView, TerminalReply, Terms, Timestamp,
    TurnEnd, TurnOutcome, View, WorkingSet,
    testing::{self, Attempt, Running, Scenario},
};

use crate::partial_state::{caught_up, resolve};

pub(crate) fn owner() -> Caller {
    Scenario::owner()
}

/// A scenario with one agent, `ada`.
pub(crate) fn started() -> (Scenario, Running) {
    let mut scenario = Scenario::default();
    let ada = scenario.start("ada");
    (scenario, ada)
}

pub(crate) fn resuming(agent: &Running) -> Identity {
    let resume = Some(Resume { session: agent.transport.session, adopt: false });
    Identity { resume, ..testing::identity("ada") }
}

pub(crate) fn answer(record: RecordId) -> Command {
    Command::Answer { record, revision: None, answer: Answer::of(["Postgres"]) }
}

pub(crate) fn claim(record: RecordId) -> Command {
    Command::Claim { record, claim: ClaimId(Id::from_bytes([1; 16])) }
}

pub(crate) fn observe(record: RecordId, fact: Fact) -> Command {
    let source = if fact == Fact::NotWritten { Source::Bridge } else { Source::Stream };
    Command::Observe { record, evidence: Evidence::direct(fact, "a frame").seen_in(source) }
}

pub(crate) fn credit(record: RecordId, reply: TerminalReply) -> Command {
    let evidence = Evidence::direct(Fact::AnsweredInTerminal, "a frame");
    Command::CreditTerminal(Box::new(Crediting::new(record, evidence, reply)))
}

pub(crate) fn reconcile(record: RecordId, fact: Fact) -> Command {
    let findings = vec![Evidence::direct(fact, "a row").seen_in(Source::History)];
    Command::Reconcile { record, device: "desk".parse().unwrap(), after_exit: true, findings }
}

pub(crate) fn abandon(record: RecordId) -> Command {
    Command::Abandon { record, note: "nothing more can be learnt".into() }
}

/// Nobody asked for it, so the session is lost.
pub(crate) fn exit() -> Command {
    Command::Exit { detail: "the agent exited (exit status: 0)".into() }
}

pub(crate) fn send(id: &str, to: &str, wake: bool) -> Request {
    let (project, to) = ("shop".parse().unwrap(), to.parse().unwrap());
    let text = "Run the tests".into();
    let command =
        Command::Send { project, task: None, to, session: None, text, wake, reply_to: None };
    Request { id: Some(id.parse().unwrap()), command }
}

/// What an agent that calls its session `native` reports from this project.
pub(crate) fn report(project: &str, native: &str, status: Status) -> Command {
    let mut profile = Box::new(testing::identity("ada").profile);
    profile.project = project.parse().unwrap();
    Command::Report {
        profile,
        native: native.parse().unwrap(),
        history: None,
        status,
        process: None,
    }
}

/// Every scope, in one project or in all.
pub(crate) fn terms(label: &str, project: Option<&str>) -> Terms {
    let (label, scopes) = (label.parse().unwrap(), Scope::ALL.iter().copied().collect());
    let project = project.map(|project| project.parse().unwrap());
    Terms { label, scopes, project, session: None, expires: None }
}

pub(crate) fn issue(
    scene: &mut Scenario,
    issuer: &Caller,
    label: &str,
    project: Option<&str>,
) -> (CredentialId, Caller) {
    let (credential, holder) = scene.token();
    scene.given(issuer, Command::IssueCredential { credential, terms: terms(label, project) });
    (credential, holder)
}

/// Reads as a ledger does, with only the open work in memory.
pub(crate) fn read<T: TryFrom<View, Error: Debug>>(
    scene: &Scenario,
    caller: &Caller,
    query: Query,
) -> Result<T, Refusal> {
    let mut set = caught_up(WorkingSet::default(), scene.log());
    let view = resolve(&mut set, scene.log(), |set| set.query(caller, &query, scene.now()))?;
    Ok(view.try_into().unwrap())
}

/// The stops that the owner's inbox shows after this log.
pub(crate) fn stops(log: &[Entry], now: Timestamp) -> Vec<StopView> {
    let mut whole = WorkingSet::default();
    log.iter().for_each(|entry| whole.apply(entry));
    let query = Query::List(Listing::of(Listed::InboxWithStops));
    let inbox = Vec::<InboxItem>::try_from(whole.query(&owner(), &query, now).unwrap()).unwrap();
    let stop = |item| if let InboxItem::Stop(stop) = item { Some(*stop) } else { None };
    inbox.into_iter().filter_map(stop).collect()
}

/// Gives an agent one whole turn, which ends so.
pub(crate) fn turn(scene: &mut Scenario, agent: &Running, end: TurnEnd) {
    scene.given(&agent.bridge, Command::Activity { working: true });
    scene.given(&agent.bridge, Command::from(News::TurnEnded(end)));
    scene.given(&agent.bridge, Command::Activity { working: false });
}

pub(crate) fn proposing(plan: &str) -> TurnEnd {
    let mut end = TurnEnd::new(TurnOutcome::Finished, Some(plan.into()));
    end.proposes_plan = true;
    end
}

pub(crate) fn record_of(outcome: Outcome) -> RecordId {
    RecordView::try_from(outcome.view).unwrap().id
}

/// The name by which JSON tells a value's variant.
pub(crate) fn tag(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_value(value).unwrap();
    let tag = json.get("type").or(json.get("code")).unwrap_or(&json).as_str();
    tag.map_or_else(|| json.as_object().unwrap().keys().next().unwrap().clone(), Into::into)
}

/// One command of a story, with the state on either side of it.
pub(crate) struct Moment<'a> {
    pub(crate) attempt: &'a Attempt,
    pub(crate) before: &'a State,
    pub(crate) result: &'a Result<(Decision, Outcome), Refusal>,
    pub(crate) after: &'a State,
}

/// Plays a story, showing each moment, and gives the state that it ends in.
pub(crate) fn walk(story: &[Attempt], mut look: impl FnMut(Moment<'_>)) -> State {
    let (mut before, mut after) = (State::default(), State::default());
    for attempt in story {
        let result = after.execute(&attempt.caller, attempt.request.clone(), attempt.at);
        look(Moment { attempt, before: &before, result: &result, after: &after });
        result.iter().flat_map(|(decision, _)| decision.entries()).for_each(|e| before.apply(e));
    }
    after
}

/// Closes every open record with the owner's commands alone.
pub(crate) fn close_everything(state: &mut State, at: Timestamp) {
    let sessions: Vec<_> = state.sessions().filter(|s| s.is_open()).map(|s| s.id).collect();
    for session in sessions {
        state.execute(&owner(), Command::End { session, force: true }, at).unwrap();
    }
    for record in state.open_records().map(|record| record.id).collect::<Vec<_>>() {
        for command in
            [Command::Acknowledge { record }, Command::Cancel { record }, abandon(record)]
        {
            let _ = state.execute(&owner(), command, at);
        }
    }
}
