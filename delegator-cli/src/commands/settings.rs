//! The flags that say how an agent is started, with or without its terminal UI.

use std::path::PathBuf;

use delegator_adapters::{Code, start::Config};
use delegator_core::{Provider, Refusal, Scope, SessionName};

use super::messages::Place;
use crate::{
    app::{App, Hub, absolute, absolute_executable, current_folder},
    hints::{Done, Failure},
    output::record,
};

pub(super) const PARTLY_RESTORED: &str = "the config that it ran with is gone, erased or changed, so only its folder, mode and scopes are restored";
pub(super) const STARTS_AFRESH: &str = "it never had a turn, so its agent kept nothing to resume; a new session takes its name and settings";

#[derive(clap::Args)]
pub(super) struct Flags {
    /// The agent's executable [default: found on PATH]
    #[arg(long, value_name = "PATH")]
    exe: Option<PathBuf>,
    /// The folder to work in [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The session's name [default: the agent's]
    #[arg(long, value_name = "N")]
    name: Option<SessionName>,
    #[command(flatten)]
    place: Place,
    /// The model [default: your own setting]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Codex's sandbox, Claude's permission mode or an ACP mode [default: your own setting]
    #[arg(long, value_name = "MODE", visible_aliases = ["sandbox", "permission-mode"])]
    mode: Option<String>,
    /// Work in the agent's plan mode
    #[arg(long)]
    plan: bool,
    /// End the plan mode that a resumed session was in. Naming a --mode does that too
    #[arg(long, requires = "resume", conflicts_with = "plan")]
    no_plan: bool,
    /// Grant only these, beside bridge [default: execute, history, message, wake]
    #[arg(long = "scope", value_name = "S", value_delimiter = ',')]
    scopes: Vec<Scope>,
    /// Continue this session, with its folder and settings, after reconciling it
    #[arg(long, value_name = "SESSION")]
    resume: Option<String>,
    /// Start a new session with this one's folder and settings
    #[arg(long, value_name = "SESSION", conflicts_with = "resume")]
    like: Option<String>,
    /// Take over a session that was only observed, once its process is gone
    #[arg(long, requires = "resume")]
    adopt: bool,
    /// Run a version that is neither tested nor checked. This is recorded
    #[arg(long)]
    allow_untested: bool,
}

/// What a command says about a start, beside its flags.
pub(super) struct Start {
    pub(super) provider: Provider,
    pub(super) prompt: Option<String>,
    pub(super) args: Vec<String>,
}

impl Start {
    pub(super) fn check(&self) -> Done {
        match &self.prompt {
            Some(prompt) if prompt.trim().is_empty() => {
                Err(Refusal::Blank { what: "the prompt".into() }.into())
            }
            _ => Ok(()),
        }
    }
}

impl Flags {
    /// The config of the session to resume, or else of a new one.
    pub(super) async fn config(self, app: &App, hub: &Hub, start: Start) -> Done<Config> {
        let earlier = match (&self.resume, &self.like) {
            (Some(name), _) => self.resumed(app, hub, name).await?,
            (None, Some(name)) => self.settings_like(app, hub, name, &start.provider).await?,
            (None, None) => return self.new_config(start),
        };
        self.over(earlier, start)
    }

    /// Whether they name an earlier session, which only the hub knows.
    #[cfg(unix)]
    pub(super) fn needs_hub(&self) -> bool {
        self.resume.is_some() || self.like.is_some()
    }

    async fn settings_like(
        &self,
        app: &App,
        hub: &Hub,
        name: &str,
        provider: &Provider,
    ) -> Done<Config> {
        let session = hub.session(name, self.place.project.clone()).await?;
        let mut config = app.installation.settings_like(hub, &session).await?;
        if config.provider != *provider {
            let why = format!("{} is a {} session", session.name, config.provider);
            return Err(Failure::new(
                Code::InvalidSetting,
                why,
                "Name that agent, or leave `--like` out.",
            ));
        }
        if self.mode.is_some() || self.plan {
            config.mode.clone_from(&self.mode);
            config.plan = self.plan;
        }
        Ok(config)
    }

    pub(super) fn new_config(self, start: Start) -> Done<Config> {
        let mut config = Config::new(start.provider.clone(), current_folder()?);
        config.mode.clone_from(&self.mode);
        config.plan = self.plan;
        self.over(config, start)
    }

    fn over(self, mut config: Config, start: Start) -> Done<Config> {
        config.executable = absolute_executable(self.exe)?.or(config.executable);
        config.folder = self.cwd.map_or(Ok(config.folder), absolute)?;
        config.project = self.place.project.or(config.project);
        config.task = self.place.task.or(config.task);
        config.model = self.model.or(config.model);
        config.allow_untested |= self.allow_untested;
        config.provider = start.provider;
        config.name = self.name.or(config.name);
        config.prompt = start.prompt;
        config.adopt = self.adopt;
        if !self.scopes.is_empty() {
            config.scopes = self.scopes.into_iter().chain([Scope::Bridge]).collect();
        }
        if !start.args.is_empty() {
            config.args = start.args;
        }
        Ok(config)
    }

    /// Reconciles a session, and gives the settings that it last ran with.
    async fn resumed(&self, app: &App, hub: &Hub, name: &str) -> Done<Config> {
        let session = hub.session(name, self.place.project.clone()).await?;
        if self.adopt {
            app.installation.await_release(&session).await;
        }
        let mut resumption = app.installation.machine.resume(hub, session.id).await?;
        resumption.choose_mode(self.mode.clone(), (self.plan || self.no_plan).then_some(self.plan));
        for record in &resumption.reconciled {
            let (id, stage) = (record.id.0.short(), record::stage(record.stage));
            app.out.say(format!("Reconciled {} {id}: {stage}", record.kind));
        }
        if let Some(record) = resumption.unsettled() {
            let id = record.id.0.short();
            return Err(Failure::from(Refusal::UncertainDelivery { record: record.id }).with_hint(format!(
            "Its history proves nothing. Read `delegator show {id}`; `delegator reconcile {id} --abandon NOTE` closes it."
        )));
        }
        if !resumption.is_whole && !session.observed {
            app.out.warn(PARTLY_RESTORED);
        }
        if resumption.starts_afresh {
            app.out.warn(STARTS_AFRESH);
        }
        resumption.make_way(hub).await?;
        Ok(resumption.config)
    }
}
