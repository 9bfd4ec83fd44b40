//! Opens the UI, and says a line once it has exited.

use std::{
    io::{IsTerminal, stdin, stdout},
    os::unix::process::ExitStatusExt,
};

use delegator_adapters::{
    bridge::BridgeError,
    home::{HomeError, Visit},
};
use delegator_core::Provider;

use super::{Args, AttachArgs};
use crate::{
    app::App,
    commands::{
        run::hint_at_shared_project,
        settings::Start,
        signals::{Signal, Signals, TOLD_TO_LEAVE},
    },
    hints::{Done, Failure},
};

pub(in crate::commands) async fn run(
    app: &App,
    agent: &str,
    Args { prompt, flags, args }: Args,
) -> Done {
    let start = Start { provider: Provider::lossy(agent), prompt, args };
    start.check()?;
    if !(stdin().is_terminal() && stdout().is_terminal()) {
        return Err(HomeError::NoTerminal.into());
    }
    let visit = match app.connect().await {
        Ok(hub) => {
            let config = flags.config(app, &hub, start).await?;
            hint_at_shared_project(app.out, &config);
            app.installation.run_in_terminal(&hub, &config, told_to_leave()).await?
        }
        // Delegator is never in the way.
        Err(failure) if !flags.needs_hub() => {
            app.installation
                .run_alone(&flags.new_config(start)?, failure.0.message, told_to_leave())
                .await?
        }
        Err(failure) => return Err(failure),
    };
    exit_as(app, visit)
}

pub(in crate::commands) async fn attach(app: &App, args: AttachArgs) -> Done {
    let hub = app.connect().await?;
    let session = hub.session(&args.name, args.project).await?;
    exit_as(app, app.installation.attach(&hub, session.id, told_to_leave()).await?)
}

/// Signals are caught from its first poll, which is as the UI starts. Ctrl-C is then the UI's own business.
async fn told_to_leave() -> String {
    let Ok(mut signals) = Signals::catch() else { return std::future::pending().await };
    while signals.next().await == Signal::CtrlC {}
    TOLD_TO_LEAVE.into()
}

fn exit_as(app: &App, visit: Visit) -> Done {
    if let Some((error, session)) = visit.not_restarted.zip(visit.session.as_ref()) {
        app.out.warn(&format!("{} could not be started in the background again", session.name));
        return Err(error.into());
    }
    if let Some(failure) = visit.failure {
        // The agent's own work went well, so its status stands.
        let is_unrecorded = matches!(failure, BridgeError::Unrecorded(_));
        let failure = Failure::from(failure);
        if !is_unrecorded {
            return Err(failure);
        }
        app.out.warn(&format!("{}. {}", failure.0.message, failure.0.hint));
    } else if let Some(why) = &visit.unanswerable {
        app.out.warn(&format!("that session was not answerable from the inbox: {why}"));
    } else if let Some(session) =
        visit.session.filter(|_| visit.status.success() || visit.runs_on || visit.was_ended)
    {
        let (name, attach) =
            (&session.name, format!("`delegator attach {}`", session.id.0.short()));
        app.out.warn(&match (visit.runs_on, visit.was_ended) {
            (true, _) => format!("{name} runs on in the background. To come back: {attach}"),
            (_, true) => format!("{name} was ended from elsewhere. To continue it: {attach}"),
            _ => format!("{name} has ended. To continue it, with its inbox: {attach}"),
        });
    }
    // As a shell reports it.
    std::process::exit(
        visit.status.code().or(visit.status.signal().map(|signal| 128 + signal)).unwrap_or(1),
    )
}
