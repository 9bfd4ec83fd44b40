//! What a tool call's result shows. The stream and the history spell the same record differently.

use delegator_core::{CallEnd, Evidence, Fact, Question, Reach, Reply, TerminalReply};

use super::{
    frames::{
        stream::{Decision, QuestionResult, ToolResult, UserFrame},
        transcript::UserRow,
    },
    outcome::{Outcome, Report, Subject},
    question,
    replies::refusal_words,
};
use crate::provider::shared::{actions::end_of, parse::parse};

/// How one tool call ended.
pub(super) struct CallResult {
    /// Its `output` repeats the answers of a question.
    pub(super) report: Report,
    decision: Option<Decision>,
    /// Why it did not run. An interrupt sets this even for a call that did.
    denial: Option<String>,
    /// Whether an interrupt or a kill ended it, so that it may have had effects.
    pub(super) cut_short: bool,
    /// Whether someone dismissed its dialog in the terminal.
    dismissed: bool,
    /// The reason that was typed there for a denial.
    feedback: Option<String>,
    channel: Channel,
    /// Where it was seen.
    pub(super) cited: String,
}

/// How the bridge's reply was given.
enum Channel {
    /// On Claude's standard input. Claude takes that for its user.
    Stdio,
    /// By a hook, with these words if it refused. Claude's user is then whoever is at its terminal.
    Hook { refusal: String },
}

impl CallResult {
    pub(super) fn of_frame(frame: &UserFrame, block: &ToolResult) -> Self {
        let call = &block.tool_use_id;
        let meta = frame.tool_result_meta.iter().flatten().find(|meta| meta.id == *call);
        let uuid = frame.uuid.as_deref().unwrap_or("with no uuid");
        Self {
            report: Report {
                is_error: block.is_error == Some(true),
                output: frame.tool_use_result.clone(),
                text: block.text.clone().unwrap_or_default(),
                file_refused: meta.is_some_and(|meta| meta.file_refusal.is_some()),
                in_background: false,
                quotable: true,
            },
            decision: meta.and_then(|meta| meta.permission_decision.clone()),
            denial: meta.and_then(|meta| meta.non_execution_kind.clone()),
            cut_short: meta.is_some_and(|meta| meta.call_ended.is_some()),
            dismissed: false,
            feedback: None,
            channel: Channel::Stdio,
            cited: format!("tool_result for {call} in user frame {uuid}"),
        }
    }

    pub(super) fn of_row(uuid: Option<&str>, row: &UserRow, block: &ToolResult) -> Self {
        let uuid = uuid.unwrap_or("with no uuid");
        Self {
            report: Report {
                is_error: block.is_error == Some(true),
                output: row.tool_use_result.clone(),
                text: block.text.clone().unwrap_or_default(),
                file_refused: row.tool_result_file_refusal.is_some(),
                in_background: false,
                quotable: false,
            },
            decision: row.permission_decision.clone(),
            denial: row.tool_denial_kind.clone(),
            cut_short: row.tool_call_ended.is_some(),
            dismissed: [row.tool_denial_by_person, row.tool_denial_before_run] == [Some(true); 2],
            feedback: row.user_feedback.clone(),
            channel: Channel::Stdio,
            cited: format!("tool_result for {} in user row {uuid}", block.tool_use_id),
        }
    }

    /// For a row that a bridge reads as it is written, and whose secrets it masks.
    pub(super) fn quotable(mut self) -> Self {
        self.report.quotable = true;
        self
    }

    /// Has it read as evidence about this reply of a hook.
    pub(super) fn replied_by_hook(&mut self, reply: &Reply) {
        self.channel = Channel::Hook { refusal: refusal_words(reply) };
    }

    /// Whether the person at the terminal let the call go ahead, if they settled it. Ask this only of a
    /// terminal session.
    pub(super) fn allowed_in_terminal(&self) -> Option<bool> {
        match self.source().filter(|source| source.starts_with("user_")) {
            Some(_) if self.decided("accept") => Some(true),
            // An interrupt can read as their rejection of a call that was running already.
            Some(_) if self.decided("reject") && !self.cut_short => Some(false),
            _ => self.dismissed.then_some(false),
        }
    }

    /// What they replied, to this question or else to a permission. None if that cannot be read.
    pub(super) fn reply_in_terminal(&self, asked: Option<&Question>) -> Option<TerminalReply> {
        Some(match (asked, self.allowed_in_terminal()?) {
            (Some(asked), true) => {
                let result = parse(&self.report.output).ok()?;
                TerminalReply::Answer(question::given_in_terminal(asked, &result))
            }
            (Some(_), false) => TerminalReply::Decline,
            (None, true) if self.source() == Some("user_permanent") => {
                TerminalReply::Allow { reach: Some(Reach::Lasting) }
            }
            (None, true) => {
                let scope = self.decision.as_ref().and_then(|made| made.grant_scope.as_ref());
                TerminalReply::Allow { reach: scope.and_then(|scope| scope.parse().ok()) }
            }
            (None, false) => TerminalReply::Deny { reason: self.feedback.clone() },
        })
    }

    fn source(&self) -> Option<&str> {
        self.decision.as_ref()?.source.as_deref()
    }

    /// A resumed session closes the calls that a kill left open, knowing nothing about them.
    pub(super) fn is_placeholder(&self) -> bool {
        self.denial.as_deref() == Some("interrupted")
    }

