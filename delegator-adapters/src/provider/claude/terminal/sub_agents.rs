//! The sub-agents of a terminal session, each of which has a transcript of its own.

use std::{path::Path, time::Duration};

use delegator_core::Timestamp;

use super::frames::Order;
use crate::provider::{
    claude::history,
    shared::{outputs::Outputs, recent::Recent},
};

/// For this long after its hook, its last rows may come, and the turn that takes up its report.
const END_WAIT: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub(super) struct SubAgents {
    /// Those that are followed, by id, each with the time at which it stopped.
    followed: Recent<Option<Timestamp>>,
    names: Recent<String>,
}

impl SubAgents {
    pub(super) fn started(
        &mut self,
        agent: &str,
        kind: Option<String>,
        transcript: &Path,
        out: &mut Outputs,
    ) {
        if self.names.get(agent).is_none() {
            self.names.insert(agent, kind.unwrap_or_else(|| agent.into()));
        }
        self.followed.insert(agent, None);
        Order::Follow {
            agent: Some(agent.into()),
            path: history::of_sub_agent(transcript, agent),
            from: 0,
        }
        .give(out);
    }

    pub(super) fn name(&self, agent: Option<&str>) -> Option<String> {
        agent.map(|agent| self.names.get(agent).map_or(agent, String::as_str).to_owned())
    }

    /// This one has stopped, or else all have.
    pub(super) fn stopped(&mut self, agent: Option<&str>, now: Timestamp) {
        for (_, at) in
            self.followed.iter_mut().filter(|(id, _)| agent.is_none_or(|agent| agent == *id))
        {
            at.get_or_insert(now);
        }
    }

    /// Gives up those that have had their time, and gives their ids.
    pub(super) fn take_ended(&mut self, now: Timestamp, out: &mut Outputs) -> Vec<String> {
        let has_ended = |at: &Option<Timestamp>| at.is_some_and(|at| now.since(at) >= END_WAIT);
        let ended: Vec<_> = self
            .followed
            .iter()
            .filter(|(_, at)| has_ended(at))
            .map(|(id, _)| id.clone())
            .collect();
        self.followed.retain(|at| !has_ended(at));
        ended.iter().for_each(|agent| Order::Unfollow { agent: agent.clone() }.give(out));
        ended
    }

    pub(super) fn any_working(&self) -> bool {
        self.followed.values().next().is_some()
    }
}
