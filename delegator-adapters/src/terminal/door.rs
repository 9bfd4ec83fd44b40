//! The private folder through which a terminal UI, or its hooks, reach a running bridge.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use delegator_core::Timestamp;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};
use tokio::net::{UnixListener, UnixStream};

use crate::os::private;

/// The longest path of a socket that every system takes.
const SOCKET_PATH_BYTES_MAX: usize = 103;
/// Linux notes a read of a terminal only if its last is at least this old.
const ACCESS_TIME_STEP: Duration = Duration::from_secs(8);
/// How long to wait before accepting again, as when this process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Where a door is.
#[derive(Clone)]
pub(crate) struct Place(PathBuf);

/// Dropping it removes the folder.
pub(crate) struct Door {
    /// The folder, or a link to it.
    path: PathBuf,
    pub(crate) place: Place,
    listener: UnixListener,
}

impl Door {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        if Place(path.into()).socket().as_os_str().len() <= SOCKET_PATH_BYTES_MAX {
            private::create_folder(path)?;
        } else {
            path.parent().into_iter().try_for_each(private::create_folder)?;
            let mut short = tempfile::Builder::new();
            short.prefix("delegator-").permissions(fs::Permissions::from_mode(0o700));
            symlink(short.tempdir_in("/tmp")?.keep(), path)?;
        }
        let place = Place::at(path);
        let listener = UnixListener::bind(place.socket()).inspect_err(|_| remove(path))?;
        Ok(Self { path: path.into(), place, listener })
    }

    /// The next caller that is this same user. Safe to cancel.
    pub(super) async fn next_caller(&self) -> UnixStream {
        let own = rustix::process::geteuid().as_raw();
        loop {
            match self.listener.accept().await {
                Ok((caller, _)) if caller.peer_cred().is_ok_and(|peer| peer.uid() == own) => {
                    return caller;
                }
                Ok(_) => {}
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Removes what a door at this path has left. Any failure is met again next time.
pub(crate) fn remove(path: &Path) {
    let _ = fs::remove_dir_all(Place::at(path).0);
    let _ = fs::remove_file(path);
}

impl Place {
    pub(crate) fn at(path: &Path) -> Self {
        Self(fs::read_link(path).unwrap_or_else(|_| path.into()))
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.0.join("ui")
    }

    /// The folder of Claude's plugin.
    pub(super) fn plugin(&self) -> PathBuf {
        self.0.join("plugin")
    }

    fn keyboard(&self) -> PathBuf {
        self.0.join("keyboard")
    }

    /// Claims the one place for a UI, at this terminal device, until the file is dropped. None if it is taken.
    pub(crate) fn take_seat(&self, device: Option<&Path>) -> io::Result<Option<File>> {
        let seat = File::create(self.0.join("seat"))?;
        match seat.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let _ = fs::remove_file(self.keyboard());
        device.into_iter().try_for_each(|device| symlink(device, self.keyboard()))?;
        Ok(Some(seat))
    }

    /// Gives when the UI last read its keyboard, if it has since the last call. The device's access time
    /// tells, so no key passes through Delegator.
    pub(super) fn last_key(&self) -> impl FnMut() -> Option<Timestamp> + Send + use<> {
        let (keyboard, mut known) = (self.keyboard(), None);
        let accessed = |device: &Path| device.metadata().and_then(|it| it.accessed()).ok();
        move || {
            let read_at = accessed(&keyboard).filter(|at| Some(*at) != known)?;
            let is_first = known.is_none();
            set_back(&keyboard, read_at);
            known = accessed(&keyboard);
            (!is_first).then(|| read_at.into())
        }
    }
}

/// So that the very next key shows. If this fails, keys merely show later.
fn set_back(device: &Path, read_at: SystemTime) {
    let earlier =
        read_at.duration_since(SystemTime::UNIX_EPOCH + ACCESS_TIME_STEP).unwrap_or_default();
    let times = Timestamps {
        last_access: Timespec::try_from(earlier).unwrap_or_default(),
        last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    };
    let _ = rustix::fs::utimensat(CWD, device, &times, AtFlags::empty());
}
