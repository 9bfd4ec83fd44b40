//! Holds a patch back until the app-server has said which of its destinations exist.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    frames::responses::FileMetadata,
    translate::patch::{Occupant, Patch},
};
use crate::provider::shared::{
    limits::OPEN_MAX,
    outputs::Outputs,
    parse::parse,
    rpc::{self, Outcome},
};

/// The paths that are looked up for one patch. Further ones are shown as unknown.
const PATHS_MAX: usize = 100;

#[derive(Default)]
pub(super) struct Lookups {
    held: Vec<Held>,
    /// How many have been sent, which numbers the next.
    sent: u64,
}

struct Held {
    patch: Patch,
    /// By the id of each unanswered lookup, the index of its file.
    awaited: BTreeMap<String, usize>,
}

impl Lookups {
    /// Gives the patch back at once if there is nothing to look up.
    pub(super) fn start(&mut self, patch: Patch, out: &mut Outputs) -> Option<Patch> {
        let room = if self.held.len() < OPEN_MAX { PATHS_MAX } else { 0 };
        let mut awaited = BTreeMap::new();
        for (index, path) in patch.local_destinations().take(room) {
            let id = format!("lookup/{}", self.sent);
            self.sent += 1;
            out.write(&rpc::request(&id, "fs/getMetadata", &json!({"path": path})));
            awaited.insert(id, index);
        }
        if awaited.is_empty() {
            return Some(patch);
        }
        self.held.push(Held { patch, awaited });
        None
    }

    /// Takes any response, and gives the patch whose last lookup it answers.
    pub(super) fn response(&mut self, id: &str, outcome: &Outcome) -> Option<Patch> {
        let at = self.held.iter().position(|held| held.awaited.contains_key(id))?;
        let held = &mut self.held[at];
        held.patch.found(held.awaited.remove(id)?, occupant(outcome));
        held.awaited.is_empty().then(|| self.held.remove(at).patch)
    }

    pub(super) fn holds(&self, request: &Value) -> bool {
        self.held.iter().any(|held| held.patch.id == *request)
    }

    /// Forgets the patches that Codex no longer asks about. The owner has not seen them.
    pub(super) fn forget(&mut self, is_gone: impl Fn(&Patch) -> bool) {
        self.held.retain(|held| !is_gone(&held.patch));
    }
}

fn occupant(outcome: &Outcome) -> Occupant {
    match outcome.as_ref().map(parse) {
        Ok(Ok(FileMetadata { is_file: true, is_symlink: false })) => Occupant::File,
        Ok(Ok(FileMetadata { is_file: true, is_symlink: true })) => Occupant::LinkToFile,
        // Every failure has the same code. This number means "not found" on every system.
        Err(error) if error.to_string().ends_with("(os error 2)") => Occupant::Nothing,
        _ => Occupant::Unknown,
    }
}
