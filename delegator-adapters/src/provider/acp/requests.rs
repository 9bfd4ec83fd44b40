//! What the statuses of tool calls show about an agent's open requests and their replies.

use delegator_core::{Evidence, Fact, Reply};
use serde_json::Value;

use super::{
    calls::Calls,
    dialect::Dialect,
    ending::Ending,
    findings::echo_fits,
    frames::{notifications::CallUpdate, requests::Origin},
    handshake::Session,
    prompt::Prompt,
    translate::Carried,
};
use crate::provider::{
    codec::Undeliverable,
    shared::{
        actions::{Actions, Request},
        outputs::Outputs,
        parse::{parse, parse_request},
        requests::{OpenRequest, OpenRequests, Then},
        rpc,
    },
};

#[derive(Default)]
pub(super) struct Requests {
    open: OpenRequests<Native, Progress>,
    /// Keys are numbered: a call may ask twice, and an agent may use an id again.
    count: u64,
}

/// A request as it arrived.
pub(super) struct Arrival<'a> {
    pub(super) id: &'a Value,
    pub(super) method: &'a str,
    pub(super) params: &'a Value,
    pub(super) frame: &'a str,
    /// Its id is empty until the agent has given one.
    pub(super) session: &'a Session,
    /// The open prompt, whose end is then this request's too.
    pub(super) prompt: Option<&'a Prompt>,
}

struct Native {
    id: Value,
    call: Option<String>,
    /// The sub-agent that asks, if it is one.
    thread: Option<String>,
    carried: Carried,
    in_turn: bool,
}

#[derive(Default)]
struct Progress {
    /// Whether its call's statuses have stopped speaking for the reply, as they do after a cancel.
    ignores_statuses: bool,
}

/// The tool call that a key names; empty if its request had none.
pub(super) fn call_of(key: &str) -> &str {
    key.split_once('/').map_or("", |(_, call)| call)
}

impl Requests {
    pub(super) fn open(
        &mut self,
        arrival: Arrival,
        calls: &Calls,
        actions: &mut Actions,
        out: &mut Outputs,
    ) {
        let Arrival { id, method, params, frame, session, prompt } = arrival;
        if self.open.iter().any(|known| known.native.id == *id && known.written.is_none()) {
            return;
        }
        let origin = parse::<Origin>(params);
        let translation = self.open.check_room().and_then(|()| {
            let request = parse_request(method, params)?;
            let origin = origin.as_ref().map_err(|malformed| malformed.refusal())?;
            Carried::new(request, origin.call(), frame, calls, session)
        });
        let origin = origin.unwrap_or_default();
        let call = origin.call();
        // Another session on the same pipe is a sub-agent's.
        let thread =
            origin.session_id.clone().filter(|id| !session.id.is_empty() && session.id != *id);
        self.count += 1;
        let key = format!("{}/{}", self.count, call.unwrap_or_default());
        match translation {
            Ok(carried) => {
                if let Some(call) = call {
                    self.asked_again(call, id, out);
                }
                if let Carried::Permission(permission) = &carried {
                    let (ask, thread) = (&permission.ask(), thread.clone());
                    match call {
                        Some(call) => {
                            actions.requested(call, call, Request { key: &key, thread, ask }, out)
                        }
                        None => actions.requested_one_of_them(ask),
                    }
                }
                carried.ask(&key, thread.clone(), out);
                let is_dead = prompt.is_some_and(|prompt| prompt.cancelled)
                    || call.is_some_and(|call| calls.is_over(call));
                let call = call.map(str::to_owned);
                let native =
                    Native { id: id.clone(), call, thread, carried, in_turn: prompt.is_some() };
                // opencode still asks about a call that it has failed, and would run it if allowed.
                if is_dead {
                    native.withdraw(&key, "its call had ended when it arrived", out);
                } else {
                    self.open.add(key, native);
                }
            }
            // opencode sends this after each allowed edit, and then writes the file itself.
            Err(reason) if method == "fs/write_text_file" => out.write(&rpc::refusal(id, &reason)),
            Err(reason) => {
                out.unsupported(&rpc::refusal(id, &reason), &key, thread, method, reason)
            }
        }
    }

