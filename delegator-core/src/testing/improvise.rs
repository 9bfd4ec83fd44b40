//! From arbitrary bytes to a story. Commands drawn blindly would nearly all name nothing, so each
//! is fitted to the state that the earlier ones left.

use std::time::Duration;

use super::{Scenario, identity, permission, question, secret_question};
use crate::{
    command::{
        Command, Request,
        arguments::{
            Asking, Issuing, Presenting, ReadingPart, Revoking, RevokingPerson, Skipping,
            TakingBack, Witness,
        },
        progress::{
            AboutStop, Acting, Asked, Exiting, Missing, News, Prompting, Reporting, Tidying,
        },
        terminal::{Crediting, HandingOver, Switching},
    },
    id::{ClaimId, CredentialId, Id, LaunchId, RecordId, SessionId},
    limits::PART_BYTES_MIN,
    model::{
        authority::{Caller, Scope, Terms},
        circumstance::Circumstance,
        erasure::{Erasure, ErasureTarget, TextPlace},
        evidence::{Evidence, Fact, Source},
        launch::{Identity, Launch, Resume, Setting},
        message::Party,
        moment::{Call, CallEnd},
        permission::{Action, ActionOutcome},
        question::Answer,
        record::{Ask, NativeRequest, Record, Transport},
        session::{Process, Profile, Status},
        stage::Stage,
        stop::{EndCause, Manner, TurnEnd, TurnOutcome},
        terminal::{TerminalReply, TerminalRoute},
    },
    name::{Device, Label, NativeSession, Person, Project, RequestKey, SessionName},
    offer::record::forwarding_text,
};

/// The bytes behind one command. A fixed number lets shrinking drop one command and keep the rest.
pub(super) const DICE_BYTES: usize = 20;
const NAMES: [&str; 3] = ["ada", "bob", Party::OWNER];
const TEXTS: [&str; 4] = ["yes", "no", "later", " "];
const PEOPLE: [&str; 2] = ["kim", "lee"];
const NOTHING: Id = Id::from_bytes([7; 16]);

impl Scenario {
    /// The story that these bytes stand for, 20 to a command. It suits a fuzzer: any bytes will do.
    pub fn improvise(bytes: &[u8]) -> Self {
        let mut scenario = Self::default();
        scenario.start(NAMES[0]);
        let (scopes, label) = (Scope::ALL.iter().copied().collect(), Label::lossy("laptop"));
        let terms = Terms { label, scopes, project: None, session: None, expires: None };
        let person = Some(Person::lossy(PEOPLE[0]));
        let issuing = Issuing { person, ..Issuing::new(scenario.token().0, terms) };
        scenario.given(&Scenario::owner(), Command::IssueTo(issuing));
        for dice in bytes.chunks(DICE_BYTES) {
            Turn { scenario: &mut scenario, dice }.play();
        }
        scenario
    }
}

struct Turn<'a> {
    scenario: &'a mut Scenario,
    dice: &'a [u8],
}

/// A command, and who would ordinarily give it; none for the host.
type Move = (Option<CredentialId>, Command);

