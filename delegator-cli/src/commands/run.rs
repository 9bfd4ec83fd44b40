//! `run`: the owner meets all five start conditions in one command.

use std::path::PathBuf;

use delegator_adapters::{provider::Providers, start::Config};
use delegator_core::{AboutStop, Command, Provider, Refusal, Scope, SessionName, SessionView};

use super::{messages::Place, running};
use crate::{
    app::{App, Hub, absolute, absolute_executable, current_folder},
    hints::{Done, Failure},
    output::{Output, record, text},
};

pub(super) const PARTLY_RESTORED: &str = "the config that it ran with is gone or changed, so only its folder, mode and scopes are restored";
pub(super) const STARTS_AFRESH: &str = "it never had a turn, so its agent kept nothing to resume; a new session takes its name and settings";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(help = format!("The agent: {}", text::list(Providers::built_in().names())))]
    provider: Provider,
    /// The first message, which is sent as plain text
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
    /// End the plan mode that a resumed session was in. Naming a --mode does that too
    #[arg(long, requires = "resume", conflicts_with = "plan")]
    no_plan: bool,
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
        None => {
            let mut config = Config::new(args.provider.clone(), current_folder()?);
            config.mode.clone_from(&args.mode);
            config.plan = args.plan;
            config
        }
    };
    let detach = args.detach;
    let config = with_flags(base, args)?;
    if config.once && config.prompt.is_none() {
        app.out.warn("there is no prompt, so `--once` waits for a `messages send --wake`");
    }
    config.prompt.iter().for_each(|prompt| warn_of_slash_command(app.out, prompt));
    hint_at_shared_project(app.out, &config);
    if detach {
        app.out.show(&app.installation.run_in_background(&config).await?, detached);
        return Ok(());
    }
    running::as_owner(app, &hub, app.installation.keep_config(&config)?, !app.out.json).await
}

pub(super) fn hint_at_shared_project(out: Output, config: &Config) {
    if config.is_alone_in_worktree() {
        out.warn("this linked worktree is a project of its own; `git config delegator.project NAME` gives all of the repository's worktrees one");
    }
}

/// Every agent is given a prompt or a message as text, so `/ship` does not do what it does in the agent's
/// own terminal. A path such as `/etc/hosts` is no command.
pub(super) fn warn_of_slash_command(out: Output, text: &str) {
    let is_name = |name: &&str| {
        name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "-_:".contains(character))
    };
    if let Some(name) =
        text.split_whitespace().next().and_then(|word| word.strip_prefix('/')).filter(is_name)
    {
        out.warn(&format!(
            "`/{name}` is sent as plain text, and runs no slash command; say in words what you want done"
        ));
    }
}

fn with_flags(mut config: Config, args: Args) -> Done<Config> {
    config.executable = absolute_executable(args.exe)?.or(config.executable);
    config.folder = args.cwd.map_or(Ok(config.folder), absolute)?;
    config.project = args.place.project.or(config.project);
    config.task = args.place.task.or(config.task);
    config.model = args.model.or(config.model);
    config.allow_untested |= args.allow_untested;
    config.provider = args.provider;
    config.name = args.name.or(config.name);
    config.prompt = args.prompt;
    config.once = args.once;
    config.adopt = args.adopt;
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
    if args.adopt {
        app.installation.await_release(&session).await;
    }
    let mut resumption = app.installation.machine.resume(hub, session.id).await?;
    resumption.choose_mode(args.mode.clone(), (args.plan || args.no_plan).then_some(args.plan));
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
        hub.act::<SessionView>(session.id.0, Command::Dismiss(AboutStop::new(session.id, None)))
            .await?;
    }
    Ok(resumption.config)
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
