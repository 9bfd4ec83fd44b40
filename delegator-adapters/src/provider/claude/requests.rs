//! Claude's open requests, followed from the asking to the last evidence of their replies.

use delegator_core::{Ask, Evidence, Fact, Question, Reply};
use serde_json::{Value, json};

use super::{findings::CallResult, ids::Key, permission, question};
use crate::provider::{
    Output, Undeliverable,
    shared::{Form, Json, OPEN_MAX, Offer, Outbox, TOO_MANY, gone, wrong_kind},
};

const DECLINED: &str = "The owner declined to answer.";
const DENIED: &str = "The owner denied this.";

#[derive(Default)]
pub(super) struct Requests(Vec<Request>);

struct Request {
    key: Key,
    kind: Kind,
    written: Option<Written>,
    /// Whether an interrupt is on its way to cancel it.
    doomed: bool,
}

enum Kind {
    Question { asked: Question, input: Value },
    Permission(Offer),
    Form(Form),
}

struct Written {
    reply: Reply,
    body: Value,
    accepted: bool,
}

impl Requests {
    pub(super) fn open(
        &mut self,
        id: &str,
        request: &Value,
        thread: Option<String>,
        out: &mut Outbox,
    ) {
        if self.0.iter().any(|known| known.key.request == id) {
            return;
        }
        let [agent, call] = ["agent_id", "tool_use_id"].map(|name| request[name].text().to_owned());
        let key = Key { request: id.to_owned(), agent, call };
        match if self.0.len() < OPEN_MAX { translate(request) } else { Err(TOO_MANY.into()) } {
            Ok((ask, kind)) => {
                out.asked(&key.to_string(), thread, ask);
                self.0.push(Request { key, kind, written: None, doomed: false });
            }
            Err(reason) => {
                out.write(&refusal(id, &reason));
                let method = request["subtype"].plain();
                out.asked(&key.to_string(), thread, Ask::Unsupported { method, reason });
            }
        }
    }

    fn waiting(&self, key: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|request| request.written.is_none() && request.key.to_string() == key)
    }

    /// The optional `toolUseID` is never sent: with it Claude can fake a result that no model gets.
    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outbox,
    ) -> Result<(), Undeliverable> {
        let index = self.waiting(key).filter(|&index| !self.0[index].doomed).ok_or_else(gone)?;
        let request = &mut self.0[index];
        let body = request.kind.encode(reply)?;
        out.write(&success(&request.key.request, &body));
        request.written = Some(Written { reply: reply.clone(), body, accepted: false });
        Ok(())
    }

    pub(super) fn refuse(&mut self, key: &str, reason: &str, out: &mut Outbox) {
        if let Some(index) = self.waiting(key) {
            let Request { key, kind, .. } = self.0.remove(index);
            out.write(&match kind {
                Kind::Form(_) => refusal(&key.request, reason),
                _ => success(&key.request, &denial(reason)),
            });
        }
    }

    /// A background sub-agent's request, or a form, may well outlive the interrupt.
    pub(super) fn interrupting(&mut self) {
        for request in &mut self.0 {
            request.doomed |= request.key.agent.is_empty() && !request.key.call.is_empty();
        }
    }

    /// An echo settles a decision or a form. An answer can still be lost after it.
    pub(super) fn echoed(&mut self, response: &Value, out: &mut Outbox) {
        let id = response["request_id"].text();
        if let Some(Request { key, kind, written: Some(written), .. }) =
            self.0.iter_mut().find(|request| request.key.request == id)
            && !matches!(kind, Kind::Question { .. })
            && !written.accepted
            && response["response"] == written.body
        {
            written.accepted = true;
            out.direct(
                &key.to_string(),
                Fact::Accepted,
                format!("control_response echo for request {id} equals the reply"),
            );
        }
    }

    /// Where the cancel crosses a reply, the call's result will say which of them won.
    pub(super) fn cancelled(&mut self, id: &str, out: &mut Outbox) {
        self.0.retain(|Request { key, kind, written, .. }| {
            let fact = match (kind, written) {
                _ if key.request != id => return true,
                (_, None) => Fact::RequestGone,
                (Kind::Form(_), Some(Written { accepted: false, .. })) => Fact::Discarded,
                _ => return true,
            };
            out.direct(&key.to_string(), fact, format!("control_cancel_request for request {id}"));
            false
        });
    }

    pub(super) fn call_ended(
        &mut self,
        call: &str,
        result: impl Fn() -> CallResult,
        out: &mut Outbox,
    ) {
        self.0.retain_mut(|Request { key, kind, written, .. }| {
            if key.call != call || call.is_empty() {
                return true;
            }
            let (name, result) = (key.to_string(), result());
            match (kind, written) {
                (_, None) => {
                    out.evidence(&name, [result.cite(Fact::RequestGone, "came before any reply")])
                }
                (Kind::Question { .. }, Some(Written { accepted: true, .. })) => return true,
                (Kind::Question { asked, .. }, Some(written)) => {
                    let found = result.about_answer(asked, &written.reply);
                    written.accepted = found.fact == Fact::Accepted;
                    out.evidence(&name, [found]);
                    return written.accepted;
                }
                // The echo precedes the action, so without one this reply started nothing.
                (_, Some(Written { accepted: false, .. })) if result.cut_short => {
                    out.evidence(
                        &name,
                        [result.cite(Fact::Discarded, "was cut short with no echo")],
                    );
                }
                // The frame is the same whether or not the action had begun. History knows.
                (_, Some(_)) if result.cut_short => {
                    let then = result.cite(Fact::Aborted, "was cut short");
                    out.push(Output::ConsultHistory { key: name, then });
                }
                (_, Some(Written { reply, accepted, .. })) => {
                    let allowed = matches!(reply, Reply::Allow { .. });
                    out.evidence(&name, result.about_decision(allowed, *accepted));
                }
            }
            false
        });
    }

    /// Answers complete with their turn. Anything unanswered stays: only Claude takes it back.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outbox) {
        let ends = |request: &mut Request| {
            !matches!(request.kind, Kind::Permission(_))
                && request.written.as_ref().is_some_and(|written| written.accepted)
        };
        for request in self.0.extract_if(.., ends) {
            out.evidence(&request.key.to_string(), [end.clone()]);
        }
        self.0.iter_mut().for_each(|request| request.doomed = false);
    }

    /// With nothing running, no more evidence will come for what was written.
    pub(super) fn idle(&mut self, out: &mut Outbox) {
        for request in self.0.extract_if(.., |request| request.written.is_some()) {
            out.direct(&request.key.to_string(), Fact::Aborted, "session_state_changed to idle");
        }
    }
}

