//! Stands in for the bridge and the ledger: it carries out a codec's outputs and judges each one.

use delegator_adapters::provider::{
    Act, Agent, AskedBy, Codec, Failure, HistoryPlace, Output, RunSettings, Undeliverable,
};
use delegator_core::{
    Action, ActionOutcome, Answer, Ask, Circumstance, Delivery, Evidence, Fact, FieldAnswer, Id,
    NativeRequest, NativeSession, Permission, Question, Reach, Record, RecordId, Reply, Stage,
    judge,
};
use serde_json::{Value, json};

pub(crate) struct Desk {
    pub(crate) codec: Box<dyn Codec>,
    pub(crate) written: Vec<Value>,
    /// Requests and messages, in the order in which they began.
    pub(crate) slips: Vec<Slip>,
    pub(crate) bound: Vec<(NativeSession, Option<String>)>,
    pub(crate) said: Vec<(Option<String>, String)>,
    pub(crate) working: bool,
    pub(crate) idles: usize,
    pub(crate) turn_failures: Vec<Failure>,
    pub(crate) failure: Option<Failure>,
    /// What a timeline would show of each action's end and each turn's, a line each.
    pub(crate) timeline: Vec<String>,
    /// Reads history when the codec asks for that.
    pub(crate) history: History,
    /// The circumstances of the request that is asked next.
    described: Option<(String, Vec<Circumstance>)>,
}

type History = Box<dyn Fn(&Record) -> Vec<Evidence>>;

/// One request or message, and what its evidence has led to.
pub(crate) struct Slip {
    pub(crate) id: RecordId,
    pub(crate) key: String,
    pub(crate) request: Option<NativeRequest>,
    pub(crate) circumstances: Vec<Circumstance>,
    pub(crate) reply: Option<Reply>,
    pub(crate) delivery: Delivery,
    pub(crate) evidence: Vec<Evidence>,
}

pub(crate) fn settings() -> RunSettings {
    RunSettings::new("/workspace", Id::from_bytes([7; 16]))
}

pub(crate) fn answer(values: &[&str]) -> Reply {
    Reply::Answer(Answer::of(values.iter().copied()))
}

pub(crate) fn given(values: &[&str], note: Option<&str>) -> FieldAnswer {
    FieldAnswer {
        values: values.iter().map(|&value| value.into()).collect(),
        note: note.map(Into::into),
    }
}

pub(crate) const ALLOW: Reply = Reply::Allow { choice: 0, reach: Reach::Once };
pub(crate) const DENY: Reply = Reply::Deny { reason: None };

impl Desk {
    pub(crate) fn open(agent: &dyn Agent, settings: &RunSettings) -> Self {
        let mut desk = Self {
            codec: agent.prepare(settings).expect("the settings fit").codec,
            written: Vec::new(),
            slips: Vec::new(),
            bound: Vec::new(),
            said: Vec::new(),
            working: false,
            idles: 0,
            turn_failures: Vec::new(),
            failure: None,
            timeline: Vec::new(),
            history: Box::new(|_| Vec::new()),
            described: None,
        };
        desk.with(|codec| codec.open());
        desk
    }

    pub(crate) fn with(&mut self, call: impl FnOnce(&mut dyn Codec) -> Vec<Output>) {
        for output in call(&mut *self.codec) {
            self.carry_out(output);
        }
    }

    pub(crate) fn read(&mut self, frame: &Value) {
        self.with(|codec| codec.read(&frame.to_string()));
    }

    pub(crate) fn interrupt(&mut self) {
        self.with(|codec| codec.interrupt());
    }

    /// The requests that were asked, in order.
    pub(crate) fn asked(&self) -> Vec<&Slip> {
        self.slips.iter().filter(|slip| slip.request.is_some()).collect()
    }

    pub(crate) fn states(&self) -> Vec<String> {
        self.asked().into_iter().map(Slip::state).collect()
    }

