//! The tool calls that an agent announces, for the timeline. The protocol does not oblige it to
//! announce any.

use delegator_core::{Action, Call, Fact, FileChange};
use serde_json::{Value, json};

use super::{
    calls::Calls,
    dialect::Dialect,
    ending::Ending,
    frames::{notifications::CallUpdate, requests::Description},
    handshake::Session,
    permission::{UNNAMED, unasked},
};
use crate::provider::shared::{
    actions::{Actions, end_of},
    outputs::Outputs,
};

/// One update of a call, before `calls` has taken it: a last update makes that forget the call.
pub(super) struct Sighting<'a> {
    pub(super) update: &'a CallUpdate,
    /// Whether it announces the call, so that nothing known under its id is about it.
    pub(super) is_first: bool,
    pub(super) thread: Option<String>,
    pub(super) is_denied: bool,
}

pub(super) fn see(
    actions: &mut Actions,
    seen: Sighting<'_>,
    calls: &Calls,
    session: &Session,
    out: &mut Outputs,
) {
    let Sighting { update, is_first, thread, is_denied } = seen;
    let id = &update.tool_call_id;
    if is_first {
        actions.forget(id);
    }
    let known = calls.open(Some(id)).ok().flatten().filter(|_| !is_first);
    let mut call = known.map(|known| known.description.clone()).unwrap_or_default();
    update.description.0.iter().for_each(|new| call.update(new));
    // A pending call's input may be a placeholder, and opencode's always is.
    let has_input = session.dialect != Dialect::Opencode
        && call
            .raw_input
            .as_ref()
            .and_then(Value::as_object)
            .is_some_and(|input| !input.is_empty());
    let has_begun = has_input || update.status.as_deref().is_some_and(|status| status != "pending");
    let is_late =
        (!is_first && calls.is_over(id)) || (update.is_final() && actions.get(id).is_some());
    if has_begun && !is_late {
        // opencode announces a call under its tool's name.
        let tool = known
            .and_then(|known| known.first_title.as_deref())
            .filter(|_| session.dialect == Dialect::Opencode);
        let mut described = Call::new(id, action_of(&call, id, tool, session));
        described.thread = thread;
        actions.described(id, described, out);
    }
    if update.is_final() {
        let is_command = call.kind.as_deref() == Some("execute");
        let Ending { outcome, result } = Ending::of(update, is_command, session.dialect);
        let mut end = end_of(outcome, result);
        if is_denied && !update.is_completed() {
            end = end_of(Some(Fact::DidNotRun), None);
        } else if is_command {
            end.output = update.text().unwrap_or_default().into();
        }
        actions.ended(id, end, out);
    }
}

fn action_of(call: &Description, id: &str, tool: Option<&str>, session: &Session) -> Action {
    let paths: Vec<_> = call.locations.iter().flatten().map(|place| &place.path).collect();
    let (name, input) = match unasked(call, id, session) {
        Some(Action::Tool { name, input }) => (name, input),
        Some(action) => return action,
        None => (UNNAMED.into(), String::new()),
    };
    match call.kind.as_deref() {
        Some(change @ ("edit" | "delete" | "move")) if !paths.is_empty() => {
            let file = |path: &String| FileChange {
                path: path.clone(),
                change: change.into(),
                diff: String::new(),
            };
            Action::Files(paths.into_iter().map(file).collect())
        }
        kind => Action::Tool {
            name: tool.filter(|_| name == UNNAMED).map_or(name, Into::into),
            // All that is known of it, so that a search finds what it touched.
            input: match input.is_empty() {
                true => json!({"title": call.title, "kind": kind, "paths": paths}).to_string(),
                false => input,
            },
        },
    }
}
