//! Removing the token files and doors that killed bridges leave in `runs/`.

use std::{fs, path::Path, sync::Arc};

use delegator_core::LaunchId;

use super::{folder::Home, installation::Installation};
use crate::link::{Link, LinkError};

/// The extension of the file from which an agent's mail tools read their token. Its launch names it.
pub(super) const TOKEN: &str = "token";
/// That of the folder through which a terminal UI reaches the bridge.
pub(super) const DOOR: &str = "terminal";

impl Installation {
    /// Removes the token file of each agent whose generation has ended. A bridge removes its own unless
    /// it is killed. The folder's hub does this for its own log, and each [`start`](Self::start) does it
    /// in the background.
    ///
    /// A file stays if `link` cannot show its generation, since it may be another hub's.
    pub async fn remove_spent_tokens(&self, link: &Arc<dyn Link>) {
        remove_spent(&self.home, link).await;
    }
}

async fn remove_spent(home: &Home, link: &Arc<dyn Link>) {
    let files = fs::read_dir(home.runs()).into_iter().flatten().flatten();
    let paths = files.map(|file| file.path());
    let left: Vec<_> = paths.filter_map(|path| Some((launch_of(&path)?, path))).collect();
    for (launch, path) in left {
        if has_ended(link, launch).await.unwrap_or(false) {
            // Its bridge may have just removed it. Any other failure is met again next time.
            #[cfg(all(feature = "terminal", unix))]
            if path.extension().is_some_and(|extension| extension == DOOR) {
                crate::terminal::door::remove(&path);
            }
            let _ = fs::remove_file(path);
        }
    }
}

/// Removes them now, and again whenever a generation ends. It never resolves.
#[cfg(feature = "hub")]
pub(super) async fn keep_removing(home: &Home, ledger: &delegator_store::Ledger) {
    use delegator_core::{Event, SessionChange};
    use futures::StreamExt;

    let link = crate::link::direct::Direct::link(ledger, crate::hub::as_hub());
    loop {
        let mut entries = ledger.subscribe(ledger.head().seq).boxed();
        remove_spent(home, &link).await;
        while let Some(Ok(entry)) = entries.next().await {
            if matches!(entry.event, Event::Session { change: SessionChange::Ended { .. }, .. }) {
                remove_spent(home, &link).await;
            }
        }
        // A read failed. If instead the ledger has closed, the hub stops and drops this.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}

fn launch_of(path: &Path) -> Option<LaunchId> {
    path.extension().filter(|extension| *extension == TOKEN || *extension == DOOR)?;
    path.file_stem()?.to_str()?.parse().ok().map(LaunchId)
}

async fn has_ended(link: &Arc<dyn Link>, launch: LaunchId) -> Result<bool, LinkError> {
    let Some(transport) = link.launch_by_id(launch).await?.transport else { return Ok(false) };
    let session = link.session_by_id(transport.session).await?;
    Ok(session.launch != Some(launch) || session.ending.is_some())
}