    pub(crate) fn messages(&self) -> Vec<&Slip> {
        self.slips.iter().filter(|slip| slip.request.is_none()).collect()
    }

    pub(crate) fn last_written(&self) -> &Value {
        self.written.last().expect("a frame was written")
    }

    pub(crate) fn allow(&self, asked: usize, choice: u32) -> Reply {
        Reply::Allow {
            choice,
            reach: self.asked()[asked].permission().choices[choice as usize].reach,
        }
    }

    pub(crate) fn reply(&mut self, asked: usize, reply: Reply) -> Result<(), Undeliverable> {
        let mut requests = self.slips.iter_mut().filter(|slip| slip.request.is_some());
        let slip = requests.nth(asked).expect("it was asked");
        let outputs = self.codec.reply(&slip.key, slip.id, &reply)?;
        assert_eq!(slip.delivery.stage, Stage::Pending, "a reply was written for {}", slip.key);
        slip.delivery = Delivery::submitted();
        slip.delivery.denied = matches!(reply, Reply::Deny { .. });
        slip.reply = Some(reply);
        self.with(|_| outputs);
        Ok(())
    }

    pub(crate) fn message(&mut self, text: &str) -> Result<(), Undeliverable> {
        let id = self.next_id();
        let outputs = self.codec.message(id, text)?;
        self.slips.push(Slip::new(id, id.to_string(), None, Delivery::submitted()));
        self.with(|_| outputs);
        Ok(())
    }

    fn next_id(&self) -> RecordId {
        let session = self.bound.first().map_or("", |(native, _)| native.as_str());
        let counts = [self.slips.len(), self.written.len()].map(usize::to_be_bytes);
        RecordId(Id::derive(&[session.as_bytes(), &counts[0], &counts[1]]))
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Write(frame) => {
                assert!(!frame.contains('\n'), "a frame is one line");
                self.written.push(serde_json::from_str(&frame).expect("a frame is JSON"));
            }
            Output::Bound { native, history } => self.bound.push((native, history)),
            Output::Asked(request) => {
                let mut delivery = Delivery::submitted();
                delivery.stage = Stage::Pending;
                delivery.claimed = false;
                if matches!(request.ask, Ask::Unsupported { .. }) {
                    delivery.stage = Stage::Refused;
                    delivery.open = false;
                }
                let mut slip =
                    Slip::new(self.next_id(), request.key.clone(), Some(request), delivery);
                if let Some((key, circumstances)) = self.described.take() {
                    assert_eq!(key, slip.key, "circumstances come just before their request");
                    slip.circumstances = circumstances;
                }
                self.slips.push(slip);
            }
            Output::Circumstances { key, circumstances } => {
                self.described = Some((key, circumstances));
            }
            Output::Evidence { key, evidence } => self.slip(&key).see(evidence),
            Output::ConsultHistory { key, then } => {
                let record = self.slip(&key).record();
                for evidence in (self.history)(&record).into_iter().chain([then]) {
                    self.slip(&key).see(evidence);
                }
            }
            Output::Said { thread, text } => self.said.push((thread, text)),
            Output::Working => self.working = true,
            Output::Idle => {
                self.working = false;
                self.idles += 1;
            }
            Output::TurnFailed(failure) => {
                self.timeline.push(format!("turn failed: {failure}"));
                self.turn_failures.push(failure);
            }
            Output::TurnEnded(outcome) => self.timeline.push(format!("turn {outcome}")),
            Output::ProposedPlan(_) => self.timeline.push("proposed a plan".into()),
            Output::LeftPlanMode => self.timeline.push("left plan mode".into()),
            Output::Retrying(why) => {
                self.timeline.extend(why.map(|why| format!("retrying: {why}")))
            }
            Output::Acted(act) => self.timeline.extend(line_of(&act)),
            Output::Failed(failure) => self.failure = Some(failure),
            other => panic!("the desk does not know {other:?}"),
        }
    }

    fn slip(&mut self, key: &str) -> &mut Slip {
        self.slips.iter_mut().rfind(|slip| slip.key == key).expect("evidence names a known key")
    }
}

