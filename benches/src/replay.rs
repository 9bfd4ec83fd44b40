//! Auditing a long log, beside the least that any reader of it must do.

use std::{
    fs::{self, File},
    hint::black_box,
    io::{BufReader, Read},
    path::Path,
};

use anyhow::{Result, ensure};
use delegator_core::Entry;
use delegator_store::{
    SledStore,
    audit::{Log, Replay},
};
use sha2::{Digest, Sha256};

use crate::{
    history::Histories,
    report::{Report, Samples},
};

const ROUNDS: usize = 7;

pub async fn run(histories: &mut Histories, report: &mut Report) -> Result<()> {
    let (short, long) = (histories.of(100_000).await?.store, histories.of(1_000_000).await?.store);
    let (few, many) = (Log::open(&short)?.head()?.seq, Log::open(&long)?.head()?.seq);
    let [mut bare, mut verify, mut replay, mut short_replay] = [(); 4].map(|()| Samples::default());
    for _ in 0..ROUNDS {
        let decoded = bare.time(many, async { decode_and_hash(&long.join("journal")) }).await?;
        ensure!(decoded == many, "the bare loop must read the whole log");
        verify.time(many, async { Ok(Log::open(&long)?.verify(None)?) }).await?;
        replay.time(many, async { replay_whole(&long) }).await?;
        short_replay.time(few, async { replay_whole(&short) }).await?;
    }
    report.figure("bare decode and hash, at 1M events", 1e-6 / bare.median(), "M/s");
    report.figure("verify", 1e-6 / verify.median(), "M/s");
    report.figure("replay, which verifies and checks R1 to R15", 1e-6 / replay.median(), "M/s");
    report.at_least("verify's rate, to bare", bare.over(&verify), "times", 0.5);
    report.at_least("replay's rate, to bare", bare.over(&replay), "times", 0.5);
    report.at_most(
        "replay's time per event, 1M to 100k",
        replay.over(&short_replay),
        "times",
        1.25,
    );

    let copy = long.with_file_name("copy");
    fs::create_dir(&copy)?;
    fs::copy(long.join("journal"), copy.join("journal"))?;
    let mut rebuild = Samples::default();
    drop(rebuild.time(1, async { Ok(SledStore::open(&copy)?) }).await?);
    report.figure("rebuilding the index of 1M events, once", rebuild.median(), "s");
    report.figure("journal at 1M events", mebibytes(&long.join("journal"))?, "MiB");
    report.figure("index at 1M events", mebibytes(&long.join("index"))?, "MiB");
    Ok(fs::remove_dir_all(copy)?)
}

fn replay_whole(store: &Path) -> Result<()> {
    let replayed = Log::open(store)?.replay(&Replay::default())?;
    ensure!(replayed.violations.is_empty(), "{}", replayed.violations[0]);
    Ok(())
}

/// Reads the format of docs/storage.md, with no regard for commits or damage.
fn decode_and_hash(journal: &Path) -> Result<u64> {
    let mut input = BufReader::with_capacity(128 << 10, File::open(journal)?);
    input.seek_relative(16)?;
    let (mut previous, mut header, mut rest, mut count) = ([0; 32], [0; 6], Vec::new(), 0);
    while input.read_exact(&mut header).is_ok() && header[0] != 0 {
        let length = u32::from_le_bytes(header[2..].try_into()?) as usize;
        rest.resize(length + 32, 0);
        input.read_exact(&mut rest)?;
        let (payload, stored) = rest.split_at(length);
        let hash = Sha256::new_with_prefix(previous).chain_update(header).chain_update(payload);
        previous = hash.finalize().into();
        ensure!(previous == stored, "the chain is broken");
        black_box(postcard::from_bytes::<Entry>(payload)?);
        count += 1;
    }
    Ok(count)
}

fn mebibytes(path: &Path) -> Result<f64> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|file| mebibytes(&file?.path())).sum();
    }
    Ok(path.metadata()?.len() as f64 / f64::from(1 << 20))
}
