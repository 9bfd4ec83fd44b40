//! An MCP server's request: a form to fill in, or a permission in the shape of an empty form.

use delegator_core::{Action, Ask, Circumstance};
use serde_json::json;

use super::{
    frames::requests::Elicitation,
    permission::{captions, unpublished},
    replies::{Replies, Translation},
};
use crate::provider::shared::{choices::NativeChoices, form::Form};

pub(super) fn read(asked: Elicitation) -> Result<Translation, String> {
    if is_permission(&asked) { Ok(permission(asked)) } else { question(asked) }
}

/// Claude takes these headings from `_meta["anthropic/permissionDisplay"]`, by which a server marks
/// its request as a permission prompt. No answer may settle one of those (R6). But a decision cannot
/// carry values, so a form that has fields stays a question.
fn is_permission(asked: &Elicitation) -> bool {
    let properties = asked.requested_schema.as_ref().and_then(|form| form.properties.as_ref());
    [&asked.title, &asked.description, &asked.display_name].iter().any(|words| words.is_some())
        && asked.mode.as_deref().is_none_or(|mode| mode == "form")
        && properties.is_none_or(|properties| properties.is_empty())
}

fn permission(asked: Elicitation) -> Translation {
    let server = &asked.mcp_server_name;
    let mut circumstances = vec![
        Circumstance::Withheld("the tool and its input; there are only the server's words".into()),
        Circumstance::detail("server", server),
    ];
    circumstances.extend(captions(
        asked.title.as_deref(),
        asked.description.as_deref(),
        asked.display_name.as_deref(),
    ));
    circumstances.extend(unpublished(&asked.rest));
    let name = format!("(unnamed) of the MCP server {server:?}");
    let offer = NativeChoices::once(json!({"action": "accept", "content": {}}));
    let action = Action::Tool { name, input: String::new() };
    let ask = offer.ask(action, asked.message.into_iter().collect(), false);
    Translation { ask, circumstances, replies: Replies::Confirmation(offer) }
}

fn question(asked: Elicitation) -> Result<Translation, String> {
    let order = asked.property_order.unwrap_or_default();
    let mut form = Form::new(asked.mode.as_deref(), asked.message, asked.requested_schema, &order)?;
    let headings = [asked.display_name, asked.title, asked.description, form.question.title.take()];
    form.question.title = headings.into_iter().flatten().reduce(|above, next| above + "\n" + &next);
    let form = form.asked_by(&asked.mcp_server_name);
    Ok(Translation::plain(Ask::Question(form.question.clone()), Replies::Form(form)))
}
