//! Any `can_use_tool` that is no question: the exact action, its circumstances (R13), and each way
//! to allow it.

mod action;
mod choices;
mod notes;

use delegator_core::Action;

use self::{action::Described, notes::without_styles};
pub(super) use self::{
    action::{PLAN_TOOL, describe},
    notes::{captions, unpublished},
};
use super::{
    frames::requests::ToolRequest,
    outcome::Subject,
    replies::{Replies, Translation},
};

pub(super) fn read(request: ToolRequest) -> Result<Translation, String> {
    if request.tool_name.is_empty() {
        return Err("the request names no tool".into());
    }
    let Described { action, purpose, mut circumstances } =
        describe(&request.tool_name, &request.input);
    circumstances.extend(notes::about(&request));
    let reasons = purpose.into_iter().chain(request.decision_reason.as_deref().map(without_styles));

    // The sandbox asks, not the model, so no model hears why it was denied.
    let is_network = matches!(action, Action::Access(_));
    let offer = choices::offer(&request, is_network);
    let subject = Subject::of(&action);
    let ask = offer.ask(action, reasons.collect(), !is_network);
    Ok(Translation { ask, circumstances, replies: Replies::Decision(offer, subject) })
}
