//! The released `delegator` command, on a long history.

use std::{
    collections::HashMap,
    env, fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use delegator_core::Token;
use delegator_store::testing::ScriptedBridge;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{
    history::{Histories, History, OPEN_SESSION},
    report::{Report, Samples},
};

const STARTS: usize = 7;
const ROUNDS: u64 = 101;
const IDLE: Duration = Duration::from_secs(10);

pub async fn run(histories: &mut Histories, report: &mut Report) -> Result<()> {
    executable()?;
    let (short, long) = (histories.of(10_000).await?, histories.of(1_000_000).await?);
    let mut starts = Samples::default();
    for _ in 0..STARTS {
        starts.time(1, async { Hub::start(&long.home) }).await?.stop()?;
    }
    report.at_most("ready at 1M events, the first time after writing them", starts.0[0], "s", 0.5);
    report.at_most("ready at 1M events, later", starts.median(), "s", 0.5);

    let hubs = [Hub::start(&short.home)?, Hub::start(&long.home)?];
    let mut times: [[Samples; 3]; 2] = Default::default();
    for round in 0..ROUNDS {
        for ((hub, history), times) in hubs.iter().zip([&short, &long]).zip(&mut times) {
            everyday_commands(hub, history, round, times).await?;
        }
    }
    report.at_most("`inbox` at 1M events, whole process", times[1][0].median_ms(), "ms", 20.0);
    for (index, name) in ["inbox", "show", "questions answer"].into_iter().enumerate() {
        let ratio = times[1][index].over(&times[0][index]);
        report.at_most(&format!("`{name}`'s time, 1M to 10k"), ratio, "times", 1.5);
    }

    let before = hubs[1].cpu_seconds()?;
    tokio::time::sleep(IDLE).await;
    // By thread, since a thread that ends meanwhile would take its earlier time out of a total.
    let since = |(thread, seconds)| seconds - before.get(&thread).unwrap_or(&0.0);
    let idle = hubs[1].cpu_seconds()?.into_iter().map(since).sum::<f64>() / IDLE.as_secs_f64();
    report.at_most("idle, as a share of one core", idle * 100.0, "%", 0.1);
    report.at_most("peak resident at 1M events", hubs[1].peak_mebibytes()?, "MiB", 200.0);
    hubs.into_iter().try_for_each(Hub::stop)
}

async fn everyday_commands(
    hub: &Hub,
    history: &History,
    round: u64,
    [inbox, show, answer]: &mut [Samples; 3],
) -> Result<()> {
    let closed = history.closed_record(round).to_string();
    let pending = ScriptedBridge::new(OPEN_SESSION).record(0).to_string();
    inbox.time(1, async { hub.command(&["inbox"]) }).await?;
    show.time(1, async { hub.command(&["show", &closed[..12]]) }).await?;
    answer.time(1, async { hub.command(&["questions", "answer", &pending, "Postgres"]) }).await?;
    // That makes it pending again.
    hub.command(&["cancel", &pending])
}

/// A `delegator serve` process.
pub struct Hub {
    child: Child,
    home: PathBuf,
    pub url: String,
}

impl Hub {
    /// Returns once it is ready.
    pub fn start(home: &Path) -> Result<Self> {
        Self::spawn(delegator(home)?, home)
    }

    /// One of the hubs of this database, once it is active or standing by.
    pub fn join(home: &Path, database: &str) -> Result<Self> {
        let mut command = delegator(home)?;
        command.env("DELEGATOR_STORE", database).stderr(Stdio::null());
        Self::spawn(command, home)
    }

    fn spawn(mut command: Command, home: &Path) -> Result<Self> {
        let child = command.args(["--json", "serve"]).stdout(Stdio::piped()).spawn()?;
        let mut hub = Self { child, home: home.to_owned(), url: String::new() };
        for line in BufReader::new(hub.child.stdout.take().context("no pipe")?).lines() {
            let said: Value = serde_json::from_str(&line?)?;
            ensure!(said["error"].is_null(), "{said}");
            if let Some(url) = said["url"].as_str() {
                hub.url = url.into();
                return Ok(hub);
            }
        }
        bail!("the hub stopped as it was starting")
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(Pid::from_child(&self.child), signal)?)
    }

    pub fn owner(&self) -> Result<Token> {
        Ok(Token::new(fs::read_to_string(self.home.join("owner.token"))?.trim()))
    }

    pub fn stop(mut self) -> Result<()> {
        let mut stop = delegator(&self.home)?;
        let mut stopping = stop.args(["serve", "--stop"]).stdout(Stdio::null()).spawn()?;
        ensure!(self.child.wait()?.success() && stopping.wait()?.success(), "no clean stop");
        Ok(())
    }

    pub fn command(&self, args: &[&str]) -> Result<()> {
        let output = delegator(&self.home)?.args(args).output()?;
        ensure!(output.status.success(), "{args:?} failed: {output:?}");
        Ok(())
    }

    /// The time that each of its threads has had.
    fn cpu_seconds(&self) -> Result<HashMap<PathBuf, f64>> {
        let mut seconds = HashMap::new();
        for thread in fs::read_dir(format!("/proc/{}/task", self.child.id()))? {
            let thread = thread?.path();
            // It may have ended since it was listed.
            let Ok(times) = fs::read_to_string(thread.join("schedstat")) else { continue };
            let nanoseconds: f64 = times.split(' ').next().unwrap_or_default().parse()?;
            seconds.insert(thread, nanoseconds / 1e9);
        }
        Ok(seconds)
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        peak_mebibytes(&self.child)
    }
}

pub fn peak_mebibytes(process: &Child) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(peak.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

impl Drop for Hub {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn delegator(home: &Path) -> Result<Command> {
    let mut command = Command::new(executable()?);
    command.env_clear().env("DELEGATOR_HOME", home).stdin(Stdio::null());
    Ok(command)
}

/// Builds the command once, beside this program.
fn executable() -> Result<PathBuf> {
    static BUILT: OnceLock<bool> = OnceLock::new();
    let path = env::current_exe()?.with_file_name("delegator");
    let target = path.ancestors().nth(2).context("no target folder")?;
    let build = || {
        Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--release", "--package", "delegator-cli", "--target-dir"])
            .arg(target)
            // `cargo run` sets these, and a build script that reads them would run again.
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| !is_set_by_cargo_run(&name.to_string_lossy())))
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
            .status()
            .is_ok_and(|status| status.success())
    };
    ensure!(*BUILT.get_or_init(build), "the `delegator` command did not build");
    Ok(path)
}

fn is_set_by_cargo_run(name: &str) -> bool {
    name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
}
