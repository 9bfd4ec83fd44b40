//! Everything that Codex does, for the timeline.
//!
//! Most actions are items. A command that the sandbox stops at once has none, though it may have done
//! part of its work, and nor has a script. Those are seen only as the model's raw calls.

use delegator_core::{Action, ActionOutcome, ActionResult, Ask, Call, CallEnd};
use serde_json::{Value, json};

use super::{
    calls::name,
    ending::Ending,
    frames::{
        items::{Item, KnownItem, RawCommand},
        notifications::{ActionItem, CallOutput, OutputBody, RawItem},
    },
    key::{Channel, Key},
    translate::{
        mcp::tool_call,
        patch::{Occupant, changed_file},
    },
};
use crate::provider::{
    codec::{Act, AskedBy, Output},
    shared::{
        actions::{Actions, Request},
        outputs::Outputs,
        parse::{parse, parse_named},
        recent::Recent,
    },
};

/// The kinds of item that are words, or Codex's own bookkeeping.
const NOT_ACTIONS: [&str; 11] = [
    "agentMessage",
    "contextCompaction",
    "enteredReviewMode",
    "exitedReviewMode",
    "functionCallOutput",
    "hookPrompt",
    "plan",
    "reasoning",
    "sleep",
    "subAgentActivity",
    "userMessage",
];
/// The members of any other item that say how it went, rather than what it is.
const NOT_INPUTS: [&str; 7] =
    ["aggregatedOutput", "contentItems", "durationMs", "error", "result", "results", "status"];

#[derive(Default)]
pub(super) struct CodexActions {
    actions: Actions,
    /// The raw calls for which no item has started so far.
    without_item: Recent<Call>,
}

impl CodexActions {
    /// `label` names the thread, if it is a sub-agent's.
    pub(super) fn item(
        &mut self,
        thread: &str,
        label: Option<String>,
        item: Item,
        has_ended: bool,
        out: &mut Outputs,
    ) {
        if NOT_ACTIONS.contains(&item.kind.as_str()) {
            return;
        }
        let name = name(thread, &item.id);
        self.without_item.remove(&name);
        let mut call = Call::new(&item.id, action_of(&item));
        call.thread = label;
        if !has_ended {
            return self.actions.began(&name, call, out);
        }
        self.actions.described(&name, call, out);
        self.actions.ended(&name, end_of(item), out);
    }

    pub(super) fn requested(
        &mut self,
        key: &Key,
        label: Option<String>,
        ask: &Ask,
        out: &mut Outputs,
    ) {
        if key.channel == Channel::Action {
            let name = name(&key.thread, &key.item);
            self.without_item.remove(&name);
            let request = Request { key: &key.to_string(), thread: label, ask };
            self.actions.requested(&name, &key.item, request, out);
        } else if key.item.is_empty() {
            self.actions.requested_one_of_them(ask);
        } else {
            self.actions.requested_part_of(&name(&key.thread, &key.item), ask);
        }
    }

    pub(super) fn asked_elsewhere(&mut self) {
        self.actions.asked_elsewhere();
    }

    /// Text that is typed into a running shell can do all that a command can.
    pub(super) fn typed(
        &self,
        thread: &str,
        label: Option<String>,
        item: &str,
        text: &str,
        out: &mut Outputs,
    ) {
        if text.is_empty() {
            return;
        }
        let program = self.actions.get(&name(thread, item)).and_then(|call| match &call.action {
            Action::Command { command, .. } => Some(command),
            _ => None,
        });
        let input = json!({"into": program, "text": text}).to_string();
        let mut call =
            Call::new(format!("{item}/input"), Action::Tool { name: "write_stdin".into(), input });
        call.thread = label;
        let end = CallEnd::new(ActionOutcome::Ran, None, "");
        out.push(Output::Acted(Box::new(Act::ended(call, end, AskedBy::Unknown))));
    }

