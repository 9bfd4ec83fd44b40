//! Checks a [`Codec`] against its contract, given a small [`Sample`] of its agent's frames.
//!
//! ```
//! use delegator_adapters::testing::{conformance::Sample, scripted::ScriptedCodec};
//! use delegator_core::{Answer, Ask, Question, Reply};
//! use serde_json::json;
//!
//! let ask = Ask::Question(Question::text("Which database?"));
//! let reply = Reply::Answer(Answer::of(["Postgres"]));
//! let request = json!({"request": {"id": "1", "ask": ask}});
//! let echo = json!({"echo": {"id": "1", "reply": reply}});
//! let turn_end = json!({"turn_ended": {"completed": true}});
//!
//! Sample::new(|| Box::new(ScriptedCodec::default()), [json!({"hello": "session-1"})])
//!     .exchange([&request], reply, [&echo, &turn_end])
//!     .withdrawal([&request], [&turn_end])
//!     .check()?;
//! # Ok::<(), delegator_adapters::testing::conformance::Violations>(())
//! ```
//!
//! | Check | What the codec must do |
//! |---|---|
//! | `handshake` | bind a session, and not fail |
//! | `delivery` | ask, write the reply, and report it accepted once the agent shows that |
//! | `one_reply` | take no second reply to a request |
//! | `unknown_key` | take no reply to a request that was never asked |
//! | `dead_key` | take no reply to a request that the agent has given up |
//! | `refusal` | write a refusal, and then take no reply and report no evidence |
//! | `early_acceptance` | report no acceptance of a reply that it did not write |
//! | `unsupported` | refuse what it cannot carry at once, and report it |
//! | `messages` | write a message if it says that it takes one, and only then |
//! | `one_line` | write no line break, whatever the owner typed |
//! | `damage` | not panic when a frame is lost, repeated, cut short or altered |
//!
//! Passing shows that these hold on the sample. It does not show that the evidence means what the
//! agent meant. Later releases may add checks of the same contract.

mod checks;
mod damage;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use delegator_core::{Ask, Id, NativeRequest, RecordId, Reply};

use self::{
    checks::{Asked, Outcome, messages, no, one_line_in_message, read, require, two_line_replies},
    damage::damaged,
};
use crate::provider::{Codec, Output};

/// The record behind every reply and message. A codec that sends its id to the agent can be given
/// frames that repeat it.
pub const RECORD: RecordId = RecordId(Id::from_bytes([0x5a; 16]));

/// Frames as the agent would write them. Each scene is played to a new codec, after the handshake.
///
/// The frames are fixed, so a codec must choose the same ids each time that it is made.
#[must_use]
pub struct Sample {
    new_codec: Box<dyn Fn() -> Box<dyn Codec>>,
    handshake: Vec<String>,
    scenes: Vec<Scene>,
}

struct Scene {
    /// They end with a request.
    asking: Vec<String>,
    kind: SceneKind,
    following: Vec<String>,
}

enum SceneKind {
    Exchange(Reply),
    Withdrawal,
    Unsupported,
}

impl Sample {
    /// `handshake` is what the agent writes, after [`Codec::open`], until its session is bound.
    pub fn new(
        new_codec: impl Fn() -> Box<dyn Codec> + 'static,
        handshake: impl IntoIterator<Item: ToString>,
    ) -> Self {
        Self { new_codec: Box::new(new_codec), handshake: texts(handshake), scenes: Vec::new() }
    }

    /// Adds frames that end with a request, a reply that fits it, and the frames by which the agent
    /// shows that it took that reply. Give one exchange for each kind of request.
    pub fn exchange(
        self,
        asking: impl IntoIterator<Item: ToString>,
        reply: Reply,
        accepting: impl IntoIterator<Item: ToString>,
    ) -> Self {
        self.scene(texts(asking), SceneKind::Exchange(reply), texts(accepting))
    }

    /// Adds frames that end with a request, and those by which the agent gives it up unanswered.
    pub fn withdrawal(
        self,
        asking: impl IntoIterator<Item: ToString>,
        ending: impl IntoIterator<Item: ToString>,
    ) -> Self {
        self.scene(texts(asking), SceneKind::Withdrawal, texts(ending))
    }

    /// Adds frames that end with a request which the codec cannot carry.
    pub fn unsupported(self, asking: impl IntoIterator<Item: ToString>) -> Self {
        self.scene(texts(asking), SceneKind::Unsupported, Vec::new())
    }

