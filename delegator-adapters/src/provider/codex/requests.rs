//! Codex's open requests, followed from the asking to the last evidence of their replies.

use delegator_core::{Evidence, Fact, Reply};
use serde_json::Value;

use super::{
    findings::{self, ItemEnd},
    key::{Channel, Key},
    threads::{Threads, TurnEnd},
    translate::Replies,
};
use crate::provider::{
    Output, Undeliverable,
    shared::{Json, OPEN_MAX, Outbox, gone, rpc},
};

#[derive(Default)]
pub(super) struct Requests(Vec<Request>);

struct Request {
    key: Key,
    id: Value,
    replies: Replies,
    written: Option<Written>,
}

#[derive(Default)]
struct Written {
    result: Value,
    allowed: bool,
    /// Whether `serverRequest/resolved` followed it, with no interrupt to explain that.
    resolved: bool,
    accepted: bool,
    ran: bool,
}

/// Whether a request is still followed after a frame.
enum Then {
    Keep,
    Forget,
}

impl Requests {
    pub(super) fn has_room(&self) -> bool {
        self.0.len() < OPEN_MAX
    }

    pub(super) fn holds(&self, id: &Value) -> bool {
        self.0.iter().any(|request| request.id == *id)
    }

    pub(super) fn add(&mut self, key: Key, id: Value, replies: Replies, out: &mut Outbox) {
        // A command that the sandbox stopped asks again. Its item now speaks for the new request.
        let same_action = |old: &Key| {
            [old.channel, key.channel] == [Channel::Action; 2]
                && (&old.thread, &old.item) == (&key.thread, &key.item)
        };
        self.visit(same_action, |name, _, written| {
            if written.is_none() {
                return Then::Keep;
            }
            out.inferred(
                name,
                Fact::Finished,
                format!("item {} went on to request {id}", key.item),
            );
            Then::Forget
        });
        self.0.push(Request { key, id, replies, written: None });
    }

