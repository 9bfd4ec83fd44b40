//! Codex's requests as questions and permissions, and the owner's replies as its results.

mod command;
pub(super) mod mcp;
pub(super) mod patch;
pub(super) mod questions;
mod rights;
pub(super) mod translation;

use serde_json::Value;

use self::{patch::Patch, translation::Translation};
use super::{calls::Calls, frames::requests::Request, running::RunningItems};

/// What Codex has said earlier, which a request may only refer to.
pub(super) struct Context<'a> {
    pub(super) running: &'a RunningItems,
    pub(super) calls: &'a Calls,
    /// The environments that the thread can act in; empty if Codex named none.
    pub(super) environments: &'a [String],
}

pub(super) enum Translated {
    Ready(Translation),
    /// It is ready once Codex has said which files it would replace.
    Patch(Patch),
}

/// Translates the request with this id, or gives the reason to refuse it. `frame` is its text.
pub(super) fn request(
    id: &Value,
    request: Request,
    frame: &str,
    context: &Context<'_>,
) -> Result<Translated, String> {
    let translation = match request {
        Request::Questions(asked) if mcp::is_approval(&asked) => {
            mcp::approval_by_question(id, asked, context.running)?
        }
        Request::Questions(asked) => questions::blocking(id, asked)?,
        Request::Command(asked) => command::approval(id, asked, context)?,
        Request::FileChange(asked) => return Patch::new(id, asked, context).map(Translated::Patch),
        Request::Grant(asked) => rights::grant(id, asked),
        Request::Elicitation(asked) => mcp::elicitation(id, asked, frame, context.running)?,
    };
    Ok(Translated::Ready(translation))
}
