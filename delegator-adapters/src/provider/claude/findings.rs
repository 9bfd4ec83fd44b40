//! What a tool call's result shows. The stream and the history spell the same record differently.

use delegator_core::{Evidence, Fact, Question, Reply};
use serde_json::Value;

use super::question;
use crate::provider::shared::Json;

/// How one tool call ended.
pub(super) struct CallResult {
    is_error: bool,
    /// The tool's own result, which for a question repeats the answers.
    output: Value,
    decision: Value,
    /// Why it did not run. An interrupt sets this even for a call that did.
    denial: String,
    /// Whether an interrupt or a kill ended it, so that it may have had effects.
    pub(super) cut_short: bool,
    /// Where it was seen.
    pub(super) cited: String,
}

/// The `tool_result` blocks of a `user` frame or row, each with its call.
pub(super) fn tool_results(frame: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let blocks = frame["message"]["content"].list().iter();
    blocks
        .filter(|block| block["type"] == "tool_result")
        .map(|block| (block["tool_use_id"].text(), block))
}

impl CallResult {
    pub(super) fn of_frame(frame: &Value, call: &str, block: &Value) -> Self {
        let meta = frame["tool_result_meta"].list().iter().find(|meta| meta["id"] == call);
        let meta = meta.unwrap_or(&Value::Null);
        Self {
            is_error: block["is_error"] == true,
            output: frame["tool_use_result"].clone(),
            decision: meta["permission_decision"].clone(),
            denial: meta["non_execution_kind"].text().to_owned(),
            cut_short: !meta["call_ended"].is_null(),
            cited: format!("tool_result for {call} in user frame {}", frame["uuid"].text()),
        }
    }

    pub(super) fn of_row(row: &Value, call: &str, block: &Value) -> Self {
        Self {
            is_error: block["is_error"] == true,
            output: row["toolUseResult"].clone(),
            decision: row["permissionDecision"].clone(),
            denial: row["toolDenialKind"].text().to_owned(),
            cut_short: !row["toolCallEnded"].is_null(),
            cited: format!("tool_result for {call} in user row {}", row["uuid"].text()),
        }
    }

    /// A resumed session closes the calls that a kill left open, knowing nothing about them.
    pub(super) fn is_placeholder(&self) -> bool {
        self.denial == "interrupted"
    }

    /// Whether the decision came over this channel, and not from a hook or a rule.
    fn decided_by_client(&self, decision: &str) -> bool {
        self.decision["decision"] == decision && self.decision["source"].text().starts_with("user_")
    }

    /// A closed stdin also reads as a user's rejection, but with another kind of denial.
    fn is_our_refusal(&self) -> bool {
        self.decided_by_client("reject") && self.denial == "permission-rule"
    }

    pub(super) fn cite(&self, fact: Fact, words: &str) -> Evidence {
        Evidence::direct(fact, format!("{} {words}", self.cited))
    }

    /// Whether the model is given this very reply to a question.
    pub(super) fn about_answer(&self, asked: &Question, reply: &Reply) -> Evidence {
        let Reply::Answer(answer) = reply else {
            return match self.is_our_refusal() {
                true => self.cite(Fact::Accepted, "is the refusal to answer"),
                false => self.cite(Fact::Discarded, "is not the refusal to answer"),
            };
        };
        let [answers, annotations] = question::answers(asked, answer);
        let equal = !self.is_error
            && self.output["answers"].as_object() == Some(&answers)
            && annotations
                .iter()
                .all(|(prompt, sent)| self.output["annotations"][prompt]["notes"] == sent["notes"]);
        if equal && (self.decision.is_null() || self.decided_by_client("accept")) {
            self.cite(Fact::Accepted, "holds the answers that were sent")
        } else {
            self.cite(Fact::Discarded, "does not hold this reply")
        }
    }

    /// What became of a permission's decision and of its action, unless the call was cut short.
    pub(super) fn about_decision(&self, allowed: bool, acknowledged: bool) -> Vec<Evidence> {
        let ran =
            self.denial.is_empty() && (self.decision["decision"] == "accept" || !self.is_error);
        let outcome = if ran {
            Some(self.cite(Fact::Ran, "shows that the tool ran"))
        } else if !self.denial.is_empty() || self.decision["decision"] == "reject" {
            Some(self.cite(Fact::DidNotRun, "shows that the tool did not run"))
        } else {
            None
        };
        let ours = if allowed { self.decided_by_client("accept") } else { self.is_our_refusal() };
        let accepted = (ours && !acknowledged)
            .then(|| self.cite(Fact::Accepted, "names the client's decision"));
        let end = if outcome.is_none() {
            self.cite(Fact::Aborted, "names no decision")
        } else if !ours && !acknowledged && (ran != allowed || !self.decision.is_null()) {
            self.cite(Fact::Discarded, "rests on another decision")
        } else if ran == allowed {
            self.cite(Fact::Finished, "ends the call")
        } else {
            self.cite(Fact::Aborted, "does not fit the decision")
        };
        accepted.into_iter().chain(outcome).chain([end]).collect()
    }
}