    fn waiting(&self, key: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|request| request.written.is_none() && request.key.to_string() == key)
    }

    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        threads: &Threads,
        out: &mut Outbox,
    ) -> Result<(), Undeliverable> {
        let index = self.waiting(key).ok_or_else(gone)?;
        let request = &mut self.0[index];
        if threads.is_interrupted(&request.key.turn) {
            return Err(Undeliverable("the turn that asked was interrupted".into()));
        }
        let result = request.replies.encode(reply)?;
        out.write(&rpc::result(&request.id, &result));
        let allowed = matches!(reply, Reply::Allow { .. });
        request.written = Some(Written { result, allowed, ..Written::default() });
        Ok(())
    }

    /// An error reply allows nothing and answers nothing, whatever the request.
    pub(super) fn refuse(&mut self, key: &str, reason: &str, out: &mut Outbox) {
        if let Some(index) = self.waiting(key) {
            out.write(&rpc::refusal(&self.0.remove(index).id, reason));
        }
    }

    fn visit(
        &mut self,
        concerns: impl Fn(&Key) -> bool,
        mut see: impl FnMut(&str, &Key, Option<&mut Written>) -> Then,
    ) {
        self.0.retain_mut(|Request { key, written, .. }| {
            !concerns(key) || matches!(see(&key.to_string(), key, written.as_mut()), Then::Keep)
        });
    }

    /// It means only "no longer pending", and is the same after an interrupt or a malformed reply.
    pub(super) fn resolved(&mut self, id: &Value, threads: &Threads, out: &mut Outbox) {
        let (request, cited) = (id.to_string(), format!("serverRequest/resolved for request {id}"));
        self.visit(
            |key| key.request == request,
            |name, key, written| {
                let Some(written) = written else {
                    out.direct(name, Fact::RequestGone, &cited);
                    return Then::Forget;
                };
                written.resolved = !threads.is_interrupted(&key.turn);
                let decided =
                    matches!(key.channel, Channel::Action | Channel::Step | Channel::Grant);
                if decided && written.resolved && !written.accepted {
                    written.accepted = true;
                    out.inferred(name, Fact::Accepted, format!("{cited}, after the decision"));
                }
                if key.turn.is_empty() && key.item.is_empty() {
                    out.direct(
                        name,
                        Fact::Aborted,
                        format!("{cited}, which has no turn to follow"),
                    );
                    return Then::Forget;
                }
                Then::Keep
            },
        );
    }

    /// A raw `function_call_output`: what Codex kept as a call's result.
    pub(super) fn echoed(&mut self, thread: &str, item: &Value, out: &mut Outbox) {
        let call = item["call_id"].text();
        let cited = format!("rawResponseItem/completed function_call_output for {call}");
        self.visit(
            |key| key.thread == thread && key.item == call,
            |name, key, written| match (key.channel, written) {
                (Channel::Question, Some(written)) if !written.accepted => {
                    let found = findings::answer_echo(&written.result, &item["output"], &cited);
                    written.accepted = found.fact == Fact::Accepted;
                    out.evidence(name, [found]);
                    if written.accepted { Then::Keep } else { Then::Forget }
                }
                (Channel::Grant, Some(written)) => {
                    out.evidence(
                        name,
                        findings::grant_echo(written.allowed, &item["output"], &cited),
                    );
                    Then::Forget
                }
                _ => Then::Keep,
            },
        );
    }

    /// Output shows that an allowed command runs, which may be long before its item ends.
    pub(super) fn output(&mut self, thread: &str, item: &str, out: &mut Outbox) {
        self.visit(
            |key| key.channel == Channel::Action && key.thread == thread && key.item == item,
            |name, _, written| {
                if let Some(written) = written.filter(|written| written.allowed && !written.ran) {
                    written.ran = true;
                    out.direct(
                        name,
                        Fact::Ran,
                        format!("item/commandExecution/outputDelta for {item}"),
                    );
                }
                Then::Keep
            },
        );
    }

    pub(super) fn item_ended(
        &mut self,
        thread: &str,
        item: &Value,
        threads: &Threads,
        out: &mut Outbox,
    ) {
        let (id, end) = (item["id"].text(), ItemEnd::of(item));
        let cited = format!(
            "item/completed {} {id} with status {}",
            item["type"].text(),
            item["status"].text()
        );
        self.visit(
            |key| {
                matches!(key.channel, Channel::Action | Channel::Form)
                    && (key.thread.as_str(), key.item.as_str()) == (thread, id)
            },
            |name, key, written| {
                match written {
                    // A form's server may have gone on without it; Codex then still holds the request.
                    None if key.channel == Channel::Form => return Then::Keep,
                    None => out.direct(name, Fact::RequestGone, &cited),
                    Some(Written { allowed, accepted, .. }) if key.channel == Channel::Action => {
                        let interrupted = threads.is_interrupted(&key.turn);
                        out.evidence(
                            name,
                            findings::action_end(end, *allowed, *accepted, interrupted, &cited),
                        );
                    }
                    Some(Written { resolved: true, .. }) if end == ItemEnd::Ran => {
                        out.inferred(name, Fact::Accepted, format!("{cited}, after the reply"));
                        out.direct(name, Fact::Finished, &cited);
                    }
                    Some(_) => out.direct(name, Fact::Aborted, &cited),
                }
                Then::Forget
            },
        );
    }

    /// `is_running` says whether a command's item has yet to end, which it may do after its turn.
    pub(super) fn turn_ended(
        &mut self,
        end: &TurnEnd,
        is_running: impl Fn(&str) -> bool,
        out: &mut Outbox,
    ) {
        self.visit(
            |key| key.thread == end.thread && key.turn == end.turn,
            |name, key, written| {
                let found: Evidence = match (key.channel, written) {
                    (_, None) => end.cite(Fact::RequestGone),
                    // A resumed thread sends no echo, but its rollout holds the same record.
                    (Channel::Question, Some(Written { accepted: false, .. }))
                    | (Channel::Grant, _) => {
                        out.push(Output::ConsultHistory {
                            key: name.to_owned(),
                            then: end.evidence(),
                        });
                        return Then::Forget;
                    }
                    // Even an interrupt leaves a command running, and its item ends later.
                    (Channel::Action, Some(Written { allowed: true, .. }))
                        if is_running(&key.item) =>
                    {
                        out.evidence(name, (!end.completed()).then(|| end.evidence()));
                        return Then::Keep;
                    }

                    (Channel::Action, _) => end.cite(Fact::Aborted),
                    _ => end.evidence(),
                };
                out.evidence(name, [found]);
                Then::Forget
            },
        );
    }
}