    pub(super) fn raw(
        &mut self,
        thread: &str,
        label: Option<String>,
        item: &RawItem,
        out: &mut Outputs,
    ) {
        let (id, tool, input) = match item {
            RawItem::FunctionCall { call_id, name, arguments } => (call_id, name, arguments),
            RawItem::CustomToolCall { call_id: Some(id), name, input: Some(input) } => {
                (id, name, input)
            }
            RawItem::FunctionCallOutput(output) | RawItem::CustomToolCallOutput(output) => {
                return self.raw_output(thread, output, out);
            }
            RawItem::CustomToolCall { .. } | RawItem::Other => return,
        };
        let tool = tool.as_deref().unwrap_or("(unnamed)");
        // A question or a grant is a record of its own, and input is seen when it is typed.
        if tool.starts_with("request_") || tool == "write_stdin" {
            return;
        }
        let action = match (item, serde_json::from_str(input)) {
            (_, Ok(RawCommand { cmd, workdir })) if tool == "exec_command" => {
                Action::Command { command: cmd, folder: workdir }
            }
            (RawItem::FunctionCall { .. }, _) => {
                Action::Tool { name: tool.into(), input: input.clone() }
            }
            _ => Action::Tool { name: tool.into(), input: json!(input).to_string() },
        };
        let mut call = Call::new(id, action);
        call.thread = label;
        self.without_item.insert(&name(thread, id), call);
    }

    fn raw_output(
        &mut self,
        thread: &str,
        CallOutput { call_id, output }: &CallOutput,
        out: &mut Outputs,
    ) {
        let Some(name) = call_id.as_ref().map(|id| name(thread, id)) else { return };
        let Some(call) = self.without_item.remove(&name) else { return };
        let end = match (&call.action, output) {
            (Action::Command { .. }, OutputBody::Text(text)) => end_of_raw_command(text),
            _ => CallEnd::new(ActionOutcome::Unknown, None, ""),
        };
        self.actions.began(&name, call, out);
        self.actions.ended(&name, end, out);
    }
}

fn action_of(item: &Item) -> Action {
    let mut members = Value::Object(item.rest.clone());
    match parse_named(&item.kind, &members) {
        Ok(Some(KnownItem::CommandExecution { command, cwd })) => {
            Action::Command { command, folder: cwd }
        }
        Ok(Some(KnownItem::FileChange { changes })) => Action::Files(
            changes.iter().map(|file| changed_file(file, Occupant::Unknown)).collect(),
        ),
        Ok(Some(KnownItem::McpToolCall { server, tool, arguments })) => {
            tool_call(&server, &tool, &arguments)
        }
        Ok(None) | Err(_) => {
            if let Some(members) = members.as_object_mut() {
                members
                    .retain(|name, value| !NOT_INPUTS.contains(&name.as_str()) && !value.is_null());
            }
            Action::Tool { name: item.kind.clone(), input: members.to_string() }
        }
    }
}

fn end_of(Item { id, mut rest, .. }: Item) -> CallEnd {
    // A search or a look at an image has no status, and is over when its item is.
    if !rest.contains_key("status") {
        return CallEnd::new(ActionOutcome::Ran, None, "");
    }
    rest.insert("id".into(), id.into());
    let Ok(item) = parse::<ActionItem>(&rest.into()) else {
        return CallEnd::new(ActionOutcome::Unknown, None, "");
    };
    let mut end = Ending::of(&item).call_end();
    end.output = item.aggregated_output.unwrap_or_default();
    end
}

/// Codex gives the model some lines of its own, then `Output:`, and only then the command's output.
fn end_of_raw_command(text: &str) -> CallEnd {
    let (heading, output) = text.split_once("\nOutput:\n").unwrap_or(("", text));
    let status = heading
        .lines()
        .find_map(|line| line.strip_prefix("Process exited with code ")?.parse::<i64>().ok());
    let mut end = match status {
        Some(status) => {
            let result = if status == 0 { ActionResult::Succeeded } else { ActionResult::Failed };
            CallEnd::new(ActionOutcome::Ran, Some(result), format!("exit status {status}"))
        }
        None => CallEnd::new(ActionOutcome::Unknown, None, ""),
    };
    end.output = output.into();
    end
}
