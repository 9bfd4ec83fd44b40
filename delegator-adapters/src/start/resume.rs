//! Bringing the log up to date after a crash, and continuing a session.

use std::{path::Path, sync::Arc};

use delegator_core::{
    AboutStop, Command, Next, Query, RecordView, Refusal, SessionId, SessionView, Stage, StopOffer,
    StopReason, StopView,
};

use super::machine::Machine;
use crate::{
    bridge::{last_config, reap},
    config::Config,
    link::{Link, LinkError},
    provider::agent::{Agent, HistoryPlace},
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
    /// Whether the session never had a turn, so that its agent kept nothing to resume. The settings then
    /// start a new session under its name.
    pub starts_afresh: bool,
    plan_is_a_mode: bool,
    session: SessionId,
}

impl Resumption {
    /// A record that history could not settle. The start is refused until it is abandoned (R9).
    pub fn unsettled(&self) -> Option<&RecordView> {
        self.reconciled.iter().find(|record| record.next == Some(Next::Abandon))
    }

    /// If it [starts afresh](Self::starts_afresh), dismisses the stop of the session whose place it takes.
    ///
    /// # Errors
    ///
    /// If the ledger refuses or is out of reach.
    pub async fn make_way(&self, link: &Arc<dyn Link>) -> Result<(), LinkError> {
        if self.starts_afresh {
            link.submit::<SessionView>(Command::Dismiss(AboutStop::new(self.session, None)))
                .await?;
        }
        Ok(())
    }

    /// Takes what the owner says now of the mode and of plan mode, in place of what the session last ran
    /// with. To name a mode ends plan mode, unless that is asked for too.
    pub fn choose_mode(&mut self, mode: Option<String>, plan: Option<bool>) {
        let config = &mut self.config;
        if plan == Some(false) || mode.is_some() {
            end_plan_mode(config);
        } else if plan == Some(true) && self.plan_is_a_mode {
            config.mode = None;
        }
        config.plan |= plan == Some(true);
        config.mode = mode.or(config.mode.take());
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
        self.reap_all(link).await?;
        self.reconcile_uncertain(link, None).await
    }

    async fn reap_all(&self, link: &Arc<dyn Link>) -> Result<(), LinkError> {
        let mut sessions: Vec<SessionView> = link.read(Query::Sessions { ended: true }).await?;
        sessions.retain(|session| session.profile.device == self.device);
        for session in &sessions {
            match reap(link, session).await {
                // A bridge's credential may list sessions that it did not start, and cannot end.
                Ok(_) | Err(LinkError::Refused(Refusal::NotOwningChannel)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The stops of the sessions that were lost on this machine and can be resumed, oldest first. It first ends each
    /// generation whose bridge has died on this machine, so that none is missed.
    ///
    /// # Errors
    ///
    /// If the ledger refuses, is out of reach, or is of a release that keeps no stops.
    pub async fn lost(&self, link: &Arc<dyn Link>) -> Result<Vec<StopView>, LinkError> {
        self.reap_all(link).await?;
        let mut lost = Vec::new();
        for stop in link.stops().await? {
            if stop.reason == StopReason::Lost && stop.offers.contains(&StopOffer::Resume) {
                // A session whose config is here ran here, whatever the machine was called then.
                let is_here = stop.session.device == self.device
                    || last_config(link, &link.session_by_id(stop.session.id).await?)
                        .await
                        .is_some();
                lost.extend(is_here.then_some(stop));
            }
        }
        Ok(lost)
    }

    /// Recovers one session, and gives the settings that continue it. It starts nothing.
    ///
    /// # Errors
    ///
    /// If the ledger refuses or is out of reach, or the agent would not find the session's history.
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
        let (is_whole, mut config) = (last.is_some(), continuing(session.clone(), last));
        let is_here = session.profile.device == machine.device;
        let starts_afresh = is_here
            && self.kept_nothing(&session, &config)?
            && is_whole
            && !link.session_by_id(session.id).await?.open;
        if starts_afresh {
            config.resume = None;
            config.name = Some(session.name);
        }
        let agent = self.providers().get(&config.provider);
        Ok(Resumption {
            reconciled: machine.reconcile_uncertain(link, Some(session.id)).await?,
            plan_is_a_mode: agent.is_ok_and(|agent| agent.plan_is_a_mode()),
            session: session.id,
            is_whole,
            starts_afresh,
            config,
        })
    }

    /// The settings for a new session that is like an earlier one, with no name and no prompt; none
    /// unless that one's config is on this machine, exactly as it was granted.
    pub async fn settings_like(
        &self,
        link: &Arc<dyn Link>,
        session: &SessionView,
    ) -> Option<Config> {
        let last = last_config(link, session).await?;
        // A new session has a plan of its own to make, even if the earlier one has carried its plan out.
        let (plan, mode) = (last.plan, last.mode.clone());
        Some(Config { resume: None, plan, mode, ..continuing(session.clone(), Some(last)) })
    }

    /// The file on this machine in which a session's agent keeps its history, if its provider can tell.
    #[cfg(feature = "home")]
    pub(crate) async fn history_file(
        &self,
        link: &Arc<dyn Link>,
        session: &SessionView,
    ) -> Option<std::path::PathBuf> {
        let config = continuing(session.clone(), last_config(link, session).await);
        let agent = self.providers().get(&config.provider).ok()?;
        agent.find_history(&self.history_place(&*agent, session, &config)?)?.ok()
    }

    /// Where an agent that ran with these settings would look for a session's history. There is no such
    /// place until the agent has given the session an id.
    fn history_place(
        &self,
        agent: &dyn Agent,
        session: &SessionView,
        config: &Config,
    ) -> Option<HistoryPlace> {
        let native = session.native.clone()?;
        let env = config.environment(agent, self.environment.clone()).variables();
        Some(HistoryPlace::of_files(native, &session.profile.folder, env))
    }

    /// Whether a session has no history because it never had a turn. It refuses one whose history is
    /// there, but not where its agent would now look.
    fn kept_nothing(&self, session: &SessionView, config: &Config) -> Result<bool, Refusal> {
        let Ok(agent) = self.providers().get(&config.provider) else { return Ok(false) };
        let Some(place) = self.history_place(&*agent, session, config) else {
            return Ok(!session.has_worked);
        };
        let Some(Err(why)) = agent.find_history(&place) else { return Ok(false) };
        match session
            .history
            .as_ref()
            .filter(|path| Path::new(path).is_file())
            .zip(agent.home_variable())
        {
            Some((path, variable)) => Err(Refusal::NotResumable {
                reason: format!(
                    "{why}. Its history is {path}, so set {variable} as it was when the session began"
                ),
            }),
            None => Ok(!session.has_worked),
        }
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
    let mut config = Config {
        project: Some(profile.project),
        task: profile.task,
        mode: profile.mode,
        scopes: if session.observed { last.scopes } else { session.scopes },
        resume: Some(session.id.to_string()),
        name: None,
        prompt: None,
        terminal_args: Vec::new(),
        once: false,
        adopt: false,
        hub: None,
        token_file: None,
        ..last
    };
    if session.left_plan_mode {
        end_plan_mode(&mut config);
    }
    config
}

fn end_plan_mode(config: &mut Config) {
    config.plan = false;
    config.mode.take_if(|mode| mode == "plan");
}
