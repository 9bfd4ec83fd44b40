//! What the fuzz targets share.

pub mod codec;
pub mod mutate;

use std::path::Path;

use delegator_core::{Id, testing::Scenario};

/// Bytes that stand for a story of about a hundred commands.
pub fn story_bytes(number: u8) -> Vec<u8> {
    (0..128).flat_map(|block| *Id::derive(&[&[number, block]]).as_bytes()).collect()
}

/// A few stories, whose logs hold most kinds of event.
pub fn stories() -> impl Iterator<Item = Scenario> {
    (0..8).map(|number| Scenario::improvise(&story_bytes(number)))
}

/// Writes starting inputs into the folder that `SEED_CORPUS` names, if any.
pub fn seed(inputs: impl Iterator<Item = Vec<u8>>) {
    let Some(folder) = std::env::var_os("SEED_CORPUS") else { return };
    for (number, input) in inputs.enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), input).unwrap();
    }
}
