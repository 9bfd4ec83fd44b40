//! An agent's open requests, followed through the statuses of their tool calls.

use delegator_core::{Ask, Evidence, Fact, Reply};
use serde_json::{Value, json};

use super::{
    calls::{Calls, is_final},
    translate,
};
use crate::provider::{
    Undeliverable,
    shared::{Form, Json, OPEN_MAX, Offer, Outbox, TOO_MANY, gone, rpc, wrong_kind},
};

#[derive(Default)]
pub(super) struct Requests {
    open: Vec<Request>,
    /// Keys are numbered: a call may ask twice, and an agent may use an id again.
    count: u64,
}

/// A request as it arrived.
pub(super) struct Arrival<'a> {
    pub(super) id: &'a Value,
    pub(super) method: &'a str,
    pub(super) params: &'a Value,
    pub(super) frame: &'a str,
    pub(super) thread: Option<String>,
    /// Whether a prompt is open, whose end is then this request's too.
    pub(super) in_turn: bool,
    /// Whether that prompt has been cancelled.
    pub(super) cancelled: bool,
}

struct Request {
    key: String,
    id: Value,
    call: String,
    kind: Kind,
    in_turn: bool,
    written: Option<Written>,
}

enum Kind {
    Permission { offer: Offer, denial: Value },
    Form(Form),
}

struct Written {
    reply: Reply,
    accepted: bool,
    /// Whether statuses have stopped speaking for it, as they do after a cancel.
    void: bool,
}

/// The tool call that a key names; empty if its request had none.
pub(super) fn call_of(key: &str) -> &str {
    key.split_once('/').map_or("", |(_, call)| call)
}

impl Requests {
    pub(super) fn open(&mut self, arrival: Arrival, calls: &Calls, out: &mut Outbox) {
        let Arrival { id, params, in_turn, .. } = arrival;
        if self.open.iter().any(|known| known.id == *id && known.written.is_none()) {
            return;
        }
        let call = params.get("toolCall").unwrap_or(params)["toolCallId"].text().to_owned();
        self.count += 1;
        let key = format!("{}/{call}", self.count);
        let translation = if self.open.len() < OPEN_MAX {
            translate(&arrival, calls)
        } else {
            Err(TOO_MANY.into())
        };
        match translation {
            Ok((ask, kind)) => {
                self.asked_again(&call, id, out);
                out.asked(&key, arrival.thread, ask);
                let is_dead = arrival.cancelled || (!call.is_empty() && calls.is_over(&call));
                let request = Request { key, id: id.clone(), call, kind, in_turn, written: None };
                // opencode still asks about a call that it has failed, and would run it if allowed.
                if is_dead {
                    request.withdraw("its call had ended when it arrived", out);
                } else {
                    self.open.push(request);
                }
            }
            Err(reason) => {
                out.write(&rpc::refusal(id, &reason));
                // opencode sends this after each allowed edit, and then writes the file itself.
                if arrival.method != "fs/write_text_file" {
                    out.asked(
                        &key,
                        arrival.thread,
                        Ask::Unsupported { method: arrival.method.into(), reason },
                    );
                }
            }
        }
    }

    /// A call that asks again has got past its earlier permission.
    fn asked_again(&mut self, call: &str, id: &Value, out: &mut Outbox) {
        for request in
            self.open.iter_mut().filter(|request| request.call == call && !call.is_empty())
        {
            if let Some(
                written @ Written { reply: Reply::Allow { .. }, accepted: false, void: false },
            ) = &mut request.written
            {
                written.accepted = true;
                out.inferred(
                    &request.key,
                    Fact::Accepted,
                    format!("call {call} went on to request {id}"),
                );
            }
        }
    }

