//! What is left to do after a bridge has died: end its generation, and read the provider's history.

use std::{path::Path, sync::Arc};

use delegator_core::{
    Command, ConfigReview, Device, Evidence, Fact, LaunchId, Missing, Process, Query, Record,
    RecordId, RecordView, Refusal, SessionView, Source, Stage,
};

use crate::{
    config::{Config, Reviewed},
    link::{Link, LinkError},
    os::{self, environment::Environment, process},
    provider::{agent::HistoryPlace, registry::Providers},
};

/// Ends a session's generation if its bridge has died on this machine, killing an agent that lives
/// on. It says whether the generation is now known to have ended, and touches nothing otherwise.
///
/// An observed session is closed likewise, once the process that it reported is gone or has let
/// go of it.
///
/// A hub does this by itself. A program that embeds the ledger calls
/// [`Machine::recover`](crate::start::Machine::recover) at start-up, which does it for each session.
///
/// # Errors
///
/// If the ledger refuses or is out of reach.
pub async fn reap(link: &Arc<dyn Link>, session: &SessionView) -> Result<bool, LinkError> {
    if session.observed {
        return reap_observed(link, session).await;
    }
    if session.ending.as_ref().is_some_and(|ending| ending.proved) {
        return Ok(true);
    }
    let (Some(transport), Some(launch), Some(bridge)) =
        (session.transport(), session.launch, &session.bridge_process)
    else {
        return Ok(false);
    };
    if !has_died(link, bridge, launch, &session.profile.device).await {
        return Ok(false);
    }
    let agent = session.agent_process.as_ref().map(process::under_this_host_name);
    let gone = tokio::task::spawn_blocking(move || process::kill_agent(launch, agent.as_ref()))
        .await
        .unwrap_or(false);
    if gone {
        link.submit::<SessionView>(Command::ProcessGone {
            transport,
            device: session.profile.device.clone(),
        })
        .await?;
    }
    Ok(gone)
}

async fn reap_observed(link: &Arc<dyn Link>, session: &SessionView) -> Result<bool, LinkError> {
    let has_exited = session.agent_process.as_ref().and_then(process::is_running) == Some(false);
    let gone = session.open && (has_exited || is_in_use(session) == Some(false));
    if gone {
        link.submit::<SessionView>(Command::ObservedGone(Missing::new(session.id))).await?;
    }
    Ok(gone || !session.open)
}

/// Whether an agent on this machine has an observed session open, if its provider can tell.
pub(crate) fn is_in_use(session: &SessionView) -> Option<bool> {
    let agent = Providers::built_in().get(&session.profile.provider).ok()?;
    let history = session.history.as_ref().filter(|_| session.profile.device == os::device())?;
    agent.is_in_use(session.native.as_ref()?, Path::new(history))
}

/// Whether a launch's bridge ran on this machine, and is gone.
pub(crate) async fn has_died(
    link: &Arc<dyn Link>,
    bridge: &Process,
    launch: LaunchId,
    device: &Device,
) -> bool {
    let is_running = process::is_running(bridge);
    if is_running == Some(true) || process::is_of_this_boot(bridge) {
        return is_running == Some(false);
    }
    // A host name can change. The name that the machine goes by in the log then still tells.
    let has_died_if_renamed = *device == os::device()
        && process::is_running(&process::under_this_host_name(bridge)) == Some(false);
    if is_running.is_none() && !has_died_if_renamed {
        return false;
    }
    // A clone of this machine looks like an earlier boot of it, but its config is not here.
    match granted_config(link, Some(launch)).await {
        Some(ConfigReview::Private { path, .. }) => Path::new(&path).exists(),
        other => other.is_some() && is_running.is_some(),
    }
}