    /// A call that asks again has got past its earlier permission.
    fn asked_again(&mut self, call: &str, id: &Value, out: &mut Outputs) {
        for OpenRequest { key, native, written } in self.open.iter_mut() {
            if native.call.as_deref() == Some(call)
                && let Some(written) = written
                && written.allowed()
                && !written.accepted
                && !written.progress.ignores_statuses
            {
                written.accepted = true;
                out.inferred(key, Fact::Accepted, format!("call {call} went on to request {id}"));
            }
        }
    }

    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outputs,
    ) -> Result<(), Undeliverable> {
        self.open.reply(key, reply, out, |native| {
            Ok((rpc::result(&native.id, &native.carried.encode(reply)?), Progress::default()))
        })?;
        self.open.follow(
            |native| native.call.is_none() && !native.in_turn,
            |request| {
                if request.key != key {
                    return Then::Keep;
                }
                let detail = "the request has neither a call nor a turn to follow";
                out.inferred(key, Fact::Aborted, detail);
                Then::Forget
            },
        );
        Ok(())
    }

    pub(super) fn refuse(&mut self, key: &str, out: &mut Outputs) {
        if let Some(native) = self.open.take_waiting(key) {
            native.turn_down(out);
        }
    }

    pub(super) fn taken_back(&mut self, id: &Value, out: &mut Outputs) {
        self.open.follow(
            |native| native.id == *id,
            |OpenRequest { key, native, written }| match written {
                Some(_) => Then::Keep,
                None => native.withdraw(key, &format!("$/cancel_request for request {id}"), out),
            },
        );
    }

    /// Every open request must be answered after a cancel, or the turn never ends.
    pub(super) fn cancel_all(&mut self, out: &mut Outputs) {
        self.open.follow(
            |_| true,
            |OpenRequest { key, native, written }| match written {
                Some(written) => {
                    written.progress.ignores_statuses |= native.in_turn;
                    Then::Keep
                }
                None => native.withdraw(key, "session/cancel was sent", out),
            },
        );
    }

    /// Notes that an update could not be read. It may have repeated other answers than were sent, so
    /// a call that completes no longer shows that they arrived.
    pub(super) fn missed_a_frame(&mut self) {
        for OpenRequest { native, written, .. } in self.open.iter_mut() {
            if let (Carried::Form(_), Some(written)) = (&native.carried, written) {
                written.progress.ignores_statuses |= native.in_turn;
            }
        }
    }

    /// Whether any of this call's requests was denied.
    pub(super) fn is_denied(&self, call: &str) -> bool {
        let its_own =
            self.open.iter().filter(|request| request.native.call.as_deref() == Some(call));
        its_own.filter_map(|request| request.written.as_ref()).any(|written| {
            matches!(written.reply, Reply::Deny { .. }) && !written.progress.ignores_statuses
        })
    }

    /// Takes an update that `calls` has taken already.
    pub(super) fn call_updated(
        &mut self,
        update: &CallUpdate,
        calls: &Calls,
        session: &Session,
        actions: &mut Actions,
        out: &mut Outputs,
    ) {
        let concerns = |native: &Native| native.call.as_ref() == Some(&update.tool_call_id);
        let is_denied = self.is_denied(&update.tool_call_id);
        self.open.follow(concerns, |request| {
            if request.written.is_none() && !update.is_final() {
                request.native.revise(&request.key, update, calls, session, actions, out)
            } else {
                see_update(request, update, is_denied, session.dialect, out)
            }
        });
    }

    /// A request that outlives its turn is never allowed: opencode would run the dead call.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outputs) {
        self.open.follow(
            |native| native.in_turn,
            |OpenRequest { key, native, written }| match written {
                Some(_) => {
                    out.evidence(key, [end.clone()]);
                    Then::Forget
                }
                None => native.withdraw(key, &end.detail, out),
            },
        );
    }
}