    fn waiting(&self, key: &str) -> Option<usize> {
        self.open.iter().position(|request| request.written.is_none() && request.key == key)
    }

    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outbox,
    ) -> Result<(), Undeliverable> {
        let index = self.waiting(key).ok_or_else(gone)?;
        let request = &mut self.open[index];
        let result = match (&request.kind, reply) {
            (Kind::Permission { offer, .. }, Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)?
            }
            (Kind::Permission { denial, .. }, Reply::Deny { .. }) => denial.clone(),
            (Kind::Form(form), _) => form.result(reply)?,
            _ => return Err(wrong_kind()),
        };
        out.write(&rpc::result(&request.id, &result));
        request.written = Some(Written { reply: reply.clone(), accepted: false, void: false });
        if request.call.is_empty() && !request.in_turn {
            out.inferred(key, Fact::Aborted, "the request has neither a call nor a turn to follow");
            self.open.remove(index);
        }
        Ok(())
    }

    pub(super) fn refuse(&mut self, key: &str, out: &mut Outbox) {
        if let Some(index) = self.waiting(key) {
            self.open.remove(index).turn_down(out);
        }
    }

    pub(super) fn taken_back(&mut self, id: &Value, out: &mut Outbox) {
        for request in
            self.open.extract_if(.., |request| request.id == *id && request.written.is_none())
        {
            request.withdraw(&format!("$/cancel_request for request {id}"), out);
        }
    }

    /// Every open request must be answered after a cancel, or the turn never ends.
    pub(super) fn cancel_all(&mut self, out: &mut Outbox) {
        self.open.retain_mut(|request| {
            match &mut request.written {
                Some(written) => written.void |= request.in_turn,
                None => request.withdraw("session/cancel was sent", out),
            }
            request.written.is_some()
        });
    }

    pub(super) fn call_updated(&mut self, update: &Value, out: &mut Outbox) {
        let call = update["toolCallId"].text();
        self.open.retain_mut(|request| {
            call.is_empty() || request.call != call || request.see(update, out)
        });
    }

    /// A request that outlives its turn is never allowed: opencode would run the dead call.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outbox) {
        for request in self.open.extract_if(.., |request| request.in_turn) {
            match request.written {
                Some(_) => out.evidence(&request.key, [end.clone()]),
                None => request.withdraw(&end.detail, out),
            }
        }
    }
}

impl Request {
    fn turn_down(&self, out: &mut Outbox) {
        let result = match self.kind {
            Kind::Permission { .. } => translate::cancelled(),
            Kind::Form(_) => json!({"action": "cancel"}),
        };
        out.write(&rpc::result(&self.id, &result));
    }

    fn withdraw(&self, why: &str, out: &mut Outbox) {
        self.turn_down(out);
        out.inferred(&self.key, Fact::RequestGone, why);
    }

    /// Takes an update of its call, and says whether more evidence is to come.
    fn see(&mut self, update: &Value, out: &mut Outbox) -> bool {
        let status = update["status"].as_str().unwrap_or("unchanged");
        let cited = format!("tool_call_update for {} with status {status}", self.call);
        let Some(written) = &mut self.written else {
            if is_final(update) {
                self.withdraw(&cited, out);
            }
            return !is_final(update);
        };
        if written.void {
            return true;
        }
        if let Kind::Form(form) = &self.kind
            && translate::echo_fits(update, &form.question, &written.reply) == Some(false)
        {
            out.direct(&self.key, Fact::Discarded, format!("{cited} repeats other answers"));
            return false;
        }
        if !is_final(update) {
            return true;
        }
        // `failed` after an allow may be a refused reply, an abort or the tool's own error.
        let (fits, outcome) = match (&written.reply, status == "completed") {
            (Reply::Allow { .. }, true) => (true, Some(Fact::Ran)),
            (Reply::Deny { .. }, true) => (false, Some(Fact::Ran)),
            (Reply::Deny { .. }, false) => (true, Some(Fact::DidNotRun)),
            (_, completed) => (completed, None),
        };
        let accepted = (fits && !written.accepted).then_some(Fact::Accepted);
        written.accepted |= fits;
        let end = match (written.accepted, self.in_turn) {
            (true, true) => None,
            (true, false) => Some(Fact::Finished),
            (false, _) => Some(Fact::Aborted),
        };
        for fact in [accepted, outcome, end].into_iter().flatten() {
            out.inferred(&self.key, fact, &cited);
        }
        // Later updates, even of a new call with this id, are not about this reply.
        written.void = true;
        end.is_none()
    }
}

fn translate(arrival: &Arrival, calls: &Calls) -> Result<(Ask, Kind), String> {
    let params = arrival.params;
    match arrival.method {
        "session/request_permission" => {
            let (ask, offer, denial) =
                translate::permission(&calls.describe(&params["toolCall"]), &params["options"])?;
            Ok((ask, Kind::Permission { offer, denial }))
        }
        "elicitation/create" => {
            let form = Form::of_request(params, arrival.frame)?;
            Ok((Ask::Question(form.question.clone()), Kind::Form(form)))
        }
        _ => Err("Delegator does not carry this request".into()),
    }
}