    fn decided(&self, decision: &str) -> bool {
        self.decision.as_ref().is_some_and(|made| made.decision == decision)
    }

    /// Whether the decision came over the bridge's own channel.
    fn decided_by_client(&self, decision: &str) -> bool {
        let is_ours = |source: &str| match self.channel {
            Channel::Stdio => source.starts_with("user_"),
            Channel::Hook { .. } => source == "hook",
        };
        self.decided(decision) && self.source().is_some_and(is_ours)
    }

    /// A closed stdin also reads as a user's rejection, but with another kind of denial. A denial by the
    /// user's own hook differs from the bridge's only in its words.
    fn is_our_refusal(&self) -> bool {
        let has_our_words = match &self.channel {
            Channel::Stdio => true,
            Channel::Hook { refusal } => self.report.text.contains(refusal.trim()),
        };
        self.decided_by_client("reject")
            && self.denial.as_deref() == Some("permission-rule")
            && has_our_words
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
        let discarded = || self.cite(Fact::Discarded, "does not hold this reply");
        if self.report.is_error || (self.decision.is_some() && !self.decided_by_client("accept")) {
            return discarded();
        }
        // The call succeeded, so the model may well have the answer. To call it not delivered would
        // invite a second one.
        let Ok(result) = parse::<QuestionResult>(&self.report.output) else {
            return self.cite(Fact::Aborted, "cannot be read");
        };
        let note = |prompt: &str| result.annotations.as_ref()?.get(prompt)?.notes.as_deref();
        let equal = result.answers == Some(question::answers(asked, answer))
            && question::notes(asked, answer)
                .into_iter()
                .all(|(prompt, sent)| note(prompt) == Some(sent));
        if equal {
            self.cite(Fact::Accepted, "holds the answers that were sent")
        } else {
            discarded()
        }
    }

    /// Whether Claude went ahead with the call, which its tool may still have turned down.
    fn was_called(&self) -> bool {
        self.denial.is_none() && (self.decided("accept") || !self.report.is_error)
    }

    fn was_denied(&self) -> bool {
        self.denial.is_some() || self.decided("reject")
    }

    fn outcome(&self, subject: &Subject) -> Outcome {
        match self.was_called() {
            true => self.report.outcome(subject),
            false => Outcome { started: self.was_denied().then_some(false), result: None },
        }
    }

    /// What became of the call, as the timeline has it.
    pub(super) fn call_end(&self, subject: &Subject) -> CallEnd {
        if self.cut_short {
            let mut end = end_of(None, None);
            // After an interrupt Claude's own words say that the call was rejected, even if it ran.
            end.detail = match self.was_denied() {
                true => "it was cut short".into(),
                false => self.report.quoted(&self.report.text).unwrap_or_default(),
            };
            return end;
        }
        let Outcome { started, result } = match self.was_called() || self.was_denied() {
            true => self.outcome(subject),
            // An error with no decision: its input may have been refused, or it may have run and failed.
            false => Outcome { started: None, ..self.report.outcome(subject) },
        };
        let mut end =
            end_of(started.map(|ran| if ran { Fact::Ran } else { Fact::DidNotRun }), result);
        if matches!(subject, Subject::Command) && !self.was_denied() {
            end.output.clone_from(&self.report.text);
        }
        end
    }

    /// What became of a permission's action, whoever decided.
    pub(super) fn about_action(&self, subject: &Subject) -> Vec<Evidence> {
        if self.cut_short {
            return Vec::new();
        }
        let Outcome { started, result } = self.outcome(subject);
        let outcome = started.map(|started| match started {
            true => self.cite(Fact::Ran, "shows that the tool ran"),
            false => self.cite(Fact::DidNotRun, "shows that the tool did not run"),
        });
        outcome.into_iter().chain(result).collect()
    }

    /// That Claude took the bridge's decision, if this shows it.
    pub(super) fn acceptance(&self, allowed: bool) -> Option<Evidence> {
        let ours = if allowed { self.decided_by_client("accept") } else { self.is_our_refusal() };
        ours.then(|| match self.channel {
            // The user's own hook may have allowed it too.
            Channel::Hook { .. } if allowed => {
                Evidence::inferred(Fact::Accepted, format!("{} names a hook's allow", self.cited))
            }
            _ => self.cite(Fact::Accepted, "names the client's decision"),
        })
    }

    /// What became of a permission's decision and of its action, unless the call was cut short.
    pub(super) fn about_decision(
        &self,
        subject: &Subject,
        allowed: bool,
        acknowledged: bool,
    ) -> Vec<Evidence> {
        let (called, denied) = (self.was_called(), self.was_denied());
        let accepted = self.acceptance(allowed);
        let ours = accepted.is_some();
        let end = if !called && !denied {
            self.cite(Fact::Aborted, "names no decision")
        } else if !ours && !acknowledged && (called != allowed || self.decision.is_some()) {
            self.cite(Fact::Discarded, "rests on another decision")
        } else if called == allowed {
            self.cite(Fact::Finished, "ends the call")
        } else {
            self.cite(Fact::Aborted, "does not fit the decision")
        };
        let accepted = accepted.filter(|_| !acknowledged);
        accepted.into_iter().chain(self.about_action(subject)).chain([end]).collect()
    }
}
