//! An agent's process, which does not outlive its bridge.

use std::{
    io,
    process::{Command, ExitStatus, Stdio},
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

use super::{
    process::{self, LAUNCH_VARIABLE},
    spawn::{self, Leftovers, Tree},
};

const STDERR_BYTES_KEPT: usize = 2048;
/// How long an agent has after its input closes, before it is asked to terminate.
const EXIT_WAIT: Duration = Duration::from_millis(700);
/// How long it then has before it is killed. Codex takes two seconds to end if the user has given it
/// an MCP server, and heeds no signal meanwhile.
const TERMINATE_WAIT: Duration = Duration::from_millis(2000);

/// How a process exited, or else why that cannot be told.
pub(crate) type Exit = Result<ExitStatus, String>;
type Pipes =
    Option<((std::process::ChildStdin, std::process::ChildStdout), std::process::ChildStderr)>;

/// Dropping it kills the agent.
pub(crate) struct Child {
    /// None if it exited before it could be named.
    pub(crate) process: Option<Process>,
    /// None for a UI that runs with no bridge, and so has no mark.
    launch: Option<LaunchId>,
    is_ui: bool,
    exit: watch::Receiver<Option<Exit>>,
    stderr: Arc<Mutex<Vec<u8>>>,
}

impl Child {
    pub(crate) async fn spawn(
        mut command: Command,
        launch: LaunchId,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        spawn::detach(&mut command);
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command, rustix::process::Signal::KILL);
        let (child, pipes) = Self::start(command, Some(launch)).await?;
        let ((stdin, stdout), stderr) =
            pipes.ok_or_else(|| io::Error::other("the agent has no pipes"))?;
        tokio::spawn(keep_tail(ChildStderr::from_std(stderr)?, child.stderr.clone()));
        Ok((child, ChildStdin::from_std(stdin)?, ChildStdout::from_std(stdout)?))
    }

    /// Starts a terminal UI. It stays in this process group, so that Ctrl-Z stops the whole job. If this
    /// process is killed it is only asked to end, so that it can put its terminal back.
    #[cfg(all(feature = "terminal", unix))]
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    pub(crate) async fn spawn_in_terminal(
        mut command: Command,
        launch: Option<LaunchId>,
    ) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command, rustix::process::Signal::TERM);
        let job = rustix::process::getpgrp().as_raw_nonzero().to_string();
        command.envs(launch.map(|_| (process::JOB_VARIABLE, job)));
        let (mut ui, _) = Self::start(command, launch).await?;
        ui.is_ui = true;
        Ok(ui)
    }

    async fn start(mut command: Command, launch: Option<LaunchId>) -> io::Result<(Self, Pipes)> {
        command.envs(launch.map(|launch| (LAUNCH_VARIABLE, launch.to_string())));
        let (started, starting) = oneshot::channel();
        let (exited, exit) = watch::channel(None);
        // Linux signals the child when the *thread* that started it ends, so it gets one of its own.
        let run = move || match Tree::spawn(command, Leftovers::End) {
            Err(error) => drop(started.send(Err(error))),
            Ok(mut tree) => {
                let (stdin, stdout, stderr) = tree.take_pipes();
                let pipes = stdin.zip(stdout).zip(stderr);
                if started.send(Ok((process::identify(tree.id()), pipes))).is_ok() {
                    exited.send_replace(Some(tree.wait().map_err(|error| error.to_string())));
                }
            }
        };
        std::thread::Builder::new().name("agent".into()).spawn(run)?;
        let (process, pipes) = starting.await.map_err(io::Error::other)??;
        Ok((Self { process, launch, is_ui: false, exit, stderr: Arc::default() }, pipes))
    }

    /// Resolves, with how, once the process has exited.
    pub(crate) fn exited(&self) -> impl Future<Output = Exit> + use<> {
        let mut exit = self.exit.clone();
        async move {
            let known = exit.wait_for(Option::is_some).await.ok().and_then(|exit| exit.clone());
            known.unwrap_or_else(|| Err("it could not be waited for".into()))
        }
    }

    /// Ends the agent and its process group, gently at first.
    pub(crate) async fn stop(&self) -> String {
        let _ = timeout(EXIT_WAIT, self.exited()).await;
        let exit = self.terminate().await;
        format!("the agent exited ({})", exit.map_or_else(|why| why, |status| status.to_string()))
    }

    /// As [`stop`](Self::stop), for a process that has no reason to leave by itself.
    pub(crate) async fn terminate(&self) -> Exit {
        if let Some(agent) = &self.process {
            process::signal_child(agent, false);
            if timeout(TERMINATE_WAIT, self.exited()).await.is_err() {
                process::signal_child(agent, true);
            }
        }
        let exit = self.exited().await;
        // What a UI leaves on purpose, such as the browser in which its user signed in, is theirs. One that
        // was ended may be a wrapper script, whose program runs on.
        let has_quit = self.is_ui && exit.as_ref().is_ok_and(ExitStatus::success);
        if let Some(launch) = self.launch.filter(|_| !has_quit) {
            let agent = self.process.clone();
            let _ =
                tokio::task::spawn_blocking(move || process::kill_agent(launch, agent.as_ref()))
                    .await;
        }
        exit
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
fn die_with_parent(command: &mut Command, signal: rustix::process::Signal) {
    use rustix::process::{getpid, getppid, set_parent_process_death_signal};
    let parent = getpid();
    let arm = move || {
        set_parent_process_death_signal(Some(signal))?;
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
