//! `sessions list|log|interrupt|end`.

use std::time::Duration;

use delegator_adapters::LinkError;
use delegator_core::{HistoryEntry, Liveness, Query, SessionId, SessionView, Subject};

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
        /// Add the latest ended ones, which `run --resume` continues
        #[arg(long)]
        all: bool,
    },
    /// Print what a session's agent has said
    Log {
        /// The session's name or id
        name: String,
        /// Keep printing as it says more, until it ends
        #[arg(long)]
        follow: bool,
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
        Command::List { all } => {
            let sessions: Vec<SessionView> = hub.read(Query::Sessions { ended: all }).await?;
            app.out.show(&sessions, |sessions| match sessions.is_empty() && all {
                true => "There has been no session. `delegator run` starts one.".into(),
                false => listing(sessions),
            });
        }
        Command::Log { name, follow } => log(app, &hub, &name, follow).await?,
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

async fn ended(hub: &Hub, session: SessionId) -> Result<SessionView, LinkError> {
    hub.read_until(
        Query::Find { prefix: session.0.into(), among: Some(Subject::Session) },
        |now: &SessionView| !now.open,
    )
    .await
}

async fn log(app: &App, hub: &Hub, name: &str, follow: bool) -> Done {
    let session = hub.session(name, None).await?.id;
    let (mut after, mut all, mut waits) = (0, Vec::new(), follow);
    loop {
        let more = hub.read_until(
            Query::History { session, after: Some(after) },
            move |page: &Vec<HistoryEntry>| !waits || !page.is_empty(),
        );
        let page = tokio::select! {
            page = more => page?,
            closed = ended(hub, session), if waits => {
                waits = closed.is_ok_and(|session| session.open);
                continue;
            }
        };
        let Some(last) = page.last() else { break };
        after = last.seq;
        if app.out.json && !follow {
            all.extend(page);
        } else {
            page.iter().for_each(|entry| app.out.show(entry, said));
        }
    }
    if follow {
        return Ok(());
    }
    app.out.show(&all, |_| {
        if after == 0 {
            "Nothing is captured. That needs the `history` scope.".into()
        } else {
            String::new()
        }
    });
    Ok(())
}

fn said(entry: &HistoryEntry) -> String {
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
    let interrupt = text::command(format!("sessions interrupt {}", text::word(&session.name)));
    let is_quiet = session.quiet && session.state == Some(Liveness::Live);
    is_quiet.then(|| {
        format!(
            "{}: No activity since {}. To interrupt it: {interrupt}",
            session.name,
            text::minute(session.active_at)
        )
    })
}
