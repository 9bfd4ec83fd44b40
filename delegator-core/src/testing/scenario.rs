//! A fixture: given these commands, when that one comes, then this is so.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    check::{Checker, Violation},
    command::{Command, Request},
    engine::outcome::Outcome,
    event::Entry,
    id::{CredentialId, Id, LaunchId, RecordId},
    model::{
        authority::{Caller, Proof, Scope, Terms, Token},
        launch::Identity,
        record::{Ask, NativeRequest, Record, Transport},
        refusal::Refusal,
        stage::Stage,
    },
    name::{Label, NativeSession},
    state::State,
    time::Timestamp,
};

/// One command, as somebody gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// Who gave it.
    pub caller: Caller,
    /// The command, with its id.
    pub request: Request,
    /// When, by the pretend clock.
    pub at: Timestamp,
}

impl Attempt {
    /// The credential that its caller presents; none for the host.
    pub fn credential(&self) -> Option<CredentialId> {
        match self.caller.proof {
            Proof::Bearer(id) => Some(id),
            Proof::Host(_) => None,
        }
    }
}

/// A generation that a [`Scenario`] began.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Running {
    /// The generation.
    pub transport: Transport,
    /// Its grant.
    pub launch: LaunchId,
    /// Its own bridge.
    pub bridge: Caller,
    /// Its agent, who sends and reads mail.
    pub agent: Caller,
}

/// A state and its log, on a pretend clock, with ids that are the same on every run.
///
/// The methods that set a scene panic if a command of theirs is refused.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    state: State,
    log: Vec<Entry>,
    attempts: Vec<Attempt>,
    elapsed: Duration,
    minted: u64,
    pub(super) holders: BTreeMap<CredentialId, Caller>,
}

impl Scenario {
    /// The host, who has every scope.
    pub fn owner() -> Caller {
        Caller::host("owner")
    }

    /// What the log comes to.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Every entry so far.
    pub fn log(&self) -> &[Entry] {
        &self.log
    }

    /// Every command so far, refused ones included.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The pretend time.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(0).after(self.elapsed)
    }

    /// Lets time pass.
    pub fn wait(&mut self, time: Duration) {
        self.elapsed += time;
    }

    /// An unused id.
    pub fn mint(&mut self) -> Id {
        self.minted += 1;
        Id::derive(&[b"scenario", &self.minted.to_be_bytes()])
    }

    /// An unused token, as the id to issue it under and the caller who presents it.
    pub fn token(&mut self) -> (CredentialId, Caller) {
        let token = Token::new(self.mint().to_string());
        self.holders.insert(token.credential(), Caller::bearer(&token));
        (token.credential(), Caller::bearer(&token))
    }

    /// Carries out the command under test.
    ///
    /// # Errors
    ///
    /// Its refusal.
    pub fn when(
        &mut self,
        caller: &Caller,
        request: impl Into<Request>,
    ) -> Result<Outcome, Refusal> {
        let (request, at) = (request.into(), self.now());
        self.attempts.push(Attempt { caller: caller.clone(), request: request.clone(), at });
        let (decision, outcome) = self.state.execute(caller, request, at)?;
        self.log.extend_from_slice(decision.entries());
        Ok(outcome)
    }

    /// Carries out a command that sets the scene.
    #[track_caller]
    pub fn given(&mut self, caller: &Caller, request: impl Into<Request>) -> Outcome {
        match self.when(caller, request) {
            Ok(outcome) => outcome,
            Err(refusal) => panic!("the scene cannot be set: {refusal}"),
        }
    }

    /// Issues a credential with just these scopes, for every project.
    pub fn holder(&mut self, scopes: impl IntoIterator<Item = Scope>) -> Caller {
        let (credential, caller) = self.token();
        let (label, scopes) = (Label::lossy("holder"), scopes.into_iter().collect());
        let terms = Terms { label, scopes, project: None, session: None, expires: None };
        self.given(&Self::owner(), Command::IssueCredential { credential, terms });
        caller
    }

    /// Starts the [example agent](super::identity) under this name.
    #[track_caller]
    pub fn start(&mut self, name: &str) -> Running {
        match self.begin(super::identity(name)) {
            Ok(running) => running,
            Err(refusal) => panic!("the agent cannot start: {refusal}"),
        }
    }

    /// Grants an identity the scopes that it asks for, begins its generation, and binds it.
    ///
    /// # Errors
    ///
    /// The first refusal on the way.
    pub fn begin(&mut self, identity: Identity) -> Result<Running, Refusal> {
        let (owner, launch) = (Self::owner(), LaunchId(self.mint()));
        let (approve, identity) = (Some(identity.scopes.clone()), Box::new(identity));
        self.when(&owner, Command::Present { launch, identity: identity.clone(), approve })?;
        let [(bridge, as_bridge), (agent, as_agent)] = [self.token(), self.token()];
        self.when(&owner, Command::Begin { launch, identity, bridge, agent, process: None })?;
        let transport = self.state.launch(launch).and_then(|launch| launch.transport);
        let transport = transport.ok_or(Refusal::NoGrant)?;
        let native = NativeSession::lossy(&transport.session.to_string());
        self.when(&as_bridge, Command::Bind { native, history: None })?;
        Ok(Running { transport, launch, bridge: as_bridge, agent: as_agent })
    }

    /// Has an agent ask, under a new native key.
    #[track_caller]
    pub fn ask(&mut self, agent: &Running, ask: Ask) -> RecordId {
        let record = RecordId(self.mint());
        let native = Box::new(NativeRequest { key: self.minted.to_string(), thread: None, ask });
        self.given(&agent.bridge, Command::Ask { record, native, context: None });
        record
    }

    /// A record that must exist.
    #[track_caller]
    pub fn record(&self, id: RecordId) -> &Record {
        self.state.record(id).expect("the scenario has no such record")
    }

    /// The stages on a record's receipt, in order.
    #[track_caller]
    pub fn stages(&self, id: RecordId) -> Vec<Stage> {
        self.record(id).receipts.iter().map(|receipt| receipt.stage).collect()
    }

    /// Runs a [`Checker`] over the log.
    ///
    /// # Errors
    ///
    /// The first rule that it breaks.
    pub fn verify(&self) -> Result<(), Violation> {
        let mut checker = Checker::default();
        self.log.iter().try_for_each(|entry| checker.check(entry))
    }
}
