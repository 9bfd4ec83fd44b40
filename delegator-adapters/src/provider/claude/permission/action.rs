//! What a tool's input says that the call would do, and what it leaves open.

use delegator_core::{
    Action,
    Circumstance::{self, Right, Warning, Withheld},
    FileChange,
};
use serde_json::{Map, Value, json};

use crate::provider::{
    claude::frames::tools::{CellEdit, KnownTool, Shell},
    shared::{
        diff::diff,
        parse::{parse_named, shown},
    },
};

pub(crate) const PLAN_TOOL: &str = "ExitPlanMode";

pub(crate) struct Described {
    pub(crate) action: Action,
    /// Why the model makes the call, in its own words.
    pub(super) purpose: Option<String>,
    pub(super) circumstances: Vec<Circumstance>,
}

impl Described {
    /// `rest` is the part of the input that has no place of its own.
    fn new(action: Action, mut circumstances: Vec<Circumstance>, rest: Map<String, Value>) -> Self {
        let detail = |(name, value)| Circumstance::detail(name, shown(&value));
        circumstances.extend(rest.into_iter().map(detail));
        Self { action, purpose: None, circumstances }
    }
}

pub(crate) fn describe(name: &str, input: &Map<String, Value>) -> Described {
    let input = Value::Object(input.clone());
    parse_named(name, &input).ok().flatten().and_then(known).unwrap_or_else(|| {
        let action = Action::Tool { name: name.into(), input: input.to_string() };
        let no_plan = (name == PLAN_TOOL).then(|| [ends_planning(), Withheld("the plan".into())]);
        Described::new(action, no_plan.into_iter().flatten().collect(), Map::new())
    })
}

/// None if the tool's own form would show nothing.
fn known(tool: KnownTool) -> Option<Described> {
    match tool {
        KnownTool::Bash(shell) => command(shell),
        KnownTool::Monitor(shell) => command(Shell { run_in_background: Some(true), ..shell }),
        // Claude sends the same request whether or not the file exists, and writes it either way.
        KnownTool::Write { file_path, content, rest } => {
            let circumstances = vec![
                Warning("If the file exists, this replaces all of it.".into()),
                Withheld("whether the file exists, and its present content".into()),
            ];
            let action = file(file_path, "add or overwrite", diff("", &content))?;
            Some(Described::new(action, circumstances, rest))
        }
        KnownTool::Edit { file_path, old_string, new_string, replace_all, rest } => {
            let (change, withheld) = match replace_all {
                // Claude refuses this for a file that holds any text.
                _ if old_string.is_empty() => ("add", None),
                Some(true) => {
                    ("update every match", Some(Withheld("how many places match".into())))
                }
                Some(false) | None => ("update", None),
            };
            let action = file(file_path, change, diff(&old_string, &new_string))?;
            Some(Described::new(action, withheld.into_iter().collect(), rest))
        }
        KnownTool::NotebookEdit { notebook_path, cell_id, new_source, edit_mode, rest } => {
            let (change, place, added) = match edit_mode {
                Some(CellEdit::Replace) | None => ("replace a cell in", "cell", &*new_source),
                Some(CellEdit::Insert) => ("insert a cell into", "after cell", &*new_source),
                Some(CellEdit::Delete) => ("delete a cell from", "cell", ""),
            };
            let cell = cell_id.map(|id| Circumstance::detail(place, id));
            let lost = (edit_mode != Some(CellEdit::Insert))
                .then(|| Withheld("the cell's present content".into()));
            let action = file(notebook_path, change, diff("", added))?;
            Some(Described::new(action, cell.into_iter().chain(lost).collect(), rest))
        }
        KnownTool::ExitPlanMode { plan, plan_file, rest } if !plan.is_empty() => {
            let read_again = plan_file.map(|file| {
                Warning(format!("Claude carries out whatever {file} holds when you allow it."))
            });
            let circumstances = [ends_planning()].into_iter().chain(read_again).collect();
            Some(Described::new(Action::Plan(plan), circumstances, rest))
        }
        KnownTool::ExitPlanMode { .. } => None,
        KnownTool::SandboxNetworkAccess { host, rest } => {
            let circumstances = vec![
                Right(format!("connect to {host} from sandboxed commands")),
                Withheld("which command connects, and to which port".into()),
            ];
            let action = Action::Access(json!({"host": host}).to_string());
            Some(Described::new(action, circumstances, rest))
        }
    }
}

/// Its folder is unknown. Claude's shell keeps each `cd`, and the request does not say where that has
/// led. `get_status` does name a folder, but another call can change it while the owner decides.
fn command(shell: Shell) -> Option<Described> {
    if shell.command.is_empty() {
        return None;
    }
    let mut circumstances = Vec::new();
    if shell.dangerously_disable_sandbox == Some(true) {
        circumstances.push(Right("run outside Claude's sandbox".into()));
    }
    let connect = |host| Right(format!("connect to {host}, if Claude is in auto mode"));
    circumstances.extend(shell.allowed_domains.into_iter().flatten().map(connect));
    if shell.run_in_background == Some(true) {
        circumstances.push(Warning("It runs in the background, and can outlive the turn.".into()));
    }
    let limit = shell.timeout.map(|limit| Circumstance::detail("timeout", format!("{limit} ms")));
    circumstances.extend(limit);
    let action = Action::Command { command: shell.command, folder: None };
    Some(Described {
        purpose: shell.description,
        ..Described::new(action, circumstances, shell.rest)
    })
}

fn file(path: String, change: &str, diff: String) -> Option<Action> {
    (!path.is_empty())
        .then(|| Action::Files(vec![FileChange { path, change: change.into(), diff }]))
}

fn ends_planning() -> Circumstance {
    Warning("Allowing it ends plan mode.".into())
}
