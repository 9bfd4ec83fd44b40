//! Plays a recorded session to a codec, which takes the recording client's place.

use std::{collections::BTreeMap, fs, path::Path};

use delegator_adapters::provider::Agent;
use delegator_core::{Ask, Reply};
use serde_json::{Value, json};

use crate::desk::{Desk, settings};

/// A transcript, the owner's replies in the order of the recorded ones, and the requests' states.
pub(crate) type Case<'a> = (&'a str, &'a [Reply], &'a [&'a str]);

/// Checks that the codec writes the recorded replies, and what follows from them.
pub(crate) fn check(agent: &dyn Agent, cases: &[Case]) {
    let mut timelines = String::new();
    for (name, replies, states) in cases {
        let player = Player::play(agent, name, replies);
        assert_eq!(player.differences, Vec::new(), "{name}");
        assert_eq!(player.desk.states(), *states, "{name}");
        assert!(!player.desk.working, "{name} ends idle");
        let has_turn_end = player.desk.timeline.iter().any(|line| line.starts_with("turn "));
        assert!(has_turn_end, "{name} ends in silence (R14)");
        timelines += &format!("{name}\n  {}\n", player.desk.timeline.join("\n  "));
    }
    insta::assert_snapshot!(format!("{}_from_{}", agent.provider(), cases[0].0), timelines);
}

/// For a recording whose client wrote something else: the agent then "mishears" the codec.
pub(crate) fn play(agent: &dyn Agent, name: &str, replies: &[Reply]) -> Desk {
    Player::play(agent, name, replies).desk
}

/// A desk that has been played up to and including the first request.
pub(crate) fn until_asked(agent: &dyn Agent, name: &str) -> Desk {
    let mut player = Player::new(agent, &[]);
    for (from_agent, frame) in load(agent, name) {
        if player.desk.asked().is_empty() {
            player.step(from_agent, &frame);
        }
    }
    player.desk
}

/// Each frame, and whether the agent sent it.
pub(crate) fn load(agent: &dyn Agent, name: &str) -> Vec<(bool, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let path = folder.join(format!("{}/{name}.jsonl", agent.provider()));
    let entry = |line| {
        let entry: Value = serde_json::from_str(line).expect("a fixture is JSON Lines");
        (entry["dir"] == "from_native", entry["frame"].clone())
    };
    fs::read_to_string(path).expect("the fixture exists").lines().map(entry).collect()
}

pub(crate) struct Player {
    pub(crate) desk: Desk,
    replies: std::vec::IntoIter<Reply>,
    /// The recording's ids and wordings, and the codec's in their place.
    renamed: Vec<(Value, Value)>,
    /// Requests that await a reply, by native id.
    asked: BTreeMap<String, usize>,
    /// The native id of the agent's latest request, which an ACP codec may hold until an update.
    latest: Value,
    /// A reply that was recorded while the codec still held its request. No owner could have given
    /// it then, so it is played once the request is shown.
    postponed: Option<Value>,
    /// Replies as written and as recorded, where they differ.
    differences: Vec<(Value, Value)>,
}

impl Player {
    pub(crate) fn new(agent: &dyn Agent, replies: &[Reply]) -> Self {
        Self {
            desk: Desk::open(agent, &settings()),
            replies: Vec::from(replies).into_iter(),
            renamed: Vec::new(),
            asked: BTreeMap::new(),
            latest: Value::Null,
            postponed: None,
            differences: Vec::new(),
        }
    }

    fn play(agent: &dyn Agent, name: &str, replies: &[Reply]) -> Self {
        let mut player = Self::new(agent, replies);
        for (from_agent, frame) in load(agent, name) {
            player.step(from_agent, &frame);
        }
        assert_eq!(player.replies.len(), 0, "{name} has a place for every reply");
        player
    }

    pub(crate) fn step(&mut self, from_agent: bool, frame: &Value) {
        if from_agent { self.hear(frame) } else { self.act(frame) }
    }

    fn rename(&self, value: &Value) -> Value {
        match value {
            Value::Array(values) => values.iter().map(|value| self.rename(value)).collect(),
            Value::Object(members) => {
                members.iter().map(|(name, value)| (name.clone(), self.rename(value))).collect()
            }
            _ => self
                .renamed
                .iter()
                .rfind(|(old, _)| old == value)
                .map_or(value, |(_, new)| new)
                .clone(),
        }
    }

    fn hear(&mut self, frame: &Value) {
        let before = self.desk.asked().len();
        self.desk.read(&self.rename(frame));
        // The recording client did not look up the file that Codex's patch adds.
        if self.desk.last_written()["method"] == "fs/getMetadata" {
            let error = json!({"message": "No such file or directory (os error 2)"});
            self.desk.read(&json!({"id": self.desk.last_written()["id"], "error": error}));
        }
        if frame["method"] != "session/update" {
            self.latest = frame.get("request_id").unwrap_or(&frame["id"]).clone();
        }
        if self
            .desk
            .asked()
            .get(before)
            .is_some_and(|slip| !matches!(slip.ask(), Ask::Unsupported { .. }))
        {
            self.asked.insert(self.latest.to_string(), before);
            if let Some(recorded) = self.postponed.take() {
                self.reply(&recorded);
            }
        }
        // The recording client did not ask Codex for these.
        for (method, result) in
            [("account/read", json!({})), ("config/read", json!({"config": {}}))]
        {
            if self.desk.last_written()["method"] == method {
                self.desk.read(&json!({"id": method, "result": result}));
            }
        }
    }

    fn act(&mut self, frame: &Value) {
        let method = frame["method"].as_str().or(frame["request"]["subtype"].as_str());
        match method.or(frame["type"].as_str().filter(|kind| *kind == "user")) {
            Some("initialize" | "thread/start" | "session/new" | "session/set_mode") => {
                self.adopt_ids(frame)
            }
            Some("turn/start" | "turn/steer" | "session/prompt" | "user") => {
                if self.desk.message("Go.").is_ok() {
                    self.adopt_ids(frame);
                }
            }
            Some("turn/interrupt" | "session/cancel" | "interrupt") => self.desk.interrupt(),
            Some(_) => {}
            None => self.reply(frame),
        }
    }

    fn adopt_ids(&mut self, recorded: &Value) {
        for place in [
            "/id",
            "/request_id",
            "/uuid",
            "/params/clientUserMessageId",
            "/response/response/message",
        ] {
            if let (Some(old), Some(new)) =
                (recorded.pointer(place), self.desk.last_written().pointer(place))
            {
                self.renamed.extend((old != new).then(|| (old.clone(), new.clone())));
            }
        }
    }

    fn reply(&mut self, recorded: &Value) {
        let id = recorded.get("id").unwrap_or(&recorded["response"]["request_id"]);
        let Some(asked) = self.asked.remove(&id.to_string()) else {
            self.postponed = (*id == self.latest).then(|| recorded.clone());
            return;
        };
        let Some(reply) = self.replies.next() else { return };
        if self.desk.reply(asked, reply).is_ok() {
            self.adopt_ids(recorded);
            let bare = |frame: &Value| json!([frame["id"], frame["result"], frame["response"]]);
            let (written, recorded) =
                (bare(self.desk.last_written()), bare(&self.rename(recorded)));
            self.differences.extend((written != recorded).then_some((written, recorded)));
        }
    }
}
