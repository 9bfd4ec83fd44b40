//! `run`: the owner meets all five start conditions in one command.

use std::path::{Path, PathBuf};

use delegator_adapters::{
    Problem, bridge, mint, os,
    start::{Config, Environment, Reviewed},
};
use delegator_core::{
    Next, Provider, Query, RecordView, Refusal, Scope, SessionName, SessionView, Stage,
};

use super::{messages::Place, running};
use crate::{
    Done,
    app::{App, Hub, absolute, absolute_executable, current_folder, failed_to},
    local_hub::{detached_self, spawn_and_read},
    output::{record, running::Event, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent: codex, claude or acp
    provider: Provider,
    /// The first message
    prompt: Option<String>,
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
    /// Grant only these, beside bridge [default: execute, history, message, wake]
    #[arg(long = "scope", value_name = "S", value_delimiter = ',')]
    scopes: Vec<Scope>,
    /// Continue this session, with its folder and settings, after reconciling it
    #[arg(long, value_name = "SESSION")]
    resume: Option<String>,
    /// Take over a session that was only observed, once its process is gone
    #[arg(long, requires = "resume")]
    adopt: bool,
    /// Run a version that is neither tested nor checked. This is recorded
    #[arg(long)]
    allow_untested: bool,
    /// Exit when the first turn's work is done
    #[arg(long)]
    once: bool,
    /// Run in the background, and return once the agent is ready
    #[arg(long)]
    detach: bool,
    /// Further arguments for the agent's executable
    #[arg(last = true, value_name = "AGENT_ARGS")]
    args: Vec<String>,
}

pub(crate) async fn run(app: &App, args: Args) -> Done {
    if args.prompt.as_ref().is_some_and(|prompt| prompt.trim().is_empty()) {
        return Err(Refusal::Blank { what: "the prompt".into() }.into());
    }
    let hub = app.connect().await?;
    let base = match &args.resume {
        Some(name) => resumed(app, &hub, name, &args).await?,
        None => Config::new(args.provider.clone(), current_folder()?),
    };
    let detach = args.detach;
    let config = with_flags(base, args)?;
    Reviewed::embedded(config.clone())?;
    if config.once && config.prompt.is_none() {
        app.out.warn("there is no prompt, so `--once` waits for a `messages send --wake`");
    }
    let path = app.home.run_file(mint::id(), "toml");
    config.write(&path).map_err(failed_to(format!("write {}", path.display())))?;
    if detach { in_background(app, &path).await } else { running::as_owner(app, &hub, &path).await }
}

fn with_flags(mut config: Config, args: Args) -> Done<Config> {
    config.executable = absolute_executable(args.exe)?.or(config.executable);
    config.folder = args.cwd.map_or(Ok(config.folder), absolute)?;
    config.project = args.place.project.or(config.project);
    config.task = args.place.task.or(config.task);
    config.model = args.model.or(config.model);
    config.mode = args.mode.or(config.mode);
    config.plan |= args.plan;
    config.allow_untested |= args.allow_untested;
    (config.provider, config.name, config.prompt, config.once, config.adopt) =
        (args.provider, args.name, args.prompt, args.once, args.adopt);
    if !args.scopes.is_empty() {
        config.scopes = args.scopes.into_iter().chain([Scope::Bridge]).collect();
    }
    if !args.args.is_empty() {
        config.args = args.args;
    }
    Ok(config)
}

/// Reconciles a session, and gives the settings that it last ran with.
async fn resumed(app: &App, hub: &Hub, name: &str, args: &Args) -> Done<Config> {
    let session = hub.session(name, args.place.project.clone()).await?;
    bridge::reap(hub, &session).await?;
    let is_in_doubt = |record: &&RecordView| {
        record.stage == Stage::Uncertain
            && record.session.as_ref().is_some_and(|its| its.id == session.id)
    };
    let mut unsettled = None;
    for uncertain in hub.read::<Vec<RecordView>>(Query::Open).await?.iter().filter(is_in_doubt) {
        let settled =
            bridge::reconcile(hub, uncertain.id, &os::device(), &Environment::inherited()).await?;
        app.out.say(format!(
            "Reconciled {} {}: {}",
            settled.kind,
            settled.id.0.short(),
            record::stage(settled.stage)
        ));
        if settled.next == Some(Next::Abandon) {
            let (id, mut problem) = (
                settled.id.0.short(),
                Problem::from(Refusal::UncertainDelivery { record: settled.id }),
            );
            problem.hint = format!(
                "Its history proves nothing. Read `delegator show {id}`; `delegator reconcile {id} --abandon NOTE` closes it."
            );
            unsettled.get_or_insert(problem);
        }
    }
    unsettled.map_or(Ok(()), Err)?;

    let last = bridge::last_config(hub, &session).await;
    if last.is_none() && !session.observed {
        app.out.warn("the config that it ran with is gone or changed, so only its folder, mode and scopes are restored");
    }
    let profile = session.profile;
    let mut config = last.unwrap_or_else(|| Config::new(profile.provider, profile.folder));
    config.mode = profile.mode;
    if !session.observed {
        config.scopes = session.scopes;
    }
    (config.project, config.task, config.resume) =
        (Some(profile.project), profile.task, Some(session.id.to_string()));
    (config.hub, config.token_file) = (None, None);
    Ok(config)
}

async fn in_background(app: &App, config: &Path) -> Done {
    let mut command = detached_self(&app.home)?;
    command
        .args(app.connection_args())
        .args(["questions", "bridge", "--as-owner", "--config"])
        .arg(config);
    let mut session = None;
    for line in spawn_and_read(command)? {
        match serde_json::from_str(&line) {
            Ok(Event::Started { session: started }) => session = Some(started),
            Ok(Event::Ready) => {
                app.out
                    .show(&session, |session| session.as_deref().map(detached).unwrap_or_default());
                return Ok(());
            }
            Ok(_) => {}
            Err(_) => {
                let error =
                    serde_json::from_str::<serde_json::Value>(&line).unwrap_or_default()["error"]
                        .take();
                if let Ok(problem) = serde_json::from_value(error) {
                    return Err(problem);
                }
            }
        }
    }
    Err(Problem::new(
        "agent_exited",
        "the bridge stopped before its agent was ready",
        "Run it without `--detach` to see why.",
    ))
}

fn detached(session: &SessionView) -> String {
    let name = text::word(&session.name);
    let (follow, end) = (
        text::command(format!("sessions log {name} --follow")),
        text::command(format!("sessions end {name}")),
    );
    format!(
        "{} is running in the background.\n  Follow it: {follow}\n  End it:    {end}",
        session.name
    )
}
