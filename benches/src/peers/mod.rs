//! What Delegator is measured beside. Each is as durable as it is.

mod cqrs;
mod inserter;
mod langgraph;

use std::{
    fs::File,
    io::{Seek, Write},
    path::Path,
};

use anyhow::Result;
pub use cqrs::Cqrs;
pub use inserter::Inserter;
pub use langgraph::LangGraph;

/// An append and an `fdatasync`, and nothing else.
pub struct Raw(File);

impl Raw {
    const EVENT: [u8; 200] = [b'x'; 200];

    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(File::create(path)?))
    }

    /// One whose syncs have no change of length to record: the least that a commit can cost.
    pub fn zero_filled(path: &Path, events: u64) -> Result<Self> {
        let mut file = File::create(path)?;
        for _ in 0..events {
            file.write_all(&[0; Self::EVENT.len()])?;
        }
        file.sync_all()?;
        file.rewind()?;
        Ok(Self(file))
    }

    pub fn append(&mut self, events: u64) -> Result<()> {
        for _ in 0..events {
            self.0.write_all(&Self::EVENT)?;
            self.0.sync_data()?;
        }
        Ok(())
    }
}
