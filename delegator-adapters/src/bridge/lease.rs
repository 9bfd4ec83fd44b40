//! The right to run one generation.

use std::sync::Arc;

use delegator_core::{
    Channel, Command, EndCause, Exiting, Identity, LaunchId, LaunchView, Process, Refusal,
    SessionView, Token, limits::shortened,
};

use crate::link::{Link, LinkError, mint};

/// A generation that has passed all five start conditions. Nothing else can make a [`Bridge`].
///
/// [`Bridge`]: super::Bridge
pub struct Lease {
    /// Acts as the generation's own bridge. Its token is nowhere but here (R3).
    pub(super) link: Arc<dyn Link>,
    pub(super) launch: LaunchId,
    pub(super) session: SessionView,
    agent_token: Token,
}

impl Lease {
    /// Presents an identity, grants it the scopes that it asks for, starts it and begins, as its
    /// owner. Use it for an agent whose process the caller owns.
    ///
    /// # Errors
    ///
    /// The refusal that names the condition that failed.
    pub async fn open(link: &Arc<dyn Link>, identity: Identity) -> Result<Self, LinkError> {
        let launch = LaunchId(mint::id());
        let present = Command::Present {
            launch,
            approve: Some(identity.scopes.clone()),
            identity: Box::new(identity.clone()),
        };
        link.submit::<LaunchView>(present).await?;
        Self::begin(link, launch, identity, None).await
    }

    /// Uses a grant up. One that is refused is withdrawn, so that it does not linger.
    pub(crate) async fn begin(
        link: &Arc<dyn Link>,
        launch: LaunchId,
        identity: Identity,
        process: Option<Process>,
    ) -> Result<Self, LinkError> {
        let (bridge_token, agent_token) = (mint::token(), mint::token());
        let command = Command::Begin {
            launch,
            identity: Box::new(identity),
            bridge: bridge_token.credential(),
            agent: agent_token.credential(),
            process,
        };
        let result = link.submit::<SessionView>(command).await;
        // Revoking a used grant would fence the generation that used it.
        if matches!(&result, Err(LinkError::Refused(refusal)) if *refusal != Refusal::GrantUsed) {
            let _ = link.execute(Command::RevokeGrant { launch }.into()).await;
        }
        Ok(Self {
            link: link.acting_as(&bridge_token, Channel::Bridge),
            launch,
            session: result?,
            agent_token,
        })
    }

    /// The session, as it stood when the generation began.
    pub fn session(&self) -> &SessionView {
        &self.session
    }

    /// The token with which the agent sends and reads mail as this session, and does nothing else.
    pub fn agent_token(&self) -> &Token {
        &self.agent_token
    }

    /// Ends a generation whose agent never started.
    pub(crate) async fn give_up(&self, why: &str) {
        let detail = format!("the agent could not be started: {why}");
        let exiting = Exiting::new(EndCause::Failed, shortened(&detail));
        // If this is lost, the hub finds the bridge gone.
        let _ = self.link.execute(Command::ExitWithCause(exiting).into()).await;
    }
}
