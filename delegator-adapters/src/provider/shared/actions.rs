//! The actions that have begun, each with the request that asked for it, until they end.

use delegator_core::{
    ActionOutcome, ActionResult, Ask, Call, CallEnd, Evidence, Fact, Reach, TerminalReply,
};

use super::{outputs::Outputs, recent::Recent};
use crate::provider::codec::{Act, AskedBy, Output};

/// By a name that is unique among all of the agent's threads.
#[derive(Default)]
pub(crate) struct Actions(Recent<(Call, AskedBy)>);

impl Actions {
    pub(crate) fn get(&self, name: &str) -> Option<&Call> {
        self.0.get(name).map(|(call, _)| call)
    }

    pub(crate) fn began(&mut self, name: &str, call: Call, out: &mut Outputs) {
        out.push(Output::Acted(Box::new(Act::began(call.clone()))));
        self.0.insert(name, (call, AskedBy::Nothing));
    }

    /// Begins an action, or else takes this fuller account of it. One that was asked for stays as the
    /// owner was shown it.
    pub(crate) fn described(&mut self, name: &str, call: Call, out: &mut Outputs) {
        match self.0.get_mut(name) {
            Some((_, AskedBy::Request(_))) => {}
            Some((known, _)) => *known = call,
            None => self.began(name, call, out),
        }
    }

    /// The agent asks about the action with this name and id. Anything but a permission is ignored.
    pub(crate) fn requested(
        &mut self,
        name: &str,
        id: &str,
        request: Request<'_>,
        out: &mut Outputs,
    ) {
        let Ask::Permission(permission) = request.ask else { return };
        let mut call = Call::new(id, permission.action.clone());
        call.thread = request.thread;
        if self.get(name).is_none() {
            self.began(name, call.clone(), out);
        }
        self.0.insert(name, (call, AskedBy::Request(request.key.into())));
    }

    /// The agent asks about an action without saying which. So none of those that have begun can be
    /// said to have gone ahead unasked.
    pub(crate) fn requested_one_of_them(&mut self, ask: &Ask) {
        if matches!(ask, Ask::Permission(_)) {
            self.asked_elsewhere();
        }
    }

    /// The same, for a request that the owner's inbox does not get.
    pub(crate) fn asked_elsewhere(&mut self) {
        let unasked = self.0.values_mut().filter(|(_, asked)| *asked == AskedBy::Nothing);
        unasked.for_each(|(_, asked)| *asked = AskedBy::Unknown);
    }

    /// The provider puts an action down to its user. It says the same of one that the user's earlier rule
    /// allows, so a wide allow counts only if the action may have been asked for.
    pub(crate) fn decided_in_terminal(&mut self, name: &str, reply: &TerminalReply) {
        let is_wide = reply.allows() && *reply != TerminalReply::Allow { reach: Some(Reach::Once) };
        if let Some((_, asked)) = self.0.get_mut(name)
            && (*asked == AskedBy::Unknown || (*asked == AskedBy::Nothing && !is_wide))
        {
            *asked = AskedBy::Terminal { allowed: reply.allows() };
        }
    }

    /// The agent asks about one step of this action. The reply decides that step and not the whole, which
    /// then cannot be said to have gone ahead unasked either.
    pub(crate) fn requested_part_of(&mut self, name: &str, ask: &Ask) {
        if let (Some((_, asked @ AskedBy::Nothing)), Ask::Permission(_)) =
            (self.0.get_mut(name), ask)
        {
            *asked = AskedBy::Unknown;
        }
    }

    pub(crate) fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub(crate) fn ended(&mut self, name: &str, end: CallEnd, out: &mut Outputs) {
        self.returned(name, end, out);
        self.forget(name);
    }

    /// Its call is over, and its work goes on in the background. So it may end a second time.
    pub(crate) fn returned(&mut self, name: &str, end: CallEnd, out: &mut Outputs) {
        if let Some((call, asked)) = self.0.get(name).cloned() {
            out.push(Output::Acted(Box::new(Act::ended(call, end, asked))));
        }
    }
}

/// A request, as it is given to the bridge.
pub(crate) struct Request<'a> {
    pub(crate) key: &'a str,
    pub(crate) thread: Option<String>,
    pub(crate) ask: &'a Ask,
}

/// An end in the terms of a permission's evidence, so that both are read from a frame in one way.
pub(crate) fn end_of(outcome: Option<Fact>, result: Option<Evidence>) -> CallEnd {
    let outcome = match outcome {
        Some(Fact::Ran) => ActionOutcome::Ran,
        Some(Fact::DidNotRun) => ActionOutcome::DidNotRun,
        _ => ActionOutcome::Unknown,
    };
    let ending = result.as_ref().map(|result| match result.fact {
        Fact::Succeeded => ActionResult::Succeeded,
        _ => ActionResult::Failed,
    });
    CallEnd::new(outcome, ending, result.map(|result| result.detail).unwrap_or_default())
}
