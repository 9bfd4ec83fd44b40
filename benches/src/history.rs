//! Data folders with a long past and little open work, written through the `Ledger`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use delegator_core::{Command, FieldKind};
use delegator_store::{Ledger, SledStore, testing::ScriptedBridge};
use futures::future::try_join_all;

use crate::commits::{begin_bridges, complete_together};

/// Each wave of sessions completes its questions and ends, in a little over 10,000 events.
const SESSIONS_PER_WAVE: u64 = 50;
pub const QUESTIONS_PER_SESSION: u64 = 40;
const EVENTS_PER_WAVE: u64 = SESSIONS_PER_WAVE * QUESTIONS_PER_SESSION * 5;
/// The one session that is still open, and how many of its questions are pending.
pub const OPEN_SESSION: &str = "open";
pub const PENDING: u64 = 10;

pub struct Histories(PathBuf);

pub struct History {
    pub home: PathBuf,
    pub store: PathBuf,
    waves: u64,
}

impl Histories {
    pub fn new(scratch: &Path) -> Self {
        Self(scratch.to_owned())
    }

    /// One with at least this many events, written on first use.
    pub async fn of(&mut self, events: u64) -> Result<History> {
        let home = self.0.join(format!("home-{events}"));
        let history = History { store: home.join("store"), home, waves: events / EVENTS_PER_WAVE };
        if !history.store.exists() {
            history.write().await?;
        }
        Ok(history)
    }
}

impl History {
    pub async fn open(&self) -> Result<Ledger> {
        Ok(Ledger::open(SledStore::open(&self.store)?).await?)
    }

    /// Closed records from all over the log, in no order that a cache could follow.
    pub fn closed_record(&self, draw: u64) -> delegator_core::RecordId {
        let draw = draw.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
        let (wave, rest) = (draw % self.waves, draw / self.waves);
        let name = format!("wave-{wave}-{}", rest % SESSIONS_PER_WAVE);
        ScriptedBridge::new(&name).record(rest / SESSIONS_PER_WAVE % QUESTIONS_PER_SESSION)
    }

    async fn write(&self) -> Result<()> {
        let ledger = self.open().await?;
        for wave in 0..self.waves {
            let bridges =
                begin_bridges(&ledger, &format!("wave-{wave}"), SESSIONS_PER_WAVE).await?;
            complete_together(&ledger, &bridges, 0..QUESTIONS_PER_SESSION).await?;
            let exit = || Command::Exit { detail: "status 0".into() };
            try_join_all(bridges.iter().map(|bridge| ledger.execute(&bridge.caller, exit())))
                .await?;
        }
        let bridge = ScriptedBridge::begin(&ledger, OPEN_SESSION).await?;
        for number in 0..PENDING {
            ledger.execute(&bridge.caller, bridge.question(number, FieldKind::Text)).await?;
        }
        Ok(ledger.close().await?)
    }
}