/// The config that a session last ran with, if it is on this machine and exactly as it was granted.
/// A start that failed before the agent was ready does not count, if an earlier one succeeded.
pub async fn last_config(link: &Arc<dyn Link>, session: &SessionView) -> Option<Config> {
    let granted = granted_config(link, session.ready_launch.or(session.launch)).await?;
    let ConfigReview::Private { path, .. } = &granted else { return None };
    Some(Reviewed::file(Path::new(path)).ok().filter(|reviewed| reviewed.review == granted)?.config)
}

async fn granted_config(link: &Arc<dyn Link>, launch: Option<LaunchId>) -> Option<ConfigReview> {
    Some(link.launch_by_id(launch?).await.ok()?.identity.config)
}

/// [`Machine::reconcile`](crate::start::Machine::reconcile), with the built-in providers.
///
/// # Errors
///
/// If the record is in another stage, or `device` is not its session's.
pub async fn reconcile(
    link: &Arc<dyn Link>,
    id: RecordId,
    device: &Device,
    environment: &Environment,
) -> Result<RecordView, LinkError> {
    reconcile_among(&Providers::built_in(), link, id, device, environment).await
}

pub(crate) async fn reconcile_among(
    providers: &Providers,
    link: &Arc<dyn Link>,
    id: RecordId,
    device: &Device,
    environment: &Environment,
) -> Result<RecordView, LinkError> {
    let mut record: Record = link.read(Query::Trail { id }).await?;
    let (mut findings, mut after_exit) = (Vec::new(), false);
    if record.claim.is_some() {
        let session = session_of(link, &record).await?;
        if session.profile.device != *device {
            return Err(Refusal::WrongDevice { device: session.profile.device }.into());
        }
        // Only the latest generation can still be running.
        after_exit =
            session.transport() != record.opening.transport || reap(link, &session).await?;
        record = link.read(Query::Trail { id }).await?;
        if matches!(record.stage, Stage::Uncertain | Stage::Abandoned) {
            findings = read_history(providers, link, record, session, environment).await?;
        }
    }
    link.submit(Command::Reconcile { record: id, device: device.clone(), after_exit, findings })
        .await
}

async fn read_history(
    providers: &Providers,
    link: &Arc<dyn Link>,
    record: Record,
    session: SessionView,
    environment: &Environment,
) -> Result<Vec<Evidence>, LinkError> {
    let nothing =
        |why: &str| vec![Evidence::direct(Fact::Inconclusive, why).seen_in(Source::History)];
    let provider = &session.profile.provider;
    let Ok(agent) = providers.get(provider) else {
        return Ok(nothing(&format!(
            "this program does not know the provider {provider}, so it did not read its history"
        )));
    };
    let Some(native) = session.native.clone() else {
        return Ok(nothing("its agent never named a session, so there is no history to read"));
    };
    // These come from the user's own config as it was granted. What the log alone says is never run,
    // because a bridge elsewhere may have written it.
    let config = last_config(link, &session).await;
    let located = config.as_ref().and_then(|config| {
        Some((agent.locate(config.executable.as_deref()).ok()?, config.args.clone()))
    });
    let (executable, args) = located.unwrap_or_default();
    let environment =
        config.iter().fold(environment.clone(), |own, config| config.environment(&*agent, own));
    let place = HistoryPlace {
        native,
        history: session.history,
        folder: session.profile.folder.into(),
        executable,
        args,
        env: environment.variables(),
    };
    let findings = tokio::task::spawn_blocking(move || {
        discounted(&record, agent.read_history(&record, &place))
    })
    .await
    .unwrap_or_default();
    Ok(if findings.is_empty() {
        nothing("the provider's history says nothing about it")
    } else {
        findings
    })
}

/// The ledger discounts findings too, but a hub of the first release does not.
pub(super) fn discounted(record: &Record, findings: Vec<Evidence>) -> Vec<Evidence> {
    findings.into_iter().map(|finding| record.discount(finding)).collect()
}

pub(super) async fn session_of(
    link: &Arc<dyn Link>,
    record: &Record,
) -> Result<SessionView, LinkError> {
    link.session_by_id(record.session().ok_or(Refusal::NotOwningChannel)?).await
}
