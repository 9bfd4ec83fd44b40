//! `questions bridge`: the operator's way to start an agent, with the owner's steps kept apart.

use std::path::{Path, PathBuf};

use console::style;
use delegator_adapters::{
    Code,
    start::{Config, Machine, Reviewed},
};
use delegator_core::{Command, Id, LaunchId, LaunchStage, LaunchView, Query, Refusal};
use serde::Serialize;

use super::{
    run::{hint_at_shared_project, warn_of_slash_command},
    running,
    signals::Signals,
};
use crate::{
    app::{App, Hub, current_folder, failed_to},
    hints::{Done, Failure},
    output::{launch, record, running::Event, table, text},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("instead"))]
pub(crate) struct Args {
    /// The config: your own, private, in TOML
    #[arg(long, value_name = "ABSOLUTE_PATH")]
    config: PathBuf,
    /// Write a commented config there, for the current folder
    #[arg(long, group = "instead")]
    init: bool,
    /// Report on each start condition, and start nothing
    #[arg(long, group = "instead")]
    check: bool,
    /// Settle this device's Uncertain records from the agents' own history
    #[arg(long, group = "instead")]
    reconcile: bool,
    #[arg(long, group = "instead", hide = true)]
    as_owner: bool,
    #[arg(long, requires = "as_owner", hide = true)]
    launch: Option<Id>,
}

pub(super) async fn run(mut app: App, args: Args) -> Done {
    if args.init {
        return init(&app, &args.config);
    }
    let reviewed = Reviewed::file(&args.config);
    if let Ok(config) = reviewed.as_ref().map(Reviewed::config) {
        let installation = &mut app.installation;
        installation.hub = config.hub.clone().or(installation.hub.take());
        installation.token_file = config.token_file.clone().or(installation.token_file.take());
        installation.allow_plain_http |= config.allow_plain_http;
    }
    if args.check {
        return check(&app, reviewed).await;
    }
    let (reviewed, hub) = (reviewed?, app.connect().await?);
    if args.reconcile {
        reconcile(&app, &hub, reviewed.config()).await
    } else if args.as_owner {
        let reviewed = match args.launch {
            Some(launch) => reviewed.under_launch(LaunchId(launch)),
            None => reviewed,
        };
        running::as_owner(&app, &hub, reviewed, false).await
    } else {
        wait_and_run(&app, &hub, reviewed).await
    }
}

fn init(app: &App, path: &Path) -> Done {
    if !path.is_absolute() {
        return Reviewed::file(path).map(drop).map_err(Into::into);
    }
    if path.exists() {
        return Err(Failure::new(
            Code::FileExists,
            format!("{} already exists", path.display()),
            "It is untouched. Edit it, or name another path.",
        ));
    }
    Config::write_template(path, &current_folder()?)
        .map_err(failed_to(format!("write {}", path.display())))?;
    let check =
        text::command(format!("questions bridge --config {} --check", text::word(path.display())));
    app.out.show(&serde_json::json!({ "config": path.to_string_lossy() }), |_| {
        format!("Wrote a private config. Review it, then: {check}")
    });
    Ok(())
}

async fn wait_and_run(app: &App, hub: &Hub, reviewed: Reviewed) -> Done {
    let prompt = reviewed.config().prompt.clone();
    prompt.iter().for_each(|prompt| warn_of_slash_command(app.out, prompt));
    hint_at_shared_project(app.out, reviewed.config());
    let mut candidate = app.installation.machine.inspect(reviewed).await?;
    let mut signals = Signals::catch()?;
    candidate.present(hub, false).await?;
    let mut shown = None;
    let show = |receipt: &LaunchView| {
        if matches!(receipt.stage, LaunchStage::Waiting | LaunchStage::Granted)
            && shown.replace(receipt.stage) != Some(receipt.stage)
        {
            app.out.show(&Event::Waiting { receipt: Box::new(receipt.clone()) }, |_| {
                launch::full(receipt)
            });
        }
    };
    tokio::select! {
        result = candidate.await_signal(hub, show) => result?,
        _ = signals.next() => {
            hub.submit::<LaunchView>(Command::RevokeGrant { launch: candidate.launch() }).await?;
            app.out.say("\nThe identity receipt is withdrawn. No agent was started.");
            return Ok(());
        }
    }
    running::bridge(app, hub, candidate, prompt.is_some(), None, signals).await
}

#[derive(Serialize)]
struct Condition {
    condition: &'static str,
    /// None where it is the owner's to meet, once the bridge waits.
    met: Option<bool>,
    detail: String,
}

async fn check(app: &App, reviewed: Result<Reviewed, Refusal>) -> Done {
    let reviewed = reviewed.map_err(Failure::from);
    let candidate = match reviewed.clone() {
        Ok(reviewed) => app.installation.machine.inspect(reviewed).await.map_err(Failure::from),
        Err(_) => {
            Err(Failure::new(Code::Unchecked, "not checked, because the config did not pass", ""))
        }
    };
    let executable = candidate.as_ref().map_err(Clone::clone).and_then(|candidate| {
        let executable = &candidate.identity().executable;
        executable.check()?;
        Ok(format!("{} {} ({})", executable.path, executable.version, executable.compatibility))
    });
    let receipt = async {
        let profile = &candidate.as_ref().map_err(Clone::clone)?.identity().profile;
        let hub = app.connect().await?;
        hub.read::<delegator_core::View>(Query::Presenter { project: profile.project.clone() })
            .await?;
        hub.read::<delegator_core::Credential>(Query::Caller)
            .await?
            .require_device(&profile.device)?;
        Ok(format!(
            "the hub will take one for {} on {}, project {}",
            profile.folder, profile.device, profile.project
        ))
    };
    let results = [
        (
            "private_config",
            reviewed.map(|_| "absolute, your own, private, and every key is known".into()),
        ),
        ("compatible_executable", executable),
        ("identity_receipt", receipt.await),
    ];

    let failure = results.iter().find_map(|(_, result): &(_, Done<String>)| result.clone().err());
    let checked = results.map(|(condition, result)| Condition {
        condition,
        met: Some(result.is_ok()),
        detail: result.unwrap_or_else(|why| why.0.message),
    });
    let owners =
        [("fresh_grant", "issue"), ("start_signal", "start")].map(|(condition, verb)| Condition {
            condition,
            met: None,
            detail: format!(
                "once the bridge waits, the owner runs `delegator grants {verb} RECEIPT`"
            ),
        });
    let conditions: Vec<_> = checked.into_iter().chain(owners).collect();
    let row = |Condition { condition, met, detail }: &Condition| {
        let mark = met.map_or(style("owner").dim(), |met| {
            if met { style("ok").green() } else { style("FAILED").red() }
        });
        [mark.to_string(), text::spaced(condition), text::line(detail)]
    };
    // With `--json` there is one value: the report, or else the first failure.
    if !app.out.json || failure.is_none() {
        app.out.show(&conditions, |conditions| table::columns(conditions.iter().map(row)));
    }
    failure.map_or(Ok(()), Err)
}

async fn reconcile(app: &App, hub: &Hub, config: &Config) -> Done {
    let machine = app.installation.machine.clone();
    let settled =
        config.device.clone().into_iter().fold(machine, Machine::named).recover(hub).await?;
    app.installation.remove_spent_tokens(hub).await;
    app.out
        .show(&settled, |settled| record::listing(settled, "Nothing on this device is Uncertain."));
    Ok(())
}
