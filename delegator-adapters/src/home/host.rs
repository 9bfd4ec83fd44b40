//! What a data folder does for its hub.

use std::sync::Arc;

use async_trait::async_trait;
use delegator_core::{CredentialId, SessionView};

use super::installation::Installation;
use crate::{hub::host::Host, link::Link, problem::Problem, start::StartRequest};

pub(super) struct FolderHost {
    pub(super) installation: Installation,
    pub(super) allows_start: bool,
}

#[async_trait]
impl Host for FolderHost {
    fn owner_credential(&self) -> Option<CredentialId> {
        self.installation.home.owner_token().ok().map(|token| token.credential())
    }

    fn allows_start(&self) -> bool {
        self.allows_start
    }

    async fn start(
        &self,
        link: Arc<dyn Link>,
        request: StartRequest,
    ) -> Result<SessionView, Problem> {
        // The bridge is to come to this hub, whichever one the variables of its process name.
        let mut installation = self.installation.clone();
        installation.hub = None;
        if installation.store.is_some() {
            let machine = &mut installation.machine;
            machine.environment = machine.environment.clone().without_database_password();
        }
        Ok(installation.start_on_request(&link, &request).await?)
    }
}
