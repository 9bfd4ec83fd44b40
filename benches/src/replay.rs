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
    report.figure("replay, which verifies and checks R1 to R16", 1e-6 / replay.median(), "M/s");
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
    let [journal, index] = ["journal", "index"].map(|name| mebibytes(&long.join(name)));
    let (journal, index) = (journal?, index?);
    report.figure("journal at 1M events", journal, "MiB");
    report.figure("index at 1M events", index, "MiB");
    report.at_most("index's size, to the journal's", index / journal, "times", 1.0);
    report.figure("  once it is rebuilt", mebibytes(&copy.join("index"))? / journal, "times");
    Ok(fs::remove_dir_all(copy)?)
}

fn replay_whole(store: &Path) -> Result<()> {
    let replayed = Log::open(store)?.replay(&Replay::default())?;
    ensure!(replayed.violations.is_empty(), "{}", replayed.violations[0]);
    Ok(())
}

/// Reads format 2 as docs/storage.md has it, with no regard for commits, erasures or damage. It checks
/// each hash and each text's commitment, and decodes each entry and each text.
fn decode_and_hash(journal: &Path) -> Result<u64> {
    let mut input = BufReader::with_capacity(128 << 10, File::open(journal)?);
    input.seek_relative(16)?;
    let (mut previous, mut header, mut count) = ([0; 32], [0; 6], 0);
    let (mut chained, mut trailer) = (Vec::new(), Vec::new());
    let length =
        |bytes: &[u8]| Ok::<_, anyhow::Error>(u32::from_le_bytes(bytes[..4].try_into()?) as usize);
    while input.read_exact(&mut header).is_ok() && header[0] != 0 {
        chained.resize(length(&header[2..])? + 36, 0);
        input.read_exact(&mut chained)?;
        let (payload, rest) = chained.split_at(chained.len() - 36);
        trailer.resize(length(&rest[32..])? + 4, 0);
        input.read_exact(&mut trailer)?;
        let hash = Sha256::new_with_prefix(previous).chain_update(header).chain_update(payload);
        previous = hash.finalize().into();
        ensure!(previous == rest[..32], "the chain is broken");

        let (commitments, skeleton) = postcard::take_from_bytes::<Vec<Option<[u8; 32]>>>(payload)?;
        let mut texts = trailer.as_slice();
        for commitment in commitments.into_iter().flatten() {
            let salted;
            (salted, texts) = texts[5..].split_at(16 + length(&texts[1..])?);
            ensure!(Sha256::digest(salted)[..] == commitment, "a text was changed");
            black_box(str::from_utf8(&salted[16..])?.to_owned());
        }
        black_box(postcard::from_bytes::<Entry>(skeleton)?);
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
