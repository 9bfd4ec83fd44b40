//! `run`: the owner meets all five start conditions in one command.

use delegator_adapters::{provider::Providers, start::Config};
use delegator_core::{Provider, SessionView};

use super::{
    running,
    settings::{Flags, Start},
};
use crate::{
    app::App,
    hints::Done,
    output::{Output, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(help = format!("The agent: {}", text::list(Providers::built_in().names())))]
    provider: Provider,
    /// The first message, which is sent as plain text
    prompt: Option<String>,
    #[command(flatten)]
    flags: Flags,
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
    let Args { provider, prompt, flags, once, detach, args } = args;
    let start = Start { provider, prompt, args };
    start.check()?;
    let hub = app.connect().await?;
    let mut config = flags.config(app, &hub, start).await?;
    config.once = once;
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

fn detached(session: &SessionView) -> String {
    let name = text::word(&session.name);
    let (follow, end) = (
        text::command(format!("sessions log {name} --follow")),
        text::command(format!("sessions end {name}")),
    );
    let has_ui = cfg!(unix) && ["codex", "claude"].contains(&session.profile.provider.as_str());
    let open = if has_ui {
        format!("\n  Open it:   {}", text::command(format!("attach {name}")))
    } else {
        String::new()
    };
    format!(
        "{} is running in the background.\n  Follow it: {follow}{open}\n  End it:    {end}",
        session.name
    )
}
