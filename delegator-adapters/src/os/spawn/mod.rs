//! Starting a process so that it ends with all that it starts, or so that it outlives its starter.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(feature = "home")]
pub(crate) use system::for_good;
pub(crate) use system::{Tree, hide_window};
pub use system::{detach, keep_handles_from_children};

/// What becomes of the processes that a [`Tree`] has left, once its first has exited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leftovers {
    /// Windows ends them, also if this process is killed. Unix has no way to, so there the caller finds
    /// them by their mark.
    End,
    /// They run on, as a notification may outlast the command that showed it.
    #[cfg_attr(not(feature = "hub"), expect(dead_code))]
    RunOn,
}
