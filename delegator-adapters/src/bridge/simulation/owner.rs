//! What the owner and the agents' tools ask for. Each request acts on what was true when it was
//! sent, and races everything else to the hub.

use delegator_core::{
    Answer, Caller, Channel, ClaimId, Command, Erasure, ErasureTarget, Identity, Issuing, Kind,
    Label, LaunchId, NativeSession, Party, Person, Record, RecordId, Refusal, Request, RequestKey,
    Resume, Rule, Scope, Selector, SessionName, Stage, TerminalRoute, Terms, TextPlace, Token,
    testing::{self, Scenario},
};

use super::{
    agent::Agent,
    protocol::PretendCodec,
    station::{Ending, Link, Station},
    truth::{PROMPT, SECRET, demand},
    wire::Packet,
    work_query::WorkQuery,
    world::World,
};
use crate::bridge::relay::Relay;

const NAMES: [&str; 2] = ["ada", "bob"];
const STATIONS_MAX: usize = 8;

impl World {
    pub(super) fn post(&mut self, caller: Caller, command: Command) {
        let id = Some(RequestKey::lossy(&self.number().to_string()));
        self.wire.push(Packet { caller, request: Request { id, command }, reply_to: None });
    }

    fn some_record(&mut self, suits: impl Fn(&Record) -> bool) -> Option<RecordId> {
        let records = self.saved.state.records().filter(|record| suits(record));
        self.dice.pick(records.map(|record| record.id))
    }

    pub(super) fn act_as_owner(&mut self) {
        if self.hub.is_none() {
            return;
        }
        let command = match self.dice.below(16) {
            _ if self.dice.one_in(self.odds.meddling) => self.meddle(),
            0..=7 => self.some_record(|r| r.stage == Stage::Pending).map(|id| self.reply(id)),
            8 => Some(self.message()),
            9 | 10 => self.some_record(|r| r.stage == Stage::Uncertain).map(|id| self.settle(id)),
            11 => {
                let is_lost =
                    |r: &Record| !r.open && r.reply.is_some() && !r.has_reached(Stage::Completed);
                self.some_record(is_lost).map(|record| Command::Forward { record })
            }
            12 => return self.overstep(),
            _ => return self.start_agent(),
        };
        if let Some(command) = command {
            self.post(self.owner.clone(), command);
        }
    }

    pub(super) fn name_the_owner(&mut self) {
        let token = Token::new("kim's");
        let (label, scopes) =
            (Label::lossy("phone"), [Scope::Owner, Scope::Message, Scope::Wake].into());
        let terms = Terms { label, scopes, project: None, session: None, expires: None };
        let mut issuing = Issuing::new(token.credential(), terms);
        issuing.person = Some(Person::lossy("kim"));
        if self.commit(&Scenario::owner(), issuing.into()).is_ok() {
            self.owner = Caller::bearer(&token);
        }
    }

    /// Now and then it is the wrong kind of reply, which must be refused.
    pub(super) fn reply(&mut self, record: RecordId) -> Command {
        let asked = self.saved.state.record(record).unwrap();
        let is_secret = asked.question().is_some_and(|question| question.has_secret());
        let is_question = (asked.kind() == Kind::Question) != self.dice.one_in(12);
        match (is_question, self.dice.one_in(4)) {
            (true, false) => {
                let text = format!("{}{}.", if is_secret { SECRET } else { "text" }, self.number());
                Command::Answer { record, revision: None, answer: Answer::of([text]) }
            }
            (true, true) => Command::Decline { record },
            (false, false) => Command::Allow { record, choice: self.dice.one_in(3).then_some(1) },
            (false, true) => Command::Deny { record, reason: None },
        }
    }

    fn message(&mut self) -> Command {
        Command::Send {
            project: testing::identity("").profile.project,
            task: None,
            to: SessionName::lossy([NAMES[0], NAMES[1], Party::OWNER][self.dice.below(5) / 2]),
            session: None,
            text: format!("message {}", self.number()),
            wake: !self.dice.one_in(3),
            reply_to: None,
        }
    }

