//! The way to the hub and back, on which requests are lost, repeated, held up and reordered.

use delegator_core::{Caller, Request};

use super::world::World;

/// The most requests that reach the ledger at the same moment.
const TOGETHER_MAX: usize = 3;

#[derive(Clone)]
pub(super) struct Packet {
    pub(super) caller: Caller,
    pub(super) request: Request,
    /// The station that waits for the reply, and which of its tries this is.
    pub(super) reply_to: Option<(usize, u64)>,
}

impl World {
    /// Lets a few requests arrive together, with whatever goes wrong on the way there and back.
    pub(super) fn serve(&mut self) {
        if self.hub.is_none() {
            return;
        }
        let mut requests = Vec::new();
        let mut senders = Vec::new();
        for _ in 0..=self.dice.below(TOGETHER_MAX) {
            if let Some(packet) = self.next_arrival() {
                requests.push((packet.caller, packet.request));
                senders.push(packet.reply_to);
            }
        }
        if requests.is_empty() {
            return;
        }
        let fault = self.draw_append_fault();
        for (reply, sender) in self.commit_together(&requests, fault).into_iter().zip(senders) {
            if let Some(reply) = reply
                && !self.fault(self.odds.loss, "reply lost")
                && let Some((station, attempt)) = sender
            {
                self.stations[station].receive(attempt, reply);
            }
        }
    }

    fn next_arrival(&mut self) -> Option<Packet> {
        if self.wire.is_empty() {
            return None;
        }
        // A slow request lets the others pass it.
        let packet = self.wire.remove(self.dice.below(self.wire.len()));
        if self.fault(self.odds.loss, "request lost") {
            return None;
        }
        if self.fault(self.odds.repeat, "request repeated") {
            self.held_up.push(packet.clone());
        }
        if self.fault(self.odds.repeat, "request held up") {
            self.held_up.push(packet);
            return None;
        }
        Some(packet)
    }
}
