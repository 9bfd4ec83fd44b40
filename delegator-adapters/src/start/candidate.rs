//! From a reviewed config to a running bridge.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use delegator_core::{
    Command, Compatibility, ConfigReview, Executable, Identity, LaunchId, LaunchStage, LaunchView,
    NativeSession, Presenting, Profile, Query, Refusal, Resume, SessionView, Setting, Subject,
};

use super::{
    begun::Begun,
    error::{StartError, failed_to},
    executable::{self, Checks},
    started::Started,
};
use crate::{
    bridge::{Lease, reap},
    config::{Config, Reviewed},
    link::{Link, LinkError, mint},
    os::{self, environment::Environment},
    provider::{
        agent::{Agent, McpServer, RunSettings},
        registry::Providers,
    },
};

/// An agent that could be started, with the identity that a grant would be bound to.
pub struct Candidate {
    pub(crate) agent: Arc<dyn Agent>,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    checks: Option<Checks>,
    launch: LaunchId,
    pub(super) identity: Identity,
    /// Whether it waits for its owner, during which a wrapper's agent may be upgraded.
    waits: bool,
}

impl Candidate {
    /// [`Machine::inspect`](super::Machine::inspect), with the built-in providers.
    ///
    /// # Errors
    ///
    /// If the provider, the executable, the folder or a setting is wrong.
    pub async fn inspect(
        reviewed: Reviewed,
        checks: Option<&Checks>,
        environment: Environment,
    ) -> Result<Self, StartError> {
        Self::measure(&Providers::built_in(), reviewed, checks, environment).await
    }

    pub(super) async fn measure(
        providers: &Providers,
        reviewed: Reviewed,
        checks: Option<&Checks>,
        environment: Environment,
    ) -> Result<Self, StartError> {
        let Reviewed { config, review, launch } = reviewed;
        let agent = providers.get(&config.provider)?;
        let environment = config.environment(&*agent, environment);
        let folder = real_folder(&config.folder)?;
        let mut executable =
            executable::measure(&*agent, config.executable.as_deref(), checks, &environment)
                .await?;
        if executable.compatibility == Compatibility::Unknown && config.allow_untested {
            executable.compatibility = Compatibility::AllowedUntested;
        }
        let profile = Profile {
            project: config.project.clone().unwrap_or_else(|| Config::project_of(&folder)),
            task: config.task.clone(),
            provider: config.provider.clone(),
            device: config.device.clone().unwrap_or_else(os::device),
            folder: folder.to_string_lossy().into_owned(),
            mode: config.mode.clone(),
        };
        let identity = Identity {
            profile,
            name: config.name.clone(),
            executable,
            config: review,
            scopes: config.scopes.clone(),
            resume: None,
        };
        let candidate = Self {
            agent,
            config,
            environment,
            checks: checks.cloned(),
            launch: launch.unwrap_or_else(|| LaunchId(mint::id())),
            identity,
            waits: false,
        };
        // A wrong setting should be named before the owner is asked for anything.
        candidate.agent.prepare(&candidate.settings())?;
        Ok(candidate)
    }

    /// What a grant would be bound to.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The id of its identity receipt.
    pub fn launch(&self) -> LaunchId {
        self.launch
    }

    /// Records the identity receipt. With `as_owner`, it also grants and starts it.
    ///
    /// # Errors
    ///
    /// The refusal that names the condition that failed.
    pub async fn present(
        &mut self,
        link: &Arc<dyn Link>,
        as_owner: bool,
    ) -> Result<LaunchView, LinkError> {
        if let Some(name) = self.config.resume.clone() {
            let session: SessionView = link
                .read(Query::Session { name, project: Some(self.identity.profile.project.clone()) })
                .await?;
            // Whether it may be resumed is for `start` to find; this only brings the log up to date.
            let _ = reap(link, &session).await;
            self.identity.resume = Some(Resume { session: session.id, adopt: self.config.adopt });
        }
        self.waits = !as_owner;
        let identity = self.identity.clone();
        // An owner who starts it has just typed its settings, which may hold a key. They go on the receipt
        // only where someone else has to see them in order to grant it (R13).
        let command = if as_owner {
            let approve = Some(identity.scopes.clone());
            Command::Present { launch: self.launch, identity: Box::new(identity), approve }
        } else {
            let mut presenting =
                Presenting::new(self.launch, identity, shown_settings(&self.config));
            presenting.process = os::process::identify(std::process::id());
            Command::PresentWithSettings(Box::new(presenting))
        };
        link.submit(command).await
    }

