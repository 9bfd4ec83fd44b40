//! Running a command line that the user wrote, in the system's shell.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use tokio::{io::AsyncWriteExt, process::Child};

use super::{environment::Environment, process};

/// Dropping it before it has exited kills it, with all that it started.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // It has an id only until it is reaped, so the group cannot be someone else's.
        #[cfg(unix)]
        if let Some(group) =
            self.0.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.0.start_kill();
    }
}

/// Runs it with this input and these extra variables. Its errors go to this process's own.
pub(crate) async fn run(
    line: &str,
    variables: &[(&str, &str)],
    input: &[u8],
) -> io::Result<ExitStatus> {
    let mut command = std::process::Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), line);
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command.env_clear().envs(Environment::inherited().variables()).envs(variables.iter().copied());
    // The hub has this for its own database.
    command.env_remove("PGPASSWORD");
    process::detach(command.stdin(Stdio::piped()).stdout(Stdio::null()));
    let mut running = Running(tokio::process::Command::from(command).spawn()?);
    if let Some(mut stdin) = running.0.stdin.take() {
        // It need not read its input.
        let _ = stdin.write_all(input).await;
    }
    running.0.wait().await
}
