//! The action of a call from opencode.
//!
//! Its request does not hold the tool's input, only what one of its checks looked at: a command
//! without its folder, or nothing at all for an MCP tool. The input comes in an update of the call.

use delegator_core::{Action, Circumstance, FileChange};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    files,
    standard::{UNNAMED, other_inputs},
};
use crate::provider::{
    acp::{
        calls::OpenCall,
        frames::{
            inputs::{CommandInput, OpencodeRequest, PatchedFile, WriteInput},
            requests::{Description, Diff},
        },
    },
    shared::{diff::diff, parse::parse},
};

/// The members of a request's input that an action or a right shows.
const REQUEST_INPUTS: [&str; 6] =
    ["command", "diff", "directories", "filepath", "files", "parentDir"];

/// None for a request that is not in the form that the tested version gives it.
pub(super) fn action(
    request: &Description,
    call: &OpenCall,
    started_in: &str,
    said: &mut Vec<Circumstance>,
) -> Option<Action> {
    let asked: OpencodeRequest = parse(request.raw_input.as_ref()?).ok()?;
    // A pending call's input is a placeholder, and its `cwd` a guess.
    let input = call.description.raw_input.as_ref().filter(|_| !call.is_pending);
    if input.is_none() {
        said.push(Circumstance::Withheld("the tool's whole input".into()));
    }
    let outside = asked.parent_dir.iter().chain(&asked.directories);
    said.extend(outside.map(|folder| {
        Circumstance::Right(format!("access to {folder}, outside the agent's folder"))
    }));
    let repeated = input.and_then(Value::as_object).into_iter().flat_map(|input| input.keys());
    let shown: Vec<_> = repeated.map(String::as_str).chain(REQUEST_INPUTS).collect();
    said.extend(other_inputs(request.raw_input.as_ref(), &shown));

    // opencode announces a call under its tool's name, and gives it a caption only later.
    let tool = call.first_title.as_deref().unwrap_or(UNNAMED);
    let is_command = call.description.kind.as_deref() == Some("execute");
    Some(match asked {
        OpencodeRequest { command: Some(command), .. } if is_command => {
            let folder = folder(input, &call.description, started_in, said);
            said.extend(other_inputs(input, &["command", "cwd", "workdir"]));
            Action::Command { command, folder }
        }
        OpencodeRequest { files, .. } if !files.is_empty() => {
            said.extend(beside_patch(input));
            Action::Files(files.into_iter().map(|file| patched(file, request, said)).collect())
        }
        OpencodeRequest { filepath: Some(path), diff: Some(patch), .. } => {
            Action::Files(vec![match exact_diff(request, tool, input) {
                Some(exact) => {
                    let in_diff = ["content", "filePath", "newString", "oldString"];
                    said.extend(other_inputs(input, &in_diff));
                    files::rewritten(&exact, said)
                }
                None => {
                    said.extend(beside_patch(input));
                    let change = if patch.contains("\n@@ -0,0 ") { "add" } else { "update" };
                    FileChange { path, change: change.into(), diff: hunks(&patch) }
                }
            }])
        }
        _ => Action::Tool {
            name: tool.into(),
            input: input.map(Value::to_string).unwrap_or_default(),
        },
    })
}

fn read<T: DeserializeOwned + Default>(input: Option<&Value>) -> T {
    input.and_then(|input| parse(input).ok()).unwrap_or_default()
}

/// The tool obeys only `workdir`, which the call's location gives in full. Without one, opencode
/// adds the session's folder as `cwd`, but it also passes on a `cwd` that the model made up.
fn folder(
    input: Option<&Value>,
    call: &Description,
    started_in: &str,
    said: &mut Vec<Circumstance>,
) -> Option<String> {
    let CommandInput { cwd, workdir, .. } = read(input);
    let made_up = cwd.as_ref().filter(|cwd| *cwd != started_in);
    said.extend(made_up.map(|cwd| Circumstance::detail("cwd, which opencode ignores", cwd)));
    match (workdir, call.locations.as_deref()) {
        (Some(_), Some([location])) => Some(location.path.clone()),
        (Some(workdir), _) => Some(workdir),
        (None, _) => cwd.filter(|cwd| cwd == started_in),
    }
}

/// opencode makes its new text from a patch that has lost the indentation that all its lines share.
/// That is right only where old lines had to match, so the tool's own text is taken if there is one.
fn exact_diff(request: &Description, tool: &str, input: Option<&Value>) -> Option<Diff> {
    let given = request.diffs().next()?;
    let WriteInput { content, new_string } = read(input);
    let new_text = match (tool, &given.old_text) {
        ("write", _) => content?,
        ("edit", None) => new_string?,
        ("edit", Some(_)) => given.new_text.clone(),
        _ => return None,
    };
    Some(Diff { new_text, ..given.clone() })
}

/// What goes with a change that is shown as opencode's own patch.
fn beside_patch(input: Option<&Value>) -> impl Iterator<Item = Circumstance> {
    let part = "any indentation that all lines of a diff share";
    [Circumstance::Withheld(part.into())].into_iter().chain(other_inputs(input, &["filePath"]))
}

fn patched(file: PatchedFile, request: &Description, said: &mut Vec<Circumstance>) -> FileChange {
    let PatchedFile { file_path: path, mut change, patch, move_path } = file;
    let mut lines = hunks(&patch);
    if let Some(destination) = move_path {
        said.push(files::may_replace(&destination));
        change = format!("move to {destination}");
    } else if change == "add" {
        // Its patch starts from nothing, even where a file is in the way.
        match request.diffs().find(|given| given.path == path).map(|given| &given.old_text) {
            Some(None) => {}
            Some(Some(old)) => {
                said.push(Circumstance::Warning(format!("It replaces {path}, which exists.")));
                (change, lines) = ("overwrite".into(), diff(old, "") + &lines);
            }
            None => {
                said.push(files::may_replace(&path));
                change = "add or overwrite".into();
            }
        }
    }
    FileChange { path, change, diff: lines }
}

/// A patch without its heading.
fn hunks(patch: &str) -> String {
    patch.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).collect()
}
