//! What each of Codex's frames shows about its open requests and their replies.

use delegator_core::{Fact, Reach, Reply, TerminalReply};
use serde_json::Value;

use super::{
    ending::{Ending, State},
    findings,
    frames::notifications::{ActionItem, OutputBody},
    key::{Channel, Key},
    running::{RunningItem, RunningItems},
    terminal::replies,
    threads::{Threads, TurnEnd},
    translate::translation::Replies,
};
use crate::provider::{
    codec::{Output, Undeliverable},
    shared::{
        outputs::Outputs,
        requests::{OpenRequest, OpenRequests, Then, Written},
        rpc,
    },
};

#[derive(Default)]
pub(super) struct Requests(OpenRequests<Native, Progress>);

pub(super) struct Native {
    pub(super) key: Key,
    pub(super) id: Value,
    pub(super) replies: Replies,
    /// The text that it asks to type into a running command.
    pub(super) input: Option<String>,
}

#[derive(Default)]
struct Progress {
    /// Whether `serverRequest/resolved` followed the reply, with no interrupt to explain that.
    resolved: bool,
    ran: bool,
    /// The end of a failed patch and its citation, kept until its call's output says why.
    unexplained: Option<(Ending, String)>,
}

impl Requests {
    pub(super) fn check_room(&self) -> Result<(), String> {
        self.0.check_room()
    }

    pub(super) fn holds(&self, id: &Value) -> bool {
        self.0.iter().any(|request| request.native.id == *id)
    }

