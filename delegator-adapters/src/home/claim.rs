//! The lock that shows a hub which has no address yet, or has none any more.
//!
//! A hub notes its address only while it serves, but opening and closing a store take time too. Whoever
//! started it may be gone by then, so the hub holds this lock itself.

use std::{fs::File, time::Duration};

use tokio::time::{Instant, sleep};

use super::{address::HubAddress, error::HomeError, folder::Home};

/// How long a hub that is starting or stopping is waited for, and how often to look.
pub(super) const HANDOVER_WAIT: Duration = Duration::from_secs(60);
pub(super) const HANDOVER_PAUSE: Duration = Duration::from_millis(20);

/// Proof that no other hub is starting, serving or stopping in a data folder, until it is dropped.
#[cfg(feature = "hub")]
pub(super) struct Claim {
    _held: File,
}

/// Waits for a hub that is stopping. If another hub comes to serve first, the error is
/// [`HomeError::HubRunning`].
#[cfg(feature = "hub")]
pub(super) async fn take(home: &Home) -> Result<Claim, HomeError> {
    use std::fs::TryLockError;

    let path = home.hub_claim();
    let failed = || super::error::failed_to(format!("lock {}", path.display()));
    let file = File::create(&path).map_err(failed())?;
    let attempt = || match file.try_lock() {
        Ok(()) => Some(Ok(())),
        Err(TryLockError::WouldBlock) => rival(home).map(Err),
        Err(TryLockError::Error(error)) => Some(Err(failed()(error))),
    };
    wait_for(home, attempt).await??;
    Ok(Claim { _held: file })
}

/// The error for a hub that is still waiting to start when another is already serving.
#[cfg(feature = "hub")]
pub(super) fn rival(home: &Home) -> Option<HomeError> {
    let hub = HubAddress::running_in(home).filter(HubAddress::is_listening)?;
    Some(HomeError::HubRunning { url: hub.url })
}

pub(super) fn is_held(home: &Home) -> bool {
    File::open(home.hub_claim())
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
}

/// The folder's hub, once any that is starting has started and any that is stopping has stopped.
pub(super) async fn settled_hub(home: &Home) -> Result<Option<HubAddress>, HomeError> {
    wait_for(home, || match HubAddress::running_in(home) {
        None if is_held(home) => None,
        settled => Some(settled),
    })
    .await
}

async fn wait_for<T>(home: &Home, mut look: impl FnMut() -> Option<T>) -> Result<T, HomeError> {
    let deadline = Instant::now() + HANDOVER_WAIT;
    while Instant::now() < deadline {
        if let Some(found) = look() {
            return Ok(found);
        }
        sleep(HANDOVER_PAUSE).await;
    }
    Err(match HubAddress::last_in(home).filter(HubAddress::is_seen_running) {
        Some(last) => HomeError::HubStopping { pid: last.process.pid },
        None => HomeError::HubStarting { log: home.hub_log() },
    })
}
