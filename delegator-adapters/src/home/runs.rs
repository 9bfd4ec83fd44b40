//! Running an agent as its owner does: with a config that is kept for resuming, and mail tools.

use std::{io, path::Path, sync::Arc};

use delegator_core::{ConfigReview, LaunchId, Scope, SessionView};
use serde::Deserialize;
use tempfile::TempPath;

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    leftovers,
    program::start_and_read,
};
use crate::{
    bridge::Lease,
    link::{Link, mint},
    os::private,
    provider::McpServer,
    start::{Candidate, Config, Reviewed, Started, begun::Begun},
};

/// What a bridge in the background says on its way to being ready.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Starting {
    Started { session: Box<SessionView> },
    Ready,
}

impl Installation {
    /// Starts an agent under a bridge in this process, as its owner. It is
    /// [`keep_config`](Self::keep_config), [`approve`](Self::approve) and [`start`](Self::start).
    ///
    /// # Errors
    ///
    /// As each of those.
    pub async fn run(&self, link: &Arc<dyn Link>, config: &Config) -> Result<Started, HomeError> {
        let candidate = self.approve(link, self.keep_config(config)?).await?;
        self.start(link, candidate).await
    }

    /// Like [`run`](Self::run), under a bridge that outlives this process. It returns once the agent
    /// is ready. That bridge is the installation's `program`, so it knows only that program's
    /// providers.
    ///
    /// # Errors
    ///
    /// If the bridge stops before its agent is ready.
    pub async fn run_in_background(&self, config: &Config) -> Result<SessionView, HomeError> {
        self.run_under_launch(config, None).await
    }

    /// With no `launch`, the bridge picks its identity receipt's id.
    pub(super) async fn run_under_launch(
        &self,
        config: &Config,
        launch: Option<LaunchId>,
    ) -> Result<SessionView, HomeError> {
        self.token_unless_owner()?;
        let mut command = self.program_command()?;
        let reviewed = self.keep_config(config)?;
        command.args(self.hub_args());
        command.envs(self.token_file.iter().map(|file| ("DELEGATOR_TOKEN_FILE", file)));
        command.envs(self.token.iter().map(|token| ("DELEGATOR_TOKEN", token.expose())));
        command.args(["questions", "bridge", "--as-owner", "--config"]).args(reviewed.path());
        command.args(launch.map(|launch| format!("--launch={launch}")));
        let mut started = None;
        let until_ready = move |event| match event {
            Starting::Started { session } => {
                started = Some(*session);
                None
            }
            Starting::Ready => started.take(),
        };
        start_and_read(command, &config.args, until_ready).await?.ok_or(HomeError::BridgeDied)
    }

    /// Writes a config to a private file in the data folder, from which resuming restores it. The
    /// folder that the environment gives the agent for its history is noted in it. Its prompt is kept
    /// only until the agent starts.
    ///
    /// # Errors
    ///
    /// If it does not pass review, or cannot be written.
    pub fn keep_config(&self, config: &Config) -> Result<Reviewed, HomeError> {
        let mut config = Reviewed::embedded(config.clone())?.config;
        let agent = self.machine.providers().get(&config.provider).ok();
        if let Some(variable) = agent.and_then(|agent| agent.home_variable()) {
            let named = self.machine.environment.get(variable);
            let home = if named.is_empty() { named.into() } else { config.folder.join(named) };
            config.agent_home.get_or_insert(home);
        }
        let path = self.home.run_file(mint::id(), "toml");
        let prompt = config.prompt.take();
        config.prompt_is_beside = prompt.is_some();
        let beside =
            prompt.map_or(Ok(()), |prompt| private::create(&Reviewed::prompt_file(&path), &prompt));
        beside
            .and_then(|()| config.write(&path))
            .map_err(failed_to(format!("write {}", path.display())))?;
        Ok(Reviewed::file(&path)?)
    }

    /// Presents a config, grants it and gives its start signal. With the `doctor` feature, a version
    /// of Codex or Claude that is new here is checked first.
    ///
    /// # Errors
    ///
    /// If the config is wrong, the check fails, or a start condition is not met.
    pub async fn approve(
        &self,
        link: &Arc<dyn Link>,
        reviewed: Reviewed,
    ) -> Result<Candidate, HomeError> {
        let presented = async {
            let mut candidate = self.inspect_and_check(reviewed.clone()).await?;
            candidate.present(link, true).await?;
            Ok(candidate)
        };
        presented.await.inspect_err(|_| self.discard(&reviewed))
    }

