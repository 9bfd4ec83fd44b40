//! `sessions list|log|resume|dismiss|wait|implement|interrupt|end`.

mod log;
pub(super) mod resume;

use std::time::Duration;

use delegator_adapters::Code;
use delegator_core::{
    AboutStop, Doing, Listed, Project, Query, RecordView, SessionId, SessionView, StopView,
    Subject, limits::PAGE_ITEMS_MAX,
};

use super::{
    listing::{Narrowing, point_to_earlier},
    waiting,
};
use crate::{
    app::{App, Hub},
    args::seconds,
    hints::{Done, Failure},
    output::{record, session, stop, text},
};

/// How long `end` waits to be able to say that the agent is gone.
const END_WAIT: Duration = Duration::from_secs(5);
/// As listings show one. Anything shorter is far more likely a mistyped name.
const SHORT_ID_DIGITS: usize = 8;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the open sessions and, without --json, those that were lost or failed
    List {
        /// Add the latest 200 ended ones, which `sessions resume` continues
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        narrowing: Narrowing,
    },
    /// Print a session's timeline: what its agent was told, said and did
    Log(log::Args),
    /// Start ended sessions again, in the background, and say what each was waiting for
    Resume(resume::Args),
    /// Take sessions' stops out of the inbox
    Dismiss {
        /// The sessions' names or ids
        #[arg(value_name = "NAME", required_unless_present = "all")]
        names: Vec<String>,
        /// Every stop
        #[arg(long, conflicts_with = "names")]
        all: bool,
        /// Only in this project
        #[arg(long, value_name = "P")]
        project: Option<Project>,
    },
    /// Wait until a session has stopped. The status is 0 if it finished, and 1 if it failed or was lost
    Wait {
        /// The session's name or id
        name: String,
        /// Give up after this long, with status 4 [default: never]
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        timeout: Option<Duration>,
    },
    /// Have a session leave plan mode, and carry out the plan that it proposes
    Implement {
        /// The session's name or id
        name: String,
    },
    /// Interrupt a session's turn, and drop the messages that wait behind it. The session stays usable
    Interrupt {
        /// The session's name or id
        name: String,
    },
    /// Stop a session's agent
    End {
        /// The session's name or id
        name: String,
        /// Record your word that it is gone, as for a lost device
        #[arg(long)]
        force: bool,
    },
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    use delegator_core::Command::{ImplementPlan, Interrupt};
    match command {
        Command::List { all, narrowing } => {
            list(app, &app.connect().await?, all, &narrowing).await?
        }
        Command::Log(args) => log::run(app, &app.connect().await?, args).await?,
        Command::Resume(args) => resume::run(app, &app.connect().await?, args).await?,
        Command::Dismiss { names, project, .. } => {
            dismiss(app, &app.connect().await?, &names, project).await?
        }
        Command::Wait { name, timeout } => wait(app, &name, timeout).await?,
        Command::Implement { name } => {
            let hub = app.connect().await?;
            let session = hub.session(&name, None).await?.id;
            let sent: RecordView =
                hub.act(session.0, ImplementPlan(AboutStop::new(session, None))).await?;
            app.out.show(&sent, |sent| record::saved("Your word to carry out the plan", sent));
        }
        Command::Interrupt { name } => {
            let hub = app.connect().await?;
            let session = hub.session(&name, None).await?.id;
            let asked: SessionView = hub.act(session.0, Interrupt { session }).await?;
            app.out.show(&asked, |SessionView { name, doing, .. }| match doing {
                Some(Doing::Starting | Doing::Idle | Doing::Finished | Doing::Failed) => format!(
                    "{name} is not known to be in a turn. Its bridge is asked to interrupt one that has just begun."
                ),
                _ => format!("The bridge of {name} is asked to interrupt its turn."),
            });
        }
        Command::End { name, force } => end(app, &app.connect().await?, &name, force).await?,
    }
    Ok(())
}

fn by_id(session: SessionId) -> Query {
    Query::Find { prefix: session.0.into(), among: Some(Subject::Session) }
}

async fn list(app: &App, hub: &Hub, all: bool, narrowing: &Narrowing) -> Done {
    let all = all || narrowing.is_paging();
    let what = if all || !app.out.json { Listed::Sessions } else { Listed::OpenSessions };
    let mut sessions: Vec<SessionView> = hub.read(narrowing.query(hub, what).await?).await?;
    sessions.retain(|session| all || session.open || session.stop.is_some());
    let empty = match all {
        _ if narrowing.is_set() => "There is no such session.",
        true => "There has been no session. `delegator run` starts one.",
        false => "No session is open. `delegator run` starts one; `--all` lists ended ones.",
    };
    app.out.show(&sessions, |sessions| session::listing(sessions, empty));
    let ended: Vec<_> = sessions.iter().filter(|one| !one.open).map(|one| one.seq).collect();
    point_to_earlier(app, ended.iter().copied().min().filter(|_| ended.len() == PAGE_ITEMS_MAX));
    Ok(())
}

