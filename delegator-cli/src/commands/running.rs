//! A bridge in this process: starting it, and Ctrl-C.

use std::{path::Path, pin::pin};

use delegator_adapters::{
    bridge::{Lease, Notice},
    os::private,
    provider::McpServer,
    start::{Candidate, Environment, Reviewed},
};
use delegator_core::{Compatibility, Scope};

use super::{
    doctor,
    signals::{Signal, Signals},
};
use crate::{
    Done,
    app::{App, Hub},
    local_hub::own_executable,
    output::running::{Event, Printer},
};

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
    let (handle, printer) = (started.handle(), Printer::start(app.out, started.session()));
    printer.print(Event::Started { session: Box::new(started.session().clone()) });

    let (notices, mut noticed) = tokio::sync::mpsc::unbounded_channel();
    let mut running = pin!(started.run(move |notice| drop(notices.send(notice))));
    let mut interrupted = false;
    let result = loop {
        tokio::select! {
            biased;
            Some(notice) = noticed.recv() => {
                interrupted &= notice != Notice::Working(true);
                printer.notice(notice);
            }
            signal = signals.next() => if signal == Signal::CtrlC && !std::mem::replace(&mut interrupted, true) {
                printer.print(Event::Interrupting);
                handle.interrupt();
            } else {
                handle.stop();
            },
            result = &mut running => break result,
        }
    };
    std::iter::from_fn(|| noticed.try_recv().ok()).for_each(|notice| printer.notice(notice));
    if result.is_ok() {
        printer.print(Event::Ended);
    }
    printer.finish();
    Ok(result?)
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
