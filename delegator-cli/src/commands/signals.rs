//! Ctrl-C, and being told to leave.

use crate::{app::failed_to, hints::Done};

/// Why a session is lost, after [`Signal::Leave`].
pub(super) const TOLD_TO_LEAVE: &str = "its bridge was told to terminate, or its terminal closed";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    CtrlC,
    /// Terminated, or the terminal closed.
    Leave,
}

/// Catches them from the moment it is made. One that this process was started to ignore, as by `nohup`,
/// still has no effect.
#[cfg(unix)]
pub(super) struct Signals([Caught; 3]);

#[cfg(unix)]
struct Caught {
    arrivals: tokio::signal::unix::Signal,
    is_ignored: bool,
}

#[cfg(unix)]
impl Signals {
    pub(super) fn catch() -> Done<Self> {
        use std::sync::LazyLock;

        use tokio::signal::unix::{SignalKind, signal};

        const KINDS: [SignalKind; 3] =
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        /// Read once, because catching a signal hides that it was ignored.
        static IGNORED: LazyLock<[bool; 3]> =
            LazyLock::new(|| KINDS.map(|kind| is_ignored(kind.as_raw_value())));

        let ignored = *IGNORED;
        // An ignored one is caught too. Otherwise an agent would inherit the ignoring, and so would the
        // commands that it has to interrupt.
        let catch = |index: usize| -> Done<Caught> {
            let arrivals = signal(KINDS[index]).map_err(failed_to("catch signals"))?;
            Ok(Caught { arrivals, is_ignored: ignored[index] })
        };
        Ok(Self([catch(0)?, catch(1)?, catch(2)?]))
    }

    pub(super) async fn next(&mut self) -> Signal {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            () = interrupt.next() => Signal::CtrlC,
            () = terminate.next() => Signal::Leave,
            () = hangup.next() => Signal::Leave,
        }
    }
}

#[cfg(unix)]
impl Caught {
    async fn next(&mut self) {
        while self.arrivals.recv().await.is_some() && self.is_ignored {}
    }
}

/// `sigaction` would tell, but there is no safe way to call it.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let as_linux_lists_it = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        Some(u128::from_str_radix(mask.trim(), 16).ok()? & (1 << (signal - 1)) != 0)
    };
    // A child inherits the ignoring, and then survives sending itself that signal.
    let a_child_survives_it = || {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.env_clear().arg("-c").arg(format!("kill -{signal} $$"));
        shell.output().is_ok_and(|output| output.status.success())
    };
    as_linux_lists_it().unwrap_or_else(a_child_survives_it)
}

/// Catches them from the moment it is made.
#[cfg(windows)]
pub(super) struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose);

#[cfg(windows)]
impl Signals {
    pub(super) fn catch() -> Done<Self> {
        use tokio::signal::windows::{ctrl_c, ctrl_close};
        Ok(Self(
            ctrl_c().map_err(failed_to("catch signals"))?,
            ctrl_close().map_err(failed_to("catch signals"))?,
        ))
    }

    pub(super) async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.0.recv() => Signal::CtrlC,
            _ = self.1.recv() => Signal::Leave,
        }
    }
}
