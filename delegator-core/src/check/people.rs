//! Whether each record names the person who changed it, and nobody else (R15).

use std::collections::HashSet;

use super::{Checked, Rule::R15, authority::Author, ensure};
use crate::{
    event::{Entry, Event, RecordChange},
    id::{CredentialId, RecordId},
    time::Timestamp,
};

#[derive(Clone, Debug, Default)]
pub(super) struct People {
    /// The records that a person's command has changed, and has yet to name them on.
    unnamed: HashSet<RecordId>,
    /// The entries of one command share these two.
    command: Option<(Option<CredentialId>, Timestamp)>,
}

impl People {
    pub(super) fn check(&mut self, author: &Author, entry: &Entry) -> Checked {
        let command = Some((author.credential, entry.at));
        let is_cut_short =
            std::mem::replace(&mut self.command, command) != command && !self.unnamed.is_empty();
        if is_cut_short {
            self.unnamed.clear();
            return Err((R15, "a person changed a record before this, which does not name them"));
        }
        match &entry.event {
            Event::Record { id, change: RecordChange::ByPerson(person), step } => {
                ensure(author.person() == Some(person), R15, "it names another than its author")?;
                let only_names = self.unnamed.remove(id) && step.is_none();
                ensure(only_names, R15, "it names a person who had not changed the record")
            }
            Event::Record { id, .. } if author.person().is_some() => {
                self.unnamed.insert(*id);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