    /// With no `doctor`, there is nothing to check it with.
    #[cfg(not(feature = "doctor"))]
    pub(super) async fn inspect_and_check(
        &self,
        reviewed: Reviewed,
    ) -> Result<Candidate, HomeError> {
        Ok(self.machine.inspect(reviewed).await?)
    }

    /// Removes a kept config. Only a session that began has any use for it again.
    pub(super) fn discard(&self, reviewed: &Reviewed) {
        if let Some(kept) = reviewed.path().filter(|path| self.home.is_run_file(path)) {
            let _ = std::fs::remove_file(kept);
            let _ = std::fs::remove_file(Reviewed::prompt_file(kept));
        }
    }

    /// Starts a candidate that has its start signal. If it was granted `message`, its agent gets the
    /// mail tools, as an MCP server that acts as that session alone.
    ///
    /// # Errors
    ///
    /// As [`Candidate::start`].
    pub async fn start(
        &self,
        link: &Arc<dyn Link>,
        candidate: Candidate,
    ) -> Result<Started, HomeError> {
        let (begun, token_file) = self.begin(link, candidate).await?;
        #[cfg(all(feature = "terminal", unix))]
        let mut started = self.start_attachable(link, begun).await?;
        #[cfg(not(all(feature = "terminal", unix)))]
        let mut started = begun.start().await?;
        started.token_file = Some(token_file);
        Ok(started)
    }

    /// All of [`start`](Self::start) that comes before the process. The file holds the agent's token.
    pub(super) async fn begin(
        &self,
        link: &Arc<dyn Link>,
        candidate: Candidate,
    ) -> Result<(Begun, TempPath), HomeError> {
        // It asks about every running agent's token, which must not hold this one up.
        let (installation, its_link) = (self.clone(), link.clone());
        tokio::spawn(async move { installation.remove_spent_tokens(&its_link).await });
        let path = self.home.run_file(candidate.launch(), leftovers::TOKEN);
        let token_file =
            TempPath::try_from_path(path).map_err(failed_to("name the agent's token"))?;
        // The candidate has its prompt in memory, and resuming sends none.
        if let ConfigReview::Private { path, .. } = &candidate.identity().config
            && self.home.is_run_file(Path::new(path))
        {
            let _ = std::fs::remove_file(Reviewed::prompt_file(Path::new(path)));
        }
        let begun = candidate.begin(link, |lease| self.mail_tools(lease, &token_file)).await?;
        Ok((begun, token_file))
    }

    /// Serves an agent's mail and board tools as MCP on this process's standard streams, with the token
    /// that this installation was given. It is what the installation's `program` has to call.
    ///
    /// # Errors
    ///
    /// If the hub cannot be reached, or the other side does not speak MCP.
    #[cfg(feature = "mcp")]
    pub async fn serve_mail_tools(&self) -> Result<(), HomeError> {
        // As it ends, Codex signals each server's process group, and then waits two seconds for one that
        // it has not reaped. With no group of its own, this server just leaves when its input closes.
        if self.token_file.as_ref().is_some_and(|file| self.home.is_run_file(file)) {
            crate::os::process::join_parents_group();
        }
        let link = Arc::new(self.client(delegator_core::Channel::Mcp).await?);
        crate::inbound::mcp::serve_stdio(link).await.map_err(HomeError::Reported)
    }

    /// The agent's token goes in a private file, because arguments are visible to every user.
    fn mail_tools(&self, lease: &Lease, token_file: &Path) -> io::Result<Option<McpServer>> {
        if !lease.session().scopes.contains(&Scope::Message) {
            return Ok(None);
        }
        let command = self.program_path().map_err(io::Error::other)?;
        private::write(token_file, lease.agent_token().expose())?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut args =
            vec!["--home".into(), text(self.home.path()), "--token-file".into(), text(token_file)];
        args.extend(self.hub_args());
        args.push("mcp".into());
        Ok(Some(McpServer { command, args }))
    }
}
