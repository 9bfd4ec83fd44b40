//! Sessions and process groups.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus},
};

use rustix::process::{Pid, Signal, kill_process_group, setsid};

use super::Leftovers;

/// A process, and the group that it leads if it was detached. Dropping it kills them, unless it has been
/// seen to exit.
pub(crate) struct Tree {
    first: Child,
    is_reaped: bool,
}

impl Tree {
    pub(crate) fn spawn(mut command: Command, _: Leftovers) -> io::Result<Self> {
        Ok(Self { first: command.spawn()?, is_reaped: false })
    }

    pub(crate) fn id(&self) -> u32 {
        self.first.id()
    }

    pub(crate) fn take_pipes(
        &mut self,
    ) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.first.stdin.take(), self.first.stdout.take(), self.first.stderr.take())
    }

    pub(crate) fn wait(&mut self) -> io::Result<ExitStatus> {
        self.is_reaped = true;
        self.first.wait()
    }

    #[cfg(feature = "hub")]
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.first.try_wait();
        self.is_reaped = !matches!(status, Ok(None));
        status
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Until it is reaped, its id cannot name someone else's group.
        if !self.is_reaped {
            let _ = kill_process_group(Pid::from_child(&self.first), Signal::KILL);
            let _ = self.first.kill();
            let _ = self.first.wait();
        }
    }
}

/// Makes a command outlive this process's terminal and its Ctrl-C.
pub fn detach(command: &mut Command) {
    detach_with(command, None);
}

/// Starts a command that is to outlive this process too. It gets its three standard streams and no other
/// descriptor, or it would hold its starter's locks and pipes for as long as it runs. The exception is any
/// that these arguments name as `/dev/fd/N`, which is what a shell makes of `<(…)`.
#[cfg(feature = "home")]
pub(crate) fn for_good(command: &mut Command, args: &[String]) -> io::Result<Child> {
    let named = |arg: &String| {
        let (_, number) = arg.rsplit_once("/dev/fd/").or(arg.rsplit_once("/proc/self/fd/"))?;
        number.parse().ok()
    };
    detach_with(command, Some(args.iter().filter_map(named).collect()));
    command.spawn()
}

/// With a list, the command inherits only those descriptors beside its standard streams.
fn detach_with(command: &mut Command, only: Option<Vec<i32>>) {
    #[allow(
        unsafe_code,
        reason = "both calls are async-signal-safe, and the closure allocates nothing"
    )]
    unsafe {
        command.pre_exec(move || {
            if let Some(kept) = &only {
                // Marked rather than closed, because one of them reports a failed `exec`.
                close_fds::set_fds_cloexec(3, kept);
            }
            Ok(setsid().map(drop)?)
        });
    }
}

/// No command has a window here.
pub(crate) fn hide_window(_: &mut Command) {}

/// Here that is settled for each child as it starts.
pub fn keep_handles_from_children() {}
