//! Starting an agent on this machine for an owner who is elsewhere.

use std::{sync::Arc, time::Duration};

use delegator_core::{
    Command, Credential, Label, LaunchId, LaunchStage, LaunchView, Query, Refusal, Scope,
    SessionName, SessionView, Subject, Terms, Token,
    limits::{GRANT_LIFETIME, TEXT_BYTES_MAX},
};

use super::{error::HomeError, installation::Installation};
use crate::{
    link::{Link, LinkError, mint},
    start::{Another, Config, StartRequest},
};

/// How long a retry waits for the bridge of an earlier try to begin.
const EARLIER_TRY_WAIT: Duration = Duration::from_secs(20);

impl Installation {
    /// Resumes a session, or starts another with its settings, under a bridge in the background. It
    /// gives the session once its agent is ready. A retry gives that session as it stands.
    ///
    /// `link` is that of whoever asks, and needs a credential with `owner`. The five start conditions are
    /// met in their name, so revoking their login ends the agent.
    ///
    /// # Errors
    ///
    /// [`HomeError::SettingsGone`], unless the session's config is on this machine as it was granted;
    /// or as [`resume_in_background`](Self::resume_in_background).
    pub async fn start_on_request(
        &self,
        link: &Arc<dyn Link>,
        request: &StartRequest,
    ) -> Result<SessionView, HomeError> {
        if let Some(session) = started_by(link, request.launch).await? {
            return Ok(session);
        }
        match self.start_afresh(link, request).await {
            // Two tries ran at once, and the other presented its identity receipt first.
            Err(HomeError::Reported(problem)) if problem.code == "id_conflict" => {
                started_by(link, request.launch).await?.ok_or(HomeError::Reported(problem))
            }
            result => result,
        }
    }

    /// The settings for a new session that is like an earlier one.
    ///
    /// # Errors
    ///
    /// [`HomeError::SettingsGone`], unless that one's config is on this machine as it was granted.
    pub async fn settings_like(
        &self,
        link: &Arc<dyn Link>,
        session: &SessionView,
    ) -> Result<Config, HomeError> {
        let settings = self.machine.settings_like(link, session).await;
        settings.ok_or_else(|| HomeError::SettingsGone { name: session.name.clone() })
    }

    async fn start_afresh(
        &self,
        link: &Arc<dyn Link>,
        request: &StartRequest,
    ) -> Result<SessionView, HomeError> {
        let earlier = link.session_by_id(request.session).await?;
        // Without its config, the folder would come from the log, which a bridge elsewhere can write to.
        let like = self.settings_like(link, &earlier).await?;
        let (config, resumption) = match request.another.clone() {
            Some(Another { prompt, name }) => {
                check_prompt(&prompt)?;
                (Config { prompt: Some(prompt), name, ..like }, None)
            }
            None => {
                let resumption = self.machine.resume(link, earlier.id).await?;
                if !resumption.is_whole {
                    return Err(HomeError::SettingsGone { name: earlier.name });
                }
                if let Some(record) = resumption.unsettled() {
                    return Err(Refusal::UncertainDelivery { record: record.id }.into());
                }
                (resumption.config.clone(), Some(resumption))
            }
        };
        let mut starter = self.clone();
        starter.token_file = None;
        let resumed = config.resume.as_ref().map(|_| &earlier.name);
        let name = resumed.or(config.name.as_ref()).map_or("an agent", SessionName::as_str);
        starter.token = Some(starting_token(link, &earlier, name).await?);
        let started = starter.run_under_launch(&config, Some(request.launch)).await?;
        if let Some(resumption) = resumption {
            resumption.make_way(link).await?;
        }
        Ok(link.session_by_id(started.id).await?)
    }
}

fn check_prompt(prompt: &str) -> Result<(), Refusal> {
    if prompt.trim().is_empty() {
        return Err(Refusal::Blank { what: "the prompt".into() });
    }
    if prompt.len() > TEXT_BYTES_MAX {
        let what = "the prompt, in bytes,".into();
        return Err(Refusal::TooLarge { what, size: prompt.len(), limit: TEXT_BYTES_MAX });
    }
    Ok(())
}

/// A login holds none of a bridge's scopes, so it issues a short-lived credential that does. The bridge
/// needs that only until its generation has begun.
async fn starting_token(
    link: &Arc<dyn Link>,
    like: &SessionView,
    name: &str,
) -> Result<Token, LinkError> {
    let asker: Credential = link.read(Query::Caller).await?;
    let soon = mint::now().after(GRANT_LIFETIME);
    let terms = Terms {
        label: Label::lossy(&format!("{} (to start {name})", asker.terms.label)),
        scopes: Scope::GRANTABLE.into_iter().chain([Scope::Owner]).collect(),
        project: Some(like.profile.project.clone()),
        expires: Some(asker.terms.expires.map_or(soon, |limit| limit.min(soon))),
        ..asker.terms
    };
    let token = mint::token();
    let issue = Command::IssueCredential { credential: token.credential(), terms };
    link.submit::<Credential>(issue).await?;
    Ok(token)
}

/// The session that an earlier try began; none if no try has presented an identity receipt.
async fn started_by(
    link: &Arc<dyn Link>,
    launch: LaunchId,
) -> Result<Option<SessionView>, LinkError> {
    let query = Query::Find { prefix: launch.0.into(), among: Some(Subject::Launch) };
    let is_settled = |launch: &LaunchView| launch.stage != LaunchStage::Started;
    match tokio::time::timeout(EARLIER_TRY_WAIT, link.read_until(query, is_settled)).await {
        Ok(Err(LinkError::Refused(Refusal::UnknownId { .. }))) => Ok(None),
        Ok(Err(error)) => Err(error),
        Ok(Ok(LaunchView { transport: Some(used), .. })) => {
            link.session_by_id(used.session).await.map(Some)
        }
        Ok(Ok(LaunchView { stage: LaunchStage::Revoked, .. })) => Err(Refusal::GrantRevoked.into()),
        Ok(Ok(_)) => Err(Refusal::IdConflict.into()),
        Err(_) => Err(LinkError::Unknown("an earlier try is still starting its agent".into())),
    }
}
