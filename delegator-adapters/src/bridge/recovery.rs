//! What is left to do after a bridge has died: end its generation, and read the provider's history.

use std::{path::Path, sync::Arc};

use delegator_core::{
    Command, ConfigReview, Device, Evidence, Fact, LaunchView, Query, Record, RecordId, RecordView,
    Refusal, SessionId, SessionView, Source, Stage, Subject,
};

use crate::{
    Link, LinkError,
    os::process,
    provider::{Agent, HistoryPlace},
    start::{Config, Environment, Reviewed},
};

/// Ends a session's generation if its bridge has died on this machine, killing an agent that lives
/// on. It says whether the generation is now known to have ended, and touches nothing otherwise.
///
/// An observed session is closed likewise, once the process that it reported is gone.
///
/// A hub does this by itself. A program that embeds the ledger does it for each session at start-up.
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
    if process::is_running(bridge) != Some(false) {
        return Ok(false);
    }
    // A clone of this machine looks like an earlier boot of it, but its config is not here.
    if !process::is_of_this_boot(bridge) && !started_here(link, session).await {
        return Ok(false);
    }
    let agent = session.agent_process.clone();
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
    let gone =
        session.open && session.agent_process.as_ref().and_then(process::is_running) == Some(false);
    if gone {
        link.submit::<SessionView>(Command::End { session: session.id, force: true }).await?;
    }
    Ok(gone || !session.open)
}

async fn started_here(link: &Arc<dyn Link>, session: &SessionView) -> bool {
    match granted_config(link, session).await {
        Some(ConfigReview::Private { path, .. }) => Path::new(&path).exists(),
        other => other.is_some(),
    }
}

/// The config that a session last ran with, if it is on this machine and exactly as it was granted.
pub async fn last_config(link: &Arc<dyn Link>, session: &SessionView) -> Option<Config> {
    let granted = granted_config(link, session).await?;
    let ConfigReview::Private { path, .. } = &granted else { return None };
    Some(Reviewed::file(Path::new(path)).ok().filter(|reviewed| reviewed.review == granted)?.config)
}

async fn granted_config(link: &Arc<dyn Link>, session: &SessionView) -> Option<ConfigReview> {
    let query = Query::Find { prefix: session.launch?.0.into(), among: Some(Subject::Launch) };
    Some(link.read::<LaunchView>(query).await.ok()?.identity.config)
}

/// Reads the provider's own history for an Uncertain or abandoned record, and records what it
/// proves, or that it proves nothing. It writes nothing to any agent.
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
            findings = read_history(link, record, session, environment).await?;
        }
    }
    link.submit(Command::Reconcile { record: id, device: device.clone(), after_exit, findings })
        .await
}

async fn read_history(
    link: &Arc<dyn Link>,
    record: Record,
    session: SessionView,
    environment: &Environment,
) -> Result<Vec<Evidence>, LinkError> {
    let nothing =
        |why: &str| vec![Evidence::direct(Fact::Inconclusive, why).seen_in(Source::History)];
    let (Some(agent), Some(native)) =
        (crate::start::agent_named(&session.profile.provider), session.native.clone())
    else {
        return Ok(nothing("this provider's history cannot be read"));
    };
    let (executable, args) = launched_as(link, &session, &*agent).await.unwrap_or_default();
    let place = HistoryPlace {
        native,
        history: session.history,
        folder: session.profile.folder.into(),
        executable,
        args,
        env: environment.variables(),
    };
    let findings = tokio::task::spawn_blocking(move || {
        super::scrub::discount_mismatch(&record, agent.read_history(&record, &place))
    })
    .await
    .unwrap_or_default();
    Ok(if findings.is_empty() {
        nothing("the provider's history says nothing about it")
    } else {
        findings
    })
}

/// The executable and arguments, from the user's own config as it was granted. What the log alone
/// says is never run, because a bridge elsewhere may have written it.
async fn launched_as(
    link: &Arc<dyn Link>,
    session: &SessionView,
    agent: &dyn Agent,
) -> Option<(std::path::PathBuf, Vec<String>)> {
    let config = last_config(link, session).await?;
    Some((agent.locate(config.executable.as_deref()).ok()?, config.args))
}

pub(super) async fn session_of(
    link: &Arc<dyn Link>,
    record: &Record,
) -> Result<SessionView, LinkError> {
    let SessionId(id) = record.session().ok_or(Refusal::NotOwningChannel)?;
    link.read(Query::Find { prefix: id.into(), among: Some(Subject::Session) }).await
}
