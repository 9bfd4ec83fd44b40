//! Measures Delegator against its speed targets. docs/performance.md has the method and the figures.

#[path = "../../delegator-cli/tests/support/cluster.rs"]
mod cluster;
mod commits;
mod delivery;
mod history;
mod hub;
mod one_turn;
mod open_work;
mod page;
mod peers;
mod postgres;
mod proofs;
mod pty;
mod replay;
mod report;
mod scale;
mod team;
mod terminal;
mod timeline;

use std::{env, process::ExitCode};

use anyhow::{Result, ensure};

use crate::{history::Histories, report::Report};

const GROUPS: [&str; 14] = [
    "commits", "writers", "hub", "scale", "open", "replay", "proofs", "delivery", "timeline",
    "page", "turn", "terminal", "postgres", "team",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let chosen: Vec<String> = env::args().skip(1).collect();
    let is_known = |name: &String| GROUPS.contains(&name.as_str());
    ensure!(chosen.iter().all(is_known), "name any of: {}", GROUPS.join(" "));

    // Beside the build, since the system's temporary folder may be in memory.
    let scratch = tempfile::tempdir_in(env::current_exe()?.with_file_name(""))?;
    let scratch = scratch.path();
    let mut histories = Histories::new(scratch);
    let mut report = Report::default();
    for group in GROUPS {
        if !chosen.is_empty() && !chosen.iter().any(|name| name == group) {
            continue;
        }
        if group == "terminal" && !terminal::is_offline() {
            terminal::run_offline(&mut report)?;
            continue;
        }
        report.heading(group);
        match group {
            "commits" => commits::one_question(scratch, &mut report).await?,
            "writers" => commits::many_writers(scratch, &mut report).await?,
            "replay" => replay::run(&mut histories, &mut report).await?,
            "proofs" => proofs::run(&mut histories, &mut report).await?,
            "scale" => scale::run(&mut histories, &mut report).await?,
            "open" => open_work::run(scratch, &mut report).await?,
            "hub" => hub::run(&mut histories, &mut report).await?,
            "timeline" => timeline::run(scratch, &mut report).await?,
            "page" => page::run(scratch, &mut report).await?,
            "turn" => one_turn::run(scratch, &mut report).await?,
            "terminal" => terminal::run(scratch, &mut report).await?,
            "postgres" => postgres::run(&mut report).await?,
            "team" => team::run(scratch, &mut histories, &mut report).await?,
            _ => delivery::run(scratch, &mut report).await?,
        }
    }
    Ok(report.exit_code())
}
