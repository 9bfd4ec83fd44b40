//! Job objects, hidden consoles and handles.

use std::{
    io,
    os::windows::{io::RawHandle, process::CommandExt},
    process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus},
};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::Threading::CREATE_NO_WINDOW,
};

use super::Leftovers;

/// How many of a process's handles are looked at. Windows numbers them in fours, lowest first, and has no
/// documented way to list them.
const HANDLES_MAX: usize = 1024;

/// A process in a job object, which it joins before its first instruction, as does all that it starts.
/// Dropping it before it has exited kills them.
///
/// Nothing may leave the job. Git Bash, in which Claude runs its commands, would take every one of them
/// out of a job that allows it.
pub(crate) struct Tree(Box<dyn ChildWrapper>, Leftovers);

impl Tree {
    pub(crate) fn spawn(command: Command, leftovers: Leftovers) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        if leftovers == Leftovers::End {
            // The job ends when its last handle closes, which only this process holds.
            command.wrap(KillOnDrop);
        }
        // The job comes last, so that it is the outermost wrapper, and within it is the first process alone.
        command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(JobObject);
        Ok(Self(command.spawn()?, leftovers))
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(crate) fn take_pipes(
        &mut self,
    ) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    pub(crate) fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.0.inner_mut().wait()?;
        if self.1 == Leftovers::End {
            // This waits until the job is empty, so that nothing outlives the news of the exit.
            self.0.kill()?;
        }
        Ok(status)
    }

    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if matches!(self.try_wait(), Ok(None)) {
            let _ = self.0.kill();
        }
    }
}

/// Makes a command outlive this process's console and its Ctrl-C, by giving it a hidden one of its own.
/// With none at all, each console program that it started would open a window.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// Starts a command that is to outlive this process too. It does not get this process's own standard
/// streams, or whatever captures them would wait for it.
#[cfg(feature = "home")]
pub(crate) fn for_good(command: &mut Command, _: &[String]) -> io::Result<std::process::Child> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::System::Threading::CREATE_BREAKAWAY_FROM_JOB;

    [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
        .into_iter()
        .for_each(keep_from_children);
    // An SSH session ends its job when it closes, and lets a process ask to leave. Not every job does.
    match command.creation_flags(CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            command.creation_flags(CREATE_NO_WINDOW).spawn()
        }
        started => started,
    }
}

/// For a short command, which would flash a window if the program that embeds this library has no console.
pub(crate) fn hide_window(command: &mut Command) {
    detach(command);
}

/// Stops the handles that this process inherited from passing on to all that it starts. The standard
/// library hands every inheritable handle to every child, and has no stable way to choose.
///
/// Call it before there is a second thread, which might be starting a child with handles meant for it.
pub fn keep_handles_from_children() {
    (1..=HANDLES_MAX)
        .for_each(|number| keep_from_children(std::ptr::without_provenance_mut(number * 4)));
}

/// A child that is meant to share a standard stream still does, because it is given a copy.
fn keep_from_children(handle: RawHandle) {
    #[allow(
        unsafe_code,
        reason = "it only clears a flag, and fails for a number that is no handle"
    )]
    unsafe {
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
    }
}
