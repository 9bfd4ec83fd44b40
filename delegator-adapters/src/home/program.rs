//! Running the `delegator` program in the background. A hub or a bridge that is to outlive its
//! starter needs a process of its own, so this is the one place where the library uses the command.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
};

use serde::{Deserialize, de::DeserializeOwned};

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
};
use crate::{
    os::{process, spawn},
    problem::Problem,
};

/// One line of the program's JSON.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line<E> {
    Failed { error: Problem },
    Event(E),
}

impl Installation {
    pub(super) fn program_path(&self) -> Result<PathBuf, HomeError> {
        self.program.clone().or_else(|| which::which("delegator").ok()).ok_or(HomeError::NoProgram)
    }

    /// The program, on the same data folder and speaking JSON.
    pub(super) fn program_command(&self) -> Result<Command, HomeError> {
        let mut command = self.machine.environment.command(&self.program_path()?);
        command
            // It is told its hub and its caller outright, whatever the variables say.
            .env_remove("DELEGATOR_HUB")
            .env_remove(process::LAUNCH_VARIABLE)
            .env("DELEGATOR_DEVICE", self.machine.device.as_str())
            .arg("--home")
            .arg(self.home.path())
            .arg("--json")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Ok(command)
    }

    /// The flags that lead the program to the same hub.
    pub(super) fn hub_args(&self) -> Vec<String> {
        let hub = self.hub.iter().flat_map(|url| ["--hub", url]);
        hub.chain(self.allow_plain_http.then_some("--allow-plain-http")).map(Into::into).collect()
    }
}

/// Starts the program and reads its events, until `take` has what it waits for or the program's
/// output ends. The program runs on afterwards, and outlives this process and its terminal.
/// `agent_args` are those of the agent that it is to start, if any.
pub(super) async fn start_and_read<E: DeserializeOwned, T: Send + 'static>(
    mut command: Command,
    agent_args: &[String],
    mut take: impl FnMut(E) -> Option<T> + Send + 'static,
) -> Result<Option<T>, HomeError> {
    let action = format!("start {}", command.get_program().display());
    let mut child = spawn::for_good(&mut command, agent_args).map_err(failed_to(&action))?;
    let output = child.stdout.take();
    std::thread::spawn(move || child.wait());
    let read = move || {
        for line in output.into_iter().flat_map(|output| BufReader::new(output).lines()) {
            let Ok(line) = line else { break };
            match serde_json::from_str(&line) {
                Ok(Line::Failed { error }) => return Err(HomeError::Reported(error)),
                Ok(Line::Event(event)) => {
                    if let Some(awaited) = take(event) {
                        return Ok(Some(awaited));
                    }
                }
                // It is an event that nobody here waits for, or one of a newer release.
                Err(_) => {}
            }
        }
        Ok(None)
    };
    tokio::task::spawn_blocking(read).await.map_err(|error| failed_to(action)(error.into()))?
}
