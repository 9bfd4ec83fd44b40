//! Approvals of a change to files.
//!
//! Codex calls it an `add` whether or not the file exists, and moves a file onto another with no
//! word of that. It also leaves out which environment the files are in.

use std::collections::HashSet;

use delegator_core::{Action, Circumstance, FileChange, Reach};
use serde_json::Value;

use super::{
    Context,
    translation::{Shown, Translation, decision},
};
use crate::provider::{
    codex::{
        frames::requests::{ChangedFile, FileChangeApproval},
        key::{Channel, Key},
        running::RunningItem,
    },
    shared::{choices::NativeChoices, diff::diff, parse::Deferred},
};

/// Codex's name for the machine that it runs on itself.
const LOCAL: &str = "local";

pub(crate) struct Patch {
    /// The JSON-RPC request's.
    pub(crate) id: Value,
    pub(crate) asked: FileChangeApproval,
    environment: Option<String>,
    /// Each with what is now at its destination, if it has one.
    files: Vec<(ChangedFile, Occupant)>,
}

/// What is at a path that a patch would write whole.
#[derive(Clone, Copy)]
pub(crate) enum Occupant {
    Unknown,
    Nothing,
    File,
    LinkToFile,
}

impl Patch {
    pub(super) fn new(
        id: &Value,
        asked: FileChangeApproval,
        context: &Context<'_>,
    ) -> Result<Self, String> {
        let changes = match context.running.get(&asked.thread_id, &asked.item_id) {
            Some(RunningItem::FileChange(Deferred(Ok(changes)))) if !changes.is_empty() => changes,
            Some(RunningItem::FileChange(Deferred(Err(malformed)))) => {
                return Err(format!("the list of changed files cannot be read: {malformed}"));
            }
            _ => return Err("Codex did not say which files would change".into()),
        };
        let environment = match context.environments {
            [only] => Some(only.clone()),
            several => {
                let call = context.calls.get(&asked.thread_id, &asked.item_id);
                call.and_then(|call| call.environment.clone()).filter(|id| several.contains(id))
            }
        };
        let files = changes.iter().map(|file| (file.clone(), Occupant::Unknown)).collect();
        Ok(Self { id: id.clone(), asked, environment, files })
    }

    /// The paths that it would write whole, each with its file's index. It gives none in another
    /// environment, where the same path means another file than it does to the app-server.
    pub(crate) fn local_destinations(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_local = self.environment.as_deref() == Some(LOCAL);
        let files = self.files.iter().enumerate().filter(move |_| is_local);
        files.filter_map(|(index, (file, _))| Some((index, destination(file)?)))
    }

    pub(crate) fn found(&mut self, index: usize, occupant: Occupant) {
        if let Some((_, known)) = self.files.get_mut(index) {
            *known = occupant;
        }
    }

    pub(crate) fn translate(self) -> Translation {
        let Self { id, asked, environment, files } = self;
        let mut circumstances = vec![match environment {
            Some(name) => Circumstance::Environment(name),
            None => Circumstance::Withheld("which environment the files are in".into()),
        }];
        let mut written = HashSet::new();
        for (file, occupant) in &files {
            let target = file.kind.move_path.as_deref().unwrap_or(&file.path);
            if file.kind.name != "delete" && !written.insert(target) {
                let warning =
                    format!("it writes {target} more than once, and only one of those is kept");
                circumstances.push(Circumstance::Warning(warning));
            }
            let replaced = destination(file).map(|path| what_is_replaced(path, *occupant));
            circumstances.extend(replaced.into_iter().flatten());
        }
        let mut offer = NativeChoices::default();
        match asked.grant_root {
            Some(root) => {
                let label = format!("Allow this, and writes under {root} for this session");
                offer.add(Reach::Session, label, decision("accept"));
                let right = format!("write under {root} for the rest of the session");
                circumstances.push(Circumstance::Right(right));
            }
            None => offer = NativeChoices::once(decision("accept")),
        }
        let label = "Allow changes to these files for this session";
        offer.add(Reach::Session, label, decision("acceptForSession"));
        let changes = files.iter().map(|(file, occupant)| changed_file(file, *occupant));
        let shown =
            Shown { action: Action::Files(changes.collect()), reason: asked.reason, circumstances };
        let key = Key::new(Channel::Action, asked.thread_id, asked.turn_id, &id, asked.item_id);
        Translation::permission(key, shown, offer, decision("decline"))
    }
}

/// The path whose content is lost, if it has any, without the diff showing that.
fn destination(file: &ChangedFile) -> Option<&str> {
    file.kind.move_path.as_deref().or((file.kind.name == "add").then_some(&file.path))
}

fn what_is_replaced(path: &str, occupant: Occupant) -> Vec<Circumstance> {
    let content = Circumstance::Withheld(format!("the present content of {path}"));
    match occupant {
        Occupant::Nothing => {
            let words = format!("{path} (a file that is put there meanwhile is replaced)");
            vec![Circumstance::detail("no file yet at", words)]
        }
        Occupant::File => {
            vec![Circumstance::Warning(format!("it replaces the existing file {path}")), content]
        }
        Occupant::LinkToFile => {
            let warning = format!("it replaces the existing file that the link {path} leads to");
            vec![Circumstance::Warning(warning), content]
        }
        Occupant::Unknown => vec![
            Circumstance::Warning(format!("it replaces {path}, if that exists")),
            Circumstance::Withheld(format!("whether {path} exists")),
        ],
    }
}

pub(crate) fn changed_file(file: &ChangedFile, occupant: Occupant) -> FileChange {
    let (change, diff) = match (&file.kind.move_path, file.kind.name.as_str()) {
        (Some(to), _) => {
            // Codex ends the diff with this note, which is no line of either file.
            let lines = file.diff.strip_suffix(&format!("\n\nMoved to: {to}"));
            (format!("move to {to}"), lines.unwrap_or(&file.diff).to_owned())
        }
        // Codex gives the bare content of a file that is added or deleted.
        (None, "add") => {
            let change = match occupant {
                Occupant::Nothing => "add",
                Occupant::File | Occupant::LinkToFile => "overwrite",
                Occupant::Unknown => "add or overwrite",
            };
            (change.into(), diff("", &file.diff))
        }
        (None, "delete") => ("delete".into(), diff(&file.diff, "")),
        (None, other) => (other.into(), file.diff.clone()),
    };
    FileChange { path: file.path.clone(), change, diff }
}