impl Native {
    /// Asks again if an update changes what the owner was shown, so that no earlier decision counts.
    fn revise(
        &mut self,
        key: &str,
        update: &CallUpdate,
        calls: &Calls,
        session: &Session,
        actions: &mut Actions,
        out: &mut Outputs,
    ) -> Then {
        let Carried::Permission(permission) = &mut self.carried else { return Then::Keep };
        let changes = update.description.0.as_ref().ok();
        match permission.revise(changes, &update.tool_call_id, calls, session) {
            Ok(true) => {
                let (call, ask) = (&update.tool_call_id, &permission.ask());
                actions.requested(
                    call,
                    call,
                    Request { key, thread: self.thread.clone(), ask },
                    out,
                );
                self.carried.ask(key, self.thread.clone(), out);
            }
            Ok(false) => {}
            Err(reason) => return self.withdraw(key, &reason, out),
        }
        Then::Keep
    }

    fn turn_down(&self, out: &mut Outputs) {
        out.write(&rpc::result(&self.id, &self.carried.cancellation()));
    }

    fn withdraw(&self, key: &str, why: &str, out: &mut Outputs) -> Then {
        self.turn_down(out);
        out.inferred(key, Fact::RequestGone, why);
        Then::Forget
    }
}

/// Reports what an update of a request's call shows. `is_denied` says whether any of that call's
/// requests was denied.
fn see_update(
    request: &mut OpenRequest<Native, Progress>,
    update: &CallUpdate,
    is_denied: bool,
    dialect: Dialect,
    out: &mut Outputs,
) -> Then {
    let OpenRequest { key, native, written } = request;
    let status = update.status.as_deref().unwrap_or("unchanged");
    let cited = format!("tool_call_update for {} with status {status}", update.tool_call_id);
    let Some(written) = written else { return native.withdraw(key, &cited, out) };
    if written.progress.ignores_statuses {
        return Then::Keep;
    }
    if let Carried::Form(form) = &native.carried
        && echo_fits(update, &form.question, &written.reply) == Some(false)
    {
        out.direct(key, Fact::Discarded, format!("{cited} repeats other answers"));
        return Then::Forget;
    }
    if !update.is_final() {
        return Then::Keep;
    }
    let completed = update.is_completed();
    let (fits, outcome, result) = match (&native.carried, written.allowed()) {
        (Carried::Form(_), _) => (completed, None, None),
        (_, false) if completed => (false, Some(Fact::Ran), None),
        (_, false) => (true, Some(Fact::DidNotRun), None),
        // A call may need two permissions, and the other was denied.
        (_, true) if is_denied && !completed => (false, Some(Fact::DidNotRun), None),
        (Carried::Permission(permission), true) => {
            let Ending { outcome, result } = Ending::of(update, permission.is_command(), dialect);
            // A bare `failed` may be a refused reply, so it shows an allow taken only with an outcome.
            (completed || outcome.is_some(), outcome, result)
        }
    };
    let accepted = (fits && !written.accepted).then_some(Fact::Accepted);
    written.accepted |= fits;
    let end = match (written.accepted, native.in_turn) {
        (true, true) => None,
        (true, false) => Some(Fact::Finished),
        (false, _) => Some(Fact::Aborted),
    };
    let inferred = |fact: Option<Fact>| fact.map(|fact| Evidence::inferred(fact, &cited));
    let found = [inferred(accepted), inferred(outcome), result, inferred(end)];
    out.evidence(key, found.into_iter().flatten());
    // Later updates, even of a new call with this id, are not about this reply.
    written.progress.ignores_statuses = true;
    if end.is_none() { Then::Keep } else { Then::Forget }
}