fn line_of(Act { call, end, asked, .. }: &Act) -> Option<String> {
    let action = match &call.action {
        Action::Command { command, .. } => format!("`{command}`"),
        Action::Tool { name, .. } => name.clone(),
        Action::Files(files) => files.iter().map(|file| file.headline()).collect(),
        Action::Plan(_) => "plan".into(),
        _ => "access".into(),
    };
    let asked = match asked {
        AskedBy::Request(_) => "asked",
        AskedBy::Nothing => "unasked",
        _ => "perhaps asked",
    };
    let thread = if call.thread.is_some() { "sub-agent " } else { "" };
    Some(format!("{thread}{action}, {asked}: {}", end.as_ref()?.what_happened()))
}

impl Slip {
    fn new(id: RecordId, key: String, request: Option<NativeRequest>, delivery: Delivery) -> Self {
        let (circumstances, evidence) = Default::default();
        Self { id, key, request, circumstances, reply: None, delivery, evidence }
    }

    fn see(&mut self, evidence: Evidence) {
        self.delivery = self.delivery.after(judge(&self.delivery, &evidence));
        self.evidence.push(evidence);
    }

    /// Its stage, then `open` if it is, then its action's outcome if that is known.
    pub(crate) fn state(&self) -> String {
        let Delivery { stage, open, outcome, .. } = self.delivery;
        let mut words = vec![stage.as_str()];
        words.extend((open && stage == Stage::NativeAcknowledged).then_some("open"));
        words.extend((outcome != ActionOutcome::Unknown).then_some(outcome.as_str()));
        words.join(" ")
    }

    pub(crate) fn ask(&self) -> &Ask {
        &self.request.as_ref().expect("it is a request").ask
    }

    pub(crate) fn thread(&self) -> Option<&str> {
        self.request.as_ref()?.thread.as_deref()
    }

    pub(crate) fn question(&self) -> &Question {
        match self.ask() {
            Ask::Question(question) => question,
            other => panic!("not a question: {other:?}"),
        }
    }

    pub(crate) fn permission(&self) -> &Permission {
        match self.ask() {
            Ask::Permission(permission) => permission,
            other => panic!("not a permission: {other:?}"),
        }
    }

    pub(crate) fn reaches(&self) -> Vec<Reach> {
        self.permission().choices.iter().map(|choice| choice.reach).collect()
    }

    pub(crate) fn acceptance(&self) -> &Evidence {
        self.evidence.iter().find(|found| found.fact == Fact::Accepted).expect("it was accepted")
    }

    /// The record as it would stand if the bridge had died just after its write.
    pub(crate) fn record(&self) -> Record {
        let body = match &self.request {
            Some(native) => json!({"request": {"native": native, "revision": 1}}),
            None => json!({"message": {"from": "owner", "to": "owner", "text": "", "wake": true}}),
        };
        serde_json::from_value(json!({
            "id": self.id,
            "seq": 1,
            "opening": {"project": "test", "body": body},
            "stage": "uncertain",
            "open": true,
            "reply": self.reply,
            "outcome": "unknown",
            "cancel_requested": false,
            "receipts": [],
            "remarks": [],
        }))
        .expect("it is a record")
    }

    /// Where history alone would leave that record, once the agent has exited.
    pub(crate) fn reconciled(&self, agent: &dyn Agent, place: &HistoryPlace) -> String {
        let mut delivery = Delivery::submitted();
        delivery.stage = Stage::Uncertain;
        delivery.ended = true;
        delivery.exited = true;
        delivery.denied = self.delivery.denied;
        let mut slip = Self::new(self.id, String::new(), None, delivery);
        let found = agent.read_history(&self.record(), place);
        assert!(!found.is_empty(), "history that proves nothing says so");
        for evidence in found {
            assert_eq!(evidence.source, delegator_core::Source::History);
            slip.see(evidence);
        }
        slip.state()
    }
}