    pub(super) fn add(&mut self, native: Native, out: &mut Outputs) {
        let Native { key, id, .. } = &native;
        // A command that the sandbox stopped asks again. Its item now speaks for the new request.
        let same_action = |old: &Native| {
            [old.key.channel, key.channel] == [Channel::Action; 2]
                && old.key.is_about(&key.thread, &key.item)
        };
        self.0.follow(same_action, |request| {
            if request.written.is_none() {
                return Then::Keep;
            }
            let detail = format!("item {} went on to request {id}", key.item);
            out.inferred(&request.key, Fact::Finished, detail);
            Then::Forget
        });
        self.0.add(key.to_string(), native);
    }

    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        threads: &Threads,
        out: &mut Outputs,
    ) -> Result<(), Undeliverable> {
        self.0.reply(key, reply, out, |native| {
            if threads.is_interrupted(&native.key.turn) {
                return Err(Undeliverable("the turn that asked was interrupted".into()));
            }
            Ok((rpc::result(&native.id, &native.replies.encode(reply)?), Progress::default()))
        })
    }

    /// An error reply allows nothing and answers nothing, whatever the request.
    pub(super) fn refuse(&mut self, key: &str, reason: &str, out: &mut Outputs) {
        if let Some(native) = self.0.take_waiting(key) {
            out.write(&rpc::refusal(&native.id, reason));
        }
    }

    /// The id of the request with this key, while it has had no reply.
    pub(super) fn waiting_id(&self, key: &str) -> Option<&Value> {
        let request = self.0.iter().find(|request| request.key == key && request.written.is_none());
        request.map(|request| &request.native.id)
    }

    /// The proxy gave the server the terminal's reply, and drops any of ours.
    pub(super) fn replied_in_terminal(&mut self, id: &Value, result: &Value, out: &mut Outputs) {
        self.0.follow(
            |native| native.id == *id,
            |OpenRequest { key, native, written }| {
                let given = replies::read(&native.replies, result);
                let detail = format!("the terminal's reply to request {id} was the first");
                out.answered_in_terminal(key, given.clone(), detail);
                // A decision is followed as one of ours would be, for what comes of its action.
                let reply = match given {
                    Some(TerminalReply::Allow { .. }) => {
                        Reply::Allow { choice: 0, reach: Reach::Once }
                    }
                    Some(TerminalReply::Deny { reason }) => Reply::Deny { reason },
                    _ => return Then::Forget,
                };
                *written = Some(Written { reply, accepted: true, progress: Progress::default() });
                Then::Keep
            },
        );
    }

    /// The proxy gave the server no reply before the request ended, and drops any of ours.
    pub(super) fn unanswered(&mut self, id: &Value, out: &mut Outputs) {
        self.0.follow(
            |native| native.id == *id,
            |OpenRequest { key, written, .. }| {
                let fact = if written.is_some() { Fact::Discarded } else { Fact::RequestGone };
                out.direct(key, fact, format!("request {id} ended before any reply reached Codex"));
                Then::Forget
            },
        );
    }

    /// It means only "no longer pending", and is the same after an interrupt or a malformed reply.
    pub(super) fn resolved(&mut self, id: &Value, threads: &Threads, out: &mut Outputs) {
        let cited = format!("serverRequest/resolved for request {id}");
        self.0.follow(
            |native| native.id == *id,
            |OpenRequest { key, native, written }| {
                let Some(written) = written else {
                    out.direct(key, Fact::RequestGone, &cited);
                    return Then::Forget;
                };
                let Key { channel, turn, item, .. } = &native.key;
                written.progress.resolved = !threads.is_interrupted(turn);
                let decided = matches!(channel, Channel::Action | Channel::Step | Channel::Grant);
                if decided && written.progress.resolved && !written.accepted {
                    written.accepted = true;
                    out.inferred(key, Fact::Accepted, format!("{cited}, after the decision"));
                    // No frame reports the refused step of a command, which itself runs on.
                    if *channel == Channel::Step && !item.is_empty() && !written.allowed() {
                        out.inferred(key, Fact::DidNotRun, format!("{cited}, after the denial"));
                    }
                }
                if turn.is_empty() && item.is_empty() {
                    out.direct(key, Fact::Aborted, format!("{cited}, which has no turn to follow"));
                    return Then::Forget;
                }
                Then::Keep
            },
        );
    }

    /// A raw `function_call_output`: what Codex kept as a call's result.
    pub(super) fn echoed(
        &mut self,
        thread: &str,
        call: &str,
        output: &OutputBody,
        out: &mut Outputs,
    ) {
        let cited = format!("rawResponseItem/completed function_call_output for {call}");
        self.0.follow(
            |native| native.key.is_about(thread, call),
            |OpenRequest { key, native, written }| match (&native.replies, written) {
                (Replies::Answers { ids }, Some(written)) if !written.accepted => {
                    let found = findings::answer_echo(ids, &written.reply, output, &cited);
                    written.accepted = found.fact == Fact::Accepted;
                    out.evidence(key, [found]);
                    if written.accepted { Then::Keep } else { Then::Forget }
                }
                (_, Some(written)) if native.key.channel == Channel::Grant => {
                    out.evidence(key, findings::grant_echo(written.allowed(), output, &cited));
                    Then::Forget
                }
                (
                    _,
                    Some(Written {
                        progress: Progress { unexplained: Some((end, cited)), .. },
                        ..
                    }),
                ) => {
                    let end = end.clone().explained_by(output);
                    out.evidence(key, findings::action_end(&end, true, true, false, cited));
                    Then::Forget
                }
                _ => Then::Keep,
            },
        );
    }

    /// Codex has written this text to a running command. What the command made of it is unknown.
    pub(super) fn typed(&mut self, thread: &str, item: &str, text: &str, out: &mut Outputs) {
        let cited = format!("item/commandExecution/terminalInteraction for {item} holds the input");
        // The same text may have been allowed twice, and this frame is one write.
        let mut is_claimed = false;
        self.0.follow(
            |native| native.key.is_about(thread, item) && native.input.as_deref() == Some(text),
            |OpenRequest { key, written, .. }| match written {
                Some(written) if written.allowed() && written.accepted && !is_claimed => {
                    is_claimed = true;
                    out.direct(key, Fact::Ran, &cited);
                    out.direct(key, Fact::Finished, &cited);
                    Then::Forget
                }
                _ => Then::Keep,
            },
        );
    }

    /// Output shows that an allowed command runs, which may be long before its item ends.
    pub(super) fn output(&mut self, thread: &str, item: &str, out: &mut Outputs) {
        for OpenRequest { key, native, written } in self.0.iter_mut() {
            if native.key.channel == Channel::Action
                && native.key.is_about(thread, item)
                && let Some(written) = written
                && written.allowed()
                && !written.progress.ran
            {
                written.progress.ran = true;
                out.direct(key, Fact::Ran, format!("item/commandExecution/outputDelta for {item}"));
            }
        }
    }

    /// `kind` is Codex's name for the item's type. `output_follows` says that Codex sent the item's
    /// call as a raw item, and so will send its output too.
    pub(super) fn item_ended(
        &mut self,
        thread: &str,
        kind: &str,
        item: &ActionItem,
        output_follows: bool,
        threads: &Threads,
        out: &mut Outputs,
    ) {
        let end = Ending::of(item);
        let is_failed_patch = item.changes.is_some() && end.state == State::RanAndFailed;
        let cited = format!("item/completed {kind} {}", findings::cite_item(item));
        self.0.follow(
            |native| {
                matches!(native.key.channel, Channel::Action | Channel::Form)
                    && native.key.is_about(thread, &item.id)
            },
            |OpenRequest { key, native, written }| {
                match written {
                    // A form's server may have gone on without it; Codex then still holds the request.
                    None if native.key.channel == Channel::Form => return Then::Keep,
                    None => out.direct(key, Fact::RequestGone, &cited),
                    Some(written) if native.key.channel == Channel::Action => {
                        let allowed = written.allowed();
                        if is_failed_patch && output_follows && allowed && written.accepted {
                            written.progress.unexplained = Some((end.clone(), cited.clone()));
                            return Then::Keep;
                        }
                        let interrupted = threads.is_interrupted(&native.key.turn);
                        let found = findings::action_end(
                            &end,
                            allowed,
                            written.accepted,
                            interrupted,
                            &cited,
                        );
                        out.evidence(key, found);
                    }
                    Some(written) if written.progress.resolved && end.ran() => {
                        out.inferred(key, Fact::Accepted, format!("{cited}, after the reply"));
                        out.direct(key, Fact::Finished, &cited);
                    }
                    Some(_) => out.direct(key, Fact::Aborted, &cited),
                }
                Then::Forget
            },
        );
    }

    pub(super) fn turn_ended(&mut self, end: &TurnEnd, running: &RunningItems, out: &mut Outputs) {
        let is_running =
            |item: &str| matches!(running.get(&end.thread, item), Some(RunningItem::Command(_)));
        self.0.follow(
            |native| native.key.thread == end.thread && native.key.turn == end.turn,
            |OpenRequest { key, native, written }| {
                let progress = written.as_ref().map(|written| &written.progress);
                if let Some(Progress { unexplained: Some((ending, cited)), .. }) = progress {
                    out.evidence(key, findings::action_end(ending, true, true, false, cited));
                    return Then::Forget;
                }
                let found = match (native.key.channel, written) {
                    (_, None) => end.cite(Fact::RequestGone),
                    // A resumed thread sends no echo, but its rollout holds the same record.
                    (Channel::Question, Some(Written { accepted: false, .. }))
                    | (Channel::Grant, _) => {
                        out.push(Output::ConsultHistory { key: key.clone(), then: end.evidence() });
                        return Then::Forget;
                    }
                    // Even an interrupt leaves a command running, and its item ends later.
                    (Channel::Action, Some(written))
                        if written.allowed() && is_running(&native.key.item) =>
                    {
                        out.evidence(key, (!end.completed()).then(|| end.evidence()));
                        return Then::Keep;
                    }
                    (Channel::Action, _) => end.cite(Fact::Aborted),
                    _ => end.evidence(),
                };
                out.evidence(key, [found]);
                Then::Forget
            },
        );
    }
}
