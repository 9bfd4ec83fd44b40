//! The action of a call from the Gemini CLI, which never sends a tool's input.
//!
//! It does start each call's id with the tool's name and two underscores, and each of its tools has
//! a fixed way to make a title.

use std::path::Path;

use delegator_core::{Action, Circumstance};

use super::files;
use crate::provider::acp::frames::requests::{Block, CallContent, Description, PermissionOption};

const PLAN_TITLE: &str = "Requesting plan approval for: ";

/// None for a call that is not in the form that the tested version gives it.
pub(super) fn action(
    call: &Description,
    id: Option<&str>,
    options: &[PermissionOption],
    started_in: &str,
    said: &mut Vec<Circumstance>,
) -> Option<Action> {
    if call.raw_input.is_some() {
        return None;
    }
    let withheld = |part: &str| Circumstance::Withheld(part.into());
    let unrevealed = |name: String| Some(Action::Tool { name, input: String::new() });
    if let Some(mcp) = call.meta.as_ref().and_then(|meta| meta.gemini.as_ref()?.mcp.as_ref()) {
        said.extend([
            withheld(
                "the exact input; the title and description sum it up, and may leave parts out",
            ),
            Circumstance::detail("server", &mcp.server_name),
        ]);
        return unrevealed(format!("mcp__{}__{}", mcp.server_name, mcp.tool_name));
    }
    let files: Vec<_> = call.diffs().map(|diff| files::rewritten(diff, said)).collect();
    if !files.is_empty() {
        return Some(Action::Files(files));
    }
    let (tool, _) = id?.split_once("__")?;
    let title = call.title.as_deref().filter(|title| !title.is_empty())?;
    match tool {
        "run_shell_command" if call.kind.as_deref() == Some("execute") => {
            said.extend(rights(options));
            return Some(Action::Command {
                command: title.into(),
                folder: folder(call, started_in),
            });
        }
        "web_fetch" if title.ends_with("...\"") => {
            said.push(withheld("the rest of the prompt, with any URL in it; all are fetched"));
        }
        "exit_plan_mode" => {
            said.extend(title.strip_prefix(PLAN_TITLE).map(|path| Circumstance::Path(path.into())));
            said.extend([
                Circumstance::Warning("Allowing it approves the plan and ends plan mode.".into()),
                withheld("the plan's text; read it in its file"),
            ]);
        }
        _ => said.push(withheld("the tool's input")),
    }
    unrevealed(tool.into())
}

/// An allow also grants a command's `additional_permissions`, which no request holds. Their one trace
/// is that the "always" choices are missing, but a setting removes those too, and Gemini keeps them
/// for a command that it distrusts.
fn rights(options: &[PermissionOption]) -> impl Iterator<Item = Circumstance> {
    let sign = "Gemini offers no wider choice, as it does for a command that asks for the network \
        or for files beyond its sandbox. Allowing it grants whatever it asked for.";
    let has_sign = options.iter().all(|option| option.kind != "allow_always");
    let part = "any rights beyond the sandbox that the command asks for";
    let warning = has_sign.then(|| Circumstance::Warning(sign.into()));
    warning.into_iter().chain([Circumstance::Withheld(part.into())])
}

/// A command's text starts with `[current working directory FOLDER]` or `[in FOLDER]`. The model
/// writes the second folder and what follows it, so with a further `]` its end cannot be told.
fn folder(call: &Description, started_in: &str) -> Option<String> {
    let [CallContent::Content { content: Block::Text { text } }] = call.content.as_deref()? else {
        return None;
    };
    if text.starts_with(&format!("[current working directory {started_in}]")) {
        return Some(started_in.into());
    }
    let (named, rest) = text.strip_prefix("[in ")?.split_once(']')?;
    // Gemini resolves a relative folder against the session's.
    (!rest.contains(']')).then(|| Path::new(started_in).join(named).to_string_lossy().into_owned())
}
