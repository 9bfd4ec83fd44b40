//! Collects one call's outputs, in order.

use delegator_core::{
    Ask, Circumstance, Evidence, Fact, NativeRequest, NativeSession, TerminalReply,
};
use serde_json::Value;

use crate::provider::codec::{Failure, Output};

#[derive(Default)]
pub(crate) struct Outputs(Vec<Output>);

impl Outputs {
    pub(crate) fn push(&mut self, output: Output) {
        self.0.push(output);
    }

    pub(crate) fn write(&mut self, frame: &Value) {
        self.push(Output::Write(frame.to_string()));
    }

    pub(crate) fn evidence(&mut self, key: &str, found: impl IntoIterator<Item = Evidence>) {
        let output = |evidence| Output::Evidence { key: key.to_owned(), evidence };
        self.0.extend(found.into_iter().map(output));
    }

    pub(crate) fn direct(&mut self, key: &str, fact: Fact, detail: impl Into<String>) {
        self.evidence(key, [Evidence::direct(fact, detail)]);
    }

    pub(crate) fn inferred(&mut self, key: &str, fact: Fact, detail: impl Into<String>) {
        self.evidence(key, [Evidence::inferred(fact, detail)]);
    }

    pub(crate) fn asked(&mut self, key: &str, thread: Option<String>, ask: Ask) {
        self.push(Output::Asked(NativeRequest { key: key.to_owned(), thread, ask }));
    }

    /// The circumstances of the permission that is [`asked`](Self::asked) next.
    pub(crate) fn circumstances(&mut self, key: &str, circumstances: Vec<Circumstance>) {
        if !circumstances.is_empty() {
            self.push(Output::Circumstances { key: key.to_owned(), circumstances });
        }
    }

    /// Turns down a request that the codec cannot carry. The agent gets `refusal` at once, so that it
    /// does not hang, and the owner gets a record, so that the refusal is not silent.
    pub(crate) fn unsupported(
        &mut self,
        refusal: &Value,
        key: &str,
        thread: Option<String>,
        method: &str,
        reason: String,
    ) {
        self.write(refusal);
        self.asked(key, thread, Ask::Unsupported { method: method.to_owned(), reason });
    }

    pub(crate) fn said(&mut self, thread: Option<String>, text: &str) {
        if !text.trim().is_empty() {
            self.push(Output::Said { thread, text: text.to_owned() });
        }
    }

    /// Binds the session, or fails if its id cannot be recorded. Says whether it bound.
    pub(crate) fn bind(&mut self, id: &str, history: Option<String>) -> bool {
        self.name_session(id, |native| Output::Bound { native, history })
    }

    /// Like [`bind`](Self::bind), for the conversation that a terminal has moved on to.
    pub(crate) fn switch(&mut self, id: &str, history: Option<String>) -> bool {
        self.name_session(id, |native| Output::Switched { native, history })
    }

    fn name_session(&mut self, id: &str, output: impl FnOnce(NativeSession) -> Output) -> bool {
        let native = id.parse::<NativeSession>();
        let is_usable = native.is_ok();
        match native {
            Ok(native) => self.push(output(native)),
            Err(error) => self.fail(format!("the agent gave no usable session id: {error}")),
        }
        is_usable
    }

    /// Credits the terminal, with its reply if that can be read.
    pub(crate) fn answered_in_terminal(
        &mut self,
        key: &str,
        reply: Option<TerminalReply>,
        detail: impl Into<String>,
    ) {
        let (key, evidence) = (key.to_owned(), Evidence::direct(Fact::AnsweredInTerminal, detail));
        self.push(match reply {
            Some(reply) => Output::AnsweredInTerminal { key, evidence, reply },
            None => Output::Evidence { key, evidence },
        });
    }

    pub(crate) fn fail(&mut self, why: String) {
        self.push(Output::Failed(Failure::Other(why)));
    }

    pub(crate) fn into_vec(self) -> Vec<Output> {
        self.0
    }
}
