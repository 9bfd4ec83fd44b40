//! The terminal device that a UI runs on, and putting it back as it was.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, IsTerminal, Write},
    os::{fd::AsFd, unix::ffi::OsStringExt},
    path::PathBuf,
    process::Command,
};

use delegator_core::LaunchId;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr, ttyname};

use crate::os::child::{Child, Exit};

/// Ends whatever a UI may have turned on: synchronised output, the alternate screen, a scrolling region,
/// mouse and focus reports, bracketed paste, two kinds of extended keys, styles and a hidden cursor.
const RESET: &str = "\x1b[?2026l\x1b[?1049l\x1b7\x1b[r\x1b8\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\
    \x1b[?2004l\x1b[<u\x1b[>4m\x1b[0m\x1b[?25h\r\n";

pub(crate) struct Screen {
    device: File,
    /// Whether it is this process's own, which a UI simply inherits.
    is_own: bool,
    modes: Termios,
}

impl Screen {
    /// This process's terminal; none unless its standard input and output are both on one.
    pub(crate) fn own() -> Option<Self> {
        let device =
            io::stdin().as_fd().try_clone_to_owned().ok().filter(|_| io::stdout().is_terminal())?;
        Some(Self { modes: tcgetattr(&device).ok()?, device: device.into(), is_own: true })
    }

    /// One side of a pseudo-terminal.
    #[cfg(feature = "doctor")]
    pub(crate) fn on(device: File) -> io::Result<Self> {
        Ok(Self { modes: tcgetattr(&device)?, device, is_own: false })
    }

    pub(crate) fn path(&self) -> Option<PathBuf> {
        Some(OsString::from_vec(ttyname(&self.device, []).ok()?.into_bytes()).into())
    }

    /// Starts a UI on it. By its mark, whatever a wrapper script has started is ended with it.
    pub(crate) async fn show(
        &self,
        mut command: Command,
        launch: Option<LaunchId>,
    ) -> io::Result<Child> {
        if !self.is_own {
            command
                .stdin(self.device.try_clone()?)
                .stdout(self.device.try_clone()?)
                .stderr(self.device.try_clone()?);
            crate::os::process::detach(&mut command);
        }
        Child::spawn_in_terminal(command, launch).await
    }

    /// Whether its window has been closed.
    pub(crate) fn is_gone(&self) -> bool {
        tcgetattr(&self.device).is_err()
    }

    /// Does what a UI that was killed could not. A terminal that is gone needs nothing.
    pub(crate) fn put_back(&self, exit: &Exit) {
        let was_left_raw =
            tcgetattr(&self.device).is_ok_and(|now| now.local_modes != self.modes.local_modes);
        if was_left_raw && !exit.as_ref().is_ok_and(|status| status.success()) {
            let _ = (&self.device).write_all(RESET.as_bytes());
            let _ = tcsetattr(&self.device, OptionalActions::Flush, &self.modes);
        }
    }
}
