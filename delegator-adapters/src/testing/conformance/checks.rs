//! The clauses of the contract, one function for each.

use delegator_core::{Answer, Ask, Fact, FieldAnswer, Id, NativeRequest, RecordId, Reply, Route};

use super::RECORD;
use crate::provider::{Codec, Output};

const TWO_LINES: &str = "one\ntwo\r\nthree";

/// How one check went: if badly, what the codec did.
pub(super) type Outcome = Result<(), String>;

/// A codec that has just reported a scene's request.
pub(super) struct Asked<'a> {
    pub(super) codec: Box<dyn Codec>,
    pub(super) request: NativeRequest,
    /// What the asking frame gave.
    pub(super) outputs: Vec<Output>,
    pub(super) following: &'a [String],
}

impl Asked<'_> {
    fn reply(&mut self, reply: &Reply) -> Result<Vec<Output>, String> {
        let outputs = self.codec.reply(&self.request.key, RECORD, reply);
        outputs.map_err(|why| format!("the reply was not taken: {why}"))
    }

    fn follow(&mut self) -> Vec<Output> {
        read(&mut *self.codec, self.following)
    }

    fn facts(&self, outputs: &[Output]) -> Vec<Fact> {
        let fact = |output: &Output| match output {
            Output::Evidence { key, evidence } | Output::ConsultHistory { key, then: evidence } => {
                (*key == self.request.key).then_some(evidence.fact)
            }
            _ => None,
        };
        outputs.iter().filter_map(fact).collect()
    }

    fn is_accepted(&self, outputs: &[Output]) -> bool {
        self.facts(outputs).contains(&Fact::Accepted)
    }

    pub(super) fn delivery(&mut self, reply: &Reply) -> Outcome {
        require(writes(&self.reply(reply)?), "the reply wrote nothing")?;
        let outputs = self.follow();
        // Some protocols leave no sign in the stream, and their codecs send the bridge to history.
        let consults = outputs.iter().any(|output| matches!(output, Output::ConsultHistory { .. }));
        require(consults || self.is_accepted(&outputs), "the reply was never reported as accepted")
    }

    pub(super) fn one_reply(&mut self, reply: &Reply) -> Outcome {
        self.reply(reply)?;
        require(self.reply(reply).is_err(), "the same reply was taken twice")?;
        require(
            self.reply(&no(&self.request.ask)).is_err(),
            "a second, different reply was taken",
        )?;
        self.follow();
        require(self.reply(reply).is_err(), "a second reply was taken after the first had arrived")
    }

    pub(super) fn unknown_key(&mut self, reply: &Reply) -> Outcome {
        let unknown = format!("{}-never-asked", self.request.key);
        require(self.codec.reply(&unknown, RECORD, reply).is_err(), "a reply was taken for it")
    }

    pub(super) fn dead_key(&mut self) -> Outcome {
        self.follow();
        require(self.reply(&no(&self.request.ask)).is_err(), "a reply was taken after its end")
    }

    pub(super) fn refusal(&mut self, reply: &Reply) -> Outcome {
        // An agent does not wait for an answer that travels as a message, so it needs no refusal.
        let waits =
            !matches!(&self.request.ask, Ask::Question(asked) if asked.route == Route::Message);
        let mut outputs = self.codec.refuse(&self.request.key, "it could not be recorded");
        require(writes(&outputs) || !waits, "the refusal wrote nothing")?;
        require(self.reply(reply).is_err(), "a reply was taken after the refusal")?;
        outputs.extend(self.follow());
        let facts = self.facts(&outputs);
        require(facts.is_empty(), &format!("the refusal was followed by evidence: {facts:?}"))
    }

    /// Someone else may answer, so the agent's frames alone never show that our reply was taken.
    pub(super) fn early_acceptance(&mut self) -> Outcome {
        let outputs = self.follow();
        let is_early = self.is_accepted(&self.outputs) || self.is_accepted(&outputs);
        require(!is_early, "a reply was reported as accepted though none was written")
    }

    pub(super) fn unsupported(&mut self) -> Outcome {
        require(matches!(self.request.ask, Ask::Unsupported { .. }), "the request was carried")?;
        require(writes(&self.outputs), "the agent got no refusal, and would wait for ever")?;
        require(self.reply(&Reply::Decline).is_err(), "a reply was taken after the refusal")
    }

    /// A codec may also turn such a reply down, which writes nothing.
    pub(super) fn one_line_in_reply(&mut self, reply: &Reply) -> Outcome {
        one_line(&self.reply(reply).unwrap_or_default())
    }

    pub(super) fn one_line_in_refusal(&mut self) -> Outcome {
        one_line(&self.codec.refuse(&self.request.key, TWO_LINES))
    }
}

pub(super) fn messages(mut codec: Box<dyn Codec>) -> Outcome {
    // A second message meets an agent that is busy with the first.
    for record in [RECORD, RecordId(Id::from_bytes([0xa5; 16]))] {
        match (codec.accepts_messages(), codec.message(record, "Go on.")) {
            (true, Ok(outputs)) => require(writes(&outputs), "a message wrote nothing")?,
            (true, Err(why)) => return Err(format!("it takes messages, but not this one: {why}")),
            (false, Ok(_)) => return Err("it takes no messages, but took this one".into()),
            (false, Err(_)) => {}
        }
    }
    Ok(())
}

pub(super) fn one_line_in_message(mut codec: Box<dyn Codec>) -> Outcome {
    one_line(&codec.message(RECORD, TWO_LINES).unwrap_or_default())
}

/// A line break would end the frame, and the agent would read the owner's next line as another.
fn one_line(outputs: &[Output]) -> Outcome {
    outputs.iter().try_for_each(|output| match output {
        Output::Write(frame) if frame.contains(['\n', '\r']) => Err(format!("it wrote {frame:?}")),
        _ => Ok(()),
    })
}

/// Replies like this one, with line breaks in each place where the owner can type.
pub(super) fn two_line_replies(reply: &Reply) -> Vec<Reply> {
    let Reply::Answer(Answer(given)) = reply else {
        return vec![Reply::Deny { reason: Some(TWO_LINES.into()) }];
    };
    // One field at a time, since a field that takes no text may keep the whole reply from its write.
    let variants = given.iter().enumerate().flat_map(|(at, field)| {
        let value = FieldAnswer { values: vec![TWO_LINES.into()], note: None };
        let note = FieldAnswer { note: Some(TWO_LINES.into()), ..field.clone() };
        [value, note].map(|typed| {
            let mut answer = given.clone();
            answer[at] = typed;
            Reply::Answer(Answer(answer))
        })
    });
    variants.collect()
}

/// The reply that says no, which every request takes.
pub(super) fn no(ask: &Ask) -> Reply {
    if matches!(ask, Ask::Permission(_)) { Reply::Deny { reason: None } } else { Reply::Decline }
}

pub(super) fn read(codec: &mut dyn Codec, frames: &[String]) -> Vec<Output> {
    frames.iter().flat_map(|frame| codec.read(frame)).collect()
}

fn writes(outputs: &[Output]) -> bool {
    outputs.iter().any(|output| matches!(output, Output::Write(_)))
}

pub(super) fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