impl Turn<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.dice.split_off_first().map_or(0, |die| usize::from(*die) % bound.max(1))
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn pick_or<T: Copy>(&mut self, items: &[T], otherwise: T) -> T {
        items.get(self.below(items.len())).copied().unwrap_or(otherwise)
    }

    fn play(mut self) {
        let seconds = if self.one_in(64) { 8 * 3600 } else { 1 };
        self.scenario.wait(Duration::from_secs(seconds));
        let (twist, which) = (self.below(32), self.below(256));
        let (natural, command) = self.draw();
        let Self { scenario, .. } = self;
        let earlier = scenario.attempts().iter().rev().nth(which % 4).cloned();
        let holder = natural.and_then(|id| scenario.holders.get(&id));
        let stranger = scenario.holders.values().nth(which % scenario.holders.len());
        let is_a_persons = |id: &CredentialId| {
            scenario.state().credential(*id).is_some_and(|it| it.person.is_some() && it.is_open())
        };
        let people: Vec<_> = scenario.holders.iter().filter(|(id, _)| is_a_persons(id)).collect();
        let caller = match twist {
            28.. => stranger,
            18.. if natural.is_none() => people.get(which % people.len().max(1)).map(|it| it.1),
            _ => holder,
        };
        let caller: Caller = caller.cloned().unwrap_or_else(Scenario::owner);
        let is_keyed = twist % 2 == 1 || matches!(command, Command::Send { .. });
        let id = is_keyed.then(|| RequestKey::lossy(&scenario.mint().short()));
        // A refusal is part of the story.
        let _ = match (twist, earlier) {
            (26, Some(earlier)) => scenario.when(&earlier.caller, earlier.request),
            (27, Some(earlier)) => {
                scenario.when(&earlier.caller, Request { command, ..earlier.request })
            }
            _ => scenario.when(&caller, Request { id, command }),
        };
    }

    fn draw(&mut self) -> Move {
        let is_deserted =
            self.scenario.state().sessions().all(|session| session.running().is_none());
        match self.below(45) {
            _ if is_deserted && self.one_in(2) => self.launch(),
            0..=2 => self.ask(),
            3..=6 => self.reply(),
            7..=11 => self.claim(),
            12..=17 | 32..=34 => self.testify(),
            35 => self.forward(),
            36..=40 => self.progress(),
            41..=44 => self.terminal(),
            18..=19 => self.cancel(),
            20..=21 => self.recover(),
            22..=24 => self.mail(),
            25..=26 => self.live(),
            27..=29 => self.launch(),
            30 if self.one_in(2) => self.erase(),
            30 => self.authorize(),
            _ => self.observe(),
        }
    }

    /// One text of a late entry, whether or not something still needs it.
    fn erase(&mut self) -> Move {
        let log = self.scenario.log().iter().rev();
        let with_text = log.filter(|entry| !entry.event.clone().texts_mut().is_empty());
        let seqs: Vec<_> = with_text.map(|entry| entry.seq).take(8).collect();
        let texts = vec![TextPlace::new(self.pick_or(&seqs, 0), 0)];
        (None, Command::Erase(Erasure::new(ErasureTarget::Text, self.text(), texts)))
    }

    /// Whether to prepare a record that suits, rather than give a command that cannot work.
    fn lacks(&mut self, suits: impl Fn(&Record) -> bool) -> bool {
        !self.scenario.state().records().any(suits) && !self.one_in(4)
    }

    /// Usually a record that suits, with its bridge.
    fn record(&mut self, suits: impl Fn(&Record) -> bool) -> (RecordId, Option<CredentialId>) {
        let any = self.one_in(5);
        let state = self.scenario.state();
        let with_bridge = |record: &Record| {
            let to = record.opening.transport;
            let generation = to.and_then(|to| state.session(to.session)?.generation(to.generation));
            (record.id, generation.map(|generation| generation.charter.bridge))
        };
        let any = any || !state.records().any(&suits);
        let records: Vec<_> =
            state.records().filter(|record| any || suits(record)).map(with_bridge).collect();
        self.pick_or(&records, (RecordId(NOTHING), None))
    }

    /// Usually a generation that runs, with its bridge and its agent.
    fn generation(&mut self) -> (Transport, Option<CredentialId>, Option<CredentialId>) {
        let any = self.one_in(6);
        let mut all = Vec::new();
        for session in self.scenario.state().sessions() {
            for run in session.generations.iter().filter(|run| any || run.ending.is_none()) {
                let transport = Transport { session: session.id, generation: run.number };
                all.push((transport, Some(run.charter.bridge), Some(run.charter.agent)));
            }
        }
        self.pick_or(&all, (Transport { session: SessionId(NOTHING), generation: 1 }, None, None))
    }

    fn session(&mut self) -> SessionId {
        let sessions: Vec<_> = self.scenario.state().sessions().map(|session| session.id).collect();
        self.pick_or(&sessions, SessionId(NOTHING))
    }

    fn text(&mut self) -> String {
        self.pick(&TEXTS).into()
    }

    fn project(&mut self) -> Project {
        Project::lossy(if self.one_in(8) { "blog" } else { "shop" })
    }

    fn evidence(&mut self, usual: Source) -> Evidence {
        let fact = match self.below(4) {
            0 => Fact::Accepted,
            1 => Fact::Finished,
            _ => self.pick(Fact::ALL),
        };
        let source = if self.one_in(4) { self.pick(Source::ALL) } else { usual };
        Evidence::direct(fact, "a frame").seen_in(source)
    }

    fn ask(&mut self) -> Move {
        let ask = match self.below(8) {
            0..=2 => question(),
            3..=5 => permission(),
            6 => secret_question(),
            _ => Ask::Unsupported { method: "novel".into(), reason: "unknown method".into() },
        };
        let is_described = matches!(ask, Ask::Permission(_)) && self.one_in(2);
        let native = NativeRequest::new(self.below(6).to_string(), ask);
        let mut asking = Asking::new(RecordId(self.scenario.mint()), native);
        asking.context = Some(self.text());
        if is_described {
            let warning = Circumstance::Warning(self.text());
            asking.circumstances = vec![Circumstance::Environment(self.text()), warning];
        }
        (self.generation().1, asking.into())
    }

    fn cancel(&mut self) -> Move {
        let record = self.record(|record| record.open).0;
        let receipts = self.scenario.state().record(record).into_iter().flat_map(|r| &r.receipts);
        let saved = receipts.filter(|line| matches!(line.stage, Stage::Answered | Stage::Saved));
        let saved: Vec<_> = saved.map(|line| line.seq).collect();
        match self.one_in(3) {
            true => {
                (None, Command::TakeBack(TakingBack { record, receipt: self.pick_or(&saved, 0) }))
            }
            false => (None, Command::Cancel { record }),
        }
    }

    fn reply(&mut self) -> Move {
        if self.lacks(|record| record.stage == Stage::Pending) {
            return self.ask();
        }
        let record = self.record(|record| record.stage == Stage::Pending).0;
        let is_question = self.scenario.state().record(record).and_then(Record::question).is_some();
        let number = self.pick(&[None, None, None, Some(1), Some(1), Some(2)]);
        let command = match (is_question != self.one_in(6), self.one_in(4)) {
            (true, false) => {
                Command::Answer { record, revision: number, answer: Answer::of([self.text()]) }
            }
            (true, true) => Command::Decline { record },
            (false, false) => Command::Allow { record, choice: number },
            (false, true) => Command::Deny { record, reason: number.map(|_| self.text()) },
        };
        (None, command)
    }

    fn claim(&mut self) -> Move {
        if self.lacks(Record::is_claimable) {
            return self.reply();
        }
        let (record, bridge) = self.record(|record| record.is_claimable());
        let claim = ClaimId(Id::from_bytes([u8::from(self.one_in(4)); 16]));
        (bridge, Command::Claim { record, claim })
    }

    fn testify(&mut self) -> Move {
        let is_under_way = |record: &Record| record.open && record.claim.is_some();
        if self.lacks(is_under_way) {
            return self.claim();
        }
        let (record, bridge) = self.record(is_under_way);
        (bridge, Command::Observe { record, evidence: self.evidence(Source::Stream) })
    }

    fn forward(&mut self) -> Move {
        (
            None,
            Command::Forward {
                record: self.record(|record| forwarding_text(record, None).is_ok()).0,
            },
        )
    }

    fn recover(&mut self) -> Move {
        if self.lacks(|record| record.stage == Stage::Uncertain) {
            return self.live();
        }
        let kind = self.below(3);
        let (record, _) = self.record(|record| record.stage == Stage::Uncertain);
        let command = match kind {
            0 | 1 => {
                let findings = (0..=kind).map(|_| self.evidence(Source::History)).collect();
                Command::Reconcile {
                    record,
                    device: identity("").profile.device,
                    after_exit: true,
                    findings,
                }
            }
            _ => Command::Abandon { record, note: self.text() },
        };
        (None, command)
    }

    fn mail(&mut self) -> Move {
        let sender = self.generation().2.filter(|_| !self.one_in(3));
        let kind = self.below(8);
        let (record, _) = self.record(|record| record.open && record.opening.transport.is_none());
        let state = self.scenario.state();
        let recipient = state.record(record).and_then(|mail| match mail.message()?.to {
            Party::Session { id, .. } => Some(state.session(id)?.running()?.charter.agent),
            _ => None,
        });
        let sender = if (1..=3).contains(&kind) && !self.one_in(4) { recipient } else { sender };
        let command = match kind {
            0 => Command::Post { project: self.project(), task: None, text: self.text() },
            1 => Command::Read { record },
            2 => Command::ReadPart(ReadingPart::new(record, self.pick(&[0, PART_BYTES_MIN]), 0)),
            3 => Command::Acknowledge { record },
            _ => Command::Send {
                to: SessionName::lossy(self.pick(&[NAMES[0], NAMES[0], NAMES[1], NAMES[2]])),
                project: self.project(),
                task: None,
                session: None,
                text: self.text().repeat(self.pick(&[1, 400])),
                wake: kind > 5,
                reply_to: self.one_in(4).then_some(record),
            },
        };
        (sender, command)
    }

    fn live(&mut self) -> Move {
        let (transport, bridge, _) = self.generation();
        let session = transport.session;
        match self.below(14) {
            12 => (bridge, Command::SkipHistory(Skipping::new(2, 1 << 17))),
            13 => {
                let (record, _) = self.record(|record| record.open);
                let line = self.scenario.state().record(record).map(|found| &found.receipts[0]);
                let (seq, at) = line.map_or((0, self.scenario.now()), |line| (line.seq, line.at));
                (
                    bridge,
                    Command::Attest(Witness { record, seq: seq + u64::from(self.one_in(2)), at }),
                )
            }
            0..=3 => (None, Command::Presence { transport, reachable: self.one_in(3) }),
            4 => (None, Command::Interrupt { session }),
            5 => (None, Command::End { session, force: false }),
            6 => (None, Command::End { session: self.session(), force: true }),
            7 => (None, Command::ProcessGone { transport, device: identity("").profile.device }),
            8 => (bridge, Command::Exit { detail: self.text() }),
            9 => (bridge, Command::Activity { working: self.one_in(2) }),
            10 => (bridge, Command::Gap { bytes: 1 << 30 }),
            _ => {
                let process = Process { pid: 7, started: 1, realm: "boot".into() };
                (bridge, Command::Spawned { process })
            }
        }
    }

    fn news(&mut self) -> News {
        match self.below(10) {
            0..=1 => News::Announced(Manner { sees_every_action: true, once: self.one_in(4) }),
            2 => News::Retrying(self.one_in(2).then(|| self.text())),
            3 => News::AskedInTerminal(self.text()),
            4 => News::OnBranch(Some(self.text())),
            5 => News::LeftPlanMode,
            _ => News::TurnEnded(TurnEnd {
                proposes_plan: self.one_in(2),
                turn: self.one_in(3).then(|| self.text()),
                ..TurnEnd::new(self.pick(TurnOutcome::ALL), Some(self.text()))
            }),
        }
    }

    fn progress(&mut self) -> Move {
        let (Transport { session, .. }, bridge, _) = self.generation();
        match self.below(17) {
            0..=4 => (bridge, self.news().into()),
            5..=6 => (bridge, Command::Activity { working: self.one_in(2) }),
            7 => (None, Command::Dismiss(AboutStop::new(self.session(), None))),
            8 | 16 => self.plan(session, bridge),
            9 => (bridge, Command::ExitWithCause(Exiting::new(self.pick(EndCause::ALL), "gone"))),
            10 => (bridge, Command::CapturePrompt(Prompting::new(session, self.text()))),
            11 => {
                let call =
                    Call::new("call", Action::Command { command: self.text(), folder: None });
                let end = (!self.one_in(3)).then(|| CallEnd::new(ActionOutcome::Ran, None, ""));
                let record = self.record(|record| record.claim.is_some()).0;
                let asked = self.pick(&[Asked::No, Asked::Unknown, Asked::By(record)]);
                (bridge, Command::CaptureAction(Box::new(Acting { session, call, end, asked })))
            }
            12 => (None, Command::ObservedGone(Missing::new(self.session()))),
            13 => (None, Command::Tidy(Tidying::default())),
            _ => {
                let native = NativeSession::lossy(self.pick(&NAMES[..2]));
                let plain = Reporting::new(identity("").profile, native, self.pick(Status::ALL));
                let report = Reporting { news: vec![self.news()], ..plain };
                (None, Command::ReportWithNews(Box::new(report)))
            }
        }
    }

    fn terminal(&mut self) -> Move {
        let (Transport { session, .. }, bridge, _) = self.generation();
        match self.below(10) {
            0..=1 => {
                let route = (!self.one_in(4)).then(|| self.pick(TerminalRoute::ALL));
                (bridge, News::Terminal(route).into())
            }
            2 if self.one_in(2) => (bridge, News::Attended.into()),
            2 => (bridge, News::WaitsInTerminal.into()),
            3 => {
                let native = NativeSession::lossy(self.pick(&NAMES));
                (bridge, Command::Switch(Switching::new(native, None)))
            }
            4 => (None, Command::HandOver(HandingOver::new(session))),
            _ => {
                let (record, bridge) = self.record(|record| record.open && record.ask().is_some());
                let is_question = self.scenario.state().record(record).and_then(Record::question);
                let reply = match (is_question.is_some() != self.one_in(6), self.one_in(3)) {
                    (true, false) => TerminalReply::Answer(Answer::of([self.text()])),
                    (true, true) => TerminalReply::Decline,
                    (false, false) => TerminalReply::Allow { reach: None },
                    (false, true) => TerminalReply::Deny { reason: Some(self.text()) },
                };
                let evidence = Evidence::direct(Fact::AnsweredInTerminal, "a frame");
                (bridge, Command::CreditTerminal(Box::new(Crediting::new(record, evidence, reply))))
            }
        }
    }

    /// The next step toward carrying out a plan, which chance alone would hardly ever reach.
    fn plan(&mut self, id: SessionId, bridge: Option<CredentialId>) -> Move {
        let stop = self.scenario.state().session(id).and_then(|found| found.progress.stop.as_ref());
        if stop.is_some_and(|stop| stop.proposes_plan) || self.one_in(4) {
            return (None, Command::ImplementPlan(AboutStop::new(id, None)));
        }
        let end = TurnEnd { proposes_plan: true, ..TurnEnd::new(TurnOutcome::Finished, None) };
        (bridge, News::TurnEnded(end).into())
    }

    fn identity(&mut self) -> Identity {
        let mut identity = identity(self.pick(&NAMES[..2]));
        identity.profile.project = self.project();
        if self.one_in(2) {
            identity.scopes.remove(&self.pick(Scope::ALL));
        }
        if !self.one_in(3) {
            identity.resume = Some(Resume { session: self.session(), adopt: self.one_in(2) });
            identity.name = None;
        }
        identity
    }

    fn launch(&mut self) -> Move {
        let (kind, any) = (self.below(12), self.one_in(6));
        let state = self.scenario.state();
        let launches = self.scenario.log().iter().filter_map(|entry| entry.event.subject());
        let mut launches = launches.filter_map(|id| state.launch(LaunchId(id)));
        let is_recent =
            |launch: &Launch| self.scenario.now().since(launch.created_at).as_secs() < 12;
        let latest = launches.rfind(|launch| any || launch.is_open()).cloned();
        let Some(found) = latest.filter(|launch| kind > 1 && (any || is_recent(launch))) else {
            let (launch, identity) = (LaunchId(self.scenario.mint()), Box::new(self.identity()));
            if kind == 1 && self.one_in(2) {
                let settings = vec![Setting::Argument(self.text()), Setting::Once];
                let presenting = Presenting::new(launch, *identity, settings);
                return (None, Command::PresentWithSettings(Box::new(presenting)));
            }
            let approve = (kind != 1).then(|| identity.scopes.clone());
            return (None, Command::Present { launch, identity, approve });
        };
        let launch = found.id;
        match kind {
            2 => (None, Command::Grant { launch, scopes: found.identity.scopes }),
            3 => (None, Command::Start { launch }),
            4 => (None, Command::RevokeGrant { launch }),
            _ => {
                let (bridge, agent) = (self.scenario.token().0, self.scenario.token().0);
                let identity = Box::new(found.identity);
                (found.presenter, Command::Begin { launch, identity, bridge, agent, process: None })
            }
        }
    }

    fn authorize(&mut self) -> Move {
        if self.one_in(3) {
            let known: Vec<_> = self.scenario.holders.keys().copied().collect();
            let credential = self.pick(&known);
            return match self.below(5) {
                0 | 1 => (None, Command::RevokeWithDependents(Revoking::new(credential))),
                2 => (
                    None,
                    Command::RevokePerson(RevokingPerson::new(Person::lossy(self.pick(&PEOPLE)))),
                ),
                _ => (None, Command::RevokeCredential { credential }),
            };
        }
        let terms = Terms {
            label: Label::lossy("holder"),
            scopes: [self.pick(Scope::ALL), self.pick(Scope::ALL)].into(),
            project: self.one_in(2).then(|| self.project()),
            session: self.one_in(4).then(|| self.session()),
            expires: self.one_in(3).then(|| self.scenario.now().after(Duration::from_secs(20))),
        };
        let issuing = Issuing {
            person: self.one_in(2).then(|| Person::lossy(self.pick(&PEOPLE))),
            device: self.one_in(4).then(|| Device::lossy(self.pick(&["desk", "elsewhere"]))),
            ..Issuing::new(self.scenario.token().0, terms)
        };
        (None, if self.one_in(3) { Command::IssueLogin(issuing) } else { issuing.into() })
    }

    fn observe(&mut self) -> Move {
        let (transport, bridge, _) = self.generation();
        let native = NativeSession::lossy(self.pick(&NAMES[..2]));
        match self.below(4) {
            0 => (bridge, Command::Bind { native, history: None }),
            1 => {
                let (session, text) = (transport.session, self.text());
                (bridge, Command::Capture { session, thread: None, text })
            }
            _ => {
                let profile = Box::new(Profile { project: self.project(), ..identity("").profile });
                let status = self.pick(Status::ALL);
                (None, Command::Report { profile, native, history: None, status, process: None })
            }
        }
    }
}
