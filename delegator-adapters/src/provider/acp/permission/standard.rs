//! The action of a call from any agent, by what the protocol says of its fields.

use delegator_core::{Action, Circumstance};
use serde_json::Value;

use super::files;
use crate::provider::{
    acp::frames::{inputs::CommandInput, requests::Description},
    shared::parse::{parse, shown},
};

/// Stands for a tool's name. A title never does, because the model may have written it.
pub(crate) const UNNAMED: &str = "(unnamed)";
/// The inputs that a diff shows, as agents spell them.
const FILE_INPUTS: [&str; 9] = [
    "content",
    "diff",
    "filePath",
    "file_path",
    "filepath",
    "newString",
    "new_string",
    "oldString",
    "old_string",
];

/// Adds to `said` whatever of the call's input the action does not show, and what is withheld.
pub(super) fn action(call: &Description, said: &mut Vec<Circumstance>) -> Result<Action, String> {
    let input = call.raw_input.as_ref();
    let is_command = call.kind.as_deref() == Some("execute");
    let CommandInput { command, cwd, workdir } = input
        .filter(|input| input.is_object())
        .and_then(|input| parse(input).ok())
        .unwrap_or_default();
    if let Some(command) = command.filter(|_| is_command) {
        let (folder, in_action): (_, &[_]) = match (cwd, workdir) {
            // Nothing says which of the two the tool obeys.
            (Some(cwd), Some(workdir)) if cwd != workdir => (None, &["command"]),
            (cwd, workdir) => (cwd.or(workdir), &["command", "cwd", "workdir"]),
        };
        said.extend(other_inputs(input, in_action));
        return Ok(Action::Command { command, folder });
    }
    let files: Vec<_> = call.diffs().map(|diff| files::changed(diff, call, said)).collect();
    if !files.is_empty() {
        said.extend(other_inputs(input, &FILE_INPUTS));
        return Ok(Action::Files(files));
    }
    let name = call.name.as_deref().filter(|name| !name.is_empty());
    if name.is_none() && call.title.as_deref().is_none_or(str::is_empty) {
        return Err("the request does not say what would happen".into());
    }
    if input.is_none() {
        let part = if is_command { "the command" } else { "the tool's input" };
        said.push(Circumstance::Withheld(part.into()));
    }
    let input = input.map(Value::to_string).unwrap_or_default();
    Ok(Action::Tool { name: name.unwrap_or(UNNAMED).into(), input })
}

/// A detail for each member of an input that is not among those `in_action`.
pub(super) fn other_inputs(input: Option<&Value>, in_action: &[&str]) -> Vec<Circumstance> {
    match input {
        Some(Value::Object(members)) => members
            .iter()
            .filter(|(name, _)| !in_action.contains(&name.as_str()))
            .map(|(name, value)| Circumstance::detail(name, shown(value)))
            .collect(),
        Some(other) => vec![Circumstance::detail("input", shown(other))],
        None => Vec::new(),
    }
}
