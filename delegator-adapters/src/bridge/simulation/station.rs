//! One generation: the real relay, driven as the real driver does, and its agent.

use std::time::Duration;

use delegator_core::{
    Caller, Command, CredentialId, LaunchId, Outcome, Rule, Timestamp, Transport, testing,
};
use delegator_store::LedgerError;

use super::{
    agent::Agent,
    truth::{SECRET, demand},
    wire::Packet,
    work_query::WorkQuery,
    world::World,
};
use crate::{
    bridge::{
        notice::Notice,
        outbox::Job,
        relay::{Effect, Relay},
    },
    link::LinkError,
};

/// How long a bridge waits for a reply before it sends its request again.
const PATIENCE: Duration = Duration::from_secs(10);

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
    /// Only there can the hub see that the bridge has died, and kill its agent.
    pub(super) is_on_hubs_machine: bool,
    /// When a claim last made its unreachable generation live, by the steady clock.
    pub(super) revived_by_claim_at: Option<Timestamp>,
    pub(super) link: Link,
    pub(super) work_query: WorkQuery,
    pub(super) ending: Ending,
    /// How many of its agent's turns the log has dealt with.
    pub(super) turns_logged: usize,
}

/// A bridge's one request that is under way, and its reply.
#[derive(Default)]
pub(super) struct Link {
    pub(super) is_cut: bool,
    attempt: u64,
    sent_at: Option<Timestamp>,
    pub(super) reply: Option<Result<Outcome, LinkError>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    NotYet,
    Stopping,
    Reported,
}

impl Station {
    pub(super) fn receive(&mut self, attempt: u64, result: Result<Outcome, LedgerError>) {
        if attempt == self.link.attempt && self.link.sent_at.is_some() && !self.link.is_cut {
            self.link.reply = Some(result.map_err(LinkError::from));
        }
    }

    /// The bridge's process is gone, which closes its query for work.
    pub(super) fn drop_bridge(&mut self) {
        self.relay = None;
        self.work_query.disconnect();
    }

    /// Kills a dead bridge's agent, and gives the command that records it.
    pub(super) fn reap(&mut self) -> Command {
        self.agent.is_alive = false;
        Command::ProcessGone {
            transport: self.transport,
            device: testing::identity("").profile.device,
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
        let Some(relay) = &mut self.stations[index].relay else { return };
        let is_finished = relay.result().is_some();
        for effect in relay.take_effects() {
            match effect {
                Effect::Write(frame) => self.write_to_agent(index, &frame),
                Effect::Stop => self.stations[index].ending = Ending::Stopping,
                Effect::Notice(Notice::Record(shown)) => {
                    let saved = self.saved.state.record(shown.id);
                    let is_saved = saved.is_some_and(|saved| saved.has_reached(shown.stage));
                    demand(is_saved, Rule::R2, "a stage was announced before it was saved");
                }
                Effect::Notice(_) => {}
            }
        }
        if is_finished {
            self.stations[index].drop_bridge();
        }
    }

    fn write_to_agent(&mut self, index: usize, frame: &str) {
        self.trace(format_args!("bridge {index} writes {frame}"));
        self.reached.extend(frame.contains(SECRET).then_some("secret written"));
        let station = &mut self.stations[index];
        let frame = serde_json::from_str(frame).unwrap();
        self.truth.written(&self.saved.state, station.transport, &frame);
        station.agent.input.push_back(frame);
    }

    fn read_agent(&mut self, index: usize) {
        let station = &mut self.stations[index];
        let Some(relay) = &mut station.relay else { return };
        if station.ending == Ending::Stopping && self.dice.one_in(4) {
            station.agent.is_alive = false;
        }
        if let Some(frame) = station.agent.output.pop_front() {
            relay.frame(&frame, self.clock.wall());
            self.trace(format_args!("bridge {index} reads {frame}"));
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
            // After a transient error the job stays first, and so is sent again.
            if !result.as_ref().is_err_and(LinkError::is_transient) {
                relay.job_done(result);
            }
            return;
        }
        let now = self.clock.steady();
        let is_awaited = link.sent_at.is_some_and(|at| now.since(at) < PATIENCE);
        match relay.job() {
            Some(Job::ReadHistory { record, .. }) => {
                let findings = self.truth.history(*record, &mut self.dice);
                relay.history_read(findings);
            }
            Some(Job::Send(request)) if !is_awaited && !link.is_cut => {
                link.attempt += 1;
                link.sent_at = Some(now);
                self.wire.push(Packet {
                    caller: as_bridge.clone(),
                    request: request.clone(),
                    reply_to: Some((index, link.attempt)),
                });
            }
            _ => {}
        }
    }
}
