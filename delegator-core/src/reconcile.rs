//! The reconciliation rules: from a delivery and one piece of evidence to a verdict.
//!
//! Live frames and saved history go through the same function, so there is one set of rules.

use crate::model::{
    evidence::{Evidence, Fact, Source},
    permission::ActionOutcome,
    stage::{Stage, Step},
};

/// What the rules need to know about a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Where it stands.
    pub stage: Stage,
    /// Whether anything is still awaited.
    pub open: bool,
    /// Whether a bridge claimed the write.
    pub claimed: bool,
    /// Whether any receipt reads Native acknowledged.
    pub acknowledged: bool,
    /// Whether the reply denies a permission.
    pub denied: bool,
    /// What is known of the action.
    pub outcome: ActionOutcome,
    /// Whether its generation has ended, if only by the owner's word.
    pub ended: bool,
    /// Whether its native process is proved gone.
    pub exited: bool,
    /// Whether the request is known to have been settled in the agent's own terminal.
    pub answered_in_terminal: bool,
    /// Whether the evidence would be the same if the agent's terminal had given that reply first.
    pub winner_unknown: bool,
}

impl Delivery {
    /// A reply that a live bridge has just claimed. Set its fields to describe any other.
    pub const fn submitted() -> Self {
        Self {
            stage: Stage::Submitted,
            open: true,
            claimed: true,
            acknowledged: false,
            denied: false,
            outcome: ActionOutcome::Unknown,
            ended: false,
            exited: false,
            answered_in_terminal: false,
            winner_unknown: false,
        }
    }

    /// The delivery once a verdict is applied.
    #[must_use]
    pub fn after(mut self, verdict: Verdict) -> Self {
        if let Some(Step { stage, open }) = verdict.step {
            self.stage = stage;
            self.open = open;
            self.acknowledged |= stage == Stage::NativeAcknowledged;
        }
        self.outcome = verdict.outcome.unwrap_or(self.outcome);
        self
    }
}

/// What follows from one piece of evidence. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Verdict {
    /// The new stage, if it changes.
    pub step: Option<Step>,
    /// What it shows about the action, if anything.
    pub outcome: Option<ActionOutcome>,
}

/// Decides what one piece of evidence proves about a delivery (R5).
///
/// Late evidence may refine a closed stage, but never opens a record again.
pub fn judge(delivery: &Delivery, evidence: &Evidence) -> Verdict {
    let native = evidence.source != Source::Bridge;
    let outcome = match evidence.fact {
        Fact::Ran | Fact::Succeeded if native => Some(ActionOutcome::Ran),
        Fact::DidNotRun if native && delivery.outcome != ActionOutcome::Ran => {
            Some(ActionOutcome::DidNotRun)
        }
        _ => None,
    };
    let step = if delivery.claimed {
        after_claim(delivery, evidence.fact, native)
    } else {
        before_claim(delivery, evidence.fact)
    };
    let step = step
        .map(|step| Step { open: step.open && delivery.open, ..step })
        .filter(|step| (step.stage, step.open) != (delivery.stage, delivery.open));
    Verdict { step, outcome }
}

/// Nothing was written, so any end of the request means that the provider took it back.
fn before_claim(delivery: &Delivery, fact: Fact) -> Option<Step> {
    Step::closed(Stage::Withdrawn).filter(|_| delivery.open && ends_request(fact))
}

/// Whether a request that has had no reply is over, once this is seen.
pub(crate) fn ends_request(fact: Fact) -> bool {
    match fact {
        Fact::RequestGone
        | Fact::Finished
        | Fact::Aborted
        | Fact::Discarded
        | Fact::Ran
        | Fact::DidNotRun
        | Fact::Succeeded
        | Fact::Failed
        | Fact::AnsweredInTerminal => true,
        Fact::Accepted | Fact::NotWritten | Fact::Absent | Fact::Inconclusive => false,
    }
}

fn after_claim(delivery: &Delivery, fact: Fact, native: bool) -> Option<Step> {
    let Delivery { stage, open, acknowledged, ended, exited, .. } = *delivery;
    let uncertain = if open { Step::open(Stage::Uncertain) } else { None };
    let defied = delivery.denied && delivery.outcome == ActionOutcome::Ran;
    match fact {
        _ if stage == Stage::Completed => None,
        Fact::NotWritten if !acknowledged => Step::closed(Stage::NotDelivered),
        _ if !native => None,
        // Whatever the agent accepts from here on is the terminal's reply (R15).
        Fact::AnsweredInTerminal => Step::closed(Stage::NotDelivered),
        _ if delivery.answered_in_terminal => None,
        Fact::Accepted if delivery.winner_unknown && !acknowledged => None,
        // With the transport gone, no turn is left to wait for.
        Fact::Accepted => Some(Step { stage: Stage::NativeAcknowledged, open: !ended }),
        Fact::Discarded => Step::closed(Stage::NotDelivered),
        Fact::Finished | Fact::Aborted if stage == Stage::NotDelivered => None,
        Fact::Finished | Fact::Aborted if !acknowledged || defied => uncertain,
        Fact::Finished => Step::closed(Stage::Completed),
        Fact::Aborted => Step::closed(Stage::NativeAcknowledged),
        // A living process may yet save it, and an acknowledgement outweighs a missing row.
        Fact::Absent if exited && !acknowledged => Step::closed(Stage::NotDelivered),
        Fact::Absent
        | Fact::NotWritten
        | Fact::RequestGone
        | Fact::Ran
        | Fact::DidNotRun
        | Fact::Succeeded
        | Fact::Failed
        | Fact::Inconclusive => None,
    }
}
