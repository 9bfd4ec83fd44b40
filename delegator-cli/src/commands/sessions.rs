//! `sessions list|log|interrupt|end`.

use std::time::Duration;

use delegator_adapters::LinkError;
use delegator_core::{
    Gap, GapCause, Listed, Liveness, Query, Scope, SessionId, SessionView, Subject, Timeline,
    TimelineEntry, limits::PAGE_ITEMS_MAX,
};

use super::listing::{Narrowing, point_to_earlier};
use crate::{
    app::{App, Hub},
    hints::Done,
    output::{table, text},
};

/// How long `end` waits to be able to say that the agent is gone.
const END_WAIT: Duration = Duration::from_secs(5);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the open sessions
    List {
        /// Add the latest 200 ended ones, which `run --resume` continues
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        narrowing: Narrowing,
    },
    /// Print what a session's agent has said
    Log {
        /// The session's name or id
        name: String,
        /// Keep printing as it says more, until it ends
        #[arg(long)]
        follow: bool,
        /// With --json, add a row wherever something is missing. People are always shown those
        #[arg(long)]
        timeline: bool,
    },
    /// Interrupt a session's turn. The session stays usable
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
    use delegator_core::Command::{End, Interrupt};
    let hub = app.connect().await?;
    match command {
        Command::List { all, narrowing } => list(app, &hub, all, &narrowing).await?,
        Command::Log { name, follow, timeline } => log(app, &hub, &name, follow, timeline).await?,
        Command::Interrupt { name } => {
            let session = hub.session(&name, None).await?.id;
            let asked: SessionView = hub.act(session.0, Interrupt { session }).await?;
            app.out.show(&asked, |asked| {
                format!("The bridge of {} is asked to interrupt its turn.", asked.name)
            });
        }
        Command::End { name, force } => {
            let session = hub.session(&name, None).await?.id;
            let fenced: SessionView = hub.act(session.0, End { session, force }).await?;
            let latest = tokio::time::timeout(END_WAIT, ended(&hub, session))
                .await
                .ok()
                .and_then(Result::ok)
                .unwrap_or(fenced);
            app.out.show(&latest, |latest| match &latest.ending {
                _ if latest.open => format!("{} is fenced, but its bridge has not yet said that the agent is gone. For a lost device, add --force.", latest.name),
                Some(ending) if ending.proved => format!("{} has ended.", latest.name),
                _ => format!("{} is recorded as ended, on your word.", latest.name),
            });
        }
    }
    Ok(())
}

async fn list(app: &App, hub: &Hub, all: bool, narrowing: &Narrowing) -> Done {
    let all = all || narrowing.is_paging();
    let what = if all { Listed::Sessions } else { Listed::OpenSessions };
    let sessions: Vec<SessionView> = hub.read(narrowing.query(hub, what).await?).await?;
    app.out.show(&sessions, |sessions| match sessions.is_empty() {
        true if narrowing.is_set() => "There is no such session.".into(),
        true if all => "There has been no session. `delegator run` starts one.".into(),
        _ => listing(sessions),
    });
    let ended: Vec<_> = sessions.iter().filter(|one| !one.open).map(|one| one.seq).collect();
    point_to_earlier(app, ended.iter().copied().min().filter(|_| ended.len() == PAGE_ITEMS_MAX));
    Ok(())
}

async fn ended(hub: &Hub, session: SessionId) -> Result<SessionView, LinkError> {
    hub.read_until(
        Query::Find { prefix: session.0.into(), among: Some(Subject::Session) },
        |now: &SessionView| !now.open,
    )
    .await
}

