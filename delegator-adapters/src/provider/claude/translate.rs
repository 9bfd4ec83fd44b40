//! Claude's requests as questions and permissions.

use delegator_core::Ask;

use super::{
    elicitation,
    frames::requests::Request,
    permission, question,
    replies::{Replies, Translation},
};

/// Translates a request, or gives the reason to refuse it.
pub(super) fn request(request: Request) -> Result<Translation, String> {
    match request {
        Request::CanUseTool(request) if request.tool_name == question::TOOL => {
            let (asked, questions) = question::read(&request.input.into())?;
            let ask = Ask::Question(asked.clone());
            Ok(Translation::plain(ask, Replies::Answers { asked, questions }))
        }
        Request::CanUseTool(request) => permission::read(*request),
        Request::Elicitation(asked) => elicitation::read(*asked),
    }
}
