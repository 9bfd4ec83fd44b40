//! Whether a session opens more slowly, or in more memory, for having a long timeline.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use delegator_core::{
    Acting, Action, ActionOutcome, Asked, Call, CallEnd, Command, Id, LaunchId, News, Prompting,
    Query, Scope, SessionId, SessionView, Token, TurnEnd, TurnOutcome,
};
use delegator_store::{Ledger, SledStore, testing::ScriptedBridge};
use futures::future::try_join_all;

use crate::{
    hub::{Hub, delegator, peak_mebibytes},
    report::{Report, Samples},
};

const ROUNDS: usize = 101;
/// One is still running, and so in the hub's memory. The other is read back from the store.
const SESSIONS: [&str; 2] = ["running", "ended"];
const ENTRIES_PER_TURN: u64 = 5;
const TURNS_PER_COMMIT: u64 = 50;

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    let homes = ["timeline-short", "timeline-long"].map(|name| scratch.join(name));
    write(&homes[0], 1000).await?;
    write(&homes[1], 100_000).await?;
    let hubs = [Hub::start(&homes[0])?, Hub::start(&homes[1])?];
    for name in SESSIONS {
        let mut times: [Samples; 2] = Default::default();
        for _ in 0..ROUNDS {
            for (hub, times) in hubs.iter().zip(&mut times) {
                times.time(1, async { hub.command(&["sessions", "log", name]) }).await?;
            }
        }
        report.figure(
            &format!("`sessions log`, {name}, at 100k entries"),
            times[1].median_ms(),
            "ms",
        );
        report.at_most("its time, 100k to 1k", times[1].over(&times[0]), "times", 1.2);
    }
    report.at_most(
        "the hub's peak resident, having opened them",
        hubs[1].peak_mebibytes()?,
        "MiB",
        200.0,
    );
    let (short, long) = (peak_reading_all(&homes[0], 1000)?, peak_reading_all(&homes[1], 100_000)?);
    report.figure("the command's peak resident, printing all 100k", long, "MiB");
    report.at_most("that, 100k to 1k", long / short, "times", 1.5);
    report.at_most(
        "the hub's peak resident, having sent all",
        hubs[1].peak_mebibytes()?,
        "MiB",
        200.0,
    );
    hubs.into_iter().try_for_each(Hub::stop)
}

/// The peak can be read only while the command runs, so it is read as each line comes.
fn peak_reading_all(home: &Path, entries: usize) -> Result<f64> {
    let mut command = delegator(home)?;
    command.args(["sessions", "log", "ended", "--all"]).stdout(Stdio::piped());
    let mut child = command.spawn()?;
    let (mut peak, mut lines) = (0.0, 0);
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        line?;
        lines += 1;
        if lines % 100 == 1 {
            peak = peak_mebibytes(&child).unwrap_or(peak);
        }
    }
    ensure!(child.wait()?.success() && lines > entries && peak > 0.0, "it printed {lines} lines");
    Ok(peak)
}

pub async fn write(home: &Path, entries: u64) -> Result<()> {
    let ledger = Ledger::open(SledStore::open(home.join("store"))?).await?;
    for name in SESSIONS {
        let bridge = begin_with_history(&ledger, name).await?;
        let query = Query::Session { name: name.into(), project: None };
        let found = SessionView::try_from(ledger.query(&bridge.owner, query).await?);
        let session = found.ok().context("that is no session")?.id;
        for _ in 0..entries / ENTRIES_PER_TURN / TURNS_PER_COMMIT {
            let turns = (0..TURNS_PER_COMMIT).flat_map(|_| turn(session));
            try_join_all(turns.map(|command| ledger.execute(&bridge.caller, command))).await?;
        }
        if name == "ended" {
            ledger.execute(&bridge.caller, Command::Exit { detail: "status 0".into() }).await?;
        }
    }
    Ok(ledger.close().await?)
}

async fn begin_with_history(ledger: &Ledger, name: &str) -> Result<ScriptedBridge> {
    let (bridge, mut identity) =
        (ScriptedBridge::new(name), Box::new(ScriptedBridge::identity(name)));
    identity.scopes.insert(Scope::History);
    let (launch, approve) =
        (LaunchId(Id::derive(&[name.as_bytes()])), Some(identity.scopes.clone()));
    let (own, agent) =
        (bridge.token.credential(), Token::new(format!("agent of {name}")).credential());
    let present = Command::Present { launch, identity: identity.clone(), approve };
    for command in [present, Command::Begin { launch, identity, bridge: own, agent, process: None }]
    {
        ledger.execute(&bridge.owner, command).await?;
    }
    Ok(bridge)
}

fn turn(session: SessionId) -> [Command; 7] {
    let command = Action::Command { command: "cargo test --workspace".into(), folder: None };
    let began = Acting::new(session, Call::new("call", command));
    let mut ended = began.clone();
    ended.end = Some(CallEnd::new(ActionOutcome::Ran, None, "exit status 0"));
    ended.asked = Asked::No;
    [
        Command::CapturePrompt(Prompting::new(session, "Run the tests")),
        Command::Activity { working: true },
        Command::CaptureAction(Box::new(began)),
        Command::CaptureAction(Box::new(ended)),
        Command::Capture { session, thread: None, text: "They pass.".into() },
        News::TurnEnded(TurnEnd::new(TurnOutcome::Finished, Some("They pass.".into()))).into(),
        Command::Activity { working: false },
    ]
}