    /// Meets all five start conditions as the owner, and starts the agent, with no mail tools.
    ///
    /// # Errors
    ///
    /// As [`present`](Self::present) and [`start`](Self::start).
    pub async fn start_as_owner(mut self, link: &Arc<dyn Link>) -> Result<Started, StartError> {
        self.present(link, true).await?;
        self.start(link, |_| Ok(None)).await
    }

    /// Waits, across lost connections, until the owner gives the start signal or revokes.
    ///
    /// # Errors
    ///
    /// If the ledger refuses to show the receipt.
    pub async fn await_signal(
        &self,
        link: &Arc<dyn Link>,
        mut seen: impl FnMut(&LaunchView),
    ) -> Result<(), LinkError> {
        let query = Query::Find { prefix: self.launch.0.into(), among: Some(Subject::Launch) };
        let mut signalled = |launch: &LaunchView| {
            seen(launch);
            !matches!(launch.stage, LaunchStage::Waiting | LaunchStage::Granted)
        };
        loop {
            match link.read_until(query.clone(), &mut signalled).await {
                Err(error) if error.is_transient() => {
                    tokio::time::sleep(std::time::Duration::from_secs(1)).await
                }
                result => return result.map(drop),
            }
        }
    }

    /// Measures everything again, has the ledger check all five conditions, and starts the agent.
    ///
    /// `mail` is given the lease, and may return an MCP server for the agent that uses its token.
    ///
    /// # Errors
    ///
    /// The refusal that names the condition that failed, before any agent starts; or why the
    /// process could not be started.
    pub async fn start(
        self,
        link: &Arc<dyn Link>,
        mail: impl FnOnce(&Lease) -> std::io::Result<Option<McpServer>>,
    ) -> Result<Started, StartError> {
        self.begin(link, mail).await?.start().await
    }

    /// All of [`start`](Self::start) that comes before the process.
    pub(crate) async fn begin(
        self,
        link: &Arc<dyn Link>,
        mail: impl FnOnce(&Lease) -> std::io::Result<Option<McpServer>>,
    ) -> Result<Begun, StartError> {
        let identity = self.measure_again().await?;
        let lease =
            Lease::begin(link, self.launch, identity, os::process::identify(std::process::id()))
                .await?;
        let mut settings = self.settings();
        settings.resume = lease.session().native.clone();
        match mail(&lease)
            .map_err(failed_to("prepare the mail tools for", &self.identity.executable.path))
        {
            Ok(mcp) => settings.mcp = mcp,
            Err(error) => {
                lease.give_up(&error.to_string()).await;
                return Err(error);
            }
        }
        Ok(Begun { candidate: self, lease, settings })
    }

    /// A swapped executable is not run, not even for its version.
    async fn measure_again(&self) -> Result<Identity, StartError> {
        let mut identity = self.identity.clone();
        if let ConfigReview::Private { path, .. } = &identity.config {
            identity.config = match Reviewed::file(Path::new(path)) {
                Ok(reviewed) => reviewed.review,
                Err(Refusal::UnreviewedConfig { reason }) => ConfigReview::Failed(reason),
                Err(other) => return Err(other.into()),
            };
        }
        let path = self.agent.locate(self.config.executable.as_deref())?;
        identity.executable = Executable {
            path: path.to_string_lossy().into_owned(),
            digest: executable::digest(path.clone(), self.checks.as_ref()).await?,
            ..identity.executable
        };
        if self.waits && identity == self.identity {
            identity.executable.version =
                executable::version(&*self.agent, &path, &self.environment).await?;
        }
        identity.profile.folder = real_folder(&self.config.folder)?.to_string_lossy().into_owned();
        Ok(identity)
    }

    fn settings(&self) -> RunSettings {
        let mut settings = self.config.run_settings(&self.identity.profile.folder, mint::id());
        // Until the generation begins, and the provider's own id is known, this says only that it resumes.
        settings.resume = self.config.resume.as_deref().map(NativeSession::lossy);
        settings
    }
}

fn shown_settings(config: &Config) -> Vec<Setting> {
    let mut settings: Vec<_> =
        config.args.iter().chain(&config.terminal_args).cloned().map(Setting::Argument).collect();
    settings.extend(config.model.clone().map(Setting::Model));
    settings.extend(config.prompt.clone().map(Setting::Prompt));
    settings.extend(config.plan.then_some(Setting::Plan));
    settings.extend(config.once.then_some(Setting::Once));
    settings
}

fn real_folder(folder: &Path) -> Result<PathBuf, StartError> {
    let real = os::path::real(folder).and_then(|real| {
        if real.is_dir() { Ok(real) } else { Err(std::io::ErrorKind::NotADirectory.into()) }
    });
    real.map_err(failed_to("work in the folder", folder))
}
