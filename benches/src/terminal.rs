//! What a bridge adds to an agent's own terminal UI: until it is ready, and over a turn of many tool calls.

use std::{
    env,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use delegator_adapters::{
    provider::Providers,
    scripted_model::{Sandbox, ScriptedModel, Step},
};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::{
    hub::{Hub, delegator},
    one_turn::installed,
    pty::Terminal,
    report::{Report, Samples},
};

const STARTS: usize = 15;
const TURNS: usize = 7;
const CALLS: usize = 50;
/// Set in the process that has a network of its own.
const IS_OFFLINE: &str = "DELEGATOR_BENCH_OFFLINE";

pub fn is_offline() -> bool {
    env::var_os(IS_OFFLINE).is_some()
}

/// Runs this group again with nothing but loopback, since a UI may call its vendor.
pub fn run_offline(report: &mut Report) -> Result<()> {
    // It is built here, where there is a network.
    delegator(Path::new(""))?;
    let mut again = Command::new("unshare");
    again.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    again.args([
        "--net",
        "sh",
        "-c",
        r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$0" terminal"#,
    ]);
    report.misses +=
        usize::from(!again.arg(env::current_exe()?).env(IS_OFFLINE, "1").status()?.success());
    Ok(())
}

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    for (name, ready, flags) in [
        ("codex", "Ask Codex to do anything", &["--no-daemon", "--sandbox=danger-full-access"][..]),
        ("claude", "accept edits on", &["--permission-mode=acceptEdits"]),
    ] {
        // Codex is installed behind a launcher, which the bridge skips.
        let installed = installed(name)?;
        let native = Providers::built_in().get(&name.parse()?)?.locate(Some(&installed))?;
        let model = ScriptedModel::start()?;
        let (sandbox, home) =
            (Sandbox::new(name, &model)?, scratch.join(format!("terminal-{name}")));
        sandbox.skip_first_screens()?;
        let hub = Hub::start(&home)?;
        let commands = |prompt: Option<&str>| -> Result<[Command; 3]> {
            let mut all = [Command::new(&native), delegator(&home)?, Command::new(&installed)];
            all[1].arg(name).arg("--exe").arg(&installed);
            for (command, separator) in all.iter_mut().zip([None, Some("--"), None]) {
                command.args(prompt).args(separator).args(flags);
                command.envs(sandbox.env()).current_dir(sandbox.folder());
            }
            Ok(all)
        };

        let mut starts = <[Samples; 3]>::default();
        let [mut first_requests, mut turns] = <[[Samples; 2]; 2]>::default();
        for _ in 0..STARTS {
            for (command, starts) in commands(None)?.iter().zip(&mut starts) {
                let terminal = Terminal::run(command, ready)?;
                starts.0.push(terminal.shown_after()?);
                // Ended at once, it would leave its start's work for the next one to do.
                sleep(Duration::from_secs(1)).await;
            }
        }
        for _ in 0..TURNS {
            for (side, command) in commands(Some("Begin."))?[..2].iter().enumerate() {
                let before = model.requests().len();
                model.play((before..before + CALLS).map(|number| touch(name, number)));
                let requested = async |count| {
                    timeout(Duration::from_secs(120), model.requested(before + count))
                        .await
                        .map(|()| Instant::now())
                };
                let terminal = Terminal::run(command, ready)?;
                let (first, last) = (requested(1).await?, requested(CALLS + 1).await?);
                first_requests[side].0.push((first - terminal.started).as_secs_f64());
                turns[side].0.push((last - first).as_secs_f64());
                ensure!(
                    sandbox.folder().join(format!("made{}", before + CALLS - 1)).exists(),
                    "a call did not run"
                );
            }
        }
        let [bare_native, bridged, bare] = starts;
        if native != installed {
            report.figure("the UI is ready: with no launcher", bare_native.median_ms(), "ms");
            report.figure("the time of `delegator`, to that", bridged.over(&bare_native), "times");
        }
        for (what, [bare, bridged], target) in [
            ("the UI is ready", [bare, bridged], Some(1.3)),
            ("a given prompt reaches the model", first_requests, None),
            ("a turn of 50 tool calls", turns, Some(1.1)),
        ] {
            report.figure(&format!("{what}: the bare `{name}`"), bare.median_ms(), "ms");
            report.figure(&format!("{what}: `delegator {name}`"), bridged.median_ms(), "ms");
            match (bridged.over(&bare), target) {
                (ratio, Some(target)) => {
                    report.at_most("its time, to the bare agent's", ratio, "times", target)
                }
                (ratio, None) => report.figure("its time, to the bare agent's", ratio, "times"),
            }
        }
        hub.stop()?;
    }
    Ok(())
}

/// A call that needs no permission, in the modes above.
fn touch(agent: &str, number: usize) -> Step {
    let (call, command) = (format!("call{number}"), format!("touch made{number}"));
    match agent {
        "codex" => Step::raw(&call, "exec_command", json!({"cmd": command})),
        _ => Step::run(&call, command),
    }
}
