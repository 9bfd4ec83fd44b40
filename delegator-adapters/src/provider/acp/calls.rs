//! What is known of each tool call. A request need only name its call, and may outlive it.

use super::frames::{notifications::CallUpdate, requests::Description};
use crate::provider::shared::{parse::Malformed, recent::Recent};

#[derive(Default)]
pub(super) struct Calls(Recent<Call>);

enum Call {
    Open(Description),
    /// An update changed it in a way that could not be read. To go on showing what was known
    /// before would have the owner allow one action while the agent asks for another.
    Unreadable(Malformed),
    Over,
}

impl Calls {
    pub(super) fn started(&mut self, update: &CallUpdate) {
        self.0.remove(&update.tool_call_id);
        self.changed(update);
    }

    pub(super) fn changed(&mut self, update: &CallUpdate) {
        let call = match (self.0.remove(&update.tool_call_id), &update.description.0) {
            _ if update.is_final() => Call::Over,
            (Some(call @ (Call::Over | Call::Unreadable(_))), _) => call,
            (_, Err(malformed)) => Call::Unreadable(malformed.clone()),
            (Some(Call::Open(known)), Ok(new)) => Call::Open(merge(known, new.clone())),
            (None, Ok(new)) => Call::Open(new.clone()),
        };
        self.0.insert(&update.tool_call_id, call);
    }

    /// A request's own account of its call, filled in from earlier updates.
    pub(super) fn describe(
        &self,
        id: Option<&str>,
        own: Description,
    ) -> Result<Description, String> {
        match id.and_then(|id| self.0.get(id)) {
            Some(Call::Open(known)) => Ok(merge(known.clone(), own)),
            Some(Call::Unreadable(malformed)) => {
                Err(format!("an update of the request's call cannot be read: {malformed}"))
            }
            Some(Call::Over) | None => Ok(own),
        }
    }

    pub(super) fn is_over(&self, id: &str) -> bool {
        matches!(self.0.get(id), Some(Call::Over))
    }

    pub(super) fn abort_all(&mut self) {
        self.0.values_mut().for_each(|call| *call = Call::Over);
    }
}

fn merge(known: Description, new: Description) -> Description {
    Description {
        title: new.title.or(known.title),
        name: new.name.or(known.name),
        kind: new.kind.or(known.kind),
        content: new.content.or(known.content),
        locations: new.locations.or(known.locations),
        raw_input: new.raw_input.or(known.raw_input),
    }
}
