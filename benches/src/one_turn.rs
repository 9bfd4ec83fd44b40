//! What `run --once` adds to one turn of a real agent, against a scripted model.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use delegator_adapters::scripted_model::{Sandbox, ScriptedModel};

use crate::{
    hub::{Hub, delegator},
    report::{Report, Samples},
};

const ROUNDS: usize = 21;
const PROMPT: &str = "Begin.";

/// The pinned executable of this agent.
pub fn installed(name: &str) -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let agents = root.join(env::var_os("DELEGATOR_AGENTS").unwrap_or(".agents".into()));
    let executable = agents.join("node_modules/.bin").join(name);
    ensure!(executable.exists(), "there is no {name}: run .ci/install-agents");
    Ok(executable)
}

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    for (name, flags) in [("codex", &["exec", "--skip-git-repo-check"][..]), ("claude", &["-p"])] {
        let executable = installed(name)?;
        let model = ScriptedModel::start()?;
        let (sandbox, home) = (Sandbox::new(name, &model)?, scratch.join(format!("turn-{name}")));
        let hub = Hub::start(&home)?;
        let mut bare = Command::new(&executable);
        bare.env_clear().args(flags).arg(PROMPT);
        let mut bridged = delegator(&home)?;
        bridged.args(["run", name, PROMPT, "--once", "--exe"]).arg(&executable);

        let (mut commands, mut times) = ([bare, bridged], <[Samples; 2]>::default());
        for _ in 0..ROUNDS {
            for (command, times) in commands.iter_mut().zip(&mut times) {
                command.envs(sandbox.env()).current_dir(sandbox.folder()).stdin(Stdio::null());
                let output = times.time(1, async { Ok(command.output()?) }).await?;
                ensure!(output.status.success(), "{command:?} failed: {output:?}");
            }
        }
        ensure!(model.requests().len() == 2 * ROUNDS, "a run did not reach the model once");
        report.figure(&format!("the bare `{name} {}`", flags[0]), times[0].median_ms(), "ms");
        report.figure(&format!("`run {name} --once`"), times[1].median_ms(), "ms");
        report.figure(
            "the same the first time, when it hashes the executable",
            times[1].0[0] * 1e3,
            "ms",
        );
        report.at_most("its time, to the bare agent's", times[1].over(&times[0]), "times", 2.0);
        hub.stop()?;
    }
    Ok(())
}
