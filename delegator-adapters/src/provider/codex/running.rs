//! Items that have started and not ended. A request may only refer to the action that it is about.

use super::{
    calls::name,
    frames::{notifications::McpCall, requests::ChangedFile},
};
use crate::provider::shared::{parse::Deferred, recent::Recent};

#[derive(Default)]
pub(super) struct RunningItems {
    /// Each with its thread.
    items: Recent<(String, RunningItem)>,
    /// Whether an item's start could not be read, so that more may be running than is known.
    incomplete: bool,
}

pub(super) enum RunningItem {
    /// With its command line, if that could be read.
    Command(Option<String>),
    FileChange(Deferred<Vec<ChangedFile>>),
    McpCall(McpCall),
}

impl RunningItems {
    pub(super) fn started(&mut self, thread: &str, id: &str, item: RunningItem) {
        self.items.insert(&name(thread, id), (thread.to_owned(), item));
    }

    pub(super) fn ended(&mut self, thread: &str, id: &str) {
        self.items.remove(&name(thread, id));
    }

    /// Only a command outlives its turn. Any other item left here would be mistaken for a later one.
    pub(super) fn turn_ended(&mut self, thread: &str) {
        self.items
            .retain(|(owner, item)| owner != thread || matches!(item, RunningItem::Command(_)));
    }

    pub(super) fn missed_a_frame(&mut self) {
        self.incomplete = true;
    }

    /// No turn is running, and so no MCP call, known or not.
    pub(super) fn idle(&mut self) {
        self.incomplete = false;
    }

    pub(super) fn get(&self, thread: &str, id: &str) -> Option<&RunningItem> {
        self.items.get(&name(thread, id)).map(|(_, item)| item)
    }

    /// The command line of a running command.
    pub(super) fn command(&self, thread: &str, id: &str) -> Option<&str> {
        match self.get(thread, id)? {
            RunningItem::Command(command) => command.as_deref(),
            _ => None,
        }
    }

    /// The id of the thread's MCP call that `fits`, if it is certainly the only one.
    pub(super) fn only_call(
        &self,
        thread: &str,
        fits: impl Fn(&McpCall) -> bool,
    ) -> Option<String> {
        let mut calls = self.items.values().filter_map(|(owner, item)| match item {
            RunningItem::McpCall(call) if owner == thread && fits(call) => Some(&call.id),
            _ => None,
        });
        calls.next().filter(|_| calls.next().is_none() && !self.incomplete).cloned()
    }
}