impl Kind {
    fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Question { asked, input }, Reply::Answer(answer)) => {
                let [answers, annotations] = question::answers(asked, answer);
                // A model could put its own `answers` or `response` beside its questions.
                let mut input = json!({"questions": input["questions"], "answers": answers});
                if !annotations.is_empty() {
                    input["annotations"] = annotations.into();
                }
                Ok(json!({"behavior": "allow", "updatedInput": input}))
            }
            (Self::Question { .. }, Reply::Decline) => Ok(denial(DECLINED)),
            (Self::Permission(offer), Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)
            }
            (Self::Permission(_), Reply::Deny { reason }) => Ok(denial(
                &reason
                    .as_ref()
                    .map_or(DENIED.into(), |reason| format!("{DENIED} Reason: {reason}")),
            )),
            (Self::Form(form), _) => form.result(reply),
            _ => Err(wrong_kind()),
        }
    }
}

fn translate(request: &Value) -> Result<(Ask, Kind), String> {
    match request["subtype"].text() {
        "can_use_tool" if request["tool_name"] == question::TOOL => {
            let (asked, input) = (question::read(&request["input"])?, request["input"].clone());
            Ok((Ask::Question(asked.clone()), Kind::Question { asked, input }))
        }
        "can_use_tool" => {
            permission::read(request).map(|(ask, offer)| (ask, Kind::Permission(offer)))
        }
        "elicitation" => {
            let order: Vec<_> = request["property_order"].list().iter().map(Json::plain).collect();
            let form = Form::new(request, &request["requested_schema"], &order)?
                .asked_by(request["mcp_server_name"].text());
            Ok((Ask::Question(form.question.clone()), Kind::Form(form)))
        }
        _ => Err("Delegator does not carry this request".into()),
    }
}

fn denial(message: &str) -> Value {
    json!({"behavior": "deny", "message": message})
}

fn success(id: &str, body: &Value) -> Value {
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": id, "response": body}})
}

fn refusal(id: &str, reason: &str) -> Value {
    json!({"type": "control_response", "response": {"subtype": "error", "request_id": id, "error": reason}})
}
