//! What each stage and outcome must rest on (R1, R4, R5).

use super::{
    Checked,
    Rule::{R1, R4, R5},
    authority::Author,
    ensure,
    records::{Progress, Standing},
    sessions::Run,
};
use crate::model::{
    evidence::{Evidence, Fact, Source},
    permission::ActionOutcome,
    stage::{Stage, Step},
};

pub(super) fn check(
    standing: Standing,
    run: &Run,
    author: &Author,
    evidence: &Evidence,
    outcome: Option<ActionOutcome>,
    step: Option<Step>,
) -> Checked {
    let Evidence { fact, source, .. } = *evidence;
    let may_tell = run.is_bridge(author) || (source == Source::History && run.is_overseer(author));
    ensure(may_tell, R4, "its evidence came through another channel")?;
    let shows = |needed| source != Source::Bridge && fact == needed;
    let is_shown = match outcome {
        Some(ActionOutcome::Ran) => shows(Fact::Ran) || shows(Fact::Succeeded),
        Some(ActionOutcome::DidNotRun) => shows(Fact::DidNotRun),
        Some(ActionOutcome::Unknown) | None => true,
    };
    ensure(is_shown, R1, "the action's outcome does not follow from its evidence")?;

    let Some(Step { stage, open }) = step else { return Ok(()) };
    let acknowledged = standing.progress == Progress::Acknowledged;
    if standing.progress < Progress::Claimed {
        return ensure(stage == Stage::Withdrawn, R1, "evidence moved what was never submitted");
    }
    match stage {
        Stage::NativeAcknowledged => ensure(
            shows(Fact::Accepted) || (acknowledged && !open && shows(Fact::Aborted)),
            R5,
            "it is acknowledged without native evidence of that",
        ),
        Stage::Completed => {
            ensure(shows(Fact::Finished), R5, "it is completed without native evidence of that")?;
            ensure(acknowledged, R1, "it is completed, but was never acknowledged")
        }
        Stage::NotDelivered => {
            let never_arrived = fact == Fact::NotWritten || (shows(Fact::Absent) && run.exited);
            let is_shown = shows(Fact::Discarded)
                || shows(Fact::AnsweredInTerminal)
                || (never_arrived && !acknowledged);
            ensure(is_shown, R5, "it is called not delivered without proof")
        }
        Stage::Uncertain => Ok(()),
        _ => Err((R5, "evidence cannot lead to that stage after a claim")),
    }
}
