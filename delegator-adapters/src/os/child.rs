//! An agent's process, which does not outlive its bridge.

use std::{
    io,
    process::{Command, Stdio},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use delegator_core::{LaunchId, Process};
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdin, ChildStdout},
    sync::{oneshot, watch},
    time::timeout,
};

use super::process::{self, LAUNCH_VARIABLE};

const STDERR_BYTES_KEPT: usize = 2048;
/// How long an agent has after its input closes, before it is asked to terminate.
const EXIT_WAIT: Duration = Duration::from_millis(700);
/// How long it then has before it is killed. Codex takes two seconds to end if the user has given it
/// an MCP server, and heeds no signal meanwhile.
const TERMINATE_WAIT: Duration = Duration::from_millis(2000);

/// Dropping it kills the agent.
pub(crate) struct Child {
    /// None if it exited before it could be named.
    pub(crate) process: Option<Process>,
    launch: LaunchId,
    exit: watch::Receiver<Option<String>>,
    stderr: Arc<Mutex<Vec<u8>>>,
}

impl Child {
    pub(crate) async fn spawn(
        mut command: Command,
        launch: LaunchId,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command
            .env(LAUNCH_VARIABLE, launch.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        process::detach(&mut command);
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);

        let (started, starting) = oneshot::channel();
        let (exited, exit) = watch::channel(None);
        // Linux signals the child when the *thread* that started it ends, so it gets one of its own.
        std::thread::Builder::new().name("agent".into()).spawn(move || match command.spawn() {
            Err(error) => drop(started.send(Err(error))),
            Ok(mut child) => {
                let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
                if started.send(Ok((process::identify(child.id()), pipes))).is_err() {
                    let _ = child.kill();
                }
                exited.send_replace(Some(
                    child
                        .wait()
                        .map_or_else(|error| error.to_string(), |status| status.to_string()),
                ));
            }
        })?;
        let (process, pipes) = starting.await.map_err(io::Error::other)??;
        let child = Self { process, launch, exit, stderr: Arc::default() };
        let ((stdin, stdout), stderr) =
            pipes.ok_or_else(|| io::Error::other("the agent has no pipes"))?;
        tokio::spawn(keep_tail(ChildStderr::from_std(stderr)?, child.stderr.clone()));
        Ok((child, ChildStdin::from_std(stdin)?, ChildStdout::from_std(stdout)?))
    }

    /// Resolves, with how, once the process has exited.
    pub(crate) async fn exited(&self) -> String {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|status| status.clone())
            .unwrap_or_default()
    }

    /// Ends the agent and its process group, gently at first.
    pub(crate) async fn stop(&self) -> String {
        for (wait, force) in [(EXIT_WAIT, false), (TERMINATE_WAIT, true)] {
            if let (Err(_), Some(agent)) = (timeout(wait, self.exited()).await, &self.process) {
                process::signal_child(agent, force);
            }
        }
        let status = self.exited().await;
        let (launch, agent) = (self.launch, self.process.clone());
        let _ =
            tokio::task::spawn_blocking(move || process::kill_agent(launch, agent.as_ref())).await;
        format!("the agent exited ({status})")
    }

    /// The end of what it wrote to its standard error. It may hold secrets, so it is never logged.
    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.stderr.lock().unwrap_or_else(PoisonError::into_inner))
            .trim()
            .to_owned()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(agent) = &self.process {
            process::signal_child(agent, true);
        }
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend_from_slice(&chunk[..length]);
        let excess = tail.len().saturating_sub(STDERR_BYTES_KEPT);
        tail.drain(..excess);
    }
}

#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
    let parent = getpid();
    let arm = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before the signal was armed.
        if getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    #[allow(
        unsafe_code,
        reason = "both calls are async-signal-safe, and the closure allocates nothing"
    )]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, arm);
    }
}
