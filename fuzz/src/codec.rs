//! Plays any bytes to a codec as if they were a recorded transcript.
//!
//! A line that the recording's client wrote becomes a reply, a message or an interrupt, so those
//! interleave with the agent's frames. Any other line is a frame as it stands.

use std::collections::{BTreeSet, VecDeque};

use delegator_adapters::provider::{Agent, Codec, Output, RunSettings};
use delegator_core::{Answer, Ask, Fact, FieldAnswer, Id, NativeRequest, RecordId, Reply, Source};
use serde_json::{Value, json};

/// Where a client's frame holds an id that the agent will repeat.
const ID_PLACES: [&str; 4] = ["/id", "/request_id", "/uuid", "/params/clientUserMessageId"];

/// Panics if the codec does, or breaks its contract.
pub fn play(agent: &dyn Agent, input: &[u8]) {
    let mut settings = RunSettings::new("/workspace", Id::from_bytes([7; 16]));
    settings.resume = input.starts_with(b"resume").then(|| "earlier".parse().unwrap());
    let mut player = Player {
        codec: agent.prepare(&settings).unwrap().codec,
        waiting: VecDeque::new(),
        written: BTreeSet::new(),
        last_frame: Value::Null,
        renamed: Vec::new(),
        records: 0,
    };
    player.call(|codec| codec.open());
    for line in String::from_utf8_lossy(input).lines() {
        match serde_json::from_str::<Value>(line) {
            Ok(entry) if entry["dir"] == "to_native" => player.act(&entry["frame"], line),
            Ok(mut entry) if entry["dir"] == "from_native" => player.hear(entry["frame"].take()),
            _ => player.call(|codec| codec.read(line)),
        }
    }
}

struct Player {
    codec: Box<dyn Codec>,
    waiting: VecDeque<NativeRequest>,
    /// The keys for which a reply or a message was written.
    written: BTreeSet<String>,
    last_frame: Value,
    /// The recording's ids, and the codec's own in their place.
    renamed: Vec<(Value, Value)>,
    records: u64,
}

impl Player {
    fn call(&mut self, call: impl FnOnce(&mut dyn Codec) -> Vec<Output>) {
        for output in call(&mut *self.codec) {
            match output {
                Output::Write(frame) => {
                    assert!(!frame.contains(['\n', '\r']), "a frame is one line");
                    self.last_frame = serde_json::from_str(&frame).unwrap_or_default();
                }
                Output::Asked(request) if !matches!(request.ask, Ask::Unsupported { .. }) => {
                    self.waiting.retain(|earlier| earlier.key != request.key);
                    self.waiting.push_back(request);
                }
                Output::Evidence { key, evidence } if evidence.fact == Fact::Accepted => {
                    assert!(self.written.contains(&key), "{key} is accepted, but was not written");
                    assert_ne!(evidence.source, Source::Bridge);
                }
                _ => {}
            }
        }
    }

    fn hear(&mut self, mut frame: Value) {
        rename(&mut frame, &self.renamed);
        self.call(|codec| codec.read(&frame.to_string()));
        // The recordings' client did not ask Codex for these.
        for method in ["account/read", "config/read"] {
            if self.last_frame["method"] == method {
                let response = json!({"id": self.last_frame["id"], "result": {"config": {}}});
                self.call(|codec| codec.read(&response.to_string()));
            }
        }
    }

    fn act(&mut self, recorded: &Value, line: &str) {
        self.records += 1;
        let record = RecordId(Id::derive(&[&self.records.to_be_bytes()]));
        let method = recorded["method"].as_str().or(recorded["request"]["subtype"].as_str());
        match method.or(recorded["type"].as_str().filter(|kind| *kind == "user")) {
            Some("turn/start" | "turn/steer" | "session/prompt" | "user") => {
                let accepts = self.codec.accepts_messages();
                match self.codec.message(record, line) {
                    Ok(outputs) => {
                        self.written.insert(record.to_string());
                        self.call(|_| outputs);
                    }
                    Err(why) => assert!(!accepts, "it takes messages, but not this one: {why}"),
                }
            }
            Some("turn/interrupt" | "session/cancel" | "interrupt") => {
                self.call(|codec| codec.interrupt());
            }
            Some(_) => {}
            None => return self.reply(record, line),
        }
        for place in ID_PLACES {
            if let (Some(old), Some(new)) =
                (recorded.pointer(place), self.last_frame.pointer(place))
                && !old.is_array()
                && !old.is_object()
            {
                self.renamed.push((old.clone(), new.clone()));
            }
        }
    }

    fn reply(&mut self, record: RecordId, line: &str) {
        let Some(NativeRequest { key, ask, .. }) = self.waiting.pop_front() else { return };
        if line.contains("error") {
            return self.call(|codec| codec.refuse(&key, line));
        }
        let reply = reply_like(line, &ask);
        if let Ok(outputs) = self.codec.reply(&key, record, &reply) {
            self.written.insert(key.clone());
            self.call(|_| outputs);
            assert!(self.codec.reply(&key, record, &reply).is_err(), "{key} took a second reply");
        }
    }
}

/// A reply that fits the request, and says what the recorded one did where it can.
fn reply_like(line: &str, ask: &Ask) -> Reply {
    let says_no = ["deny", "decline", "reject"].iter().any(|word| line.contains(word));
    match ask {
        Ask::Question(question) if !says_no => {
            let answer = |field: &delegator_core::Field| {
                let labels = || field.options.iter().map(|option| option.label.as_str());
                let value = labels().find(|label| line.contains(label)).or(labels().next());
                let note = (field.notes && line.contains("note")).then(|| "a note".into());
                FieldAnswer { values: vec![value.unwrap_or("1").into()], note }
            };
            Reply::Answer(Answer(question.fields.iter().map(answer).collect()))
        }
        Ask::Permission(permission) if !says_no && !permission.choices.is_empty() => {
            let choice = line.len() % permission.choices.len();
            Reply::Allow { choice: choice as u32, reach: permission.choices[choice].reach }
        }
        Ask::Permission(_) => Reply::Deny { reason: Some("not now".into()) },
        _ => Reply::Decline,
    }
}

fn rename(value: &mut Value, renamed: &[(Value, Value)]) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(|value| rename(value, renamed)),
        Value::Object(members) => members.values_mut().for_each(|value| rename(value, renamed)),
        _ => {
            if let Some((_, new)) = renamed.iter().rfind(|(old, _)| old == value) {
                *value = new.clone();
            }
        }
    }
}
