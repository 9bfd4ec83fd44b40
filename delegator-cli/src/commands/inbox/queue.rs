//! Which item the live queue shows, and whether a key can have been meant for it. It does no I/O.
//!
//! A key decides only what has been on the screen, whole, for long enough to be seen. The shown item
//! never changes by itself: if it is settled elsewhere, the queue says so and waits to be moved on.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use delegator_core::{Id, InboxItem};

/// How long an item must have been shown. Nobody sees it and presses a key in less.
const SHOWN_MIN: Duration = Duration::from_millis(250);
/// The keys of a paste, or of a key that is held down, come closer together than this.
pub(super) const BURST_GAP: Duration = Duration::from_millis(100);

pub(super) struct Queue {
    items: Vec<InboxItem>,
    shown: Shown,
    /// Those of the items that have been shown.
    visited: HashSet<Id>,
    /// Before this, no key decides anything.
    armed_at: Instant,
    /// The first line of the shown item that is on the screen.
    pub(super) top: usize,
    pub(super) seen: Seen,
}

/// How much of the shown item has been on the screen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seen {
    Start,
    /// All that would be allowed.
    Matter,
    /// The choices that reach further too.
    All,
}

pub(super) enum Shown {
    Nothing,
    Item(InboxItem),
    /// The item that was shown has left the inbox, or has changed, and not by a key here.
    Settled,
}

impl Queue {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            items: Vec::new(),
            shown: Shown::Nothing,
            visited: HashSet::new(),
            armed_at: now,
            top: 0,
            seen: Seen::Start,
        }
    }

    pub(super) fn shown(&self) -> &Shown {
        &self.shown
    }

    pub(super) fn items(&self) -> &[InboxItem] {
        &self.items
    }

    /// Where the shown item is among them.
    pub(super) fn position(&self) -> Option<usize> {
        let Shown::Item(shown) = &self.shown else { return None };
        self.items.iter().position(|item| (item.id(), item.need()) == (shown.id(), shown.need()))
    }

    /// The inbox has changed by itself.
    pub(super) fn update(&mut self, items: Vec<InboxItem>, now: Instant) {
        self.items = items;
        match (&self.shown, self.position()) {
            (Shown::Nothing, _) => self.show(0, now),
            (Shown::Item(_), Some(at)) => self.shown = Shown::Item(self.items[at].clone()),
            _ => self.shown = Shown::Settled,
        }
    }

    /// The inbox as it stands after a key here has acted. If that settled the item, the next is shown.
    pub(super) fn acted(&mut self, items: Vec<InboxItem>, now: Instant) {
        let was_at = self.position().unwrap_or(0);
        self.items = items;
        self.show(self.position().or(self.unvisited_request()).unwrap_or(was_at), now);
    }

    /// Shows the next item, or the one before, going round.
    pub(super) fn step(&mut self, forward: bool, now: Instant) {
        let by = if forward { 1 } else { self.items.len().saturating_sub(1) };
        let neighbour = self.position().map_or(0, |at| at + by);
        self.show(self.unvisited_request().filter(|_| forward).unwrap_or(neighbour), now);
    }

    /// It goes before any stop, because its agent is held up. An agent that asks one thing at a time would
    /// otherwise have each new request wait behind all of them.
    fn unvisited_request(&self) -> Option<usize> {
        let is_new = |item: &InboxItem| !self.visited.contains(&item.id());
        self.items.iter().position(|item| !matches!(item, InboxItem::Stop(_)) && is_new(item))
    }

    fn show(&mut self, at: usize, now: Instant) {
        let item = at.checked_rem(self.items.len()).map(|at| self.items[at].clone());
        let listed = self.items.iter().map(InboxItem::id);
        let visited = listed.filter(|id| self.visited.contains(id));
        self.visited = visited.chain(item.as_ref().map(InboxItem::id)).collect();
        self.shown = item.map_or(Shown::Nothing, Shown::Item);
        self.armed_at = now + SHOWN_MIN;
        self.top = 0;
        self.seen = Seen::Start;
    }

    /// The item that a key, pressed now, was meant for; none if it came too soon to be meant for any.
    pub(super) fn meant(&mut self, now: Instant) -> Option<&InboxItem> {
        if now < self.armed_at {
            self.disarm(now);
            return None;
        }
        if let Shown::Item(item) = &self.shown { Some(item) } else { None }
    }

    /// A key was passed over. So is each that follows it at once, until there is a pause.
    pub(super) fn disarm(&mut self, now: Instant) {
        self.armed_at = self.armed_at.max(now + BURST_GAP);
    }
}