    fn settle(&mut self, record: RecordId) -> Command {
        if self.dice.one_in(3) {
            return Command::Abandon { record, note: "enough".into() };
        }
        self.reconcile(record)
    }

    pub(super) fn reconcile(&mut self, record: RecordId) -> Command {
        let findings = self.truth.history(record, &mut self.dice);
        let state = &self.saved.state;
        let to = state.record(record).unwrap().opening.transport;
        let ending =
            to.and_then(|to| state.session(to.session)?.generation(to.generation)?.ending.as_ref());
        Command::Reconcile {
            record,
            device: testing::identity("").profile.device,
            after_exit: ending.is_some_and(|ending| ending.proved),
            findings,
        }
    }

    fn meddle(&mut self) -> Option<Command> {
        let station = self.dice.pick(&self.stations)?;
        let session = station.transport.session;
        let launch = station.launch;
        let credential = station.credentials[self.dice.below(2)];
        Some(match self.dice.below(32) {
            0 => Command::RevokeGrant { launch },
            1 => Command::RevokeCredential { credential },
            2 | 3 => Command::End { session, force: self.dice.one_in(2) },
            4..=7 => Command::Interrupt { session },
            kind => {
                let suits =
                    |record: &Record| record.open && (kind < 12 || record.stage != Stage::Pending);
                Command::Cancel { record: self.some_record(suits)? }
            }
        })
    }

    /// Everything that is closed; or else one text of an open record, which must be refused.
    pub(super) fn erase(&mut self) {
        let mut selector = Selector::before(self.clock.wall());
        self.saved.log.iter().for_each(|entry| selector.take(entry.clone(), true));
        let mut erasure = selector.finish().erasures("tidying up").next();
        let open = self.saved.state.open_records().find(|record| record.message().is_some());
        if let Some(mail) = open.filter(|_| self.dice.one_in(3)) {
            erasure = Some(Erasure::new(
                ErasureTarget::Text,
                "a leak",
                vec![TextPlace::new(mail.seq, 0)],
            ));
        }
        erasure
            .into_iter()
            .for_each(|erasure| self.post(Scenario::owner(), Command::Erase(erasure)));
    }

    /// An agent or a bridge tries what is not its to do.
    fn overstep(&mut self) {
        let Some(record) = self.some_record(|record| record.open) else { return };
        let Some(station) = self.dice.pick(&self.stations) else { return };
        let bridge = station.as_bridge.clone();
        let agent = station.as_agent.clone();
        let asker = self.saved.state.record(record).unwrap().opening.transport;
        if asker == Some(station.transport) {
            let caller = if self.dice.one_in(2) { bridge } else { agent };
            let reply = self.reply(record);
            self.post(caller, reply);
        } else {
            self.post(bridge, Command::Claim { record, claim: ClaimId(record.0) });
        }
    }

    pub(super) fn use_mail(&mut self, index: usize) {
        let command = match self.some_record(|mail| mail.open && mail.opening.transport.is_none()) {
            Some(record) if self.dice.one_in(3) => Command::Read { record },
            Some(record) if self.dice.one_in(2) => Command::Acknowledge { record },
            _ => self.message(),
        };
        self.post(self.stations[index].as_agent.clone(), command);
    }

    /// The hub cannot see a death on another machine, so the owner reports it from there.
    pub(super) fn reap_elsewhere(&mut self) {
        let index = self.dice.below(self.stations.len());
        let station = &mut self.stations[index];
        let session = self.saved.state.session(station.transport.session).unwrap();
        let ending = session.generation(station.transport.generation).unwrap().ending.as_ref();
        let is_dead = station.relay.is_none() && !station.agent.is_alive;
        let is_proved = ending.is_some_and(|ending| ending.proved);
        if self.hub.is_some() && !station.is_on_hubs_machine && is_dead && !is_proved {
            let process_gone = station.reap();
            self.commit(&Scenario::owner(), process_gone).unwrap();
        }
    }

