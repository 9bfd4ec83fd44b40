//! An agent's process, joined to its bridge.

use std::pin::pin;

use delegator_core::SessionView;
use tempfile::TempPath;

use crate::{
    bridge::{Bridge, BridgeError, Handle, Notice, wiring::Wiring},
    os::child::Child,
};

/// An agent whose process has started. Dropping it kills the process.
pub struct Started {
    pub(crate) bridge: Bridge,
    pub(super) session: SessionView,
    pub(crate) child: Child,
    pub(crate) wiring: Wiring<'static>,
    /// The file from which its mail tools read their token. Dropping this removes it.
    pub(crate) token_file: Option<TempPath>,
}

impl Started {
    /// The session, as it stood when the generation began.
    pub fn session(&self) -> &SessionView {
        &self.session
    }

    /// A way to interrupt or stop it while it runs.
    pub fn handle(&self) -> Handle {
        self.bridge.handle()
    }

    /// Bridges the agent until it is gone, calling `notify` as [`Bridge::on_notice`] does.
    ///
    /// # Errors
    ///
    /// As [`Bridge::attach`].
    pub async fn run(self, notify: impl FnMut(Notice) + Send + 'static) -> Result<(), BridgeError> {
        let Self { bridge, child, wiring, token_file: _kept_until_it_ends, .. } = self;
        let handle = bridge.handle();
        let mut running = pin!(bridge.on_notice(notify).run(wiring, child.stop()));
        let mut result = tokio::select! {
            result = &mut running => result,
            _ = child.exited() => {
                // Its last frames may say why it left, and they come first.
                let left = async {
                    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
                    handle.agent_left();
                    std::future::pending().await
                };
                tokio::select! { result = &mut running => result, never = left => never }
            }
        };
        if let Err(BridgeError::Exited { stderr, .. }) = &mut result
            && stderr.is_empty()
        {
            *stderr = child.stderr();
        }
        result
    }
}
