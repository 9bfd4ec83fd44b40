//! Bringing the log up to date after a crash, and continuing a session.

use std::sync::Arc;

use delegator_core::{Next, Query, RecordView, Refusal, SessionId, SessionView, Stage};

use super::machine::Machine;
use crate::{
    bridge::{last_config, reap},
    config::Config,
    link::{Link, LinkError},
};

/// What continuing a session takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resumption {
    /// The settings to start. They have no prompt, so that the first one is not given twice.
    pub config: Config,
    /// Whether those are all that it last ran with. If its config file is gone or changed, or it
    /// had none, they hold only its provider, folder, project, task, mode and scopes.
    pub is_whole: bool,
    /// Each record that was Uncertain, as the provider's history has left it.
    pub reconciled: Vec<RecordView>,
}

impl Resumption {
    /// A record that history could not settle. The start is refused until it is abandoned (R9).
    pub fn unsettled(&self) -> Option<&RecordView> {
        self.reconciled.iter().find(|record| record.next == Some(Next::Abandon))
    }
}

impl Machine {
    /// Ends each generation whose bridge has died on this machine, and reconciles the machine's
    /// Uncertain records. It gives those as they now stand.
    ///
    /// # Errors
    ///
    /// If the ledger refuses or is out of reach.
    pub async fn recover(&self, link: &Arc<dyn Link>) -> Result<Vec<RecordView>, LinkError> {
        let mut sessions: Vec<SessionView> = link.read(Query::Sessions { ended: true }).await?;
        sessions.retain(|session| session.profile.device == self.device);
        for session in &sessions {
            match reap(link, session).await {
                // A bridge's credential may list sessions that it did not start, and cannot end.
                Ok(_) | Err(LinkError::Refused(Refusal::NotOwningChannel)) => {}
                Err(error) => return Err(error),
            }
        }
        self.reconcile_uncertain(link, None).await
    }

    /// Recovers one session, and gives the settings that continue it. It starts nothing.
    ///
    /// # Errors
    ///
    /// If the ledger refuses or is out of reach.
    pub async fn resume(
        &self,
        link: &Arc<dyn Link>,
        session: SessionId,
    ) -> Result<Resumption, LinkError> {
        let session = link.session_by_id(session).await?;
        reap(link, &session).await?;
        let last = last_config(link, &session).await;
        // Its config is on this machine, so the name that the config gave the machine still holds.
        let device = last.as_ref().and_then(|config| config.device.clone());
        let machine = self.clone().named(device.unwrap_or_else(|| self.device.clone()));
        let reconciled = machine.reconcile_uncertain(link, Some(session.id)).await?;
        Ok(Resumption { is_whole: last.is_some(), config: continuing(session, last), reconciled })
    }

    /// Those of one session, wherever it ran, or else those of every session on this machine.
    async fn reconcile_uncertain(
        &self,
        link: &Arc<dyn Link>,
        only: Option<SessionId>,
    ) -> Result<Vec<RecordView>, LinkError> {
        let mut reconciled = Vec::new();
        for record in link.read::<Vec<RecordView>>(Query::Open).await? {
            let is_meant = record.session.is_some_and(|session| match only {
                Some(id) => session.id == id,
                None => session.device == self.device,
            });
            if is_meant && record.stage == Stage::Uncertain {
                reconciled.push(self.reconcile(link, record.id).await?);
            }
        }
        Ok(reconciled)
    }
}

/// The last settings, less whatever belonged to that one run or to the way that it reached its hub.
fn continuing(session: SessionView, last: Option<Config>) -> Config {
    let profile = session.profile;
    let last = last.unwrap_or_else(|| Config::new(profile.provider, profile.folder));
    Config {
        project: Some(profile.project),
        task: profile.task,
        mode: profile.mode,
        scopes: if session.observed { last.scopes } else { session.scopes },
        resume: Some(session.id.to_string()),
        name: None,
        prompt: None,
        once: false,
        adopt: false,
        hub: None,
        token_file: None,
        ..last
    }
}
