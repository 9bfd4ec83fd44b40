//! Every setting that Delegator shows must be one that Claude took.
//!
//! Arguments that would override one are refused before Claude starts. Claude can also set one aside
//! by itself, with no error, so the handshake compares what it reports.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::frames::responses::ListedModel;
use crate::provider::{
    agent::{AgentError, RunSettings},
    shared::handshake::CLIENT_NAME,
};

const MODES: [&str; 7] =
    ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
/// Each stands for the newest model whose name holds it.
const MODEL_FAMILIES: [&str; 4] = ["opus", "sonnet", "haiku", "fable"];

/// What the owner asked for.
pub(super) struct Wanted {
    pub(super) mode: Option<String>,
    pub(super) model: Option<String>,
    folder: PathBuf,
}

impl Wanted {
    pub(super) fn new(settings: &RunSettings) -> Result<Self, AgentError> {
        let wanted = Self {
            mode: mode(settings)?.map(Into::into),
            model: settings.model.clone(),
            folder: settings.folder.clone(),
        };
        let args = further_arguments(settings);
        let mut args = args.iter().map(String::as_str).peekable();
        while let Some(arg) = args.next() {
            let (flag, value) = match arg.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (arg, args.peek().copied()),
            };
            wanted.check_argument(flag, value.unwrap_or_default()).map_err(AgentError::Setting)?;
        }
        Ok(wanted)
    }

    /// The arguments that carry a run's settings, with or without the terminal UI.
    pub(super) fn arguments(&self, settings: &RunSettings) -> Vec<String> {
        let mut args =
            Vec::from_iter(self.mode.iter().map(|mode| format!("--permission-mode={mode}")));
        args.extend(settings.model.iter().map(|model| format!("--model={model}")));
        args.extend(settings.mcp.iter().map(|server| {
            let server = json!({"command": server.command.to_string_lossy(), "args": server.args});
            format!("--mcp-config={}", json!({"mcpServers": {CLIENT_NAME: server}}))
        }));
        args.extend(further_arguments(settings));
        args
    }

    fn check_argument(&self, flag: &str, value: &str) -> Result<(), String> {
        let other_mode = |given| self.mode.as_ref().filter(|mode| !is_same_mode(mode, given));
        let (setting, overridden) = match flag {
            "--permission-mode" => ("mode", other_mode(value)),
            "--dangerously-skip-permissions" => ("mode", other_mode("bypassPermissions")),
            "--model" => ("model", self.model.as_ref().filter(|model| *model != value)),
            _ if names_worktree(flag) => {
                return Err(format!(
                    "with the argument {flag}, Claude would not work in {}; make the worktree \
                     with `git worktree add`, and name it as the folder",
                    self.folder.display()
                ));
            }
            _ => return Ok(()),
        };
        overridden.map_or(Ok(()), |named| {
            Err(format!(
                "the argument {flag} would override the {setting} {named:?}; leave one of them out"
            ))
        })
    }

    pub(super) fn check_mode(&self, taken: &str) -> Result<(), String> {
        match &self.mode {
            Some(mode) if !is_same_mode(mode, taken) => Err(format!(
                "Claude started in the mode {taken:?}, not {mode:?}, which its settings or its \
                 model may rule out; change those, or name another mode"
            )),
            _ => Ok(()),
        }
    }

    /// `listed` is Claude's own list of what its short names stand for.
    pub(super) fn check_model(&self, taken: &str, listed: &[ListedModel]) -> Result<(), String> {
        let Some(model) = &self.model else { return Ok(()) };
        // `[1m]` chooses the size of the context, not the model.
        let plain = |name: &str| name.to_lowercase().replace("[1m]", "");
        let (named, used) = (plain(model), plain(taken));
        let is_listed = listed.iter().any(|listed| {
            plain(&listed.value) == named
                && listed.resolved_model.as_deref().is_some_and(|resolved| plain(resolved) == used)
        });
        // Other short names, such as `opusplan`, stand for no one model.
        let is_comparable = MODEL_FAMILIES.contains(&named.as_str()) || named.contains('-');
        if is_listed || used.contains(&named) || !is_comparable {
            return Ok(());
        }
        Err(format!(
            "Claude would use the model {taken:?}, not {model:?}, which may be retired or ruled \
             out by its settings; name another model"
        ))
    }

    /// A resumed session goes back into a worktree that it had entered, wherever it is started.
    pub(super) fn check_folder(&self, taken: &str) -> Result<(), String> {
        let folder = self.folder.to_string_lossy();
        // Windows puts this before a long path. macOS has two spellings of an accented letter.
        let folder = folder.strip_prefix(r"\\?\").unwrap_or(&folder);
        if Path::new(folder) == Path::new(taken) || (cfg!(target_os = "macos") && !taken.is_ascii())
        {
            return Ok(());
        }
        Err(format!(
            "Claude resumes this session in {taken}, not in {folder}; name that as the folder"
        ))
    }
}

/// The further arguments to pass. The first release took `--worktree`, so a session's saved arguments
/// may hold it. Claude goes back to that worktree by itself, and the handshake checks the folder.
fn further_arguments(settings: &RunSettings) -> Vec<String> {
    let (mut kept, mut args) = (Vec::new(), settings.args.iter().peekable());
    while let Some(arg) = args.next() {
        if settings.resume.is_none() || !names_worktree(arg) {
            kept.push(arg.clone());
        } else if ["--worktree", "-w"].contains(&arg.as_str()) {
            args.next_if(|name| !name.starts_with('-'));
        }
    }
    kept
}

/// Its name may be joined to the flag. Text with a space in it is some other flag's value.
pub(super) fn names_worktree(arg: &str) -> bool {
    arg.split('=').next() == Some("--worktree") || (arg.starts_with("-w") && !arg.contains(' '))
}

fn mode(settings: &RunSettings) -> Result<Option<&str>, AgentError> {
    match (settings.mode.as_deref(), settings.plan) {
        (Some(mode), _) if !MODES.contains(&mode) => Err(AgentError::Setting(format!(
            "Claude has no permission mode {mode:?}; choose one of: {}",
            MODES.join(", ")
        ))),
        (None | Some("plan"), true) => Ok(Some("plan")),
        (Some(mode), true) => Err(AgentError::Setting(format!(
            "planning is one of Claude's permission modes, so it cannot go with {mode:?}; name only one"
        ))),
        (mode, false) => Ok(mode),
    }
}

/// `manual` is another name for `default`.
fn is_same_mode(one: &str, other: &str) -> bool {
    one == other || [one, other].iter().all(|mode| ["default", "manual"].contains(mode))
}