    /// Resumes the latest session of some name, whether or not it may be, or else starts one.
    pub(super) fn start_agent(&mut self) {
        let name = NAMES[usize::from(self.dice.one_in(3))];
        let mut identity = testing::identity(name);
        for scope in [Scope::Execute, Scope::History, Scope::Wake] {
            if self.dice.one_in(6) {
                identity.scopes.remove(&scope);
            }
        }
        let sessions = self.stations.iter().map(|station| station.transport.session);
        let mut sessions = sessions.filter_map(|id| self.saved.state.session(id));
        let latest = sessions.rfind(|session| session.name.as_str() == name);
        let is_hopeless = latest.is_some_and(|session| session.is_open()) && !self.dice.one_in(8);
        if is_hopeless || self.stations.len() == STATIONS_MAX {
            return;
        }
        let resumable = latest.filter(|session| session.native.is_some());
        identity.resume = resumable.map(|session| Resume { session: session.id, adopt: false });
        // A refusal leaves things as they were.
        let _ = self.begin(identity);
    }

    fn begin(&mut self, identity: Identity) -> Result<(), Refusal> {
        let tokens = [(); 3].map(|()| Token::new(self.number().to_string()));
        let [starter, bridge, agent] = tokens.each_ref().map(Token::credential);
        let [as_starter, as_bridge, as_agent] = tokens.each_ref().map(Caller::bearer);
        // The hub does not expect a bridge for a generation that was begun through the library.
        let as_starter = as_starter.via(Channel::Cli);
        let owner = Scenario::owner();
        let launch = LaunchId(self.mint());
        let scopes = identity.scopes.clone();
        let label = Label::lossy("operator");
        let identity = Box::new(identity);
        let terms =
            Terms { label, scopes: scopes.clone(), project: None, session: None, expires: None };
        self.commit(&owner, Command::IssueCredential { credential: starter, terms })?;
        self.commit(
            &as_starter,
            Command::Present { launch, identity: identity.clone(), approve: None },
        )?;
        self.commit(&owner, Command::Grant { launch, scopes: scopes.clone() })?;
        self.commit(&owner, Command::Start { launch })?;
        self.commit(
            &as_starter,
            Command::Begin { launch, identity, bridge, agent, process: None },
        )?;

        let transport = self.saved.state.launch(launch).unwrap().transport.unwrap();
        let session = self.saved.state.session(transport.session).unwrap();
        for earlier in self.stations.iter().filter(|old| old.transport.session == session.id) {
            let ending = session.generation(earlier.transport.generation).unwrap().ending.as_ref();
            let is_gone = ending.is_some_and(|ending| !ending.proved || !earlier.agent.is_alive);
            demand(
                is_gone,
                Rule::R9,
                "a second agent started, and the owner had not ended the first",
            );
        }
        let codec = PretendCodec::new(self.dice.one_in(3), self.dice.one_in(3));
        let mut relay = Relay::new(Box::new(codec), launch, session.id, &scopes);
        relay.prompt = self.dice.one_in(2).then(|| PROMPT.into());
        relay.once = self.dice.one_in(8);
        relay.open();
        self.stations.push(Station {
            transport,
            launch,
            credentials: [starter, bridge],
            as_bridge,
            as_agent,
            relay: Some(relay),
            agent: Agent::spawn(
                NativeSession::lossy(&session.id.to_string()),
                !self.dice.one_in(4),
                [Some(TerminalRoute::Proxy), Some(TerminalRoute::Hooks), None, None]
                    [self.dice.below(4)],
            ),
            is_on_hubs_machine: self.dice.one_in(2),
            revived_by_claim_at: None,
            link: Link::default(),
            work_query: WorkQuery::new(self.clock.steady()),
            ending: Ending::NotYet,
            turns_logged: 0,
        });
        Ok(())
    }
}