    /// Runs every check that the sample has a scene for.
    ///
    /// # Errors
    ///
    /// With each check that failed or panicked. A sample with no exchange fails `delivery`.
    pub fn check(&self) -> Result<(), Violations> {
        let mut found = Violations(Vec::new());
        found.run("handshake", "the handshake", || self.start().map(drop));
        if !found.0.is_empty() {
            // Every other check starts with the handshake, and would only repeat its failure.
            return Err(found);
        }
        found.run("messages", "the handshake", || messages(self.start()?));
        found.run("one_line", "a message", || one_line_in_message(self.start()?));
        found.run("delivery", "the sample", || {
            let is_exchange = |scene: &Scene| matches!(scene.kind, SceneKind::Exchange(_));
            require(self.scenes.iter().any(is_exchange), "it has no exchange")
        });
        for (number, scene) in (1..).zip(&self.scenes) {
            let place = format!("scene {number}");
            let mut run = |name, check: &dyn Fn(&mut Asked) -> Outcome| {
                found.run(name, &place, || check(&mut self.ask(scene)?));
            };
            match &scene.kind {
                SceneKind::Exchange(reply) => {
                    run("delivery", &|asked| asked.delivery(reply));
                    run("one_reply", &|asked| asked.one_reply(reply));
                    run("unknown_key", &|asked| asked.unknown_key(reply));
                    run("refusal", &|asked| asked.refusal(reply));
                    run("early_acceptance", &|asked| asked.early_acceptance());
                    run("one_line", &|asked| asked.one_line_in_refusal());
                    for typed in two_line_replies(reply) {
                        run("one_line", &|asked| asked.one_line_in_reply(&typed));
                    }
                }
                SceneKind::Withdrawal => run("dead_key", &|asked| asked.dead_key()),
                SceneKind::Unsupported => run("unsupported", &|asked| asked.unsupported()),
            }
            found.run("damage", &place, || self.damage(scene));
        }
        if found.0.is_empty() { Ok(()) } else { Err(found) }
    }

    fn scene(mut self, asking: Vec<String>, kind: SceneKind, following: Vec<String>) -> Self {
        self.scenes.push(Scene { asking, kind, following });
        self
    }

    fn start(&self) -> Result<Box<dyn Codec>, String> {
        let mut codec = (self.new_codec)();
        let mut outputs = codec.open();
        outputs.extend(read(&mut *codec, &self.handshake));
        if let Some(failed) = outputs.iter().find(|output| matches!(output, Output::Failed(_))) {
            return Err(format!("the handshake gave {failed:?}"));
        }
        let is_bound = outputs.iter().any(|output| matches!(output, Output::Bound { .. }));
        require(is_bound, "no session was bound").map(|()| codec)
    }

    fn ask<'a>(&self, scene: &'a Scene) -> Result<Asked<'a>, String> {
        let mut codec = self.start()?;
        let (last, earlier) = scene.asking.split_last().ok_or("no frame asks")?;
        read(&mut *codec, earlier);
        let outputs = codec.read(last);
        let request = last_request(&outputs).ok_or("the last asking frame gave no request")?;
        Ok(Asked { codec, request, outputs, following: &scene.following })
    }

    /// Plays the whole scene once for each way to damage each of its frames.
    fn damage(&self, scene: &Scene) -> Outcome {
        let frames: Vec<_> =
            self.handshake.iter().chain(&scene.asking).chain(&scene.following).collect();
        for (at, frame) in frames.iter().enumerate() {
            for instead in damaged(frame) {
                let before = frames[..at].iter().copied();
                let played = before.chain(&instead).chain(frames[at + 1..].iter().copied());
                guarded(|| self.play(scene, played))
                    .map_err(|why| format!("{why}, with {instead:?} in place of {frame:?}"))?;
            }
        }
        Ok(())
    }

    /// Only a panic is of interest, because a damaged frame may rightly lead to any outputs.
    fn play<'a>(&self, scene: &Scene, frames: impl Iterator<Item = &'a String>) {
        let mut codec = (self.new_codec)();
        codec.open();
        for frame in frames {
            // A bridge passes on only a reply that fits, and damage may have changed the request.
            if let Some(request) = last_request(&codec.read(frame))
                && let SceneKind::Exchange(reply) = &scene.kind
            {
                let reply =
                    if fits(reply, &request.ask) { reply.clone() } else { no(&request.ask) };
                let _ = codec.reply(&request.key, RECORD, &reply);
            }
        }
        codec.interrupt();
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sample").field("scenes", &self.scenes.len()).finish_non_exhaustive()
    }
}

/// The checks that a codec failed. It prints one line for each, with the scene and the cause.
/// Scenes are numbered from 1, in the order in which they were added.
pub struct Violations(Vec<(&'static str, String)>);

impl Violations {
    /// The name of each failed check, as in the [module's table](self), once for each failure.
    pub fn checks(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(check, _)| *check)
    }

    fn run(&mut self, name: &'static str, place: &str, check: impl FnOnce() -> Outcome) {
        if let Err(why) = guarded(check).flatten() {
            self.0.push((name, format!("in {place}, {why}")));
        }
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the codec breaks its contract:")?;
        self.0.iter().try_for_each(|(check, why)| write!(f, "\n{check}: {why}"))
    }
}

/// The same lines as `Display`, since a failed test prints this form.
impl fmt::Debug for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Violations {}

fn fits(reply: &Reply, ask: &Ask) -> bool {
    match (reply, ask) {
        (Reply::Answer(answer), Ask::Question(asked)) => answer.0.len() == asked.fields.len(),
        (Reply::Allow { choice, reach }, Ask::Permission(asked)) => {
            asked.choices.get(*choice as usize).is_some_and(|offered| offered.reach == *reach)
        }
        _ => false,
    }
}

fn texts(frames: impl IntoIterator<Item: ToString>) -> Vec<String> {
    frames.into_iter().map(|frame| frame.to_string()).collect()
}

fn last_request(outputs: &[Output]) -> Option<NativeRequest> {
    outputs.iter().rev().find_map(|output| match output {
        Output::Asked(request) => Some(request.clone()),
        _ => None,
    })
}

/// A codec that panicked is never used again, so the state that it was left in does not matter.
fn guarded<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or_else(|| panic.downcast_ref::<&str>().copied());
        format!("the codec panicked: {}", words.unwrap_or("with no message"))
    })
}