/// With no names, it dismisses every stop.
async fn dismiss(app: &App, hub: &Hub, names: &[String], project: Option<Project>) -> Done {
    let mut stops = hub.queued_stops().await?;
    let is_in_project =
        |stop: &StopView| project.as_ref().is_none_or(|project| *project == stop.project);
    stops.retain(is_in_project);
    if !names.is_empty() {
        // A mistyped name is found before anything is dismissed.
        let mut named = Vec::new();
        for name in names {
            named.push(stopped_session(hub, name, project.clone()).await?);
        }
        stops.retain(|stop| named.contains(&stop.session.id));
    }
    for stop in &stops {
        let about = AboutStop::new(stop.session.id, Some(stop.id));
        hub.act::<SessionView>(stop.session.id.0, delegator_core::Command::Dismiss(about)).await?;
    }
    app.out.show(&stops, |stops| match &stops[..] {
        [] => "There was no stop to dismiss.".into(),
        stops => stops
            .iter()
            .map(|it| format!("Dismissed: {} {}\n", it.session.name, stop::summary(it)))
            .collect(),
    });
    Ok(())
}

/// The inbox shows a stop's own id, so that is taken for its session too.
async fn stopped_session(hub: &Hub, name: &str, project: Option<Project>) -> Done<SessionId> {
    match hub.session(name, project).await {
        Ok(session) => Ok(session.id),
        Err(failure) if name.len() < SHORT_ID_DIGITS => Err(failure),
        Err(failure) => hub.stop(name).await.map(|stop| stop.session.id).map_err(|_| failure),
    }
}

async fn wait(app: &App, name: &str, timeout: Option<Duration>) -> Done {
    let hint = format!("`delegator sessions log {}` shows what it did.", text::word(name));
    let first_look = async {
        let hub = app.connect().await?;
        let found = hub.session(name, None).await?;
        if found.doing.is_none() {
            let why = "the hub is of an older release, which does not record how a turn ends";
            return Err(Failure::new(
                Code::Rejected,
                why,
                "Restart the hub with this `delegator`.",
            ));
        }
        Ok((hub, by_id(found.id), found))
    };
    let is_awaited = |now: &SessionView| {
        let doing = now.doing.filter(|_| now.pending == 0).unwrap_or(Doing::Asking);
        let doing = text::spaced(doing);
        (now.open && now.has_finished().is_none()).then(|| format!("{} is still {doing}", now.name))
    };
    let latest = waiting::until(first_look, is_awaited, timeout, &hint).await?;
    let (code, fallback) = match (latest.has_finished(), latest.doing) {
        (Some(true), _) => {
            let finished = |it: &SessionView| {
                it.stop.as_deref().map_or(format!("{} finished.", it.name), stop::body)
            };
            app.out.show(&latest, finished);
            return Ok(());
        }
        (_, Some(Doing::Lost)) => (Code::AgentExited, "was lost"),
        (_, Some(Doing::Failed)) => (Code::AgentFailed, "failed"),
        _ => (Code::CutShort, "has stopped, and its last turn is not known to have finished"),
    };
    let what = latest.stop.as_deref().map_or(fallback.into(), stop::summary);
    Err(Failure::new(code, format!("{} {what}", latest.name), hint))
}

async fn end(app: &App, hub: &Hub, name: &str, force: bool) -> Done {
    let session = hub.session(name, None).await?.id;
    let fenced: SessionView =
        hub.act(session.0, delegator_core::Command::End { session, force }).await?;
    let ended = hub.read_until(by_id(session), |now: &SessionView| !now.open);
    let latest =
        tokio::time::timeout(END_WAIT, ended).await.ok().and_then(Result::ok).unwrap_or(fenced);
    app.out.show(&latest, |latest| match &latest.ending {
        _ if latest.open => format!("{} is fenced, but its bridge has not yet said that the agent is gone. For a lost device, add --force.", latest.name),
        Some(ending) if ending.proved => format!("{} has ended.", latest.name),
        _ => format!("{} is recorded as ended, on your word.", latest.name),
    });
    Ok(())
}
