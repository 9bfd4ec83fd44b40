//! A call's diffs as changes of files. The protocol gives two texts, and no word for the change.

use delegator_core::{Circumstance, FileChange};

use crate::provider::{
    acp::frames::requests::{Description, Diff},
    shared::diff::diff,
};

/// From an agent that is known to read the file first, and never to delete one by a diff.
pub(super) fn rewritten(file: &Diff, said: &mut Vec<Circumstance>) -> FileChange {
    let change = match &file.old_text {
        None => "add",
        Some(_) if file.new_text.is_empty() => {
            said.push(Circumstance::Warning(format!("{} stays, with no content.", file.path)));
            "empty"
        }
        Some(_) => "update",
    };
    named(file, change)
}

/// From any other agent. Some give no old text for a file that they replace.
pub(super) fn changed(file: &Diff, call: &Description, said: &mut Vec<Circumstance>) -> FileChange {
    let change = match &file.old_text {
        _ if file.new_text.is_empty() && call.kind.as_deref() == Some("delete") => "delete",
        None => {
            said.push(may_replace(&file.path));
            "add or overwrite"
        }
        // The two texts may also be one passage of the file, before and after.
        Some(_) if file.new_text.is_empty() => "update or delete",
        Some(_) => "update",
    };
    named(file, change)
}

pub(super) fn may_replace(path: &str) -> Circumstance {
    Circumstance::Withheld(format!("whether {path} exists, and so would be replaced"))
}

pub(super) fn lines_of(file: &Diff) -> String {
    diff(file.old_text.as_deref().unwrap_or_default(), &file.new_text)
}

fn named(file: &Diff, change: &str) -> FileChange {
    FileChange { path: file.path.clone(), change: change.into(), diff: lines_of(file) }
}
