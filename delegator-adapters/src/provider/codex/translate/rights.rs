//! Rights beyond the sandbox: in words, and as a request of their own.

use std::collections::HashSet;

use delegator_core::{Action, Circumstance, Reach};
use serde_json::{Value, json};

use super::translation::{Shown, Translation};
use crate::provider::{
    codex::{
        frames::{
            requests::GrantApproval,
            rights::{Access, FileRights, Place, Rights, SpecialPlace},
        },
        key::{Channel, Key},
    },
    shared::{choices::NativeChoices, parse::parse},
};

pub(super) fn grant(id: &Value, asked: GrantApproval) -> Translation {
    let rights = Value::Object(asked.permissions);
    let mut offer = NativeChoices::default();
    for (reach, scope) in [(Reach::Turn, "turn"), (Reach::Session, "session")] {
        let native = json!({"permissions": rights, "scope": scope});
        offer.add(reach, format!("Grant for this {scope}"), native);
    }
    let mut circumstances = in_words(&rights);
    circumstances.extend(asked.environment_id.map(Circumstance::Environment));
    circumstances.extend(asked.cwd.map(Circumstance::Folder));
    let action = Action::Access(rights.to_string());
    let shown = Shown { action, reason: asked.reason, circumstances };
    let key = Key::new(Channel::Grant, asked.thread_id, asked.turn_id, id, asked.item_id);
    Translation::permission(key, shown, offer, json!({"permissions": {}, "scope": "turn"}))
}

/// If any part is of a kind that is unknown here, the whole is shown as JSON, so none is left out.
pub(super) fn in_words(json: &Value) -> Vec<Circumstance> {
    let Ok(Rights { network, file_system }) = parse(json) else {
        return vec![Circumstance::Right(json.to_string())];
    };
    let uses_network = network.is_some_and(|network| network.enabled == Some(true));
    let network = uses_network.then(|| Circumstance::Right("use the network".into()));
    network.into_iter().chain(file_system.into_iter().flat_map(on_files)).collect()
}

fn on_files(rights: FileRights) -> Vec<Circumstance> {
    let entries = rights.entries.into_iter().flatten();
    let mut places: Vec<_> = entries.map(|entry| (entry.access, place(entry.path))).collect();
    // Codex repeats plain paths in these two older lists.
    let listed: HashSet<_> = places.iter().cloned().collect();
    for (access, paths) in [(Access::Read, rights.read), (Access::Write, rights.write)] {
        let older = paths.into_iter().flatten().map(|path| (access, path));
        places.extend(older.filter(|right| !listed.contains(right)));
    }
    let words = places.into_iter().map(|(access, place)| match access {
        Access::Read => Circumstance::Right(format!("read {place}")),
        Access::Write => Circumstance::Right(format!("write {place}")),
        Access::Deny => Circumstance::detail("no access to", place),
    });
    let depth =
        |depth: u64| Circumstance::detail("patterns match to a depth of", depth.to_string());
    words.chain(rights.glob_scan_max_depth.map(depth)).collect()
}

fn place(place: Place) -> String {
    match place {
        Place::Path { path } => path,
        Place::GlobPattern { pattern } => format!("whatever matches {pattern}"),
        Place::Special { value } => match value {
            SpecialPlace::Root => "the whole file system".into(),
            SpecialPlace::Minimal => "the system files that programs need".into(),
            SpecialPlace::ProjectRoots { subpath: None } => "the project's folders".into(),
            SpecialPlace::ProjectRoots { subpath: Some(path) } => {
                format!("{path} in the project's folders")
            }
            SpecialPlace::Tmpdir => "the temporary folder".into(),
            SpecialPlace::SlashTmp => "/tmp".into(),
        },
    }
}
