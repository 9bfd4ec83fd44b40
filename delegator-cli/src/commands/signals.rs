//! Ctrl-C, and being told to leave.

use crate::{app::failed_to, hints::Done};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    CtrlC,
    /// Terminated, or the terminal closed.
    Leave,
}

/// Catches them from the moment it is made.
#[cfg(unix)]
pub(super) struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    pub(super) fn catch() -> Done<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let catch = |kind| signal(kind).map_err(failed_to("catch signals"));
        Ok(Self([
            catch(SignalKind::interrupt())?,
            catch(SignalKind::terminate())?,
            catch(SignalKind::hangup())?,
        ]))
    }

    pub(super) async fn next(&mut self) -> Signal {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Signal::CtrlC,
            _ = terminate.recv() => Signal::Leave,
            _ = hangup.recv() => Signal::Leave,
        }
    }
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