async fn log(app: &App, hub: &Hub, name: &str, follow: bool, timeline: bool) -> Done {
    let SessionView { id: session, scopes, observed, generation, .. } =
        hub.session(name, None).await?;
    let (mut after, mut all, mut waits) = (0, Vec::new(), follow);
    loop {
        let more = hub.read_until(
            Query::Timeline(Timeline::new(session, Some(after))),
            move |page: &Vec<TimelineEntry>| !waits || !page.is_empty(),
        );
        let mut page = tokio::select! {
            page = more => page?,
            closed = ended(hub, session), if waits => {
                waits = closed.is_ok_and(|session| session.open);
                continue;
            }
        };
        let Some(last) = page.last() else { break };
        after = last.seq;
        if app.out.json && !timeline {
            let gaps = page.extract_if(.., |entry| entry.gap.is_some());
            gaps.filter_map(|entry| entry.gap).for_each(|gap| app.out.warn(&missing(&gap)));
        }
        if app.out.json && !follow {
            all.extend(page);
        } else {
            page.iter().for_each(|entry| app.out.show(entry, said));
        }
    }
    if follow {
        return Ok(());
    }
    app.out.show(&all, |_| match after {
        0 if observed => "Nothing is captured. Its hooks need `report --history` for that.".into(),
        0 if scopes.contains(&Scope::History) && generation == Some(1) => {
            "It has said nothing.".into()
        }
        0 if scopes.contains(&Scope::History) => "Nothing is captured.".into(),
        0 => "Nothing is captured. That needs the `history` scope.".into(),
        _ => String::new(),
    });
    Ok(())
}

fn missing(Gap { cause, count, bytes, .. }: &Gap) -> String {
    match cause {
        GapCause::LineTooLong => format!("Missing: a line of {bytes} bytes, too long to read."),
        _ => format!(
            "Missing: {} of {bytes} bytes in all, not captured.",
            text::count(*count, "text")
        ),
    }
}

fn said(entry: &TimelineEntry) -> String {
    if let Some(gap) = &entry.gap {
        return format!("{}  {}", text::minute(entry.at), missing(gap));
    }
    let thread = entry
        .thread
        .as_ref()
        .map(|thread| format!("  sub-agent {}", text::line(thread)))
        .unwrap_or_default();
    format!("{}{thread}\n{}", text::minute(entry.at), text::quoted(&entry.text))
}

pub(super) fn listing(sessions: &[SessionView]) -> String {
    let row = |session: &SessionView| {
        let profile = &session.profile;
        let state = match session.generation.zip(session.state) {
            Some((number, state)) => format!("owned #{number}, {state}"),
            None => "observed".into(),
        };
        let mut doing = if session.pending > 0 {
            format!("asks you ({})", session.pending)
        } else {
            session.status.to_string()
        };
        if session.gaps > 0 {
            doing += &format!(", {} unread line(s)", session.gaps);
        }
        if session.skipped_texts > 0 {
            doing += &format!(", {} not captured", text::count(session.skipped_texts, "text"));
        }
        let folder = text::line(&format!("{}:{}", profile.device, profile.folder));
        let task = profile.task.as_ref().map(|task| format!("/{task}")).unwrap_or_default();
        let seen = format!("{} ago", text::age(session.active_at));
        [
            session.id.0.short(),
            session.name.to_string(),
            profile.provider.to_string(),
            format!("{}{task}", profile.project),
            state,
            doing,
            seen,
            folder,
        ]
    };
    let heading = ["ID", "NAME", "AGENT", "PROJECT", "STATE", "DOING", "SEEN", "FOLDER"];
    let table = table::listing(
        heading,
        sessions.iter().map(row),
        "No session is open. `delegator run` starts one; `--all` lists ended ones.",
    );
    sessions.iter().filter_map(silence).fold(table, |page, line| page + &line + "\n")
}

/// Says that a turn has gone quiet, and guesses at no cause.
pub(super) fn silence(session: &SessionView) -> Option<String> {
    let interrupt = text::command(format!("sessions interrupt {}", session.id.0.short()));
    let is_quiet = session.quiet && session.state == Some(Liveness::Live);
    is_quiet.then(|| {
        format!(
            "{}: No activity since {}. To interrupt it: {interrupt}",
            session.name,
            text::minute(session.active_at)
        )
    })
}
