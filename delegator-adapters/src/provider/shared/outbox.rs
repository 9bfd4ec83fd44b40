//! Collects one call's outputs, in order.

use delegator_core::{Ask, Evidence, Fact, NativeRequest, NativeSession};
use serde_json::Value;

use crate::provider::{Failure, Output};

#[derive(Default)]
pub(crate) struct Outbox(Vec<Output>);

impl Outbox {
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

    pub(crate) fn said(&mut self, thread: Option<String>, text: &str) {
        if !text.trim().is_empty() {
            self.push(Output::Said { thread, text: text.to_owned() });
        }
    }

    /// Binds the session, or fails if its id cannot be recorded. Says whether it bound.
    pub(crate) fn bind(&mut self, id: &str, history: Option<String>) -> bool {
        let native = id.parse::<NativeSession>();
        let bound = native.is_ok();
        match native {
            Ok(native) => self.push(Output::Bound { native, history }),
            Err(error) => self.fail(format!("the agent gave no usable session id: {error}")),
        }
        bound
    }

    pub(crate) fn fail(&mut self, why: String) {
        self.push(Output::Failed(Failure::Other(why)));
    }

    pub(crate) fn into_outputs(self) -> Vec<Output> {
        self.0
    }
}

/// Reports Working and Idle only when they change.
#[derive(Default)]
pub(crate) struct Activity {
    working: bool,
}

impl Activity {
    /// Ends a call. Idle comes after its evidence, so a bridge that leaves on Idle misses none.
    pub(crate) fn report(&mut self, working: bool, mut out: Outbox) -> Vec<Output> {
        if std::mem::replace(&mut self.working, working) != working {
            out.push(if working { Output::Working } else { Output::Idle });
        }
        out.into_outputs()
    }
}
