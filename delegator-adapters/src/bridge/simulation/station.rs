//! One generation: the real relay, driven as the real driver does, and its agent.

use std::time::Duration;

use delegator_core::{
    Caller, Command, CredentialId, LaunchId, Liveness, Outcome, Refusal, Rule, Timestamp,
    Transport, Work,
};

use super::{agent::Agent, hub::Packet, truth::demand, world::World};
use crate::bridge::{
    Notice,
    relay::{Effect, Job, Relay},
};

/// How long a bridge waits for a reply, and a hub for a bridge.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Station {
    pub(super) transport: Transport,
    pub(super) launch: LaunchId,
    /// The credential that started it, and its bridge's own.
    pub(super) credentials: [CredentialId; 2],
    pub(super) as_bridge: Caller,
    pub(super) as_agent: Caller,
    /// None once the bridge has died or finished.
    pub(super) relay: Option<Relay>,
    pub(super) agent: Agent,
    pub(super) link: Link,
    pub(super) ending: Ending,
}

/// What passes between a bridge and the hub.
#[derive(Default)]
pub(super) struct Link {
    pub(super) is_cut: bool,
    /// When the hub last had its query for work.
    pub(super) seen_at: Option<Timestamp>,
    attempt: u64,
    sent_at: Option<Timestamp>,
    pub(super) reply: Option<Result<Outcome, Refusal>>,
    /// The hub sends work only when it differs from this.
    known_work: Option<Work>,
    work: Option<Work>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    NotYet,
    Stopping,
    Reported,
}

impl Station {
    pub(super) fn receive(&mut self, attempt: u64, result: Result<Outcome, Refusal>) {
        if attempt == self.link.attempt && self.link.sent_at.is_some() && !self.link.is_cut {
            self.link.reply = Some(result);
        }
    }
}

impl World {
    /// Gives a bridge one of its inputs, whichever `select!` might.
    pub(super) fn drive(&mut self, index: usize) {
        match self.dice.below(5) {
            0 | 1 => self.run_job(index),
            2 => self.watch_work(index),
            _ => self.read_agent(index),
        }
        let station = &mut self.stations[index];
        let Some(relay) = &mut station.relay else { return };
        for effect in relay.take_effects() {
            match effect {
                Effect::Write(frame) => {
                    if self.traces {
                        println!("bridge {index} writes {frame}");
                    }
                    let frame = serde_json::from_str(&frame).unwrap();
                    self.truth.written(&self.hub.state, station.transport, &frame);
                    station.agent.input.push_back(frame);
                }
                Effect::Stop => station.ending = Ending::Stopping,
                Effect::Notice(Notice::Record(shown)) => {
                    let saved = self.hub.state.record(shown.id);
                    let is_saved = saved.is_some_and(|saved| saved.has_reached(shown.stage));
                    demand(is_saved, Rule::R2, "a stage was announced before it was saved");
                }
                Effect::Notice(_) => {}
            }
        }
        if relay.result().is_some() {
            station.relay = None;
        }
    }

    fn read_agent(&mut self, index: usize) {
        let station = &mut self.stations[index];
        let Some(relay) = &mut station.relay else { return };
        if station.ending == Ending::Stopping && self.dice.one_in(4) {
            station.agent.is_alive = false;
        }
        if let Some(frame) = station.agent.output.pop_front() {
            if self.traces {
                println!("bridge {index} reads {frame}");
            }
            relay.frame(&frame, self.now);
        } else if !station.agent.is_alive && station.ending == Ending::NotYet {
            relay.agent_left();
        } else if !station.agent.is_alive && station.ending == Ending::Stopping {
            station.ending = Ending::Reported;
            relay.exited("it is gone".into());
        }
    }

    fn run_job(&mut self, index: usize) {
        let Station { relay: Some(relay), link, as_bridge, .. } = &mut self.stations[index] else {
            return;
        };
        if let Some(result) = link.reply.take() {
            link.sent_at = None;
            return relay.job_done(result.map_err(Into::into));
        }
        let is_awaited = link.sent_at.is_some_and(|at| self.now.since(at) < PATIENCE);
        match relay.job() {
            Some(Job::ReadHistory { record, .. }) => {
                let findings = self.truth.history(*record, &mut self.dice);
                relay.history_read(findings);
            }
            Some(Job::Send(request)) if !is_awaited && !link.is_cut => {
                (link.attempt, link.sent_at) = (link.attempt + 1, Some(self.now));
                let (caller, request) = (as_bridge.clone(), request.clone());
                self.hub.wire.push(Packet {
                    caller,
                    request,
                    reply_to: Some((index, link.attempt)),
                });
            }
            _ => {}
        }
    }

    fn watch_work(&mut self, index: usize) {
        let Station { relay: Some(relay), link, transport, ending: Ending::NotYet, .. } =
            &mut self.stations[index]
        else {
            return;
        };
        if link.is_cut || self.hub.is_down {
            link.known_work = None;
            return;
        }
        if let Some(work) = link.work.take() {
            return relay.work(work);
        }
        let (transport, work) = (*transport, self.hub.state.work(*transport).unwrap());
        let is_back = work.state == Liveness::Unreachable;
        link.seen_at = Some(self.now);
        if link.known_work.as_ref() != Some(&work) {
            (link.known_work, link.work) = (Some(work.clone()), Some(work));
        }
        if is_back {
            let presence = Command::Presence { transport, reachable: true };
            self.commit(&Caller::host("hub"), presence).unwrap();
        }
    }
}
