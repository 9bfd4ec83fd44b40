//! An MCP server's forms, and approvals of a call of its tools.

use delegator_core::{Action, Answer, Circumstance, Reach};
use serde_json::{Value, json};

use super::translation::{Replies, Shown, Translation};
use crate::provider::{
    codex::{
        answers::Answers,
        frames::requests::{Elicitation, ElicitationMeta, Questions},
        key::{Channel, Key},
        running::{RunningItem, RunningItems},
    },
    shared::{
        choices::NativeChoices,
        form::{Form, order::property_order},
        parse::shown,
    },
};

/// How the id of a question starts if it is really an approval.
const APPROVAL_ID: &str = "mcp_tool_call_approval";
/// Codex's other wide choice, to allow the tool always, would edit the user's `config.toml`.
const FOR_THE_SESSION: &str = "Allow this tool for this session";

/// It names no item, so it is tied to a running call only if no other could be meant.
pub(super) fn elicitation(
    id: &Value,
    asked: Elicitation,
    frame: &str,
    running: &RunningItems,
) -> Result<Translation, String> {
    let server = asked.server_name;
    let meta = asked.meta.unwrap_or_default();
    let thread = asked.thread_id.unwrap_or_default();
    let turn = asked.turn_id.unwrap_or_default();
    match meta.codex_approval_kind.as_deref() {
        None => {
            let order = property_order(frame);
            let form =
                Form::new(asked.mode.as_deref(), asked.message, asked.requested_schema, &order)?
                    .asked_by(&server);
            let item = running.only_call(&thread, |call| call.server == server);
            let key = Key::new(Channel::Form, thread, turn, id, item.unwrap_or_default());
            Ok(Translation::question(key, form.question.clone(), Replies::Form(form)))
        }
        Some("mcp_tool_call") => {
            let tool = meta.tool_name.as_deref().ok_or("the request names no tool")?;
            let item = running.only_call(&thread, |call| {
                call.server == server && call.tool == tool && call.arguments == meta.tool_params
            });
            let action = tool_call(&server, tool, &meta.tool_params);
            let mut offer = NativeChoices::once(json!({"action": "accept", "content": {}}));
            if meta.persist.as_ref().is_some_and(|persist| persist.offers("session")) {
                let native =
                    json!({"action": "accept", "content": {}, "_meta": {"persist": "session"}});
                offer.add(Reach::Session, FOR_THE_SESSION, native);
            }
            let mut circumstances = about_the_tool(meta);
            circumstances.extend(asked.environment_id.map(registered_in));
            let channel = if item.is_some() { Channel::Action } else { Channel::Step };
            let key = Key::new(channel, thread, turn, id, item.unwrap_or_default());
            let shown = Shown { action, reason: asked.message, circumstances };
            Ok(Translation::permission(key, shown, offer, json!({"action": "decline"})))
        }
        // It would allow something, so it must not pass as a question (R6).
        Some(kind) => Err(format!("Delegator does not carry approvals of the kind {kind:?}")),
    }
}

/// With its feature `tool_call_mcp_elicitation` off, Codex words an approval as a question.
pub(super) fn is_approval(asked: &Questions) -> bool {
    asked.questions.iter().any(|question| question.is_from_codex(APPROVAL_ID))
}

/// The question names only the tool. Its arguments are in the item of the call.
pub(super) fn approval_by_question(
    id: &Value,
    asked: Questions,
    running: &RunningItems,
) -> Result<Translation, String> {
    let Some(RunningItem::McpCall(call)) = running.get(&asked.thread_id, &asked.item_id) else {
        return Err("Codex did not say which call it asks to approve".into());
    };
    let [question] = asked.questions.as_slice() else {
        return Err("Delegator does not carry an approval that comes with other questions".into());
    };
    let offers = |label| question.options.iter().flatten().any(|option| option.label == label);
    let answer = |label: &str| {
        json!(Answers::new(std::slice::from_ref(&question.id), Some(&Answer::of([label]))))
    };
    let (allow, allow_for_session, cancel) = ("Allow", "Allow for this session", "Cancel");
    if !offers(allow) || !offers(cancel) {
        return Err("the approval's options are not those that Delegator knows".into());
    }
    let mut offer = NativeChoices::once(answer(allow));
    if offers(allow_for_session) {
        offer.add(Reach::Session, FOR_THE_SESSION, answer(allow_for_session));
    }
    let title = question.header.clone().map(Circumstance::Title);
    let shown = Shown {
        action: tool_call(&call.server, &call.tool, &call.arguments),
        reason: Some(question.question.clone()),
        circumstances: title
            .into_iter()
            .chain(call.environment_id.clone().map(registered_in))
            .collect(),
    };
    let key = Key::new(Channel::Action, asked.thread_id, asked.turn_id, id, asked.item_id);
    Ok(Translation::permission(key, shown, offer, answer(cancel)))
}

pub(crate) fn tool_call(server: &str, tool: &str, arguments: &Value) -> Action {
    Action::Tool { name: format!("mcp__{server}__{tool}"), input: arguments.to_string() }
}

/// Codex says of this environment that the server need not run there.
fn registered_in(environment: String) -> Circumstance {
    Circumstance::detail("the server is registered in the environment", environment)
}

fn about_the_tool(meta: ElicitationMeta) -> Vec<Circumstance> {
    let mut circumstances = Vec::from_iter(meta.tool_title.map(Circumstance::Title));
    circumstances.extend(meta.tool_description.map(Circumstance::Description));
    // The list for display only repeats the arguments.
    let others = meta.others.into_iter().filter(|(name, _)| name != "tool_params_display");
    let said = meta.tool_annotations.into_iter().flatten().chain(others);
    circumstances.extend(said.filter(|(_, value)| !value.is_null()).map(|(name, value)| {
        if name == "destructiveHint" && value == true {
            Circumstance::Warning("its server marks this tool as destructive".into())
        } else {
            Circumstance::detail(name, shown(&value))
        }
    }));
    circumstances
}
