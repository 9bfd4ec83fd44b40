//! What is known of each tool call. A request need only name its call, and may outlive it.

use super::frames::{notifications::CallUpdate, requests::Description};
use crate::provider::shared::{parse::Malformed, recent::Recent};

#[derive(Default)]
pub(super) struct Calls(Recent<Call>);

enum Call {
    Open(Box<OpenCall>),
    /// An update changed it in a way that could not be read. To go on showing what was known
    /// before would have the owner allow one action while the agent asks for another.
    Unreadable(Malformed),
    Over,
}

/// A call as its updates describe it.
pub(super) struct OpenCall {
    pub(super) description: Description,
    /// The title of its first update.
    pub(super) first_title: Option<String>,
    /// Whether its input may still be on its way.
    pub(super) is_pending: bool,
}

impl Calls {
    pub(super) fn started(&mut self, update: &CallUpdate) {
        self.0.remove(&update.tool_call_id);
        self.changed(update);
    }

    pub(super) fn changed(&mut self, update: &CallUpdate) {
        let is_pending = update.status.as_deref().is_none_or(|status| status == "pending");
        let call = match (self.0.remove(&update.tool_call_id), &update.description.0) {
            _ if update.is_final() => Call::Over,
            (Some(call @ (Call::Over | Call::Unreadable(_))), _) => call,
            (_, Err(malformed)) => Call::Unreadable(malformed.clone()),
            (Some(Call::Open(mut known)), Ok(new)) => {
                known.description.update(new);
                known.is_pending &= is_pending;
                Call::Open(known)
            }
            (None, Ok(new)) => {
                let (description, first_title) = (new.clone(), new.title.clone());
                Call::Open(Box::new(OpenCall { description, first_title, is_pending }))
            }
        };
        self.0.insert(&update.tool_call_id, call);
    }

    /// A request's call, if it was announced and is not over; or the reason to refuse the request.
    pub(super) fn open(&self, id: Option<&str>) -> Result<Option<&OpenCall>, String> {
        match id.and_then(|id| self.0.get(id)) {
            Some(Call::Open(known)) => Ok(Some(known)),
            Some(Call::Unreadable(malformed)) => {
                Err(format!("an update of the request's call cannot be read: {malformed}"))
            }
            Some(Call::Over) | None => Ok(None),
        }
    }

    pub(super) fn is_pending(&self, id: &str) -> bool {
        matches!(self.0.get(id), Some(Call::Open(known)) if known.is_pending)
    }

    pub(super) fn is_over(&self, id: &str) -> bool {
        matches!(self.0.get(id), Some(Call::Over))
    }

    pub(super) fn abort_all(&mut self) {
        self.0.values_mut().for_each(|call| *call = Call::Over);
    }
}
