//! How much is open, for whoever watches over a hub. It holds no name and no text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{session::Liveness, stage::Stage},
    state::State,
    time::Timestamp,
};

/// The open work of every project, as numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counts {
    /// The position of the log's last entry.
    pub entries: u64,
    /// When that entry was made.
    pub latest_at: Option<Timestamp>,
    /// The open questions, permissions and messages at each stage that has any.
    pub records: BTreeMap<Stage, u64>,
    /// The generations that have not ended, by where they stand.
    pub generations: BTreeMap<Liveness, u64>,
    /// When the oldest request that is still pending was made.
    pub pending_since: Option<Timestamp>,
}

impl Counts {
    pub(super) fn of(state: &State) -> Self {
        let mut counts =
            Self { entries: state.head(), latest_at: state.head_at, ..Self::default() };
        for record in state.open_records() {
            *counts.records.entry(record.stage).or_default() += 1;
            let asked = record.receipts.first().filter(|_| record.stage == Stage::Pending);
            counts.pending_since = counts.pending_since.or(asked.map(|asked| asked.at));
        }
        for generation in state.open_sessions().filter_map(|session| session.running()) {
            *counts.generations.entry(generation.liveness).or_default() += 1;
        }
        counts
    }
}
