//! A bridge in this process: starting it, printing what it sees, and Ctrl-C.

use std::{path::Path, pin::pin};

use console::style;
use delegator_adapters::{
    bridge::{Lease, Notice},
    os::private,
    provider::McpServer,
    start::{Candidate, Environment, Reviewed},
};
use delegator_core::{Compatibility, LaunchView, RecordView, Scope, SessionView, Stage};
use serde::{Deserialize, Serialize};

use super::{
    doctor,
    signals::{Signal, Signals},
};
use crate::{
    Done,
    app::{App, Hub},
    local_hub::own_executable,
    output::{launch, record, text},
};

/// One line of a bridge's output.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Event {
    Waiting { receipt: Box<LaunchView> },
    Started { session: Box<SessionView> },
    Ready,
    Record { record: Box<RecordView> },
    Said { thread: Option<String>, text: String },
    Working,
    Idle,
    TurnFailed { message: String },
    Gap { bytes: u64 },
    Disconnected { message: String },
    Reconnected,
    Interrupting,
    Ended,
}

pub(super) async fn inspect(app: &App, reviewed: Reviewed) -> Done<Candidate> {
    Ok(Candidate::inspect(reviewed, Some(&app.home.checks()), Environment::inherited()).await?)
}

/// Presents, grants and starts the config that `run` wrote, checking an unseen version first.
pub(super) async fn as_owner(app: &App, hub: &Hub, config: &Path) -> Done {
    let presented = async {
        let reviewed = Reviewed::file(config)?;
        let mut candidate = inspect(app, reviewed.clone()).await?;
        if candidate.identity().executable.compatibility == Compatibility::Unknown
            && doctor::check_unseen(app, candidate.identity()).await?
        {
            candidate = inspect(app, reviewed).await?;
        }
        candidate.present(hub, true).await?;
        Done::Ok(candidate)
    };
    // Only a session that began has any use for its config again.
    let candidate = presented.await.inspect_err(|_| drop(std::fs::remove_file(config)))?;
    bridge(app, hub, candidate, Signals::catch()?).await
}

/// Starts a candidate that has its start signal, and bridges it until it ends.
pub(super) async fn bridge(
    app: &App,
    hub: &Hub,
    candidate: Candidate,
    mut signals: Signals,
) -> Done {
    let token_file = RemovedOnDrop(app.home.run_file(candidate.launch(), "token"));
    let started = candidate.start(hub, |lease| mail_tools(app, lease, &token_file.0)).await?;
    let (out, handle, name) = (app.out, started.handle(), text::word(&started.session().name));
    let show = |event: Event| out.show(&event, |event| describe(event, &name));
    show(Event::Started { session: Box::new(started.session().clone()) });

    let (notices, mut noticed) = tokio::sync::mpsc::unbounded_channel();
    // On a thread of its own, so that a paused terminal holds up no delivery.
    let (printing, to_print) = std::sync::mpsc::sync_channel::<Event>(1024);
    let printer = std::thread::spawn({
        let name = name.clone();
        move || {
            to_print.into_iter().for_each(|event| out.show(&event, |event| describe(event, &name)))
        }
    });
    let mut running = pin!(started.run(move |notice| drop(notices.send(notice))));
    let mut interrupted = false;
    let result = loop {
        tokio::select! {
            biased;
            Some(notice) = noticed.recv() => {
                interrupted &= notice != Notice::Working(true);
                let _ = event(notice).map(|event| printing.try_send(event));
            }
            signal = signals.next() => if signal == Signal::CtrlC && !std::mem::replace(&mut interrupted, true) {
                let _ = printing.try_send(Event::Interrupting);
                handle.interrupt();
            } else {
                handle.stop();
            },
            result = &mut running => break result,
        }
    };
    drop(printing);
    let _ = printer.join();
    std::iter::from_fn(|| noticed.try_recv().ok()).filter_map(event).for_each(show);
    result?;
    show(Event::Ended);
    Ok(())
}

/// The agent's token goes in a private file, because arguments are visible to every user.
fn mail_tools(app: &App, lease: &Lease, token_file: &Path) -> std::io::Result<Option<McpServer>> {
    if !lease.session().scopes.contains(&Scope::Message) {
        return Ok(None);
    }
    private::write(token_file, lease.agent_token().expose())?;
    let mut args =
        vec!["--home".into(), app.home.path().into(), "--token-file".into(), token_file.into()];
    args.extend(app.hub_args().into_iter().chain(["mcp".into()]));
    let args =
        args.iter().map(|arg: &std::ffi::OsString| arg.to_string_lossy().into_owned()).collect();
    Ok(Some(McpServer { command: own_executable().map_err(std::io::Error::other)?, args }))
}

struct RemovedOnDrop(std::path::PathBuf);

impl Drop for RemovedOnDrop {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn event(notice: Notice) -> Option<Event> {
    Some(match notice {
        Notice::Ready => Event::Ready,
        Notice::Record(record) => Event::Record { record },
        Notice::Said { thread, text } => Event::Said { thread, text },
        Notice::Working(true) => Event::Working,
        Notice::Working(false) => Event::Idle,
        Notice::TurnFailed(failure) => Event::TurnFailed { message: failure.to_string() },
        Notice::Gap(bytes) => Event::Gap { bytes },
        Notice::Disconnected(message) => Event::Disconnected { message },
        Notice::Reconnected => Event::Reconnected,
        _ => return None,
    })
}

pub(super) fn describe(event: &Event, name: &str) -> String {
    match event {
        Event::Waiting { receipt } => launch::full(receipt),
        Event::Started { session } => {
            let (profile, generation) = (&session.profile, text::or_dash(session.generation));
            let place = text::line(&format!(
                "{}, generation {generation}, project {}, in {}",
                profile.provider, profile.project, profile.folder
            ));
            let write = text::command(format!(
                "messages send --project {} --to {name} --wake TEXT",
                text::word(&profile.project)
            ));
            format!("Session {} ({place})\nTo write to it: {write}", style(&session.name).bold())
        }
        Event::Record { record } => {
            let mut line =
                format!("{} {}: {}", record.kind, record.id.0.short(), record::stage(record.stage));
            match (&record.permission, record.stage) {
                // Whole, because the next line offers to allow it.
                (Some(permission), Stage::Pending) => {
                    line += &format!("\n{}", record::action(&permission.request.action))
                }
                (_, Stage::Pending | Stage::Refused) => {
                    line += &format!("\n{}", text::quoted(&record::summary(record)))
                }
                _ => {}
            }
            format!("{}\n{}", line.trim_end(), record::advice(record))
        }
        Event::Said { thread: None, text } => text::quoted(text),
        Event::Said { thread: Some(_), text } => {
            format!("A sub-agent says:\n{}", text::quoted(text))
        }
        Event::Ready | Event::Working => String::new(),
        Event::Idle => style("The turn has ended.").dim().to_string(),
        Event::TurnFailed { message } => {
            format!("{} {}", style("The turn failed:").red(), text::line(message))
        }
        Event::Gap { bytes } => format!(
            "Skipped a line of {bytes} bytes from the agent, too long to read. The gap is recorded."
        ),
        Event::Disconnected { message } => format!(
            "The hub is out of reach ({}). The agent is kept, and nothing is lost.",
            text::line(message)
        ),
        Event::Reconnected => "The hub is back.".into(),
        Event::Interrupting => "\nInterrupting the turn. Ctrl-C again ends the session.".into(),
        Event::Ended => style(format!("Session {name} has ended. `--resume {name}` continues it."))
            .dim()
            .to_string(),
    }
}
